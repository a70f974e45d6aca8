; RUN: opt -S -passes=coro-split %s | FileCheck %s --check-prefixes=CHECK,APART
; RUN: opt -S -passes='coro-split<reuse-storage>' %s | FileCheck %s --check-prefixes=CHECK,SHARED

target triple = "x86_64-unknown-linux-gnu"

; A slot whose lifetime has ended stays on the stack, and so does one that the front end wants there.
; CHECK-LABEL: define ptr @short_lived(
; CHECK: %brief = alloca [100 x i8]
; CHECK: %pinned = alloca [100 x i8]
; CHECK: call ptr @malloc(i64 24)
define ptr @short_lived() presplitcoroutine {
entry:
  %brief = alloca [100 x i8]
  %pinned = alloca [100 x i8], !coro.outside.frame !0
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
  call void @llvm.lifetime.start.p0(ptr %brief)
  call void @use(ptr %brief)
  call void @use(ptr %pinned)
  call void @llvm.lifetime.end.p0(ptr %brief)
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

; CHECK-LABEL: define ptr @one_after_another(
; APART: call ptr @malloc(i64 224)
; SHARED: call ptr @malloc(i64 120)
define ptr @one_after_another() presplitcoroutine {
entry:
  %first = alloca [100 x i8]
  %second = alloca [100 x i8]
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
  call void @llvm.lifetime.start.p0(ptr %first)
  call void @use(ptr %first)
  %a = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %a, label %out [ i8 0, label %between  i8 1, label %cleanup ]
between:
  call void @llvm.lifetime.end.p0(ptr %first)
  br label %again
again:
  call void @llvm.lifetime.start.p0(ptr %second)
  call void @use(ptr %second)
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

; CHECK-LABEL: define ptr @both_at_once(
; CHECK: call ptr @malloc(i64 224)
define ptr @both_at_once() presplitcoroutine {
entry:
  %first = alloca [100 x i8]
  %second = alloca [100 x i8]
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
  call void @llvm.lifetime.start.p0(ptr %first)
  call void @use(ptr %first)
  %a = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %a, label %out [ i8 0, label %again  i8 1, label %cleanup ]
again:
  call void @llvm.lifetime.start.p0(ptr %second)
  call void @use(ptr %second)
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

; The caller's copy does not outlast the ramp.
; CHECK-LABEL: define ptr @by_value(
; CHECK: @llvm.coro.begin
; CHECK: call void @llvm.memcpy.p0.p0.i64(ptr align 8 %pair.copy.addr, ptr align 8 %pair.copy, i64 16,
define ptr @by_value(ptr byval([2 x i64]) %pair) presplitcoroutine {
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
  %how = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %how, label %out [ i8 0, label %resumed  i8 1, label %cleanup ]
resumed:
  call void @use(ptr %pair)
  br label %cleanup
cleanup:
  %unused = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %unused)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; The allocator gives 16 bytes of alignment, so the rest is found at run time.
; CHECK-LABEL: define ptr @overaligned(
; CHECK: call ptr @malloc(i64 80)
; CHECK: and i64 %{{.*}}, 63
define ptr @overaligned() presplitcoroutine {
entry:
  %line = alloca i64, align 64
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
  call void @use(ptr %line)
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

; A value that is wanted after the frame is freed is loaded before.
; CHECK-LABEL: define internal fastcc void @after_free.destroy(
; CHECK: %late.reload = load ptr
; CHECK: call void @free(ptr %frame)
; CHECK-NEXT: call void @use(ptr %late.reload)
define ptr @after_free(ptr %late) presplitcoroutine {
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
  %how = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %how, label %out [ i8 0, label %cleanup  i8 1, label %cleanup ]
cleanup:
  %unused = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %unused)
  call void @use(ptr %late)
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

!0 = !{}
