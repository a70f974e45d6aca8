; A function of the C library stands in for an intrinsic at every format, and lane by lane.
; RUN: opt -S --dialect=14 -mtriple=x86_64-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,X86
; RUN: opt -S --dialect=14 -mtriple=aarch64-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,ARM

; CHECK-LABEL: @formats(
; CHECK: fpext half %h to float
; CHECK: call float @tanf(
; CHECK: call x86_fp80 @tanl(
; X86: call fp128 @asinf128(
; ARM: call fp128 @asinl(
; CHECK-COUNT-2: call double @tan(
define void @formats(half %h, x86_fp80 %l, fp128 %q, <2 x double> %v) {
  call half @llvm.tan(half %h)
  call x86_fp80 @llvm.tan(x86_fp80 %l)
  call fp128 @llvm.asin(fp128 %q)
  call <2 x double> @llvm.tan(<2 x double> %v)
  ret void
}

; CHECK-LABEL: @two_results(
; CHECK: [[SLOT:%.*]] = alloca i32
; CHECK: call double @frexp(double %x, i8* %{{.*}})
; CHECK: load i32, i32* [[SLOT]]
define { double, i32 } @two_results(double %x) {
  %r = call { double, i32 } @llvm.frexp(double %x)
  ret { double, i32 } %r
}

; CHECK-LABEL: @double_double(
; CHECK: fptrunc ppc_fp128 %x to double
define i1 @double_double(ppc_fp128 %x) {
  %r = call i1 @llvm.is.fpclass(ppc_fp128 %x, i32 504)
  ret i1 %r
}
