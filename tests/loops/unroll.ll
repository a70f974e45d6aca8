; RUN: opt -S --validate -passes='loop-unroll' %s | FileCheck %s
; RUN: opt -S --validate -passes='loop(loop-unroll-full)' %s | FileCheck --check-prefix=FULL %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

; CHECK-LABEL: @fully(
; CHECK-COUNT-3: load i32
; CHECK-NOT: br i1
; CHECK: ret i32
; FULL-LABEL: @fully(
; FULL-NOT: br i1
define i32 @fully(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  %x = load i32, ptr %q
  %sum = add i32 %s, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %out
out:
  ret i32 %sum
}

; CHECK-LABEL: @with_a_remainder(
; CHECK: unrolled.body:
; CHECK-COUNT-4: load i32
; CHECK: loop:
; FULL-LABEL: @with_a_remainder(
; FULL-NOT: unrolled
define i32 @with_a_remainder(ptr %p, i8 %last) {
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
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i32 %sum
}

; CHECK-LABEL: @early_exit(
; CHECK: icmp eq i64 0, %k
; CHECK: icmp eq i64 1, %k
; CHECK-NOT: icmp
; CHECK: ret i64
define i64 @early_exit(i64 %k) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %hit = icmp eq i64 %i, %k
  br i1 %hit, label %out, label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 2
  br i1 %more, label %loop, label %out
out:
  ret i64 %i
}

; CHECK-LABEL: @for_size(
; CHECK: load i32
; CHECK-NOT: load
; CHECK: ret i32
define i32 @for_size(ptr %p) optsize {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  %x = load i32, ptr %q
  %sum = add i32 %s, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 8
  br i1 %more, label %loop, label %out
out:
  ret i32 %sum
}

; CHECK-LABEL: @forbidden(
; CHECK: load i32
; CHECK-NOT: load
; CHECK: ret i32
define i32 @forbidden(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  %x = load i32, ptr %q
  %sum = add i32 %s, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %out, !llvm.loop !0
out:
  ret i32 %sum
}

; CHECK-LABEL: @twice(
; CHECK: unrolled.body:
; CHECK-COUNT-2: load i32
; CHECK-NOT: load
; CHECK: loop:
define i32 @twice(ptr %p, i8 %last) {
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
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out, !llvm.loop !2
out:
  ret i32 %sum
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.unroll.count", i32 2}
