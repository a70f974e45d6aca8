; A sanitizer would report a load that the program does not make.
; RUN: opt -S -O2 %s | FileCheck %s

@a = global i32 0
@b = global i32 0

; CHECK-LABEL: @chosen_global(
; CHECK: = load
; CHECK-NOT: = load
define i32 @chosen_global(i1 %c) sanitize_thread {
  %p = select i1 %c, ptr @a, ptr @b
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @slot_or_global(
; CHECK-NOT: load i32, ptr @a
; CHECK: ret
define i32 @slot_or_global(i1 %c) sanitize_address {
  %slot = alloca i32
  store i32 1, ptr %slot
  %p = select i1 %c, ptr %slot, ptr @a
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @unwatched(
; CHECK: load i32, ptr @a
define i32 @unwatched(i1 %c) {
  %p = select i1 %c, ptr @a, ptr @b
  %v = load i32, ptr %p
  ret i32 %v
}
