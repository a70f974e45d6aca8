; RUN: opt -S --validate -passes=instcombine %s | FileCheck %s

target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

define i32 @terms_are_collected(i32 %a, i32 %b) {
; CHECK-LABEL: define i32 @terms_are_collected(
; CHECK-SAME: i32 [[A:%.*]], i32 [[B:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = mul i32 [[A]], 6
; CHECK-NEXT:    ret i32 [[R]]
;
  %x = mul i32 %a, 7
  %y = add i32 %x, %b
  %z = sub i32 %y, %a
  %r = sub i32 %z, %b
  ret i32 %r
}

define i8 @shortest_formula(i8 %a, i8 %b) {
; CHECK-LABEL: define i8 @shortest_formula(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = xor i8 [[B]], [[A]]
; CHECK-NEXT:    ret i8 [[R]]
;
  %or = or i8 %a, %b
  %and = and i8 %a, %b
  %not = xor i8 %and, -1
  %r = and i8 %or, %not
  ret i8 %r
}

define i8 @bits_nobody_needs(i8 %a) {
; CHECK-LABEL: define i8 @bits_nobody_needs(
; CHECK-SAME: i8 [[A:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = mul i8 [[A]], 3
; CHECK-NEXT:    [[R:%.*]] = and i8 [[TMP1]], 15
; CHECK-NEXT:    ret i8 [[R]]
;
  %x = or i8 %a, 48
  %y = mul i8 %x, 3
  %r = and i8 %y, 15
  ret i8 %r
}

define i8 @computed_narrow(i8 %a, i8 %b) {
; CHECK-LABEL: define i8 @computed_narrow(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = mul i8 [[A]], [[B]]
; CHECK-NEXT:    ret i8 [[R]]
;
  %x = zext i8 %a to i32
  %y = sext i8 %b to i32
  %p = mul nsw i32 %x, %y
  %r = trunc i32 %p to i8
  ret i8 %r
}

define i8 @high_bits_matter(i8 %a, i8 %b) {
; CHECK-LABEL: define i8 @high_bits_matter(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]]) {
; CHECK-NEXT:    [[X:%.*]] = zext i8 [[A]] to i32
; CHECK-NEXT:    [[Y:%.*]] = zext i8 [[B]] to i32
; CHECK-NEXT:    [[S:%.*]] = add nuw nsw i32 [[X]], [[Y]]
; CHECK-NEXT:    [[H:%.*]] = lshr i32 [[S]], 1
; CHECK-NEXT:    [[R:%.*]] = trunc nuw i32 [[H]] to i8
; CHECK-NEXT:    ret i8 [[R]]
;
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %s = add i32 %x, %y
  %h = lshr i32 %s, 1
  %r = trunc i32 %h to i8
  ret i8 %r
}

define i16 @bytes_swapped(i16 %a) {
; CHECK-LABEL: define i16 @bytes_swapped(
; CHECK-SAME: i16 [[A:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = call i16 @llvm.bswap.i16(i16 [[A]])
; CHECK-NEXT:    ret i16 [[R]]
;
  %high = shl i16 %a, 8
  %low = lshr i16 %a, 8
  %r = or i16 %high, %low
  ret i16 %r
}

define i8 @negation_sinks(i1 %c, i8 %a, i8 %b) {
; CHECK-LABEL: define i8 @negation_sinks(
; CHECK-SAME: i1 [[C:%.*]], i8 [[A:%.*]], i8 [[B:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = sub i8 [[B]], [[A]]
; CHECK-NEXT:    [[R:%.*]] = select i1 [[C]], i8 [[TMP1]], i8 -5
; CHECK-NEXT:    ret i8 [[R]]
;
  %d = sub i8 %a, %b
  %s = select i1 %c, i8 %d, i8 5
  %r = sub i8 0, %s
  ret i8 %r
}
