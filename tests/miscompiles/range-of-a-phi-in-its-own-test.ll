; The back edge compares the next value with the phi. That is no cycle that leaves the phi alone.
; RUN: opt -S --validate -passes=correlated-propagation %s | FileCheck %s
; RUN: opt -S --validate -passes=jump-threading %s | FileCheck %s

; CHECK: br i1 %is_large, label %overflow, label %latch
; CHECK: br i1 %has_wrapped, label %overflow, label %head
define i8 @repeat_digit(i8 %digit) {
entry:
  br label %head
head:
  %number = phi i8 [ 0, %entry ], [ %next, %latch ]
  %is_done = icmp eq i8 %number, %digit
  br i1 %is_done, label %done, label %check
check:
  %is_large = icmp ugt i8 %number, 25
  br i1 %is_large, label %overflow, label %latch
latch:
  %shifted = mul i8 %number, 10
  %next = add i8 %shifted, 7
  %has_wrapped = icmp ult i8 %next, %number
  br i1 %has_wrapped, label %overflow, label %head
done:
  ret i8 %number
overflow:
  ret i8 -1
}
