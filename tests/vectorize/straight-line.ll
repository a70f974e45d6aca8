; RUN: opt -S --validate -passes=slp-vectorizer %s | FileCheck %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare void @may_exit() memory(none)

; CHECK-LABEL: @scaled(
; CHECK: load <2 x double>
; CHECK: fmul <2 x double>
; CHECK: store <2 x double>
; CHECK-NEXT: ret
define void @scaled(ptr noalias %p, ptr %a, double %s) {
  %x = load double, ptr %a
  %sx = fmul double %x, %s
  store double %sx, ptr %p
  %a1 = getelementptr inbounds i8, ptr %a, i64 8
  %y = load double, ptr %a1
  %sy = fmul double %s, %y
  %p1 = getelementptr inbounds i8, ptr %p, i64 8
  store double %sy, ptr %p1
  ret void
}

; CHECK-LABEL: @may_overlap(
; CHECK-NOT: x double>
define void @may_overlap(ptr %p, ptr %a, double %s) {
  %x = load double, ptr %a
  %sx = fmul double %x, %s
  store double %sx, ptr %p
  %a1 = getelementptr inbounds i8, ptr %a, i64 8
  %y = load double, ptr %a1
  %sy = fmul double %s, %y
  %p1 = getelementptr inbounds i8, ptr %p, i64 8
  store double %sy, ptr %p1
  ret void
}

; CHECK-LABEL: @may_stop_between(
; CHECK-NOT: x double>
define void @may_stop_between(ptr noalias %p, ptr %a, double %s) {
  %x = load double, ptr %a
  %sx = fmul double %x, %s
  store double %sx, ptr %p
  call void @may_exit()
  %a1 = getelementptr inbounds i8, ptr %a, i64 8
  %y = load double, ptr %a1
  %sy = fmul double %s, %y
  %p1 = getelementptr inbounds i8, ptr %p, i64 8
  store double %sy, ptr %p1
  ret void
}

; CHECK-LABEL: @lane_used_later(
; CHECK: %[[LANE:.*]] = extractelement <2 x double> %{{.*}}, i64 0
; CHECK: ret double %[[LANE]]
define double @lane_used_later(ptr noalias %p, ptr %a, double %s) {
  %x = load double, ptr %a
  %sx = fdiv double %x, %s
  store double %sx, ptr %p
  %a1 = getelementptr inbounds i8, ptr %a, i64 8
  %y = load double, ptr %a1
  %sy = fdiv double %y, %s
  %p1 = getelementptr inbounds i8, ptr %p, i64 8
  store double %sy, ptr %p1
  ret double %sx
}

; CHECK-LABEL: @sum_of_eight(
; CHECK: load <8 x i32>
; CHECK: @llvm.vector.reduce.add.v8i32
define i32 @sum_of_eight(ptr %a, i32 %s0) {
  %at0 = getelementptr inbounds i32, ptr %a, i64 0
  %x0 = load i32, ptr %at0
  %s1 = add nsw i32 %s0, %x0
  %at1 = getelementptr inbounds i32, ptr %a, i64 1
  %x1 = load i32, ptr %at1
  %s2 = add nsw i32 %s1, %x1
  %at2 = getelementptr inbounds i32, ptr %a, i64 2
  %x2 = load i32, ptr %at2
  %s3 = add nsw i32 %s2, %x2
  %at3 = getelementptr inbounds i32, ptr %a, i64 3
  %x3 = load i32, ptr %at3
  %s4 = add nsw i32 %s3, %x3
  %at4 = getelementptr inbounds i32, ptr %a, i64 4
  %x4 = load i32, ptr %at4
  %s5 = add nsw i32 %s4, %x4
  %at5 = getelementptr inbounds i32, ptr %a, i64 5
  %x5 = load i32, ptr %at5
  %s6 = add nsw i32 %s5, %x5
  %at6 = getelementptr inbounds i32, ptr %a, i64 6
  %x6 = load i32, ptr %at6
  %s7 = add nsw i32 %s6, %x6
  %at7 = getelementptr inbounds i32, ptr %a, i64 7
  %x7 = load i32, ptr %at7
  %s8 = add nsw i32 %s7, %x7
  ret i32 %s8
}

; CHECK-LABEL: @ordered_sum(
; CHECK-NOT: x float>
define float @ordered_sum(ptr %a, float %s0) {
  %at0 = getelementptr inbounds float, ptr %a, i64 0
  %x0 = load float, ptr %at0
  %s1 = fadd float %s0, %x0
  %at1 = getelementptr inbounds float, ptr %a, i64 1
  %x1 = load float, ptr %at1
  %s2 = fadd float %s1, %x1
  %at2 = getelementptr inbounds float, ptr %a, i64 2
  %x2 = load float, ptr %at2
  %s3 = fadd float %s2, %x2
  %at3 = getelementptr inbounds float, ptr %a, i64 3
  %x3 = load float, ptr %at3
  %s4 = fadd float %s3, %x3
  ret float %s4
}

; A test that would not have been looked at may be poison.
; CHECK-LABEL: @any_of_four(
; CHECK: freeze <4 x i1>
; CHECK: @llvm.vector.reduce.or.v4i1
define i1 @any_of_four(ptr %a, i1 %s0) {
  %at0 = getelementptr inbounds i32, ptr %a, i64 0
  %x0 = load i32, ptr %at0
  %c0 = icmp eq i32 %x0, 7
  %s1 = select i1 %s0, i1 true, i1 %c0
  %at1 = getelementptr inbounds i32, ptr %a, i64 1
  %x1 = load i32, ptr %at1
  %c1 = icmp eq i32 %x1, 7
  %s2 = select i1 %s1, i1 true, i1 %c1
  %at2 = getelementptr inbounds i32, ptr %a, i64 2
  %x2 = load i32, ptr %at2
  %c2 = icmp eq i32 %x2, 7
  %s3 = select i1 %s2, i1 true, i1 %c2
  %at3 = getelementptr inbounds i32, ptr %a, i64 3
  %x3 = load i32, ptr %at3
  %c3 = icmp eq i32 %x3, 7
  %s4 = select i1 %s3, i1 true, i1 %c3
  ret i1 %s4
}

; CHECK-LABEL: @butterfly(
; CHECK: fadd <4 x float>
; CHECK: fsub <4 x float>
; CHECK: shufflevector {{.*}} <i32 0, i32 5, i32 2, i32 7>
define <4 x float> @butterfly(<4 x float> %a, <4 x float> %b) {
  %a0 = extractelement <4 x float> %a, i64 0
  %b0 = extractelement <4 x float> %b, i64 0
  %r0 = fadd float %a0, %b0
  %v0 = insertelement <4 x float> poison, float %r0, i64 0
  %a1 = extractelement <4 x float> %a, i64 1
  %b1 = extractelement <4 x float> %b, i64 1
  %r1 = fsub float %a1, %b1
  %v1 = insertelement <4 x float> %v0, float %r1, i64 1
  %a2 = extractelement <4 x float> %a, i64 2
  %b2 = extractelement <4 x float> %b, i64 2
  %r2 = fadd float %a2, %b2
  %v2 = insertelement <4 x float> %v1, float %r2, i64 2
  %a3 = extractelement <4 x float> %a, i64 3
  %b3 = extractelement <4 x float> %b, i64 3
  %r3 = fsub float %a3, %b3
  %v3 = insertelement <4 x float> %v2, float %r3, i64 3
  ret <4 x float> %v3
}

; CHECK-LABEL: @two_sums(
; CHECK: phi <2 x double>
; CHECK: out:
; CHECK-NEXT: extractelement
define double @two_sums(ptr %a, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sx = phi double [ 0.0, %entry ], [ %sx.next, %loop ]
  %sy = phi double [ 1.0, %entry ], [ %sy.next, %loop ]
  %at = getelementptr inbounds [2 x double], ptr %a, i64 %i
  %x = load double, ptr %at
  %at1 = getelementptr inbounds i8, ptr %at, i64 8
  %y = load double, ptr %at1
  %sx.next = fadd double %sx, %x
  %sy.next = fadd double %sy, %y
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  %r = fsub double %sx.next, %sy.next
  ret double %r
}
