; RUN: opt -S -verify-each -passes=inline %s | opt -S 2>&1 | FileCheck %s
; CHECK-NOT: {{warning|error}}
; CHECK: #dbg_value(
; Only a debug record uses the result of the inlined invoke.
define ptr @g() {
  ret ptr null
}
define void @f() personality ptr null !dbg !3 {
  %p = invoke ptr @g() to label %ok unwind label %pad
pad:
  %l = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %l
ok:
    #dbg_value(ptr %p, !4, !DIExpression(), !5)
  ret void
}
!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = distinct !DISubprogram(name: "f", unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "v", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
