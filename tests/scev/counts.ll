; RUN: opt -disable-output --validate '-passes=print<scalar-evolution>' %s 2>&1 | FileCheck %s

declare void @llvm.assume(i1)
declare void @may_exit()

; CHECK-LABEL: Determining loop execution counts for: @up_to_n
; CHECK-NEXT: Loop %loop: backedge-taken count is (-1 + (1 smax %n))<nsw>
; CHECK-NEXT: Loop %loop: constant max backedge-taken count is i8 126
define void @up_to_n(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i8 %i, 1
  %more = icmp slt i8 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: Determining loop execution counts for: @guarded
; CHECK-NEXT: Loop %loop: backedge-taken count is (-1 + %n)
define void @guarded(i8 %n) {
entry:
  %ok = icmp sgt i8 %n, 0
  call void @llvm.assume(i1 %ok)
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i8 %i, 1
  %more = icmp slt i8 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; The distance plus the stride does not fit the type.
; CHECK-LABEL: Determining loop execution counts for: @large_stride_down
; CHECK-NEXT: Loop %loop: backedge-taken count is i8 2
define void @large_stride_down(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 120, %entry ], [ %next, %loop ]
  %next = add nsw i8 %i, -110
  %more = icmp sgt i8 %i, -50
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: Determining loop execution counts for: @odd_stride_wraps
; CHECK-NEXT: Loop %loop: backedge-taken count is i8 85
define void @odd_stride_wraps(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 1, %entry ], [ %next, %loop ]
  %next = add i8 %i, 3
  %more = icmp ne i8 %i, 0
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: Determining loop execution counts for: @even_stride_may_miss
; CHECK-NEXT: Loop %loop: Unpredictable backedge-taken count.
define void @even_stride_may_miss(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 2
  %more = icmp ne i8 %i, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: Determining loop execution counts for: @even_stride_must_hit
; CHECK-NEXT: Loop %loop: backedge-taken count is (%n /u 2)
define void @even_stride_must_hit(i8 %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 2
  %more = icmp ne i8 %i, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: Determining loop execution counts for: @call_may_end_the_loop
; CHECK-NEXT: Loop %loop: Unpredictable backedge-taken count.
define void @call_may_end_the_loop(i8 %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 2
  call void @may_exit()
  %more = icmp ne i8 %i, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: Determining loop execution counts for: @may_wrap_past_the_bound
; CHECK-NEXT: Loop %loop: Unpredictable backedge-taken count.
define void @may_wrap_past_the_bound(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 3
  %more = icmp ult i8 %i, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: Determining loop execution counts for: @bound_may_be_the_greatest
; CHECK-NEXT: Loop %loop: Unpredictable backedge-taken count.
define void @bound_may_be_the_greatest(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %more = icmp ule i8 %i, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: Determining loop execution counts for: @doubling
; CHECK-NEXT: Loop %loop: backedge-taken count is i32 6
define void @doubling(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 1, %entry ], [ %next, %loop ]
  %next = shl i8 %i, 1
  %more = icmp ult i8 %i, 64
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: Determining loop execution counts for: @squares
; CHECK-NEXT: Loop %loop: backedge-taken count is i32 300
define void @squares(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %square = mul i32 %i, %i
  %more = icmp ult i32 %square, 90000
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: Determining loop execution counts for: @never_true
; CHECK-NEXT: Loop %loop: backedge-taken count is i1 false
define void @never_true(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %more = icmp ult i8 %i, 0
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: Determining loop execution counts for: @crossing
; CHECK-NEXT: Loop %loop: backedge-taken count is i32 200
define void @crossing(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = phi i32 [ 1000, %entry ], [ %j.next, %loop ]
  %j.next = add nsw i32 %j, -2
  %next = add nsw i32 %i, 3
  %more = icmp slt i32 %i, %j
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: Determining loop execution counts for: @pointers
; CHECK-NEXT: Loop %loop: backedge-taken count is (((-1 * (ptrtoint ptr %p to i64)) + (ptrtoint ptr %end to i64)) /u 4)
define void @pointers(ptr %p, ptr %end) {
entry:
  br label %loop
loop:
  %i = phi ptr [ %p, %entry ], [ %next, %loop ]
  %next = getelementptr inbounds i32, ptr %i, i64 1
  %more = icmp ne ptr %i, %end
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: Determining loop execution counts for: @indexed_pointers
; CHECK-NEXT: Loop %loop: backedge-taken count is (((-1 * (ptrtoint ptr %p to i64)) + (ptrtoint ptr %end to i64)) /u 4)
define void @indexed_pointers(ptr %p, ptr %end) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i64 %i, 1
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  %more = icmp ne ptr %q, %end
  br i1 %more, label %loop, label %out
out:
  ret void
}
