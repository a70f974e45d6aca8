; RUN: opt -disable-output --validate '-passes=print<loops>' %s 2>&1 | FileCheck %s
; RUN: not opt -disable-output '-passes=print<lops>' %s 2>&1 | FileCheck --check-prefix=TYPO %s
; TYPO: unknown pass name 'print<lops>'; did you mean 'print<loops>'?

; CHECK-LABEL: Loop info for function 'nest':
; CHECK-NEXT: Loop at depth 1 containing: %outer<header>,%inner,%latch<latch><exiting>
; CHECK-NEXT: Loop at depth 2 containing: %inner<header><latch><exiting>
define void @nest(i1 %a, i1 %b) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  br i1 %a, label %inner, label %latch
latch:
  br i1 %b, label %outer, label %out
out:
  ret void
}

; CHECK-NEXT: Loop info for function 'two_ways_in':
; CHECK-NOT: Loop at
define void @two_ways_in(i1 %a) {
entry:
  br i1 %a, label %left, label %right
left:
  br label %right
right:
  br label %left
}
