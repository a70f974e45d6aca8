; RUN: opt -S --validate -passes=break-crit-edges %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define i32 @classify(i8 %x) {
; CHECK-LABEL: define i32 @classify(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    switch i8 [[X]], label %[[ENTRY_OTHER_CRIT_EDGE4:.*]] [
; CHECK-NEXT:      i8 -128, label %[[ENTRY_JOIN_CRIT_EDGE3:.*]]
; CHECK-NEXT:      i8 1, label %[[ENTRY_SMALL_CRIT_EDGE2:.*]]
; CHECK-NEXT:      i8 2, label %[[ENTRY_SMALL_CRIT_EDGE1:.*]]
; CHECK-NEXT:      i8 3, label %[[ENTRY_SMALL_CRIT_EDGE:.*]]
; CHECK-NEXT:      i8 7, label %[[ENTRY_JOIN_CRIT_EDGE:.*]]
; CHECK-NEXT:      i8 9, label %[[ENTRY_OTHER_CRIT_EDGE:.*]]
; CHECK-NEXT:    ]
; CHECK:       [[ENTRY_OTHER_CRIT_EDGE]]:
; CHECK-NEXT:    br label %[[OTHER:.*]]
; CHECK:       [[ENTRY_JOIN_CRIT_EDGE]]:
; CHECK-NEXT:    br label %[[JOIN:.*]]
; CHECK:       [[ENTRY_SMALL_CRIT_EDGE]]:
; CHECK-NEXT:    br label %[[SMALL:.*]]
; CHECK:       [[ENTRY_SMALL_CRIT_EDGE1]]:
; CHECK-NEXT:    br label %[[SMALL]]
; CHECK:       [[ENTRY_SMALL_CRIT_EDGE2]]:
; CHECK-NEXT:    br label %[[SMALL]]
; CHECK:       [[ENTRY_JOIN_CRIT_EDGE3]]:
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[ENTRY_OTHER_CRIT_EDGE4]]:
; CHECK-NEXT:    br label %[[OTHER]]
; CHECK:       [[SMALL]]:
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[OTHER]]:
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[CLASS:%.*]] = phi i32 [ 1, %[[ENTRY_JOIN_CRIT_EDGE3]] ], [ 1, %[[ENTRY_JOIN_CRIT_EDGE]] ], [ 2, %[[SMALL]] ], [ 3, %[[OTHER]] ]
; CHECK-NEXT:    ret i32 [[CLASS]]
;
entry:
  switch i8 %x, label %other [
    i8 -128, label %join
    i8 1, label %small
    i8 2, label %small
    i8 3, label %small
    i8 7, label %join
    i8 9, label %other
  ]
small:
  br label %join
other:
  br label %join
join:
  %class = phi i32 [ 1, %entry ], [ 1, %entry ], [ 2, %small ], [ 3, %other ]
  ret i32 %class
}
