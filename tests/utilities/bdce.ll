; RUN: opt -S --validate -passes=bdce %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define i8 @high_bits_unused(i32 %x, i32 %y) {
; CHECK-LABEL: define i8 @high_bits_unused(
; CHECK-SAME: i32 [[X:%.*]], i32 [[Y:%.*]]) {
; CHECK-NEXT:    [[SHIFTED:%.*]] = shl i32 0, 8
; CHECK-NEXT:    [[SUM:%.*]] = add i32 [[X]], [[SHIFTED]]
; CHECK-NEXT:    [[LOW:%.*]] = trunc i32 [[SUM]] to i8
; CHECK-NEXT:    ret i8 [[LOW]]
;
  %marked = or i32 %x, 256
  %shifted = shl i32 %y, 8
  %sum = add nsw i32 %marked, %shifted
  %low = trunc i32 %sum to i8
  ret i8 %low
}

define i32 @sign_unused(i8 %x) {
; CHECK-LABEL: define i32 @sign_unused(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:    [[WIDE:%.*]] = zext i8 [[X]] to i32
; CHECK-NEXT:    [[LOW:%.*]] = and i32 [[WIDE]], 255
; CHECK-NEXT:    ret i32 [[LOW]]
;
  %wide = sext i8 %x to i32
  %low = and i32 %wide, 255
  ret i32 %low
}

define i32 @sign_shifted_in(i8 %x) {
; CHECK-LABEL: define i32 @sign_shifted_in(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:    [[WIDE:%.*]] = sext i8 [[X]] to i32
; CHECK-NEXT:    [[HIGH:%.*]] = ashr i32 [[WIDE]], 30
; CHECK-NEXT:    [[BIT:%.*]] = and i32 [[HIGH]], 4
; CHECK-NEXT:    ret i32 [[BIT]]
;
  %wide = sext i8 %x to i32
  %high = ashr i32 %wide, 30
  %bit = and i32 %high, 4
  ret i32 %bit
}

define i8 @divisor_counts(i32 %x, i32 %y) {
; CHECK-LABEL: define i8 @divisor_counts(
; CHECK-SAME: i32 [[X:%.*]], i32 [[Y:%.*]]) {
; CHECK-NEXT:    [[DIVISOR:%.*]] = or i32 [[Y]], 256
; CHECK-NEXT:    [[QUOTIENT:%.*]] = udiv i32 [[X]], [[DIVISOR]]
; CHECK-NEXT:    [[LOW:%.*]] = trunc i32 [[QUOTIENT]] to i8
; CHECK-NEXT:    ret i8 [[LOW]]
;
  %divisor = or i32 %y, 256
  %quotient = udiv i32 %x, %divisor
  %low = trunc i32 %quotient to i8
  ret i8 %low
}
