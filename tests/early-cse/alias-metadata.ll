; RUN: opt -S --validate -passes=early-cse %s | FileCheck %s

; CHECK-LABEL: @other_type_changes_nothing(
; CHECK: ret i32 1
define i32 @other_type_changes_nothing(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store float 2.0, ptr %q, !tbaa !4
  %value = load i32, ptr %p, !tbaa !3
  ret i32 %value
}

; The memory may have been given another type in between.
; CHECK-LABEL: @store_that_restores_the_type_stays(
; CHECK: store float
; CHECK-NEXT: store i32 1
define void @store_that_restores_the_type_stays(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store float 2.0, ptr %q, !tbaa !4
  store i32 1, ptr %p, !tbaa !3
  ret void
}

; The store of one turn may change what the next turn loads.
; CHECK-LABEL: @scope_holds_for_one_turn(
; CHECK: %value = load
define i32 @scope_holds_for_one_turn(ptr %p, ptr %other) {
entry:
  store i32 1, ptr %p
  br label %loop
loop:
  %is.last = phi i1 [ false, %entry ], [ true, %next ]
  %q = phi ptr [ %p, %entry ], [ %other, %next ]
  call void @llvm.experimental.noalias.scope.decl(metadata !7)
  store i32 7, ptr %q, !noalias !7
  br i1 %is.last, label %done, label %next
next:
  br label %loop
done:
  %value = load i32, ptr %p, !alias.scope !7
  ret i32 %value
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = distinct !{!5}
!6 = distinct !{!6, !5}
!7 = !{!6}
