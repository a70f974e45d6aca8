; RUN: opt -S --validate -passes=loop-simplify %s | FileCheck %s

define i8 @needs_all_three(i1 %skip, i8 %n) {
; CHECK-LABEL: define i8 @needs_all_three(
; CHECK-SAME: i1 [[SKIP:%.*]], i8 [[N:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    br i1 [[SKIP]], label %[[OUT:.*]], label %[[LOOP_PREHEADER:.*]]
; CHECK:       [[LOOP_PREHEADER]]:
; CHECK-NEXT:    br label %[[LOOP:.*]]
; CHECK:       [[LOOP]]:
; CHECK-NEXT:    [[I:%.*]] = phi i8 [ 0, %[[LOOP_PREHEADER]] ], [ [[I_BE:%.*]], %[[LOOP_BACKEDGE:.*]] ]
; CHECK-NEXT:    [[IS_ODD:%.*]] = trunc i8 [[I]] to i1
; CHECK-NEXT:    br i1 [[IS_ODD]], label %[[ODD:.*]], label %[[EVEN:.*]]
; CHECK:       [[ODD]]:
; CHECK-NEXT:    [[ONE:%.*]] = add i8 [[I]], 1
; CHECK-NEXT:    br label %[[LOOP_BACKEDGE]]
; CHECK:       [[EVEN]]:
; CHECK-NEXT:    [[TWO:%.*]] = add i8 [[I]], 3
; CHECK-NEXT:    [[MORE:%.*]] = icmp ult i8 [[TWO]], [[N]]
; CHECK-NEXT:    br i1 [[MORE]], label %[[LOOP_BACKEDGE]], label %[[OUT_LOOPEXIT:.*]]
; CHECK:       [[LOOP_BACKEDGE]]:
; CHECK-NEXT:    [[I_BE]] = phi i8 [ [[ONE]], %[[ODD]] ], [ [[TWO]], %[[EVEN]] ]
; CHECK-NEXT:    br label %[[LOOP]]
; CHECK:       [[OUT_LOOPEXIT]]:
; CHECK-NEXT:    br label %[[OUT]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    [[R:%.*]] = phi i8 [ 0, %[[ENTRY]] ], [ [[TWO]], %[[OUT_LOOPEXIT]] ]
; CHECK-NEXT:    ret i8 [[R]]
;
entry:
  br i1 %skip, label %out, label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %one, %odd ], [ %two, %even ]
  %is_odd = trunc i8 %i to i1
  br i1 %is_odd, label %odd, label %even
odd:
  %one = add i8 %i, 1
  br label %loop
even:
  %two = add i8 %i, 3
  %more = icmp ult i8 %two, %n
  br i1 %more, label %loop, label %out
out:
  %r = phi i8 [ 0, %entry ], [ %two, %even ]
  ret i8 %r
}

define void @exit_is_a_header(i1 %a, i1 %b) {
; CHECK-LABEL: define void @exit_is_a_header(
; CHECK-SAME: i1 [[A:%.*]], i1 [[B:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    br label %[[FIRST:.*]]
; CHECK:       [[FIRST]]:
; CHECK-NEXT:    br i1 [[A]], label %[[FIRST]], label %[[SECOND_LOOPEXIT:.*]]
; CHECK:       [[SECOND_LOOPEXIT]]:
; CHECK-NEXT:    br label %[[SECOND:.*]]
; CHECK:       [[SECOND]]:
; CHECK-NEXT:    br i1 [[B]], label %[[SECOND]], label %[[OUT:.*]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    ret void
;
entry:
  br label %first
first:
  br i1 %a, label %first, label %second
second:
  br i1 %b, label %second, label %out
out:
  ret void
}

define void @computed_jump_stays(ptr %target) {
; CHECK-LABEL: define void @computed_jump_stays(
; CHECK-SAME: ptr [[TARGET:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    indirectbr ptr [[TARGET]], [label %[[LOOP:.*]], label %[[OUT:.*]]]
; CHECK:       [[LOOP]]:
; CHECK-NEXT:    br label %[[LOOP]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    ret void
;
entry:
  indirectbr ptr %target, [label %loop, label %out]
loop:
  br label %loop
out:
  ret void
}
