; A store gives memory a new type, so tags do not let it pass another store, or a load before it.
; RUN: opt -S --validate -passes=licm %s | FileCheck %s --check-prefix=LICM
; RUN: opt -S --validate -passes=loop-vectorize %s | FileCheck %s --check-prefix=VECTOR
; RUN: opt -S --validate -passes=instcombine,early-cse,dse %s | FileCheck %s --check-prefix=STORES
target triple = "x86_64-unknown-linux-gnu"

; LICM-LABEL: @other_type_last(
; LICM: store i32
; LICM: store float
; LICM: out:
; LICM-NEXT: ret void
define void @other_type_last(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %cell = getelementptr inbounds float, ptr %q, i64 %i
  %old = load i32, ptr %p, !tbaa !4
  %new = add i32 %old, 1
  store i32 %new, ptr %p, !tbaa !4
  store float 1.0, ptr %cell, !tbaa !5
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; LICM-LABEL: @own_type_last(
; LICM: out:
; LICM-NEXT: store i32
define void @own_type_last(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %cell = getelementptr inbounds float, ptr %q, i64 %i
  store float 1.0, ptr %cell, !tbaa !5
  %old = load i32, ptr %p, !tbaa !4
  %new = add i32 %old, 1
  store i32 %new, ptr %p, !tbaa !4
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; VECTOR-LABEL: @two_stores(
; VECTOR: ptrtoint
; VECTOR: store <4 x i32>
define void @two_stores(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %cell = getelementptr inbounds float, ptr %q, i64 %i
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 7, ptr %at, !tbaa !4
  store float 1.0, ptr %cell, !tbaa !5
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; VECTOR-LABEL: @load_then_store(
; VECTOR-NOT: ptrtoint
; VECTOR: store <4 x float>
define void @load_then_store(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %cell = getelementptr inbounds float, ptr %q, i64 %i
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %x = load i32, ptr %at, !tbaa !4
  %y = sitofp i32 %x to float
  store float %y, ptr %cell, !tbaa !5
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; STORES-LABEL: @same_bits_new_type(
; STORES: store i32
define void @same_bits_new_type(ptr %p) {
  %x = load i32, ptr %p, !tbaa !5
  store i32 %x, ptr %p, !tbaa !4
  ret void
}

; STORES-LABEL: @same_bits_same_type(
; STORES-NEXT: ret void
define void @same_bits_same_type(ptr %p) {
  %x = load i32, ptr %p, !tbaa !4
  store i32 %x, ptr %p, !tbaa !4
  ret void
}

!0 = !{!"types"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
