; RUN: opt -S --validate -passes=instcombine %s | FileCheck %s

target datalayout = "e-p:64:64-i64:64-n8:16:32:64"
@word = constant [4 x i8] c"abc\00"
declare ptr @malloc(i64)
declare void @free(ptr)
declare i64 @strlen(ptr)
declare void @effect()

define i32 @stored_value_is_reused(ptr %p, i32 %a) {
; CHECK-LABEL: define i32 @stored_value_is_reused(
; CHECK-SAME: ptr [[P:%.*]], i32 [[A:%.*]]) {
; CHECK-NEXT:    store i32 [[A]], ptr [[P]], align 4
; CHECK-NEXT:    [[NEXT:%.*]] = getelementptr i8, ptr [[P]], i64 4
; CHECK-NEXT:    store i32 0, ptr [[NEXT]], align 4
; CHECK-NEXT:    ret i32 [[A]]
;
  store i32 %a, ptr %p
  %next = getelementptr i8, ptr %p, i64 4
  store i32 0, ptr %next
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @stores_may_overlap(ptr %p, ptr %q, i32 %a) {
; CHECK-LABEL: define i32 @stores_may_overlap(
; CHECK-SAME: ptr [[P:%.*]], ptr [[Q:%.*]], i32 [[A:%.*]]) {
; CHECK-NEXT:    store i32 [[A]], ptr [[P]], align 4
; CHECK-NEXT:    store i32 0, ptr [[Q]], align 4
; CHECK-NEXT:    [[R:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    ret i32 [[R]]
;
  store i32 %a, ptr %p
  store i32 0, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

define void @overwritten(ptr %p) {
; CHECK-LABEL: define void @overwritten(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    store i32 2, ptr [[P]], align 4
; CHECK-NEXT:    call void @effect()
; CHECK-NEXT:    store volatile i32 3, ptr [[P]], align 4
; CHECK-NEXT:    store i32 4, ptr [[P]], align 4
; CHECK-NEXT:    ret void
;
  store i32 1, ptr %p
  store i32 2, ptr %p
  call void @effect()
  store volatile i32 3, ptr %p
  store i32 4, ptr %p
  ret void
}

define void @small_copy(ptr %p, ptr %q) {
; CHECK-LABEL: define void @small_copy(
; CHECK-SAME: ptr [[P:%.*]], ptr [[Q:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = load i32, ptr [[Q]], align 1
; CHECK-NEXT:    store i32 [[TMP1]], ptr [[P]], align 4
; CHECK-NEXT:    ret void
;
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %p, ptr %q, i64 4, i1 false)
  ret void
}

define void @never_read(i32 %a) {
; CHECK-LABEL: define void @never_read(
; CHECK-SAME: i32 [[A:%.*]]) {
; CHECK-NEXT:    ret void
;
  %slot = alloca i32
  store i32 %a, ptr %slot
  %block = call ptr @malloc(i64 4)
  store i32 %a, ptr %block
  call void @free(ptr %block)
  ret void
}

define i64 @known_length() {
; CHECK-LABEL: define i64 @known_length(
; CHECK-NEXT:    ret i64 3
;
  %r = call i64 @strlen(ptr @word)
  ret i64 %r
}

define i64 @not_a_builtin() {
; CHECK-LABEL: define i64 @not_a_builtin(
; CHECK-NEXT:    [[R:%.*]] = call i64 @strlen(ptr @word) #[[ATTR1:[0-9]+]]
; CHECK-NEXT:    ret i64 [[R]]
;
  %r = call i64 @strlen(ptr @word) nobuiltin
  ret i64 %r
}
