; -O2 reassociates floats, but only those with both reassoc and nsz.
; RUN: opt -S -O2 -vectorize-loops=false -disable-loop-unrolling %s | FileCheck %s

define double @constants_meet(double %x, double %y) {
; CHECK-LABEL: define double @constants_meet(
; CHECK-SAME: double [[X:%.*]], double [[Y:%.*]]) local_unnamed_addr #[[ATTR0:[0-9]+]] {
; CHECK-NEXT:    [[TMP1:%.*]] = fadd fast double [[X]], [[Y]]
; CHECK-NEXT:    [[C:%.*]] = fadd fast double [[TMP1]], 3.000000e+00
; CHECK-NEXT:    ret double [[C]]
;
  %a = fadd fast double %x, 1.0
  %b = fadd fast double %a, %y
  %c = fadd fast double %b, 2.0
  ret double %c
}

define double @signed_zeros_matter(double %x, double %y) {
; CHECK-LABEL: define double @signed_zeros_matter(
; CHECK-SAME: double [[X:%.*]], double [[Y:%.*]]) local_unnamed_addr #[[ATTR0]] {
; CHECK-NEXT:    [[A:%.*]] = fadd reassoc double [[X]], 1.000000e+00
; CHECK-NEXT:    [[B:%.*]] = fadd reassoc double [[A]], [[Y]]
; CHECK-NEXT:    [[C:%.*]] = fadd reassoc double [[B]], 2.000000e+00
; CHECK-NEXT:    ret double [[C]]
;
  %a = fadd reassoc double %x, 1.0
  %b = fadd reassoc double %a, %y
  %c = fadd reassoc double %b, 2.0
  ret double %c
}

define double @cancels(double %x, double %y, double %z) {
; CHECK-LABEL: define double @cancels(
; CHECK-SAME: double [[X:%.*]], double [[Y:%.*]], double [[Z:%.*]]) local_unnamed_addr #[[ATTR0]] {
; CHECK-NEXT:    [[C:%.*]] = fadd fast double [[Y]], [[Z]]
; CHECK-NEXT:    ret double [[C]]
;
  %a = fadd fast double %x, %y
  %b = fadd fast double %a, %z
  %c = fsub fast double %b, %x
  ret double %c
}

define double @repeats(double %x, double %y) {
; CHECK-LABEL: define double @repeats(
; CHECK-SAME: double [[X:%.*]], double [[Y:%.*]]) local_unnamed_addr #[[ATTR0]] {
; CHECK-NEXT:    [[TMP1:%.*]] = fmul fast double [[X]], 4.000000e+00
; CHECK-NEXT:    [[D:%.*]] = fadd fast double [[Y]], [[TMP1]]
; CHECK-NEXT:    ret double [[D]]
;
  %a = fadd fast double %x, %y
  %b = fadd fast double %a, %x
  %c = fadd fast double %b, %x
  %d = fadd fast double %c, %x
  ret double %d
}

define double @common_factor(double %x, double %a, double %b, double %c) {
; CHECK-LABEL: define double @common_factor(
; CHECK-SAME: double [[X:%.*]], double [[A:%.*]], double [[B:%.*]], double [[C:%.*]]) local_unnamed_addr #[[ATTR0]] {
; CHECK-NEXT:    [[TMP1:%.*]] = fsub fast double [[A]], [[B]]
; CHECK-NEXT:    [[TMP2:%.*]] = fmul fast double [[X]], [[TMP1]]
; CHECK-NEXT:    [[T:%.*]] = fadd fast double [[C]], [[TMP2]]
; CHECK-NEXT:    ret double [[T]]
;
  %p = fmul fast double %x, %a
  %q = fmul fast double %b, %x
  %s = fadd fast double %p, %c
  %t = fsub fast double %s, %q
  ret double %t
}

define double @strict_product(double %x, double %a, double %b, double %c) {
; CHECK-LABEL: define double @strict_product(
; CHECK-SAME: double [[X:%.*]], double [[A:%.*]], double [[B:%.*]], double [[C:%.*]]) local_unnamed_addr #[[ATTR0]] {
; CHECK-NEXT:    [[P:%.*]] = fmul double [[X]], [[A]]
; CHECK-NEXT:    [[Q:%.*]] = fmul double [[B]], [[X]]
; CHECK-NEXT:    [[S:%.*]] = fadd fast double [[P]], [[C]]
; CHECK-NEXT:    [[T:%.*]] = fadd fast double [[S]], [[Q]]
; CHECK-NEXT:    ret double [[T]]
;
  %p = fmul double %x, %a
  %q = fmul double %b, %x
  %s = fadd fast double %p, %c
  %t = fadd fast double %s, %q
  ret double %t
}

define double @powers(double %x, double %y) {
; CHECK-LABEL: define double @powers(
; CHECK-SAME: double [[X:%.*]], double [[Y:%.*]]) local_unnamed_addr #[[ATTR0]] {
; CHECK-NEXT:    [[TMP1:%.*]] = fadd reassoc nsz arcp contract afn double [[X]], [[Y]]
; CHECK-NEXT:    [[R:%.*]] = tail call reassoc nsz arcp contract afn double @llvm.exp.f64(double [[TMP1]])
; CHECK-NEXT:    ret double [[R]]
;
  %a = call fast double @llvm.exp.f64(double %x)
  %b = call fast double @llvm.exp.f64(double %y)
  %r = fmul fast double %a, %b
  ret double %r
}

define void @invariants_meet(ptr %p, i64 %n, double %a, double %b) {
; CHECK-LABEL: define void @invariants_meet(
; CHECK-SAME: ptr captures(none) [[P:%.*]], i64 [[N:%.*]], double [[A:%.*]], double [[B:%.*]]) local_unnamed_addr #[[ATTR1:[0-9]+]] {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    [[TMP0:%.*]] = fmul fast double [[A]], [[B]]
; CHECK-NEXT:    br label %[[LOOP:.*]]
; CHECK:       [[LOOP]]:
; CHECK-NEXT:    [[I:%.*]] = phi i64 [ 0, %[[ENTRY]] ], [ [[NEXT:%.*]], %[[LOOP]] ]
; CHECK-NEXT:    [[AT:%.*]] = getelementptr double, ptr [[P]], i64 [[I]]
; CHECK-NEXT:    [[X:%.*]] = load double, ptr [[AT]], align 8
; CHECK-NEXT:    [[Z:%.*]] = fmul fast double [[TMP0]], [[X]]
; CHECK-NEXT:    store double [[Z]], ptr [[AT]], align 8
; CHECK-NEXT:    [[NEXT]] = add i64 [[I]], 1
; CHECK-NEXT:    [[MORE:%.*]] = icmp ult i64 [[NEXT]], [[N]]
; CHECK-NEXT:    br i1 [[MORE]], label %[[LOOP]], label %[[EXIT:.*]]
; CHECK:       [[EXIT]]:
; CHECK-NEXT:    ret void
;
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr double, ptr %p, i64 %i
  %x = load double, ptr %at
  %y = fmul fast double %x, %a
  %z = fmul fast double %y, %b
  store double %z, ptr %at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
