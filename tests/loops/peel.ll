; RUN: opt -S --validate -passes=loop-peel,simplifycfg %s | FileCheck %s

; CHECK-LABEL: @flag(
; CHECK: store volatile i64 0
; CHECK-NOT: store
define void @flag(ptr %p, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %special = phi i1 [ true, %entry ], [ false, %latch ]  br i1 %special, label %once, label %latch
once:
  store volatile i64 %i, ptr %p
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @counter(
; CHECK: store volatile i64 0
; CHECK-NOT: store
define void @counter(ptr %p, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %special = icmp eq i64 %i, 0
  br i1 %special, label %once, label %latch
once:
  store volatile i64 %i, ptr %p
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @third_iteration(
; CHECK: store volatile i64 %i
; CHECK-NOT: store
define void @third_iteration(ptr %p, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %special = icmp eq i64 %i, 2
  br i1 %special, label %once, label %latch
once:
  store volatile i64 %i, ptr %p
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @may_come_round(
; CHECK: store volatile i64 %i
; CHECK-NOT: store
define void @may_come_round(ptr %p, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %byte = phi i8 [ 0, %entry ], [ %byte.next, %latch ]
  %byte.next = add i8 %byte, 16
  %special = icmp eq i8 %byte, 0
  br i1 %special, label %once, label %latch
once:
  store volatile i64 %i, ptr %p
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}
