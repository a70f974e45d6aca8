; By the second return of setjmp, a block may have escaped further down.
; RUN: opt -S -passes=gvn %s | FileCheck %s

@kept = global ptr null

declare i32 @_setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32) noreturn
declare noalias ptr @malloc(i64)

; CHECK-LABEL: @escapes_later(
; CHECK: store i32 2
; CHECK-NEXT: %seen = load i32, ptr %block
define i32 @escapes_later(ptr %buffer) {
  %block = call ptr @malloc(i64 4)
  %jumped = call i32 @_setjmp(ptr %buffer)
  %is_second = icmp ne i32 %jumped, 0
  br i1 %is_second, label %second, label %first
first:
  store ptr %block, ptr @kept
  call void @longjmp(ptr %buffer, i32 1)
  unreachable
second:
  %same = load ptr, ptr @kept
  store i32 1, ptr %block
  store i32 2, ptr %same
  %seen = load i32, ptr %block
  ret i32 %seen
}
