; RUN: opt -S --validate -passes='reassociate' %s | FileCheck %s
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

define i8 @constants_meet(i8 %x, i8 %y) {
; CHECK-LABEL: define i8 @constants_meet(
; CHECK-SAME: i8 [[X:%.*]], i8 [[Y:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = add i8 [[X]], [[Y]]
; CHECK-NEXT:    [[C:%.*]] = add i8 [[TMP1]], 2
; CHECK-NEXT:    ret i8 [[C]]
;
  %a = add nsw i8 %x, 3
  %b = add nsw i8 %a, %y
  %c = sub nsw i8 %b, 1
  ret i8 %c
}

define i8 @terms_cancel(i8 %x, i8 %y, i8 %z) {
; CHECK-LABEL: define i8 @terms_cancel(
; CHECK-SAME: i8 [[X:%.*]], i8 [[Y:%.*]], i8 [[Z:%.*]]) {
; CHECK-NEXT:    [[C:%.*]] = add i8 [[Y]], [[Z]]
; CHECK-NEXT:    ret i8 [[C]]
;
  %a = add i8 %x, %y
  %b = add i8 %a, %z
  %c = sub i8 %b, %x
  ret i8 %c
}

define i8 @early_values_first(i8 %x, i8 %y, ptr %p) {
; CHECK-LABEL: define i8 @early_values_first(
; CHECK-SAME: i8 [[X:%.*]], i8 [[Y:%.*]], ptr [[P:%.*]]) {
; CHECK-NEXT:    [[LATE:%.*]] = load i8, ptr [[P]], align 1
; CHECK-NEXT:    [[TMP1:%.*]] = mul i8 [[X]], [[Y]]
; CHECK-NEXT:    [[B:%.*]] = mul i8 [[TMP1]], [[LATE]]
; CHECK-NEXT:    ret i8 [[B]]
;
  %late = load i8, ptr %p
  %a = mul i8 %late, %x
  %b = mul i8 %a, %y
  ret i8 %b
}

define float @floats_keep_their_order(float %x) {
; CHECK-LABEL: define float @floats_keep_their_order(
; CHECK-SAME: float [[X:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = fadd float [[X]], 1.000000e+00
; CHECK-NEXT:    [[B:%.*]] = fadd float [[A]], 2.000000e+00
; CHECK-NEXT:    ret float [[B]]
;
  %a = fadd float %x, 1.0
  %b = fadd float %a, 2.0
  ret float %b
}
