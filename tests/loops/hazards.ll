; RUN: opt -S --validate -passes='simple-loop-unswitch,licm' %s | FileCheck %s
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

define i32 @exit_needs_the_lifetime_to_start(i1 %c) {
; CHECK-LABEL: define i32 @exit_needs_the_lifetime_to_start(
; CHECK-SAME: i1 [[C:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[SLOT:%.*]] = alloca i32, align 4
; CHECK-NEXT:    br label %[[LOOP:.*]]
; CHECK:       [[LOOP]]:
; CHECK-NEXT:    call void @llvm.lifetime.start.p0(ptr [[SLOT]])
; CHECK-NEXT:    br i1 [[C]], label %[[EXIT:.*]], label %[[BODY:.*]]
; CHECK:       [[BODY]]:
; CHECK-NEXT:    store volatile i32 1, ptr [[SLOT]], align 4
; CHECK-NEXT:    call void @llvm.lifetime.end.p0(ptr [[SLOT]])
; CHECK-NEXT:    br label %[[LOOP]]
; CHECK:       [[EXIT]]:
; CHECK-NEXT:    store i32 7, ptr [[SLOT]], align 4
; CHECK-NEXT:    [[V:%.*]] = load i32, ptr [[SLOT]], align 4
; CHECK-NEXT:    ret i32 [[V]]
;
entry:
  %slot = alloca i32
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %slot)
  br i1 %c, label %exit, label %body
body:
  store volatile i32 1, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  br label %loop
exit:
  store i32 7, ptr %slot
  %v = load i32, ptr %slot
  ret i32 %v
}

define i8 @a_bit_cannot_stand_for_its_byte(i1 %c, i1 %d) {
; CHECK-LABEL: define i8 @a_bit_cannot_stand_for_its_byte(
; CHECK-SAME: i1 [[C:%.*]], i1 [[D:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[SLOT:%.*]] = alloca i8, align 1
; CHECK-NEXT:    store i8 6, ptr [[SLOT]], align 1
; CHECK-NEXT:    br label %[[LOOP:.*]]
; CHECK:       [[LOOP]]:
; CHECK-NEXT:    br i1 [[C]], label %[[SET:.*]], label %[[LATCH:.*]]
; CHECK:       [[SET]]:
; CHECK-NEXT:    store i1 true, ptr [[SLOT]], align 1
; CHECK-NEXT:    br label %[[LATCH]]
; CHECK:       [[LATCH]]:
; CHECK-NEXT:    br i1 [[D]], label %[[LOOP]], label %[[EXIT:.*]]
; CHECK:       [[EXIT]]:
; CHECK-NEXT:    [[V:%.*]] = load i8, ptr [[SLOT]], align 1
; CHECK-NEXT:    ret i8 [[V]]
;
entry:
  %slot = alloca i8
  store i8 6, ptr %slot
  br label %loop
loop:
  br i1 %c, label %set, label %latch
set:
  store i1 true, ptr %slot
  br label %latch
latch:
  br i1 %d, label %loop, label %exit
exit:
  %v = load i8, ptr %slot
  ret i8 %v
}
