; Records become calls, and nodes lose the fields that a release lacks.
; RUN: opt -S --dialect=14 %s | FileCheck %s --check-prefixes=CHECK,V14
; RUN: opt -S --dialect=7 %s | FileCheck %s --check-prefixes=CHECK,V7
; RUN: opt -S --dialect=5 %s | opt -S --dialect=22 | FileCheck %s --check-prefix=BACK
; RUN: opt -S --dialect=3.7 %s 2>&1 | FileCheck %s --check-prefix=NONE --implicit-check-not=DI

; NONE: warning: dropping debug info that LLVM 3.7 cannot express
; BACK: #dbg_value(i32 %a,
; BACK: retainedNodes:
; CHECK: call void @llvm.dbg.value(metadata i32 %a, metadata [[X:![0-9]+]], metadata !DIExpression()), !dbg
; V14-NEXT: call void @llvm.dbg.value(metadata !DIArgList(i32 %a, i32 %b), metadata [[X]],
; V7-NEXT: call void @llvm.dbg.value(metadata i1 undef, metadata [[X]], metadata !DIExpression()), !dbg
; CHECK: declare void @llvm.dbg.value(metadata, metadata, metadata)
; CHECK: !DICompileUnit(language: 44,
; V14: !DISubprogram({{.*}}, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{{[0-9]+}})
; V7: !DISubprogram({{.*}}, isLocal: false, isDefinition: true, isOptimized: false, unit: !0, retainedNodes: !{{[0-9]+}})
; CHECK: !DILocation(line: 1, scope: !{{[0-9]+}})
define void @f(i32 %a, i32 %b) !dbg !3 {
    #dbg_value(i32 %a, !4, !DIExpression(), !5)
    #dbg_value(!DIArgList(i32 %a, i32 %b), !4, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !5)
  ret void, !dbg !5
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C17, file: !1, emissionKind: FullDebug, nameTableKind: None)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{!4}, keyInstructions: true)
!4 = !DILocalVariable(name: "x", scope: !3)
!5 = !DILocation(line: 1, scope: !3, atomGroup: 1, atomRank: 1)
