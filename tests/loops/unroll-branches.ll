; RUN: opt -S --validate -passes=loop-unroll -pass-remarks=loop-unroll %s 2>%t | FileCheck %s
; RUN: FileCheck %s --check-prefix=REMARK < %t

; REMARK: @conditional_store: unrolled loop by a factor of 2
; CHECK-LABEL: @conditional_store(
; CHECK-COUNT-3: store i32
; CHECK-NOT: store
define void @conditional_store(ptr %a, ptr %b, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %from
  %wanted = icmp sgt i32 %x, 0
  br i1 %wanted, label %then, label %latch
then:
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  %old = load i32, ptr %to
  %new = add i32 %old, %x
  store i32 %new, ptr %to
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @few_turns_measured(
; CHECK: store i32
; CHECK-NOT: store
define void @few_turns_measured(ptr %a, ptr %b, i8 %last) {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %from
  %wanted = icmp sgt i32 %x, 0
  br i1 %wanted, label %then, label %latch
then:
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  %old = load i32, ptr %to
  %new = add i32 %old, %x
  store i32 %new, ptr %to
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out, !prof !0
out:
  ret void
}

; CHECK-LABEL: @never_ran(
; CHECK: store i32
; CHECK-NOT: store
define void @never_ran(ptr %a, ptr %b, i8 %last) !prof !1 {
entry:
  %turns = zext i8 %last to i64
  %n = add nuw nsw i64 %turns, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %from
  %wanted = icmp sgt i32 %x, 0
  br i1 %wanted, label %then, label %latch
then:
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  %old = load i32, ptr %to
  %new = add i32 %old, %x
  store i32 %new, ptr %to
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

!0 = !{!"branch_weights", i32 200, i32 100}
!1 = !{!"function_entry_count", i64 0}
