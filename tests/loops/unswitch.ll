; RUN: opt -S --validate -passes='loop-mssa(simple-loop-unswitch)' %s | FileCheck %s
; RUN: opt -S --validate -passes='simple-loop-unswitch<nontrivial>' %s | FileCheck --check-prefix=FULL %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

; CHECK-LABEL: @leading_exit(
; CHECK: br i1 %c, label %out, label %entry.split
; CHECK: loop:
; CHECK-NOT: br i1 %c
; CHECK: phi i64 {{.*}}[ 0, %entry ]
define i64 @leading_exit(ptr %p, i1 %c, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %out, label %latch
latch:
  store i64 %i, ptr %p
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i64 %i
}

; CHECK-LABEL: @effect_comes_first(
; CHECK: store
; CHECK-NEXT: br i1 %c
define void @effect_comes_first(ptr %p, i1 %c, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  store i64 %i, ptr %p
  br i1 %c, label %out, label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @inner_branch(
; CHECK: loop:
; CHECK: br i1 %c
; FULL-LABEL: @inner_branch(
; FULL: [[C:%.*]] = freeze i1 %c
; FULL-NEXT: br i1 [[C]]
; FULL-NOT: br i1 %c
define i64 @inner_branch(ptr %p, i1 %c, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %set, label %latch
set:
  store i64 %i, ptr %p
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i64 %next
}
