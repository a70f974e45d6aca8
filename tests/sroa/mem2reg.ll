; RUN: opt -S --validate -passes=mem2reg %s | FileCheck %s

define i8 @sum_below(i8 %limit) {
; CHECK-LABEL: define i8 @sum_below(
; CHECK-SAME: i8 [[LIMIT:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    br label %[[TEST:.*]]
; CHECK:       [[TEST]]:
; CHECK-NEXT:    [[SUM_0:%.*]] = phi i8 [ 0, %[[ENTRY]] ], [ [[NEW:%.*]], %[[BODY:.*]] ]
; CHECK-NEXT:    [[I_0:%.*]] = phi i8 [ 0, %[[ENTRY]] ], [ [[NEXT:%.*]], %[[BODY]] ]
; CHECK-NEXT:    [[MORE:%.*]] = icmp ult i8 [[I_0]], [[LIMIT]]
; CHECK-NEXT:    br i1 [[MORE]], label %[[BODY]], label %[[DONE:.*]]
; CHECK:       [[BODY]]:
; CHECK-NEXT:    [[NEW]] = add i8 [[SUM_0]], [[I_0]]
; CHECK-NEXT:    [[NEXT]] = add i8 [[I_0]], 1
; CHECK-NEXT:    br label %[[TEST]]
; CHECK:       [[DONE]]:
; CHECK-NEXT:    ret i8 [[SUM_0]]
;
entry:
  %i = alloca i8
  %sum = alloca i8
  %scratch = alloca i8
  store i8 0, ptr %i
  store i8 0, ptr %sum
  br label %test
test:
  %now = load i8, ptr %i
  %more = icmp ult i8 %now, %limit
  br i1 %more, label %body, label %done
body:
  %old = load i8, ptr %sum
  %new = add i8 %old, %now
  store i8 %new, ptr %scratch
  %copy = load i8, ptr %scratch
  store i8 %copy, ptr %sum
  %next = add i8 %now, 1
  store i8 %next, ptr %i
  br label %test
done:
  %result = load i8, ptr %sum
  ret i8 %result
}

define i8 @address_in_another_slot(i8 %x) {
; CHECK-LABEL: define i8 @address_in_another_slot(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:    ret i8 [[X]]
;
  %value = alloca i8
  %holder = alloca ptr
  store ptr %value, ptr %holder
  %address = load ptr, ptr %holder
  store i8 %x, ptr %address
  %result = load i8, ptr %value
  ret i8 %result
}

define i8 @two_types_stay(i16 %x) {
; CHECK-LABEL: define i8 @two_types_stay(
; CHECK-SAME: i16 [[X:%.*]]) {
; CHECK-NEXT:    [[SLOT:%.*]] = alloca i16, align 2
; CHECK-NEXT:    store i16 [[X]], ptr [[SLOT]], align 2
; CHECK-NEXT:    [[LOW:%.*]] = load i8, ptr [[SLOT]], align 1
; CHECK-NEXT:    ret i8 [[LOW]]
;
  %slot = alloca i16
  store i16 %x, ptr %slot
  %low = load i8, ptr %slot
  ret i8 %low
}
