; RUN: opt -S --validate -passes='loop(indvars)' %s | FileCheck %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

; CHECK-LABEL: @widens(
; CHECK: loop:
; CHECK-NEXT: %i.wide = phi i64
; CHECK-NOT: sext
; CHECK: icmp ne i64 %next.wide
define void @widens(ptr %p, i32 %k, i8 %last) {
entry:
  %turns = zext i8 %last to i32
  %n = add nuw nsw i32 %turns, 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = add nsw i32 %i, %k
  %index = sext i32 %j to i64
  %q = getelementptr inbounds i32, ptr %p, i64 %index
  store i32 %i, ptr %q
  %next = add nuw nsw i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @index_may_wrap(
; CHECK: %index = zext i32 %j
define void @index_may_wrap(ptr %p, i32 %k, i8 %last) {
entry:
  %turns = zext i8 %last to i32
  %n = add nuw nsw i32 %turns, 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = add i32 %i, %k
  %index = zext i32 %j to i64
  %q = getelementptr inbounds i32, ptr %p, i64 %index
  store i32 0, ptr %q
  %next = add nuw nsw i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @decides(
; CHECK: store volatile i1 true
; CHECK-NEXT: store volatile i1 %close
define void @decides(ptr %p, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %small = icmp ult i64 %i, 256
  %close = icmp ult i64 %i, 255
  store volatile i1 %small, ptr %p
  store volatile i1 %close, ptr %p
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @bounds_check(
; CHECK-NOT: %fits
; CHECK: br label %latch
define void @bounds_check(ptr %p, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %fits = icmp ult i64 %i, %n
  br i1 %fits, label %latch, label %out
latch:
  store volatile i64 %i, ptr %p
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @needed_check(
; CHECK: br i1 %fits, label %latch
define void @needed_check(ptr %p, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %fits = icmp ult i64 %i, %turns
  br i1 %fits, label %latch, label %out
latch:
  store volatile i64 %i, ptr %p
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @result(
; CHECK: ret i32 30
define i32 @result() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %sum = add i32 %s, 3
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 10
  br i1 %more, label %loop, label %out
out:
  ret i32 %sum
}

; Rounding the distance up to a multiple of the step would overflow.
; CHECK-LABEL: @long_steps(
; CHECK: ret i8 2
define i8 @long_steps() {
entry:
  br label %loop
loop:
  %x = phi i8 [ 120, %entry ], [ %lower, %body ]
  %turns = phi i8 [ 0, %entry ], [ %next, %body ]
  %more = icmp sgt i8 %x, -40
  br i1 %more, label %body, label %out
body:
  %lower = add nsw i8 %x, -110
  %next = add i8 %turns, 1
  br label %loop
out:
  ret i8 %turns
}

; An index that falls to zero stays below the length.
; CHECK-LABEL: @falling_index(
; CHECK-NOT: %fits
; CHECK: br i1 %more
define i8 @falling_index(i8 %len) {
entry:
  %is.empty = icmp eq i8 %len, 0
  %top = add i8 %len, -1
  br i1 %is.empty, label %out, label %loop
loop:
  %i = phi i8 [ %top, %entry ], [ %next, %latch ]
  %fits = icmp ult i8 %i, %len
  br i1 %fits, label %latch, label %fail
latch:
  %next = add i8 %i, -1
  %more = icmp ne i8 %i, 0
  br i1 %more, label %loop, label %out
fail:
  ret i8 1
out:
  ret i8 0
}

; CHECK-LABEL: @never_null(
; CHECK: loop:
; CHECK-NOT: null
; CHECK: store volatile i8 2
define void @never_null(ptr nonnull %first, i1 %more) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %first, %entry ], [ %next, %loop ]
  %is.none = icmp eq ptr %p, null
  %x = select i1 %is.none, i8 1, i8 2
  store volatile i8 %x, ptr %p
  %next = getelementptr inbounds i8, ptr %p, i64 1
  br i1 %more, label %loop, label %out
out:
  ret void
}
