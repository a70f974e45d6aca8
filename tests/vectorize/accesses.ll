; RUN: opt -S --validate -passes=loop-vectorize %s | FileCheck %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @masked(
; CHECK: @llvm.masked.load.v8i32
; CHECK: @llvm.masked.store.v8i32
define void @masked(ptr noalias %a, ptr %b, i8 %last) #0 {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %from
  %wanted = icmp sgt i32 %x, 0
  br i1 %wanted, label %then, label %latch
then:
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  %old = load i32, ptr %to
  %new = add i32 %old, %x
  store i32 %new, ptr %to
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @no_masks_in_sse(
; CHECK-NOT: x i32>
define void @no_masks_in_sse(ptr noalias %a, ptr %b, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %from
  %wanted = icmp sgt i32 %x, 0
  br i1 %wanted, label %then, label %latch
then:
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  %old = load i32, ptr %to
  %new = add i32 %old, %x
  store i32 %new, ptr %to
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @gathered(
; CHECK: @llvm.masked.gather
define void @gathered(ptr noalias %a, ptr %b, ptr %table, i8 %last) #1 {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i8, ptr %b, i64 %i
  %byte = load i8, ptr %from
  %index = zext i8 %byte to i64
  %entry.at = getelementptr inbounds i32, ptr %table, i64 %index
  %x = load i32, ptr %entry.at
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out, !llvm.loop !0
out:
  ret void
}

; CHECK-LABEL: @table_may_change(
; CHECK-NOT: x i32>
define void @table_may_change(ptr %a, ptr noalias %b, ptr %table, i8 %last) #1 {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i8, ptr %b, i64 %i
  %byte = load i8, ptr %from
  %index = zext i8 %byte to i64
  %entry.at = getelementptr inbounds i32, ptr %table, i64 %index
  %x = load i32, ptr %entry.at
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out, !llvm.loop !2
out:
  ret void
}

; CHECK-LABEL: @unknown_stride(
; CHECK: icmp ne i64 %{{.*}}, 4
; CHECK: store <4 x i32>
define void @unknown_stride(ptr %a, i64 %stride, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %index = mul nsw i64 %i, %stride
  %to = getelementptr inbounds i32, ptr %a, i64 %index
  %x = load i32, ptr %to
  %y = add i32 %x, 1
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; The last gap may lie behind the array, so the last iteration stays scalar.
; CHECK-LABEL: @every_other(
; CHECK-NOT: loopexit
; CHECK: load <8 x i32>
define i32 @every_other(ptr %a, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %loop ]
  %from = getelementptr inbounds [2 x i32], ptr %a, i64 %i
  %x = load i32, ptr %from
  %sum.next = add i32 %sum, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out, !llvm.loop !3
out:
  ret i32 %sum.next
}

; CHECK-LABEL: @first_minimum(
; CHECK: @llvm.vector.reduce.smin
; CHECK: @llvm.vector.reduce.umin
define i64 @first_minimum(ptr %a, i32 %start, i8 %last) #0 {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %least = phi i32 [ %start, %entry ], [ %least.next, %loop ]
  %at = phi i64 [ -1, %entry ], [ %at.next, %loop ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from
  %better = icmp slt i32 %x, %least
  %least.next = select i1 %better, i32 %x, i32 %least
  %at.next = select i1 %better, i64 %i, i64 %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i64 %at.next
}

; CHECK-LABEL: @last_maximum(
; CHECK: @llvm.vector.reduce.umax
; CHECK: icmp eq <
; CHECK: @llvm.vector.reduce.umax
define i64 @last_maximum(ptr %a, i32 %start, i8 %last) #0 {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %least = phi i32 [ %start, %entry ], [ %least.next, %loop ]
  %at = phi i64 [ -1, %entry ], [ %at.next, %loop ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from
  %better = icmp uge i32 %x, %least
  %least.next = select i1 %better, i32 %x, i32 %least
  %at.next = select i1 %better, i64 %i, i64 %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i64 %at.next
}

; A lane cannot tell whether a value beats those of all earlier iterations.
; CHECK-LABEL: @counts_records(
; CHECK-NOT: x i32>
define i64 @counts_records(ptr %a, i32 %start, i8 %last) #0 {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %least = phi i32 [ %start, %entry ], [ %least.next, %loop ]
  %at = phi i64 [ -1, %entry ], [ %at.next, %loop ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from
  %better = icmp slt i32 %x, %least
  %least.next = select i1 %better, i32 %x, i32 %least
  %at.next = select i1 %better, i64 %i, i64 %at
  %one = zext i1 %better to i8
  %flag = getelementptr inbounds i8, ptr @bytes, i64 %i
  store i8 %one, ptr %flag
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i64 %at.next
}

@bytes = global [256 x i8] zeroinitializer

; CHECK-LABEL: @search(
; CHECK: load <16 x i8>
; CHECK: @llvm.vector.reduce.or.v16i1
define i64 @search(i8 %key, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from = getelementptr inbounds i8, ptr @bytes, i64 %i
  %x = load i8, ptr %from
  %found = icmp eq i8 %x, %key
  br i1 %found, label %out, label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i64 %i
}

; CHECK-LABEL: @search_of_unknown_size(
; CHECK-NOT: x i8>
define i64 @search_of_unknown_size(ptr %a, i8 %key, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %from
  %found = icmp eq i8 %x, %key
  br i1 %found, label %out, label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i64 %i
}

attributes #0 = { "target-features"="+avx2" }
attributes #1 = { "target-features"="+avx512f" }

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.enable", i1 true}
!2 = distinct !{!2, !1}
!3 = distinct !{!3, !1}
