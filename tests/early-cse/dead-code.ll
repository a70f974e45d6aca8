; RUN: opt -S --validate -passes=dce %s | FileCheck %s --check-prefix=DCE
; RUN: opt -S --validate -passes=adce %s | FileCheck %s --check-prefix=ADCE

declare i1 @more()
declare i8 @may_loop(i8) memory(none) nounwind

define void @unused_counter(i8 %x) {
; DCE-LABEL: define void @unused_counter(
; DCE-SAME: i8 [[X:%.*]]) {
; DCE-NEXT:  [[ENTRY:.*]]:
; DCE-NEXT:    [[KEPT:%.*]] = call i8 @may_loop(i8 [[X]])
; DCE-NEXT:    br label %[[LOOP:.*]]
; DCE:       [[LOOP]]:
; DCE-NEXT:    [[COUNT:%.*]] = phi i8 [ 0, %[[ENTRY]] ], [ [[NEXT:%.*]], %[[LOOP]] ]
; DCE-NEXT:    [[NEXT]] = add i8 [[COUNT]], 1
; DCE-NEXT:    [[AGAIN:%.*]] = call i1 @more()
; DCE-NEXT:    br i1 [[AGAIN]], label %[[LOOP]], label %[[DONE:.*]]
; DCE:       [[DONE]]:
; DCE-NEXT:    ret void
;
; ADCE-LABEL: define void @unused_counter(
; ADCE-SAME: i8 [[X:%.*]]) {
; ADCE-NEXT:  [[ENTRY:.*:]]
; ADCE-NEXT:    [[KEPT:%.*]] = call i8 @may_loop(i8 [[X]])
; ADCE-NEXT:    br label %[[LOOP:.*]]
; ADCE:       [[LOOP]]:
; ADCE-NEXT:    [[AGAIN:%.*]] = call i1 @more()
; ADCE-NEXT:    br i1 [[AGAIN]], label %[[LOOP]], label %[[DONE:.*]]
; ADCE:       [[DONE]]:
; ADCE-NEXT:    ret void
;
entry:
  %unused = mul i8 %x, %x
  %kept = call i8 @may_loop(i8 %x)
  br label %loop
loop:
  %count = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %count, 1
  %again = call i1 @more()
  br i1 %again, label %loop, label %done
done:
  ret void
}
