; RUN: opt -S --validate -passes=constraint-elimination %s | FileCheck %s

declare void @llvm.assume(i1)
declare void @may_exit()
declare i8 @llvm.umin.i8(i8, i8)
declare i8 @llvm.smax.i8(i8, i8)
declare { i8, i1 } @llvm.usub.with.overflow.i8(i8, i8)

define i1 @transitive(i8 %a, i8 %b, i8 %c) {
; CHECK-LABEL: define i1 @transitive(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]], i8 [[C:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[X:%.*]] = icmp ult i8 [[A]], [[B]]
; CHECK-NEXT:    [[Y:%.*]] = icmp ule i8 [[B]], [[C]]
; CHECK-NEXT:    [[GUARD:%.*]] = and i1 [[X]], [[Y]]
; CHECK-NEXT:    br i1 [[GUARD]], label %[[THEN:.*]], label %[[ELSE:.*]]
; CHECK:       [[THEN]]:
; CHECK-NEXT:    ret i1 true
; CHECK:       [[ELSE]]:
; CHECK-NEXT:    ret i1 false
;
entry:
  %x = icmp ult i8 %a, %b
  %y = icmp ule i8 %b, %c
  %guard = and i1 %x, %y
  br i1 %guard, label %then, label %else
then:
  %r = icmp ne i8 %a, %c
  ret i1 %r
else:
  ret i1 false
}

define i1 @either_is_not_both(i8 %a, i8 %b, i8 %c) {
; CHECK-LABEL: define i1 @either_is_not_both(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]], i8 [[C:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[X:%.*]] = icmp ult i8 [[A]], [[B]]
; CHECK-NEXT:    [[Y:%.*]] = icmp ule i8 [[B]], [[C]]
; CHECK-NEXT:    [[GUARD:%.*]] = or i1 [[X]], [[Y]]
; CHECK-NEXT:    br i1 [[GUARD]], label %[[THEN:.*]], label %[[ELSE:.*]]
; CHECK:       [[THEN]]:
; CHECK-NEXT:    [[R:%.*]] = icmp ult i8 [[A]], [[C]]
; CHECK-NEXT:    ret i1 [[R]]
; CHECK:       [[ELSE]]:
; CHECK-NEXT:    ret i1 false
;
entry:
  %x = icmp ult i8 %a, %b
  %y = icmp ule i8 %b, %c
  %guard = or i1 %x, %y
  br i1 %guard, label %then, label %else
then:
  %r = icmp ult i8 %a, %c
  ret i1 %r
else:
  ret i1 false
}

define i1 @sum_without_wrap(i8 %a, i8 %b, i8 %c) {
; CHECK-LABEL: define i1 @sum_without_wrap(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]], i8 [[C:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[SUM:%.*]] = add nuw i8 [[A]], 3
; CHECK-NEXT:    [[GUARD:%.*]] = icmp ult i8 [[SUM]], [[B]]
; CHECK-NEXT:    br i1 [[GUARD]], label %[[THEN:.*]], label %[[ELSE:.*]]
; CHECK:       [[THEN]]:
; CHECK-NEXT:    ret i1 true
; CHECK:       [[ELSE]]:
; CHECK-NEXT:    ret i1 false
;
entry:
  %sum = add nuw i8 %a, 3
  %guard = icmp ult i8 %sum, %b
  br i1 %guard, label %then, label %else
then:
  %r = icmp ult i8 %a, %b
  ret i1 %r
else:
  ret i1 false
}

define i1 @sum_may_wrap(i8 %a, i8 %b, i8 %c) {
; CHECK-LABEL: define i1 @sum_may_wrap(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]], i8 [[C:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[SUM:%.*]] = add nsw i8 [[A]], 3
; CHECK-NEXT:    [[GUARD:%.*]] = icmp ult i8 [[SUM]], [[B]]
; CHECK-NEXT:    br i1 [[GUARD]], label %[[THEN:.*]], label %[[ELSE:.*]]
; CHECK:       [[THEN]]:
; CHECK-NEXT:    [[R:%.*]] = icmp ult i8 [[A]], [[B]]
; CHECK-NEXT:    ret i1 [[R]]
; CHECK:       [[ELSE]]:
; CHECK-NEXT:    ret i1 false
;
entry:
  %sum = add nsw i8 %a, 3
  %guard = icmp ult i8 %sum, %b
  br i1 %guard, label %then, label %else
then:
  %r = icmp ult i8 %a, %b
  ret i1 %r
else:
  ret i1 false
}

define i1 @length_is_not_negative(i8 %a, i8 %b, i8 %c) {
; CHECK-LABEL: define i1 @length_is_not_negative(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]], i8 [[C:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[X:%.*]] = icmp ult i8 [[A]], [[B]]
; CHECK-NEXT:    [[Y:%.*]] = icmp sge i8 [[B]], 0
; CHECK-NEXT:    [[GUARD:%.*]] = and i1 [[X]], [[Y]]
; CHECK-NEXT:    br i1 [[GUARD]], label %[[THEN:.*]], label %[[ELSE:.*]]
; CHECK:       [[THEN]]:
; CHECK-NEXT:    ret i1 true
; CHECK:       [[ELSE]]:
; CHECK-NEXT:    ret i1 false
;
entry:
  %x = icmp ult i8 %a, %b
  %y = icmp sge i8 %b, 0
  %guard = and i1 %x, %y
  br i1 %guard, label %then, label %else
then:
  %r = icmp sge i8 %a, 0
  ret i1 %r
else:
  ret i1 false
}

define i1 @length_may_be_negative(i8 %a, i8 %b, i8 %c) {
; CHECK-LABEL: define i1 @length_may_be_negative(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]], i8 [[C:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[GUARD:%.*]] = icmp ult i8 [[A]], [[B]]
; CHECK-NEXT:    br i1 [[GUARD]], label %[[THEN:.*]], label %[[ELSE:.*]]
; CHECK:       [[THEN]]:
; CHECK-NEXT:    [[R:%.*]] = icmp slt i8 [[A]], [[B]]
; CHECK-NEXT:    ret i1 [[R]]
; CHECK:       [[ELSE]]:
; CHECK-NEXT:    ret i1 false
;
entry:
  %guard = icmp ult i8 %a, %b
  br i1 %guard, label %then, label %else
then:
  %r = icmp slt i8 %a, %b
  ret i1 %r
else:
  ret i1 false
}

define i1 @below_a_minimum(i8 %a, i8 %b, i8 %c) {
; CHECK-LABEL: define i1 @below_a_minimum(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]], i8 [[C:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[LEAST:%.*]] = call i8 @llvm.umin.i8(i8 [[B]], i8 [[C]])
; CHECK-NEXT:    [[GUARD:%.*]] = icmp ult i8 [[A]], [[LEAST]]
; CHECK-NEXT:    br i1 [[GUARD]], label %[[THEN:.*]], label %[[ELSE:.*]]
; CHECK:       [[THEN]]:
; CHECK-NEXT:    ret i1 true
; CHECK:       [[ELSE]]:
; CHECK-NEXT:    ret i1 false
;
entry:
  %least = call i8 @llvm.umin.i8(i8 %b, i8 %c)
  %guard = icmp ult i8 %a, %least
  br i1 %guard, label %then, label %else
then:
  %r = icmp ult i8 %a, %c
  ret i1 %r
else:
  ret i1 false
}

define i1 @poison_minimum_says_nothing(i8 %a, i8 %b, i8 %c) {
; CHECK-LABEL: define i1 @poison_minimum_says_nothing(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]], i8 [[C:%.*]]) {
; CHECK-NEXT:    [[GAP:%.*]] = sub nuw i8 [[A]], [[B]]
; CHECK-NEXT:    [[LEAST:%.*]] = call i8 @llvm.umin.i8(i8 [[GAP]], i8 [[C]])
; CHECK-NEXT:    [[R:%.*]] = icmp uge i8 [[A]], [[B]]
; CHECK-NEXT:    ret i1 [[R]]
;
  %gap = sub nuw i8 %a, %b
  %least = call i8 @llvm.umin.i8(i8 %gap, i8 %c)
  %r = icmp uge i8 %a, %b
  ret i1 %r
}

define i1 @maximum_is_known(i8 %a, i8 %b, i8 %c) {
; CHECK-LABEL: define i1 @maximum_is_known(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]], i8 [[C:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[GUARD:%.*]] = icmp sgt i8 [[A]], [[B]]
; CHECK-NEXT:    br i1 [[GUARD]], label %[[THEN:.*]], label %[[ELSE:.*]]
; CHECK:       [[THEN]]:
; CHECK-NEXT:    [[R:%.*]] = icmp eq i8 [[A]], [[C]]
; CHECK-NEXT:    ret i1 [[R]]
; CHECK:       [[ELSE]]:
; CHECK-NEXT:    ret i1 false
;
entry:
  %guard = icmp sgt i8 %a, %b
  br i1 %guard, label %then, label %else
then:
  %most = call i8 @llvm.smax.i8(i8 %a, i8 %b)
  %r = icmp eq i8 %most, %c
  ret i1 %r
else:
  ret i1 false
}

define i1 @subtraction_fits(i8 %a, i8 %b, i8 %c) {
; CHECK-LABEL: define i1 @subtraction_fits(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]], i8 [[C:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[GUARD:%.*]] = icmp ugt i8 [[A]], [[B]]
; CHECK-NEXT:    br i1 [[GUARD]], label %[[THEN:.*]], label %[[ELSE:.*]]
; CHECK:       [[THEN]]:
; CHECK-NEXT:    ret i1 false
; CHECK:       [[ELSE]]:
; CHECK-NEXT:    ret i1 false
;
entry:
  %guard = icmp ugt i8 %a, %b
  br i1 %guard, label %then, label %else
then:
  %pair = call { i8, i1 } @llvm.usub.with.overflow.i8(i8 %a, i8 %b)
  %r = extractvalue { i8, i1 } %pair, 1
  ret i1 %r
else:
  ret i1 false
}

define i1 @offsets_reach_the_least_i64(i64 %a) {
; CHECK-LABEL: define i1 @offsets_reach_the_least_i64(
; CHECK-SAME: i64 [[A:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[UP:%.*]] = icmp sge i64 [[A]], 0
; CHECK-NEXT:    [[X:%.*]] = add nsw i64 [[A]], -9223372036854775807
; CHECK-NEXT:    [[Y:%.*]] = add nsw i64 [[X]], -1
; CHECK-NEXT:    [[DOWN:%.*]] = icmp slt i64 [[Y]], 0
; CHECK-NEXT:    [[GUARD:%.*]] = and i1 [[UP]], [[DOWN]]
; CHECK-NEXT:    br i1 [[GUARD]], label %[[THEN:.*]], label %[[ELSE:.*]]
; CHECK:       [[THEN]]:
; CHECK-NEXT:    [[R:%.*]] = icmp sgt i64 [[A]], 9
; CHECK-NEXT:    ret i1 [[R]]
; CHECK:       [[ELSE]]:
; CHECK-NEXT:    ret i1 false
;
entry:
  %up = icmp sge i64 %a, 0
  %x = add nsw i64 %a, -9223372036854775807
  %y = add nsw i64 %x, -1
  %down = icmp slt i64 %y, 0
  %guard = and i1 %up, %down
  br i1 %guard, label %then, label %else
then:
  %r = icmp sgt i64 %a, 9
  ret i1 %r
else:
  ret i1 false
}

define i8 @assumed_after_a_call(i8 %a, i8 %b, i8 %c) {
; CHECK-LABEL: define i8 @assumed_after_a_call(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]], i8 [[C:%.*]]) {
; CHECK-NEXT:    [[EARLY:%.*]] = icmp ule i8 [[A]], [[B]]
; CHECK-NEXT:    [[KEPT:%.*]] = zext i1 [[EARLY]] to i8
; CHECK-NEXT:    call void @may_exit()
; CHECK-NEXT:    [[X:%.*]] = icmp ult i8 [[A]], [[B]]
; CHECK-NEXT:    call void @llvm.assume(i1 [[X]])
; CHECK-NEXT:    [[R:%.*]] = select i1 false, i8 0, i8 [[KEPT]]
; CHECK-NEXT:    ret i8 [[R]]
;
  %early = icmp ule i8 %a, %b
  %kept = zext i1 %early to i8
  call void @may_exit()
  %x = icmp ult i8 %a, %b
  call void @llvm.assume(i1 %x)
  %late = icmp ugt i8 %a, %b
  %r = select i1 %late, i8 0, i8 %kept
  ret i8 %r
}

define i1 @implied_side(i8 %a, i8 %b, i8 %c) {
; CHECK-LABEL: define i1 @implied_side(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]], i8 [[C:%.*]]) {
; CHECK-NEXT:    [[X:%.*]] = icmp ult i8 [[A]], [[B]]
; CHECK-NEXT:    ret i1 [[X]]
;
  %x = icmp ult i8 %a, %b
  %y = icmp ne i8 %b, 0
  %r = select i1 %x, i1 %y, i1 false
  ret i1 %r
}

define i1 @second_side_may_be_poison(i8 %a, i8 %b, i8 %c) {
; CHECK-LABEL: define i1 @second_side_may_be_poison(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]], i8 [[C:%.*]]) {
; CHECK-NEXT:    [[X:%.*]] = icmp ne i8 [[B]], 0
; CHECK-NEXT:    [[Y:%.*]] = icmp ult i8 [[A]], [[B]]
; CHECK-NEXT:    [[R:%.*]] = select i1 [[X]], i1 [[Y]], i1 false
; CHECK-NEXT:    ret i1 [[R]]
;
  %x = icmp ne i8 %b, 0
  %y = icmp ult i8 %a, %b
  %r = select i1 %x, i1 %y, i1 false
  ret i1 %r
}

define i1 @switch_case(i8 %a, i8 %b, i8 %c) {
; CHECK-LABEL: define i1 @switch_case(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]], i8 [[C:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    [[X:%.*]] = icmp ult i8 [[A]], 5
; CHECK-NEXT:    switch i8 [[A]], label %[[JOIN:.*]] [
; CHECK-NEXT:      i8 4, label %[[FOUR:.*]]
; CHECK-NEXT:    ]
; CHECK:       [[FOUR]]:
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[R:%.*]] = phi i1 [ true, %[[FOUR]] ], [ [[X]], %[[ENTRY]] ]
; CHECK-NEXT:    ret i1 [[R]]
;
entry:
  %x = icmp ult i8 %a, 5
  switch i8 %a, label %join [ i8 4, label %four ]
four:
  br label %join
join:
  %r = phi i1 [ %x, %four ], [ %x, %entry ]
  ret i1 %r
}
