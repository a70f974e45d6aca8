; RUN: opt -S --validate -passes=instcombine %s | FileCheck %s

declare void @use(i32)

define i32 @commuted(i32 %a, i32 %b) {
; CHECK-LABEL: define i32 @commuted(
; CHECK-SAME: i32 [[A:%.*]], i32 [[B:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = add i32 [[B]], [[A]]
; CHECK-NEXT:    ret i32 [[R]]
;
  %and = and i32 %b, %a
  %or = or i32 %a, %b
  %r = add i32 %or, %and
  ret i32 %r
}

define <2 x i8> @lanes_differ(<2 x i8> %a) {
; CHECK-LABEL: define <2 x i8> @lanes_differ(
; CHECK-SAME: <2 x i8> [[A:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = shl <2 x i8> [[A]], <i8 2, i8 4>
; CHECK-NEXT:    ret <2 x i8> [[R]]
;
  %r = mul <2 x i8> %a, <i8 4, i8 16>
  ret <2 x i8> %r
}

define <2 x i8> @one_lane_fails_the_guard(<2 x i8> %a) {
; CHECK-LABEL: define <2 x i8> @one_lane_fails_the_guard(
; CHECK-SAME: <2 x i8> [[A:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = mul <2 x i8> [[A]], <i8 4, i8 17>
; CHECK-NEXT:    ret <2 x i8> [[R]]
;
  %r = mul <2 x i8> %a, <i8 4, i8 17>
  ret <2 x i8> %r
}

define i32 @flags_are_dropped(i32 %a) {
; CHECK-LABEL: define i32 @flags_are_dropped(
; CHECK-SAME: i32 [[A:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = add i32 [[A]], -2147483644
; CHECK-NEXT:    ret i32 [[R]]
;
  %x = add nsw i32 %a, 2147483647
  %r = add nsw i32 %x, 5
  ret i32 %r
}

; The rewrite would add an instruction, since both shifts stay.
define i32 @operands_stay_alive(i32 %a, i32 %b, i32 %n) {
; CHECK-LABEL: define i32 @operands_stay_alive(
; CHECK-SAME: i32 [[A:%.*]], i32 [[B:%.*]], i32 [[N:%.*]]) {
; CHECK-NEXT:    [[X:%.*]] = shl i32 [[A]], [[N]]
; CHECK-NEXT:    [[Y:%.*]] = shl i32 [[B]], [[N]]
; CHECK-NEXT:    call void @use(i32 [[X]])
; CHECK-NEXT:    call void @use(i32 [[Y]])
; CHECK-NEXT:    [[R:%.*]] = and i32 [[X]], [[Y]]
; CHECK-NEXT:    ret i32 [[R]]
;
  %x = shl i32 %a, %n
  %y = shl i32 %b, %n
  call void @use(i32 %x)
  call void @use(i32 %y)
  %r = and i32 %x, %y
  ret i32 %r
}

define i32 @minimum(i32 %a, i32 %b) {
; CHECK-LABEL: define i32 @minimum(
; CHECK-SAME: i32 [[A:%.*]], i32 [[B:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = call i32 @llvm.smin.i32(i32 [[B]], i32 [[A]])
; CHECK-NEXT:    ret i32 [[R]]
;
  %c = icmp sgt i32 %a, %b
  %r = select i1 %c, i32 %b, i32 %a
  ret i32 %r
}

define float @negations_cancel(float %a, float %b) {
; CHECK-LABEL: define float @negations_cancel(
; CHECK-SAME: float [[A:%.*]], float [[B:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = fmul nnan float [[A]], [[B]]
; CHECK-NEXT:    ret float [[R]]
;
  %x = fneg float %a
  %y = fneg float %b
  %r = fmul nnan float %x, %y
  ret float %r
}

define float @zero_has_a_sign(float %a) {
; CHECK-LABEL: define float @zero_has_a_sign(
; CHECK-SAME: float [[A:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = fsub float 0.000000e+00, [[A]]
; CHECK-NEXT:    ret float [[R]]
;
  %r = fsub float 0.0, %a
  ret float %r
}

define float @nan_keeps_its_sign(float %a) {
; CHECK-LABEL: define float @nan_keeps_its_sign(
; CHECK-SAME: float [[A:%.*]]) {
; CHECK-NEXT:    [[C:%.*]] = fcmp ole float [[A]], 0.000000e+00
; CHECK-NEXT:    [[N:%.*]] = fsub float 0.000000e+00, [[A]]
; CHECK-NEXT:    [[R:%.*]] = select i1 [[C]], float [[N]], float [[A]]
; CHECK-NEXT:    ret float [[R]]
;
  %c = fcmp ole float %a, 0.0
  %n = fsub float 0.0, %a
  %r = select i1 %c, float %n, float %a
  ret float %r
}

; The select hides the poison of the arm that it does not choose, and a maximum would not.
define i8 @difference_or_zero(i8 %a, i8 %b) {
; CHECK-LABEL: define i8 @difference_or_zero(
; CHECK-NOT: smax
; CHECK: select
  %below = icmp slt i8 %a, %b
  %difference = sub nsw i8 %a, %b
  %r = select i1 %below, i8 0, i8 %difference
  ret i8 %r
}

; Equal pointers may belong to different objects.
define ptr @equal_pointers(ptr %x, ptr %y, ptr %z) {
; CHECK-LABEL: define ptr @equal_pointers(
; CHECK: select i1 %both, ptr %y, ptr %x
  %a = icmp eq ptr %x, %z
  %b = icmp eq ptr %y, %z
  %both = and i1 %a, %b
  %r = select i1 %both, ptr %y, ptr %x
  ret ptr %r
}
