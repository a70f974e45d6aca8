; RUN: opt -S -verify-each -passes=always-inline %s | FileCheck %s
target triple = "aarch64-unknown-linux-gnu"

declare void @barrier() convergent

define i32 @jumps(i32 %n) alwaysinline {
  callbr void asm sideeffect "// $0 ${1:l}", "i,!i"(i32 %n) to label %no [label %yes]
no:
  ret i32 0
yes:
  ret i32 1
}

; CHECK-LABEL: @asm_goto(
; CHECK: callbr {{.*}}(i32 5)
define i32 @asm_goto() {
  %y = call i32 @jumps(i32 5)
  ret i32 %y
}

define i1 @plain(double %x) alwaysinline {
  %sum = fadd double %x, %x
  %root = call double @llvm.sqrt.f64(double %sum)
  %is_less = fcmp olt double %root, %x
  ret i1 %is_less
}

; CHECK-LABEL: @strict_caller(
; CHECK-NEXT: @llvm.experimental.constrained.fadd.f64(double %x, double %x, metadata !"round.tonearest", metadata !"fpexcept.ignore")
; CHECK-NEXT: @llvm.experimental.constrained.sqrt.f64
; CHECK-NEXT: @llvm.experimental.constrained.fcmp.f64({{.*}} metadata !"olt"
define i1 @strict_caller(double %x) strictfp {
  %r = call i1 @plain(double %x) strictfp
  ret i1 %r
}

define double @strict(double %x) alwaysinline strictfp {
  %r = call double @llvm.experimental.constrained.fdiv.f64(double %x, double 3.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret double %r
}

; CHECK-LABEL: @plain_caller(
; CHECK-NEXT: @llvm.experimental.constrained.fdiv.f64
; CHECK-NEXT: @llvm.experimental.constrained.fptrunc.f32.f64
define float @plain_caller(double %x) {
  %r = call double @strict(double %x)
  %short = fptrunc double %r to float
  ret float %short
}

define i64 @vector_length() alwaysinline {
  %n = call i64 @llvm.vscale.i64()
  ret i64 %n
}

define i64 @any_mode(i64 %x) alwaysinline {
  ret i64 %x
}

define void @own_za() alwaysinline "aarch64_new_za" {
  ret void
}

; CHECK-LABEL: @streaming(
; CHECK-NEXT: %n = call i64 @vector_length()
; CHECK-NEXT: call void @own_za()
; CHECK-NEXT: ret i64 %n
define i64 @streaming() "aarch64_pstate_sm_enabled" {
  %n = call i64 @vector_length()
  call void @own_za()
  %same = call i64 @any_mode(i64 %n)
  ret i64 %same
}

define void @together() alwaysinline convergent {
  %entry = call token @llvm.experimental.convergence.entry()
  call void @barrier() [ "convergencectrl"(token %entry) ]
  ret void
}

; CHECK-LABEL: @with_token(
; CHECK-NEXT: %token =
; CHECK-NEXT: call void @barrier() [ "convergencectrl"(token %token) ]
define void @with_token() convergent {
  %token = call token @llvm.experimental.convergence.anchor()
  call void @together() [ "convergencectrl"(token %token) ]
  ret void
}

; CHECK-LABEL: @without_token(
; CHECK-NEXT: call void @together()
define void @without_token() convergent {
  call void @together()
  ret void
}

define available_externally void @wrapper(i32 %n) alwaysinline {
  %less = sub i32 %n, 1
  %half = lshr i32 %less, 1
  call void @on_cycle(i32 %half)
  ret void
}

; CHECK-LABEL: define void @on_cycle(
; CHECK-NOT: @wrapper
; CHECK: ret void
define void @on_cycle(i32 %n) {
  call void @wrapper(i32 %n)
  ret void
}
