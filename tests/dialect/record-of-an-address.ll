; An address that gets one more index for the sake of typed pointers takes its debug records along.
; RUN: opt -passes=instcombine %s | llvm-dis | FileCheck %s
; RUN: opt -S -passes=instcombine %s | FileCheck %s

; CHECK: [[FIELD:%.*]] = getelementptr {{.*}}, i32 1, i32 0
; CHECK: call void @llvm.dbg.declare(metadata i64* [[FIELD]],
define void @f({i64, {i64, i8*}}* %s) !dbg !3 {
  %a = getelementptr inbounds {i64, {i64, i8*}}, {i64, {i64, i8*}}* %s, i32 0, i32 1
  call void @llvm.dbg.declare(metadata {i64, i8*}* %a, metadata !4, metadata !DIExpression()), !dbg !5
  %b = getelementptr inbounds {i64, i8*}, {i64, i8*}* %a, i32 0, i32 0
  store i64 88, i64* %b
  ret void
}
declare void @llvm.dbg.declare(metadata, metadata, metadata)
!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = distinct !DISubprogram(name: "f", unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "v", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
