; RUN: opt -S --validate -passes='gvn' %s | FileCheck %s
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

declare void @clobber()
declare void @keep(ptr)

define i32 @stored_on_both_paths(i1 %c, ptr %p, i32 %x) {
; CHECK-LABEL: define i32 @stored_on_both_paths(
; CHECK-SAME: i1 [[C:%.*]], ptr [[P:%.*]], i32 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    br i1 [[C]], label %[[A:.*]], label %[[B:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    store i32 1, ptr [[P]], align 4
; CHECK-NEXT:    br label %[[JOIN:.*]]
; CHECK:       [[B]]:
; CHECK-NEXT:    store i32 [[X]], ptr [[P]], align 4
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[V:%.*]] = phi i32 [ [[X]], %[[B]] ], [ 1, %[[A]] ]
; CHECK-NEXT:    ret i32 [[V]]
;
entry:
  br i1 %c, label %a, label %b
a:
  store i32 1, ptr %p
  br label %join
b:
  store i32 %x, ptr %p
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @moves_to_the_clobbering_path(i1 %c, ptr %p) {
; CHECK-LABEL: define i32 @moves_to_the_clobbering_path(
; CHECK-SAME: i1 [[C:%.*]], ptr [[P:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    store i32 1, ptr [[P]], align 4
; CHECK-NEXT:    br i1 [[C]], label %[[A:.*]], label %[[JOIN:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    call void @clobber()
; CHECK-NEXT:    [[V_PRE:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[V:%.*]] = phi i32 [ [[V_PRE]], %[[A]] ], [ 1, %[[ENTRY]] ]
; CHECK-NEXT:    ret i32 [[V]]
;
entry:
  store i32 1, ptr %p
  br i1 %c, label %a, label %join
a:
  call void @clobber()
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @stays_below_a_call_that_may_not_return(i1 %c, ptr %p) {
; CHECK-LABEL: define i32 @stays_below_a_call_that_may_not_return(
; CHECK-SAME: i1 [[C:%.*]], ptr [[P:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    br i1 [[C]], label %[[A:.*]], label %[[JOIN:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    store i32 1, ptr [[P]], align 4
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    call void @clobber() #[[ATTR1:[0-9]+]]
; CHECK-NEXT:    [[V:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    ret i32 [[V]]
;
entry:
  br i1 %c, label %a, label %join
a:
  store i32 1, ptr %p
  br label %join
join:
  call void @clobber() memory(none)
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @through_a_phi_of_addresses(i1 %c, ptr noalias %p, ptr noalias %q) {
; CHECK-LABEL: define i32 @through_a_phi_of_addresses(
; CHECK-SAME: i1 [[C:%.*]], ptr noalias [[P:%.*]], ptr noalias [[Q:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    store i32 1, ptr [[P]], align 4
; CHECK-NEXT:    store i32 2, ptr [[Q]], align 4
; CHECK-NEXT:    br i1 [[C]], label %[[A:.*]], label %[[JOIN:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[V:%.*]] = phi i32 [ 2, %[[A]] ], [ 1, %[[ENTRY]] ]
; CHECK-NEXT:    ret i32 [[V]]
;
entry:
  store i32 1, ptr %p
  store i32 2, ptr %q
  br i1 %c, label %a, label %join
a:
  br label %join
join:
  %r = phi ptr [ %p, %entry ], [ %q, %a ]
  %v = load i32, ptr %r
  ret i32 %v
}

define void @carried_round_a_loop(ptr %a) {
; CHECK-LABEL: define void @carried_round_a_loop(
; CHECK-SAME: ptr [[A:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    [[V_PRE:%.*]] = load i8, ptr [[A]], align 1
; CHECK-NEXT:    br label %[[LOOP:.*]]
; CHECK:       [[LOOP]]:
; CHECK-NEXT:    [[V:%.*]] = phi i8 [ [[W:%.*]], %[[LOOP]] ], [ [[V_PRE]], %[[ENTRY]] ]
; CHECK-NEXT:    [[I:%.*]] = phi i64 [ 0, %[[ENTRY]] ], [ [[NEXT:%.*]], %[[LOOP]] ]
; CHECK-NEXT:    [[NEXT]] = add i64 [[I]], 1
; CHECK-NEXT:    [[TO:%.*]] = getelementptr i8, ptr [[A]], i64 [[NEXT]]
; CHECK-NEXT:    [[W]] = add i8 [[V]], 3
; CHECK-NEXT:    store i8 [[W]], ptr [[TO]], align 1
; CHECK-NEXT:    [[MORE:%.*]] = icmp ult i64 [[NEXT]], 5
; CHECK-NEXT:    br i1 [[MORE]], label %[[LOOP]], label %[[EXIT:.*]]
; CHECK:       [[EXIT]]:
; CHECK-NEXT:    ret void
;
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %from = getelementptr i8, ptr %a, i64 %i
  %to = getelementptr i8, ptr %a, i64 %next
  %v = load i8, ptr %from
  %w = add i8 %v, 3
  store i8 %w, ptr %to
  %more = icmp ult i64 %next, 5
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i8 @part_of_a_store(ptr %p, i32 %x) {
; CHECK-LABEL: define i8 @part_of_a_store(
; CHECK-SAME: ptr [[P:%.*]], i32 [[X:%.*]]) {
; CHECK-NEXT:    store i32 [[X]], ptr [[P]], align 4
; CHECK-NEXT:    [[TMP1:%.*]] = lshr i32 [[X]], 8
; CHECK-NEXT:    [[TMP2:%.*]] = trunc i32 [[TMP1]] to i8
; CHECK-NEXT:    ret i8 [[TMP2]]
;
  store i32 %x, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  %v = load i8, ptr %q
  ret i8 %v
}

define float @part_of_a_pointer(ptr %p, ptr %x) {
; CHECK-LABEL: define float @part_of_a_pointer(
; CHECK-SAME: ptr [[P:%.*]], ptr [[X:%.*]]) {
; CHECK-NEXT:    store ptr [[X]], ptr [[P]], align 8
; CHECK-NEXT:    [[TMP1:%.*]] = ptrtoint ptr [[X]] to i64
; CHECK-NEXT:    [[TMP2:%.*]] = trunc i64 [[TMP1]] to i32
; CHECK-NEXT:    [[TMP3:%.*]] = bitcast i32 [[TMP2]] to float
; CHECK-NEXT:    ret float [[TMP3]]
;
  store ptr %x, ptr %p
  %v = load float, ptr %p
  ret float %v
}

; The wide load is poison if any of its bytes is.
define i8 @not_part_of_a_load(ptr %p, ptr noalias %out) {
; CHECK-LABEL: define i8 @not_part_of_a_load(
; CHECK-SAME: ptr [[P:%.*]], ptr noalias [[OUT:%.*]]) {
; CHECK-NEXT:    [[WIDE:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    store i32 [[WIDE]], ptr [[OUT]], align 4
; CHECK-NEXT:    [[V:%.*]] = load i8, ptr [[P]], align 1
; CHECK-NEXT:    ret i8 [[V]]
;
  %wide = load i32, ptr %p
  store i32 %wide, ptr %out
  %v = load i8, ptr %p
  ret i8 %v
}

define i16 @after_memset(ptr %p) {
; CHECK-LABEL: define i16 @after_memset(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    call void @llvm.memset.p0.i64(ptr [[P]], i8 1, i64 8, i1 false)
; CHECK-NEXT:    ret i16 257
;
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 8, i1 false)
  %q = getelementptr i8, ptr %p, i64 6
  %v = load i16, ptr %q
  ret i16 %v
}

define i32 @slot_is_private_until_it_escapes() {
; CHECK-LABEL: define i32 @slot_is_private_until_it_escapes(
; CHECK-NEXT:    [[SLOT:%.*]] = alloca i32, align 4
; CHECK-NEXT:    store i32 1, ptr [[SLOT]], align 4
; CHECK-NEXT:    call void @clobber()
; CHECK-NEXT:    call void @keep(ptr [[SLOT]])
; CHECK-NEXT:    [[AFTER:%.*]] = load i32, ptr [[SLOT]], align 4
; CHECK-NEXT:    [[SUM:%.*]] = add i32 1, [[AFTER]]
; CHECK-NEXT:    ret i32 [[SUM]]
;
  %slot = alloca i32
  store i32 1, ptr %slot
  call void @clobber()
  %before = load i32, ptr %slot
  call void @keep(ptr %slot)
  %after = load i32, ptr %slot
  %sum = add i32 %before, %after
  ret i32 %sum
}

define i32 @fields_of_different_elements(ptr %p, i64 %i, i64 %j) {
; CHECK-LABEL: define i32 @fields_of_different_elements(
; CHECK-SAME: ptr [[P:%.*]], i64 [[I:%.*]], i64 [[J:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = getelementptr [2 x i32], ptr [[P]], i64 [[I]], i64 0
; CHECK-NEXT:    [[B:%.*]] = getelementptr [2 x i32], ptr [[P]], i64 [[J]], i64 1
; CHECK-NEXT:    store i32 1, ptr [[A]], align 4
; CHECK-NEXT:    store i32 2, ptr [[B]], align 4
; CHECK-NEXT:    ret i32 1
;
  %a = getelementptr [2 x i32], ptr %p, i64 %i, i64 0
  %b = getelementptr [2 x i32], ptr %p, i64 %j, i64 1
  store i32 1, ptr %a
  store i32 2, ptr %b
  %v = load i32, ptr %a
  ret i32 %v
}

define i32 @not_across_an_acquire(ptr %p, ptr noalias %flag) {
; CHECK-LABEL: define i32 @not_across_an_acquire(
; CHECK-SAME: ptr [[P:%.*]], ptr noalias [[FLAG:%.*]]) {
; CHECK-NEXT:    store i32 1, ptr [[P]], align 4
; CHECK-NEXT:    [[SEEN:%.*]] = load atomic i32, ptr [[FLAG]] acquire, align 4
; CHECK-NEXT:    [[V:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    ret i32 [[V]]
;
  store i32 1, ptr %p
  %seen = load atomic i32, ptr %flag acquire, align 4
  %v = load i32, ptr %p
  ret i32 %v
}
