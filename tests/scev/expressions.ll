; RUN: opt -disable-output --validate '-passes=print<scalar-evolution>' %s 2>&1 | FileCheck %s

; CHECK-LABEL: Classifying expressions for: @nest
define i32 @nest(ptr %p, i1 %again) {
entry:
  br label %outer
outer:
; CHECK: --> {0,+,1}<%outer> U: full-set S: full-set Exits: <<Unknown>>
  %row = phi i32 [ 0, %entry ], [ %row.next, %latch ]
  br label %inner
inner:
; CHECK: --> {0,+,1}<nuw><nsw><%inner> U: [0,10) S: [0,10) Exits: 9 LoopDispositions: { %inner: Computable, %outer: Variant }
  %i = phi i32 [ 0, %outer ], [ %i.next, %inner ]
; CHECK: --> {0,+,0,+,1}<%inner> {{.*}} Exits: 36
  %sum = phi i32 [ 0, %outer ], [ %sum.next, %inner ]
  %sum.next = add i32 %sum, %i
; CHECK: --> {(4 + %p),+,8}<%inner> {{.*}} Exits: (76 + %p)
  %field = getelementptr { i32, i32 }, ptr %p, i32 %i, i32 1
; CHECK: --> %loaded U: full-set S: full-set Exits: <<Unknown>> LoopDispositions: { %inner: Variant
  %loaded = load i32, ptr %field
  %i.next = add i32 %i, 1
  %more = icmp ult i32 %i.next, 10
  br i1 %more, label %inner, label %latch
latch:
  %row.next = add i32 %row, 1
  br i1 %again, label %outer, label %out
out:
  ret i32 %sum
}
; CHECK: Loop %inner: backedge-taken count is i32 9
; CHECK: Loop %inner: Trip multiple is 10
; CHECK: Loop %outer: Unpredictable backedge-taken count.

; CHECK-LABEL: Classifying expressions for: @extensions
define void @extensions(i8 %a, i8 %b) {
  %exact = add nsw i8 %a, %b
; CHECK: --> ((sext i8 %a to i32) + (sext i8 %b to i32))<nsw>
  %x = sext i8 %exact to i32
  %wrapping = add i8 %a, %b
; CHECK: --> (sext i8 (%a + %b) to i32)
  %y = sext i8 %wrapping to i32
  %less = icmp slt i8 %a, %b
; CHECK: --> (%a smax %b)
  %most = select i1 %less, i8 %b, i8 %a
  ret void
}

; CHECK-LABEL: Determining loop execution counts for: @two_exits
; CHECK-NEXT: Loop %loop: <multiple exits> backedge-taken count is (%a umin_seq %b)
; CHECK-NEXT: exit count for loop: %a
; CHECK-NEXT: exit count for latch: %b
define void @two_exits(i8 %a, i8 %b) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %first = icmp eq i8 %i, %a
  br i1 %first, label %out, label %latch
latch:
  %next = add i8 %i, 1
  %second = icmp eq i8 %i, %b
  br i1 %second, label %out, label %loop
out:
  ret void
}

; CHECK-LABEL: Determining loop execution counts for: @exit_may_be_skipped
; CHECK-NEXT: Loop %loop: Unpredictable backedge-taken count.
define void @exit_may_be_skipped(i1 %skip) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br i1 %skip, label %latch, label %test
test:
  %done = icmp eq i8 %i, 5
  br i1 %done, label %out, label %latch
latch:
  %next = add i8 %i, 1
  br label %loop
out:
  ret void
}
