; RUN: opt -S --validate -passes='dse' %s | FileCheck %s
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

declare void @may_throw() memory(none)
declare void @read(ptr captures(none)) nounwind memory(argmem: read)
declare void @free(ptr)

define void @overwritten_on_both_paths(i1 %c, ptr %p) {
; CHECK-LABEL: define void @overwritten_on_both_paths(
; CHECK-SAME: i1 [[C:%.*]], ptr [[P:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    br i1 [[C]], label %[[A:.*]], label %[[B:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    store i32 1, ptr [[P]], align 4
; CHECK-NEXT:    ret void
; CHECK:       [[B]]:
; CHECK-NEXT:    store i64 2, ptr [[P]], align 8
; CHECK-NEXT:    ret void
;
entry:
  store i32 0, ptr %p
  br i1 %c, label %a, label %b
a:
  store i32 1, ptr %p
  ret void
b:
  store i64 2, ptr %p
  ret void
}

define void @overwritten_on_one_path(i1 %c, ptr %p) {
; CHECK-LABEL: define void @overwritten_on_one_path(
; CHECK-SAME: i1 [[C:%.*]], ptr [[P:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    store i32 0, ptr [[P]], align 4
; CHECK-NEXT:    br i1 [[C]], label %[[A:.*]], label %[[B:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    store i32 1, ptr [[P]], align 4
; CHECK-NEXT:    ret void
; CHECK:       [[B]]:
; CHECK-NEXT:    ret void
;
entry:
  store i32 0, ptr %p
  br i1 %c, label %a, label %b
a:
  store i32 1, ptr %p
  ret void
b:
  ret void
}

define void @visible_while_unwinding(ptr %p) {
; CHECK-LABEL: define void @visible_while_unwinding(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    store i32 0, ptr [[P]], align 4
; CHECK-NEXT:    call void @may_throw()
; CHECK-NEXT:    store i32 1, ptr [[P]], align 4
; CHECK-NEXT:    ret void
;
  store i32 0, ptr %p
  call void @may_throw()
  store i32 1, ptr %p
  ret void
}

define void @slot_at_its_end() {
; CHECK-LABEL: define void @slot_at_its_end(
; CHECK-NEXT:    [[SLOT:%.*]] = alloca i32, align 4
; CHECK-NEXT:    store i32 0, ptr [[SLOT]], align 4
; CHECK-NEXT:    call void @read(ptr [[SLOT]])
; CHECK-NEXT:    call void @may_throw()
; CHECK-NEXT:    ret void
;
  %slot = alloca i32
  store i32 0, ptr %slot
  call void @read(ptr %slot)
  store i32 1, ptr %slot
  call void @may_throw()
  ret void
}

define void @before_free(ptr %p) {
; CHECK-LABEL: define void @before_free(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    call void @free(ptr [[P]])
; CHECK-NEXT:    ret void
;
  store i32 0, ptr %p
  call void @free(ptr %p)
  ret void
}

define void @overwritten_in_pieces(ptr %p, i16 %x, i32 %y) {
; CHECK-LABEL: define void @overwritten_in_pieces(
; CHECK-SAME: ptr [[P:%.*]], i16 [[X:%.*]], i32 [[Y:%.*]]) {
; CHECK-NEXT:    [[HIGH:%.*]] = getelementptr i8, ptr [[P]], i64 2
; CHECK-NEXT:    store i16 [[X]], ptr [[HIGH]], align 2
; CHECK-NEXT:    store i16 [[X]], ptr [[P]], align 2
; CHECK-NEXT:    ret void
;
  store i32 %y, ptr %p
  %high = getelementptr i8, ptr %p, i64 2
  store i16 %x, ptr %high
  store i16 %x, ptr %p
  ret void
}

define void @trimmed(ptr %p, i64 %x) {
; CHECK-LABEL: define void @trimmed(
; CHECK-SAME: ptr [[P:%.*]], i64 [[X:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = getelementptr inbounds i8, ptr [[P]], i64 8
; CHECK-NEXT:    call void @llvm.memset.p0.i64(ptr align 8 [[TMP1]], i8 0, i64 24, i1 false)
; CHECK-NEXT:    store i64 [[X]], ptr [[P]], align 8
; CHECK-NEXT:    ret void
;
  call void @llvm.memset.p0.i64(ptr align 8 %p, i8 0, i64 32, i1 false)
  store i64 %x, ptr %p
  ret void
}

define void @written_back(ptr %p, ptr noalias %q) {
; CHECK-LABEL: define void @written_back(
; CHECK-SAME: ptr [[P:%.*]], ptr noalias [[Q:%.*]]) {
; CHECK-NEXT:    store i32 0, ptr [[Q]], align 4
; CHECK-NEXT:    ret void
;
  %v = load i32, ptr %p
  store i32 0, ptr %q
  store i32 %v, ptr %p
  ret void
}

define void @constants_merge(ptr %p) {
; CHECK-LABEL: define void @constants_merge(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    store i32 256, ptr [[P]], align 4
; CHECK-NEXT:    ret void
;
  store i32 0, ptr %p
  %second = getelementptr i8, ptr %p, i64 1
  store i8 1, ptr %second
  ret void
}

define void @another_element_in_the_next_turn(ptr %a) {
; CHECK-LABEL: define void @another_element_in_the_next_turn(
; CHECK-SAME: ptr [[A:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    br label %[[LOOP:.*]]
; CHECK:       [[LOOP]]:
; CHECK-NEXT:    [[I:%.*]] = phi i64 [ 0, %[[ENTRY]] ], [ [[NEXT:%.*]], %[[LATCH:.*]] ]
; CHECK-NEXT:    [[AT:%.*]] = getelementptr i8, ptr [[A]], i64 [[I]]
; CHECK-NEXT:    store i8 1, ptr [[AT]], align 1
; CHECK-NEXT:    [[MORE:%.*]] = icmp ult i64 [[I]], 3
; CHECK-NEXT:    br i1 [[MORE]], label %[[LATCH]], label %[[EXIT:.*]]
; CHECK:       [[LATCH]]:
; CHECK-NEXT:    store i8 2, ptr [[AT]], align 1
; CHECK-NEXT:    [[NEXT]] = add i64 [[I]], 1
; CHECK-NEXT:    br label %[[LOOP]]
; CHECK:       [[EXIT]]:
; CHECK-NEXT:    ret void
;
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i8, ptr %a, i64 %i
  store i8 1, ptr %at
  %more = icmp ult i64 %i, 3
  br i1 %more, label %latch, label %exit
latch:
  store i8 2, ptr %at
  %next = add i64 %i, 1
  br label %loop
exit:
  ret void
}

define void @volatile_stays(ptr %p) {
; CHECK-LABEL: define void @volatile_stays(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    store volatile i32 0, ptr [[P]], align 4
; CHECK-NEXT:    store i32 1, ptr [[P]], align 4
; CHECK-NEXT:    ret void
;
  store volatile i32 0, ptr %p
  store i32 1, ptr %p
  ret void
}
