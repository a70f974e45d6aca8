; A debugger sees the counter from the top of each iteration on, and no stale one in a vector loop.
; RUN: opt -S -passes=loop-rotate,indvars %s | FileCheck %s
; RUN: opt -S -passes=loop-rotate,indvars,loop-vectorize %s | FileCheck %s --check-prefix=VECTOR

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; CHECK: body:
; CHECK-NEXT: %[[WIDE:.*]] = phi i64
; CHECK-NEXT: #dbg_value(i64 %[[WIDE]],
; VECTOR: #dbg_value(i32 poison,
; VECTOR: vector.body:
define void @clear(ptr %p, i32 %n) !dbg !3 {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
    #dbg_value(i32 %i, !4, !DIExpression(), !5)
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %out
body:
  %index = sext i32 %i to i64
  %at = getelementptr inbounds i32, ptr %p, i64 %index
  store i32 7, ptr %at, !dbg !5
  %next = add nsw i32 %i, 1
  br label %loop
out:
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "clear.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "clear", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "i", scope: !3, type: !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed))
!5 = !DILocation(line: 2, scope: !3)
