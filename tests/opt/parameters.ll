; Each parameter and each flag that sets one has its effect.
; RUN: opt -S -passes=inline %s | FileCheck %s --check-prefix=INLINED
; RUN: opt -S -passes=inline -inline-threshold=10 %s | FileCheck %s --check-prefix=CALLED
; RUN: opt -S -passes='loop-unroll<O3>' %s | FileCheck %s --check-prefix=UNROLLED
; RUN: opt -S -passes='loop-unroll<no-runtime>' -unroll-threshold=2 %s | FileCheck %s --check-prefix=ROLLED
; RUN: opt -S -O2 -disable-loop-unrolling %s | FileCheck %s --check-prefix=ROLLED
; RUN: opt -S -passes=loop-unroll -unroll-count=2 %s | FileCheck %s --check-prefix=TWICE
; RUN: opt -S -O2 -force-vector-width=2 %s | FileCheck %s --check-prefix=NARROW
; RUN: opt -S -O2 -vectorize-loops=false -vectorize-slp=false %s | FileCheck %s --check-prefix=SCALAR
; RUN: opt -S -O1 -vectorize-loops %s | FileCheck %s --check-prefix=VECTOR
; RUN: opt -S -passes=early-cse %s | FileCheck %s --check-prefix=REUSED
; RUN: opt -S -passes='early-cse<no-memssa>' %s | FileCheck %s --check-prefix=RELOADED
; RUN: opt -S -passes='gvn<no-memdep;no-values>' %s | FileCheck %s --check-prefix=RELOADED
; RUN: opt -S -passes=loop-rotate %s | FileCheck %s --check-prefix=ROTATED
; RUN: opt -S -passes='loop-rotate<no-header-duplication>' %s | FileCheck %s --check-prefix=TESTED-FIRST
; RUN: opt -S -passes='loop-rotate<prepare-for-lto>' %s | FileCheck %s --check-prefix=TESTED-FIRST
; RUN: opt -S -passes='simplifycfg<bonus-inst-threshold=1>' %s | FileCheck %s --check-prefixes=JOINED,SWITCH
; RUN: opt -S -passes='simplifycfg<bonus-inst-threshold=0>' %s | FileCheck %s --check-prefix=APART
; RUN: opt -S -passes='simplifycfg<no-simplify-cond-branch>' %s | FileCheck %s --check-prefix=APART
; RUN: opt -S -passes='simplifycfg<switch-to-arithmetic>' %s | FileCheck %s --check-prefix=COMPUTED
; RUN: opt -S -passes='simplifycfg<forward-switch-cond>' %s | FileCheck %s --check-prefix=FORWARDED
; RUN: opt -disable-output -passes='instcombine<max-iterations=4;verify-fixpoint>' %s
; RUN: not opt -disable-output -passes='instcombine<max-iterations=0;verify-fixpoint>' %s 2>&1 | FileCheck %s --check-prefix=FIXPOINT
; RUN: not opt -passes='inline<threshold=many>' -S %s 2>&1 | FileCheck %s --check-prefix=NUMBER
; RUN: opt -O2 -unroll-threshold=9 -print-pipeline-passes | FileCheck %s --check-prefix=PRINTED
; RUN: opt -print-passes | FileCheck %s --check-prefix=LISTED

; FIXPOINT: instcombine did not reach a fixpoint
; NUMBER: the parameter 'threshold=many' needs a number
; PRINTED: loop-unroll<quick;threshold=9;{{.*}}sroa>
; LISTED: <preserve-cfg> Already so:

target triple = "x86_64-unknown-linux-gnu"

declare void @use(i32)
declare i1 @goes_on()

define i32 @twice(i32 %x) {
  %y = add i32 %x, %x
  call void @use(i32 %x)
  call void @use(i32 %y)
  ret i32 %y
}

; INLINED-LABEL: @calls(
; INLINED-NOT: call i32
; INLINED: ret
; CALLED: call i32 @twice
define i32 @calls(i32 %x) {
  %y = call i32 @twice(i32 %x)
  ret i32 %y
}

; UNROLLED: call void @use(i32 5)
; ROLLED-LABEL: @six_times(
; ROLLED: phi
; ROLLED: ret void
; TWICE-LABEL: @six_times(
; TWICE: unrolled.body:
; TWICE-COUNT-2: call void @use
; TWICE-NOT: call
; TWICE: unrolled.end:
define void @six_times() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @use(i32 %i)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 6
  br i1 %more, label %loop, label %out
out:
  ret void
}

; NARROW: store <2 x i32>
; VECTOR: store <4 x i32>
; SCALAR-NOT: x i32>
define void @fills(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 7, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; REUSED: ret i32 1
; RELOADED: ret i32 %stored
define i32 @reloads(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %stored = load i32, ptr %p
  ret i32 %stored
}

; ROTATED-COUNT-2: call i1 @goes_on
; TESTED-FIRST: call i1 @goes_on
; TESTED-FIRST-NOT: call i1 @goes_on
define void @tests_first() {
entry:
  br label %test
test:
  %more = call i1 @goes_on()
  br i1 %more, label %body, label %out
body:
  call void @use(i32 0)
  br label %test
out:
  ret void
}

; JOINED-LABEL: @two_tests(
; JOINED: select i1 %first
; APART-LABEL: @two_tests(
; APART: br i1 %first
define void @two_tests(i1 %first, i32 %x) {
  br i1 %first, label %second, label %out
second:
  %low = and i32 %x, 7
  %is_small = icmp ult i32 %low, 3
  br i1 %is_small, label %work, label %out
work:
  call void @use(i32 %x)
  br label %out
out:
  ret void
}

; SWITCH-LABEL: @same_number(
; SWITCH: switch
; COMPUTED-LABEL: @same_number(
; COMPUTED-NOT: switch i32
; COMPUTED: ret
; FORWARDED-LABEL: @same_number(
; FORWARDED: phi i32 {{.*}}[ %x,
define i32 @same_number(i32 %x) {
entry:
  switch i32 %x, label %out [ i32 1, label %one  i32 2, label %two  i32 3, label %three ]
one:
  br label %out
two:
  br label %out
three:
  br label %out
out:
  %y = phi i32 [ 9, %entry ], [ 1, %one ], [ 2, %two ], [ 3, %three ]
  ret i32 %y
}
