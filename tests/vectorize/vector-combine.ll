; RUN: opt -S --validate -passes=vector-combine %s | FileCheck %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @same_lane(
; CHECK-NEXT: add <4 x i32> %x, %y
define i32 @same_lane(<4 x i32> %x, <4 x i32> %y) {
  %a = extractelement <4 x i32> %x, i64 2
  %b = extractelement <4 x i32> %y, i64 2
  %r = add i32 %a, %b
  ret i32 %r
}

; Another lane might divide by zero.
; CHECK-LABEL: @division(
; CHECK: udiv i32
define i32 @division(<4 x i32> %x, <4 x i32> %y) {
  %a = extractelement <4 x i32> %x, i64 2
  %b = extractelement <4 x i32> %y, i64 2
  %r = udiv i32 %a, %b
  ret i32 %r
}

; CHECK-LABEL: @one_lane(
; CHECK-NEXT: mul i32 %x, 5
define <2 x i32> @one_lane(i32 %x) {
  %v = insertelement <2 x i32> <i32 2, i32 3>, i32 %x, i64 1
  %r = mul <2 x i32> %v, <i32 4, i32 5>
  ret <2 x i32> %r
}

; CHECK-LABEL: @two_casts(
; CHECK-NEXT: shufflevector <2 x i8> %x, <2 x i8> %y
; CHECK-NEXT: zext
; CHECK-NEXT: ret
define <2 x i32> @two_casts(<2 x i8> %x, <2 x i8> %y) {
  %a = zext <2 x i8> %x to <2 x i32>
  %b = zext <2 x i8> %y to <2 x i32>
  %r = shufflevector <2 x i32> %a, <2 x i32> %b, <2 x i32> <i32 0, i32 3>
  ret <2 x i32> %r
}

; CHECK-LABEL: @loaded_lane(
; CHECK: load i32, ptr %{{.*}}, align 4
define i32 @loaded_lane(ptr %p, i64 noundef %i) {
  %lane = and i64 %i, 3
  %v = load <4 x i32>, ptr %p, align 16
  %r = extractelement <4 x i32> %v, i64 %lane
  ret i32 %r
}

; CHECK-LABEL: @lane_may_be_outside(
; CHECK: load <4 x i32>
define i32 @lane_may_be_outside(ptr %p, i64 noundef %i) {
  %v = load <4 x i32>, ptr %p, align 16
  %r = extractelement <4 x i32> %v, i64 %i
  ret i32 %r
}

; CHECK-LABEL: @stored_lane(
; CHECK-NOT: load
; CHECK: store i32 %x, ptr %{{.*}}, align 8
define void @stored_lane(ptr %p, i32 %x) {
  %old = load <4 x i32>, ptr %p, align 16
  %new = insertelement <4 x i32> %old, i32 %x, i64 2
  store <4 x i32> %new, ptr %p, align 16
  ret void
}
