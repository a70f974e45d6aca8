; What is known of the objects that pointers lead to.
; RUN: opt -S --validate -passes=gvn %s | FileCheck %s

target datalayout = "e-p:64:64-i64:64-n8:16:32:64"
declare void @clobber()
declare void @usep(ptr)
declare void @keep(ptr readonly captures(address, read_provenance))
declare i32 @argreads(ptr) memory(argmem: read) nounwind willreturn
declare void @argwrites(ptr) memory(argmem: write)
@g = global i32 0
@t = thread_local global i32 0

define i32 @lent_for_reading(i32 %x) {
; CHECK-LABEL: define i32 @lent_for_reading(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    [[S:%.*]] = alloca i32, align 4
; CHECK-NEXT:    store i32 [[X]], ptr [[S]], align 4
; CHECK-NEXT:    call void @keep(ptr [[S]])
; CHECK-NEXT:    call void @clobber()
; CHECK-NEXT:    ret i32 [[X]]
;
  %s = alloca i32
  store i32 %x, ptr %s
  call void @keep(ptr %s)
  call void @clobber()
  %v = load i32, ptr %s
  ret i32 %v
}

define i32 @given_away(i32 %x) {
; CHECK-LABEL: define i32 @given_away(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    [[S:%.*]] = alloca i32, align 4
; CHECK-NEXT:    store i32 [[X]], ptr [[S]], align 4
; CHECK-NEXT:    call void @usep(ptr [[S]])
; CHECK-NEXT:    call void @clobber()
; CHECK-NEXT:    [[V:%.*]] = load i32, ptr [[S]], align 4
; CHECK-NEXT:    ret i32 [[V]]
;
  %s = alloca i32
  store i32 %x, ptr %s
  call void @usep(ptr %s)
  call void @clobber()
  %v = load i32, ptr %s
  ret i32 %v
}

define i32 @through_a_select(ptr %p, ptr %q) {
; CHECK-LABEL: define i32 @through_a_select(
; CHECK-SAME: ptr [[P:%.*]], ptr [[Q:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    [[B:%.*]] = load i32, ptr [[Q]], align 4
; CHECK-NEXT:    [[C:%.*]] = icmp slt i32 [[A]], [[B]]
; CHECK-NEXT:    [[TMP1:%.*]] = select i1 [[C]], i32 [[A]], i32 [[B]]
; CHECK-NEXT:    ret i32 [[TMP1]]
;
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %c = icmp slt i32 %a, %b
  %s = select i1 %c, ptr %p, ptr %q
  %v = load i32, ptr %s
  ret i32 %v
}

define i32 @select_after_a_write(ptr %p, ptr %q, i1 %c) {
; CHECK-LABEL: define i32 @select_after_a_write(
; CHECK-SAME: ptr [[P:%.*]], ptr [[Q:%.*]], i1 [[C:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    store i32 [[A]], ptr [[Q]], align 4
; CHECK-NEXT:    call void @clobber()
; CHECK-NEXT:    [[S:%.*]] = select i1 [[C]], ptr [[P]], ptr [[Q]]
; CHECK-NEXT:    [[V:%.*]] = load i32, ptr [[S]], align 4
; CHECK-NEXT:    ret i32 [[V]]
;
  %a = load i32, ptr %p
  store i32 %a, ptr %q
  call void @clobber()
  %s = select i1 %c, ptr %p, ptr %q
  %v = load i32, ptr %s
  ret i32 %v
}

define i32 @slot_past_a_fence(i32 %x, i64 %i) {
; CHECK-LABEL: define i32 @slot_past_a_fence(
; CHECK-SAME: i32 [[X:%.*]], i64 [[I:%.*]]) {
; CHECK-NEXT:    [[S:%.*]] = alloca [4 x i32], align 4
; CHECK-NEXT:    [[P:%.*]] = getelementptr i32, ptr [[S]], i64 [[I]]
; CHECK-NEXT:    store i32 [[X]], ptr [[P]], align 4
; CHECK-NEXT:    fence seq_cst
; CHECK-NEXT:    ret i32 [[X]]
;
  %s = alloca [4 x i32]
  %p = getelementptr i32, ptr %s, i64 %i
  store i32 %x, ptr %p
  fence seq_cst
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @past_a_relaxed_update(ptr noalias %p, ptr %q) {
; CHECK-LABEL: define i32 @past_a_relaxed_update(
; CHECK-SAME: ptr noalias [[P:%.*]], ptr [[Q:%.*]]) {
; CHECK-NEXT:    store i32 1, ptr [[P]], align 4
; CHECK-NEXT:    [[O:%.*]] = atomicrmw add ptr [[Q]], i32 1 monotonic, align 4
; CHECK-NEXT:    ret i32 1
;
  store i32 1, ptr %p
  %o = atomicrmw add ptr %q, i32 1 monotonic
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @not_past_an_acquire(ptr %q) {
; CHECK-LABEL: define i32 @not_past_an_acquire(
; CHECK-SAME: ptr [[Q:%.*]]) {
; CHECK-NEXT:    store i32 1, ptr @g, align 4
; CHECK-NEXT:    [[O:%.*]] = atomicrmw add ptr [[Q]], i32 1 acquire, align 4
; CHECK-NEXT:    [[V:%.*]] = load i32, ptr @g, align 4
; CHECK-NEXT:    ret i32 [[V]]
;
  store i32 1, ptr @g
  %o = atomicrmw add ptr %q, i32 1 acquire
  %v = load i32, ptr @g
  ret i32 %v
}

define i1 @opposite_comparison(float %x, float %y) {
; CHECK-LABEL: define i1 @opposite_comparison(
; CHECK-SAME: float [[X:%.*]], float [[Y:%.*]]) {
; CHECK-NEXT:    [[C:%.*]] = fcmp ogt float [[Y]], [[X]]
; CHECK-NEXT:    br i1 [[C]], label %[[T:.*]], label %[[F:.*]]
; CHECK:       [[T]]:
; CHECK-NEXT:    ret i1 false
; CHECK:       [[F]]:
; CHECK-NEXT:    ret i1 false
;
  %n = fcmp uge float %x, %y
  %c = fcmp ogt float %y, %x
  br i1 %c, label %t, label %f
t:
  ret i1 %n
f:
  ret i1 false
}

define i32 @call_over_join(ptr %p, i1 %c, ptr noalias %q) {
; CHECK-LABEL: define i32 @call_over_join(
; CHECK-SAME: ptr [[P:%.*]], i1 [[C:%.*]], ptr noalias [[Q:%.*]]) {
; CHECK-NEXT:    br i1 [[C]], label %[[T:.*]], label %[[J:.*]]
; CHECK:       [[T]]:
; CHECK-NEXT:    store i32 0, ptr [[Q]], align 4
; CHECK-NEXT:    br label %[[J]]
; CHECK:       [[J]]:
; CHECK-NEXT:    ret i32 0
;
  %a = call i32 @argreads(ptr %p)
  br i1 %c, label %t, label %j
t:
  store i32 0, ptr %q
  br label %j
j:
  %b = call i32 @argreads(ptr %p)
  %r = sub i32 %a, %b
  ret i32 %r
}

define i32 @call_over_call(ptr %p, ptr noalias %q) {
; CHECK-LABEL: define i32 @call_over_call(
; CHECK-SAME: ptr [[P:%.*]], ptr noalias [[Q:%.*]]) {
; CHECK-NEXT:    call void @argwrites(ptr [[Q]])
; CHECK-NEXT:    ret i32 0
;
  %a = call i32 @argreads(ptr %p)
  call void @argwrites(ptr %q)
  %b = call i32 @argreads(ptr %p)
  %r = sub i32 %a, %b
  ret i32 %r
}

define i32 @equal_pointers_stay_apart(ptr %p) {
; CHECK-LABEL: define i32 @equal_pointers_stay_apart(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[C:%.*]] = icmp eq ptr [[P]], @g
; CHECK-NEXT:    br i1 [[C]], label %[[T:.*]], label %[[F:.*]]
; CHECK:       [[T]]:
; CHECK-NEXT:    store i32 3, ptr @g, align 4
; CHECK-NEXT:    [[V:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    ret i32 [[V]]
; CHECK:       [[F]]:
; CHECK-NEXT:    ret i32 0
;
  %c = icmp eq ptr %p, @g
  br i1 %c, label %t, label %f
t:
  store i32 3, ptr @g
  %v = load i32, ptr %p
  ret i32 %v
f:
  ret i32 0
}

define i1 @equal_addresses(ptr %p, ptr %q, ptr %r) {
; CHECK-LABEL: define i1 @equal_addresses(
; CHECK-SAME: ptr [[P:%.*]], ptr [[Q:%.*]], ptr [[R:%.*]]) {
; CHECK-NEXT:    [[C:%.*]] = icmp eq ptr [[P]], [[Q]]
; CHECK-NEXT:    br i1 [[C]], label %[[T:.*]], label %[[F:.*]]
; CHECK:       [[T]]:
; CHECK-NEXT:    ret i1 false
; CHECK:       [[F]]:
; CHECK-NEXT:    ret i1 false
;
  %c = icmp eq ptr %p, %q
  br i1 %c, label %t, label %f
t:
  %a = icmp ult ptr %p, %r
  %b = icmp ult ptr %q, %r
  %x = xor i1 %a, %b
  ret i1 %x
f:
  ret i1 0
}

define i32 @tested_byte(i8 %x) {
; CHECK-LABEL: define i32 @tested_byte(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:    [[C:%.*]] = trunc nuw i8 [[X]] to i1
; CHECK-NEXT:    br i1 [[C]], label %[[T:.*]], label %[[F:.*]]
; CHECK:       [[T]]:
; CHECK-NEXT:    ret i32 1
; CHECK:       [[F]]:
; CHECK-NEXT:    ret i32 0
;
  %c = trunc nuw i8 %x to i1
  br i1 %c, label %t, label %f
t:
  %z = zext i8 %x to i32
  ret i32 %z
f:
  ret i32 0
}

define i32 @cast_space(ptr %p) {
; CHECK-LABEL: define i32 @cast_space(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[S:%.*]] = alloca i32, align 4
; CHECK-NEXT:    [[C:%.*]] = addrspacecast ptr [[S]] to ptr addrspace(1)
; CHECK-NEXT:    store i32 1, ptr [[P]], align 4
; CHECK-NEXT:    store i32 2, ptr addrspace(1) [[C]], align 4
; CHECK-NEXT:    ret i32 1
;
  %s = alloca i32
  %c = addrspacecast ptr %s to ptr addrspace(1)
  store i32 1, ptr %p
  store i32 2, ptr addrspace(1) %c
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @ptrmasked(ptr %p) {
; CHECK-LABEL: define i32 @ptrmasked(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[S:%.*]] = alloca [8 x i32], align 4
; CHECK-NEXT:    [[C:%.*]] = call ptr @llvm.ptrmask.p0.i64(ptr [[S]], i64 -16)
; CHECK-NEXT:    store i32 1, ptr [[P]], align 4
; CHECK-NEXT:    store i32 2, ptr [[C]], align 4
; CHECK-NEXT:    ret i32 1
;
  %s = alloca [8 x i32]
  %c = call ptr @llvm.ptrmask.p0.i64(ptr %s, i64 -16)
  store i32 1, ptr %p
  store i32 2, ptr %c
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @thread_local() {
; CHECK-LABEL: define i32 @thread_local(
; CHECK-NEXT:    [[A:%.*]] = call ptr @llvm.threadlocal.address.p0(ptr @t)
; CHECK-NEXT:    store i32 1, ptr [[A]], align 4
; CHECK-NEXT:    store i32 2, ptr @g, align 4
; CHECK-NEXT:    ret i32 1
;
  %a = call ptr @llvm.threadlocal.address.p0(ptr @t)
  store i32 1, ptr %a
  store i32 2, ptr @g
  %v = load i32, ptr %a
  ret i32 %v
}

define i32 @widened_index(ptr %p, i32 %i) {
; CHECK-LABEL: define i32 @widened_index(
; CHECK-SAME: ptr [[P:%.*]], i32 [[I:%.*]]) {
; CHECK-NEXT:    [[J:%.*]] = add nuw i32 [[I]], 1
; CHECK-NEXT:    [[A:%.*]] = zext i32 [[I]] to i64
; CHECK-NEXT:    [[B:%.*]] = zext i32 [[J]] to i64
; CHECK-NEXT:    [[X:%.*]] = getelementptr i32, ptr [[P]], i64 [[A]]
; CHECK-NEXT:    [[Y:%.*]] = getelementptr i32, ptr [[P]], i64 [[B]]
; CHECK-NEXT:    store i32 1, ptr [[X]], align 4
; CHECK-NEXT:    store i32 2, ptr [[Y]], align 4
; CHECK-NEXT:    ret i32 1
;
  %j = add nuw i32 %i, 1
  %a = zext i32 %i to i64
  %b = zext i32 %j to i64
  %x = getelementptr i32, ptr %p, i64 %a
  %y = getelementptr i32, ptr %p, i64 %b
  store i32 1, ptr %x
  store i32 2, ptr %y
  %v = load i32, ptr %x
  ret i32 %v
}

define i32 @chosen_offset(ptr %p, i1 %c) {
; CHECK-LABEL: define i32 @chosen_offset(
; CHECK-SAME: ptr [[P:%.*]], i1 [[C:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = getelementptr i8, ptr [[P]], i64 4
; CHECK-NEXT:    [[B:%.*]] = getelementptr i8, ptr [[P]], i64 8
; CHECK-NEXT:    [[S:%.*]] = select i1 [[C]], ptr [[A]], ptr [[B]]
; CHECK-NEXT:    store i32 1, ptr [[P]], align 4
; CHECK-NEXT:    store i32 2, ptr [[S]], align 4
; CHECK-NEXT:    ret i32 1
;
  %a = getelementptr i8, ptr %p, i64 4
  %b = getelementptr i8, ptr %p, i64 8
  %s = select i1 %c, ptr %a, ptr %b
  store i32 1, ptr %p
  store i32 2, ptr %s
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @small_index(ptr %p, i64 %i) {
; CHECK-LABEL: define i32 @small_index(
; CHECK-SAME: ptr [[P:%.*]], i64 [[I:%.*]]) {
; CHECK-NEXT:    [[K:%.*]] = and i64 [[I]], 3
; CHECK-NEXT:    [[A:%.*]] = getelementptr inbounds i32, ptr [[P]], i64 [[K]]
; CHECK-NEXT:    [[B:%.*]] = getelementptr inbounds i8, ptr [[P]], i64 16
; CHECK-NEXT:    store i32 1, ptr [[B]], align 4
; CHECK-NEXT:    store i32 2, ptr [[A]], align 4
; CHECK-NEXT:    ret i32 1
;
  %k = and i64 %i, 3
  %a = getelementptr inbounds i32, ptr %p, i64 %k
  %b = getelementptr inbounds i8, ptr %p, i64 16
  store i32 1, ptr %b
  store i32 2, ptr %a
  %v = load i32, ptr %b
  ret i32 %v
}
