; RUN: opt -S --validate -passes=instcombine %s | FileCheck %s

define <2 x i8> @blend_of_sums(<2 x i8> %v) {
; CHECK-LABEL: define <2 x i8> @blend_of_sums(
; CHECK-SAME: <2 x i8> [[V:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = add <2 x i8> [[V]], <i8 1, i8 4>
; CHECK-NEXT:    ret <2 x i8> [[R]]
;
  %a = add <2 x i8> %v, <i8 1, i8 2>
  %b = add <2 x i8> %v, <i8 3, i8 4>
  %r = shufflevector <2 x i8> %a, <2 x i8> %b, <2 x i32> <i32 0, i32 3>
  ret <2 x i8> %r
}

define i8 @one_lane_is_computed(<2 x i8> %v) {
; CHECK-LABEL: define i8 @one_lane_is_computed(
; CHECK-SAME: <2 x i8> [[V:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = extractelement <2 x i8> [[V]], i64 1
; CHECK-NEXT:    [[R:%.*]] = mul i8 [[TMP1]], 5
; CHECK-NEXT:    ret i8 [[R]]
;
  %a = mul <2 x i8> %v, <i8 3, i8 5>
  %r = extractelement <2 x i8> %a, i32 1
  ret i8 %r
}

define <2 x i8> @moves_become_a_shuffle(<2 x i8> %v, <2 x i8> %w) {
; CHECK-LABEL: define <2 x i8> @moves_become_a_shuffle(
; CHECK-SAME: <2 x i8> [[V:%.*]], <2 x i8> [[W:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = shufflevector <2 x i8> [[V]], <2 x i8> [[W]], <2 x i32> <i32 1, i32 3>
; CHECK-NEXT:    ret <2 x i8> [[R]]
;
  %x = extractelement <2 x i8> %v, i64 1
  %r = insertelement <2 x i8> %w, i8 %x, i64 0
  ret <2 x i8> %r
}

; Neither arm may be divided by as a whole, since each has a zero.
define <2 x i8> @divisor_chosen_by_lane(<2 x i1> %c) {
; CHECK-LABEL: define <2 x i8> @divisor_chosen_by_lane(
; CHECK-SAME: <2 x i1> [[C:%.*]]) {
; CHECK-NEXT:    [[D:%.*]] = select <2 x i1> [[C]], <2 x i8> <i8 3, i8 0>, <2 x i8> <i8 0, i8 5>
; CHECK-NEXT:    [[R:%.*]] = udiv <2 x i8> splat (i8 60), [[D]]
; CHECK-NEXT:    ret <2 x i8> [[R]]
;
  %d = select <2 x i1> %c, <2 x i8> <i8 3, i8 0>, <2 x i8> <i8 0, i8 5>
  %r = udiv <2 x i8> <i8 60, i8 60>, %d
  ret <2 x i8> %r
}

define i8 @only_the_sum_is_used(i8 %a, i8 %b) {
; CHECK-LABEL: define i8 @only_the_sum_is_used(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = add i8 [[A]], [[B]]
; CHECK-NEXT:    ret i8 [[R]]
;
  %pair = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %a, i8 %b)
  %r = extractvalue { i8, i1 } %pair, 0
  ret i8 %r
}
