; RUN: opt -S --validate -passes='instcombine,drop-unnecessary-assumes' %s | FileCheck %s
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

define i8 @any_of_three(i8 %x) {
; CHECK-LABEL: define i8 @any_of_three(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = and i8 [[X]], 19
; CHECK-NEXT:    [[TMP2:%.*]] = icmp ne i8 [[TMP1]], 0
; CHECK-NEXT:    [[R:%.*]] = zext i1 [[TMP2]] to i8
; CHECK-NEXT:    ret i8 [[R]]
;
  %one = lshr i8 %x, 1
  %four = lshr i8 %x, 4
  %a = or i8 %x, %one
  %b = or i8 %a, %four
  %r = and i8 %b, 1
  ret i8 %r
}

define i8 @all_of_three(i8 %x) {
; CHECK-LABEL: define i8 @all_of_three(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = and i8 [[X]], 19
; CHECK-NEXT:    [[TMP2:%.*]] = icmp eq i8 [[TMP1]], 19
; CHECK-NEXT:    [[R:%.*]] = zext i1 [[TMP2]] to i8
; CHECK-NEXT:    ret i8 [[R]]
;
  %one = lshr i8 %x, 1
  %four = lshr i8 %x, 4
  %a = and i8 %x, %one
  %b = and i8 %a, %four
  %r = and i8 %b, 1
  ret i8 %r
}

define i8 @bits_of_two_values(i8 %x, i8 %y) {
; CHECK-LABEL: define i8 @bits_of_two_values(
; CHECK-SAME: i8 [[X:%.*]], i8 [[Y:%.*]]) {
; CHECK-NEXT:    [[ONE:%.*]] = lshr i8 [[X]], 1
; CHECK-NEXT:    [[FOUR:%.*]] = lshr i8 [[Y]], 4
; CHECK-NEXT:    [[A:%.*]] = and i8 [[X]], [[ONE]]
; CHECK-NEXT:    [[B:%.*]] = and i8 [[A]], [[FOUR]]
; CHECK-NEXT:    [[R:%.*]] = and i8 [[B]], 1
; CHECK-NEXT:    ret i8 [[R]]
;
  %one = lshr i8 %x, 1
  %four = lshr i8 %y, 4
  %a = and i8 %x, %one
  %b = and i8 %a, %four
  %r = and i8 %b, 1
  ret i8 %r
}

define i8 @assumptions(i8 %idle, i8 %used) {
; CHECK-LABEL: define i8 @assumptions(
; CHECK-SAME: i8 [[IDLE:%.*]], i8 [[USED:%.*]]) {
; CHECK-NEXT:    [[B:%.*]] = icmp ult i8 [[USED]], 9
; CHECK-NEXT:    call void @llvm.assume(i1 [[B]])
; CHECK-NEXT:    ret i8 [[USED]]
;
  %a = icmp ult i8 %idle, 9
  call void @llvm.assume(i1 %a)
  %b = icmp ult i8 %used, 9
  call void @llvm.assume(i1 %b)
  ret i8 %used
}
