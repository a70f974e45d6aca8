; RUN: opt -S --validate -passes=attributor %s | FileCheck %s
; RUN: opt -disable-output -passes=attributor -pass-remarks=attributor -pass-remarks-missed=attributor %s 2>&1 | FileCheck %s --check-prefix=WHY

@last = internal global ptr null
declare noalias ptr @malloc(i64)
declare noalias ptr @calloc(i64, i64)
declare void @free(ptr)
declare void @look(ptr captures(none)) nofree
declare void @keep(ptr)

; WHY-DAG: @zeroed: moved an allocation of 24 bytes to the stack
; CHECK-LABEL: @zeroed(
; CHECK-NEXT: %block.h2s = alloca [24 x i8], align 16
; CHECK-NEXT: call void @llvm.memset.p0.i64(ptr align 16 %block.h2s, i8 0, i64 24, i1 false)
; CHECK-NEXT: {{^}}  call void @look(ptr %block.h2s)
; CHECK-NEXT: ret void
define void @zeroed() {
  %block = call ptr @calloc(i64 3, i64 8)
  tail call void @look(ptr %block)
  call void @free(ptr %block)
  ret void
}

; WHY-DAG: @escapes: an allocation stays on the heap: its address escapes
; CHECK-LABEL: @escapes(
; CHECK-NEXT: @malloc
define void @escapes() {
  %block = call ptr @malloc(i64 8)
  call void @keep(ptr %block)
  ret void
}

; WHY-DAG: @in_loop: an allocation stays on the heap: it is in a loop
define void @in_loop(i1 %again) {
  br label %loop
loop:
  %block = call ptr @malloc(i64 8)
  call void @look(ptr %block)
  br i1 %again, label %loop, label %done
done:
  ret void
}

; WHY-DAG: @recursive: an allocation stays on the heap: its function is recursive
define void @recursive(i1 %again) {
  %block = call ptr @malloc(i64 8)
  call void @look(ptr %block)
  br i1 %again, label %deeper, label %done
deeper:
  call void @recursive(i1 false)
  br label %done
done:
  ret void
}

; The next call reads the block of this one.
; WHY-DAG: @remembers: an allocation stays on the heap: it may outlive its function
; CHECK-LABEL: @remembers(
; CHECK: @malloc
define i8 @remembers(i1 %is.first, i8 %value) {
entry:
  %old = load ptr, ptr @last
  %block = call ptr @malloc(i64 1)
  store i8 %value, ptr %block
  store ptr %block, ptr @last
  br i1 %is.first, label %first, label %later
first:
  ret i8 0
later:
  %before = load i8, ptr %old
  ret i8 %before
}

; WHY-DAG: @either: an allocation stays on the heap: it is freed by a call that may free something else
define void @either(i1 %c, ptr %other) {
  %block = call ptr @malloc(i64 8)
  %which = select i1 %c, ptr %block, ptr %other
  call void @free(ptr %which)
  ret void
}
