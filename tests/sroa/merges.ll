; RUN: opt -S --validate -passes='sroa' %s | FileCheck %s
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

define i8 @offset_of_a_choice(i1 %c) {
; CHECK-LABEL: define i8 @offset_of_a_choice(
; CHECK-SAME: i1 [[C:%.*]]) {
; CHECK-NEXT:    [[V:%.*]] = select i1 [[C]], i8 1, i8 3
; CHECK-NEXT:    ret i8 [[V]]
;
  %a = alloca [2 x i8]
  %b = alloca [2 x i8]
  store i16 258, ptr %a
  store i16 772, ptr %b
  %p = select i1 %c, ptr %a, ptr %b
  %q = getelementptr i8, ptr %p, i64 1
  %v = load i8, ptr %q
  ret i8 %v
}

define i8 @choice_of_choices(i1 %c, i1 %d, i8 %x, ptr %p) {
; CHECK-LABEL: define i8 @choice_of_choices(
; CHECK-SAME: i1 [[C:%.*]], i1 [[D:%.*]], i8 [[X:%.*]], ptr [[P:%.*]]) {
; CHECK-NEXT:    store i8 3, ptr [[P]], align 1
; CHECK-NEXT:    [[TMP1:%.*]] = load i8, ptr [[P]], align 1
; CHECK-NEXT:    [[TMP2:%.*]] = select i1 [[C]], i8 [[X]], i8 [[TMP1]]
; CHECK-NEXT:    [[V:%.*]] = select i1 [[D]], i8 2, i8 [[TMP2]]
; CHECK-NEXT:    ret i8 [[V]]
;
  %a = alloca i8
  %b = alloca i8
  store i8 %x, ptr %a
  store i8 2, ptr %b
  store i8 3, ptr %p
  %inner = select i1 %c, ptr %a, ptr %p
  %outer = select i1 %d, ptr %b, ptr %inner
  %v = load i8, ptr %outer
  ret i8 %v
}

define i8 @arm_that_may_be_invalid(i1 %c, ptr %p) {
; CHECK-LABEL: define i8 @arm_that_may_be_invalid(
; CHECK-SAME: i1 [[C:%.*]], ptr [[P:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = alloca i8, align 1
; CHECK-NEXT:    store i8 1, ptr [[A]], align 1
; CHECK-NEXT:    [[Q:%.*]] = select i1 [[C]], ptr [[A]], ptr [[P]]
; CHECK-NEXT:    [[V:%.*]] = load i8, ptr [[Q]], align 1
; CHECK-NEXT:    ret i8 [[V]]
;
  %a = alloca i8
  store i8 1, ptr %a
  %q = select i1 %c, ptr %a, ptr %p
  %v = load i8, ptr %q
  ret i8 %v
}

define <4 x i32> @known_vscale(<vscale x 4 x i32> %x) vscale_range(1,1) {
; CHECK-LABEL: define <4 x i32> @known_vscale(
; CHECK-SAME: <vscale x 4 x i32> [[X:%.*]]) #[[ATTR0:[0-9]+]] {
; CHECK-NEXT:    [[TMP1:%.*]] = call <4 x i32> @llvm.vector.extract.v4i32.nxv4i32(<vscale x 4 x i32> [[X]], i64 0)
; CHECK-NEXT:    ret <4 x i32> [[TMP1]]
;
  %slot = alloca <4 x i32>
  store <vscale x 4 x i32> %x, ptr %slot
  %v = load <4 x i32>, ptr %slot
  ret <4 x i32> %v
}
