; A loop that need not make progress may go on for ever, and what was stored before or in it can be seen meanwhile.
; RUN: opt -S -O2 %s | FileCheck %s
; RUN: opt -S -passes='simplifycfg<no-keep-loops>,loop-deletion,licm,dse' %s | FileCheck %s

@state = global i32 0

declare void @llvm.trap()
declare void @waits() nounwind memory(none)

; CHECK-LABEL: @shared_latch(
; CHECK: add i32 %{{.*}}, 2
define void @shared_latch(i32 %seed) {
entry:
  br label %forever
forever:
  %x = phi i32 [ %seed, %entry ], [ %raised, %again ]
  %is_zero = icmp eq i32 %x, 0
  br i1 %is_zero, label %done, label %inner
inner:
  %y = phi i32 [ %x, %forever ], [ %raised, %inner ]
  %raised = add i32 %y, 2
  %is_small = icmp ult i32 %raised, 100
  br i1 %is_small, label %inner, label %again, !llvm.loop !0
again:
  br label %forever
done:
  ret void
}

; CHECK-LABEL: @shared_header(
; CHECK: icmp eq i32
define void @shared_header(i32 %seed, i1 %c) {
entry:
  br label %head
head:
  %x = phi i32 [ %seed, %entry ], [ %square, %promising ], [ %square, %plain ]
  %square = mul i32 %x, %x
  %is_five = icmp eq i32 %square, 5
  br i1 %is_five, label %done, label %choice
choice:
  br i1 %c, label %promising, label %plain
promising:
  br label %head, !llvm.loop !2
plain:
  br label %head
done:
  ret void
}

; CHECK-LABEL: @before_spin(
; CHECK: store i32 1
; CHECK: store i32 2
define void @before_spin(i1 %forever) {
entry:
  store i32 1, ptr @state
  br label %spin
spin:
  br i1 %forever, label %spin, label %out
out:
  store i32 2, ptr @state
  ret void
}

; CHECK-LABEL: @before_loop_that_ends(
; CHECK-NOT: store i32 1
; CHECK: store i32 2
define void @before_loop_that_ends(ptr noalias %p) mustprogress {
entry:
  store i32 1, ptr @state
  br label %loop
loop:
  %at = phi ptr [ %p, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr %at, i64 1
  %byte = load i8, ptr %next
  store i8 0, ptr %at
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %out
out:
  store i32 2, ptr @state
  ret void
}

; CHECK-LABEL: @within_spin(
; CHECK: store i32
; CHECK: br i1 %{{.*}}, label %spin
define void @within_spin(i32 %seed) {
entry:
  br label %spin
spin:
  %x = phi i32 [ %seed, %entry ], [ %square, %spin ]
  %square = mul i32 %x, %x
  store i32 %square, ptr @state
  %more = icmp ne i32 %square, 5
  br i1 %more, label %spin, label %out
out:
  ret void
}

; CHECK-LABEL: @before_trap(
; CHECK-NEXT: store i32 1
define void @before_trap() {
  store i32 1, ptr @state
  call void @llvm.trap()
  unreachable
}

; CHECK-LABEL: @before_call_that_may_not_return(
; CHECK-NEXT: store i32 1
define void @before_call_that_may_not_return() {
  store i32 1, ptr @state
  call void @waits()
  store i32 2, ptr @state
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
!2 = distinct !{!2, !1}
