; RUN: opt -S --validate -passes=sroa %s | FileCheck %s
target datalayout = "E-p:64:64-i64:64"

define i8 @first_byte_is_the_highest(i32 %word) {
; CHECK-LABEL: define i8 @first_byte_is_the_highest(
; CHECK-SAME: i32 [[WORD:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = lshr i32 [[WORD]], 24
; CHECK-NEXT:    [[TMP2:%.*]] = trunc i32 [[TMP1]] to i8
; CHECK-NEXT:    ret i8 [[TMP2]]
;
  %slot = alloca i32
  store i32 %word, ptr %slot
  %byte = load i8, ptr %slot
  ret i8 %byte
}
