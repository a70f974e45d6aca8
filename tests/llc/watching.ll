; RUN: inbounds llc -print-after-all -filter-print-funcs=sum -filetype=null %s 2>&1 | FileCheck %s --implicit-check-not=wide
; CHECK: IR Dump After prepare on sum
; CHECK: %s = add i32 %x, %y
; CHECK: IR Dump After select on sum
; CHECK: v{{[0-9]+}}:4 = add v{{[0-9]+}}:4, v{{[0-9]+}}:4{{$}}
; CHECK: IR Dump After allocate on sum
; CHECK: = add v{{[0-9]+}}:4({{%?}}r{{..}}), v{{[0-9]+}}:4({{%?}}r{{..}})
; CHECK: IR Dump After layout on sum

; RUN: inbounds llc -print-after=prepare -filetype=null %s 2>&1 | FileCheck %s --check-prefix=ONE --implicit-check-not=select
; ONE: IR Dump After prepare on wide
; ONE: call i128 @__udivti3

; RUN: inbounds llc -time-passes -filetype=null %s 2>&1 | FileCheck %s --check-prefix=TIME
; TIME-DAG: select
; TIME-DAG: allocate
; TIME-DAG: (encoding)

; Only optimized code has tail calls.
; RUN: inbounds llc -opt-bisect-limit=1 %s -o - 2>&1 | FileCheck %s --check-prefix=SOME
; SOME: BISECT: running pass (1) machine-optimizations on sum
; SOME: BISECT: NOT running pass (3) machine-optimizations on forward
; SOME: call{{q?}} sum
; RUN: inbounds llc -opt-bisect-limit=-1 %s -o - 2>&1 | FileCheck %s --check-prefix=ALL --implicit-check-not=NOT
; ALL: jmp sum

; RUN: not inbounds llc -print-after=greedy %s -o - 2>&1 | FileCheck %s --check-prefix=UNKNOWN
; UNKNOWN: prepare, select, allocate, layout

define i32 @sum(i32 %x, i32 %y) {
  %s = add i32 %x, %y
  ret i32 %s
}

define i128 @wide(i128 %x, i128 %y) {
  %q = udiv i128 %x, %y
  ret i128 %q
}

define i32 @forward(i32 %x, i32 %y) {
  %s = tail call i32 @sum(i32 %x, i32 %y)
  ret i32 %s
}
