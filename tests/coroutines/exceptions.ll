; Before LLVM 22, llvm.coro.end itself said whether it runs outside the ramp.
; RUN: opt -S -passes=coro-split %s | FileCheck %s

; CHECK-LABEL: define ptr @throws(
; CHECK: call void @only_in_ramp()
; CHECK-LABEL: define internal fastcc void @throws.resume(
; CHECK: landingpad
; CHECK: store ptr null, ptr %frame
; CHECK-NOT: @only_in_ramp
; CHECK: resume { ptr, i32 }
; CHECK-LABEL: define internal fastcc void @throws.destroy(

target triple = "x86_64-unknown-linux-gnu"

define ptr @throws() presplitcoroutine personality ptr @personality {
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
  invoke void @work() to label %wait unwind label %pad
wait:
  %how = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %how, label %out [ i8 0, label %resumed  i8 1, label %cleanup ]
resumed:
  invoke void @work() to label %cleanup unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } cleanup
  %is_resumed = call i1 @llvm.coro.end(ptr null, i1 true)
  br i1 %is_resumed, label %rethrow, label %tidy
tidy:
  call void @only_in_ramp()
  br label %rethrow
rethrow:
  resume { ptr, i32 } %exception
cleanup:
  %unused = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %unused)
  br label %out
out:
  call i1 @llvm.coro.end(ptr %handle, i1 false)
  ret ptr %handle
}

declare i32 @personality(...)
declare void @work()
declare void @only_in_ramp()
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i1 @llvm.coro.alloc(token)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare token @llvm.coro.save(ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare i1 @llvm.coro.end(ptr, i1)
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.destroy(ptr)
declare i1 @llvm.coro.done(ptr)
declare ptr @llvm.coro.promise(ptr, i32, i1)
declare ptr @malloc(i64)
declare void @free(ptr)
