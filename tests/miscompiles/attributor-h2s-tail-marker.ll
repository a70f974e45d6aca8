; RUN: opt -S -passes='attributor,function(dse)' %s | inbounds run -
; RUN: opt -S -O2 %s | inbounds run -
; The fault to avoid: the block moves to the stack but a call that reads it stays marked
; tail, which promises no access to the caller's stack; the store then dies.
target triple = "x86_64-unknown-linux-gnu"

declare noalias ptr @malloc(i64) nounwind willreturn allockind("alloc,uninitialized") allocsize(0) "alloc-family"="malloc"
declare void @free(ptr allocptr captures(none)) nounwind willreturn allockind("free") "alloc-family"="malloc"

; weak, so that callers can only rely on the declared attributes
define weak i64 @peek(ptr readonly captures(none) %cell) noinline nofree nosync nounwind willreturn memory(argmem: read) {
  %v = load i64, ptr %cell, align 1
  ret i64 %v
}

define i64 @round_trip(i64 %token) noinline {
top:
  %cell = call ptr @malloc(i64 24)
  %none = icmp eq ptr %cell, null
  br i1 %none, label %skip, label %use
use:
  store i64 %token, ptr %cell, align 1
  %back = tail call i64 @peek(ptr %cell)
  br label %skip
skip:
  %res = phi i64 [ %back, %use ], [ %token, %top ]
  call void @free(ptr %cell)
  ret i64 %res
}

define i32 @main() {
  %v = call i64 @round_trip(i64 7310582964113)
  %bad = icmp ne i64 %v, 7310582964113
  %rc = zext i1 %bad to i32
  ret i32 %rc
}
