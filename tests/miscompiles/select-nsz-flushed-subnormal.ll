; RUN: opt -S --validate -passes=instsimplify %s | FileCheck %s

; A comparison takes a subnormal %x for zero here, so the select gives 0.0 and not %x.
define float @flushed(float %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
; CHECK-LABEL: define float @flushed(
; CHECK:         [[CHOSEN:%.*]] = select nsz i1
; CHECK-NEXT:    ret float [[CHOSEN]]
  %is_zero = fcmp oeq float %x, 0.0
  %chosen = select nsz i1 %is_zero, float 0.0, float %x
  ret float %chosen
}

define float @kept(float %x) {
; CHECK-LABEL: define float @kept(
; CHECK-NEXT:    ret float %x
  %is_zero = fcmp oeq float %x, 0.0
  %chosen = select nsz i1 %is_zero, float 0.0, float %x
  ret float %chosen
}
