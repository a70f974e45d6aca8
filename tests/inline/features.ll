; RUN: opt -S -passes=inline %s | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

declare void @takes_struct({ i32, [2 x <8 x float>] })
declare void @takes_any(...)
declare <8 x float> @gives()
declare void @takes_narrow(<4 x float>)

define void @in_struct(ptr %p) {
  %v = load { i32, [2 x <8 x float>] }, ptr %p
  call void @takes_struct({ i32, [2 x <8 x float>] } %v)
  ret void
}

define void @in_list(ptr %p) {
  %v = load <8 x float>, ptr %p
  call void (...) @takes_any(<8 x float> %v)
  ret void
}

define void @in_result(ptr %p) alwaysinline {
  %v = call <8 x float> @gives()
  store <8 x float> %v, ptr %p
  ret void
}

define void @narrow(ptr %p) {
  %v = load <4 x float>, ptr %p
  call void @takes_narrow(<4 x float> %v)
  ret void
}

; Wider registers would change how the first three pass their vectors.
; CHECK-LABEL: @with_avx(
; CHECK: call void @in_struct
; CHECK: call void @in_list
; CHECK: call void @in_result
; CHECK: call void @takes_narrow
define void @with_avx(ptr %p) "target-features"="+avx" {
  call void @in_struct(ptr %p)
  call void @in_list(ptr %p)
  call void @in_result(ptr %p)
  call void @narrow(ptr %p)
  ret void
}

define i32 @needs_avx(i32 %x) alwaysinline "target-features"="+avx" {
  ret i32 %x
}

; CHECK-LABEL: @by_processor(
; CHECK-NEXT: ret i32 1
define i32 @by_processor() "target-cpu"="haswell" {
  %y = call i32 @needs_avx(i32 1)
  ret i32 %y
}

; CHECK-LABEL: @by_implication(
; CHECK-NEXT: ret i32 1
define i32 @by_implication() "target-features"="+avx512f" {
  %y = call i32 @needs_avx(i32 1)
  ret i32 %y
}

; CHECK-LABEL: @lacking(
; CHECK-NEXT: call i32 @needs_avx
define i32 @lacking() "target-cpu"="nehalem" {
  %y = call i32 @needs_avx(i32 1)
  ret i32 %y
}
