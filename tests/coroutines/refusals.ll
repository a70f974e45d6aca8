; RUN: not opt -S -O0 %s 2>&1 | FileCheck %s
; CHECK: cannot split @sized_at_run_time: an alloca of no fixed size is live across a suspend point

target triple = "x86_64-unknown-linux-gnu"

define ptr @sized_at_run_time(i64 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %needs = call i1 @llvm.coro.alloc(token %id)
  br i1 %needs, label %allocate, label %begin
allocate:
  %size = call i64 @llvm.coro.size.i64()
  %heap = call ptr @malloc(i64 %size)
  br label %begin
begin:
  %memory = phi ptr [ null, %entry ], [ %heap, %allocate ]
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %array = alloca i8, i64 %n
  call void @use(ptr %array)
  %how = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %how, label %out [ i8 0, label %cleanup  i8 1, label %cleanup ]
cleanup:
  %unused = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %unused)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

declare void @use(ptr)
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
