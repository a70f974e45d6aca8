; Each program breaks a promise of a call or a parameter, or comes close and keeps it.
; RUN: split-file %s %t
; RUN: not inbounds run %t/tail.ll 2>&1 | FileCheck %s --check-prefix=TAIL
; RUN: not inbounds run %t/captures.ll 2>&1 | FileCheck %s --check-prefix=FORBIDDEN
; RUN: not inbounds run %t/argmem.ll 2>&1 | FileCheck %s --check-prefix=FORBIDDEN
; RUN: not inbounds run %t/writeonly.ll 2>&1 | FileCheck %s --check-prefix=POISON
; RUN: not inbounds run %t/initializes.ll 2>&1 | FileCheck %s --check-prefix=UNDEF
; RUN: inbounds run %t/kept.ll

; TAIL: read of the caller's stack by a 'tail' call
; FORBIDDEN: read through a parameter whose attributes forbid it
; POISON: the result of @main is poison
; UNDEF: the result of @main is undef

;--- tail.ll
define i32 @get(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @main() {
  %p = alloca i32
  store i32 0, ptr %p
  %v = tail call i32 @get(ptr %p)
  ret i32 %v
}

;--- captures.ll
@cell = global i32 0
@kept = global ptr null
define void @keep(ptr captures(address) %p) {
  store ptr %p, ptr @kept
  ret void
}
define i32 @main() {
  call void @keep(ptr @cell)
  %p = load ptr, ptr @kept
  %v = load i32, ptr %p
  ret i32 %v
}

;--- argmem.ll
@cell = global i32 0
define i32 @get(ptr %p) memory(read, argmem: none) {
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @main() {
  %v = call i32 @get(ptr @cell)
  ret i32 %v
}

;--- writeonly.ll
@cell = global i32 0
define i32 @get(ptr writeonly %p) {
  store i16 0, ptr %p
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @main() {
  %v = call i32 @get(ptr @cell)
  ret i32 %v
}

;--- initializes.ll
@cell = global i32 0
define void @clear(ptr initializes((0, 4)) %p) {
  store i16 0, ptr %p
  ret void
}
define i32 @main() {
  call void @clear(ptr @cell)
  %v = load i32, ptr @cell
  ret i32 %v
}

;--- kept.ll
define void @put(ptr captures(none) %p) {
  store i32 0, ptr %p
  ret void
}
define ptr @clear(ptr writeonly initializes((0, 4)) captures(ret: address, provenance) %p) {
  tail call void @put(ptr %p)
  %v = load i32, ptr %p
  store i32 %v, ptr %p
  ret ptr %p
}
define i32 @copy(ptr byval(i32) %p) {
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @main() {
  %p = alloca i32
  %q = call ptr @clear(ptr %p)
  %v = tail call i32 @copy(ptr byval(i32) %q)
  ret i32 %v
}
