; REQUIRES: system-linux
; RUN: split-file %s %t

; What follows the module is the program's, and what it returns is the exit code.
; RUN: inbounds lli -O0 %t/echo.ll | FileCheck %s --check-prefix=ALONE
; ALONE: echo.ll
; RUN: not inbounds lli -fake-argv0 name -jit-kind=orc %t/echo.ll -O3 --help "a b" | FileCheck %s --match-full-lines
; CHECK: name
; CHECK-NEXT: -O3
; CHECK-NEXT: --help
; CHECK-NEXT: a b
; CHECK-NEXT: at exit
; RUN: opt %t/echo.ll | inbounds lli

; RUN: not inbounds lli %t/user.ll 2>&1 | FileCheck %s --check-prefix=MISSING
; MISSING: error: {{.*}}user.ll: the symbols {{'(chosen|counter)', '(chosen|counter)'}} are not defined
; RUN: inbounds lli -extra-module=%t/parts.ll %t/user.ll
; RUN: inbounds llc -filetype=obj -relocation-model=pic %t/parts.ll -o %t.o
; RUN: inbounds lli --extra-object %t.o %t/user.ll
; RUN: not inbounds lli -extra-object=%t.o -extra-module=%t/parts.ll %t/user.ll 2>&1 | FileCheck %s --check-prefix=TWICE
; TWICE: is defined already, by {{.*}}parts.ll
; RUN: inbounds llc -filetype=obj %t/parts.ll -o %t.static.o
; RUN: not inbounds lli -extra-object=%t.static.o %t/user.ll 2>&1 | FileCheck %s --check-prefix=STATIC
; STATIC: compile the object with -fPIC

; RUN: not inbounds lli %t/parts.ll 2>&1 | FileCheck %s --check-prefix=ENTRY
; ENTRY: the symbol 'main' is not defined
; RUN: inbounds lli -entry-function=quiet %t/parts.ll
; RUN: not --crash inbounds lli -entry-function=trap %t/parts.ll
; RUN: not inbounds lli -no-process-syms %t/echo.ll 2>&1 | FileCheck %s --check-prefix=CLOSED
; CLOSED: 'puts' is not defined
; RUN: not inbounds lli -dlopen=%t/absent.so %t/echo.ll 2>&1 | FileCheck %s --check-prefix=LIBRARY
; LIBRARY: absent.so
; RUN: not inbounds lli -mtriple=aarch64-linux-gnu %t/echo.ll 2>&1 | FileCheck %s --check-prefix=TARGET
; TARGET: does not support the target
; RUN: not inbounds lli -force-interpreter %t/echo.ll 2>&1 | FileCheck %s --check-prefix=INTERPRETER
; INTERPRETER: use 'inbounds run'
; RUN: not inbounds lli -unknown %t/echo.ll

;--- echo.ll
@bye = private constant [8 x i8] c"at exit\00"
declare i32 @puts(ptr)
declare i32 @atexit(ptr)

define internal void @leave() {
  call i32 @puts(ptr @bye)
  ret void
}

define i32 @main(i32 %count, ptr %words) {
entry:
  call i32 @atexit(ptr @leave)
  br label %loop
loop:
  %place = phi ptr [ %words, %entry ], [ %next, %print ]
  %word = load ptr, ptr %place
  %is_end = icmp eq ptr %word, null
  br i1 %is_end, label %done, label %print
print:
  call i32 @puts(ptr %word)
  %next = getelementptr ptr, ptr %place, i64 1
  br label %loop
done:
  %status = sub i32 %count, 1
  ret i32 %status
}

;--- user.ll
@counter = external thread_local global i32
declare i32 @chosen()
declare double @cbrt(double)

define i32 @main() {
  %root = call double @cbrt(double 8.0)
  %two = fptosi double %root to i32
  %five = call i32 @chosen()
  %seven = load i32, ptr @counter
  %sum = add i32 %two, %five
  %status = sub i32 %sum, %seven
  ret i32 %status
}

;--- parts.ll
@counter = thread_local global i32 7
@chosen = ifunc i32 (), ptr @choose

define internal i32 @five() {
  %seven = load i32, ptr @counter
  %five = sub i32 %seven, 2
  ret i32 %five
}

define internal ptr @choose() {
  ret ptr @five
}

define internal void @quiet() {
  call i32 @chosen()
  ret void
}

define void @trap() {
  call void @llvm.trap()
  unreachable
}
