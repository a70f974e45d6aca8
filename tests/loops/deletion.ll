; RUN: opt -S --validate -passes='loop(loop-deletion)' %s | FileCheck %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

; CHECK-LABEL: @sums(
; CHECK-NOT: phi
; CHECK: ret i32
define i32 @sums(i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %x = trunc i64 %i to i32
  %sum = add i32 %s, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i32 %sum
}

; CHECK-LABEL: @unknown_result(
; CHECK: loop:
define i32 @unknown_result(i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %square = mul i32 %s, %s
  %sum = add i32 %square, 3
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i32 %sum
}

; CHECK-LABEL: @has_effect(
; CHECK: loop:
define void @has_effect(ptr %p, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %p
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @may_not_end(
; CHECK: loop:
define void @may_not_end(ptr %first) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %first, %entry ], [ %next, %loop ]
  %next = load ptr, ptr %p
  %more = icmp ne ptr %next, null
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @must_end(
; CHECK-NOT: load
define void @must_end(ptr %first) mustprogress {
entry:
  br label %loop
loop:
  %p = phi ptr [ %first, %entry ], [ %next, %loop ]
  %next = load ptr, ptr %p
  %more = icmp ne ptr %next, null
  br i1 %more, label %loop, label %out
out:
  ret void
}
