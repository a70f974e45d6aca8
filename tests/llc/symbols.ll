; Linkage, visibility, aliases and unusual names.
; RUN: inbounds llc -relocation-model=pic < %s | FileCheck %s --implicit-check-not=elsewhere:

; A definition that is local to its library is reached directly, although its name may be bound to another.
; CHECK-LABEL: reads:
; CHECK: .Lbound$local(%rip)
; CHECK-DAG: .set .Lbound$local, bound
@bound = dso_local global i32 1
define i32 @reads() {
  %value = load i32, ptr @bound
  ret i32 %value
}

; CHECK-DAG: .weak soft
; CHECK-DAG: .hidden soft
@soft = weak hidden global i32 1
; CHECK-DAG: .comm merged,8,8
@merged = common global i64 0
; CHECK-DAG: .globl "with space"
@"with space" = global i8 1
; CHECK-DAG: .globl verbatim
@"\01verbatim" = global i8 1
@elsewhere = available_externally global i8 1

; CHECK-DAG: .set second, bound+2
; CHECK-DAG: .size second, 2
@second = alias i16, getelementptr (i8, ptr @bound, i64 2)

; CHECK-DAG: .set chosen, resolver
; CHECK-DAG: .type chosen,@gnu_indirect_function
@chosen = ifunc i32 (), ptr @resolver
define internal ptr @resolver() {
  ret ptr @reads
}
