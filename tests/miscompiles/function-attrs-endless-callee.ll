; RUN: opt -S -O2 %s | FileCheck %s
; The fault to avoid: a mustprogress function that writes nothing is taken to
; return, though it calls one that may run for ever. Its calls are then erased.

define void @halt() noinline {
  br label %again
again:
  br label %again
}

define void @require(i1 %holds) mustprogress noinline {
  br i1 %holds, label %done, label %fail
fail:
  call void @halt()
  br label %done
done:
  ret void
}

; Being mustprogress itself does not make a callee end.
define void @require_both(i1 %a, i1 %b) mustprogress noinline {
  call void @require(i1 %a)
  call void @require(i1 %b)
  ret void
}

; CHECK-LABEL: define void @guarded(
; CHECK-NEXT: call void @require(
; CHECK-NEXT: call void @require_both(
define void @guarded(i1 %a, i1 %b) mustprogress {
  call void @require(i1 %a)
  call void @require_both(i1 %a, i1 %b)
  ret void
}

define i32 @depth(ptr %node) mustprogress noinline memory(read) {
  %is_last = icmp eq ptr %node, null
  br i1 %is_last, label %last, label %deeper
last:
  ret i32 1
deeper:
  %next = load ptr, ptr %node
  %below = call i32 @depth(ptr %next)
  %more = udiv i32 1000, %below
  ret i32 %more
}

; A function's own recursion must end.
; CHECK-LABEL: define void @unused_depth(
; CHECK-NEXT: ret void
define void @unused_depth(ptr %node) {
  call i32 @depth(ptr %node)
  ret void
}
