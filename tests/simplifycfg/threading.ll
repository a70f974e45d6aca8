; RUN: opt -S --validate -passes='jump-threading' %s | FileCheck %s
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

declare void @use(i8)
declare void @once() noduplicate

define i8 @copies_the_block(i1 %c, i8 %x) {
; CHECK-LABEL: define i8 @copies_the_block(
; CHECK-SAME: i1 [[C:%.*]], i8 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    br i1 [[C]], label %[[A:.*]], label %[[JOIN:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    call void @use(i8 0)
; CHECK-NEXT:    br label %[[YES:.*]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[SUM:%.*]] = add i8 [[X]], [[X]]
; CHECK-NEXT:    [[ZERO:%.*]] = icmp eq i8 [[X]], 0
; CHECK-NEXT:    br i1 [[ZERO]], label %[[YES]], label %[[NO:.*]]
; CHECK:       [[YES]]:
; CHECK-NEXT:    [[SUM1:%.*]] = phi i8 [ [[X]], %[[A]] ], [ [[SUM]], %[[JOIN]] ]
; CHECK-NEXT:    call void @use(i8 [[SUM1]])
; CHECK-NEXT:    ret i8 [[SUM1]]
; CHECK:       [[NO]]:
; CHECK-NEXT:    ret i8 1
;
entry:
  br i1 %c, label %a, label %join
a:
  call void @use(i8 0)
  br label %join
join:
  %p = phi i8 [ 0, %a ], [ %x, %entry ]
  %sum = add i8 %p, %x
  %zero = icmp eq i8 %p, 0
  br i1 %zero, label %yes, label %no
yes:
  call void @use(i8 %sum)
  ret i8 %sum
no:
  ret i8 1
}

define i8 @by_an_earlier_test(i8 %x) {
; CHECK-LABEL: define i8 @by_an_earlier_test(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[SMALL:%.*]] = icmp ult i8 [[X]], 5
; CHECK-NEXT:    br i1 [[SMALL]], label %[[A:.*]], label %[[JOIN:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    call void @use(i8 0)
; CHECK-NEXT:    call void @use(i8 1)
; CHECK-NEXT:    br label %[[NO:.*]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    call void @use(i8 1)
; CHECK-NEXT:    [[LARGE:%.*]] = icmp ugt i8 [[X]], 9
; CHECK-NEXT:    br i1 [[LARGE]], label %[[YES:.*]], label %[[NO]]
; CHECK:       [[YES]]:
; CHECK-NEXT:    ret i8 1
; CHECK:       [[NO]]:
; CHECK-NEXT:    ret i8 2
;
entry:
  %small = icmp ult i8 %x, 5
  br i1 %small, label %a, label %join
a:
  call void @use(i8 0)
  br label %join
join:
  call void @use(i8 1)
  %large = icmp ugt i8 %x, 9
  br i1 %large, label %yes, label %no
yes:
  ret i8 1
no:
  ret i8 2
}

define i8 @no_copy_of_a_unique_call(i1 %c, i1 %d) {
; CHECK-LABEL: define i8 @no_copy_of_a_unique_call(
; CHECK-SAME: i1 [[C:%.*]], i1 [[D:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    br i1 [[C]], label %[[A:.*]], label %[[JOIN:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    call void @use(i8 0)
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[P:%.*]] = phi i1 [ true, %[[A]] ], [ [[D]], %[[ENTRY]] ]
; CHECK-NEXT:    call void @once()
; CHECK-NEXT:    br i1 [[P]], label %[[YES:.*]], label %[[NO:.*]]
; CHECK:       [[YES]]:
; CHECK-NEXT:    ret i8 1
; CHECK:       [[NO]]:
; CHECK-NEXT:    ret i8 2
;
entry:
  br i1 %c, label %a, label %join
a:
  call void @use(i8 0)
  br label %join
join:
  %p = phi i1 [ true, %a ], [ %d, %entry ]
  call void @once()
  br i1 %p, label %yes, label %no
yes:
  ret i8 1
no:
  ret i8 2
}

define void @not_through_a_loop_header(i1 %d) {
; CHECK-LABEL: define void @not_through_a_loop_header(
; CHECK-SAME: i1 [[D:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    br label %[[HEAD:.*]]
; CHECK:       [[HEAD]]:
; CHECK-NEXT:    [[P:%.*]] = phi i1 [ true, %[[ENTRY]] ], [ [[D]], %[[BODY:.*]] ]
; CHECK-NEXT:    call void @use(i8 0)
; CHECK-NEXT:    br i1 [[P]], label %[[BODY]], label %[[EXIT:.*]]
; CHECK:       [[BODY]]:
; CHECK-NEXT:    call void @use(i8 1)
; CHECK-NEXT:    br label %[[HEAD]]
; CHECK:       [[EXIT]]:
; CHECK-NEXT:    ret void
;
entry:
  br label %head
head:
  %p = phi i1 [ true, %entry ], [ %d, %body ]
  call void @use(i8 0)
  br i1 %p, label %body, label %exit
body:
  call void @use(i8 1)
  br label %head
exit:
  ret void
}
