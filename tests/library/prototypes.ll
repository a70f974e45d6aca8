; A call is the library's only if name, prototype, target and nobuiltin agree. New calls follow the target's ABI.
; RUN: opt -S -O2 -mtriple=x86_64-unknown-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,HOSTED
; RUN: opt -S -O2 -mtriple=nvptx64-nvidia-cuda %s | FileCheck %s --check-prefixes=CHECK,GPU
; RUN: opt -S -O2 -mtriple=s390x-unknown-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,EXTENDED
; RUN: opt -S -O2 -mtriple=i386-unknown-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,REGPARM

@letter = constant [2 x i8] c"x\00"

declare i64 @abs(i64)
declare i32 @strcmp(ptr, ptr)
declare i32 @printf(ptr, ...)

; CHECK-LABEL: @own_abs(
; CHECK: call i64 @abs
define i64 @own_abs(i64 %x) {
  %r = call i64 @abs(i64 %x)
  ret i64 %r
}

; CHECK-LABEL: @declared_bare(
; CHECK: @strcmp
; HOSTED-NOT: @strcmp
; GPU: @strcmp
define i32 @declared_bare(ptr %a, ptr %b) {
  %first = call i32 @strcmp(ptr %a, ptr %b)
  %second = call i32 @strcmp(ptr %a, ptr %b)
  %sum = add i32 %first, %second
  ret i32 %sum
}

; CHECK-LABEL: @forbidden(
; CHECK: @printf
define void @forbidden() "no-builtin-putchar" {
  call i32 (ptr, ...) @printf(ptr @letter)
  ret void
}

; CHECK-LABEL: @prints(
; HOSTED: call i32 @putchar(i32 120)
; GPU: @printf
; EXTENDED: call signext i32 @putchar(i32 signext 120)
; REGPARM: call i32 @putchar(i32 inreg 120)
; REGPARM: declare i32 @putchar(i32 inreg)
define void @prints() {
  call i32 (ptr, ...) @printf(ptr @letter)
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"NumRegisterParameters", i32 3}
