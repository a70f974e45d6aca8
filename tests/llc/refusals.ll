What is not supported is named, and leaves no file.
RUN: split-file %s %t
RUN: not inbounds llc -mtriple=aarch64-linux-gnu %t/empty.ll -o %t/out 2>&1 | FileCheck %s -DWHAT="the target 'aarch64-linux-gnu'"
RUN: not inbounds llc -mtriple=x86_64-apple-macosx %t/empty.ll -o %t/out 2>&1 | FileCheck %s -DWHAT="the target 'x86_64-apple-macosx'"
RUN: not inbounds llc -code-model=large %t/empty.ll -o %t/out 2>&1 | FileCheck %s -DWHAT="the code model 'large'"
RUN: not inbounds llc -relocation-model=ropi %t/empty.ll -o %t/out 2>&1 | FileCheck %s -DWHAT="the relocation model 'ropi'"
RUN: not inbounds llc %t/model.ll -o %t/out 2>&1 | FileCheck %s -DWHAT="a code model other than the small one"
RUN: not inbounds llc %t/prefix.ll -o %t/out 2>&1 | FileCheck %s -DWHAT="prefix and prologue data, in @f"
RUN: not inbounds llc %t/comdat.ll -o %t/out 2>&1 | FileCheck %s -DWHAT="a comdat that is neither"
RUN: not inbounds llc %t/sum.ll -o %t/out 2>&1 | FileCheck %s -DWHAT="a constant 'add' that no relocation expresses, in @sum"
RUN: not inbounds llc %t/instruction.ll -o %t/out 2>&1 | FileCheck %s -DWHAT="the instruction kmovw in the assembly 'kmovw"
RUN: not inbounds llc %t/constraint.ll -o %t/out 2>&1 | FileCheck %s -DWHAT="the constraint 'I' for this operand"
RUN: not inbounds llc %t/operand.ll -o %t/out 2>&1 | FileCheck %s -DWHAT="the modifier 'c' on the operand"
RUN: not cat %t/out
CHECK: inbounds llc: error: the code generator does not support [[WHAT]]

;--- empty.ll
;--- model.ll
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"Code Model", i32 4}
;--- prefix.ll
define void @f() prefix i32 1 {
  ret void
}
;--- comdat.ll
$g = comdat largest
@g = global i8 0, comdat
;--- sum.ll
@sum = global i64 add (i64 ptrtoint (ptr @sum to i64), i64 ptrtoint (ptr @sum to i64))
;--- instruction.ll
module asm "kmovw %k1, %eax"
;--- constraint.ll
define void @f() {
  call void asm "", "I"(i32 32)
  ret void
}
;--- operand.ll
define void @f() {
  call void asm "${0:c}", "r"(i32 1)
  ret void
}
