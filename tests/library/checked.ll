; A checked function of _FORTIFY_SOURCE becomes the plain one only where its check cannot fail.
; RUN: opt -S -passes=instcombine %s | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

@word = constant [4 x i8] c"abc\00"
@number = constant [3 x i8] c"%d\00"

declare ptr @__memcpy_chk(ptr, ptr, i64, i64)
declare ptr @__memset_chk(ptr, i32, i64, i64)
declare ptr @__strcpy_chk(ptr, ptr, i64)
declare ptr @__strcat_chk(ptr, ptr, i64)
declare i32 @__snprintf_chk(ptr, i64, i32, i64, ptr, ...)
declare void @use(ptr)

define ptr @fits(ptr %p, ptr %q) {
; CHECK-LABEL: define ptr @fits(
; CHECK-SAME: ptr [[P:%.*]], ptr [[Q:%.*]]) {
; CHECK-NEXT:    call void @llvm.memcpy.p0.p0.i64(ptr align 1 [[P]], ptr align 1 [[Q]], i64 16, i1 false)
; CHECK-NEXT:    ret ptr [[P]]
;
  %r = call ptr @__memcpy_chk(ptr %p, ptr %q, i64 16, i64 16)
  ret ptr %r
}

define ptr @one_too_many(ptr %p, ptr %q) {
; CHECK-LABEL: define ptr @one_too_many(
; CHECK-SAME: ptr [[P:%.*]], ptr [[Q:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = call ptr @__memcpy_chk(ptr [[P]], ptr [[Q]], i64 17, i64 16)
; CHECK-NEXT:    ret ptr [[R]]
;
  %r = call ptr @__memcpy_chk(ptr %p, ptr %q, i64 17, i64 16)
  ret ptr %r
}

define ptr @unknown_object(ptr %p, ptr %q, i64 %n) {
; CHECK-LABEL: define ptr @unknown_object(
; CHECK-SAME: ptr [[P:%.*]], ptr [[Q:%.*]], i64 [[N:%.*]]) {
; CHECK-NEXT:    call void @llvm.memcpy.p0.p0.i64(ptr align 1 [[P]], ptr align 1 [[Q]], i64 [[N]], i1 false)
; CHECK-NEXT:    ret ptr [[P]]
;
  %r = call ptr @__memcpy_chk(ptr %p, ptr %q, i64 %n, i64 -1)
  ret ptr %r
}

define ptr @unknown_length(ptr %p, i64 %n) {
; CHECK-LABEL: define ptr @unknown_length(
; CHECK-SAME: ptr [[P:%.*]], i64 [[N:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = call ptr @__memset_chk(ptr [[P]], i32 0, i64 [[N]], i64 16)
; CHECK-NEXT:    ret ptr [[R]]
;
  %r = call ptr @__memset_chk(ptr %p, i32 0, i64 %n, i64 16)
  ret ptr %r
}

define ptr @bounded_length(ptr %p, i64 %x) {
; CHECK-LABEL: define ptr @bounded_length(
; CHECK-SAME: ptr [[P:%.*]], i64 [[X:%.*]]) {
; CHECK-NEXT:    [[N:%.*]] = and i64 [[X]], 15
; CHECK-NEXT:    call void @llvm.memset.p0.i64(ptr align 1 [[P]], i8 0, i64 [[N]], i1 false)
; CHECK-NEXT:    ret ptr [[P]]
;
  %n = and i64 %x, 15
  %r = call ptr @__memset_chk(ptr %p, i32 0, i64 %n, i64 16)
  ret ptr %r
}

define void @size_of_a_slot(ptr %q) {
; CHECK-LABEL: define void @size_of_a_slot(
; CHECK-SAME: ptr [[Q:%.*]]) {
; CHECK-NEXT:    [[S:%.*]] = alloca [24 x i8], align 1
; CHECK-NEXT:    call void @llvm.memcpy.p0.p0.i64(ptr align 1 [[S]], ptr align 1 [[Q]], i64 24, i1 false)
; CHECK-NEXT:    call void @use(ptr [[S]])
; CHECK-NEXT:    ret void
;
  %s = alloca [24 x i8]
  %n = call i64 @llvm.objectsize.i64.p0(ptr %s, i1 false, i1 true, i1 false)
  call ptr @__memcpy_chk(ptr %s, ptr %q, i64 24, i64 %n)
  call void @use(ptr %s)
  ret void
}

define ptr @string_fits(ptr %p) {
; CHECK-LABEL: define ptr @string_fits(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    store i32 6513249, ptr [[P]], align 1
; CHECK-NEXT:    ret ptr [[P]]
;
  %r = call ptr @__strcpy_chk(ptr %p, ptr @word, i64 4)
  ret ptr %r
}

define ptr @no_room_for_the_end(ptr %p) {
; CHECK-LABEL: define ptr @no_room_for_the_end(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = call ptr @__strcpy_chk(ptr [[P]], ptr @word, i64 3)
; CHECK-NEXT:    ret ptr [[R]]
;
  %r = call ptr @__strcpy_chk(ptr %p, ptr @word, i64 3)
  ret ptr %r
}

define ptr @appends_to_unknown_text(ptr %p) {
; CHECK-LABEL: define ptr @appends_to_unknown_text(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = call ptr @__strcat_chk(ptr [[P]], ptr @word, i64 64)
; CHECK-NEXT:    ret ptr [[R]]
;
  %r = call ptr @__strcat_chk(ptr %p, ptr @word, i64 64)
  ret ptr %r
}

define i32 @print_fits(ptr %p, i32 %x) {
; CHECK-LABEL: define i32 @print_fits(
; CHECK-SAME: ptr [[P:%.*]], i32 [[X:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = call i32 (ptr, i64, ptr, ...) @snprintf(ptr [[P]], i64 8, ptr @number, i32 [[X]])
; CHECK-NEXT:    ret i32 [[TMP1]]
;
  %r = call i32 (ptr, i64, i32, i64, ptr, ...) @__snprintf_chk(ptr %p, i64 8, i32 0, i64 8, ptr @number, i32 %x)
  ret i32 %r
}

define i32 @print_checks_its_format(ptr %p, ptr %format) {
; CHECK-LABEL: define i32 @print_checks_its_format(
; CHECK-SAME: ptr [[P:%.*]], ptr [[FORMAT:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = call i32 (ptr, i64, i32, i64, ptr, ...) @__snprintf_chk(ptr [[P]], i64 8, i32 1, i64 8, ptr [[FORMAT]])
; CHECK-NEXT:    ret i32 [[R]]
;
  %r = call i32 (ptr, i64, i32, i64, ptr, ...) @__snprintf_chk(ptr %p, i64 8, i32 1, i64 8, ptr %format)
  ret i32 %r
}
