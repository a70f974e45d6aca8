; A debug record may outlive the global that it mentions.
; RUN: opt -S -passes=globaldce --dialect=7 %s | FileCheck %s --implicit-check-not=ptr

; CHECK: call void @llvm.dbg.value(metadata i8* undef,
@gone = internal global [2 x ptr] zeroinitializer

define void @f() !dbg !3 {
    #dbg_value(ptr getelementptr ([2 x ptr], ptr @gone, i64 0, i64 1), !4, !DIExpression(), !5)
  ret void, !dbg !5
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "x", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
