; RUN: opt -S -passes=licm -pass-remarks=licm %s 2>%t | FileCheck %s
; RUN: FileCheck %s --check-prefix=REMARK < %t

; CHECK-LABEL: @reciprocal(
; CHECK: fdiv arcp double 1.000000e+00, %a
; CHECK: loop:
; CHECK: fmul arcp
define void @reciprocal(ptr %p, double %a, double %b, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds double, ptr %p, i64 %i
  %x = load double, ptr %at
  %y = fdiv arcp double %x, %a
  store double %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @exact_division(
; CHECK: loop:
; CHECK: fdiv
define void @exact_division(ptr %p, double %a, double %b, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds double, ptr %p, i64 %i
  %x = load double, ptr %at
  %y = fdiv nnan double %x, %a
  store double %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @two_factors(
; CHECK: fmul reassoc nsz double %a, %b
; CHECK: loop:
define void @two_factors(ptr %p, double %a, double %b, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds double, ptr %p, i64 %i
  %x = load double, ptr %at
  %t = fmul reassoc nsz double %a, %x
  %y = fmul reassoc nsz double %t, %b
  store double %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @one_flag(
; CHECK-NOT: fmul
; CHECK: loop:
define void @one_flag(ptr %p, double %a, double %b, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds double, ptr %p, i64 %i
  %x = load double, ptr %at
  %t = fmul double %a, %x
  %y = fmul reassoc nsz double %t, %b
  store double %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; REMARK: remark: @invariant: hoisting fmul
; CHECK-LABEL: @invariant(
; CHECK: fmul
; CHECK: loop:
define void @invariant(ptr %p, double %a, double %b, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds double, ptr %p, i64 %i
  %x = load double, ptr %at
  %t = fmul double %a, %b
  %y = fadd double %t, %x
  store double %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}
