; RUN: inbounds run %s | FileCheck %s --match-full-lines
; RUN: not inbounds run %s -- late 2>&1 | FileCheck %s --check-prefix=LATE

; A value of 0 arrives as 1, and a copy of the buffer is as good as the buffer.
; CHECK:      0
; CHECK-NEXT: 1
; CHECK-NEXT: 2
; CHECK-NEXT: 3
; CHECK-NEXT: 0
; CHECK-NEXT: 1
; LATE: undefined behavior: longjmp to a buffer that no running function has set

@format = constant [4 x i8] c"%d\0A\00"
@buffer = global [200 x i8] zeroinitializer

declare i32 @printf(ptr, ...)
declare i32 @__sigsetjmp(ptr, i32) returns_twice
declare void @siglongjmp(ptr, i32) noreturn

define void @leave(i32 %value) nounwind {
  %copy = alloca [200 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @buffer, i64 200, i1 false)
  call void @siglongjmp(ptr %copy, i32 %value)
  unreachable
}

define void @count() {
  %result = call i32 @__sigsetjmp(ptr @buffer, i32 1)
  call i32 (ptr, ...) @printf(ptr @format, i32 %result)
  %is_done = icmp eq i32 %result, 3
  br i1 %is_done, label %done, label %again
again:
  %is_first = icmp eq i32 %result, 0
  %more = add i32 %result, 1
  %value = select i1 %is_first, i32 0, i32 %more
  call void @leave(i32 %value)
  unreachable
done:
  ret void
}

define void @builtin() {
  %words = alloca [5 x ptr]
  %frame = call ptr @llvm.frameaddress.p0(i32 0)
  store ptr %frame, ptr %words
  %result = call i32 @llvm.eh.sjlj.setjmp(ptr %words)
  call i32 (ptr, ...) @printf(ptr @format, i32 %result)
  %is_first = icmp eq i32 %result, 0
  br i1 %is_first, label %again, label %done
again:
  call void @llvm.eh.sjlj.longjmp(ptr %words)
  unreachable
done:
  ret void
}

define i32 @main(i32 %argc, ptr %argv) {
  call void @count()
  call void @builtin()
  %is_late = icmp eq i32 %argc, 2
  br i1 %is_late, label %late, label %done
late:
  call void @leave(i32 1)
  unreachable
done:
  ret i32 0
}
