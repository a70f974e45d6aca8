; An argument is in its register until a call may change that, and each version of DWARF has its own sections.
; RUN: inbounds llc < %s | FileCheck %s --check-prefixes=CHECK,V5
; RUN: sed 's/Version", i32 5/Version", i32 3/' %s | inbounds llc | FileCheck %s --check-prefixes=CHECK,V4
; RUN: sed 's/FullDebug/NoDebug/' %s | inbounds llc | FileCheck %s --check-prefix=NONE
; NONE-NOT: .debug_

; CHECK: call g
; V5: .section .debug_loclists
; V4: .section .debug_loc,
; The one entry has the single byte DW_OP_reg5, and the list ends there.
; V5: .ascii "\001U\000"
; V4: .ascii "\001\000U\000\000
; CHECK: .section .debug_line
; V5: .section .debug_rnglists
; V4: .section .debug_ranges
; CHECK: .section .debug_str
; CHECK: .ascii "argument\000"

declare void @g(i32)

define void @f(i32 %x) !dbg !3 {
    #dbg_value(i32 %x, !5, !DIExpression(), !7)
  call void @g(i32 %x), !dbg !7
  ret void, !dbg !7
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!8, !9}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "in.c", directory: "/")
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{null, !6})
!5 = !DILocalVariable(name: "argument", arg: 1, scope: !3, file: !1, line: 1, type: !6)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocation(line: 2, scope: !3)
!8 = !{i32 7, !"Dwarf Version", i32 5}
!9 = !{i32 2, !"Debug Info Version", i32 3}
