; Memory that is declared not to change.
; RUN: opt -S --validate -passes=early-cse %s | FileCheck %s

declare void @clobber()

define i32 @fixed_region(ptr %p) {
; CHECK-LABEL: define i32 @fixed_region(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[T:%.*]] = call ptr @llvm.invariant.start.p0(i64 4, ptr [[P]])
; CHECK-NEXT:    call void @clobber()
; CHECK-NEXT:    ret i32 0
;
  %a = load i32, ptr %p
  %t = call ptr @llvm.invariant.start.p0(i64 4, ptr %p)
  call void @clobber()
  %b = load i32, ptr %p
  %r = sub i32 %a, %b
  ret i32 %r
}

define i32 @region_that_ends(ptr %p) {
; CHECK-LABEL: define i32 @region_that_ends(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    [[T:%.*]] = call ptr @llvm.invariant.start.p0(i64 4, ptr [[P]])
; CHECK-NEXT:    call void @llvm.invariant.end.p0(ptr [[T]], i64 4, ptr [[P]])
; CHECK-NEXT:    call void @clobber()
; CHECK-NEXT:    [[B:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    [[R:%.*]] = sub i32 [[A]], [[B]]
; CHECK-NEXT:    ret i32 [[R]]
;
  %a = load i32, ptr %p
  %t = call ptr @llvm.invariant.start.p0(i64 4, ptr %p)
  call void @llvm.invariant.end.p0(ptr %t, i64 4, ptr %p)
  call void @clobber()
  %b = load i32, ptr %p
  %r = sub i32 %a, %b
  ret i32 %r
}

define i32 @region_too_small(ptr %p) {
; CHECK-LABEL: define i32 @region_too_small(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    [[T:%.*]] = call ptr @llvm.invariant.start.p0(i64 2, ptr [[P]])
; CHECK-NEXT:    call void @clobber()
; CHECK-NEXT:    [[B:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    [[R:%.*]] = sub i32 [[A]], [[B]]
; CHECK-NEXT:    ret i32 [[R]]
;
  %a = load i32, ptr %p
  %t = call ptr @llvm.invariant.start.p0(i64 2, ptr %p)
  call void @clobber()
  %b = load i32, ptr %p
  %r = sub i32 %a, %b
  ret i32 %r
}

define i32 @changed_before_the_region(ptr %p) {
; CHECK-LABEL: define i32 @changed_before_the_region(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    call void @clobber()
; CHECK-NEXT:    [[T:%.*]] = call ptr @llvm.invariant.start.p0(i64 4, ptr [[P]])
; CHECK-NEXT:    [[B:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    [[R:%.*]] = sub i32 [[A]], [[B]]
; CHECK-NEXT:    ret i32 [[R]]
;
  %a = load i32, ptr %p
  call void @clobber()
  %t = call ptr @llvm.invariant.start.p0(i64 4, ptr %p)
  %b = load i32, ptr %p
  %r = sub i32 %a, %b
  ret i32 %r
}

define void @store_back_in_region(ptr %p) {
; CHECK-LABEL: define void @store_back_in_region(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[T:%.*]] = call ptr @llvm.invariant.start.p0(i64 4, ptr [[P]])
; CHECK-NEXT:    call void @clobber()
; CHECK-NEXT:    ret void
;
  %t = call ptr @llvm.invariant.start.p0(i64 4, ptr %p)
  %a = load i32, ptr %p
  call void @clobber()
  store i32 %a, ptr %p
  ret void
}

define i32 @grouped(ptr %p) {
; CHECK-LABEL: define i32 @grouped(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    store i32 4, ptr [[P]], align 4, !invariant.group [[META0:![0-9]+]]
; CHECK-NEXT:    call void @clobber()
; CHECK-NEXT:    ret i32 4
;
  store i32 4, ptr %p, !invariant.group !0
  call void @clobber()
  %b = load i32, ptr %p, !invariant.group !0
  ret i32 %b
}

define i32 @laundered(ptr %p) {
; CHECK-LABEL: define i32 @laundered(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    store i32 4, ptr [[P]], align 4, !invariant.group [[META0]]
; CHECK-NEXT:    call void @clobber()
; CHECK-NEXT:    [[Q:%.*]] = call ptr @llvm.launder.invariant.group.p0(ptr [[P]])
; CHECK-NEXT:    [[B:%.*]] = load i32, ptr [[Q]], align 4, !invariant.group [[META0]]
; CHECK-NEXT:    ret i32 [[B]]
;
  store i32 4, ptr %p, !invariant.group !0
  call void @clobber()
  %q = call ptr @llvm.launder.invariant.group.p0(ptr %p)
  %b = load i32, ptr %q, !invariant.group !0
  ret i32 %b
}

!0 = !{}
!1 = !{!2}
!2 = distinct !{!2, !3}
!3 = distinct !{!3}
