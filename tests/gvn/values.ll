; RUN: opt -S --validate -passes='gvn' %s | FileCheck %s
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

declare void @use(i8)

define i8 @computed_on_one_path(i1 %c, i8 %x, i8 %y) {
; CHECK-LABEL: define i8 @computed_on_one_path(
; CHECK-SAME: i1 [[C:%.*]], i8 [[X:%.*]], i8 [[Y:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    br i1 [[C]], label %[[A:.*]], label %[[B:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    [[EARLY:%.*]] = mul i8 [[X]], [[Y]]
; CHECK-NEXT:    call void @use(i8 [[EARLY]])
; CHECK-NEXT:    br label %[[JOIN:.*]]
; CHECK:       [[B]]:
; CHECK-NEXT:    [[TMP0:%.*]] = mul i8 [[Y]], [[X]]
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[LATE:%.*]] = phi i8 [ [[TMP0]], %[[B]] ], [ [[EARLY]], %[[A]] ]
; CHECK-NEXT:    ret i8 [[LATE]]
;
entry:
  br i1 %c, label %a, label %b
a:
  %early = mul nsw i8 %x, %y
  call void @use(i8 %early)
  br label %join
b:
  br label %join
join:
  %late = mul i8 %y, %x
  ret i8 %late
}

define i8 @division_is_not_added_to_a_path(i1 %c, i8 %x, i8 %y) {
; CHECK-LABEL: define i8 @division_is_not_added_to_a_path(
; CHECK-SAME: i1 [[C:%.*]], i8 [[X:%.*]], i8 [[Y:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    br i1 [[C]], label %[[A:.*]], label %[[B:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    br label %[[JOIN:.*]]
; CHECK:       [[B]]:
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    call void @use(i8 0)
; CHECK-NEXT:    [[LATE:%.*]] = udiv i8 [[X]], [[Y]]
; CHECK-NEXT:    ret i8 [[LATE]]
;
entry:
  br i1 %c, label %a, label %b
a:
  %early = udiv i8 %x, %y
  br label %join
b:
  br label %join
join:
  call void @use(i8 0)
  %late = udiv i8 %x, %y
  ret i8 %late
}

define i8 @equal_variables(i8 %x, i8 %y) {
; CHECK-LABEL: define i8 @equal_variables(
; CHECK-SAME: i8 [[X:%.*]], i8 [[Y:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[SAME:%.*]] = icmp eq i8 [[X]], [[Y]]
; CHECK-NEXT:    br i1 [[SAME]], label %[[A:.*]], label %[[B:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    ret i8 0
; CHECK:       [[B]]:
; CHECK-NEXT:    ret i8 [[Y]]
;
entry:
  %same = icmp eq i8 %x, %y
  br i1 %same, label %a, label %b
a:
  %zero = sub i8 %x, %y
  ret i8 %zero
b:
  ret i8 %y
}

define ptr @equal_pointers_stay_apart(ptr %x, ptr %y) {
; CHECK-LABEL: define ptr @equal_pointers_stay_apart(
; CHECK-SAME: ptr [[X:%.*]], ptr [[Y:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[SAME:%.*]] = icmp eq ptr [[X]], [[Y]]
; CHECK-NEXT:    br i1 [[SAME]], label %[[A:.*]], label %[[B:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    ret ptr [[Y]]
; CHECK:       [[B]]:
; CHECK-NEXT:    ret ptr null
;
entry:
  %same = icmp eq ptr %x, %y
  br i1 %same, label %a, label %b
a:
  ret ptr %y
b:
  ret ptr null
}
