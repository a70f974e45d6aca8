; RUN: opt -S -passes='dse' %s | inbounds run -
; RUN: opt -S -O2 %s | inbounds run -
; The fault to avoid: a store to a heap block that never escapes is erased, since only
; longjmp and unreachable follow it. The second return of setjmp reads it.
target triple = "x86_64-unknown-linux-gnu"

@landing = global [32 x i64] zeroinitializer, align 16

declare i32 @_setjmp(ptr) returns_twice nounwind
declare void @longjmp(ptr, i32) noreturn nounwind
declare noalias ptr @malloc(i64) nounwind allockind("alloc,uninitialized") allocsize(0) "alloc-family"="malloc"

define i32 @main() {
top:
  %status = call ptr @malloc(i64 4)
  store i32 1, ptr %status
  %jumped = call i32 @_setjmp(ptr @landing) returns_twice
  %is_first = icmp eq i32 %jumped, 0
  br i1 %is_first, label %first, label %second
first:
  store i32 0, ptr %status
  call void @longjmp(ptr @landing, i32 1)
  unreachable
second:
  %rc = load i32, ptr %status
  ret i32 %rc
}
