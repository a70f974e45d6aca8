; RUN: opt -S --validate -passes=globaldce %s | FileCheck %s --check-prefix=DCE --implicit-check-not=dead
; RUN: opt -S --validate -passes=globalopt %s | FileCheck %s --check-prefix=OPT

$group = comdat any
; DCE: @table = internal global
; OPT: @table = internal unnamed_addr constant [2 x i8]
@table = internal global [2 x i8] c"ab"
; OPT: @counter = internal unnamed_addr global i8 0
@counter = internal global i8 0
; OPT: @handed_out = internal global i8 0
@handed_out = internal global i8 0
; OPT: @size = local_unnamed_addr global i64 12
@size = global i64 ptrtoint (ptr getelementptr (i32, ptr null, i64 3) to i64)
; DCE: @partner = linkonce_odr global
@partner = linkonce_odr global i8 0, comdat($group)
@dead_pointer = internal global ptr @dead_cycle

declare void @dead_declaration()

define internal void @dead_cycle() {
  call void @dead_declaration()
  store ptr null, ptr @dead_pointer
  ret void
}

; DCE: define linkonce_odr void @group(
define linkonce_odr void @group() comdat {
  ret void
}

define ptr @root(i1 %c) {
  %index = zext i1 %c to i64
  %entry = getelementptr i8, ptr @table, i64 %index
  %letter = load i8, ptr %entry
  store i8 %letter, ptr @counter
  call void @group()
  ret ptr @handed_out
}
