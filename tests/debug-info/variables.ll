; RUN: opt -S --validate -O2 %s | FileCheck %s

; The struct's fields become fragments, the erased sum is computed by the debugger, and the inlined frame is kept.
; CHECK-LABEL: define i32 @outer(
; CHECK: #dbg_value(i32 %x, [[PAIR:![0-9]+]], !DIExpression(DW_OP_LLVM_fragment, 0, 32)
; CHECK: #dbg_value(i32 %x, [[PAIR]], !DIExpression(DW_OP_plus_uconst, 5, DW_OP_stack_value, DW_OP_LLVM_fragment, 32, 32)
; CHECK: #dbg_value(i32 %x, [[N:![0-9]+]], !DIExpression()
; CHECK: mul i32 %x, %x, !dbg [[SQUARE:![0-9]+]]
; CHECK-DAG: [[PAIR]] = !DILocalVariable(name: "pair"
; CHECK-DAG: [[N]] = !DILocalVariable(name: "n"
; CHECK-DAG: [[SQUARE]] = !DILocation(line: 2, scope: {{![0-9]+}}, inlinedAt: [[CALL:![0-9]+]])
; CHECK-DAG: [[CALL]] = distinct !DILocation(line: 7,

define internal i32 @square(i32 %n) !dbg !10 {
  %slot = alloca i32
    #dbg_declare(ptr %slot, !11, !DIExpression(), !12)
  store i32 %n, ptr %slot
  %value = load i32, ptr %slot, !dbg !12
  %product = mul i32 %value, %value, !dbg !12
  ret i32 %product, !dbg !12
}

define i32 @outer(i32 %x) !dbg !20 {
  %pair = alloca { i32, i32 }
    #dbg_declare(ptr %pair, !21, !DIExpression(), !22)
  store i32 %x, ptr %pair, !dbg !22
  %second = getelementptr i8, ptr %pair, i64 4
  %sum = add i32 %x, 5, !dbg !22
  store i32 %sum, ptr %second, !dbg !22
  %first = load i32, ptr %pair, !dbg !23
  %result = call i32 @square(i32 %first), !dbg !23
  ret i32 %result, !dbg !23
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "square.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!4 = !DISubroutineType(types: !{!3, !3})
!5 = !DICompositeType(tag: DW_TAG_structure_type, name: "Pair", size: 64)
!10 = distinct !DISubprogram(name: "square", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!11 = !DILocalVariable(name: "n", arg: 1, scope: !10, type: !3)
!12 = !DILocation(line: 2, scope: !10)
!20 = distinct !DISubprogram(name: "outer", file: !1, line: 5, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!21 = !DILocalVariable(name: "pair", scope: !20, type: !5)
!22 = !DILocation(line: 6, scope: !20)
!23 = !DILocation(line: 7, scope: !20)
