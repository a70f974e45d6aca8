; RUN: opt -S --validate -passes=div-rem-pairs %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define i32 @one_instruction(i32 %x, i32 %y, i1 %c) {
; CHECK-LABEL: define i32 @one_instruction(
; CHECK-SAME: i32 [[X:%.*]], i32 [[Y:%.*]], i1 [[C:%.*]]) {
; CHECK-NEXT:    [[Q:%.*]] = sdiv exact i32 [[X]], [[Y]]
; CHECK-NEXT:    [[R:%.*]] = srem i32 [[X]], [[Y]]
; CHECK-NEXT:    br i1 [[C]], label %[[REST:.*]], label %[[WHOLE:.*]]
; CHECK:       [[REST]]:
; CHECK-NEXT:    ret i32 [[R]]
; CHECK:       [[WHOLE]]:
; CHECK-NEXT:    ret i32 [[Q]]
;
  %q = sdiv exact i32 %x, %y
  br i1 %c, label %rest, label %whole
rest:
  %r = srem i32 %x, %y
  ret i32 %r
whole:
  ret i32 %q
}

define i128 @too_wide_for_that(i128 %x, i128 %y, i1 %c) {
; CHECK-LABEL: define i128 @too_wide_for_that(
; CHECK-SAME: i128 [[X:%.*]], i128 [[Y:%.*]], i1 [[C:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = freeze i128 [[X]]
; CHECK-NEXT:    [[TMP2:%.*]] = freeze i128 [[Y]]
; CHECK-NEXT:    [[Q:%.*]] = sdiv i128 [[TMP1]], [[TMP2]]
; CHECK-NEXT:    br i1 [[C]], label %[[REST:.*]], label %[[WHOLE:.*]]
; CHECK:       [[REST]]:
; CHECK-NEXT:    [[TMP3:%.*]] = mul i128 [[Q]], [[TMP2]]
; CHECK-NEXT:    [[TMP4:%.*]] = sub i128 [[TMP1]], [[TMP3]]
; CHECK-NEXT:    ret i128 [[TMP4]]
; CHECK:       [[WHOLE]]:
; CHECK-NEXT:    ret i128 [[Q]]
;
  %q = sdiv exact i128 %x, %y
  br i1 %c, label %rest, label %whole
rest:
  %r = srem i128 %x, %y
  ret i128 %r
whole:
  ret i128 %q
}

define i32 @other_sign(i32 %x, i32 %y, i1 %c) {
; CHECK-LABEL: define i32 @other_sign(
; CHECK-SAME: i32 [[X:%.*]], i32 [[Y:%.*]], i1 [[C:%.*]]) {
; CHECK-NEXT:    [[Q:%.*]] = sdiv exact i32 [[X]], [[Y]]
; CHECK-NEXT:    br i1 [[C]], label %[[REST:.*]], label %[[WHOLE:.*]]
; CHECK:       [[REST]]:
; CHECK-NEXT:    [[R:%.*]] = urem i32 [[X]], [[Y]]
; CHECK-NEXT:    ret i32 [[R]]
; CHECK:       [[WHOLE]]:
; CHECK-NEXT:    ret i32 [[Q]]
;
  %q = sdiv exact i32 %x, %y
  br i1 %c, label %rest, label %whole
rest:
  %r = urem i32 %x, %y
  ret i32 %r
whole:
  ret i32 %q
}
