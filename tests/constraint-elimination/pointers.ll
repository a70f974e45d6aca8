; RUN: opt -S --validate -passes=constraint-elimination %s | FileCheck %s

%Row = type { i32, [8 x i16] }

define i1 @member_of_a_struct(ptr %p, ptr %end, i64 %i) {
; CHECK-LABEL: define i1 @member_of_a_struct(
; CHECK-SAME: ptr [[P:%.*]], ptr [[END:%.*]], i64 [[I:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[LAST:%.*]] = getelementptr inbounds %Row, ptr [[P]], i64 1
; CHECK-NEXT:    [[FITS:%.*]] = icmp ule ptr [[LAST]], [[END]]
; CHECK-NEXT:    [[SMALL:%.*]] = icmp ult i64 [[I]], 8
; CHECK-NEXT:    [[GUARD:%.*]] = and i1 [[FITS]], [[SMALL]]
; CHECK-NEXT:    br i1 [[GUARD]], label %[[THEN:.*]], label %[[ELSE:.*]]
; CHECK:       [[THEN]]:
; CHECK-NEXT:    ret i1 true
; CHECK:       [[ELSE]]:
; CHECK-NEXT:    ret i1 false
;
entry:
  %last = getelementptr inbounds %Row, ptr %p, i64 1
  %fits = icmp ule ptr %last, %end
  %small = icmp ult i64 %i, 8
  %guard = and i1 %fits, %small
  br i1 %guard, label %then, label %else
then:
  %q = getelementptr inbounds %Row, ptr %p, i64 0, i32 1, i64 %i
  %r = icmp ult ptr %q, %end
  ret i1 %r
else:
  ret i1 false
}

define i1 @one_past_the_member(ptr %p, ptr %end, i64 %i) {
; CHECK-LABEL: define i1 @one_past_the_member(
; CHECK-SAME: ptr [[P:%.*]], ptr [[END:%.*]], i64 [[I:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[LAST:%.*]] = getelementptr inbounds %Row, ptr [[P]], i64 1
; CHECK-NEXT:    [[FITS:%.*]] = icmp ule ptr [[LAST]], [[END]]
; CHECK-NEXT:    [[SMALL:%.*]] = icmp ule i64 [[I]], 8
; CHECK-NEXT:    [[GUARD:%.*]] = and i1 [[FITS]], [[SMALL]]
; CHECK-NEXT:    br i1 [[GUARD]], label %[[THEN:.*]], label %[[ELSE:.*]]
; CHECK:       [[THEN]]:
; CHECK-NEXT:    [[Q:%.*]] = getelementptr inbounds %Row, ptr [[P]], i64 0, i32 1, i64 [[I]]
; CHECK-NEXT:    [[R:%.*]] = icmp ult ptr [[Q]], [[END]]
; CHECK-NEXT:    ret i1 [[R]]
; CHECK:       [[ELSE]]:
; CHECK-NEXT:    ret i1 false
;
entry:
  %last = getelementptr inbounds %Row, ptr %p, i64 1
  %fits = icmp ule ptr %last, %end
  %small = icmp ule i64 %i, 8
  %guard = and i1 %fits, %small
  br i1 %guard, label %then, label %else
then:
  %q = getelementptr inbounds %Row, ptr %p, i64 0, i32 1, i64 %i
  %r = icmp ult ptr %q, %end
  ret i1 %r
else:
  ret i1 false
}

define i1 @index_may_be_negative(ptr %p, ptr %end, i64 %i) {
; CHECK-LABEL: define i1 @index_may_be_negative(
; CHECK-SAME: ptr [[P:%.*]], ptr [[END:%.*]], i64 [[I:%.*]]) {
; CHECK-NEXT:    [[Q:%.*]] = getelementptr inbounds i32, ptr [[P]], i64 [[I]]
; CHECK-NEXT:    [[R:%.*]] = icmp uge ptr [[Q]], [[P]]
; CHECK-NEXT:    ret i1 [[R]]
;
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  %r = icmp uge ptr %q, %p
  ret i1 %r
}

define i1 @unsigned_index(ptr %p, ptr %end, i64 %i) {
; CHECK-LABEL: define i1 @unsigned_index(
; CHECK-SAME: ptr [[P:%.*]], ptr [[END:%.*]], i64 [[I:%.*]]) {
; CHECK-NEXT:    ret i1 true
;
  %q = getelementptr nuw i32, ptr %p, i64 %i
  %r = icmp uge ptr %q, %p
  ret i1 %r
}

define i1 @step_may_wrap(ptr %p, ptr %end, i64 %i) {
; CHECK-LABEL: define i1 @step_may_wrap(
; CHECK-SAME: ptr [[P:%.*]], ptr [[END:%.*]], i64 [[I:%.*]]) {
; CHECK-NEXT:    [[Q:%.*]] = getelementptr i32, ptr [[P]], i64 1
; CHECK-NEXT:    [[R:%.*]] = icmp ugt ptr [[Q]], [[P]]
; CHECK-NEXT:    ret i1 [[R]]
;
  %q = getelementptr i32, ptr %p, i64 1
  %r = icmp ugt ptr %q, %p
  ret i1 %r
}

define i1 @zero_step_needs_no_flags(ptr %p, ptr %end, i64 %i) {
; CHECK-LABEL: define i1 @zero_step_needs_no_flags(
; CHECK-SAME: ptr [[P:%.*]], ptr [[END:%.*]], i64 [[I:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[SAME:%.*]] = getelementptr i32, ptr [[P]], i64 0
; CHECK-NEXT:    [[GUARD:%.*]] = icmp ult ptr [[SAME]], [[END]]
; CHECK-NEXT:    br i1 [[GUARD]], label %[[THEN:.*]], label %[[ELSE:.*]]
; CHECK:       [[THEN]]:
; CHECK-NEXT:    ret i1 true
; CHECK:       [[ELSE]]:
; CHECK-NEXT:    ret i1 false
;
entry:
  %same = getelementptr i32, ptr %p, i64 0
  %guard = icmp ult ptr %same, %end
  br i1 %guard, label %then, label %else
then:
  %r = icmp ult ptr %p, %end
  ret i1 %r
else:
  ret i1 false
}
