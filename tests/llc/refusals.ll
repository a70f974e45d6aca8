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
RUN: not inbounds llc %t/alignment.ll -o %t/out 2>&1 | FileCheck %s -DWHAT="a stack alignment other than 16"
RUN: not inbounds llc %t/segment.ll -o %t/out 2>&1 | FileCheck %s -DWHAT="the attribute"
RUN: not inbounds llc %t/unsaved.ll -o %t/out 2>&1 | FileCheck %s -DWHAT="a call with"
RUN: not inbounds llc %t/copy.ll -o %t/out 2>&1 | FileCheck %s -DWHAT="musttail with an argument that Windows passes by its address"
RUN: not inbounds llc %t/mask.ll -o %t/out 2>&1 | FileCheck %s -DWHAT="passing a vector of 32 1-bit lanes"
RUN: not inbounds llc %t/odd.ll -o %t/out 2>&1 | FileCheck %s -DWHAT="passing a vector of 3 64-bit lanes"
RUN: inbounds llc -mattr=+avx %t/odd.ll -filetype=null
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
;--- alignment.ll
define void @f() {
  ret void
}
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"override-stack-alignment", i32 8}
;--- segment.ll
define void @f() "indirect-tls-seg-refs" {
  ret void
}
;--- unsaved.ll
declare void @g() "no_callee_saved_registers"
define void @f() {
  call void @g()
  ret void
}
;--- copy.ll
define win64cc void @f(<4 x i32> %x) {
  musttail call win64cc void @f(<4 x i32> %x)
  ret void
}
;--- mask.ll
define void @f(<32 x i1> %x) {
  ret void
}
;--- odd.ll
define <3 x double> @f() {
  ret <3 x double> zeroinitializer
}
