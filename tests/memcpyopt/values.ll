; A load and a store as a copy, and fills that are covered or repeated.
; RUN: opt -S --validate -passes=memcpyopt %s | FileCheck %s

declare void @produce(ptr captures(none)) nounwind willreturn memory(argmem: write)
declare void @look(ptr captures(none))

define void @stored_result() {
; CHECK-LABEL: define void @stored_result(
; CHECK-NEXT:    [[D:%.*]] = alloca i32, align 4
; CHECK-NEXT:    call void @produce(ptr [[D]])
; CHECK-NEXT:    call void @look(ptr [[D]])
; CHECK-NEXT:    ret void
;
  %t = alloca i32
  %d = alloca i32
  call void @produce(ptr %t)
  %v = load i32, ptr %t
  store i32 %v, ptr %d
  call void @look(ptr %d)
  ret void
}

define void @both_stay_in_use() {
; CHECK-LABEL: define void @both_stay_in_use(
; CHECK-NEXT:    [[T:%.*]] = alloca i32, align 4
; CHECK-NEXT:    [[D:%.*]] = alloca i32, align 4
; CHECK-NEXT:    store i32 1, ptr [[T]], align 4
; CHECK-NEXT:    [[V:%.*]] = load i32, ptr [[T]], align 4
; CHECK-NEXT:    store i32 [[V]], ptr [[D]], align 4
; CHECK-NEXT:    call void @look(ptr [[D]])
; CHECK-NEXT:    call void @look(ptr [[T]])
; CHECK-NEXT:    ret void
;
  %t = alloca i32
  %d = alloca i32
  store i32 1, ptr %t
  %v = load i32, ptr %t
  store i32 %v, ptr %d
  call void @look(ptr %d)
  call void @look(ptr %t)
  ret void
}

define void @covered_fill(ptr %p, ptr noalias %q) {
; CHECK-LABEL: define void @covered_fill(
; CHECK-SAME: ptr [[P:%.*]], ptr noalias [[Q:%.*]]) {
; CHECK-NEXT:    call void @llvm.memcpy.p0.p0.i64(ptr [[P]], ptr [[Q]], i64 16, i1 false)
; CHECK-NEXT:    ret void
;
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 16, i1 false)
  ret void
}

define void @fill_may_be_the_source(ptr %p, ptr %q) {
; CHECK-LABEL: define void @fill_may_be_the_source(
; CHECK-SAME: ptr [[P:%.*]], ptr [[Q:%.*]]) {
; CHECK-NEXT:    call void @llvm.memset.p0.i64(ptr [[P]], i8 0, i64 16, i1 false)
; CHECK-NEXT:    call void @llvm.memmove.p0.p0.i64(ptr [[P]], ptr [[Q]], i64 16, i1 false)
; CHECK-NEXT:    ret void
;
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 16, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 16, i1 false)
  ret void
}

define void @move_within_a_fill(ptr %p) {
; CHECK-LABEL: define void @move_within_a_fill(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    call void @llvm.memset.p0.i64(ptr [[P]], i8 0, i64 32, i1 false)
; CHECK-NEXT:    ret void
;
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 32, i1 false)
  %q = getelementptr i8, ptr %p, i64 4
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 24, i1 false)
  ret void
}
