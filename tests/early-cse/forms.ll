; RUN: opt -S --validate -passes='early-cse' %s | FileCheck %s
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

define i8 @inverted_select(i8 %x, i8 %y, i8 %a, i8 %b) {
; CHECK-LABEL: define i8 @inverted_select(
; CHECK-SAME: i8 [[X:%.*]], i8 [[Y:%.*]], i8 [[A:%.*]], i8 [[B:%.*]]) {
; CHECK-NEXT:    ret i8 0
;
  %less = icmp ult i8 %x, %y
  %not = icmp ule i8 %y, %x
  %first = select i1 %less, i8 %a, i8 %b
  %second = select i1 %not, i8 %b, i8 %a
  %r = xor i8 %first, %second
  ret i8 %r
}

define i8 @commuted_intrinsic(i8 %x, i8 %y) {
; CHECK-LABEL: define i8 @commuted_intrinsic(
; CHECK-SAME: i8 [[X:%.*]], i8 [[Y:%.*]]) {
; CHECK-NEXT:    ret i8 0
;
  %first = call i8 @llvm.umin.i8(i8 %x, i8 %y)
  %second = call i8 @llvm.umin.i8(i8 %y, i8 %x)
  %r = xor i8 %first, %second
  ret i8 %r
}

define i8 @minimum_is_not_maximum(i8 %x, i8 %y) {
; CHECK-LABEL: define i8 @minimum_is_not_maximum(
; CHECK-SAME: i8 [[X:%.*]], i8 [[Y:%.*]]) {
; CHECK-NEXT:    [[LESS:%.*]] = icmp slt i8 [[X]], [[Y]]
; CHECK-NEXT:    [[FIRST:%.*]] = select i1 [[LESS]], i8 [[X]], i8 [[Y]]
; CHECK-NEXT:    [[SECOND:%.*]] = select i1 [[LESS]], i8 [[Y]], i8 [[X]]
; CHECK-NEXT:    [[R:%.*]] = xor i8 [[FIRST]], [[SECOND]]
; CHECK-NEXT:    ret i8 [[R]]
;
  %less = icmp slt i8 %x, %y
  %first = select i1 %less, i8 %x, i8 %y
  %second = select i1 %less, i8 %y, i8 %x
  %r = xor i8 %first, %second
  ret i8 %r
}

declare double @fmod(double, double)

define double @library_function_of_constants() {
; CHECK-LABEL: define double @library_function_of_constants(
; CHECK-NEXT:    ret double 3.000000e+00
;
  %r = call double @fmod(double 7.0, double 4.0)
  ret double %r
}

define double @not_one_that_sets_errno() {
; CHECK-LABEL: define double @not_one_that_sets_errno(
; CHECK-NEXT:    [[R:%.*]] = call double @fmod(double 7.000000e+00, double 0.000000e+00)
; CHECK-NEXT:    ret double [[R]]
;
  %r = call double @fmod(double 7.0, double 0.0)
  ret double %r
}
