; RUN: opt -passes=dot-cfg -disable-output %s 2>&1 | FileCheck %s --check-prefix=FILES --implicit-check-not=Writing
; FILES: Writing '.choose.dot'...
; FILES: Writing '...%2Fup%20%22%0A.dot'...
; FILES: Writing '.@0.dot'...
; FILES: Writing '.0.dot'...

; RUN: FileCheck %s < .choose.dot
; CHECK: digraph "CFG for 'choose' function" {
; CHECK: Node0 [shape=record,{{.*}}label="{entry:\l|  br i1 %c, label %cases, label %done\l|{<s0>T|<s1>F}}"];
; CHECK-NEXT: Node0:s0 -> Node1;
; CHECK-NEXT: Node0:s1 -> Node2;
; CHECK-NEXT: Node1 {{.*}}|{<s0>def|<s1>-1|<s2>7}}"];
; CHECK-NEXT: Node1:s0 -> Node2;
; CHECK-NEXT: Node1:s1 -> Node1;
; CHECK-NEXT: Node1:s2 -> Node2;
; CHECK-NEXT: Node2 {{.*}}ret \{ \<2 x i8\> \} zeroinitializer\l}"];
; CHECK-NEXT: }

; RUN: FileCheck %s --check-prefix=QUOTED < '...%%2Fup%%20%%22%%0A.dot'
; QUOTED: digraph "CFG for '\"../up \\22\\0A\"' function" {
; QUOTED: label="{\"a\|b&amp;lt;\":\l|  ret void\l}"

; The graph is that of the pass's place in the pipeline, and the module stays as it is.
; RUN: opt -passes=dot-cfg-only,simplifycfg -cfg-func-name=hoos -cfg-dot-filename-prefix=only -S %s -o %t 2>&1 | count 1
; RUN: opt -passes=simplifycfg -S %s | diff - %t
; RUN: FileCheck %s --check-prefix=ONLY --implicit-check-not=br < only.choose.dot
; ONLY: label="{entry|{<s0>T|<s1>F}}"
; ONLY: label="{done}"

; RUN: not opt -passes=dot-cfg -cfg-dot-filename-prefix=missing/x -disable-output %s 2>&1 | FileCheck %s --check-prefix=FOLDER
; FOLDER: error: cannot write 'missing/x.choose.dot'
; RUN: not opt -passes='dot-cfg<heat>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=PARAMETER
; PARAMETER: unknown parameter 'heat' of 'dot-cfg'

declare void @elsewhere()

define { <2 x i8> } @choose(i1 %c, i8 %x) {
entry:
  br i1 %c, label %cases, label %done
cases:
  switch i8 %x, label %done [ i8 -1, label %cases
                              i8 7, label %done ]
done:
  ret { <2 x i8> } zeroinitializer
}

define void @"../up \22\0A"() noinline optnone {
"a|b&lt;":
  ret void
}

define void @0() {
  ret void
}

define void @"0"() {
  ret void
}
