; An alias scope holds for one execution of its declaration, or for one call if it has none.
; RUN: opt -S -passes=loop-deletion %s | FileCheck %s --check-prefix=DELETED
; RUN: opt -S -passes=loop-unroll %s | FileCheck %s --check-prefix=DELETED
; RUN: opt -S -passes=tailcallelim %s | FileCheck %s --check-prefix=RECURSION
; RUN: opt -S -passes=always-inline %s | FileCheck %s --check-prefix=INLINED

; DELETED-LABEL: @used_behind_loop(
; DELETED-NOT: {{!alias.scope|!noalias}}
; DELETED: ret i32
define i32 @used_behind_loop(ptr %p, ptr %q) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %out
out:
  store i32 1, ptr %p, !alias.scope !2
  %x = load i32, ptr %q, !noalias !2
  ret i32 %x
}

; RECURSION-LABEL: @swaps(
; RECURSION-NOT: {{!alias.scope|!noalias|call void}}
; RECURSION: ret void
define void @swaps(ptr %p, ptr %q) {
  %x = load i32, ptr %q, !noalias !4
  store i32 0, ptr %p, !alias.scope !4
  %more = icmp ne i32 %x, 0
  br i1 %more, label %again, label %out
again:
  call void @swaps(ptr %q, ptr %p)
  ret void
out:
  ret void
}

define void @copies(ptr %p, ptr %q) alwaysinline {
  %x = load i32, ptr %q, !noalias !4
  store i32 %x, ptr %p, !alias.scope !4
  ret void
}

; INLINED-LABEL: @caller(
; INLINED-NEXT: call void @llvm.experimental.noalias.scope.decl(metadata [[SCOPE:![0-9]+]])
; INLINED-NEXT: load i32, {{.*}} !noalias [[SCOPE]]
define void @caller(ptr %p, ptr %q) {
  call void @copies(ptr %p, ptr %q)
  ret void
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
!3 = distinct !{!3, !0}
!4 = !{!3}
