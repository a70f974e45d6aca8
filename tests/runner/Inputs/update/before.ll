; RUN: cat %S/first.out | FileCheck %s --check-prefixes=CHECK,FIRST
; RUN: cat %S/second.out | FileCheck %s --check-prefixes=CHECK,SECOND
; CHECK: %pair = type
%pair = type { i32, i32 }

; CHECK-LABEL: @same(
define ptr @same(ptr %p) {
; CHECK: stale
;
entry:
  ; This comment stays.
  ret ptr %p
}

define { i32 } @differs(i32 %0)
{
  ret { i32 } zeroinitializer
}
; FIRST: mul i32
