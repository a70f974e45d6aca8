; RUN: opt -disable-output --validate -passes=loop-vectorize -pass-remarks-missed=loop-vectorize %s 2>&1 | FileCheck %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare void @opaque()

; CHECK: @reads_one_back: loop not vectorized: a turn depends on memory
define void @reads_one_back(ptr %to, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  %from = getelementptr i32, ptr %to, i64 -1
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

; CHECK: @reads_three_back: loop not vectorized: its loads would wait
define void @reads_three_back(ptr %to, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  %from = getelementptr i32, ptr %to, i64 -3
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

; CHECK: @ordered_sum: loop not vectorized: the floating-point operations of a reduction may not be reordered
define float @ordered_sum(ptr %p, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi float [ 0.0, %entry ], [ %sum, %loop ]
  %q = getelementptr inbounds float, ptr %p, i64 %i
  %x = load float, ptr %q
  %sum = fadd float %s, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret float %sum
}

; CHECK: @running_sum: loop not vectorized: a value that is carried
define void @running_sum(ptr %p, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  %x = load i32, ptr %q
  %sum = add i32 %s, %x
  store i32 %sum, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK: @one_arm_stores: loop not vectorized: a conditional access
define void @one_arm_stores(ptr noalias %to, ptr %from, i8 %last) {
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
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK: @search: loop not vectorized: its number of turns cannot be computed
define i32 @search(ptr %p, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %s = phi i32 [ 0, %entry ], [ %sum, %latch ]
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  %x = load i32, ptr %q
  %c = icmp eq i32 %x, 0
  %sum = add i32 %s, %x
  br i1 %c, label %out, label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i32 %sum
}

; CHECK: @call: loop not vectorized: it has a call
define void @call(ptr noalias %to, ptr %from, i8 %last) {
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
  call void @opaque()
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK: @volatile: loop not vectorized: an access is volatile
define void @volatile(ptr noalias %to, ptr %from, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  %p = getelementptr inbounds i32, ptr %from, i64 %i
  %x = load volatile i32, ptr %p
  %y = add i32 %x, 1
  store i32 %y, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK: @divides: loop not vectorized: it divides by a variable
define void @divides(ptr noalias %to, ptr %from, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  %p = getelementptr inbounds i32, ptr %from, i64 %i
  %x = load i32, ptr %p
  %y = udiv i32 9, %x
  store i32 %y, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK: @slow_lanes: loop not vectorized: vectors would not be faster
define void @slow_lanes(ptr noalias %to, ptr %from, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i64, ptr %to, i64 %i
  %p = getelementptr inbounds i64, ptr %from, i64 %i
  %x = load i64, ptr %p
  %y = mul i64 %x, %x
  store i64 %y, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK: @for_size: loop not vectorized: the code would grow
define void @for_size(ptr noalias %to, ptr %from, i8 %last) optsize {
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

; CHECK: @kernel_code: loop not vectorized: no vector registers
define void @kernel_code(ptr noalias %to, ptr %from, i8 %last) "target-features"="-sse2" {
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

; CHECK: @forbidden: loop not vectorized: its metadata forbids
define void @forbidden(ptr noalias %to, ptr %from, i8 %last) {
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

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.enable", i1 false}
