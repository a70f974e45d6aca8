; The operands of debug records.
; RUN: split-file %s %t
; RUN: cat %t/declare.ll %t/nodes.ll | opt -S 2>&1 | FileCheck %s --check-prefix=DECLARE
; RUN: cat %t/node.ll %t/nodes.ll | opt -S 2>&1 | FileCheck %s --check-prefix=NODE
; RUN: cat %t/outside.ll %t/nodes.ll | opt -S 2>&1 | FileCheck %s --check-prefix=OUTSIDE
; RUN: cat %t/whole.ll %t/nodes.ll | opt -S 2>&1 | FileCheck %s --check-prefix=WHOLE
; RUN: cat %t/parameter.ll %t/nodes.ll | opt -S 2>&1 | FileCheck %s --check-prefix=PARAMETER
; RUN: cat %t/assign.ll %t/nodes.ll | opt -S 2>&1 | FileCheck %s --check-prefix=ASSIGN
; RUN: cat %t/valid.ll %t/nodes.ll | opt -S 2>&1 | FileCheck %s --check-prefix=VALID

; DECLARE: ignoring invalid debug info: in @f: #dbg_declare needs a pointer or an integer
; NODE: ignoring invalid debug info: in @f: a debug record's value cannot be a node
; OUTSIDE: ignoring invalid debug info: in @f: a debug record's fragment must lie inside its variable
; WHOLE: ignoring invalid debug info: in @f: a debug record's fragment must lie inside its variable
; PARAMETER: ignoring invalid debug info: in @f: debug records give two variables for parameter 1
; ASSIGN: ignoring invalid debug info: in @f: #dbg_assign needs a DIAssignID
; VALID-COUNT-2: #dbg_value

;--- declare.ll
define void @f() !dbg !3 {
    #dbg_declare(float 1.0, !4, !DIExpression(), !5)
  ret void
}
;--- node.ll
define void @f() !dbg !3 {
    #dbg_value(!2, !4, !DIExpression(), !5)
  ret void
}
;--- outside.ll
define void @f() !dbg !3 {
    #dbg_value(i8 1, !4, !DIExpression(DW_OP_LLVM_fragment, 32, 8), !5)
  ret void
}
;--- whole.ll
define void @f() !dbg !3 {
    #dbg_value(i32 1, !4, !DIExpression(DW_OP_LLVM_fragment, 0, 32), !5)
  ret void
}
;--- parameter.ll
define void @f() !dbg !3 {
    #dbg_value(i32 1, !4, !DIExpression(), !5)
    #dbg_value(i32 1, !7, !DIExpression(), !5)
  ret void
}
;--- assign.ll
define void @f() !dbg !3 {
    #dbg_assign(i32 1, !4, !DIExpression(), !2, ptr null, !DIExpression(), !5)
  ret void
}
;--- valid.ll
define void @f() !dbg !3 {
    #dbg_value(!{}, !4, !DIExpression(), !5)
    #dbg_value(i8 1, !4, !DIExpression(DW_OP_LLVM_fragment, 24, 8), !5)
  ret void
}
;--- nodes.ll
!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = distinct !DISubprogram(name: "f", unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "v", arg: 1, scope: !3, type: !6)
!5 = !DILocation(line: 1, scope: !3)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocalVariable(name: "w", arg: 1, scope: !3, type: !6)
