; Calls and atomics that write, and allocations that are zeroed.
; RUN: opt -S --validate -passes=dse %s | FileCheck %s

target datalayout = "e-p:64:64-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"
declare noalias ptr @malloc(i64) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="malloc" memory(inaccessiblemem: readwrite) nounwind willreturn
@g = global i32 0

define void @fill_both(ptr initializes((0, 4)) captures(none) %p, ptr initializes((0, 4)) captures(none) %q) nounwind willreturn memory(argmem: readwrite) {
; CHECK-LABEL: define void @fill_both(
; CHECK-SAME: ptr captures(none) initializes((0, 4)) [[P:%.*]], ptr captures(none) initializes((0, 4)) [[Q:%.*]]) #[[ATTR1:[0-9]+]] {
; CHECK-NEXT:    store i32 7, ptr [[P]], align 4
; CHECK-NEXT:    store i32 8, ptr [[Q]], align 4
; CHECK-NEXT:    ret void
;
  store i32 7, ptr %p
  store i32 8, ptr %q
  ret void
}

define void @fill_first(ptr initializes((0, 4)) captures(none) %p, ptr captures(none) %q) nounwind willreturn memory(argmem: readwrite) {
; CHECK-LABEL: define void @fill_first(
; CHECK-SAME: ptr captures(none) initializes((0, 4)) [[P:%.*]], ptr captures(none) [[Q:%.*]]) #[[ATTR1]] {
; CHECK-NEXT:    [[V:%.*]] = load i32, ptr [[Q]], align 4
; CHECK-NEXT:    store i32 [[V]], ptr [[P]], align 4
; CHECK-NEXT:    ret void
;
  %v = load i32, ptr %q
  store i32 %v, ptr %p
  ret void
}

define ptr @zeroed_at_once(i64 %n) {
; CHECK-LABEL: define ptr @zeroed_at_once(
; CHECK-SAME: i64 [[N:%.*]]) {
; CHECK-NEXT:    [[P:%.*]] = call ptr @calloc(i64 1, i64 [[N]])
; CHECK-NEXT:    [[C:%.*]] = icmp eq ptr [[P]], null
; CHECK-NEXT:    br i1 [[C]], label %[[E:.*]], label %[[Z:.*]]
; CHECK:       [[Z]]:
; CHECK-NEXT:    br label %[[E]]
; CHECK:       [[E]]:
; CHECK-NEXT:    ret ptr [[P]]
;
  %p = call ptr @malloc(i64 %n)
  %c = icmp eq ptr %p, null
  br i1 %c, label %e, label %z
z:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 false)
  br label %e
e:
  ret ptr %p
}

define ptr @zeroed_sometimes(i64 %n, i1 %c) {
; CHECK-LABEL: define ptr @zeroed_sometimes(
; CHECK-SAME: i64 [[N:%.*]], i1 [[C:%.*]]) {
; CHECK-NEXT:    [[P:%.*]] = call ptr @malloc(i64 [[N]])
; CHECK-NEXT:    br i1 [[C]], label %[[E:.*]], label %[[Z:.*]]
; CHECK:       [[Z]]:
; CHECK-NEXT:    call void @llvm.memset.p0.i64(ptr [[P]], i8 0, i64 [[N]], i1 false)
; CHECK-NEXT:    br label %[[E]]
; CHECK:       [[E]]:
; CHECK-NEXT:    ret ptr [[P]]
;
  %p = call ptr @malloc(i64 %n)
  br i1 %c, label %e, label %z
z:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 false)
  br label %e
e:
  ret ptr %p
}

define void @both_initialize(ptr %p) {
; CHECK-LABEL: define void @both_initialize(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    call void @fill_both(ptr [[P]], ptr [[P]])
; CHECK-NEXT:    ret void
;
  store i32 1, ptr %p
  call void @fill_both(ptr %p, ptr %p)
  ret void
}

define void @the_other_may_read(ptr %p, ptr %q) {
; CHECK-LABEL: define void @the_other_may_read(
; CHECK-SAME: ptr [[P:%.*]], ptr [[Q:%.*]]) {
; CHECK-NEXT:    store i32 1, ptr [[P]], align 4
; CHECK-NEXT:    call void @fill_first(ptr [[P]], ptr [[Q]])
; CHECK-NEXT:    ret void
;
  store i32 1, ptr %p
  call void @fill_first(ptr %p, ptr %q)
  ret void
}

define void @behind_a_barrier(ptr %p) {
; CHECK-LABEL: define void @behind_a_barrier(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[Q:%.*]] = call ptr @llvm.launder.invariant.group.p0(ptr [[P]])
; CHECK-NEXT:    store i32 2, ptr [[Q]], align 4
; CHECK-NEXT:    ret void
;
  store i32 1, ptr %p
  %q = call ptr @llvm.launder.invariant.group.p0(ptr %p)
  store i32 2, ptr %q
  ret void
}

define void @elementwise(ptr %p) {
; CHECK-LABEL: define void @elementwise(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    call void @llvm.memset.element.unordered.atomic.p0.i64(ptr align 4 [[P]], i8 0, i64 8, i32 4)
; CHECK-NEXT:    ret void
;
  store i32 1, ptr %p
  call void @llvm.memset.element.unordered.atomic.p0.i64(ptr align 4 %p, i8 0, i64 8, i32 4)
  ret void
}

define void @pattern(ptr %p) {
; CHECK-LABEL: define void @pattern(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    call void @llvm.experimental.memset.pattern.p0.i32.i64(ptr [[P]], i32 7, i64 2, i1 false)
; CHECK-NEXT:    ret void
;
  store i64 1, ptr %p
  call void @llvm.experimental.memset.pattern.p0.i32.i64(ptr %p, i32 7, i64 2, i1 false)
  ret void
}

define void @pattern_too_short(ptr %p) {
; CHECK-LABEL: define void @pattern_too_short(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    store i64 1, ptr [[P]], align 8
; CHECK-NEXT:    call void @llvm.experimental.memset.pattern.p0.i32.i64(ptr [[P]], i32 7, i64 1, i1 false)
; CHECK-NEXT:    ret void
;
  store i64 1, ptr %p
  call void @llvm.experimental.memset.pattern.p0.i32.i64(ptr %p, i32 7, i64 1, i1 false)
  ret void
}

define void @masked_covers_nothing_for_sure(ptr %p, <4 x i32> %v, <4 x i1> %m) {
; CHECK-LABEL: define void @masked_covers_nothing_for_sure(
; CHECK-SAME: ptr [[P:%.*]], <4 x i32> [[V:%.*]], <4 x i1> [[M:%.*]]) {
; CHECK-NEXT:    store i32 1, ptr [[P]], align 4
; CHECK-NEXT:    call void @llvm.masked.store.v4i32.p0(<4 x i32> [[V]], ptr align 4 [[P]], <4 x i1> [[M]])
; CHECK-NEXT:    ret void
;
  store i32 1, ptr %p
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %v, ptr align 4 %p, <4 x i1> %m)
  ret void
}

define void @masked_under_a_store(ptr %p, <4 x i32> %v, <4 x i1> %m) {
; CHECK-LABEL: define void @masked_under_a_store(
; CHECK-SAME: ptr [[P:%.*]], <4 x i32> [[V:%.*]], <4 x i1> [[M:%.*]]) {
; CHECK-NEXT:    store <4 x i32> zeroinitializer, ptr [[P]], align 16
; CHECK-NEXT:    ret void
;
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %v, ptr align 4 %p, <4 x i1> %m)
  store <4 x i32> zeroinitializer, ptr %p
  ret void
}

define void @past_a_relaxed_update(ptr noalias %q) {
; CHECK-LABEL: define void @past_a_relaxed_update(
; CHECK-SAME: ptr noalias [[Q:%.*]]) {
; CHECK-NEXT:    [[O:%.*]] = atomicrmw add ptr [[Q]], i32 1 monotonic, align 4
; CHECK-NEXT:    store i32 2, ptr @g, align 4
; CHECK-NEXT:    ret void
;
  store i32 1, ptr @g
  %o = atomicrmw add ptr %q, i32 1 monotonic
  store i32 2, ptr @g
  ret void
}

define void @not_past_a_release(ptr noalias %q) {
; CHECK-LABEL: define void @not_past_a_release(
; CHECK-SAME: ptr noalias [[Q:%.*]]) {
; CHECK-NEXT:    store i32 1, ptr @g, align 4
; CHECK-NEXT:    [[O:%.*]] = atomicrmw add ptr [[Q]], i32 1 release, align 4
; CHECK-NEXT:    store i32 2, ptr @g, align 4
; CHECK-NEXT:    ret void
;
  store i32 1, ptr @g
  %o = atomicrmw add ptr %q, i32 1 release
  store i32 2, ptr @g
  ret void
}
