; RUN: opt -O0 %s | inbounds run - | FileCheck %s
; RUN: opt -O2 -verify-each %s | inbounds run - | FileCheck %s
; CHECK: 5
; CHECK-NEXT: 25
; CHECK-NEXT: 6
; CHECK-NEXT: 42

; A frame that does not fit the buffer is allocated.
; RUN: opt -S -passes=coro-split %s | FileCheck %s --check-prefix=SPLIT
; SPLIT-LABEL: define { ptr, i32 } @sums(
; SPLIT: call ptr @malloc(i64 16)
; SPLIT-LABEL: define { ptr, i32 } @once(
; SPLIT-NOT: @malloc
; SPLIT: ret

target triple = "x86_64-unknown-linux-gnu"

define { ptr, i32 } @sums(ptr %buffer, i32 %start, i64 %factor) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr @next, ptr @malloc, ptr @free)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  br label %loop
loop:
  %sum = phi i32 [ %start, %entry ], [ %larger, %add ]
  %given = call { i32, i1 } (...) @llvm.coro.suspend.retcon.sl_i32i1s(i32 %sum)
  %stops = extractvalue { i32, i1 } %given, 1
  br i1 %stops, label %end, label %add
add:
  %step = extractvalue { i32, i1 } %given, 0
  %narrow = trunc i64 %factor to i32
  %scaled = mul i32 %step, %narrow
  %larger = add i32 %sum, %scaled
  br label %loop
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  unreachable
}

define { ptr, i32 } @once(ptr %buffer, i32 %n) presplitcoroutine {
  %id = call token @llvm.coro.id.retcon.once(i32 8, i32 8, ptr %buffer, ptr @finish, ptr @malloc, ptr @free)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  %factor = call i32 (...) @llvm.coro.suspend.retcon.i32(i32 %n)
  %product = mul i32 %n, %factor
  %results = call token (...) @llvm.coro.end.results(i32 %product)
  call void @llvm.coro.end(ptr %handle, i1 false, token %results)
  unreachable
}

define { ptr, i32 } @show({ ptr, i32 } %yielded) {
  %value = extractvalue { ptr, i32 } %yielded, 1
  call void @print(i32 %value)
  ret { ptr, i32 } %yielded
}

define i32 @main() {
  %buffer = alloca i64
  %a = call { ptr, i32 } @sums(ptr %buffer, i32 5, i64 10)
  call { ptr, i32 } @show({ ptr, i32 } %a)
  %after.a = extractvalue { ptr, i32 } %a, 0
  %b = call { ptr, i32 } %after.a(ptr %buffer, i32 2, i1 false)
  call { ptr, i32 } @show({ ptr, i32 } %b)
  %after.b = extractvalue { ptr, i32 } %b, 0
  call { ptr, i32 } %after.b(ptr %buffer, i32 0, i1 true)

  %c = call { ptr, i32 } @once(ptr %buffer, i32 6)
  call { ptr, i32 } @show({ ptr, i32 } %c)
  %after.c = extractvalue { ptr, i32 } %c, 0
  %product = call i32 %after.c(ptr %buffer, i32 7)
  call void @print(i32 %product)
  ret i32 0
}

@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define void @print(i32 %value) nounwind {
  call i32 (ptr, ...) @printf(ptr @format, i32 %value)
  ret void
}

declare { ptr, i32 } @next(ptr, i32, i1)
declare i32 @finish(ptr, i32)
declare ptr @malloc(i64)
declare void @free(ptr)
declare token @llvm.coro.id.retcon(i32, i32, ptr, ptr, ptr, ptr)
declare token @llvm.coro.id.retcon.once(i32, i32, ptr, ptr, ptr, ptr)
declare ptr @llvm.coro.begin(token, ptr)
declare { i32, i1 } @llvm.coro.suspend.retcon.sl_i32i1s(...)
declare i32 @llvm.coro.suspend.retcon.i32(...)
declare token @llvm.coro.end.results(...)
declare void @llvm.coro.end(ptr, i1, token)
