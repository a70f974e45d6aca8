; RUN: opt -S -O0 -mtriple=x86_64-linux-gnu %s | FileCheck %s -DTAIL=musttail
; RUN: opt -S -O0 -mtriple=powerpc64le-linux-gnu %s | FileCheck %s -DTAIL=' tail'

; The ramp has a result to return, so only the other parts can give way to the next coroutine.
; CHECK-LABEL: define ptr @relay(
; CHECK-NOT: tail call
; CHECK-LABEL: define internal fastcc void @relay.resume(
; CHECK: store i8 1, ptr
; CHECK-NEXT: [[NEXT:%.*]] = call ptr @choose(ptr null, ptr %frame)
; CHECK-NEXT: [[RESUME:%.*]] = load ptr, ptr [[NEXT]]
; CHECK-NEXT: [[TAIL]] call fastcc void [[RESUME]](ptr [[NEXT]])
; CHECK-NEXT: ret void
define ptr @relay() presplitcoroutine {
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
  call void @llvm.coro.await.suspend.handle(ptr null, ptr %handle, ptr @choose)
  %a = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %a, label %out [ i8 0, label %resumed  i8 1, label %cleanup ]
resumed:
  %state = call token @llvm.coro.save(ptr null)
  call void @llvm.coro.await.suspend.handle(ptr null, ptr %handle, ptr @choose)
  %b = call i8 @llvm.coro.suspend(token %state, i1 false)
  switch i8 %b, label %out [ i8 0, label %cleanup  i8 1, label %cleanup ]
cleanup:
  %unused = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %unused)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

declare ptr @choose(ptr, ptr)
declare void @llvm.coro.await.suspend.handle(ptr, ptr, ptr)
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
