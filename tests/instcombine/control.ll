; RUN: opt -S --validate -passes=instcombine %s | FileCheck %s

declare void @effect()

define i8 @operation_enters_a_phi(i1 %c) {
; CHECK-LABEL: define i8 @operation_enters_a_phi(
; CHECK-SAME: i1 [[C:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    br i1 [[C]], label %[[THEN:.*]], label %[[JOIN:.*]]
; CHECK:       [[THEN]]:
; CHECK-NEXT:    call void @effect()
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[R:%.*]] = phi i8 [ 5, %[[ENTRY]] ], [ 10, %[[THEN]] ]
; CHECK-NEXT:    ret i8 [[R]]
;
entry:
  br i1 %c, label %then, label %join
then:
  call void @effect()
  br label %join
join:
  %m = phi i8 [ 1, %entry ], [ 2, %then ]
  %r = mul i8 %m, 5
  ret i8 %r
}

define i8 @branch_is_inverted(i8 %a) {
; CHECK-LABEL: define i8 @branch_is_inverted(
; CHECK-SAME: i8 [[A:%.*]]) {
; CHECK-NEXT:    [[C_NOT:%.*]] = icmp eq i8 [[A]], 7
; CHECK-NEXT:    br i1 [[C_NOT]], label %[[NO:.*]], label %[[YES:.*]]
; CHECK:       [[YES]]:
; CHECK-NEXT:    ret i8 1
; CHECK:       [[NO]]:
; CHECK-NEXT:    ret i8 2
;
  %c = icmp ne i8 %a, 7
  br i1 %c, label %yes, label %no
yes:
  ret i8 1
no:
  ret i8 2
}

define i8 @switch_on_a_sum(i8 %a) {
; CHECK-LABEL: define i8 @switch_on_a_sum(
; CHECK-SAME: i8 [[A:%.*]]) {
; CHECK-NEXT:    switch i8 [[A]], label %[[NO:.*]] [
; CHECK-NEXT:      i8 2, label %[[YES:.*]]
; CHECK-NEXT:    ]
; CHECK:       [[YES]]:
; CHECK-NEXT:    ret i8 1
; CHECK:       [[NO]]:
; CHECK-NEXT:    ret i8 2
;
  %s = add i8 %a, 3
  switch i8 %s, label %no [ i8 5, label %yes ]
yes:
  ret i8 1
no:
  ret i8 2
}

define i8 @dead_block_is_emptied(i8 %a) {
; CHECK-LABEL: define i8 @dead_block_is_emptied(
; CHECK-SAME: i8 [[A:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    br i1 false, label %[[DEAD:.*]], label %[[JOIN:.*]]
; CHECK:       [[DEAD]]:
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    ret i8 [[A]]
;
entry:
  br i1 false, label %dead, label %join
dead:
  call void @effect()
  br label %join
join:
  %r = phi i8 [ %a, %entry ], [ 2, %dead ]
  ret i8 %r
}

define i8 @division_stays_under_its_select(i1 %c, i8 %a) {
; CHECK-LABEL: define i8 @division_stays_under_its_select(
; CHECK-SAME: i1 [[C:%.*]], i8 [[A:%.*]]) {
; CHECK-NEXT:    [[D:%.*]] = select i1 [[C]], i8 [[A]], i8 1
; CHECK-NEXT:    [[R:%.*]] = udiv i8 100, [[D]]
; CHECK-NEXT:    ret i8 [[R]]
;
  %d = select i1 %c, i8 %a, i8 1
  %r = udiv i8 100, %d
  ret i8 %r
}
