; A generator gives the same numbers at every level.
; RUN: opt -O0 %s | inbounds run - | FileCheck %s
; RUN: opt -O2 -verify-each %s | inbounds run - | FileCheck %s
; RUN: opt -passes='coro-early,cgscc(coro-split),coro-cleanup' %s | inbounds run - | FileCheck %s
; CHECK: 10
; CHECK-NEXT: 11
; CHECK-NEXT: 14
; CHECK-NOT: {{.}}

; RUN: opt -S -O0 %s | FileCheck %s --check-prefix=LOWERED --implicit-check-not='call {{.*}}@llvm.coro' --implicit-check-not=presplit
; LOWERED: call ptr @malloc(i64 40)
; LOWERED: define internal fastcc void @squares.resume(ptr noundef nonnull align 8 dereferenceable(40) %frame)

target triple = "x86_64-unknown-linux-gnu"

define ptr @squares(i32 %base, i32 %count) presplitcoroutine {
entry:
  %promise = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr %promise, ptr null, ptr null)
  %needs = call i1 @llvm.coro.alloc(token %id)
  br i1 %needs, label %allocate, label %begin
allocate:
  %size = call i64 @llvm.coro.size.i64()
  %heap = call ptr @malloc(i64 %size)
  br label %begin
begin:
  %memory = phi ptr [ null, %entry ], [ %heap, %allocate ]
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  %i = phi i32 [ 0, %begin ], [ %next, %resumed ]
  %square = mul i32 %i, %i
  %value = add i32 %square, %base
  store i32 %value, ptr %promise
  %how = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %how, label %out [ i8 0, label %resumed  i8 1, label %cleanup ]
resumed:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %last
last:
  %final = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %final, label %out [ i8 0, label %never  i8 1, label %cleanup ]
never:
  unreachable
cleanup:
  %unused = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %unused)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define i32 @main() {
entry:
  %handle = call ptr @squares(i32 10, i32 3)
  %promise = call ptr @llvm.coro.promise(ptr %handle, i32 4, i1 false)
  br label %loop
loop:
  %value = load i32, ptr %promise
  call void @print(i32 %value)
  call void @llvm.coro.resume(ptr %handle)
  %done = call i1 @llvm.coro.done(ptr %handle)
  br i1 %done, label %exit, label %loop
exit:
  call void @llvm.coro.destroy(ptr %handle)
  ret i32 0
}

@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define void @print(i32 %value) nounwind {
  call i32 (ptr, ...) @printf(ptr @format, i32 %value)
  ret void
}

declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i1 @llvm.coro.alloc(token)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare token @llvm.coro.save(ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.destroy(ptr)
declare i1 @llvm.coro.done(ptr)
declare ptr @llvm.coro.promise(ptr, i32, i1)
declare ptr @malloc(i64)
declare void @free(ptr)
