; Checked arithmetic, masked accesses, barriers and the stack.
; RUN: opt -S --validate -passes=instcombine %s | FileCheck %s
declare void @use(ptr)

define i1 @flag_alone(i8 %x) {
; CHECK-LABEL: define i1 @flag_alone(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = icmp ugt i8 [[X]], 25
; CHECK-NEXT:    ret i1 [[TMP1]]
;
  %p = call { i8, i1 } @llvm.umul.with.overflow.i8(i8 %x, i8 10)
  %o = extractvalue { i8, i1 } %p, 1
  ret i1 %o
}

define i8 @both_parts_see_one_value(i8 %x) {
; CHECK-LABEL: define i8 @both_parts_see_one_value(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = freeze i8 [[X]]
; CHECK-NEXT:    [[TMP2:%.*]] = shl i8 [[TMP1]], 2
; CHECK-NEXT:    [[TMP3:%.*]] = icmp ugt i8 [[TMP1]], 63
; CHECK-NEXT:    [[R:%.*]] = select i1 [[TMP3]], i8 1, i8 [[TMP2]]
; CHECK-NEXT:    ret i8 [[R]]
;
  %p = call { i8, i1 } @llvm.umul.with.overflow.i8(i8 %x, i8 4)
  %v = extractvalue { i8, i1 } %p, 0
  %o = extractvalue { i8, i1 } %p, 1
  %r = select i1 %o, i8 1, i8 %v
  ret i8 %r
}

define i1 @sum_below_its_term(i8 %x, i8 %y) {
; CHECK-LABEL: define i1 @sum_below_its_term(
; CHECK-SAME: i8 [[X:%.*]], i8 [[Y:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = xor i8 [[Y]], -1
; CHECK-NEXT:    [[R:%.*]] = icmp ugt i8 [[X]], [[TMP1]]
; CHECK-NEXT:    ret i1 [[R]]
;
  %p = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %x, i8 %y)
  %v = extractvalue { i8, i1 } %p, 0
  %r = icmp ult i8 %v, %y
  ret i1 %r
}

define <2 x i32> @all_lanes(ptr %p) {
; CHECK-LABEL: define <2 x i32> @all_lanes(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = load <2 x i32>, ptr [[P]], align 4
; CHECK-NEXT:    ret <2 x i32> [[R]]
;
  %r = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 4 %p, <2 x i1> splat (i1 true), <2 x i32> zeroinitializer)
  ret <2 x i32> %r
}

define void @no_lanes(ptr %p, <2 x i32> %v) {
; CHECK-LABEL: define void @no_lanes(
; CHECK-SAME: ptr [[P:%.*]], <2 x i32> [[V:%.*]]) {
; CHECK-NEXT:    ret void
;
  call void @llvm.masked.store.v2i32.p0(<2 x i32> %v, ptr align 4 %p, <2 x i1> zeroinitializer)
  ret void
}

define ptr @two_barriers(ptr %p) {
; CHECK-LABEL: define ptr @two_barriers(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[B:%.*]] = call ptr @llvm.strip.invariant.group.p0(ptr [[P]])
; CHECK-NEXT:    ret ptr [[B]]
;
  %a = call ptr @llvm.launder.invariant.group.p0(ptr %p)
  %b = call ptr @llvm.strip.invariant.group.p0(ptr %a)
  ret ptr %b
}

define ptr @two_masks(ptr %p) {
; CHECK-LABEL: define ptr @two_masks(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[B:%.*]] = call ptr @llvm.ptrmask.p0.i64(ptr [[P]], i64 -16)
; CHECK-NEXT:    ret ptr [[B]]
;
  %a = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -4)
  %b = call ptr @llvm.ptrmask.p0.i64(ptr %a, i64 -16)
  ret ptr %b
}

define void @stack_restored_by_return(i32 %n) {
; CHECK-LABEL: define void @stack_restored_by_return(
; CHECK-SAME: i32 [[N:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = alloca i8, i32 [[N]], align 1
; CHECK-NEXT:    call void @use(ptr [[A]])
; CHECK-NEXT:    ret void
;
  %s = call ptr @llvm.stacksave.p0()
  %a = alloca i8, i32 %n
  call void @use(ptr %a)
  call void @llvm.stackrestore.p0(ptr %s)
  ret void
}

define void @stack_restored_for_a_call(i32 %n) {
; CHECK-LABEL: define void @stack_restored_for_a_call(
; CHECK-SAME: i32 [[N:%.*]]) {
; CHECK-NEXT:    [[S:%.*]] = call ptr @llvm.stacksave.p0()
; CHECK-NEXT:    [[A:%.*]] = alloca i8, i32 [[N]], align 1
; CHECK-NEXT:    call void @use(ptr [[A]])
; CHECK-NEXT:    call void @llvm.stackrestore.p0(ptr [[S]])
; CHECK-NEXT:    call void @use(ptr null)
; CHECK-NEXT:    ret void
;
  %s = call ptr @llvm.stacksave.p0()
  %a = alloca i8, i32 %n
  call void @use(ptr %a)
  call void @llvm.stackrestore.p0(ptr %s)
  call void @use(ptr null)
  ret void
}

define i32 @load_after_fill(ptr %p) {
; CHECK-LABEL: define i32 @load_after_fill(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    call void @llvm.memset.p0.i64(ptr [[P]], i8 1, i64 32, i1 false)
; CHECK-NEXT:    ret i32 16843009
;
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 32, i1 false)
  %q = getelementptr i8, ptr %p, i64 28
  %r = load i32, ptr %q
  ret i32 %r
}

define i32 @load_beyond_fill(ptr %p) {
; CHECK-LABEL: define i32 @load_beyond_fill(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    call void @llvm.memset.p0.i64(ptr [[P]], i8 1, i64 32, i1 false)
; CHECK-NEXT:    [[Q:%.*]] = getelementptr i8, ptr [[P]], i64 29
; CHECK-NEXT:    [[R:%.*]] = load i32, ptr [[Q]], align 4
; CHECK-NEXT:    ret i32 [[R]]
;
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 32, i1 false)
  %q = getelementptr i8, ptr %p, i64 29
  %r = load i32, ptr %q
  ret i32 %r
}

define i32 @load_past_other_object(ptr %p, ptr noalias %q) {
; CHECK-LABEL: define i32 @load_past_other_object(
; CHECK-SAME: ptr [[P:%.*]], ptr noalias [[Q:%.*]]) {
; CHECK-NEXT:    store i32 0, ptr [[Q]], align 4
; CHECK-NEXT:    ret i32 0
;
  %a = load i32, ptr %p
  store i32 0, ptr %q
  %b = load i32, ptr %p
  %r = sub i32 %a, %b
  ret i32 %r
}

define i32 @load_past_any_object(ptr %p, ptr %q) {
; CHECK-LABEL: define i32 @load_past_any_object(
; CHECK-SAME: ptr [[P:%.*]], ptr [[Q:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    store i32 0, ptr [[Q]], align 4
; CHECK-NEXT:    [[B:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    [[R:%.*]] = sub i32 [[A]], [[B]]
; CHECK-NEXT:    ret i32 [[R]]
;
  %a = load i32, ptr %p
  store i32 0, ptr %q
  %b = load i32, ptr %p
  %r = sub i32 %a, %b
  ret i32 %r
}
