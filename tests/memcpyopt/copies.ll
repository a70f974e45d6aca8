; RUN: opt -S --validate -passes='memcpyopt' %s | FileCheck %s
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

@table = constant [4 x i32] [i32 1, i32 2, i32 3, i32 4]
declare void @make(ptr captures(none)) nounwind memory(argmem: write)
declare void @make_or_throw(ptr captures(none)) memory(argmem: write)
declare void @read(ptr captures(none)) memory(argmem: read)
declare void @take(ptr byval([16 x i8]) align 1)

define void @from_the_origin(ptr noalias %to, ptr noalias %middle, ptr noalias %from) {
; CHECK-LABEL: define void @from_the_origin(
; CHECK-SAME: ptr noalias [[TO:%.*]], ptr noalias [[MIDDLE:%.*]], ptr noalias [[FROM:%.*]]) {
; CHECK-NEXT:    call void @llvm.memcpy.p0.p0.i64(ptr [[MIDDLE]], ptr [[FROM]], i64 16, i1 false)
; CHECK-NEXT:    call void @llvm.memcpy.p0.p0.i64(ptr align 1 [[TO]], ptr align 1 [[FROM]], i64 8, i1 false)
; CHECK-NEXT:    ret void
;
  call void @llvm.memcpy.p0.p0.i64(ptr %middle, ptr %from, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %middle, i64 8, i1 false)
  ret void
}

define void @origin_has_changed(ptr noalias %to, ptr noalias %middle, ptr noalias %from) {
; CHECK-LABEL: define void @origin_has_changed(
; CHECK-SAME: ptr noalias [[TO:%.*]], ptr noalias [[MIDDLE:%.*]], ptr noalias [[FROM:%.*]]) {
; CHECK-NEXT:    call void @llvm.memcpy.p0.p0.i64(ptr [[MIDDLE]], ptr [[FROM]], i64 16, i1 false)
; CHECK-NEXT:    store i8 0, ptr [[FROM]], align 1
; CHECK-NEXT:    call void @llvm.memcpy.p0.p0.i64(ptr [[TO]], ptr [[MIDDLE]], i64 8, i1 false)
; CHECK-NEXT:    ret void
;
  call void @llvm.memcpy.p0.p0.i64(ptr %middle, ptr %from, i64 16, i1 false)
  store i8 0, ptr %from
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %middle, i64 8, i1 false)
  ret void
}

define void @copy_of_a_fill(ptr noalias %to, ptr %middle) {
; CHECK-LABEL: define void @copy_of_a_fill(
; CHECK-SAME: ptr noalias [[TO:%.*]], ptr [[MIDDLE:%.*]]) {
; CHECK-NEXT:    call void @llvm.memset.p0.i64(ptr [[MIDDLE]], i8 7, i64 16, i1 false)
; CHECK-NEXT:    call void @llvm.memset.p0.i64(ptr align 1 [[TO]], i8 7, i64 16, i1 false)
; CHECK-NEXT:    ret void
;
  call void @llvm.memset.p0.i64(ptr %middle, i8 7, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %middle, i64 16, i1 false)
  ret void
}

define void @copy_of_nothing(ptr %to) {
; CHECK-LABEL: define void @copy_of_nothing(
; CHECK-SAME: ptr [[TO:%.*]]) {
; CHECK-NEXT:    ret void
;
  %slot = alloca [16 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %slot, i64 16, i1 false)
  ret void
}

define void @made_in_place(ptr noalias writable dereferenceable(16) %to) {
; CHECK-LABEL: define void @made_in_place(
; CHECK-SAME: ptr noalias writable dereferenceable(16) [[TO:%.*]]) {
; CHECK-NEXT:    call void @make(ptr [[TO]])
; CHECK-NEXT:    ret void
;
  %slot = alloca [16 x i8]
  call void @make(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %slot, i64 16, i1 false)
  ret void
}

define void @not_in_place_if_that_shows_while_unwinding(ptr noalias writable dereferenceable(16) %to) {
; CHECK-LABEL: define void @not_in_place_if_that_shows_while_unwinding(
; CHECK-SAME: ptr noalias writable dereferenceable(16) [[TO:%.*]]) {
; CHECK-NEXT:    [[SLOT:%.*]] = alloca [16 x i8], align 1
; CHECK-NEXT:    call void @make_or_throw(ptr [[SLOT]])
; CHECK-NEXT:    call void @llvm.memcpy.p0.p0.i64(ptr [[TO]], ptr [[SLOT]], i64 16, i1 false)
; CHECK-NEXT:    ret void
;
  %slot = alloca [16 x i8]
  call void @make_or_throw(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %slot, i64 16, i1 false)
  ret void
}

define void @slots_merge(i32 %x) {
; CHECK-LABEL: define void @slots_merge(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = alloca [16 x i8], align 1
; CHECK-NEXT:    store i32 [[X]], ptr [[A]], align 4
; CHECK-NEXT:    call void @read(ptr [[A]])
; CHECK-NEXT:    ret void
;
  %a = alloca [16 x i8]
  %b = alloca [16 x i8]
  store i32 %x, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 16, i1 false)
  call void @read(ptr %b)
  ret void
}

define i32 @slots_that_part_ways(i32 %x) {
; CHECK-LABEL: define i32 @slots_that_part_ways(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = alloca [16 x i8], align 1
; CHECK-NEXT:    [[B:%.*]] = alloca [16 x i8], align 1
; CHECK-NEXT:    store i32 [[X]], ptr [[A]], align 4
; CHECK-NEXT:    call void @llvm.memcpy.p0.p0.i64(ptr [[B]], ptr [[A]], i64 16, i1 false)
; CHECK-NEXT:    store i32 0, ptr [[B]], align 4
; CHECK-NEXT:    [[V:%.*]] = load i32, ptr [[A]], align 4
; CHECK-NEXT:    ret i32 [[V]]
;
  %a = alloca [16 x i8]
  %b = alloca [16 x i8]
  store i32 %x, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 16, i1 false)
  store i32 0, ptr %b
  %v = load i32, ptr %a
  ret i32 %v
}

define i32 @constant_in_place(i64 %i) {
; CHECK-LABEL: define i32 @constant_in_place(
; CHECK-SAME: i64 [[I:%.*]]) {
; CHECK-NEXT:    [[AT:%.*]] = getelementptr inbounds i32, ptr @table, i64 [[I]]
; CHECK-NEXT:    [[V:%.*]] = load i32, ptr [[AT]], align 4
; CHECK-NEXT:    ret i32 [[V]]
;
  %slot = alloca [4 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @table, i64 16, i1 false)
  %at = getelementptr inbounds i32, ptr %slot, i64 %i
  %v = load i32, ptr %at
  ret i32 %v
}

define void @passed_by_value(ptr %from) {
; CHECK-LABEL: define void @passed_by_value(
; CHECK-SAME: ptr [[FROM:%.*]]) {
; CHECK-NEXT:    [[SLOT:%.*]] = alloca [16 x i8], align 1
; CHECK-NEXT:    call void @llvm.memcpy.p0.p0.i64(ptr [[SLOT]], ptr [[FROM]], i64 16, i1 false)
; CHECK-NEXT:    call void @take(ptr byval([16 x i8]) align 1 [[FROM]])
; CHECK-NEXT:    ret void
;
  %slot = alloca [16 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %from, i64 16, i1 false)
  call void @take(ptr byval([16 x i8]) align 1 %slot)
  ret void
}

define void @run_of_stores(ptr %p) {
; CHECK-LABEL: define void @run_of_stores(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    call void @llvm.memset.p0.i64(ptr align 8 [[P]], i8 0, i64 16, i1 false)
; CHECK-NEXT:    ret void
;
  store i64 0, ptr %p
  %q = getelementptr i8, ptr %p, i64 8
  store ptr null, ptr %q
  ret void
}

define void @stores_with_a_gap(ptr %p) {
; CHECK-LABEL: define void @stores_with_a_gap(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    store i64 0, ptr [[P]], align 8
; CHECK-NEXT:    [[Q:%.*]] = getelementptr i8, ptr [[P]], i64 9
; CHECK-NEXT:    store i64 0, ptr [[Q]], align 8
; CHECK-NEXT:    ret void
;
  store i64 0, ptr %p
  %q = getelementptr i8, ptr %p, i64 9
  store i64 0, ptr %q
  ret void
}
