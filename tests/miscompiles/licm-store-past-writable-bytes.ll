; RUN: opt -S -passes=licm %s | FileCheck %s
; The fault to avoid: a store that may never run is moved to the exit because its
; base is writable, though that covers only the dereferenceable bytes.

; CHECK-LABEL: define void @past(
; CHECK: {{^}}write:
; CHECK: store i8 %more, ptr %cell
; CHECK: {{^}}done:
; CHECK-NEXT: ret void
define void @past(ptr noalias writable dereferenceable(8) %p, i32 %n, i1 %writes) {
top:
  %cell = getelementptr i8, ptr %p, i64 8
  br label %turn
turn:
  %i = phi i32 [ 0, %top ], [ %next, %latch ]
  %old = load i8, ptr %cell
  br i1 %writes, label %write, label %latch
write:
  %more = add i8 %old, 1
  store i8 %more, ptr %cell
  br label %latch
latch:
  %next = add i32 %i, 1
  %goes_on = icmp ne i32 %next, %n
  br i1 %goes_on, label %turn, label %done
done:
  ret void
}

; CHECK-LABEL: define void @within(
; CHECK: {{^}}done:
; CHECK-NEXT: store i8
define void @within(ptr noalias writable dereferenceable(8) %p, i32 %n, i1 %writes) {
top:
  %cell = getelementptr i8, ptr %p, i64 7
  br label %turn
turn:
  %i = phi i32 [ 0, %top ], [ %next, %latch ]
  %old = load i8, ptr %cell
  br i1 %writes, label %write, label %latch
write:
  %more = add i8 %old, 1
  store i8 %more, ptr %cell
  br label %latch
latch:
  %next = add i32 %i, 1
  %goes_on = icmp ne i32 %next, %n
  br i1 %goes_on, label %turn, label %done
done:
  ret void
}
