; With -g, every loop has an !llvm.loop that holds its place in the source. That must not change the code.
; RUN: opt -S -passes=simplifycfg %s | FileCheck %s

; CHECK-LABEL: @located(
; CHECK: select i1 %first, i1 %second, i1 false
define void @located(ptr %p) !dbg !3 {
entry:
  br label %loop
loop:
  %v = load volatile i8, ptr %p
  %first = icmp ne i8 %v, 0
  br i1 %first, label %latch, label %exit
latch:
  %second = icmp ult i8 %v, 100
  br i1 %second, label %loop, label %exit, !llvm.loop !4
exit:
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "loop.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "located", file: !1, spFlags: DISPFlagDefinition, unit: !0)
!4 = distinct !{!4, !5}
!5 = !DILocation(line: 2, scope: !3)
