; RUN: split-file %s %t
; RUN: inbounds validate %t/before.ll %t/after.ll | FileCheck %s
; RUN: not inbounds validate %t/before.ll %t/after.ll --internal | FileCheck %s --check-prefix=INTERNAL
; RUN: inbounds validate %t/before.ll %t/after.ll --function wide --samples 5 | FileCheck %s --check-prefix=ONE
; INTERNAL: @callee: counterexample
; ONE:      @wide: sampled (runs: 5, compared: 5)
; ONE-NEXT: 0 wrong, 0 exhaustive, 1 sampled, 0 skipped

;--- before.ll
@g = global i32 0
@text = constant [4 x i8] c"hi\0A\00"
@line = constant [3 x i8] c"hi\00"

declare void @use(i32)
declare void @look(ptr)
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @pure(i32) memory(none)

; CHECK: @narrow: exhaustive (inputs: 257)
define i8 @narrow(i8 %x) {
  %y = mul nsw i8 %x, 2
  ret i8 %y
}

; CHECK-NEXT: @wide: sampled (runs: 400, compared: 400)
define i32 @wide(i32 %x) {
  %y = mul i32 %x, 2
  ret i32 %y
}

; A result that may be many things is no proof, even if all inputs are tried.
; CHECK-NEXT: @from_undef: sampled
define i8 @from_undef(i8 %x) {
  %y = or i8 %x, undef
  ret i8 %y
}

; CHECK-NEXT: @frozen: sampled
define i32 @frozen() {
  %y = freeze i32 poison
  ret i32 %y
}

; CHECK-NEXT: @nan_payload: sampled
define float @nan_payload(float %x) {
  %y = fmul float %x, 1.0
  ret float %y
}

; CHECK-NEXT: @no_signed_zeros: sampled
define float @no_signed_zeros(float %x) {
  %y = fadd nsz float %x, 0.0
  ret float %y
}

; CHECK-NEXT: @address: sampled
define i64 @address() {
  %dead = alloca i64
  %a = alloca i64
  %n = ptrtoint ptr %a to i64
  ret i64 %n
}

; CHECK-NEXT: @copied_as_integer: sampled
define void @copied_as_integer(ptr %p) {
  %a = alloca ptr
  store ptr @g, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %a, i64 8, i1 false)
  ret void
}

; CHECK-NEXT: @round_trip: sampled
define i32 @round_trip() {
  %n = ptrtoint ptr @g to i64
  %p = inttoptr i64 %n to ptr
  %x = load i32, ptr %p
  ret i32 %x
}

; CHECK-NEXT: @kept_apart: sampled
define i32 @kept_apart(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %x = load i32, ptr %p
  ret i32 %x
}

; CHECK-NEXT: @allocation: exhaustive
define i32 @allocation() {
  %p = call ptr @malloc(i64 4)
  store i32 3, ptr %p
  %x = load i32, ptr %p
  call void @free(ptr %p)
  ret i32 %x
}

; CHECK-NEXT: @output: exhaustive
define void @output() {
  call i32 (ptr, ...) @printf(ptr @text)
  ret void
}

; CHECK-NEXT: @merged_calls: sampled
define i32 @merged_calls(i32 %x) {
  %a = call i32 @pure(i32 %x)
  %b = call i32 @pure(i32 %x)
  %y = sub i32 %a, %b
  ret i32 %y
}

; CHECK-NEXT: @endless: skipped (limit reached: steps)
define void @endless(i32 %x) {
  br label %loop
loop:
  br label %loop
}

; CHECK-NEXT: @undefined: skipped (its behavior is undefined in every run)
define i32 @undefined() {
  unreachable
}

; CHECK-NEXT: @retyped: skipped (its type has changed)
define void @retyped(i32 %x) {
  ret void
}

; CHECK-NEXT: @callee: skipped
define internal i32 @callee(i32 %x) {
  ret i32 %x
}

; CHECK-NEXT: @caller: exhaustive (inputs: 1)
define i32 @caller() {
  %x = call i32 @callee(i32 2)
  ret i32 %x
}

;--- after.ll
@g = global i32 0
@text = constant [4 x i8] c"hi\0A\00"
@line = constant [3 x i8] c"hi\00"

declare void @use(i32)
declare void @look(ptr)
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @pure(i32) memory(none)

define i8 @narrow(i8 %x) {
  %y = shl i8 %x, 1
  ret i8 %y
}

define i32 @wide(i32 %x) {
  %y = shl i32 %x, 1
  ret i32 %y
}

define i8 @from_undef(i8 %x) {
  ret i8 -1
}

define i32 @frozen() {
  ret i32 77
}

define float @nan_payload(float %x) {
  ret float %x
}

define float @no_signed_zeros(float %x) {
  ret float %x
}

define i64 @address() {
  %a = alloca i64
  %n = ptrtoint ptr %a to i64
  ret i64 %n
}

define void @copied_as_integer(ptr %p) {
  %n = ptrtoint ptr @g to i64
  store i64 %n, ptr %p, align 1
  ret void
}

define i32 @round_trip() {
  %x = load i32, ptr @g
  ret i32 %x
}

define i32 @kept_apart(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}

define i32 @allocation() {
  ret i32 3
}

define void @output() {
  call i32 @puts(ptr @line)
  ret void
}

define i32 @merged_calls(i32 %x) {
  ret i32 0
}

define void @endless(i32 %x) {
  br label %loop
loop:
  br label %loop
}

define i32 @undefined() {
  ret i32 1
}

define void @retyped() {
  ret void
}

define internal i32 @callee(i32 %x) {
  ret i32 2
}

define i32 @caller() {
  %x = call i32 @callee(i32 poison)
  ret i32 %x
}
