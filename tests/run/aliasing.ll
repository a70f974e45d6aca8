; Type tags, alias scopes and noalias parameters hold exactly as far as they are promised.
; RUN: split-file %s %t
; RUN: cat %t/common.ll %t/kept.ll | inbounds run -
; RUN: cat %t/common.ll %t/type.ll | not inbounds run - 2>&1 | FileCheck %s --check-prefix=TYPE
; RUN: cat %t/common.ll %t/member.ll | not inbounds run - 2>&1 | FileCheck %s --check-prefix=MEMBER
; RUN: cat %t/common.ll %t/scope.ll | not inbounds run - 2>&1 | FileCheck %s --check-prefix=SCOPE
; RUN: cat %t/common.ll %t/scoped-call.ll | not inbounds run - 2>&1 | FileCheck %s --check-prefix=SCOPE
; RUN: cat %t/common.ll %t/argument.ll | not inbounds run - 2>&1 | FileCheck %s --check-prefix=ARGUMENT
; RUN: cat %t/common.ll %t/readonly.ll | not inbounds run - 2>&1 | FileCheck %s --check-prefix=READONLY
; RUN: cat %t/common.ll %t/recursion.ll | not inbounds run - 2>&1 | FileCheck %s --check-prefix=RECURSION
; RUN: cat %t/common.ll %t/exit.ll | not inbounds run - 2>&1 | FileCheck %s --check-prefix=EXIT

; TYPE: undefined behavior: read as 'int' of memory that was written as 'float'
; MEMBER: read as 'int' at offset 4 of 'pair' of memory that was written as 'int' at offset 0 of 'pair'
; SCOPE: undefined behavior: two accesses overlap although their alias scopes keep them apart
; ARGUMENT: undefined behavior: memory that is written is reached both through a 'noalias' parameter and without it
; READONLY: undefined behavior: write through a parameter whose attributes forbid it
; RECURSION: undefined behavior: a 'norecurse' function is entered again
; EXIT: undefined behavior: the program ends inside a 'willreturn' function

;--- common.ll
@cell = global [2 x i32] zeroinitializer

define void @put(ptr %to) {
  store i32 1, ptr %to
  ret void
}

; The parameter passes through memory, as in a front end's output.
define i32 @transfer(ptr noalias %to, ptr %from) {
  %slot = alloca ptr
  store ptr %to, ptr %slot
  %value = load i32, ptr %from
  %again = load ptr, ptr %slot
  call void @put(ptr %again)
  %stored = load i32, ptr %to
  ret i32 %value
}

!0 = !{!"types"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"pair", !2, i64 0, !2, i64 4}
!10 = !{!1, !1, i64 0}
!11 = !{!2, !2, i64 0}
!12 = !{!3, !3, i64 0}
!13 = !{!4, !2, i64 0}
!14 = !{!4, !2, i64 4}
!20 = distinct !{!20}
!21 = distinct !{!21, !20}
!22 = distinct !{!22, !20}
!23 = !{!21}
!24 = !{!21, !22}
;--- kept.ll
define void @retype() {
  store i32 1, ptr @cell, !tbaa !11
  store float 1.0, ptr @cell, !tbaa !12
  %float = load float, ptr @cell, !tbaa !12
  %byte = load i8, ptr @cell, !tbaa !10
  %untagged = load i32, ptr @cell
  call void @llvm.memset.p0.i64(ptr @cell, i8 0, i64 8, i1 false)
  %cleared = load i32, ptr @cell, !tbaa !11
  store i32 1, ptr @cell, !tbaa !13
  %member = load i32, ptr @cell, !tbaa !11
  ret void
}

define void @scope_of_one_iteration() {
entry:
  br label %loop
loop:
  %is_first = phi i1 [ true, %entry ], [ false, %write ]
  call void @llvm.experimental.noalias.scope.decl(metadata !23)
  br i1 %is_first, label %write, label %read
write:
  store i32 1, ptr @cell, !alias.scope !23
  br label %loop
read:
  %value = load i32, ptr @cell, !noalias !23
  %also = load i32, ptr @cell, !alias.scope !23
  ret void
}

define void @scope_of_one_call(ptr %to, ptr %from) {
  store i32 1, ptr %to, !alias.scope !23
  %value = load i32, ptr %from, !noalias !23
  ret void
}

define void @not_all_scopes_excluded() {
  store i32 1, ptr @cell, !alias.scope !24
  %value = load i32, ptr @cell, !noalias !23
  ret void
}

define void @only_reads(ptr noalias %a, ptr noalias %b) {
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  ret void
}

define ptr @same(ptr noalias %pointer) {
  ret ptr %pointer
}

define void @still_based(ptr noalias %to) {
  store i32 1, ptr %to
  %returned = call ptr @same(ptr %to)
  store i32 2, ptr %returned
  %address = ptrtoint ptr %to to i64
  %computed = add i64 %address, 0
  %rebuilt = inttoptr i64 %computed to ptr
  store i32 3, ptr %rebuilt
  ret void
}

define i32 @main() {
  %second = getelementptr i32, ptr @cell, i64 1
  call void @retype()
  call void @scope_of_one_iteration()
  call void @scope_of_one_call(ptr @cell, ptr %second)
  call void @scope_of_one_call(ptr %second, ptr @cell)
  call void @not_all_scopes_excluded()
  call void @only_reads(ptr @cell, ptr @cell)
  call void @still_based(ptr @cell)
  call i32 @transfer(ptr @cell, ptr %second)
  call i32 @transfer(ptr %second, ptr @cell)
  ret i32 0
}
;--- type.ll
define i32 @main() {
  store float 0.0, ptr @cell, !tbaa !12
  %value = load i32, ptr @cell, !tbaa !11
  ret i32 %value
}
;--- member.ll
define i32 @main() {
  store i32 0, ptr @cell, !tbaa !13
  %value = load i32, ptr @cell, !tbaa !14
  ret i32 %value
}
;--- scope.ll
define i32 @main() {
  call void @llvm.experimental.noalias.scope.decl(metadata !23)
  %value = load i32, ptr @cell, !noalias !24
  store i8 0, ptr getelementptr (i8, ptr @cell, i64 3), !alias.scope !23
  ret i32 %value
}
;--- scoped-call.ll
define i32 @main() {
  call void @put(ptr @cell), !noalias !23
  %value = load i32, ptr @cell, !alias.scope !23
  ret i32 0
}
;--- argument.ll
define i32 @main() {
  call i32 @transfer(ptr @cell, ptr @cell)
  ret i32 0
}
;--- readonly.ll
define void @writes(ptr readonly %to) {
  call i32 @transfer(ptr %to, ptr getelementptr (i32, ptr @cell, i64 1))
  ret void
}
define i32 @main() {
  call void @writes(ptr @cell)
  ret i32 0
}
;--- recursion.ll
define i32 @main() norecurse {
  %again = call i32 @main()
  ret i32 0
}
;--- exit.ll
declare void @exit(i32)
define i32 @main() willreturn {
  call void @exit(i32 0)
  ret i32 0
}
