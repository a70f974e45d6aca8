; RUN: opt -S --validate -passes=lower-switch %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define i32 @classify(i8 %x) {
; CHECK-LABEL: define i32 @classify(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    br label %[[NODEBLOCK:.*]]
; CHECK:       [[NODEBLOCK]]:
; CHECK-NEXT:    [[TMP0:%.*]] = icmp slt i8 [[X]], 1
; CHECK-NEXT:    br i1 [[TMP0]], label %[[LEAFBLOCK:.*]], label %[[NODEBLOCK1:.*]]
; CHECK:       [[LEAFBLOCK]]:
; CHECK-NEXT:    [[TMP1:%.*]] = icmp eq i8 [[X]], -128
; CHECK-NEXT:    br i1 [[TMP1]], label %[[JOIN:.*]], label %[[OTHER:.*]]
; CHECK:       [[NODEBLOCK1]]:
; CHECK-NEXT:    [[TMP2:%.*]] = icmp slt i8 [[X]], 7
; CHECK-NEXT:    br i1 [[TMP2]], label %[[LEAFBLOCK2:.*]], label %[[LEAFBLOCK3:.*]]
; CHECK:       [[LEAFBLOCK2]]:
; CHECK-NEXT:    [[TMP3:%.*]] = icmp sle i8 [[X]], 3
; CHECK-NEXT:    br i1 [[TMP3]], label %[[SMALL:.*]], label %[[OTHER]]
; CHECK:       [[LEAFBLOCK3]]:
; CHECK-NEXT:    [[TMP4:%.*]] = icmp eq i8 [[X]], 7
; CHECK-NEXT:    br i1 [[TMP4]], label %[[JOIN]], label %[[OTHER]]
; CHECK:       [[SMALL]]:
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[OTHER]]:
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[CLASS:%.*]] = phi i32 [ 2, %[[SMALL]] ], [ 3, %[[OTHER]] ], [ 1, %[[LEAFBLOCK]] ], [ 1, %[[LEAFBLOCK3]] ]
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

define i32 @covers_all(i1 %x) {
; CHECK-LABEL: define i32 @covers_all(
; CHECK-SAME: i1 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    br label %[[NODEBLOCK:.*]]
; CHECK:       [[NODEBLOCK]]:
; CHECK-NEXT:    br i1 [[X]], label %[[YES:.*]], label %[[NO:.*]]
; CHECK:       [[YES]]:
; CHECK-NEXT:    ret i32 1
; CHECK:       [[NO]]:
; CHECK-NEXT:    ret i32 0
; CHECK:       [[NEVER:.*:]]
; CHECK-NEXT:    ret i32 poison
;
entry:
  switch i1 %x, label %never [ i1 true, label %yes  i1 false, label %no ]
yes:
  ret i32 1
no:
  ret i32 0
never:
  %none = phi i32 [ 2, %entry ]
  ret i32 %none
}
