; RUN: llvm-as < %s | llvm-dis | FileCheck %s
; RUN: llvm-as --dialect=7 < %s | llvm-dis --dialect=22 | FileCheck %s

; Darwin's bitcode has a wrapper.
target datalayout = "e-m:o-i64:64-i128:128-n8:16:32:64-S128"
target triple = "x86_64-apple-macosx10.15.0"

%list = type { ptr, [8 x i8], i128 }

; CHECK: @wide = global %list { ptr @wide, [8 x i8] undef, i128 -18446744073709551617 }, section "a,b"
; CHECK: @floats = constant { x86_fp80, [2 x half] } { x86_fp80 0xK4000C000000000000001, [2 x half] [half 0xH3C00, half 0xH8000] }
; CHECK: @place = global ptr blockaddress(@jumps, %later)
@wide = global %list { ptr @wide, [8 x i8] undef, i128 -18446744073709551617 }, section "a,b"
@floats = constant { x86_fp80, [2 x half] } { x86_fp80 0xK4000C000000000000001, [2 x half] [half 1.0, half -0.0] }
@place = global ptr blockaddress(@jumps, %later)
@text = private unnamed_addr constant [3 x i8] c"\FFa\00"
@other = hidden alias %list, ptr @wide

declare i32 @print(ptr, ...)
declare i32 @personality(...)

; CHECK-LABEL: define i64 @jumps(
; CHECK: %early = add nsw i64 %late, -9223372036854775808
; CHECK: %late = phi i64 [ %x, %entry ], [ %early, %earlier ], [ %x, %entry ]
define i64 @jumps(i64 %x) {
entry:
  switch i64 %x, label %later [ i64 7, label %later ]
earlier:
  %early = add nsw i64 %late, -9223372036854775808
  indirectbr ptr blockaddress(@jumps, %later), [label %later]
later:
  %late = phi i64 [ %x, %entry ], [ %early, %earlier ], [ %x, %entry ]
  %done = icmp ugt i64 %late, 9
  br i1 %done, label %exit, label %earlier
exit:
  ret i64 %late
}

; CHECK-LABEL: define <2 x float> @effects(
; CHECK: cmpxchg weak ptr %p, i32 1, i32 2 syncscope("agent") acq_rel acquire, align 4
; CHECK: atomicrmw volatile umin ptr %p, i32 %old monotonic, align 4
; CHECK: call void asm sideeffect "nop", "r"(i32 %least)
; CHECK: invoke i32 (ptr, ...) @print(ptr {{.*}}, i32 %least) [ "deopt"(i32 %old) ]
; CHECK: fmul nnan nsz <2 x float> %v, splat (float 2.000000e+00)
; CHECK: catch ptr null
define <2 x float> @effects(ptr %p, <2 x float> %v) personality ptr @personality {
  %pair = cmpxchg weak ptr %p, i32 1, i32 2 syncscope("agent") acq_rel acquire
  %old = extractvalue { i32, i1 } %pair, 0
  %least = atomicrmw volatile umin ptr %p, i32 %old monotonic
  call void asm sideeffect "nop", "r"(i32 %least)
  %count = invoke i32 (ptr, ...) @print(ptr @text, i32 %least) [ "deopt"(i32 %old) ] to label %fine unwind label %caught
fine:
  %twice = fmul nnan nsz <2 x float> %v, splat (float 2.0)
  %swapped = shufflevector <2 x float> %twice, <2 x float> %v, <2 x i32> <i32 1, i32 2>
  ret <2 x float> %swapped
caught:
  %error = landingpad { ptr, i32 } cleanup catch ptr null
  resume { ptr, i32 } %error
}
