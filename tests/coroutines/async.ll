; RUN: opt -O0 %s | inbounds run - | FileCheck %s
; RUN: opt -O2 %s | inbounds run - | FileCheck %s
; CHECK: 42

; RUN: opt -S -passes=coro-split %s | FileCheck %s --check-prefix=SPLIT
; SPLIT: @add.size = constant <{ i32, i32 }> <{ i32 0, i32 32 }>
; SPLIT-LABEL: define swifttailcc void @add(
; SPLIT: musttail call swifttailcc void @answer(ptr %context, ptr @add.resume.0)
; SPLIT-NEXT: ret void
; SPLIT: define internal swifttailcc void @add.resume.0(ptr swiftasync %0, i32 %1)

target triple = "x86_64-unknown-linux-gnu"

@add.size = constant <{ i32, i32 }> <{ i32 0, i32 16 }>

define swifttailcc void @add(ptr swiftasync %context, i32 %n) presplitcoroutine {
  %id = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @add.size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  %then = call ptr @llvm.coro.async.resume()
  %given = call { ptr, i32 } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0i32s(i32 0, ptr %then, ptr @same, ptr @ask, ptr %context, ptr %then)
  %other = extractvalue { ptr, i32 } %given, 1
  %sum = add i32 %n, %other
  call void @print(i32 %sum)
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %handle, i1 false)
  unreachable
}

define internal ptr @same(ptr %context) {
  ret ptr %context
}

define internal swifttailcc void @ask(ptr %context, ptr %then) {
  musttail call swifttailcc void @answer(ptr %context, ptr %then)
  ret void
}

define swifttailcc void @answer(ptr %context, ptr %then) {
  musttail call swifttailcc void %then(ptr swiftasync %context, i32 40)
  ret void
}

define i32 @main() {
  %context = alloca [32 x i8], align 16
  call swifttailcc void @add(ptr swiftasync %context, i32 2)
  ret i32 0
}

@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define void @print(i32 %value) nounwind {
  call i32 (ptr, ...) @printf(ptr @format, i32 %value)
  ret void
}

declare token @llvm.coro.id.async(i32, i32, i32, ptr)
declare ptr @llvm.coro.begin(token, ptr)
declare ptr @llvm.coro.async.resume()
declare { ptr, i32 } @llvm.coro.suspend.async.sl_p0i32s(i32, ptr, ptr, ...)
declare void @llvm.coro.end.async(ptr, i1, ...)
