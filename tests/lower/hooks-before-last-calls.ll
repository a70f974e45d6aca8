; The exit hook goes ahead of a call that the return must follow directly.
; RUN: opt -S -passes=ee-instrument %s | FileCheck %s

declare i32 @next()
declare i32 @llvm.experimental.deoptimize.i32(...)

; CHECK-LABEL: @jumps(
; CHECK: call void @leave()
; CHECK-NEXT: musttail call
; CHECK-NEXT: ret
define i32 @jumps() "instrument-function-exit"="leave" {
  %r = musttail call i32 @next()
  ret i32 %r
}

; CHECK-LABEL: @deoptimizes(
; CHECK: call void @leave()
; CHECK-NEXT: @llvm.experimental.deoptimize
; CHECK-NEXT: ret
define i32 @deoptimizes() "instrument-function-exit"="leave" {
  %r = call i32 (...) @llvm.experimental.deoptimize.i32() [ "deopt"() ]
  ret i32 %r
}
