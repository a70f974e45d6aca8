; RUN: opt -S --validate -passes='loop(loop-rotate)' %s | FileCheck %s

; The guard is a copy of the test, and the step learns that it cannot wrap.
; CHECK-LABEL: @counted(
; CHECK:      [[ENTERS:%.*]] = icmp ugt i8 %n, 0
; CHECK-NEXT: br i1 [[ENTERS]], label %body.preheader, label %out
; CHECK:      body:
; CHECK:      %next = add nuw i8 %i, 1
; CHECK-NEXT: [[MORE:%.*]] = icmp ult i8 %next, %n
; CHECK-NEXT: br i1 [[MORE]], label %body, label %out, !llvm.loop
; CHECK:      out:
; CHECK-NEXT: phi i8 [ %more.sum, %body ], [ 5, %entry ]
define i8 @counted(i8 %n) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %sum = phi i8 [ 5, %entry ], [ %more.sum, %body ]
  %more = icmp ult i8 %i, %n
  br i1 %more, label %body, label %out
body:
  %more.sum = add i8 %sum, %i
  %next = add i8 %i, 1
  br label %head, !llvm.loop !0
out:
  ret i8 %sum
}

; A value of the header leaves through two exits, and the loop is sure to be entered.
; CHECK-LABEL: @two_exits(
; CHECK-NEXT: entry:
; CHECK-NEXT: br label %body.preheader
define i8 @two_exits(i8 %stop) {
entry:
  br label %head
head:
  %a = phi i8 [ 1, %entry ], [ %b, %latch ]
  %b = phi i8 [ 2, %entry ], [ %c, %latch ]
  %c = add i8 %a, %b
  %more = icmp ult i8 %c, 100
  br i1 %more, label %body, label %out
body:
  %found = icmp eq i8 %c, %stop
  br i1 %found, label %out, label %latch
latch:
  br label %head
out:
  %result = xor i8 %a, %c
  ret i8 %result
}

; What is invariant in the header is hoisted, not copied.
; CHECK-LABEL: @invariant_bound(
; CHECK:     load i8
; CHECK-NOT: load
; CHECK:     ret i8
define i8 @invariant_bound(ptr %len) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %n = load i8, ptr %len
  %more = icmp ult i8 %i, %n
  br i1 %more, label %body, label %out
body:
  %next = add i8 %i, 1
  br label %head
out:
  ret i8 %i
}

declare i1 @vote() convergent

; CHECK-LABEL: @convergent(
; CHECK:     call i1 @vote()
; CHECK-NOT: call
; CHECK:     ret void
define void @convergent() {
entry:
  br label %head
head:
  %more = call i1 @vote()
  br i1 %more, label %body, label %out
body:
  br label %head
out:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
