; RUN: opt -S --validate -passes=sink %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define i32 @one_path(i32 %x, ptr %p, ptr %q, i1 %c) {
; CHECK-LABEL: define i32 @one_path(
; CHECK-SAME: i32 [[X:%.*]], ptr [[P:%.*]], ptr [[Q:%.*]], i1 [[C:%.*]]) {
; CHECK-NEXT:    [[STALE:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    store i32 0, ptr [[Q]], align 4
; CHECK-NEXT:    br i1 [[C]], label %[[USE:.*]], label %[[OTHER:.*]]
; CHECK:       [[USE]]:
; CHECK-NEXT:    [[FRESH:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    [[PRODUCT:%.*]] = mul i32 [[STALE]], [[FRESH]]
; CHECK-NEXT:    ret i32 [[PRODUCT]]
; CHECK:       [[OTHER]]:
; CHECK-NEXT:    ret i32 0
;
  %stale = load i32, ptr %p
  store i32 0, ptr %q
  %fresh = load i32, ptr %p
  %product = mul i32 %stale, %fresh
  br i1 %c, label %use, label %other
use:
  ret i32 %product
other:
  ret i32 0
}

define void @not_into_a_loop(i32 %x, ptr %p, i1 %c) {
; CHECK-LABEL: define void @not_into_a_loop(
; CHECK-SAME: i32 [[X:%.*]], ptr [[P:%.*]], i1 [[C:%.*]]) {
; CHECK-NEXT:    [[SQUARE:%.*]] = mul i32 [[X]], [[X]]
; CHECK-NEXT:    br i1 [[C]], label %[[LOOP:.*]], label %[[EXIT:.*]]
; CHECK:       [[LOOP]]:
; CHECK-NEXT:    store volatile i32 [[SQUARE]], ptr [[P]], align 4
; CHECK-NEXT:    br label %[[LOOP]]
; CHECK:       [[EXIT]]:
; CHECK-NEXT:    ret void
;
  %square = mul i32 %x, %x
  br i1 %c, label %loop, label %exit
loop:
  store volatile i32 %square, ptr %p
  br label %loop
exit:
  ret void
}
