; RUN: opt -S --validate -passes=early-cse %s | FileCheck %s

declare void @use(i8)
declare i8 @pure(i8) memory(none) nounwind willreturn

define i8 @flags_are_intersected(i8 %a, i8 %b) {
; CHECK-LABEL: define i8 @flags_are_intersected(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]]) {
; CHECK-NEXT:    [[FIRST:%.*]] = add nuw i8 [[A]], [[B]]
; CHECK-NEXT:    call void @use(i8 [[FIRST]])
; CHECK-NEXT:    ret i8 [[FIRST]]
;
  %first = add nsw nuw i8 %a, %b
  call void @use(i8 %first)
  %second = add nuw i8 %b, %a
  ret i8 %second
}

define i8 @pure_call(i8 %x) {
; CHECK-LABEL: define i8 @pure_call(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:    [[FIRST:%.*]] = call i8 @pure(i8 [[X]])
; CHECK-NEXT:    call void @use(i8 [[FIRST]])
; CHECK-NEXT:    ret i8 [[FIRST]]
;
  %first = call i8 @pure(i8 %x)
  call void @use(i8 %first)
  %second = call i8 @pure(i8 %x)
  ret i8 %second
}

define i8 @branch_gives_a_constant(i8 %x) {
; CHECK-LABEL: define i8 @branch_gives_a_constant(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[IS_FIVE:%.*]] = icmp eq i8 [[X]], 5
; CHECK-NEXT:    br i1 [[IS_FIVE]], label %[[FIVE:.*]], label %[[OTHER:.*]]
; CHECK:       [[FIVE]]:
; CHECK-NEXT:    ret i8 10
; CHECK:       [[OTHER]]:
; CHECK-NEXT:    ret i8 [[X]]
;
entry:
  %is.five = icmp eq i8 %x, 5
  br i1 %is.five, label %five, label %other
five:
  %doubled = shl i8 %x, 1
  ret i8 %doubled
other:
  ret i8 %x
}

define i8 @siblings_share_nothing(i1 %c, i8 %x) {
; CHECK-LABEL: define i8 @siblings_share_nothing(
; CHECK-SAME: i1 [[C:%.*]], i8 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    br i1 [[C]], label %[[LEFT:.*]], label %[[RIGHT:.*]]
; CHECK:       [[LEFT]]:
; CHECK-NEXT:    [[A:%.*]] = mul i8 [[X]], 3
; CHECK-NEXT:    ret i8 [[A]]
; CHECK:       [[RIGHT]]:
; CHECK-NEXT:    [[B:%.*]] = mul i8 [[X]], 3
; CHECK-NEXT:    ret i8 [[B]]
;
entry:
  br i1 %c, label %left, label %right
left:
  %a = mul i8 %x, 3
  ret i8 %a
right:
  %b = mul i8 %x, 3
  ret i8 %b
}
