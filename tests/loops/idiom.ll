; RUN: opt -S --validate -passes='loop(loop-idiom)' %s | FileCheck %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

; CHECK-LABEL: @fills(
; CHECK: @llvm.memset.p0.i64(ptr align 4 %to, i8 -1, i64 36,
; CHECK-NOT: store
define void @fills(ptr %to) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  store i32 -1, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 9
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @fills_downwards(
; CHECK: [[LOW:%.*]] = getelementptr i8, ptr %to, i64 4
; CHECK-NEXT: @llvm.memset.p0.i64(ptr align 4 [[LOW]], i8 0, i64 36,
define void @fills_downwards(ptr %to) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %j = sub i64 9, %i
  %q = getelementptr inbounds i32, ptr %to, i64 %j
  store i32 0, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 9
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @copies(
; CHECK: @llvm.memcpy.p0.p0.i64(ptr align 4 %to, ptr align 4 %from,
; CHECK-NOT: store
define void @copies(ptr noalias %to, ptr %from, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  %p = getelementptr inbounds i32, ptr %from, i64 %i
  %x = load i32, ptr %p
  store i32 %x, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @may_overlap(
; CHECK: store i32
define void @may_overlap(ptr %to, ptr %from, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  %p = getelementptr inbounds i32, ptr %from, i64 %i
  %x = load i32, ptr %p
  store i32 %x, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @bytes_differ(
; CHECK: store i32
define void @bytes_differ(ptr %to, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  store i32 1, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @has_gaps(
; CHECK: store i32
define void @has_gaps(ptr %to, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i64, ptr %to, i64 %i
  store i32 0, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: define void @memset(
; CHECK: store i32
define void @memset(ptr %to, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  store i32 0, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @freestanding(
; CHECK: store i32
define void @freestanding(ptr %to, i8 %last) "no-builtins" {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  store i32 0, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}
