; Constrained floats fold only if neither the rounding mode nor an exception can show.
; RUN: opt -S -passes=instsimplify %s | FileCheck %s

define double @exact() strictfp {
; CHECK-LABEL: define double @exact(
; CHECK-SAME: ) #[[ATTR0:[0-9]+]] {
; CHECK-NEXT:    ret double 3.000000e+00
;
  %r = call double @llvm.experimental.constrained.fadd.f64(double 1.0, double 2.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret double %r
}

define double @unknown_rounding() strictfp {
; CHECK-LABEL: define double @unknown_rounding(
; CHECK-SAME: ) #[[ATTR0]] {
; CHECK-NEXT:    [[R:%.*]] = call double @llvm.experimental.constrained.fdiv.f64(double 1.000000e+00, double 3.000000e+00, metadata !"round.dynamic", metadata !"fpexcept.ignore") #[[ATTR0]]
; CHECK-NEXT:    ret double [[R]]
;
  %r = call double @llvm.experimental.constrained.fdiv.f64(double 1.0, double 3.0, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  ret double %r
}

define double @upward() strictfp {
; CHECK-LABEL: define double @upward(
; CHECK-SAME: ) #[[ATTR0]] {
; CHECK-NEXT:    ret double 0x3FD5555555555556
;
  %r = call double @llvm.experimental.constrained.fdiv.f64(double 1.0, double 3.0, metadata !"round.upward", metadata !"fpexcept.ignore") strictfp
  ret double %r
}

define double @raises_inexact() strictfp {
; CHECK-LABEL: define double @raises_inexact(
; CHECK-SAME: ) #[[ATTR0]] {
; CHECK-NEXT:    [[R:%.*]] = call double @llvm.experimental.constrained.fdiv.f64(double 1.000000e+00, double 3.000000e+00, metadata !"round.tonearest", metadata !"fpexcept.strict") #[[ATTR0]]
; CHECK-NEXT:    ret double 0x3FD5555555555555
;
  %r = call double @llvm.experimental.constrained.fdiv.f64(double 1.0, double 3.0, metadata !"round.tonearest", metadata !"fpexcept.strict") strictfp
  ret double %r
}

define { double, i32 } @fraction_and_exponent() {
; CHECK-LABEL: define { double, i32 } @fraction_and_exponent(
; CHECK-NEXT:    ret { double, i32 } { double 7.500000e-01, i32 4 }
;
  %r = call { double, i32 } @llvm.frexp.f64.i32(double 12.0)
  ret { double, i32 } %r
}

define i32 @x86_truncates() {
; CHECK-LABEL: define i32 @x86_truncates(
; CHECK-NEXT:    [[R:%.*]] = call i32 @llvm.x86.sse2.cvttsd2si(<2 x double> <double -2.750000e+00, double 0.000000e+00>)
; CHECK-NEXT:    ret i32 -2
;
  %r = call i32 @llvm.x86.sse2.cvttsd2si(<2 x double> <double -2.75, double 0.0>)
  ret i32 %r
}

define i32 @x86_rounds_by_its_mode() {
; CHECK-LABEL: define i32 @x86_rounds_by_its_mode(
; CHECK-NEXT:    [[R:%.*]] = call i32 @llvm.x86.sse2.cvtsd2si(<2 x double> <double 2.750000e+00, double 0.000000e+00>)
; CHECK-NEXT:    ret i32 [[R]]
;
  %r = call i32 @llvm.x86.sse2.cvtsd2si(<2 x double> <double 2.75, double 0.0>)
  ret i32 %r
}

define i32 @nvptx_rounds_down() {
; CHECK-LABEL: define i32 @nvptx_rounds_down(
; CHECK-NEXT:    [[R:%.*]] = call i32 @llvm.nvvm.f2i.rm(float -1.500000e+00)
; CHECK-NEXT:    ret i32 -2
;
  %r = call i32 @llvm.nvvm.f2i.rm(float -1.5)
  ret i32 %r
}

define i8 @fixed_point_one(i8 %x) {
; CHECK-LABEL: define i8 @fixed_point_one(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:    ret i8 [[X]]
;
  %r = call i8 @llvm.smul.fix.i8(i8 %x, i8 4, i32 2)
  ret i8 %r
}
