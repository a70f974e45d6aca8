; RUN: opt -S --validate -passes=instsimplify %s | FileCheck %s

define float @negative_zero_adds_nothing(float %x) {
; CHECK-LABEL: define float @negative_zero_adds_nothing(
; CHECK-SAME: float [[X:%.*]]) {
; CHECK-NEXT:    ret float [[X]]
;
  %same = fadd float %x, -0.0
  ret float %same
}

define float @positive_zero_changes_a_negative_one(float %x) {
; CHECK-LABEL: define float @positive_zero_changes_a_negative_one(
; CHECK-SAME: float [[X:%.*]]) {
; CHECK-NEXT:    [[SUM:%.*]] = fadd float [[X]], 0.000000e+00
; CHECK-NEXT:    ret float [[SUM]]
;
  %sum = fadd float %x, 0.0
  ret float %sum
}

define i1 @magnitude_is_not_negative(float %x) {
; CHECK-LABEL: define i1 @magnitude_is_not_negative(
; CHECK-SAME: float [[X:%.*]]) {
; CHECK-NEXT:    ret i1 false
;
  %size = call float @llvm.fabs.f32(float %x)
  %negative = fcmp olt float %size, 0.0
  ret i1 %negative
}

define i1 @magnitude_may_be_nan(float %x) {
; CHECK-LABEL: define i1 @magnitude_may_be_nan(
; CHECK-SAME: float [[X:%.*]]) {
; CHECK-NEXT:    [[SIZE:%.*]] = call float @llvm.fabs.f32(float [[X]])
; CHECK-NEXT:    [[POSITIVE:%.*]] = fcmp oge float [[SIZE]], 0.000000e+00
; CHECK-NEXT:    ret i1 [[POSITIVE]]
;
  %size = call float @llvm.fabs.f32(float %x)
  %positive = fcmp oge float %size, 0.0
  ret i1 %positive
}

define float @subnormal_result_is_kept() {
; CHECK-LABEL: define float @subnormal_result_is_kept(
; CHECK-NEXT:    ret float 0x3800000000000000
;
  %half = fmul float 0x3810000000000000, 0.5
  ret float %half
}

define float @subnormal_result_may_be_flushed() "denormal-fp-math"="dynamic" {
; CHECK-LABEL: define float @subnormal_result_may_be_flushed(
; CHECK-SAME: ) #[[ATTR0:[0-9]+]] {
; CHECK-NEXT:    [[HALF:%.*]] = fmul float 0x3810000000000000, 5.000000e-01
; CHECK-NEXT:    ret float [[HALF]]
;
  %half = fmul float 0x3810000000000000, 0.5
  ret float %half
}
