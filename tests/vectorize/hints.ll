; RUN: opt -S -passes='loop-vectorize<vector-library>,transform-warning' %s 2>%t | FileCheck %s
; RUN: FileCheck %s --check-prefix=WARNING --implicit-check-not=warning < %t

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @asked_for(
; CHECK: fadd <4 x float>
define float @asked_for(ptr %a, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %sum.next, %loop ]
  %from = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %from
  %sum.next = fadd float %sum, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out, !llvm.loop !0
out:
  ret float %sum.next
}

; CHECK-LABEL: @not_asked_for(
; CHECK-NOT: x float>
define float @not_asked_for(ptr %a, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %sum.next, %loop ]
  %from = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %from
  %sum.next = fadd float %sum, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret float %sum.next
}

; CHECK-LABEL: @parallel(
; CHECK-NOT: ptrtoint
; CHECK: store <4 x i32>
define void @parallel(ptr %a, ptr %b, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %from, !llvm.access.group !4
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %to, !llvm.access.group !4
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out, !llvm.loop !2
out:
  ret void
}

; CHECK-LABEL: @sines(
; CHECK: @llvm.sin.v2f64
define void @sines(ptr %a, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds double, ptr %a, i64 %i
  %x = load double, ptr %at
  %y = call double @llvm.sin.f64(double %x)
  store double %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @seldom_repeats(
; CHECK-NOT: x i32>
define void @seldom_repeats(ptr %a, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 7, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out, !prof !6
out:
  ret void
}

; WARNING: warning: @impossible: loop not vectorized
; CHECK-LABEL: @impossible(
; CHECK: call void %a()
define void @impossible(ptr %a, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void %a()
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out, !llvm.loop !5
out:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.enable", i1 true}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.parallel_accesses", !4}
!4 = distinct !{}
!5 = distinct !{!5, !1}
!6 = !{!"branch_weights", i32 100, i32 100}
