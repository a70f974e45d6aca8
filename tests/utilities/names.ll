; RUN: opt -S -passes=strip %s | FileCheck %s --check-prefix=STRIP
; STRIP: @0 = internal global i32 1
; STRIP: @listed = internal global
; STRIP: define i32 @visible(i32 %0, i32 %1) {
; STRIP-NOT: !dbg

; RUN: opt -S -strip-debug %s | FileCheck %s --check-prefix=DEBUG --implicit-check-not='!DI'
; RUN: opt -S -passes=strip-debug %s | FileCheck %s --check-prefix=DEBUG --implicit-check-not='!DI'
; DEBUG: define i32 @visible(i32 %named, i32 %0) {

; RUN: opt -S -passes=strip-dead-prototypes %s | FileCheck %s --check-prefix=PROTOTYPES --implicit-check-not=@unused
; PROTOTYPES: declare i32 @used

; RUN: opt -S -passes=instnamer,name-anon-globals %s | FileCheck %s --check-prefix=NAMED
; NAMED: @anon.{{[0-9a-f]+}}.0 = private global i32 3
; NAMED: (i32 %named, i32 %arg)
; NAMED-NEXT: bb:
; NAMED-NEXT: %i = call

@hidden = internal global i32 1
@listed = internal global i32 2
@0 = private global i32 3
@llvm.used = appending global [1 x ptr] [ptr @listed], section "llvm.metadata"

declare i32 @used(i32)
declare void @unused()

define i32 @visible(i32 %named, i32) !dbg !3 {
  %2 = call i32 @used(i32 %named), !dbg !DILocation(line: 1, scope: !3)
  ret i32 %2
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
!1 = !DIFile(filename: "names.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "visible", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
