; A call that may never return keeps a store only if others can reach the object by then.
; RUN: opt -S --validate -passes=dse %s | FileCheck %s

declare void @wait() memory(none) nounwind
declare void @publish(ptr)

; CHECK-LABEL: @escapes_later(
; CHECK-NOT: store i32 1
; CHECK: store i32 2
define void @escapes_later() {
  %slot = alloca i32
  store i32 1, ptr %slot
  call void @wait()
  store i32 2, ptr %slot
  call void @publish(ptr %slot)
  ret void
}

; CHECK-LABEL: @escapes_first(
; CHECK: store i32 1
; CHECK: store i32 2
define void @escapes_first() {
  %slot = alloca i32
  call void @publish(ptr %slot)
  store i32 1, ptr %slot
  call void @wait()
  store i32 2, ptr %slot
  call void @publish(ptr %slot)
  ret void
}

; The callee owns this memory, and releases it as it returns.
; CHECK-LABEL: @passed_in_place(
; CHECK-NEXT: ret void
define void @passed_in_place(ptr inalloca(i32) %p) {
  store i32 1, ptr %p
  ret void
}
