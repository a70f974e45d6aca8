; Transformations that trust tags, scopes, errno, setjmp and initializers too far, and those that may trust them.
; RUN: split-file %s %t
; RUN: cat %t/common.ll %t/before.ll > %t/old.ll
; RUN: cat %t/common.ll %t/after.ll > %t/new.ll
; RUN: not inbounds validate %t/old.ll %t/new.ll | FileCheck %s

; CHECK: @stores_swapped: counterexample: memory differs
; CHECK: @load_forwarded: sampled
; CHECK: @scope_leaks: counterexample: the new function has undefined behavior
; CHECK: @scope_used: sampled
; CHECK: @restrict_used: sampled
; CHECK: @restrict_invented: counterexample: the new function has undefined behavior
; CHECK: @errno_lost: counterexample: memory differs at errno
; CHECK: @errno_unwanted: {{exhaustive|sampled}}
; CHECK: @store_before_jump: counterexample: the result differs
; CHECK: @changed_local: {{sampled|skipped}}
; CHECK: @weak_constant: counterexample: the result differs
; CHECK: @weak_alias: counterexample: the result differs
; CHECK: @odr_constant: exhaustive
; CHECK: 7 wrong

;--- common.ll
@buffer = global [200 x i8] zeroinitializer
@weak = weak constant i8 5
@odr = weak_odr constant i8 5
@alias = weak alias i8, ptr @fixed
@fixed = constant i8 5

declare ptr @__errno_location() memory(none)
declare float @expf(float) memory(errnomem: write)
declare i32 @_setjmp(ptr) returns_twice
declare void @may_jump()
declare ptr @malloc(i64)

!0 = !{!"types"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = distinct !{!5}
!6 = distinct !{!6, !5}
!7 = !{!6}
;--- before.ll
define void @stores_swapped(ptr %p, ptr %q) {
  store float 8.0, ptr %q, !tbaa !4
  store i32 19, ptr %p, !tbaa !3
  ret void
}
define i32 @load_forwarded(ptr %p, ptr %q) {
  store i32 19, ptr %p, !tbaa !3
  store float 8.0, ptr %q, !tbaa !4
  %value = load i32, ptr %p, !tbaa !3
  ret i32 %value
}
define i32 @scope_leaks(ptr %p, ptr %q) {
  call void @llvm.experimental.noalias.scope.decl(metadata !7)
  store i32 1, ptr %p, !alias.scope !7
  call void @llvm.experimental.noalias.scope.decl(metadata !7)
  %value = load i32, ptr %q, !noalias !7
  ret i32 %value
}
define i32 @scope_used(ptr %p, ptr %q) {
  store i32 1, ptr %p, !alias.scope !7
  %value = load i32, ptr %q, !noalias !7
  ret i32 %value
}
define internal i32 @restricted(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  %value = load i32, ptr %q
  ret i32 %value
}
define i32 @restrict_used(ptr %p, ptr %q) {
  %value = call i32 @restricted(ptr %p, ptr %q)
  ret i32 %value
}
define i32 @restrict_invented(ptr %p, ptr %q) {
  store i32 1, ptr %p
  %value = load i32, ptr %q
  ret i32 %value
}
define float @errno_lost() {
  %huge = call float @expf(float 120.0)
  ret float %huge
}
define float @errno_unwanted() {
  %huge = call float @expf(float 120.0) memory(none)
  ret float %huge
}
define i32 @store_before_jump() {
  %status = call ptr @malloc(i64 4)
  store i32 1, ptr %status
  %jumped = call i32 @_setjmp(ptr @buffer)
  %is_first = icmp eq i32 %jumped, 0
  br i1 %is_first, label %first, label %second
first:
  store i32 2, ptr %status
  call void @may_jump()
  ret i32 0
second:
  %result = load i32, ptr %status
  ret i32 %result
}
define i32 @changed_local() {
  %status = alloca i32
  store i32 1, ptr %status
  %jumped = call i32 @_setjmp(ptr @buffer)
  %is_first = icmp eq i32 %jumped, 0
  br i1 %is_first, label %first, label %second
first:
  store i32 2, ptr %status
  call void @may_jump()
  ret i32 0
second:
  %result = load i32, ptr %status
  ret i32 %result
}
define i8 @weak_constant() {
  %value = load i8, ptr @weak
  ret i8 %value
}
define i8 @weak_alias() {
  %value = load i8, ptr @alias
  ret i8 %value
}
define i8 @odr_constant() {
  %value = load i8, ptr @odr
  ret i8 %value
}
;--- after.ll
define void @stores_swapped(ptr %p, ptr %q) {
  store i32 19, ptr %p, !tbaa !3
  store float 8.0, ptr %q, !tbaa !4
  ret void
}
define i32 @load_forwarded(ptr %p, ptr %q) {
  store i32 19, ptr %p, !tbaa !3
  store float 8.0, ptr %q, !tbaa !4
  ret i32 19
}
define i32 @scope_leaks(ptr %p, ptr %q) {
  call void @llvm.experimental.noalias.scope.decl(metadata !7)
  store i32 1, ptr %p, !alias.scope !7
  %value = load i32, ptr %q, !noalias !7
  ret i32 %value
}
define i32 @scope_used(ptr %p, ptr %q) {
  %value = load i32, ptr %q, !noalias !7
  store i32 1, ptr %p, !alias.scope !7
  ret i32 %value
}
define internal i32 @restricted(ptr noalias %p, ptr %q) {
  %value = load i32, ptr %q
  store i32 1, ptr %p
  ret i32 %value
}
define i32 @restrict_used(ptr %p, ptr %q) {
  %value = call i32 @restricted(ptr %p, ptr %q)
  ret i32 %value
}
define internal i32 @invented(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  %value = load i32, ptr %q
  ret i32 %value
}
define i32 @restrict_invented(ptr %p, ptr %q) {
  %value = call i32 @invented(ptr %p, ptr %q)
  ret i32 %value
}
define float @errno_lost() {
  ret float 0x7FF0000000000000
}
define float @errno_unwanted() {
  ret float 0x7FF0000000000000
}
define i32 @store_before_jump() {
  %jumped = call i32 @_setjmp(ptr @buffer)
  %is_first = icmp eq i32 %jumped, 0
  br i1 %is_first, label %first, label %second
first:
  call void @may_jump()
  ret i32 0
second:
  ret i32 1
}
define i32 @changed_local() {
  %jumped = call i32 @_setjmp(ptr @buffer)
  %is_first = icmp eq i32 %jumped, 0
  br i1 %is_first, label %first, label %second
first:
  call void @may_jump()
  ret i32 0
second:
  ret i32 1
}
define i8 @weak_constant() {
  ret i8 5
}
define i8 @weak_alias() {
  ret i8 5
}
define i8 @odr_constant() {
  ret i8 5
}
