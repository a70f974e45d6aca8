; RUN: opt -S -O2 %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

@kept = global ptr null

define internal ptr @twice(i32 %n) presplitcoroutine {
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
  %a = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %a, label %out [ i8 0, label %resumed  i8 1, label %cleanup ]
resumed:
  call void @print(i32 %n)
  %b = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %b, label %out [ i8 0, label %cleanup  i8 1, label %cleanup ]
cleanup:
  %unused = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %unused)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; CHECK-LABEL: define void @destroyed(
; CHECK-NOT: malloc
; CHECK: call void @print(i32 7)
; CHECK-NOT: free
; CHECK: ret void
define void @destroyed() {
  %handle = call ptr @twice(i32 7)
  call void @llvm.coro.resume(ptr %handle)
  call void @llvm.coro.destroy(ptr %handle)
  ret void
}

; CHECK-LABEL: define void @destroyed_on_one_path(
; CHECK: call {{.*}}@malloc
define void @destroyed_on_one_path(i1 %now) {
  %handle = call ptr @twice(i32 7)
  store ptr %handle, ptr @kept
  br i1 %now, label %destroy, label %exit
destroy:
  call void @llvm.coro.destroy(ptr %handle)
  br label %exit
exit:
  ret void
}

; Whoever catches the exception may still find the frame.
; CHECK-LABEL: define void @left_by_exception(
; CHECK: call {{.*}}@malloc
define void @left_by_exception() {
  %handle = call ptr @twice(i32 7)
  store ptr %handle, ptr @kept
  call void @may_throw()
  call void @llvm.coro.destroy(ptr %handle)
  ret void
}

; Each iteration needs a frame of its own.
; CHECK-LABEL: define void @several_at_once(
; CHECK: call {{.*}}@malloc
define void @several_at_once() {
entry:
  br label %loop
loop:
  %handle = call ptr @twice(i32 7)
  %more = call i1 @keep(ptr %handle)
  br i1 %more, label %loop, label %exit
exit:
  call void @llvm.coro.destroy(ptr %handle)
  ret void
}

declare i1 @keep(ptr) nounwind
declare void @may_throw()
declare void @print(i32) nounwind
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
