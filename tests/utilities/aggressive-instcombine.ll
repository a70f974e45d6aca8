; RUN: opt -S --validate -passes=aggressive-instcombine %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define i32 @little_endian(ptr %p, ptr %q) {
; CHECK-LABEL: define i32 @little_endian(
; CHECK-SAME: ptr [[P:%.*]], ptr [[Q:%.*]]) {
; CHECK-NEXT:    [[P0:%.*]] = getelementptr i8, ptr [[P]], i64 0
; CHECK-NEXT:    [[TMP1:%.*]] = load i32, ptr [[P0]], align 1
; CHECK-NEXT:    ret i32 [[TMP1]]
;
  %p0 = getelementptr i8, ptr %p, i64 0
  %b0 = load i8, ptr %p0
  %w0 = zext i8 %b0 to i32
  %s0 = shl i32 %w0, 0
  %p1 = getelementptr i8, ptr %p, i64 1
  %b1 = load i8, ptr %p1
  %w1 = zext i8 %b1 to i32
  %s1 = shl i32 %w1, 8
  %o1 = or i32 %s0, %s1
  %p2 = getelementptr i8, ptr %p, i64 2
  %b2 = load i8, ptr %p2
  %w2 = zext i8 %b2 to i32
  %s2 = shl i32 %w2, 16
  %o2 = or i32 %o1, %s2
  %p3 = getelementptr i8, ptr %p, i64 3
  %b3 = load i8, ptr %p3
  %w3 = zext i8 %b3 to i32
  %s3 = shl i32 %w3, 24
  %o3 = or i32 %o2, %s3
  ret i32 %o3
}

define i32 @big_endian(ptr %p, ptr %q) {
; CHECK-LABEL: define i32 @big_endian(
; CHECK-SAME: ptr [[P:%.*]], ptr [[Q:%.*]]) {
; CHECK-NEXT:    [[P0:%.*]] = getelementptr i8, ptr [[P]], i64 0
; CHECK-NEXT:    [[TMP1:%.*]] = load i32, ptr [[P0]], align 1
; CHECK-NEXT:    [[TMP2:%.*]] = call i32 @llvm.bswap.i32(i32 [[TMP1]])
; CHECK-NEXT:    ret i32 [[TMP2]]
;
  %p0 = getelementptr i8, ptr %p, i64 0
  %b0 = load i8, ptr %p0
  %w0 = zext i8 %b0 to i32
  %s0 = shl i32 %w0, 24
  %p1 = getelementptr i8, ptr %p, i64 1
  %b1 = load i8, ptr %p1
  %w1 = zext i8 %b1 to i32
  %s1 = shl i32 %w1, 16
  %o1 = or i32 %s0, %s1
  %p2 = getelementptr i8, ptr %p, i64 2
  %b2 = load i8, ptr %p2
  %w2 = zext i8 %b2 to i32
  %s2 = shl i32 %w2, 8
  %o2 = or i32 %o1, %s2
  %p3 = getelementptr i8, ptr %p, i64 3
  %b3 = load i8, ptr %p3
  %w3 = zext i8 %b3 to i32
  %s3 = shl i32 %w3, 0
  %o3 = or i32 %o2, %s3
  ret i32 %o3
}

define i32 @upper_half(ptr %p, ptr %q) {
; CHECK-LABEL: define i32 @upper_half(
; CHECK-SAME: ptr [[P:%.*]], ptr [[Q:%.*]]) {
; CHECK-NEXT:    [[P0:%.*]] = getelementptr i8, ptr [[P]], i64 0
; CHECK-NEXT:    [[TMP1:%.*]] = load i16, ptr [[P0]], align 1
; CHECK-NEXT:    [[TMP2:%.*]] = zext i16 [[TMP1]] to i32
; CHECK-NEXT:    [[TMP3:%.*]] = shl i32 [[TMP2]], 16
; CHECK-NEXT:    ret i32 [[TMP3]]
;
  %p0 = getelementptr i8, ptr %p, i64 0
  %b0 = load i8, ptr %p0
  %w0 = zext i8 %b0 to i32
  %s0 = shl i32 %w0, 16
  %p1 = getelementptr i8, ptr %p, i64 1
  %b1 = load i8, ptr %p1
  %w1 = zext i8 %b1 to i32
  %s1 = shl i32 %w1, 24
  %o1 = or i32 %s0, %s1
  ret i32 %o1
}

define i32 @gap(ptr %p, ptr %q) {
; CHECK-LABEL: define i32 @gap(
; CHECK-SAME: ptr [[P:%.*]], ptr [[Q:%.*]]) {
; CHECK-NEXT:    [[P0:%.*]] = getelementptr i8, ptr [[P]], i64 0
; CHECK-NEXT:    [[B0:%.*]] = load i8, ptr [[P0]], align 1
; CHECK-NEXT:    [[W0:%.*]] = zext i8 [[B0]] to i32
; CHECK-NEXT:    [[S0:%.*]] = shl i32 [[W0]], 0
; CHECK-NEXT:    [[P1:%.*]] = getelementptr i8, ptr [[P]], i64 1
; CHECK-NEXT:    [[B1:%.*]] = load i8, ptr [[P1]], align 1
; CHECK-NEXT:    [[W1:%.*]] = zext i8 [[B1]] to i32
; CHECK-NEXT:    [[S1:%.*]] = shl i32 [[W1]], 16
; CHECK-NEXT:    [[O1:%.*]] = or i32 [[S0]], [[S1]]
; CHECK-NEXT:    ret i32 [[O1]]
;
  %p0 = getelementptr i8, ptr %p, i64 0
  %b0 = load i8, ptr %p0
  %w0 = zext i8 %b0 to i32
  %s0 = shl i32 %w0, 0
  %p1 = getelementptr i8, ptr %p, i64 1
  %b1 = load i8, ptr %p1
  %w1 = zext i8 %b1 to i32
  %s1 = shl i32 %w1, 16
  %o1 = or i32 %s0, %s1
  ret i32 %o1
}

define i32 @store_between(ptr %p, ptr %q) {
; CHECK-LABEL: define i32 @store_between(
; CHECK-SAME: ptr [[P:%.*]], ptr [[Q:%.*]]) {
; CHECK-NEXT:    [[P0:%.*]] = getelementptr i8, ptr [[P]], i64 0
; CHECK-NEXT:    [[B0:%.*]] = load i8, ptr [[P0]], align 1
; CHECK-NEXT:    [[W0:%.*]] = zext i8 [[B0]] to i32
; CHECK-NEXT:    [[S0:%.*]] = shl i32 [[W0]], 0
; CHECK-NEXT:    store i8 0, ptr [[Q]], align 1
; CHECK-NEXT:    [[P1:%.*]] = getelementptr i8, ptr [[P]], i64 1
; CHECK-NEXT:    [[B1:%.*]] = load i8, ptr [[P1]], align 1
; CHECK-NEXT:    [[W1:%.*]] = zext i8 [[B1]] to i32
; CHECK-NEXT:    [[S1:%.*]] = shl i32 [[W1]], 8
; CHECK-NEXT:    [[O1:%.*]] = or i32 [[S0]], [[S1]]
; CHECK-NEXT:    ret i32 [[O1]]
;
  %p0 = getelementptr i8, ptr %p, i64 0
  %b0 = load i8, ptr %p0
  %w0 = zext i8 %b0 to i32
  %s0 = shl i32 %w0, 0
  store i8 0, ptr %q
  %p1 = getelementptr i8, ptr %p, i64 1
  %b1 = load i8, ptr %p1
  %w1 = zext i8 %b1 to i32
  %s1 = shl i32 %w1, 8
  %o1 = or i32 %s0, %s1
  ret i32 %o1
}


define i16 @narrow(i8 %a, i16 %b) {
; CHECK-LABEL: define i16 @narrow(
; CHECK-SAME: i8 [[A:%.*]], i16 [[B:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = sext i8 [[A]] to i16
; CHECK-NEXT:    [[TMP2:%.*]] = mul i16 [[TMP1]], [[B]]
; CHECK-NEXT:    [[TMP3:%.*]] = add i16 [[TMP2]], 4464
; CHECK-NEXT:    ret i16 [[TMP3]]
;
  %x = sext i8 %a to i32
  %y = zext i16 %b to i32
  %product = mul nsw i32 %x, %y
  %sum = add i32 %product, 70000
  %low = trunc i32 %sum to i16
  ret i16 %low
}

define i16 @needs_high_bits(i16 %a, i16 %b) {
; CHECK-LABEL: define i16 @needs_high_bits(
; CHECK-SAME: i16 [[A:%.*]], i16 [[B:%.*]]) {
; CHECK-NEXT:    [[X:%.*]] = zext i16 [[A]] to i32
; CHECK-NEXT:    [[Y:%.*]] = zext i16 [[B]] to i32
; CHECK-NEXT:    [[PRODUCT:%.*]] = mul i32 [[X]], [[Y]]
; CHECK-NEXT:    [[HIGH:%.*]] = lshr i32 [[PRODUCT]], 16
; CHECK-NEXT:    [[LOW:%.*]] = trunc i32 [[HIGH]] to i16
; CHECK-NEXT:    ret i16 [[LOW]]
;
  %x = zext i16 %a to i32
  %y = zext i16 %b to i32
  %product = mul i32 %x, %y
  %high = lshr i32 %product, 16
  %low = trunc i32 %high to i16
  ret i16 %low
}
