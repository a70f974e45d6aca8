; Searches through parts, tables, masks and conversions.
; RUN: opt -S --validate -passes=instcombine %s | FileCheck %s
@table = constant [6 x i16] [i16 7, i16 9, i16 0, i16 9, i16 7, i16 7]

define i1 @letter(i8 %x) {
; CHECK-LABEL: define i1 @letter(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = and i8 [[X]], -33
; CHECK-NEXT:    [[TMP2:%.*]] = add i8 [[TMP1]], -65
; CHECK-NEXT:    [[R:%.*]] = icmp ult i8 [[TMP2]], 26
; CHECK-NEXT:    ret i1 [[R]]
;
  %a = add i8 %x, -65
  %p = icmp ult i8 %a, 26
  %b = add i8 %x, -97
  %q = icmp ult i8 %b, 26
  %r = or i1 %p, %q
  ret i1 %r
}

define i1 @ranges_of_two_lengths(i8 %x) {
; CHECK-LABEL: define i1 @ranges_of_two_lengths(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = add i8 [[X]], -65
; CHECK-NEXT:    [[P:%.*]] = icmp ult i8 [[A]], 26
; CHECK-NEXT:    [[B:%.*]] = add i8 [[X]], -97
; CHECK-NEXT:    [[Q:%.*]] = icmp ult i8 [[B]], 25
; CHECK-NEXT:    [[R:%.*]] = or i1 [[P]], [[Q]]
; CHECK-NEXT:    ret i1 [[R]]
;
  %a = add i8 %x, -65
  %p = icmp ult i8 %a, 26
  %b = add i8 %x, -97
  %q = icmp ult i8 %b, 25
  %r = or i1 %p, %q
  ret i1 %r
}

define i1 @equal_halves(i16 %x, i16 %y) {
; CHECK-LABEL: define i1 @equal_halves(
; CHECK-SAME: i16 [[X:%.*]], i16 [[Y:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = icmp eq i16 [[X]], [[Y]]
; CHECK-NEXT:    ret i1 [[R]]
;
  %a = trunc i16 %x to i8
  %b = trunc i16 %y to i8
  %u = lshr i16 %x, 8
  %v = lshr i16 %y, 8
  %c = trunc i16 %u to i8
  %d = trunc i16 %v to i8
  %p = icmp eq i8 %a, %b
  %q = icmp eq i8 %c, %d
  %r = and i1 %p, %q
  ret i1 %r
}

define i1 @entry_of_table(i64 %i) {
; CHECK-LABEL: define i1 @entry_of_table(
; CHECK-SAME: i64 [[I:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = icmp eq i64 [[I]], 2
; CHECK-NEXT:    ret i1 [[R]]
;
  %at = getelementptr inbounds i16, ptr @table, i64 %i
  %v = load i16, ptr %at
  %r = icmp eq i16 %v, 0
  ret i1 %r
}

define i1 @under_computed_mask(i8 %x, i8 %y) {
; CHECK-LABEL: define i1 @under_computed_mask(
; CHECK-SAME: i8 [[X:%.*]], i8 [[Y:%.*]]) {
; CHECK-NEXT:    [[M:%.*]] = lshr i8 63, [[Y]]
; CHECK-NEXT:    [[R:%.*]] = icmp ule i8 [[X]], [[M]]
; CHECK-NEXT:    ret i1 [[R]]
;
  %m = lshr i8 63, %y
  %a = and i8 %x, %m
  %r = icmp eq i8 %a, %x
  ret i1 %r
}

define i8 @chosen_negation(i8 %x, i1 %c) {
; CHECK-LABEL: define i8 @chosen_negation(
; CHECK-SAME: i8 [[X:%.*]], i1 [[C:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = sub i8 0, [[X]]
; CHECK-NEXT:    [[R:%.*]] = select i1 [[C]], i8 [[TMP1]], i8 [[X]]
; CHECK-NEXT:    ret i8 [[R]]
;
  %s = sext i1 %c to i8
  %a = add i8 %x, %s
  %r = xor i8 %a, %s
  ret i8 %r
}

define float @exact_sum(i8 %x, i8 %y) {
; CHECK-LABEL: define float @exact_sum(
; CHECK-SAME: i8 [[X:%.*]], i8 [[Y:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = uitofp i8 [[X]] to float
; CHECK-NEXT:    [[B:%.*]] = uitofp i8 [[Y]] to float
; CHECK-NEXT:    [[R:%.*]] = fadd float [[A]], [[B]]
; CHECK-NEXT:    ret float [[R]]
;
  %u = zext i8 %x to i32
  %v = zext i8 %y to i32
  %a = sitofp i32 %u to float
  %b = sitofp i32 %v to float
  %r = fadd float %a, %b
  ret float %r
}

define float @rounded_sum(i32 %x, i32 %y) {
; CHECK-LABEL: define float @rounded_sum(
; CHECK-SAME: i32 [[X:%.*]], i32 [[Y:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = sitofp i32 [[X]] to float
; CHECK-NEXT:    [[B:%.*]] = sitofp i32 [[Y]] to float
; CHECK-NEXT:    [[R:%.*]] = fadd float [[A]], [[B]]
; CHECK-NEXT:    ret float [[R]]
;
  %a = sitofp i32 %x to float
  %b = sitofp i32 %y to float
  %r = fadd float %a, %b
  ret float %r
}

define <2 x i8> @undef_lane(<2 x i8> %x) {
; CHECK-LABEL: define <2 x i8> @undef_lane(
; CHECK-SAME: <2 x i8> [[X:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = add <2 x i8> [[X]], <i8 3, i8 4>
; CHECK-NEXT:    ret <2 x i8> [[R]]
;
  %a = add <2 x i8> %x, <i8 1, i8 undef>
  %r = add <2 x i8> %a, <i8 2, i8 3>
  ret <2 x i8> %r
}
