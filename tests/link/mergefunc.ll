; RUN: opt -S -passes=mergefunc %s | FileCheck %s --implicit-check-not=@nameless

; An address that may be compared stays its own.
; CHECK: @table = constant [2 x ptr] [ptr @kept, ptr @addressed]
@table = constant [2 x ptr] [ptr @nameless, ptr @addressed]

; CHECK-LABEL: define i32 @kept(
; CHECK: mul
define i32 @kept(i32 %x) {
  %sum = add i32 %x, 1
  %product = mul i32 %sum, %x
  ret i32 %product
}

define internal i32 @nameless(i32 %x) unnamed_addr {
  %sum = add i32 %x, 1
  %product = mul i32 %sum, %x
  ret i32 %product
}

; CHECK-LABEL: define internal i32 @addressed(
; CHECK-NEXT: tail call i32 @kept(
define internal i32 @addressed(i32 %x) {
  %sum = add i32 %x, 1
  %product = mul i32 %sum, %x
  ret i32 %product
}

; CHECK-LABEL: define i32 @other_flags(
; CHECK-NEXT: add nsw
define i32 @other_flags(i32 %x) {
  %sum = add nsw i32 %x, 1
  %product = mul i32 %sum, %x
  ret i32 %product
}

; The linker may replace either, so neither calls the other.
; CHECK-LABEL: define weak i32 @replaceable(
; CHECK-NEXT: tail call i32 @replaceable.merged(
define weak i32 @replaceable(i32 %x) {
  %sum = add i32 %x, 2
  %product = mul i32 %sum, %x
  ret i32 %product
}

; CHECK-LABEL: define weak_odr i32 @equivalent(
; CHECK-NEXT: tail call i32 @replaceable.merged(
define weak_odr i32 @equivalent(i32 %x) {
  %sum = add i32 %x, 2
  %product = mul i32 %sum, %x
  ret i32 %product
}

; CHECK-LABEL: define void @calls(
; CHECK-NEXT: call i32 @kept(
; CHECK-NEXT: call i32 @replaceable(
; CHECK-NEXT: call i32 @replaceable.merged(
define void @calls() {
  call i32 @addressed(i32 0)
  call i32 @replaceable(i32 0)
  call i32 @equivalent(i32 0)
  ret void
}
