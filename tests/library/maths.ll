; A folded call gives the correctly rounded value. One that would set errno stays.
; RUN: opt -S -passes=instcombine %s | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

declare double @pow(double, double)
declare double @exp(double)
declare double @log10(double)
declare double @log(double)
declare double @exp2(double)
declare double @atan2(double, double)
declare double @sin(double)
declare double @cos(double)
declare float @sqrtf(float)
declare float @expf(float)
declare float @sinhf(float)

; CHECK-LABEL: @pow_folds_0(
; CHECK-NEXT: ret double 1.000000e-05
define double @pow_folds_0() {
  %r = call double @pow(double 10.0, double -5.0)
  ret double %r
}

; CHECK-LABEL: @exp_folds_1(
; CHECK-NEXT: ret double 0x4005BF0A8B145769
define double @exp_folds_1() {
  %r = call double @exp(double 1.0)
  ret double %r
}

; CHECK-LABEL: @pow_folds_2(
; CHECK-NEXT: ret double -2.048000e+03
define double @pow_folds_2() {
  %r = call double @pow(double -2.0, double 11.0)
  ret double %r
}

; CHECK-LABEL: @log10_folds_3(
; CHECK-NEXT: ret double 3.000000e+00
define double @log10_folds_3() {
  %r = call double @log10(double 1000.0)
  ret double %r
}

; CHECK-LABEL: @log_folds_4(
; CHECK-NEXT: ret double 0x3FF193EA7AAD030B
define double @log_folds_4() {
  %r = call double @log(double 3.0)
  ret double %r
}

; CHECK-LABEL: @exp2_folds_5(
; CHECK-NEXT: ret double 0x3FF6A09E667F3BCD
define double @exp2_folds_5() {
  %r = call double @exp2(double 0.5)
  ret double %r
}

; CHECK-LABEL: @atan2_folds_6(
; CHECK-NEXT: ret double 0x400921FB54442D18
define double @atan2_folds_6() {
  %r = call double @atan2(double 0.0, double -1.0)
  ret double %r
}

; CHECK-LABEL: @sin_folds_7(
; CHECK-NEXT: ret double 0xBFEB453AB76BF397
define double @sin_folds_7() {
  %r = call double @sin(double 0x4480F0CF064DD592)
  ret double %r
}

; CHECK-LABEL: @cos_folds_8(
; CHECK-NEXT: ret double 1.000000e+00
define double @cos_folds_8() {
  %r = call double @cos(double 0.0)
  ret double %r
}

; CHECK-LABEL: @sqrtf_folds_9(
; CHECK-NEXT: ret float 2.000000e+00
define float @sqrtf_folds_9() {
  %r = call float @sqrtf(float 4.0)
  ret float %r
}

; CHECK-LABEL: @expf_stays_10(
; CHECK-NEXT: call float @expf
define float @expf_stays_10() {
  %r = call float @expf(float 100.0)
  ret float %r
}

; CHECK-LABEL: @expf_stays_11(
; CHECK-NEXT: call float @expf
define float @expf_stays_11() {
  %r = call float @expf(float -200.0)
  ret float %r
}

; CHECK-LABEL: @log_stays_12(
; CHECK-NEXT: call double @log
define double @log_stays_12() {
  %r = call double @log(double 0.0)
  ret double %r
}

; CHECK-LABEL: @sinhf_stays_13(
; CHECK-NEXT: call float @sinhf
define float @sinhf_stays_13() {
  %r = call float @sinhf(float 100.0)
  ret float %r
}
