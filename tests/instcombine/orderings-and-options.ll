; RUN: opt -S --validate -passes=instcombine %s | FileCheck %s

; Pairs are ordered by their first members, and then by their second.
define i1 @is_less(i8 %a, i8 %b, i8 %c, i8 %d) {
; CHECK-LABEL: define i1 @is_less(
; CHECK-SAME: i8 [[A:%.*]], i8 [[B:%.*]], i8 [[C:%.*]], i8 [[D:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    [[IS_TIED:%.*]] = icmp eq i8 [[A]], [[B]]
; CHECK-NEXT:    [[TMP0:%.*]] = icmp slt i8 [[A]], [[B]]
; CHECK-NEXT:    br i1 [[IS_TIED]], label %[[TIE:.*]], label %[[END:.*]]
; CHECK:       [[TIE]]:
; CHECK-NEXT:    [[TMP1:%.*]] = icmp ult i8 [[C]], [[D]]
; CHECK-NEXT:    br label %[[END]]
; CHECK:       [[END]]:
; CHECK-NEXT:    [[IS_LESS:%.*]] = phi i1 [ [[TMP0]], %[[ENTRY]] ], [ [[TMP1]], %[[TIE]] ]
; CHECK-NEXT:    ret i1 [[IS_LESS]]
;
entry:
  %first = call i8 @llvm.scmp.i8.i8(i8 %a, i8 %b)
  %is_tied = icmp eq i8 %a, %b
  br i1 %is_tied, label %tie, label %end
tie:
  %second = call i8 @llvm.ucmp.i8.i8(i8 %c, i8 %d)
  br label %end
end:
  %order = phi i8 [ %first, %entry ], [ %second, %tie ]
  %is_less = icmp slt i8 %order, 0
  ret i1 %is_less
}

; A value and its flag share a register.
define i8 @value_or(i1 %is_empty, i8 %x) {
; CHECK-LABEL: define i8 @value_or(
; CHECK-SAME: i1 [[IS_EMPTY:%.*]], i8 [[X:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = shl i8 [[X]], 1
; CHECK-NEXT:    [[RESULT:%.*]] = select i1 [[IS_EMPTY]], i8 2, i8 [[TMP1]]
; CHECK-NEXT:    ret i8 [[RESULT]]
;
  %wide = zext i8 %x to i16
  %full = or i16 %wide, 256
  %option = select i1 %is_empty, i16 0, i16 %full
  %flag = and i16 %option, 256
  %has_none = icmp eq i16 %flag, 0
  %value = trunc i16 %option to i8
  %doubled = shl i8 %value, 1
  %result = select i1 %has_none, i8 2, i8 %doubled
  ret i8 %result
}

; The other arm keeps this division from trapping.
define i8 @guarded_division(i1 %is_zero, i8 %x, i8 %y) {
; CHECK-LABEL: define i8 @guarded_division(
; CHECK-SAME: i1 [[IS_ZERO:%.*]], i8 [[X:%.*]], i8 [[Y:%.*]]) {
; CHECK-NEXT:    [[DIVISOR:%.*]] = select i1 [[IS_ZERO]], i8 1, i8 [[Y]]
; CHECK-NEXT:    [[QUOTIENT:%.*]] = udiv i8 [[X]], [[DIVISOR]]
; CHECK-NEXT:    [[RESULT:%.*]] = select i1 [[IS_ZERO]], i8 7, i8 [[QUOTIENT]]
; CHECK-NEXT:    ret i8 [[RESULT]]
;
  %divisor = select i1 %is_zero, i8 1, i8 %y
  %quotient = udiv i8 %x, %divisor
  %result = select i1 %is_zero, i8 7, i8 %quotient
  ret i8 %result
}

; Past the test, the option is its pointer. Where the two sides meet, it is not.
define i8 @unwrap(i1 %is_empty, ptr %p, ptr %out) {
; CHECK-LABEL: define i8 @unwrap(
; CHECK-SAME: i1 [[IS_EMPTY:%.*]], ptr [[P:%.*]], ptr [[OUT:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    [[OPTION:%.*]] = select i1 [[IS_EMPTY]], ptr null, ptr [[P]]
; CHECK-NEXT:    [[IS_NONE:%.*]] = icmp eq ptr [[OPTION]], null
; CHECK-NEXT:    br i1 [[IS_NONE]], label %[[END:.*]], label %[[SOME:.*]]
; CHECK:       [[SOME]]:
; CHECK-NEXT:    [[LOADED:%.*]] = load i8, ptr [[P]], align 1
; CHECK-NEXT:    br label %[[END]]
; CHECK:       [[END]]:
; CHECK-NEXT:    [[RESULT:%.*]] = phi i8 [ 0, %[[ENTRY]] ], [ [[LOADED]], %[[SOME]] ]
; CHECK-NEXT:    store ptr [[OPTION]], ptr [[OUT]], align 8
; CHECK-NEXT:    ret i8 [[RESULT]]
;
entry:
  %option = select i1 %is_empty, ptr null, ptr %p
  %is_none = icmp eq ptr %option, null
  br i1 %is_none, label %end, label %some
some:
  %loaded = load i8, ptr %option
  br label %end
end:
  %result = phi i8 [ 0, %entry ], [ %loaded, %some ]
  store ptr %option, ptr %out
  ret i8 %result
}

define i8 @tested_again(i1 %c, i8 %x, i8 %y) {
; CHECK-LABEL: define i8 @tested_again(
; CHECK-SAME: i1 [[C:%.*]], i8 [[X:%.*]], i8 [[Y:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    br i1 [[C]], label %[[YES:.*]], label %[[NO:.*]]
; CHECK:       [[YES]]:
; CHECK-NEXT:    [[TRIPLED:%.*]] = mul i8 [[X]], 3
; CHECK-NEXT:    ret i8 [[TRIPLED]]
; CHECK:       [[NO]]:
; CHECK-NEXT:    ret i8 [[Y]]
;
entry:
  %chosen = select i1 %c, i8 %x, i8 %y
  br i1 %c, label %yes, label %no
yes:
  %tripled = mul i8 %chosen, 3
  ret i8 %tripled
no:
  ret i8 %chosen
}
