; RUN: opt -S --validate -passes=instsimplify %s | FileCheck %s

; A tiny negative product underflows to -0.0, which adding 0.0 changes.
; CHECK: ret double %sum
define double @fused_sum_may_be_negative_zero(double %a, double %b) {
  %fused = call double @llvm.fma.f64(double %a, double %b, double 0.0)
  %sum = fadd double %fused, 0.0
  ret double %sum
}
