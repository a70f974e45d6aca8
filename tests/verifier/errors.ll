; RUN: split-file %s %t
; RUN: not opt -disable-output %t/dominance.ll 2>&1 | FileCheck %s --check-prefix=DOMINANCE
; RUN: opt -disable-output -disable-verify %t/dominance.ll
; RUN: not opt -disable-output -disable-verify -passes=verify %t/dominance.ll
; RUN: not opt -disable-output %t/phi.ll 2>&1 | FileCheck %s --check-prefix=PHI
; RUN: not opt -disable-output %t/attribute.ll 2>&1 | FileCheck %s --check-prefix=ATTRIBUTE
; RUN: not opt -disable-output %t/intrinsic.ll 2>&1 | FileCheck %s --check-prefix=INTRINSIC
; RUN: not opt -disable-output %t/pad.ll 2>&1 | FileCheck %s --check-prefix=PAD
; RUN: not opt -disable-output %t/alias.ll 2>&1 | FileCheck %s --check-prefix=ALIAS
; RUN: not opt -disable-output %t/range.ll 2>&1 | FileCheck %s --check-prefix=RANGE
; RUN: not opt -disable-output %t/node.ll 2>&1 | FileCheck %s --check-prefix=NODE
; RUN: opt -S %t/location.ll 2>&1 | FileCheck %s --check-prefix=LOCATION

; DOMINANCE: dominance.ll:3:3: error: this instruction does not dominate all its uses
; DOMINANCE-NEXT: %late = add i8 1, 2
; DOMINANCE-NEXT: ^
; PHI: phi.ll:4:3: error: a phi needs one value for each edge into its block
; ATTRIBUTE: attribute.ll:1:{{[0-9]+}}: error: 'nonnull' does not apply to this type
; INTRINSIC: intrinsic.ll:2:3: error: argument 2 must be a constant number
; PAD: pad.ll:4:3: error: a pad may only be entered by unwinding
; ALIAS: error: aliases cannot form a cycle
; RANGE: range.ll:2:3: error: !range is malformed
; NODE: error: the fields of a DIDerivedType do not fit its tag or each other
; LOCATION: warning: ignoring invalid debug info
; LOCATION: ret void{{$}}

;--- dominance.ll
define i8 @f() {
  %early = add i8 %late, 1
  %late = add i8 1, 2
  ret i8 %early
}
;--- phi.ll
define i8 @f(i1 %c) {
  br i1 %c, label %join, label %join
join:
  %x = phi i8 [ 1, %0 ]
  ret i8 %x
}
;--- attribute.ll
declare void @f(i32 nonnull)
;--- intrinsic.ll
define i8 @f(i8 %x, i1 %flag) {
  %zeros = call i8 @llvm.ctlz.i8(i8 %x, i1 %flag)
  ret i8 %zeros
}
;--- pad.ll
define void @f() personality ptr null {
  br label %pad
pad:
  %exception = landingpad i32 cleanup
  ret void
}
;--- alias.ll
@a = alias i8, ptr @b
@b = alias i8, ptr @a
;--- range.ll
define i8 @f(ptr %p) {
  %x = load i8, ptr %p, !range !{i16 0, i16 9}
  ret i8 %x
}
;--- node.ll
!types = !{!0}
!0 = !DIDerivedType(tag: DW_TAG_structure_type, baseType: null)
;--- location.ll
define void @f() !dbg !3 {
  ret void, !dbg !DILocation(line: 1, scope: !4)
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", spFlags: DISPFlagDefinition, unit: !0)
!4 = distinct !DISubprogram(name: "other", spFlags: DISPFlagDefinition, unit: !0)
