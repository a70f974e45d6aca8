; A pass over the module leaves no record of an instruction that it has erased.
; RUN: opt -S -verify-each -passes=attributor %s | FileCheck %s

; CHECK-LABEL: @unread(
; CHECK-NEXT: #dbg_value(i32 poison,
; CHECK-NEXT: #dbg_value(i32 %x, {{.*}}DW_OP_plus_uconst, 1
; CHECK-NEXT: ret void

@product = internal global i32 0
@next = internal global i32 0

define void @unread(i32 %x, i32 %y) !dbg !3 {
  %product = mul i32 %x, %y
  #dbg_value(i32 %product, !5, !DIExpression(), !8)
  store i32 %product, ptr @product
  %next = add i32 %x, 1
  #dbg_value(i32 %next, !6, !DIExpression(), !8)
  store i32 %next, ptr @next
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "unread.c", directory: "/")
!3 = distinct !DISubprogram(name: "unread", file: !2, type: !4, spFlags: DISPFlagDefinition, unit: !1)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "product", scope: !3, type: !7)
!6 = !DILocalVariable(name: "next", scope: !3, type: !7)
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!8 = !DILocation(line: 1, scope: !3)
