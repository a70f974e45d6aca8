; RUN: opt -S --validate -passes=lcssa %s | FileCheck %s

define i8 @exits_meet(i8 %a, i8 %b) {
; CHECK-LABEL: define i8 @exits_meet(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    br label %[[LOOP:.*]]
; CHECK:       [[LOOP]]:
; CHECK-NEXT:    [[I:%.*]] = phi i8 [ 0, %[[ENTRY]] ], [ [[NEXT:%.*]], %[[LATCH:.*]] ]
; CHECK-NEXT:    [[FIRST:%.*]] = icmp eq i8 [[I]], [[A]]
; CHECK-NEXT:    br i1 [[FIRST]], label %[[LEFT:.*]], label %[[LATCH]]
; CHECK:       [[LATCH]]:
; CHECK-NEXT:    [[NEXT]] = add i8 [[I]], 1
; CHECK-NEXT:    [[SECOND:%.*]] = icmp eq i8 [[I]], [[B]]
; CHECK-NEXT:    br i1 [[SECOND]], label %[[RIGHT:.*]], label %[[LOOP]]
; CHECK:       [[LEFT]]:
; CHECK-NEXT:    [[I_LCSSA:%.*]] = phi i8 [ [[I]], %[[LOOP]] ]
; CHECK-NEXT:    br label %[[OUT:.*]]
; CHECK:       [[RIGHT]]:
; CHECK-NEXT:    [[I_LCSSA1:%.*]] = phi i8 [ [[I]], %[[LATCH]] ]
; CHECK-NEXT:    br label %[[OUT]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    [[I_LCSSA2:%.*]] = phi i8 [ [[I_LCSSA]], %[[LEFT]] ], [ [[I_LCSSA1]], %[[RIGHT]] ]
; CHECK-NEXT:    ret i8 [[I_LCSSA2]]
;
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %first = icmp eq i8 %i, %a
  br i1 %first, label %left, label %latch
latch:
  %next = add i8 %i, 1
  %second = icmp eq i8 %i, %b
  br i1 %second, label %right, label %loop
left:
  br label %out
right:
  br label %out
out:
  ret i8 %i
}

define i8 @leaves_two_loops(i8 %n, i1 %again) {
; CHECK-LABEL: define i8 @leaves_two_loops(
; CHECK-SAME: i8 [[N:%.*]], i1 [[AGAIN:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    br label %[[OUTER:.*]]
; CHECK:       [[OUTER]]:
; CHECK-NEXT:    br label %[[INNER:.*]]
; CHECK:       [[INNER]]:
; CHECK-NEXT:    [[I:%.*]] = phi i8 [ 0, %[[OUTER]] ], [ [[NEXT:%.*]], %[[INNER]] ]
; CHECK-NEXT:    [[NEXT]] = add i8 [[I]], 1
; CHECK-NEXT:    [[MORE:%.*]] = icmp ult i8 [[NEXT]], [[N]]
; CHECK-NEXT:    br i1 [[MORE]], label %[[INNER]], label %[[LATCH:.*]]
; CHECK:       [[LATCH]]:
; CHECK-NEXT:    [[NEXT_LCSSA:%.*]] = phi i8 [ [[NEXT]], %[[INNER]] ]
; CHECK-NEXT:    br i1 [[AGAIN]], label %[[OUTER]], label %[[OUT:.*]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    [[NEXT_LCSSA1:%.*]] = phi i8 [ [[NEXT_LCSSA]], %[[LATCH]] ]
; CHECK-NEXT:    ret i8 [[NEXT_LCSSA1]]
;
entry:
  br label %outer
outer:
  br label %inner
inner:
  %i = phi i8 [ 0, %outer ], [ %next, %inner ]
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %inner, label %latch
latch:
  br i1 %again, label %outer, label %out
out:
  ret i8 %next
}

define i8 @already_closed(i8 %n) {
; CHECK-LABEL: define i8 @already_closed(
; CHECK-SAME: i8 [[N:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    br label %[[LOOP:.*]]
; CHECK:       [[LOOP]]:
; CHECK-NEXT:    [[I:%.*]] = phi i8 [ 0, %[[ENTRY]] ], [ [[NEXT:%.*]], %[[LOOP]] ]
; CHECK-NEXT:    [[NEXT]] = add i8 [[I]], 1
; CHECK-NEXT:    [[MORE:%.*]] = icmp ult i8 [[NEXT]], [[N]]
; CHECK-NEXT:    br i1 [[MORE]], label %[[LOOP]], label %[[OUT:.*]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    [[LAST:%.*]] = phi i8 [ [[NEXT]], %[[LOOP]] ]
; CHECK-NEXT:    ret i8 [[LAST]]
;
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %out
out:
  %last = phi i8 [ %next, %loop ]
  ret i8 %last
}
