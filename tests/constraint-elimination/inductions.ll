; RUN: opt -S --validate -passes=constraint-elimination %s | FileCheck %s

declare void @use(i1)

define void @counts_up(i8 %n) {
; CHECK-LABEL: define void @counts_up(
; CHECK-SAME: i8 [[N:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    br label %[[HEAD:.*]]
; CHECK:       [[HEAD]]:
; CHECK-NEXT:    [[I:%.*]] = phi i8 [ 0, %[[ENTRY]] ], [ [[NEXT:%.*]], %[[BODY:.*]] ]
; CHECK-NEXT:    [[DONE:%.*]] = icmp eq i8 [[I]], [[N]]
; CHECK-NEXT:    br i1 [[DONE]], label %[[OUT:.*]], label %[[BODY]]
; CHECK:       [[BODY]]:
; CHECK-NEXT:    call void @use(i1 true)
; CHECK-NEXT:    [[NEXT]] = add i8 [[I]], 1
; CHECK-NEXT:    br label %[[HEAD]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    ret void
;
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %done = icmp eq i8 %i, %n
  br i1 %done, label %out, label %body
body:
  %r = icmp ult i8 %i, %n
  call void @use(i1 %r)
  %next = add i8 %i, 1
  br label %head
out:
  ret void
}

define void @may_start_past_the_limit(i8 %n) {
; CHECK-LABEL: define void @may_start_past_the_limit(
; CHECK-SAME: i8 [[N:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    br label %[[HEAD:.*]]
; CHECK:       [[HEAD]]:
; CHECK-NEXT:    [[I:%.*]] = phi i8 [ 1, %[[ENTRY]] ], [ [[NEXT:%.*]], %[[BODY:.*]] ]
; CHECK-NEXT:    [[DONE:%.*]] = icmp eq i8 [[I]], [[N]]
; CHECK-NEXT:    br i1 [[DONE]], label %[[OUT:.*]], label %[[BODY]]
; CHECK:       [[BODY]]:
; CHECK-NEXT:    [[R:%.*]] = icmp ult i8 [[I]], [[N]]
; CHECK-NEXT:    call void @use(i1 [[R]])
; CHECK-NEXT:    [[NEXT]] = add i8 [[I]], 1
; CHECK-NEXT:    br label %[[HEAD]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    ret void
;
entry:
  br label %head
head:
  %i = phi i8 [ 1, %entry ], [ %next, %body ]
  %done = icmp eq i8 %i, %n
  br i1 %done, label %out, label %body
body:
  %r = icmp ult i8 %i, %n
  call void @use(i1 %r)
  %next = add i8 %i, 1
  br label %head
out:
  ret void
}

define void @counts_down(i8 %n) {
; CHECK-LABEL: define void @counts_down(
; CHECK-SAME: i8 [[N:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    br label %[[HEAD:.*]]
; CHECK:       [[HEAD]]:
; CHECK-NEXT:    [[I:%.*]] = phi i8 [ [[N]], %[[ENTRY]] ], [ [[NEXT:%.*]], %[[BODY:.*]] ]
; CHECK-NEXT:    [[DONE:%.*]] = icmp eq i8 [[I]], 0
; CHECK-NEXT:    br i1 [[DONE]], label %[[OUT:.*]], label %[[BODY]]
; CHECK:       [[BODY]]:
; CHECK-NEXT:    call void @use(i1 true)
; CHECK-NEXT:    [[NEXT]] = add i8 [[I]], -1
; CHECK-NEXT:    br label %[[HEAD]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    ret void
;
entry:
  br label %head
head:
  %i = phi i8 [ %n, %entry ], [ %next, %body ]
  %done = icmp eq i8 %i, 0
  br i1 %done, label %out, label %body
body:
  %r = icmp ule i8 %i, %n
  call void @use(i1 %r)
  %next = add i8 %i, -1
  br label %head
out:
  ret void
}

define void @may_step_over_the_limit(i8 %n) {
; CHECK-LABEL: define void @may_step_over_the_limit(
; CHECK-SAME: i8 [[N:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    br label %[[HEAD:.*]]
; CHECK:       [[HEAD]]:
; CHECK-NEXT:    [[I:%.*]] = phi i8 [ 0, %[[ENTRY]] ], [ [[NEXT:%.*]], %[[BODY:.*]] ]
; CHECK-NEXT:    [[DONE:%.*]] = icmp eq i8 [[I]], [[N]]
; CHECK-NEXT:    br i1 [[DONE]], label %[[OUT:.*]], label %[[BODY]]
; CHECK:       [[BODY]]:
; CHECK-NEXT:    [[R:%.*]] = icmp ult i8 [[I]], [[N]]
; CHECK-NEXT:    call void @use(i1 [[R]])
; CHECK-NEXT:    [[NEXT]] = add i8 [[I]], 2
; CHECK-NEXT:    br label %[[HEAD]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    ret void
;
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %done = icmp eq i8 %i, %n
  br i1 %done, label %out, label %body
body:
  %r = icmp ult i8 %i, %n
  call void @use(i1 %r)
  %next = add i8 %i, 2
  br label %head
out:
  ret void
}

define void @whole_steps(i8 %n) {
; CHECK-LABEL: define void @whole_steps(
; CHECK-SAME: i8 [[N:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    [[LIMIT:%.*]] = shl i8 [[N]], 2
; CHECK-NEXT:    br label %[[HEAD:.*]]
; CHECK:       [[HEAD]]:
; CHECK-NEXT:    [[I:%.*]] = phi i8 [ 0, %[[ENTRY]] ], [ [[NEXT:%.*]], %[[BODY:.*]] ]
; CHECK-NEXT:    [[DONE:%.*]] = icmp eq i8 [[I]], [[LIMIT]]
; CHECK-NEXT:    br i1 [[DONE]], label %[[OUT:.*]], label %[[BODY]]
; CHECK:       [[BODY]]:
; CHECK-NEXT:    call void @use(i1 true)
; CHECK-NEXT:    [[NEXT]] = add i8 [[I]], 4
; CHECK-NEXT:    br label %[[HEAD]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    ret void
;
entry:
  %limit = shl i8 %n, 2
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %done = icmp eq i8 %i, %limit
  br i1 %done, label %out, label %body
body:
  %r = icmp ult i8 %i, %limit
  call void @use(i1 %r)
  %next = add i8 %i, 4
  br label %head
out:
  ret void
}

define void @never_wraps(i8 %n) {
; CHECK-LABEL: define void @never_wraps(
; CHECK-SAME: i8 [[N:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    br label %[[HEAD:.*]]
; CHECK:       [[HEAD]]:
; CHECK-NEXT:    [[I:%.*]] = phi i8 [ [[N]], %[[ENTRY]] ], [ [[NEXT:%.*]], %[[BODY:.*]] ]
; CHECK-NEXT:    [[DONE:%.*]] = icmp eq i8 [[I]], 7
; CHECK-NEXT:    br i1 [[DONE]], label %[[OUT:.*]], label %[[BODY]]
; CHECK:       [[BODY]]:
; CHECK-NEXT:    call void @use(i1 true)
; CHECK-NEXT:    [[NEXT]] = add nsw i8 [[I]], 3
; CHECK-NEXT:    br label %[[HEAD]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    ret void
;
entry:
  br label %head
head:
  %i = phi i8 [ %n, %entry ], [ %next, %body ]
  %done = icmp eq i8 %i, 7
  br i1 %done, label %out, label %body
body:
  %r = icmp sge i8 %i, %n
  call void @use(i1 %r)
  %next = add nsw i8 %i, 3
  br label %head
out:
  ret void
}
