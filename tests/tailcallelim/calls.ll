; RUN: opt -S --validate -passes='tailcallelim' %s | FileCheck %s
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

declare void @use(ptr)

define i8 @factorial(i8 %n) {
; CHECK-LABEL: define i8 @factorial(
; CHECK-SAME: i8 [[N:%.*]]) {
; CHECK-NEXT:  [[ENTRY_START:.*]]:
; CHECK-NEXT:    br label %[[ENTRY:.*]]
; CHECK:       [[ENTRY]]:
; CHECK-NEXT:    [[TMP0:%.*]] = phi i8 [ 1, %[[ENTRY_START]] ], [ [[TMP1:%.*]], %[[MORE:.*]] ]
; CHECK-NEXT:    [[N_TURN:%.*]] = phi i8 [ [[N]], %[[ENTRY_START]] ], [ [[LESS:%.*]], %[[MORE]] ]
; CHECK-NEXT:    [[DONE:%.*]] = icmp ult i8 [[N_TURN]], 2
; CHECK-NEXT:    br i1 [[DONE]], label %[[OUT:.*]], label %[[MORE]]
; CHECK:       [[MORE]]:
; CHECK-NEXT:    [[LESS]] = sub i8 [[N_TURN]], 1
; CHECK-NEXT:    [[TMP1]] = mul i8 [[TMP0]], [[N_TURN]]
; CHECK-NEXT:    br label %[[ENTRY]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    [[R:%.*]] = phi i8 [ 1, %[[ENTRY]] ]
; CHECK-NEXT:    [[TMP2:%.*]] = mul i8 [[TMP0]], [[R]]
; CHECK-NEXT:    ret i8 [[TMP2]]
;
entry:
  %done = icmp ult i8 %n, 2
  br i1 %done, label %out, label %more
more:
  %less = sub i8 %n, 1
  %inner = call i8 @factorial(i8 %less)
  %product = mul i8 %inner, %n
  br label %out
out:
  %r = phi i8 [ 1, %entry ], [ %product, %more ]
  ret i8 %r
}

define i8 @subtraction_cannot_accumulate(i8 %n) {
; CHECK-LABEL: define i8 @subtraction_cannot_accumulate(
; CHECK-SAME: i8 [[N:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[DONE:%.*]] = icmp eq i8 [[N]], 0
; CHECK-NEXT:    br i1 [[DONE]], label %[[OUT:.*]], label %[[MORE:.*]]
; CHECK:       [[MORE]]:
; CHECK-NEXT:    [[LESS:%.*]] = lshr i8 [[N]], 1
; CHECK-NEXT:    [[INNER:%.*]] = tail call i8 @subtraction_cannot_accumulate(i8 [[LESS]])
; CHECK-NEXT:    [[R:%.*]] = sub i8 [[N]], [[INNER]]
; CHECK-NEXT:    ret i8 [[R]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    ret i8 0
;
entry:
  %done = icmp eq i8 %n, 0
  br i1 %done, label %out, label %more
more:
  %less = lshr i8 %n, 1
  %inner = call i8 @subtraction_cannot_accumulate(i8 %less)
  %r = sub i8 %n, %inner
  ret i8 %r
out:
  ret i8 0
}

define void @marked_until_the_stack_escapes(ptr %p) {
; CHECK-LABEL: define void @marked_until_the_stack_escapes(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[SLOT:%.*]] = alloca i8, align 1
; CHECK-NEXT:    tail call void @use(ptr [[P]])
; CHECK-NEXT:    call void @use(ptr [[SLOT]])
; CHECK-NEXT:    call void @use(ptr [[P]])
; CHECK-NEXT:    ret void
;
  %slot = alloca i8
  call void @use(ptr %p)
  call void @use(ptr %slot)
  call void @use(ptr %p)
  ret void
}
