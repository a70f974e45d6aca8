; Constraints, and how operands are written into the text.
; RUN: inbounds llc -verify-each < %s | FileCheck %s

@table = dso_local global [4 x i64] zeroinitializer

; CHECK-LABEL: sizes:
; CHECK: # %cl %ch %cx %ecx %rcx rcx (%rcx) $ att
define void @sizes(i64 %x) {
  call void asm sideeffect "# ${0:b} ${0:h} ${0:w} ${0:k} $0 ${0:V} ${0:a} $$ $(att$|intel$)", "{cx}"(i64 %x)
  ret void
}

; CHECK-LABEL: constants:
; CHECK: # $-3 -3 3 $table+8 table+8 table+8(%rip)
define void @constants() {
  call void asm sideeffect "# $0 ${0:c} ${0:n} $1 ${1:c} ${1:a}", "ir,i"(i32 -3, ptr getelementptr (i8, ptr @table, i64 8))
  ret void
}

; CHECK-LABEL: memory:
; CHECK: # 16(%rdi) 24(%rdi)
; CHECK: .intel_syntax noprefix
; CHECK-NEXT: inc qword ptr [rdi + 0]
define void @memory(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 16
  call void asm sideeffect "# $0 ${0:H}", "*m"(ptr elementtype(i128) %q)
  call void asm sideeffect inteldialect "inc qword ptr $0", "=*m"(ptr elementtype(i64) %p)
  ret void
}

; CHECK-LABEL: tied:
; CHECK: # [[SAME:%[a-z0-9]+]] [[SAME]]
define i32 @tied(i32 %x) {
  %y = call i32 asm "# $0 $1", "=r,0"(i32 %x)
  ret i32 %y
}

; CHECK-LABEL: early:
; CHECK-NOT: # %eax %eax
; CHECK: # %eax %e
define i32 @early() {
  %y = call i32 asm "# $0 $1", "=&{ax},r"(i32 1)
  ret i32 %y
}

; CHECK-LABEL: clobbers:
; CHECK: pushq %rbx
; CHECK: cpuid
; CHECK: setb
; CHECK: popq %rbx
define i8 @clobbers() {
  %carry = call i8 asm sideeffect "cpuid", "={@ccc},~{rax},~{rbx},~{rcx},~{rdx},~{xmm31},~{memory}"()
  ret i8 %carry
}

; CHECK-LABEL: branches:
; CHECK: jz [[TAKEN:.LBB[0-9_]+]]
; CHECK: [[TAKEN]]:
; CHECK-NEXT: movl $7, %eax
define i32 @branches() {
  callbr void asm "jz ${0:l}", "!i"() to label %next [label %taken]
next:
  ret i32 0
taken:
  ret i32 7
}
