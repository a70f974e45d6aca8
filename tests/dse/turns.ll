; RUN: opt -S --validate -passes='dse' %s | FileCheck %s
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

define void @same_expression_in_the_next_turn(ptr %p) {
; CHECK-LABEL: define void @same_expression_in_the_next_turn(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    br label %[[HEAD:.*]]
; CHECK:       [[HEAD]]:
; CHECK-NEXT:    [[I:%.*]] = phi i64 [ 0, %[[ENTRY]] ], [ [[NEXT:%.*]], %[[BODY:.*]] ]
; CHECK-NEXT:    [[J:%.*]] = add i64 [[I]], 1
; CHECK-NEXT:    [[A:%.*]] = getelementptr i32, ptr [[P]], i64 [[J]]
; CHECK-NEXT:    store i32 0, ptr [[A]], align 4
; CHECK-NEXT:    [[MORE:%.*]] = icmp ult i64 [[I]], 2
; CHECK-NEXT:    br i1 [[MORE]], label %[[BODY]], label %[[EXIT:.*]]
; CHECK:       [[BODY]]:
; CHECK-NEXT:    [[NEXT]] = add i64 [[I]], 1
; CHECK-NEXT:    [[B:%.*]] = getelementptr i32, ptr [[P]], i64 [[NEXT]]
; CHECK-NEXT:    store i32 7, ptr [[B]], align 4
; CHECK-NEXT:    br label %[[HEAD]]
; CHECK:       [[EXIT]]:
; CHECK-NEXT:    ret void
;
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %j = add i64 %i, 1
  %a = getelementptr i32, ptr %p, i64 %j
  store i32 0, ptr %a
  %more = icmp ult i64 %i, 2
  br i1 %more, label %body, label %exit
body:
  %next = add i64 %i, 1
  %b = getelementptr i32, ptr %p, i64 %next
  store i32 7, ptr %b
  br label %head
exit:
  ret void
}

define void @length_of_the_next_turn(ptr %p) {
; CHECK-LABEL: define void @length_of_the_next_turn(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    br label %[[LOOP:.*]]
; CHECK:       [[LOOP]]:
; CHECK-NEXT:    [[N:%.*]] = phi i64 [ 8, %[[ENTRY]] ], [ 1, %[[LOOP]] ]
; CHECK-NEXT:    call void @llvm.memset.p0.i64(ptr [[P]], i8 1, i64 [[N]], i1 false)
; CHECK-NEXT:    [[MORE:%.*]] = icmp eq i64 [[N]], 8
; CHECK-NEXT:    br i1 [[MORE]], label %[[LOOP]], label %[[EXIT:.*]]
; CHECK:       [[EXIT]]:
; CHECK-NEXT:    call void @llvm.memset.p0.i64(ptr [[P]], i8 2, i64 [[N]], i1 false)
; CHECK-NEXT:    ret void
;
entry:
  br label %loop
loop:
  %n = phi i64 [ 8, %entry ], [ 1, %loop ]
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 %n, i1 false)
  %more = icmp eq i64 %n, 8
  br i1 %more, label %loop, label %exit
exit:
  call void @llvm.memset.p0.i64(ptr %p, i8 2, i64 %n, i1 false)
  ret void
}
