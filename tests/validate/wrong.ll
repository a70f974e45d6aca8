; RUN: split-file %s %t
; RUN: not inbounds validate %t/before.ll %t/after.ll > %t/report
; RUN: FileCheck %s < %t/report
; RUN: not inbounds validate --threads 1 %t/before.ll %t/after.ll | diff - %t/report

;--- before.ll
@g = global i32 0
@text = constant [4 x i8] c"hi\0A\00"
@line = constant [3 x i8] c"hi\00"

declare void @use(i32)
declare void @look(ptr)
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)

; CHECK:      @one_input: counterexample: the result is more poisonous
; CHECK-NEXT:   i8 %x = 127
; CHECK-NEXT:   before: returns -128
; CHECK-NEXT:   after:  returns poison
define i8 @one_input(i8 %x) {
  %y = add i8 %x, 1
  ret i8 %y
}

; CHECK:      @constant_of_the_code: counterexample: the result differs
; CHECK-NEXT:   i64 %x = 123456789
define i1 @constant_of_the_code(i64 %x) {
  %c = icmp ult i64 %x, 123456789
  ret i1 %c
}

; CHECK:      @select_to_and: counterexample
; CHECK-NEXT:   i1 %a = false
; CHECK-NEXT:   i1 %b = poison
define i1 @select_to_and(i1 %a, i1 %b) {
  %c = select i1 %a, i1 %b, i1 false
  ret i1 %c
}

; CHECK: @dropped_freeze: counterexample: the result is more poisonous
define i32 @dropped_freeze(i32 %x) {
  %y = freeze i32 %x
  ret i32 %y
}

; CHECK: @to_undef: counterexample: the result differs
define i32 @to_undef() {
  ret i32 0
}

; CHECK:      @signed_zero: counterexample
; CHECK-NEXT:   float %x = -0.0
define float @signed_zero(float %x) {
  %y = fadd float %x, 0.0
  ret float %y
}

; CHECK: @speculated: counterexample: the new function has undefined behavior
; CHECK: after:  undefined behavior: division by zero
define i32 @speculated(i32 noundef %x) {
  ret i32 0
}

; CHECK: @aliasing: counterexample: the result differs
define i32 @aliasing(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %x = load i32, ptr %p
  ret i32 %x
}

; CHECK:      @lost_store: counterexample: memory differs at @g+0
; CHECK-NEXT:   before: leaves 07 00 00 00
define void @lost_store() {
  store i32 7, ptr @g
  ret void
}

; CHECK:      @lost_call: counterexample: an external call is missing
; CHECK-NEXT:   before: calls @use(1)
define void @lost_call() {
  call void @use(i32 1)
  ret void
}

; CHECK: @escaped: counterexample: the external calls differ
; CHECK: where argument 1 points to memory whose byte 0 differs
define void @escaped() {
  %a = alloca i32
  store i32 9, ptr %a
  call void @look(ptr %a)
  ret void
}

; CHECK: @across_call: counterexample: the result differs
define i32 @across_call() {
  store i32 1, ptr @g
  call void @use(i32 0)
  %x = load i32, ptr @g
  ret i32 %x
}

; CHECK: @output: counterexample: the output differs
define void @output() {
  call i32 (ptr, ...) @printf(ptr @line)
  ret void
}

; CHECK: @inferred: counterexample: the new function has undefined behavior
define void @inferred(ptr %p) {
  store i8 0, ptr %p
  ret void
}

; CHECK: @endless: counterexample: the external calls differ
define void @endless() {
  br label %loop
loop:
  call void @use(i32 1)
  br label %loop
}

; CHECK: @callee: skipped (it is internal, so only its callers are checked)
define internal i32 @callee(i32 %x) {
  ret i32 %x
}

; CHECK: @caller: counterexample: the result differs
; CHECK: 16 wrong, 0 exhaustive, 0 sampled, 1 skipped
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

define i8 @one_input(i8 %x) {
  %y = add nsw i8 %x, 1
  ret i8 %y
}

define i1 @constant_of_the_code(i64 %x) {
  %c = icmp ule i64 %x, 123456789
  ret i1 %c
}

define i1 @select_to_and(i1 %a, i1 %b) {
  %c = and i1 %a, %b
  ret i1 %c
}

define i32 @dropped_freeze(i32 %x) {
  ret i32 %x
}

define i32 @to_undef() {
  ret i32 undef
}

define float @signed_zero(float %x) {
  ret float %x
}

define i32 @speculated(i32 noundef %x) {
  %y = udiv i32 1, %x
  ret i32 0
}

define i32 @aliasing(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}

define void @lost_store() {
  ret void
}

define void @lost_call() {
  ret void
}

define void @escaped() {
  %a = alloca i32
  call void @look(ptr %a)
  ret void
}

define i32 @across_call() {
  store i32 1, ptr @g
  call void @use(i32 0)
  ret i32 1
}

define void @output() {
  call i32 @puts(ptr @line)
  ret void
}

define void @inferred(ptr readonly %p) {
  store i8 0, ptr %p
  ret void
}

define void @endless() {
  br label %loop
loop:
  call void @use(i32 2)
  br label %loop
}

define internal i32 @callee(i32 %x) {
  ret i32 1
}

define i32 @caller() {
  %x = call i32 @callee(i32 2)
  ret i32 %x
}
