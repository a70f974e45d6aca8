; RUN: opt -S --validate -passes=instsimplify %s | FileCheck %s

@words = constant [2 x i16] [i16 258, i16 772]

define i8 @linear_terms_cancel(i8 %x, i8 %y) {
; CHECK-LABEL: define i8 @linear_terms_cancel(
; CHECK-SAME: i8 [[X:%.*]], i8 [[Y:%.*]]) {
; CHECK-NEXT:    ret i8 [[X]]
;
  %sum = add i8 %x, %y
  %back = sub i8 %sum, %y
  ret i8 %back
}

define i8 @truth_table(i8 %a, i8 %b) {
; CHECK-LABEL: define i8 @truth_table(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]]) {
; CHECK-NEXT:    ret i8 [[A]]
;
  %not.b = xor i8 %b, -1
  %both = and i8 %a, %b
  %only.a = and i8 %a, %not.b
  %either = or i8 %both, %only.a
  ret i8 %either
}

define i1 @range_decides(i8 %x) {
; CHECK-LABEL: define i1 @range_decides(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:    ret i1 true
;
  %digit = urem i8 %x, 10
  %small = icmp ult i8 %digit, 10
  ret i1 %small
}

define i1 @one_test_implies_the_other(i8 %x) {
; CHECK-LABEL: define i1 @one_test_implies_the_other(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:    [[TIGHT:%.*]] = icmp ult i8 [[X]], 4
; CHECK-NEXT:    ret i1 [[TIGHT]]
;
  %tight = icmp ult i8 %x, 4
  %loose = icmp slt i8 %x, 9
  %both = and i1 %tight, %loose
  ret i1 %both
}

define i32 @load_spans_two_elements() {
; CHECK-LABEL: define i32 @load_spans_two_elements(
; CHECK-NEXT:    ret i32 50594050
;
  %value = load i32, ptr @words, align 2
  ret i32 %value
}

define i64 @size_of_a_struct() {
; CHECK-LABEL: define i64 @size_of_a_struct(
; CHECK-NEXT:    ret i64 8
;
  %end = getelementptr { i8, i32 }, ptr null, i64 1
  %size = ptrtoint ptr %end to i64
  ret i64 %size
}

define i1 @wrapping_sum_is_not_ordered(i8 %x) {
; CHECK-LABEL: define i1 @wrapping_sum_is_not_ordered(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:    [[NEXT:%.*]] = add i8 [[X]], 1
; CHECK-NEXT:    [[RISES:%.*]] = icmp sgt i8 [[NEXT]], [[X]]
; CHECK-NEXT:    ret i1 [[RISES]]
;
  %next = add i8 %x, 1
  %rises = icmp sgt i8 %next, %x
  ret i1 %rises
}

define i1 @select_hides_the_poison_of_samesign(i8 %x) {
; CHECK-LABEL: define i1 @select_hides_the_poison_of_samesign(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:    [[ZERO:%.*]] = icmp eq i8 [[X]], 0
; CHECK-NEXT:    [[ABOVE:%.*]] = icmp samesign sgt i8 [[X]], -1
; CHECK-NEXT:    [[EITHER:%.*]] = select i1 [[ZERO]], i1 true, i1 [[ABOVE]]
; CHECK-NEXT:    ret i1 [[EITHER]]
;
  %zero = icmp eq i8 %x, 0
  %above = icmp samesign sgt i8 %x, -1
  %either = select i1 %zero, i1 true, i1 %above
  ret i1 %either
}

define <2 x i8> @zero_divisor_may_not_be_chosen(<2 x i1> %c) {
; CHECK-LABEL: define <2 x i8> @zero_divisor_may_not_be_chosen(
; CHECK-SAME: <2 x i1> [[C:%.*]]) {
; CHECK-NEXT:    [[DIVISOR:%.*]] = select <2 x i1> [[C]], <2 x i8> splat (i8 100), <2 x i8> <i8 0, i8 3>
; CHECK-NEXT:    [[QUOTIENT:%.*]] = udiv <2 x i8> splat (i8 9), [[DIVISOR]]
; CHECK-NEXT:    ret <2 x i8> [[QUOTIENT]]
;
  %divisor = select <2 x i1> %c, <2 x i8> splat (i8 100), <2 x i8> <i8 0, i8 3>
  %quotient = udiv <2 x i8> <i8 9, i8 9>, %divisor
  ret <2 x i8> %quotient
}
