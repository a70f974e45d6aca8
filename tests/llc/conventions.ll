; What a function may take for granted about its caller and its callees, and what it owes them.
; RUN: inbounds llc -verify-each %s -o - | FileCheck %s

declare void @callee()
declare preserve_mostcc void @careful()
declare i32 @__gxx_personality_v0(...)

; A jump would hand the callee the stack as the caller has misaligned it.
; CHECK-LABEL: realigned:
; CHECK: andq $-16, %rsp
; CHECK: call callee
define void @realigned() "stackrealign" {
  tail call void @callee()
  ret void
}

; CHECK-LABEL: windows_byte:
; CHECK: movzbl %cl, [[WIDE:%e..]]
; CHECK-NEXT: shrl $1, [[WIDE]]
define win64cc i8 @windows_byte(i8 zeroext %x) {
  %half = lshr i8 %x, 1
  ret i8 %half
}

; CHECK-LABEL: system_v_byte:
; CHECK-NOT: movzbl
; CHECK: ret
define i8 @system_v_byte(i8 zeroext %x) {
  %half = lshr i8 %x, 1
  ret i8 %half
}

; The unwinder does not bring back rdi, although the callee preserves it.
; CHECK-LABEL: unwound:
; CHECK: movq %rdi, [[KEPT:%(rbx|rbp|r1[2-5])|.*\(%rsp\)]]
; CHECK: call careful
; CHECK: movq [[KEPT]], %rax
define i64 @unwound(i64 %x) personality ptr @__gxx_personality_v0 {
  invoke preserve_mostcc void @careful() to label %done unwind label %pad
done:
  ret i64 0
pad:
  %exception = landingpad { ptr, i32 } catch ptr null
  ret i64 %x
}

; A profiler that interrupts a leaf follows the caller's frame pointer.
; CHECK-LABEL: leaf:
; CHECK-NOT: bp
; CHECK: ret
define void @leaf() "frame-pointer"="non-leaf" {
  call void asm sideeffect "# $0", "r,~{rax},~{rbx},~{rcx},~{rdx},~{rsi},~{rdi},~{r8},~{r9},~{r10},~{r11}"(i64 1)
  ret void
}

; With the red zone, this would reach more than a page below the last access.
; CHECK-LABEL: probed:
; CHECK: subq $4096, %rsp
; CHECK: orq $0, (%rsp)
define void @probed() "probe-stack"="inline-asm" {
  %array = alloca [4200 x i8]
  store volatile i8 0, ptr %array
  ret void
}

; Only the lowest bit of each lane is the sender's to set.
; CHECK-LABEL: mask_argument:
; CHECK: pslld $31, %xmm1
; CHECK: movmskps
define i4 @mask_argument({ float, <4 x i1> } %pair) {
  %mask = extractvalue { float, <4 x i1> } %pair, 1
  %bits = bitcast <4 x i1> %mask to i4
  ret i4 %bits
}

declare <16 x i1> @mask()

; CHECK-LABEL: mask_result:
; CHECK: call mask
; CHECK: psllw $7, %xmm0
; CHECK: pmovmskb
define i16 @mask_result() personality ptr @__gxx_personality_v0 {
  %mask = invoke <16 x i1> @mask() to label %done unwind label %pad
done:
  %bits = bitcast <16 x i1> %mask to i16
  ret i16 %bits
pad:
  %exception = landingpad { ptr, i32 } catch ptr null
  ret i16 0
}

@own = dso_local thread_local global i32 0

; CHECK-LABEL: thread_local_address:
; CHECK: movq %fs:0,
; CHECK: lea (%r{{..}}), %rax
define ptr @thread_local_address() {
  %variable = call ptr @llvm.threadlocal.address(ptr @own)
  %address = call ptr asm "lea ${1:a}, $0", "=r,p"(ptr %variable)
  ret ptr %address
}

; CHECK-LABEL: without_plt:
; CHECK: *fmod@GOTPCREL(%rip)
define double @without_plt(double %x, double %y) {
  %rest = frem double %x, %y
  ret double %rest
}

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"RtLibUseGOT", i32 1}
