; RUN: opt -S --validate -passes='loop-vectorize' %s | FileCheck %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare i32 @llvm.smax.i32(i32, i32)

; CHECK-LABEL: @apart(
; CHECK-NOT: ptrtoint
; CHECK-COUNT-2: store <4 x i32>
; CHECK: loop:
define void @apart(ptr noalias %to, ptr %from, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  %p = getelementptr inbounds i32, ptr %from, i64 %i
  %x = load i32, ptr %p
  %y = add i32 %x, 1
  store i32 %y, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @may_overlap(
; CHECK: ptrtoint
; CHECK: icmp ult i64 {{.*}}, 31
; CHECK: store <4 x i32>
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
  %y = add i32 %x, 1
  store i32 %y, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @reads_ahead(
; CHECK-COUNT-2: store <4 x i32>
define void @reads_ahead(ptr %to, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  %from = getelementptr i32, ptr %to, i64 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  %p = getelementptr inbounds i32, ptr %from, i64 %i
  %x = load i32, ptr %p
  %y = add i32 %x, 1
  store i32 %y, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @reads_two_back(
; CHECK: store <2 x i32>
; CHECK-NOT: store <
; CHECK: loop:
define void @reads_two_back(ptr %to, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  %from = getelementptr i32, ptr %to, i64 -2
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  %p = getelementptr inbounds i32, ptr %from, i64 %i
  %x = load i32, ptr %p
  %y = add i32 %x, 1
  store i32 %y, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @backwards(
; CHECK: <i32 3, i32 2, i32 1, i32 0>
define void @backwards(ptr noalias %to, ptr %from, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %j = sub nsw i64 %turns, %i
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  %p = getelementptr inbounds i32, ptr %from, i64 %j
  %x = load i32, ptr %p
  %y = add i32 %x, 1
  store i32 %y, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @counter(
; CHECK: phi <4 x i32> [ <i32 0, i32 1, i32 2, i32 3>
define i64 @counter(ptr %to, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  %x = trunc i64 %i to i32
  store i32 %x, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i64 %next
}

; A lane may overflow where the whole sum does not, so nsw goes.
; CHECK-LABEL: @sum(
; CHECK: add <4 x i32>
; CHECK: @llvm.vector.reduce.add.v4i32
define i32 @sum(ptr %p, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  %x = load i32, ptr %q
  %sum = add nsw i32 %s, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i32 %sum
}

; CHECK-LABEL: @greatest(
; CHECK: @llvm.vector.reduce.smax.v4i32
define i32 @greatest(ptr %p, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  %x = load i32, ptr %q
  %sum = call i32 @llvm.smax.i32(i32 %s, i32 %x)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i32 %sum
}

; CHECK-LABEL: @last_match(
; CHECK: @llvm.vector.reduce.umax.v4i32
define i32 @last_match(ptr %p, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  %x = load i32, ptr %q
  %c = icmp sgt i32 %x, 0
  %j = trunc i64 %i to i32
  %sum = select i1 %c, i32 %j, i32 %s
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i32 %sum
}

; CHECK-LABEL: @previous(
; CHECK: <i32 3, i32 4, i32 5, i32 6>
define i32 @previous(ptr noalias %to, ptr %from, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 7, %entry ], [ %x, %loop ]
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  %p = getelementptr inbounds i32, ptr %from, i64 %i
  %x = load i32, ptr %p
  %y = sub i32 %x, %s
  store i32 %y, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i32 %y
}

; CHECK-LABEL: @both_arms_store(
; CHECK: select <4 x i1>
define void @both_arms_store(ptr noalias %to, ptr %from, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  %p = getelementptr inbounds i32, ptr %from, i64 %i
  %x = load i32, ptr %p
  %c = icmp sgt i32 %x, 3
  br i1 %c, label %then, label %else
then:
  store i32 %x, ptr %q
  br label %latch
else:
  %y = xor i32 %x, 9
  store i32 %y, ptr %q
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @bounds_check(
; CHECK: @llvm.umin.i64
; CHECK: store <4 x i32>
define i64 @bounds_check(ptr noalias %to, ptr %from, i64 %len, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %fits = icmp ult i64 %i, %len
  br i1 %fits, label %latch, label %out
latch:
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  %p = getelementptr inbounds i32, ptr %from, i64 %i
  %x = load i32, ptr %p
  %y = add i32 %x, 1
  store i32 %y, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i64 %i
}

; Bytes also get a narrower loop for the remainder.
; CHECK-LABEL: @narrows(
; CHECK: mul <16 x i16>
; CHECK: mul <8 x i16>
define void @narrows(ptr noalias %to, ptr %from, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i8, ptr %to, i64 %i
  %p = getelementptr inbounds i8, ptr %from, i64 %i
  %x = load i8, ptr %p
  %w = zext i8 %x to i32
  %t = mul i32 %w, 77
  %h = lshr i32 %t, 8
  %y = trunc i32 %h to i8
  store i8 %y, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @index_may_wrap(
; CHECK: icmp ugt i64 {{.*}}, 4294967295
; CHECK: store <4 x i32>
define void @index_may_wrap(ptr noalias %to, ptr %from, i32 %k, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %low = trunc i64 %i to i32
  %u = add i32 %low, %k
  %j = zext i32 %u to i64
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  %p = getelementptr inbounds i32, ptr %from, i64 %j
  %x = load i32, ptr %p
  %y = add i32 %x, 1
  store i32 %y, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @pairs(
; CHECK: store <8 x i32>
define void @pairs(ptr noalias %to, ptr %from, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds [2 x i32], ptr %to, i64 %i
  %p = getelementptr inbounds i32, ptr %from, i64 %i
  %r = getelementptr inbounds i32, ptr %q, i64 1
  %x = load i32, ptr %p
  %y = xor i32 %x, 5
  %z = add i32 %y, %x
  store i32 %y, ptr %q
  store i32 %z, ptr %r
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @avx(
; CHECK-COUNT-4: store <8 x i32>
define void @avx(ptr noalias %to, ptr %from, i8 %last) "target-features"="+avx2" {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  %p = getelementptr inbounds i32, ptr %from, i64 %i
  %x = load i32, ptr %p
  %y = add i32 %x, 1
  store i32 %y, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @asked_for(
; CHECK: store <16 x i32>
; CHECK-NOT: store <16
; CHECK: loop:
define void @asked_for(ptr noalias %to, ptr %from, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  %p = getelementptr inbounds i32, ptr %from, i64 %i
  %x = load i32, ptr %p
  %y = add i32 %x, 1
  store i32 %y, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out, !llvm.loop !0
out:
  ret void
}

!0 = distinct !{!0, !1, !2}
!1 = !{!"llvm.loop.vectorize.width", i32 16}
!2 = !{!"llvm.loop.interleave.count", i32 1}
