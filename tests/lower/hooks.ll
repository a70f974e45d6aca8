; RUN: opt -S -O0 %s | FileCheck %s --check-prefixes=CHECK,NEW
; RUN: opt -S -O2 %s | FileCheck %s --check-prefixes=CHECK,NEW
; RUN: opt -S -O2 --dialect=18 %s | FileCheck %s --check-prefixes=CHECK,OLD

define internal void @inner() alwaysinline #0 {
  ret void
}

; The hooks go in before inlining, so both functions are reported.
; CHECK-LABEL: define void @outer(
; OLD: call void @mcount()
; NEW-NOT: @mcount()
; CHECK: call void @__cyg_profile_func_enter(ptr @outer,
; CHECK: call void @__cyg_profile_func_enter(ptr @inner,
; CHECK: call void @__cyg_profile_func_exit(ptr @inner,
; CHECK: call void @__cyg_profile_func_exit(ptr @outer,
; CHECK-NOT: "instrument-function-entry"
define void @outer() #0 "instrument-function-entry-inlined"="mcount" {
  call void @inner()
  ret void
}

attributes #0 = { "instrument-function-entry"="__cyg_profile_func_enter" "instrument-function-exit"="__cyg_profile_func_exit" }
