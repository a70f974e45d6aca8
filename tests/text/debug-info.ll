; Debug records and specialized nodes: defaults are left out, and nodes are numbered as LLVM numbers them.
; RUN: opt -S < %s | FileCheck --match-full-lines --strict-whitespace %s

@count = global i32 0, !dbg !30
define i32 @twice(i32 %x) !dbg !10 {
  %slot = alloca i32, !DIAssignID !50
    #dbg_declare(ptr %slot, !20, !DIExpression(), !40)
    #dbg_assign(i32 %x, !20, !DIExpression(), !50, ptr %slot, !DIExpression(), !40)
    #dbg_value(i32 %sum, !20, !DIExpression(DW_OP_LLVM_convert, 32, DW_ATE_signed, DW_OP_stack_value), !40)
    #dbg_label(!21, !40)
  %sum = add i32 %x, %x, !custom !{!"inline"}, !dbg !DILocation(line: 3, scope: !11)
    #dbg_value(!DIArgList(i32 %x, i32 2), !20, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_mul, DW_OP_stack_value), !40)
  ret i32 %sum, !dbg !41
}
!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(file: !2, language: DW_LANG_C11, emissionKind: FullDebug, globals: !{!30}, enums: !{!5}, dwoId: 18446744073709551615, splitDebugInlining: false)
!2 = !DIFile(filename: "a.c", directory: "", checksumkind: CSK_MD5, checksum: "00112233445566778899aabbccddeeff")
!3 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!4 = !DICompositeType(tag: DW_TAG_structure_type, name: "list", size: 8589934592, elements: !{!6}, identifier: "id", flags: DIFlagTypePassByValue | DIFlagPublic)
!5 = !DICompositeType(tag: DW_TAG_enumeration_type, baseType: !3, elements: !{!DIEnumerator(name: "low", value: -1), !DIEnumerator(name: "high", value: 340282366920938463463374607431768211455, isUnsigned: true)})
!6 = !DIDerivedType(tag: DW_TAG_member, name: "cells", scope: !4, baseType: !7, offset: 0)
!7 = !DICompositeType(tag: DW_TAG_array_type, baseType: !3, elements: !{!DISubrange(count: -1, lowerBound: 0)})
!10 = distinct !DISubprogram(name: "twice", file: !2, line: 1, type: !DISubroutineType(types: !{!3, !3}), unit: !1, isLocal: true, isOptimized: true)
!11 = distinct !DILexicalBlock(scope: !10, file: !2, line: 2, column: 4)
!20 = !DILocalVariable(name: "x", arg: 1, scope: !10, type: !3)
!21 = !DILabel(scope: !10, name: "top", file: !2, line: 2)
!30 = !DIGlobalVariableExpression(var: !31, expr: !DIExpression())
!31 = distinct !DIGlobalVariable(name: "count", scope: !1, type: !4)
!40 = !DILocation(line: 1, column: 9, scope: !10)
!41 = !DILocation(scope: !10, column: 9, line: 1)
!50 = distinct !DIAssignID()

; CHECK:source_filename = "<stdin>"
; CHECK-EMPTY:
; CHECK-NEXT:@count = global i32 0, !dbg !0
; CHECK-EMPTY:
; CHECK-NEXT:define i32 @twice(i32 %x) !dbg !18 {
; CHECK-NEXT:  %slot = alloca i32, align 4, !DIAssignID !21
; CHECK-NEXT:    #dbg_declare(ptr %slot, !22, !DIExpression(), !23)
; CHECK-NEXT:    #dbg_assign(i32 %x, !22, !DIExpression(), !21, ptr %slot, !DIExpression(), !23)
; CHECK-NEXT:    #dbg_value(i32 %sum, !22, !DIExpression(DW_OP_LLVM_convert, 32, DW_ATE_signed, DW_OP_stack_value), !23)
; CHECK-NEXT:    #dbg_label(!24, !23)
; CHECK-NEXT:  %sum = add i32 %x, %x, !dbg !25, !custom !27
; CHECK-NEXT:    #dbg_value(!DIArgList(i32 %x, i32 2), !22, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_mul, DW_OP_stack_value), !23)
; CHECK-NEXT:  ret i32 %sum, !dbg !23
; CHECK-NEXT:}
; CHECK-EMPTY:
; CHECK-NEXT:!llvm.dbg.cu = !{!2}
; CHECK-NEXT:!llvm.module.flags = !{!17}
; CHECK-EMPTY:
; CHECK-NEXT:!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
; CHECK-NEXT:!1 = distinct !DIGlobalVariable(name: "count", scope: !2, type: !11, isLocal: false, isDefinition: true)
; CHECK-NEXT:!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, enums: !4, globals: !10, dwoId: 18446744073709551615, splitDebugInlining: false)
; CHECK-NEXT:!3 = !DIFile(filename: "a.c", directory: "", checksumkind: CSK_MD5, checksum: "00112233445566778899aabbccddeeff")
; CHECK-NEXT:!4 = !{!5}
; CHECK-NEXT:!5 = !DICompositeType(tag: DW_TAG_enumeration_type, baseType: !6, elements: !7)
; CHECK-NEXT:!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
; CHECK-NEXT:!7 = !{!8, !9}
; CHECK-NEXT:!8 = !DIEnumerator(name: "low", value: -1)
; CHECK-NEXT:!9 = !DIEnumerator(name: "high", value: 340282366920938463463374607431768211455, isUnsigned: true)
; CHECK-NEXT:!10 = !{!0}
; CHECK-NEXT:!11 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "list", size: 8589934592, flags: DIFlagPublic | DIFlagTypePassByValue, elements: !12, identifier: "id")
; CHECK-NEXT:!12 = !{!13}
; CHECK-NEXT:!13 = !DIDerivedType(tag: DW_TAG_member, name: "cells", scope: !11, baseType: !14)
; CHECK-NEXT:!14 = !DICompositeType(tag: DW_TAG_array_type, baseType: !6, elements: !15)
; CHECK-NEXT:!15 = !{!16}
; CHECK-NEXT:!16 = !DISubrange(count: -1, lowerBound: 0)
; CHECK-NEXT:!17 = !{i32 2, !"Debug Info Version", i32 3}
; CHECK-NEXT:!18 = distinct !DISubprogram(name: "twice", scope: null, file: !3, line: 1, type: !19, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !2)
; CHECK-NEXT:!19 = !DISubroutineType(types: !20)
; CHECK-NEXT:!20 = !{!6, !6}
; CHECK-NEXT:!21 = distinct !DIAssignID()
; CHECK-NEXT:!22 = !DILocalVariable(name: "x", arg: 1, scope: !18, type: !6)
; CHECK-NEXT:!23 = !DILocation(line: 1, column: 9, scope: !18)
; CHECK-NEXT:!24 = !DILabel(scope: !18, name: "top", file: !3, line: 2)
; CHECK-NEXT:!25 = !DILocation(line: 3, scope: !26)
; CHECK-NEXT:!26 = distinct !DILexicalBlock(scope: !18, file: !3, line: 2, column: 4)
; CHECK-NEXT:!27 = !{!"inline"}
; CHECK-NOT:{{.}}
