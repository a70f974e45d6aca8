; RUN: opt -S -passes='inline,licm' %s | inbounds run -
; RUN: opt -S -O2 %s | inbounds run -
; The fault to avoid: a store through a restrict pointer that never runs is promoted on the
; strength of its alias scope. The write-back on the exit does run, and undoes
; what the loop wrote to the same cell through the other pointer.
target triple = "x86_64-unknown-linux-gnu"

define internal void @number(ptr noalias %alarm, ptr %cells, i64 %count, i64 %bad) {
top:
  br label %turn
turn:
  %i = phi i64 [ 0, %top ], [ %next, %write ]
  %is_bad = icmp eq i64 %i, %bad
  br i1 %is_bad, label %raise, label %write
raise:
  store i64 -1, ptr %alarm
  br label %write
write:
  %next = add nuw i64 %i, 1
  %cell = getelementptr inbounds i64, ptr %cells, i64 %i
  store i64 %next, ptr %cell
  %more = icmp ult i64 %next, %count
  br i1 %more, label %turn, label %done
done:
  ret void
}

define i64 @numbered(i64 %count, i64 %bad, i64 %which) noinline {
  %cells = alloca [4 x i64]
  store i64 99, ptr %cells
  call void @number(ptr %cells, ptr %cells, i64 %count, i64 %bad)
  %cell = getelementptr inbounds i64, ptr %cells, i64 %which
  %got = load i64, ptr %cell
  ret i64 %got
}

define i32 @main() {
  %got = call i64 @numbered(i64 4, i64 50, i64 0)
  %wrong = icmp ne i64 %got, 1
  %rc = zext i1 %wrong to i32
  ret i32 %rc
}
