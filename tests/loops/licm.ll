; RUN: opt -S --validate -passes='loop-mssa(licm)' %s | FileCheck %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

declare void @opaque()
declare void @throws() memory(none)
declare void @llvm.experimental.noalias.scope.decl(metadata)

; CHECK-LABEL: @hoists(
; CHECK: load i32
; CHECK-NEXT: udiv
; CHECK-NEXT: br label %loop
define void @hoists(ptr noalias %to, ptr %p, i32 %d, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  %x = load i32, ptr %p
  %y = udiv i32 %x, %d
  store i32 %y, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @may_be_overwritten(
; CHECK: loop:
; CHECK: load i32
define void @may_be_overwritten(ptr %to, ptr %p, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  %x = load i32, ptr %p
  %y = add i32 %x, 1
  store i32 %y, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; The call may never return, so only what cannot trap moves.
; CHECK-LABEL: @may_not_run(
; CHECK: mul i32
; CHECK: loop:
; CHECK: udiv
define void @may_not_run(ptr noalias %p, i32 %d, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @opaque()
  %x = udiv i32 7, %d
  %y = mul i32 %d, 3
  %z = add i32 %x, %y
  store volatile i32 %z, ptr %p
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @scope_of_one_turn(
; CHECK: loop:
; CHECK: load i32
define void @scope_of_one_turn(ptr %to, ptr %p, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %x = load i32, ptr %p, !alias.scope !0
  store i32 %x, ptr %q, !noalias !0
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @sinks(
; CHECK: out:
; CHECK-NEXT: mul i64
define i64 @sinks(i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %square = mul i64 %i, %i
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i64 %square
}

; CHECK-LABEL: @promotes(
; CHECK: load i32, ptr %total
; CHECK: loop:
; CHECK-NOT: ptr %total
; CHECK: out:
; CHECK-NEXT: store i32 %sum, ptr %total
define void @promotes(ptr noalias %total, ptr %p, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  %x = load i32, ptr %q
  %s = load i32, ptr %total
  %sum = add i32 %s, %x
  store i32 %sum, ptr %total
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; Another thread could see a store that the program does not make.
; CHECK-LABEL: @conditional_store(
; CHECK: set:
; CHECK-NEXT: store
define void @conditional_store(ptr dereferenceable(4) align 4 %p, i64 %k, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %hit = icmp eq i64 %i, %k
  br i1 %hit, label %set, label %latch
set:
  store i32 1, ptr %p
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @seen_by_a_handler(
; CHECK: loop:
; CHECK: store i64 %i
; CHECK-NEXT: call
define void @seen_by_a_handler(ptr %p, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %p
  call void @throws()
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
