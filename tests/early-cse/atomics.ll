; Fences and atomic accesses.
; RUN: opt -S --validate -passes=early-cse %s | FileCheck %s



define i32 @release_fence(ptr %p) {
; CHECK-LABEL: define i32 @release_fence(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    store i32 5, ptr [[P]], align 4
; CHECK-NEXT:    fence release
; CHECK-NEXT:    ret i32 5
;
  store i32 5, ptr %p
  fence release
  %b = load i32, ptr %p
  ret i32 %b
}

define i32 @acquire_fence(ptr %p) {
; CHECK-LABEL: define i32 @acquire_fence(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    store i32 5, ptr [[P]], align 4
; CHECK-NEXT:    fence acquire
; CHECK-NEXT:    [[B:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    ret i32 [[B]]
;
  store i32 5, ptr %p
  fence acquire
  %b = load i32, ptr %p
  ret i32 %b
}

define void @store_before_release_stays(ptr %p) {
; CHECK-LABEL: define void @store_before_release_stays(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    store i32 5, ptr [[P]], align 4
; CHECK-NEXT:    fence release
; CHECK-NEXT:    store i32 6, ptr [[P]], align 4
; CHECK-NEXT:    ret void
;
  store i32 5, ptr %p
  fence release
  store i32 6, ptr %p
  ret void
}

define i32 @after_ordered_load(ptr %p) {
; CHECK-LABEL: define i32 @after_ordered_load(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = load atomic i32, ptr [[P]] seq_cst, align 4
; CHECK-NEXT:    ret i32 0
;
  %a = load atomic i32, ptr %p seq_cst, align 4
  %b = load i32, ptr %p
  %r = sub i32 %a, %b
  ret i32 %r
}

define i32 @after_ordered_store(ptr %p) {
; CHECK-LABEL: define i32 @after_ordered_store(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    store atomic i32 3, ptr [[P]] seq_cst, align 4
; CHECK-NEXT:    ret i32 3
;
  store atomic i32 3, ptr %p seq_cst, align 4
  %b = load i32, ptr %p
  ret i32 %b
}

define i32 @plain_tells_no_atomic(ptr %p) {
; CHECK-LABEL: define i32 @plain_tells_no_atomic(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    [[B:%.*]] = load atomic i32, ptr [[P]] unordered, align 4
; CHECK-NEXT:    [[R:%.*]] = sub i32 [[A]], [[B]]
; CHECK-NEXT:    ret i32 [[R]]
;
  %a = load i32, ptr %p
  %b = load atomic i32, ptr %p unordered, align 4
  %r = sub i32 %a, %b
  ret i32 %r
}

define void @hidden_by_ordered(ptr %p) {
; CHECK-LABEL: define void @hidden_by_ordered(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    store atomic i32 3, ptr [[P]] release, align 4
; CHECK-NEXT:    ret void
;
  store i32 1, ptr %p
  store atomic i32 3, ptr %p release, align 4
  ret void
}

define void @not_hidden_by_volatile(ptr %p) {
; CHECK-LABEL: define void @not_hidden_by_volatile(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    store i32 1, ptr [[P]], align 4
; CHECK-NEXT:    store volatile i32 3, ptr [[P]], align 4
; CHECK-NEXT:    ret void
;
  store i32 1, ptr %p
  store volatile i32 3, ptr %p
  ret void
}

define void @unordered_hidden(ptr %p) {
; CHECK-LABEL: define void @unordered_hidden(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    store i32 3, ptr [[P]], align 4
; CHECK-NEXT:    ret void
;
  store atomic i32 1, ptr %p unordered, align 4
  store i32 3, ptr %p
  ret void
}
