; RUN: opt -S --validate -passes=instcombine %s | FileCheck %s

target datalayout = "e-p:64:64-i64:64-n8:16:32:64"
declare void @use(ptr)

define ptr @constant_steps_merge(ptr %p) {
; CHECK-LABEL: define ptr @constant_steps_merge(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[B:%.*]] = getelementptr inbounds nuw i8, ptr [[P]], i64 18
; CHECK-NEXT:    ret ptr [[B]]
;
  %a = getelementptr inbounds i32, ptr %p, i64 3
  %b = getelementptr inbounds { i8, i16 }, ptr %a, i64 1, i32 1
  ret ptr %b
}

define ptr @flags_of_one_step_are_lost(ptr %p) {
; CHECK-LABEL: define ptr @flags_of_one_step_are_lost(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[B:%.*]] = getelementptr i8, ptr [[P]], i64 7
; CHECK-NEXT:    ret ptr [[B]]
;
  %a = getelementptr i8, ptr %p, i64 3
  %b = getelementptr inbounds i8, ptr %a, i64 4
  ret ptr %b
}

define i1 @compared_by_offsets(ptr %p, i64 %i, i64 %j) {
; CHECK-LABEL: define i1 @compared_by_offsets(
; CHECK-SAME: ptr [[P:%.*]], i64 [[I:%.*]], i64 [[J:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = icmp slt i64 [[I]], [[J]]
; CHECK-NEXT:    ret i1 [[R]]
;
  %a = getelementptr inbounds i32, ptr %p, i64 %i
  %b = getelementptr inbounds i32, ptr %p, i64 %j
  %r = icmp ult ptr %a, %b
  ret i1 %r
}

define i1 @steps_may_wrap(ptr %p, i64 %i) {
; CHECK-LABEL: define i1 @steps_may_wrap(
; CHECK-SAME: ptr [[P:%.*]], i64 [[I:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = getelementptr i32, ptr [[P]], i64 [[I]]
; CHECK-NEXT:    [[R:%.*]] = icmp ult ptr [[A]], [[P]]
; CHECK-NEXT:    ret i1 [[R]]
;
  %a = getelementptr i32, ptr %p, i64 %i
  %r = icmp ult ptr %a, %p
  ret i1 %r
}

define i64 @difference(ptr %p, i64 %i) {
; CHECK-LABEL: define i64 @difference(
; CHECK-SAME: ptr [[P:%.*]], i64 [[I:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = shl nsw i64 [[I]], 2
; CHECK-NEXT:    ret i64 [[TMP1]]
;
  %a = getelementptr inbounds i32, ptr %p, i64 %i
  %x = ptrtoint ptr %a to i64
  %y = ptrtoint ptr %p to i64
  %r = sub i64 %x, %y
  ret i64 %r
}

define ptr @phi_of_steps(i1 %c, ptr %p, i64 %i, i64 %j) {
; CHECK-LABEL: define ptr @phi_of_steps(
; CHECK-SAME: i1 [[C:%.*]], ptr [[P:%.*]], i64 [[I:%.*]], i64 [[J:%.*]]) {
; CHECK-NEXT:    br i1 [[C]], label %[[LEFT:.*]], label %[[RIGHT:.*]]
; CHECK:       [[LEFT]]:
; CHECK-NEXT:    [[A:%.*]] = getelementptr inbounds i32, ptr [[P]], i64 [[I]]
; CHECK-NEXT:    call void @use(ptr [[A]])
; CHECK-NEXT:    br label %[[JOIN:.*]]
; CHECK:       [[RIGHT]]:
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[TMP1:%.*]] = phi i64 [ [[I]], %[[LEFT]] ], [ [[J]], %[[RIGHT]] ]
; CHECK-NEXT:    [[TMP2:%.*]] = getelementptr i32, ptr [[P]], i64 [[TMP1]]
; CHECK-NEXT:    [[R:%.*]] = getelementptr i8, ptr [[TMP2]], i64 2
; CHECK-NEXT:    ret ptr [[R]]
;
  br i1 %c, label %left, label %right
left:
  %a = getelementptr inbounds i32, ptr %p, i64 %i
  call void @use(ptr %a)
  br label %join
right:
  %b = getelementptr i32, ptr %p, i64 %j
  br label %join
join:
  %m = phi ptr [ %a, %left ], [ %b, %right ]
  %r = getelementptr i8, ptr %m, i64 2
  ret ptr %r
}

define ptr @old_phi_would_stay(i1 %c, ptr %p, i64 %i, i64 %j) {
; CHECK-LABEL: define ptr @old_phi_would_stay(
; CHECK-SAME: i1 [[C:%.*]], ptr [[P:%.*]], i64 [[I:%.*]], i64 [[J:%.*]]) {
; CHECK-NEXT:    br i1 [[C]], label %[[LEFT:.*]], label %[[RIGHT:.*]]
; CHECK:       [[LEFT]]:
; CHECK-NEXT:    [[A:%.*]] = getelementptr i32, ptr [[P]], i64 [[I]]
; CHECK-NEXT:    call void @use(ptr [[A]])
; CHECK-NEXT:    br label %[[JOIN:.*]]
; CHECK:       [[RIGHT]]:
; CHECK-NEXT:    [[B:%.*]] = getelementptr i32, ptr [[P]], i64 [[J]]
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[M:%.*]] = phi ptr [ [[A]], %[[LEFT]] ], [ [[B]], %[[RIGHT]] ]
; CHECK-NEXT:    call void @use(ptr [[M]])
; CHECK-NEXT:    [[R:%.*]] = getelementptr i8, ptr [[M]], i64 2
; CHECK-NEXT:    ret ptr [[R]]
;
  br i1 %c, label %left, label %right
left:
  %a = getelementptr i32, ptr %p, i64 %i
  call void @use(ptr %a)
  br label %join
right:
  %b = getelementptr i32, ptr %p, i64 %j
  br label %join
join:
  %m = phi ptr [ %a, %left ], [ %b, %right ]
  call void @use(ptr %m)
  %r = getelementptr i8, ptr %m, i64 2
  ret ptr %r
}

define ptr @constants_meet_around_a_variable(ptr %p, i64 %i) {
; CHECK-LABEL: define ptr @constants_meet_around_a_variable(
; CHECK-SAME: ptr [[P:%.*]], i64 [[I:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = getelementptr i32, ptr [[P]], i64 [[I]]
; CHECK-NEXT:    [[C:%.*]] = getelementptr i8, ptr [[TMP1]], i64 16
; CHECK-NEXT:    ret ptr [[C]]
;
  %a = getelementptr inbounds i8, ptr %p, i64 4
  %b = getelementptr inbounds i32, ptr %a, i64 %i
  %c = getelementptr inbounds i8, ptr %b, i64 12
  ret ptr %c
}

define ptr @constant_leaves_the_index(ptr %p, i32 %i) {
; CHECK-LABEL: define ptr @constant_leaves_the_index(
; CHECK-SAME: ptr [[P:%.*]], i32 [[I:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = sext i32 [[I]] to i64
; CHECK-NEXT:    [[TMP2:%.*]] = getelementptr i32, ptr [[P]], i64 [[TMP1]]
; CHECK-NEXT:    [[Q:%.*]] = getelementptr i8, ptr [[TMP2]], i64 -4
; CHECK-NEXT:    ret ptr [[Q]]
;
  %sum = add nsw i32 %i, -1
  %wide = sext i32 %sum to i64
  %q = getelementptr inbounds i32, ptr %p, i64 %wide
  ret ptr %q
}

define ptr @but_not_one_that_may_wrap(ptr %p, i32 %i) {
; CHECK-LABEL: define ptr @but_not_one_that_may_wrap(
; CHECK-SAME: ptr [[P:%.*]], i32 [[I:%.*]]) {
; CHECK-NEXT:    [[SUM:%.*]] = add i32 [[I]], -1
; CHECK-NEXT:    [[WIDE:%.*]] = sext i32 [[SUM]] to i64
; CHECK-NEXT:    [[Q:%.*]] = getelementptr inbounds i32, ptr [[P]], i64 [[WIDE]]
; CHECK-NEXT:    ret ptr [[Q]]
;
  %sum = add i32 %i, -1
  %wide = sext i32 %sum to i64
  %q = getelementptr inbounds i32, ptr %p, i64 %wide
  ret ptr %q
}
