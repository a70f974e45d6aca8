; RUN: opt -S --validate -passes=instcombine %s | FileCheck %s

define i1 @through_a_division(i8 %a) {
; CHECK-LABEL: define i1 @through_a_division(
; CHECK-SAME: i8 [[A:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = icmp sgt i8 [[A]], -30
; CHECK-NEXT:    ret i1 [[R]]
;
  %q = sdiv i8 %a, 10
  %r = icmp sgt i8 %q, -3
  ret i1 %r
}

define i1 @wrapping_sum_stays(i8 %a) {
; CHECK-LABEL: define i1 @wrapping_sum_stays(
; CHECK-SAME: i8 [[A:%.*]]) {
; CHECK-NEXT:    [[S:%.*]] = add i8 [[A]], 5
; CHECK-NEXT:    [[R:%.*]] = icmp ult i8 [[S]], 20
; CHECK-NEXT:    ret i1 [[R]]
;
  %s = add i8 %a, 5
  %r = icmp ult i8 %s, 20
  ret i1 %r
}

define i1 @ranges_join(i8 %a) {
; CHECK-LABEL: define i1 @ranges_join(
; CHECK-SAME: i8 [[A:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = add i8 [[A]], -48
; CHECK-NEXT:    [[R:%.*]] = icmp ult i8 [[TMP1]], 10
; CHECK-NEXT:    ret i1 [[R]]
;
  %low = icmp sge i8 %a, 48
  %high = icmp sle i8 %a, 57
  %r = select i1 %low, i1 %high, i1 false
  ret i1 %r
}

define i1 @bit_tests_join(i8 %a) {
; CHECK-LABEL: define i1 @bit_tests_join(
; CHECK-SAME: i8 [[A:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = and i8 [[A]], -124
; CHECK-NEXT:    [[R:%.*]] = icmp eq i8 [[TMP1]], 4
; CHECK-NEXT:    ret i1 [[R]]
;
  %x = and i8 %a, 4
  %p = icmp ne i8 %x, 0
  %q = icmp sgt i8 %a, -1
  %r = and i1 %p, %q
  ret i1 %r
}

define i1 @select_shields_from_poison(i8 %a, i8 %b) {
; CHECK-LABEL: define i1 @select_shields_from_poison(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]]) {
; CHECK-NEXT:    [[P:%.*]] = icmp eq i8 [[A]], 0
; CHECK-NEXT:    [[Q:%.*]] = icmp eq i8 [[B]], 0
; CHECK-NEXT:    [[R:%.*]] = select i1 [[P]], i1 [[Q]], i1 false
; CHECK-NEXT:    ret i1 [[R]]
;
  %p = icmp eq i8 %a, 0
  %q = icmp eq i8 %b, 0
  %r = select i1 %p, i1 %q, i1 false
  ret i1 %r
}

define i1 @sum_of_booleans(i1 %p, i1 %q) {
; CHECK-LABEL: define i1 @sum_of_booleans(
; CHECK-SAME: i1 [[P:%.*]], i1 [[Q:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = and i1 [[Q]], [[P]]
; CHECK-NEXT:    ret i1 [[R]]
;
  %x = zext i1 %p to i8
  %y = zext i1 %q to i8
  %s = add i8 %x, %y
  %r = icmp eq i8 %s, 2
  ret i1 %r
}

define i1 @classes_join(float %a) {
; CHECK-LABEL: define i1 @classes_join(
; CHECK-SAME: float [[A:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = call i1 @llvm.is.fpclass.f32(float [[A]], i32 612)
; CHECK-NEXT:    ret i1 [[R]]
;
  %zero = fcmp oeq float %a, 0.0
  %abs = call float @llvm.fabs.f32(float %a)
  %inf = fcmp oeq float %abs, 0x7FF0000000000000
  %r = or i1 %zero, %inf
  ret i1 %r
}

define i1 @converted_integer(i8 %a) {
; CHECK-LABEL: define i1 @converted_integer(
; CHECK-SAME: i8 [[A:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = icmp slt i8 [[A]], 5
; CHECK-NEXT:    ret i1 [[R]]
;
  %f = sitofp i8 %a to float
  %r = fcmp olt float %f, 4.5
  ret i1 %r
}
