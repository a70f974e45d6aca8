; A search by words reads bitcode as its text, with an index too.
; RUN: rm -rf %t && mkdir -p %t/tree && cd %t && llvm-as %s -o tree/a.bc
; RUN: inbounds search -n defs:halve tree | FileCheck %s
; RUN: inbounds search -n defs:halve tree/a.bc | FileCheck %s
; RUN: head -c 40 tree/a.bc > tree/cut.bc
; RUN: env XDG_CACHE_HOME=%t/cache inbounds index tree
; RUN: env XDG_CACHE_HOME=%t/cache inbounds search -n defs:halve tree 2>&1 | FileCheck %s --check-prefixes=CHECK,CUT
; CHECK: tree/a.bc:4:define i1 @halve(
; CUT: left out as not valid IR: 1

; Any opcode may stand alone, and `...` for its last operands.
; RUN: inbounds search -n --pattern lshr tree/a.bc | count 1
; RUN: inbounds search -n --pattern icmp tree/a.bc | count 1
; RUN: inbounds search -n --pattern zext tree/a.bc | count 1
; RUN: inbounds search -n --pattern 'lshr (zext), ...' tree/a.bc | count 1
; RUN: not inbounds search --pattern add tree/a.bc 2>&1 | count 0

define i1 @halve(i8 %x) {
  %wide = zext i8 %x to i32
  %half = lshr i32 %wide, 1
  %is_small = icmp ult i32 %half, 9
  ret i1 %is_small
}
