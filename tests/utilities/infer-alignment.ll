; RUN: opt -S --validate -passes=infer-alignment %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define i32 @accesses(ptr align 16 %p, ptr %unknown) {
; CHECK-LABEL: define i32 @accesses(
; CHECK-SAME: ptr align 16 [[P:%.*]], ptr [[UNKNOWN:%.*]]) {
; CHECK-NEXT:    [[SLOT:%.*]] = alloca i64, align 8
; CHECK-NEXT:    store i64 0, ptr [[SLOT]], align 8
; CHECK-NEXT:    [[FIELD:%.*]] = getelementptr i8, ptr [[P]], i64 4
; CHECK-NEXT:    [[A:%.*]] = load i32, ptr [[FIELD]], align 4
; CHECK-NEXT:    store i32 [[A]], ptr [[UNKNOWN]], align 1
; CHECK-NEXT:    ret i32 [[A]]
;
  %slot = alloca i64, align 1
  store i64 0, ptr %slot, align 1
  %field = getelementptr i8, ptr %p, i64 4
  %a = load i32, ptr %field, align 1
  store i32 %a, ptr %unknown, align 1
  ret i32 %a
}
