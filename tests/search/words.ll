; RUN: rm -rf %t && split-file %s %t
; RUN: cd %t

; One file gives OpenGrok's page. `refs:` matches whole identifiers in their case, also in comments.
; RUN: inbounds search refs:Node tree/list.ll | FileCheck %s --check-prefix=REFS --match-full-lines --strict-whitespace
;      REFS:Lines Matching refs:Node
; REFS-NEXT:1 %struct.Node = type { i32, %struct.Node* }
; REFS-NEXT:4 ; A Node, not a node or Nodes.
; REFS-NEXT:5 define i32 @length(%struct.Node* %head) {
;  REFS-NOT:{{.}}

; RUN: inbounds search NODES tree | FileCheck %s --check-prefix=TREE --match-full-lines
;       TREE: Lines Matching NODES
; TREE-EMPTY:
;  TREE-NEXT: tree/list.ll
;  TREE-NEXT: 4 ; A Node, not a node or Nodes.
; TREE-EMPTY:
;  TREE-NEXT: tree/c/count.c
;  TREE-NEXT: 1 int nodes(void); {{.*}} = add
;   TREE-NOT: {{.}}

; DEFINE: %{lines} = inbounds search --format=lines
; RUN: %{lines} 'defs:length OR defs:total OR defs:Node OR defs:head OR defs:next OR defs:loop OR defs:SUM OR defs:abort' tree \
; RUN:   | FileCheck %s --check-prefix=DEFS --implicit-check-not=tree
; DEFS: tree/list.ll:1:%struct.Node
; DEFS: tree/list.ll:2:@total
; DEFS: tree/list.ll:5:define
; DEFS: tree/list.ll:7:loop:
; DEFS: tree/list.ll:8:  %next =
; DEFS: tree/c/count.c:1:int

; Operators work on files, and a negated term marks no line.
; RUN: %{lines} 'nodes -path:count' tree | count 1
; RUN: %{lines} '+nodes AND NOT (refs:length OR abort)' tree | FileCheck %s --check-prefix=ONLY-C --implicit-check-not=tree
; RUN: %{lines} 'path:*.c' tree | FileCheck %s --check-prefix=ONLY-C --implicit-check-not=tree
; ONLY-C: tree/c/count.c
; RUN: %{lines} '"add nsw i32"' tree | count 1
; RUN: not %{lines} '"nsw add"' tree | count 0
; RUN: %{lines} 'refs:Node?' tree | count 1
; RUN: %{lines} 'refs:/t.*l/' tree | count 2
; RUN: inbounds search -l 'refs:*ode*' tree | count 2
; RUN: %{lines} refs:abort - < tree/list.ll | FileCheck %s --check-prefix=STDIN
; STDIN: <stdin>:3:declare

; RUN: inbounds search --format=json refs:Node tree/list.ll | FileCheck %s --check-prefix=JSON
; JSON{LITERAL}: {"lines":[{"function":null,"line":1,"matches":[[8,12],[35,39]],"text":"%struct.Node = type
; JSON-SAME: "path":"tree/list.ll"}
; RUN: %{lines} --color=always abort tree | FileCheck %s --check-prefix=COLOUR
; COLOUR: @{{.}}[1;31mabort{{.}}[0m()

; RUN: inbounds search -n 'defs:entry OR defs:1' old.ll | count 2
; RUN: not inbounds search defs:line old.ll
; RUN: inbounds search -n '!dbg' old.ll tree | FileCheck %s --check-prefix=BANG --implicit-check-not=.ll
; BANG: old.ll:6:
; RUN: head -c 9 /dev/zero > zeros && not inbounds search x zeros 2>&1 | FileCheck %s --check-prefix=BINARY
; BINARY: cannot read 'zeros': it is neither text nor bitcode

; Hidden files are skipped.
; RUN: not inbounds search secret tree
; RUN: inbounds search -q secret tree/.hidden.ll | count 0

; RUN: not inbounds search 'a AND (b' tree 2>&1 | FileCheck %s --check-prefix=OPEN
; OPEN: error: in the query, column 7: this `(` is not closed
; RUN: not inbounds search 'hist:x' tree 2>&1 | FileCheck %s --check-prefix=FIELD
; FIELD: column 1: `hist` is not a field
; RUN: not inbounds search '/a(/' tree 2>&1 | FileCheck %s --check-prefix=REGEX
; REGEX: column 1: bad regex: unclosed group
; RUN: not inbounds search abort missing tree 2>&1 | FileCheck %s --check-prefix=MISSING
; MISSING-DAG: error: cannot read 'missing'
; MISSING-DAG: 3 declare void @abort()

;--- tree/list.ll
%struct.Node = type { i32, %struct.Node* }
@total = global i32 0
declare void @abort()
; A Node, not a node or Nodes.
define i32 @length(%struct.Node* %head) {
  br label %loop
loop:
  %next = add nsw i32 %missing, @total this does not parse
}
;--- tree/.hidden.ll
; secret
;--- tree/c/count.c
int nodes(void); // [[SUM:%.*]] = add
;--- old.ll
define void @f() {
; A comment that ends as a list does,
entry:
  br label %1
; <label>:1
  ret void, !dbg !DILocation(
    line: 1)
}
