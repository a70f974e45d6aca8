; RUN: opt -S -passes='memcpyopt' %s | inbounds run -
; RUN: opt -S -O2 %s | inbounds run -
; The fault to avoid: a working copy shares the slot of its original, since no edge leads
; from the copy to a read of the original. The second return of setjmp does read
; it. This is valid C: the original is not changed after setjmp.
; The order of the branch matters: %second must come first in reverse postorder.
target triple = "x86_64-unknown-linux-gnu"

@landing = global [32 x i64] zeroinitializer, align 16

declare i32 @_setjmp(ptr) returns_twice nounwind
declare void @longjmp(ptr, i32) noreturn nounwind

define void @put(ptr captures(none) %record, i32 %value) noinline {
  store i32 %value, ptr %record
  ret void
}

define i32 @get(ptr captures(none) %record) noinline {
  %value = load i32, ptr %record
  ret i32 %value
}

define i32 @main() {
top:
  %original = alloca [8 x i32]
  %draft = alloca [8 x i32]
  call void @put(ptr %original, i32 0)
  %jumped = call i32 @_setjmp(ptr @landing) returns_twice
  %is_second = icmp sgt i32 %jumped, 0
  br i1 %is_second, label %second, label %first
first:
  call void @llvm.memcpy.p0.p0.i64(ptr %draft, ptr %original, i64 32, i1 false)
  call void @put(ptr %draft, i32 1)
  %code = call i32 @get(ptr %draft)
  call void @longjmp(ptr @landing, i32 %code)
  unreachable
second:
  %rc = call i32 @get(ptr %original)
  ret i32 %rc
}
