; RUN: opt -S --validate -passes=mergereturn %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define i32 @two(i1 %c) {
; CHECK-LABEL: define i32 @two(
; CHECK-SAME: i1 [[C:%.*]]) {
; CHECK-NEXT:    br i1 [[C]], label %[[A:.*]], label %[[B:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    br label %[[UNIFIEDRETURNBLOCK:.*]]
; CHECK:       [[B]]:
; CHECK-NEXT:    br label %[[UNIFIEDRETURNBLOCK]]
; CHECK:       [[UNIFIEDRETURNBLOCK]]:
; CHECK-NEXT:    [[UNIFIEDRETVAL:%.*]] = phi i32 [ 1, %[[A]] ], [ 2, %[[B]] ]
; CHECK-NEXT:    ret i32 [[UNIFIEDRETVAL]]
;
  br i1 %c, label %a, label %b
a:
  ret i32 1
b:
  ret i32 2
}

define i32 @tail_call_stays(i1 %c) {
; CHECK-LABEL: define i32 @tail_call_stays(
; CHECK-SAME: i1 [[C:%.*]]) {
; CHECK-NEXT:    br i1 [[C]], label %[[A:.*]], label %[[B:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    [[R:%.*]] = musttail call i32 @two(i1 [[C]])
; CHECK-NEXT:    ret i32 [[R]]
; CHECK:       [[B]]:
; CHECK-NEXT:    ret i32 2
;
  br i1 %c, label %a, label %b
a:
  %r = musttail call i32 @two(i1 %c)
  ret i32 %r
b:
  ret i32 2
}
