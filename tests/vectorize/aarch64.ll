; RUN: opt -S -passes=loop-vectorize -pass-remarks=loop-vectorize %s 2>&1 | FileCheck %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "aarch64-unknown-linux-gnu"

; CHECK: vectorized loop (vectorization width: 4, interleaved count: 2)

; The result may differ in its rounding, so it is not validated.
; CHECK-LABEL: @reordered_sum(
; CHECK: phi <4 x float> [ splat (float -0.000000e+00)
; CHECK: call reassoc float @llvm.vector.reduce.fadd.v4f32
define float @reordered_sum(ptr %p, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi float [ 0.0, %entry ], [ %sum, %loop ]
  %q = getelementptr inbounds float, ptr %p, i64 %i
  %x = load float, ptr %q
  %sum = fadd reassoc float %s, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret float %sum
}
