; Counts and last values that must not bring in poison which the loop never looks at.
; RUN: opt -S --validate -passes=loop-deletion %s | FileCheck %s
; RUN: opt -S --validate -passes=indvars %s | FileCheck %s --check-prefix=INDVARS
; RUN: opt -disable-output --validate -O2 %s
; RUN: opt -disable-output --validate -passes=loop-unroll %s

; If %a is 0, neither of the later limits is read.
; CHECK-LABEL: @guarded_twice(
; CHECK-COUNT-2: freeze
define i8 @guarded_twice(i8 %a, i8 %x) {
entry:
  %y = mul i8 %x, 3
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %first = icmp eq i8 %i, %a
  br i1 %first, label %exit, label %body
body:
  %second = icmp eq i8 %i, %x
  br i1 %second, label %exit, label %latch
latch:
  %next = add i8 %i, 1
  %third = icmp eq i8 %i, %y
  br i1 %third, label %exit, label %head
exit:
  ret i8 %i
}

; %v is poison only on the first turn, when the select does not look at it.
; CHECK-LABEL: @poison_on_the_first_turn(
; CHECK-NOT: ret i8 1
define i8 @poison_on_the_first_turn() {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %i.next, %latch ]
  %j = phi i8 [ 127, %entry ], [ %j.next, %latch ]
  %i.next = add i8 %i, 1
  %j.next = add nsw i8 %j, -3
  %v = add nsw i8 %j, 2
  %started = icmp uge i8 %i, 1
  %least = icmp sle i8 %v, -128
  %both = select i1 %started, i1 %least, i1 false
  %last = icmp eq i8 %i, 5
  br i1 %both, label %exit, label %latch
latch:
  br i1 %last, label %exit, label %head
exit:
  ret i8 %i
}

; CHECK-LABEL: @step_never_taken(
; CHECK: freeze i8 %step
; CHECK-NOT: phi i8 [ 7
define i8 @step_never_taken(i8 %n, i8 %step) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %i.next, %head ]
  %x = phi i8 [ 7, %entry ], [ %x.next, %head ]
  %x.next = add i8 %x, %step
  %i.next = add i8 %i, 1
  %done = icmp eq i8 %i, %n
  br i1 %done, label %exit, label %head
exit:
  ret i8 %x
}

declare void @show(i32) nounwind willreturn

; The counter misses its limit, but never overflows: the inner loop holds it for ever.
; INDVARS-LABEL: @held_by_an_inner_loop(
; INDVARS: %stuck = icmp eq i32 %i, 8
define void @held_by_an_inner_loop() {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %stuck = icmp eq i32 %i, 8
  br i1 %stuck, label %inner, label %latch
inner:
  call void @show(i32 %i)
  br i1 %stuck, label %inner, label %latch
latch:
  %next = add nsw i32 %i, 2
  %more = icmp ne i32 %next, 5
  br i1 %more, label %head, label %exit
exit:
  ret void
}
