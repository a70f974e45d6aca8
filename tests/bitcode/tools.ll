; RUN: opt -passes=instcombine %s -o %t.bc
; RUN: opt -S %t.bc | FileCheck %s --check-prefix=FOLDED
; RUN: inbounds run %t.bc
; RUN: inbounds validate %s %t.bc

; Without -o, the result goes beside the input.
; RUN: cp %s %t.copy.ll && llvm-as %t.copy.ll && rm %t.copy.ll
; RUN: llvm-dis %t.copy.bc && FileCheck %s < %t.copy.ll

; Bitcode with typed pointers keeps its dialect.
; RUN: llvm-as --dialect=14 < %s | llvm-dis | FileCheck %s --check-prefix=TYPED
; RUN: inbounds as --dialect=7 < %s | inbounds dis --dialect=22 | FileCheck %s

; RUN: not opt --dialect=3.7 %s -o %t.old.bc 2>&1 | FileCheck %s --check-prefix=OLD
; RUN: head -c 100 %t.bc > %t.cut.bc
; RUN: not llvm-dis %t.cut.bc 2>&1 | FileCheck %s --check-prefix=CUT

; CHECK: %sum = add i32 %value, 0
; FOLDED: ret i32 0
; TYPED: load i32, i32* @zero
; OLD: error: bitcode is written for LLVM 7 and later
; CUT: cut.bc: error: invalid bitcode at byte {{[0-9]+}}, bit 0: a block of {{[0-9]+}} bytes is cut short

@zero = constant i32 0

define i32 @main() {
  %value = load i32, ptr @zero
  %sum = add i32 %value, 0
  ret i32 %sum
}
