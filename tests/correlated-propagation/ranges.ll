; RUN: opt -S --validate -passes='correlated-propagation' %s | FileCheck %s
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

define i1 @decided_on_each_edge(i1 %c, i8 %x) {
; CHECK-LABEL: define i1 @decided_on_each_edge(
; CHECK-SAME: i1 [[C:%.*]], i8 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    br i1 [[C]], label %[[A:.*]], label %[[B:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    [[SMALL:%.*]] = icmp ult i8 [[X]], 5
; CHECK-NEXT:    br i1 [[SMALL]], label %[[JOIN:.*]], label %[[OUT:.*]]
; CHECK:       [[B]]:
; CHECK-NEXT:    [[SEVEN:%.*]] = icmp eq i8 [[X]], 7
; CHECK-NEXT:    br i1 [[SEVEN]], label %[[JOIN]], label %[[OUT]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[OPEN:%.*]] = icmp ult i8 [[X]], 7
; CHECK-NEXT:    [[R:%.*]] = xor i1 true, [[OPEN]]
; CHECK-NEXT:    ret i1 [[R]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    ret i1 false
;
entry:
  br i1 %c, label %a, label %b
a:
  %small = icmp ult i8 %x, 5
  br i1 %small, label %join, label %out
b:
  %seven = icmp eq i8 %x, 7
  br i1 %seven, label %join, label %out
join:
  %yes = icmp ult i8 %x, 8
  %open = icmp ult i8 %x, 7
  %r = xor i1 %yes, %open
  ret i1 %r
out:
  ret i1 false
}

define i8 @unsigned_division(i8 %x) {
; CHECK-LABEL: define i8 @unsigned_division(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[POSITIVE:%.*]] = icmp sgt i8 [[X]], 0
; CHECK-NEXT:    br i1 [[POSITIVE]], label %[[A:.*]], label %[[B:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    [[R:%.*]] = urem i8 [[X]], 3
; CHECK-NEXT:    ret i8 [[R]]
; CHECK:       [[B]]:
; CHECK-NEXT:    [[S:%.*]] = srem i8 [[X]], 3
; CHECK-NEXT:    ret i8 [[S]]
;
entry:
  %positive = icmp sgt i8 %x, 0
  br i1 %positive, label %a, label %b
a:
  %r = srem i8 %x, 3
  ret i8 %r
b:
  %s = srem i8 %x, 3
  ret i8 %s
}

define i8 @impossible_case(i8 %x) {
; CHECK-LABEL: define i8 @impossible_case(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[SMALL:%.*]] = icmp ult i8 [[X]], 4
; CHECK-NEXT:    br i1 [[SMALL]], label %[[TEST:.*]], label %[[OTHER:.*]]
; CHECK:       [[TEST]]:
; CHECK-NEXT:    switch i8 [[X]], label %[[OTHER]] [
; CHECK-NEXT:      i8 1, label %[[ONE:.*]]
; CHECK-NEXT:    ]
; CHECK:       [[ONE]]:
; CHECK-NEXT:    ret i8 1
; CHECK:       [[NINE:.*:]]
; CHECK-NEXT:    ret i8 9
; CHECK:       [[OTHER]]:
; CHECK-NEXT:    ret i8 0
;
entry:
  %small = icmp ult i8 %x, 4
  br i1 %small, label %test, label %other
test:
  switch i8 %x, label %other [ i8 1, label %one i8 9, label %nine ]
one:
  ret i8 1
nine:
  ret i8 9
other:
  ret i8 0
}

define i1 @cannot_overflow(i8 %x) {
; CHECK-LABEL: define i1 @cannot_overflow(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[SMALL:%.*]] = icmp ult i8 [[X]], -56
; CHECK-NEXT:    br i1 [[SMALL]], label %[[A:.*]], label %[[B:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    [[TMP0:%.*]] = add nuw i8 [[X]], 56
; CHECK-NEXT:    [[TMP1:%.*]] = insertvalue { i8, i1 } { i8 poison, i1 false }, i8 [[TMP0]], 0
; CHECK-NEXT:    [[OVER:%.*]] = extractvalue { i8, i1 } [[TMP1]], 1
; CHECK-NEXT:    ret i1 false
; CHECK:       [[B]]:
; CHECK-NEXT:    ret i1 true
;
entry:
  %small = icmp ult i8 %x, 200
  br i1 %small, label %a, label %b
a:
  %pair = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %x, i8 56)
  %over = extractvalue { i8, i1 } %pair, 1
  ret i1 %over
b:
  ret i1 true
}
