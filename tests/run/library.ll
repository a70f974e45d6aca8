; RUN: inbounds run %s -- word | FileCheck %s --match-full-lines --strict-whitespace
; CHECK:constructor
; CHECK-NEXT:[-0042] [7    ] [0xff] [18446744073709551615] [-1] [  wo] [x] [%]
; CHECK-NEXT:[3.14] [1.500000e+10] [0.0001] [1e-05] [-inf]
; CHECK-NEXT:wordword 8 rdword
; CHECK-NEXT:5 2.50 and 6
; CHECK-NEXT:handler

target triple = "x86_64-unknown-linux-gnu"

@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @constructor, ptr null }]
@first = constant [12 x i8] c"constructor\00"
@last = constant [8 x i8] c"handler\00"
@integers = constant [54 x i8] c"[%05d] [%-5u] [%#x] [%llu] [%hhd] [%*.2s] [%c] [%%]\0A\00\00"
@floats = constant [28 x i8] c"[%.2f] [%e] [%g] [%g] [%f]\0A\00"
@strings = constant [11 x i8] c"%s %zu %s\0A\00"
@head = constant [4 x i8] c"%d \00"
@tail = constant [13 x i8] c"%.2f and %d\0A\00"

declare i32 @printf(ptr, ...)
declare i32 @vprintf(ptr, ptr)
declare i32 @puts(ptr)
declare i32 @atexit(ptr)
declare void @exit(i32)
declare ptr @strdup(ptr)
declare ptr @realloc(ptr, i64)
declare ptr @strcat(ptr, ptr)
declare ptr @strchr(ptr, i32)
declare i64 @strlen(ptr)

define void @constructor() {
  call i32 @puts(ptr @first)
  ret void
}

define void @handler() {
  call i32 @puts(ptr @last)
  ret void
}

define void @variadic(ptr %format, ...) {
  %list = alloca [24 x i8], align 8
  call void @llvm.va_start.p0(ptr %list)
  %first = va_arg ptr %list, i32
  call i32 (ptr, ...) @printf(ptr @head, i32 %first)
  call i32 @vprintf(ptr %format, ptr %list)
  call void @llvm.va_end.p0(ptr %list)
  ret void
}

define i32 @main(i32 %count, ptr %words) {
  call i32 @atexit(ptr @handler)
  %place = getelementptr ptr, ptr %words, i64 1
  %word = load ptr, ptr %place
  call i32 (ptr, ...) @printf(ptr @integers, i32 -42, i32 7, i32 255, i64 -1, i32 255, i32 4, ptr %word, i32 120)
  call i32 (ptr, ...) @printf(ptr @floats, double 3.14159, double 1.5e10, double 1.0e-4, double 1.0e-5,
                              double 0xFFF0000000000000)
  %copy = call ptr @strdup(ptr %word)
  %text = call ptr @realloc(ptr %copy, i64 9)
  call ptr @strcat(ptr %text, ptr %word)
  %length = call i64 @strlen(ptr %text)
  %rest = call ptr @strchr(ptr %text, i32 114)
  call i32 (ptr, ...) @printf(ptr @strings, ptr %text, i64 %length, ptr %rest)
  call void (ptr, ...) @variadic(ptr @tail, i32 5, double 2.5, i32 6)
  call void @exit(i32 0)
  unreachable
}
