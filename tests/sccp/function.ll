; RUN: opt -S --validate -passes='sccp' %s | FileCheck %s
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

define i8 @constant_round_a_loop(i1 %more) {
; CHECK-LABEL: define i8 @constant_round_a_loop(
; CHECK-SAME: i1 [[MORE:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    br label %[[LOOP:.*]]
; CHECK:       [[LOOP]]:
; CHECK-NEXT:    br i1 [[MORE]], label %[[LOOP]], label %[[EXIT:.*]]
; CHECK:       [[EXIT]]:
; CHECK-NEXT:    ret i8 1
;
entry:
  br label %loop
loop:
  %x = phi i8 [ 1, %entry ], [ %y, %latch ]
  %odd = icmp ne i8 %x, 1
  br i1 %odd, label %never, label %latch
never:
  br label %latch
latch:
  %y = phi i8 [ 2, %never ], [ %x, %loop ]
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %y
}

define i1 @ranges(i1 %c, i8 %a) {
; CHECK-LABEL: define i1 @ranges(
; CHECK-SAME: i1 [[C:%.*]], i8 [[A:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    [[LOW:%.*]] = and i8 [[A]], 7
; CHECK-NEXT:    br i1 [[C]], label %[[OTHER:.*]], label %[[JOIN:.*]]
; CHECK:       [[OTHER]]:
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[X:%.*]] = phi i8 [ [[LOW]], %[[ENTRY]] ], [ 20, %[[OTHER]] ]
; CHECK-NEXT:    [[SMALLER:%.*]] = icmp ult i8 [[X]], 20
; CHECK-NEXT:    [[R:%.*]] = and i1 true, [[SMALLER]]
; CHECK-NEXT:    ret i1 [[R]]
;
entry:
  %low = and i8 %a, 7
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %x = phi i8 [ %low, %entry ], [ 20, %other ]
  %small = icmp ult i8 %x, 21
  %smaller = icmp ult i8 %x, 20
  %r = and i1 %small, %smaller
  ret i1 %r
}
