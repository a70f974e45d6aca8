; UNSUPPORTED: system-windows
; RUN: echo 'grep -q " udiv " "$1"' > %t.sh
; RUN: inbounds reduce --test=sh --test-arg=%t.sh %s -o %t.ll 2>&1 | FileCheck %s --check-prefix=PROGRESS
; RUN: FileCheck %s --implicit-check-not='{{[@!#]}}' --implicit-check-not=target < %t.ll
; RUN: inbounds reduce -j4 -test sh -test-arg %t.sh %s -o %t.parallel.ll
; RUN: diff %t.ll %t.parallel.ll

; PROGRESS: lines after {{[0-9]+}} tests (function-bodies)
; PROGRESS: lines are now 4, after

; CHECK:      define void @divide() {
; CHECK-NEXT:   = udiv i32 0, 0
; CHECK-NEXT:   ret void
; CHECK-NEXT: }

; What the test needs stays, however it is entangled.
; RUN: echo 'grep -q "invoke.*@risky" "$1" && grep -q "add.* nsw" "$1" && grep -q "!range" "$1"' > %t.more.sh
; RUN: inbounds reduce --test=sh --test-arg=%t.more.sh %s -o %t.more.ll
; RUN: opt -S %t.more.ll | FileCheck %s --check-prefix=MORE --implicit-check-not=udiv --implicit-check-not=nuw --implicit-check-not=switch
; MORE-DAG: invoke void @risky()
; MORE-DAG: add nsw
; MORE-DAG: !range

; RUN: inbounds reduce --test=sh --test-arg=%t.sh --delta-passes=attributes,named-metadata %s -o %t.some.ll
; RUN: FileCheck %s --check-prefix=SOME --implicit-check-not=noundef --implicit-check-not=llvm.ident < %t.some.ll
; SOME: @table = internal constant
; SOME: switch i32

; Bitcode stays bitcode.
; RUN: llvm-as %s -o %t.bc
; RUN: echo 'inbounds dis "$1" -o - | grep -q " udiv "' > %t.bc.sh
; RUN: inbounds reduce --test=sh --test-arg=%t.bc.sh --delta-passes=function-bodies --in-place %t.bc
; RUN: head -c2 %t.bc | grep BC
; RUN: llvm-dis %t.bc -o - | FileCheck %s --check-prefix=BITCODE
; BITCODE: declare i32 @main()

target triple = "x86_64-unknown-linux-gnu"

$shared = comdat any

@table = internal constant [2 x ptr] [ptr @divide, ptr @counter], section "data"
@counter = global i32 7, align 4
@other = alias i32, ptr @counter

declare i32 @risky(i32)
declare i32 @personality(...)

define linkonce_odr fastcc noundef i32 @divide(i32 noundef %a, i32 %b) nounwind comdat($shared) {
entry:
  switch i32 %b, label %loop [ i32 0, label %done
                               i32 1, label %done ]
loop:
  %i = phi i32 [ %a, %entry ], [ %next, %loop ]
  %next = udiv exact i32 %i, %b
  store volatile i32 %next, ptr @other
  %again = icmp ugt i32 %next, 9
  br i1 %again, label %loop, label %done
done:
  %r = phi i32 [ 0, %entry ], [ 0, %entry ], [ %next, %loop ]
  ret i32 %r
}

define i32 @main() personality ptr @personality {
  %x = load i32, ptr @counter, !range !0
  %y = invoke i32 @risky(i32 %x) to label %fine unwind label %pad
fine:
  %z = add nuw nsw i32 %y, 1
  %q = tail call fastcc i32 @divide(i32 %z, i32 3)
  ret i32 %q
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}

!llvm.ident = !{!1}
!0 = !{i32 0, i32 10}
!1 = !{!"a front end"}
