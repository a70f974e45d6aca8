; The result goes beside the input, or to standard output if that was standard input.
; RUN: rm -rf %t && mkdir %t && cp %s %t/in.ll
; RUN: inbounds llc %t/in.ll && FileCheck %s --check-prefixes=CHECK,SSE < %t/in.s
; RUN: inbounds llc -filetype=null %t/in.ll && not cat %t/in.o
; RUN: inbounds llc -O0 -filetype=obj %t/in.ll && cat %t/in.o > %t/copy
; RUN: llvm-as < %s | inbounds llc -O=3 -mtriple=x86_64-linux-musl | FileCheck %s --check-prefixes=CHECK,SSE
; CHECK: sum:
; SSE-NOT: %rbp
; SSE: {{[^v]}}addss

; RUN: inbounds llc -mcpu=haswell -frame-pointer=all < %s | FileCheck %s --check-prefix=AVX
; RUN: inbounds llc -mattr=+avx --frame-pointer all < %s | FileCheck %s --check-prefix=AVX
; AVX: pushq %rbp
; AVX: vaddss

; RUN: not inbounds llc -fast-isel %s -o - 2>&1 | FileCheck %s --check-prefix=UNKNOWN
; UNKNOWN: fast-isel

define float @sum(float %a, float %b) {
  %sum = fadd float %a, %b
  ret float %sum
}
