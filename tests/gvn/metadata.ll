; RUN: opt -S --validate -passes='gvn' %s | FileCheck %s
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

; The last load promises no range, so the first must lose its own.
define i32 @range_behind_a_replaced_load(ptr %p, ptr noalias %q, i1 %c, i1 %d) {
; CHECK-LABEL: define i32 @range_behind_a_replaced_load(
; CHECK-SAME: ptr [[P:%.*]], ptr noalias [[Q:%.*]], i1 [[C:%.*]], i1 [[D:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    br i1 [[C]], label %[[A:.*]], label %[[B:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    [[FIRST:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    store i32 [[FIRST]], ptr [[Q]], align 4
; CHECK-NEXT:    br label %[[JOIN:.*]]
; CHECK:       [[B]]:
; CHECK-NEXT:    store i32 1, ptr [[P]], align 4
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[SECOND:%.*]] = phi i32 [ 1, %[[B]] ], [ [[FIRST]], %[[A]] ]
; CHECK-NEXT:    store i32 [[SECOND]], ptr [[Q]], align 4
; CHECK-NEXT:    br i1 [[D]], label %[[OTHER:.*]], label %[[END:.*]]
; CHECK:       [[OTHER]]:
; CHECK-NEXT:    store i32 3, ptr [[P]], align 4
; CHECK-NEXT:    br label %[[END]]
; CHECK:       [[END]]:
; CHECK-NEXT:    [[LAST:%.*]] = phi i32 [ 3, %[[OTHER]] ], [ [[SECOND]], %[[JOIN]] ]
; CHECK-NEXT:    ret i32 [[LAST]]
;
entry:
  br i1 %c, label %a, label %b
a:
  %first = load i32, ptr %p, !range !0
  store i32 %first, ptr %q
  br label %join
b:
  store i32 1, ptr %p
  br label %join
join:
  %second = load i32, ptr %p, !range !0
  store i32 %second, ptr %q
  br i1 %d, label %other, label %end
other:
  store i32 3, ptr %p
  br label %end
end:
  %last = load i32, ptr %p
  ret i32 %last
}

!0 = !{i32 0, i32 2}
