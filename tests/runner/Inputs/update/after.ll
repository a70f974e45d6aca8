; RUN: cat %S/first.out | FileCheck %s --check-prefixes=CHECK,FIRST
; RUN: cat %S/second.out | FileCheck %s --check-prefixes=CHECK,SECOND
; CHECK: %pair = type
%pair = type { i32, i32 }

define ptr @same(ptr %p) {
; CHECK-LABEL: define ptr @same(
; CHECK-SAME: ptr [[P:%.*]]) #[[ATTR0:[0-9]+]] {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[ADD_PTR:%.*]] = getelementptr %pair, ptr [[P]], i64 1, !dbg [[DBG7:![0-9]+]]
; CHECK-NEXT:    br label %[[EXIT:.*]]
; CHECK:       [[EXIT]]:
; CHECK-NEXT:    call void asm "{{\[\[}}%x; {{[{][{]}}", ""()
; CHECK-NEXT:    ret ptr [[ADD_PTR]]
;
entry:
  ; This comment stays.
  ret ptr %p
}

define { i32 } @differs(i32 %0)
{
; FIRST-LABEL: define i32 @differs(
; FIRST-SAME: i32 [[TMP0:%.*]]) #[[ATTR0:[0-9]+]] {
; FIRST-NEXT:    [[TMP2:%.*]] = add i32 [[TMP0]], [[TMP0]]
; FIRST-NEXT:    ret i32 [[TMP2]]
;
; SECOND-LABEL: define i32 @differs(
; SECOND-SAME: i32 [[TMP0:%.*]]) #[[ATTR0:[0-9]+]] {
; SECOND-NEXT:    [[TMP2:%.*]] = shl i32 [[TMP0]], 1
; SECOND-NEXT:    ret i32 [[TMP2]]
;
  ret { i32 } zeroinitializer
}
