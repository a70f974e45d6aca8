; RUN: opt -disable-output -passes=instsimplify -print-before=instsimplify -filter-print-funcs=same %s 2>&1 | FileCheck %s --check-prefix=BEFORE
; BEFORE: IR Dump Before instsimplify on same
; BEFORE: add i32 %x, 0
; BEFORE-NOT: IR Dump

; RUN: opt -disable-output -passes=instsimplify -print-before-all -print-after-all -print-module-scope %s 2>&1 | FileCheck %s --check-prefix=ALL
; ALL: IR Dump Before instsimplify on same
; ALL: @word =
; ALL: IR Dump After instsimplify on same
; ALL: @word =

; RUN: opt -disable-output -passes=instsimplify -print-changed=diff-quiet %s 2>&1 | FileCheck %s --check-prefix=DIFF --strict-whitespace
; DIFF: {{^}} define i32 @same
; DIFF-NEXT: {{^}}-  %sum = add i32 %x, 0
; DIFF-NEXT: {{^}}-  ret i32 %sum
; DIFF-NEXT: {{^}}+  ret i32 %x
; DIFF-NOT: omitted

; RUN: opt -disable-output -passes=dce,adce,globaldce -opt-disable=adce -debug-pass-manager %s 2>&1 | FileCheck %s --check-prefix=RUNS --implicit-check-not=adce
; RUNS: Running pass: dce on same
; RUNS: Running pass: globaldce on [module]

; RUN: opt -S -passes=instcombine %s | FileCheck %s --check-prefix=BUILTIN
; RUN: opt -S -passes=instcombine -disable-builtin=puts %s | FileCheck %s --check-prefix=BUILTIN
; RUN: opt -S -passes=instcombine -disable-builtin=strlen %s | FileCheck %s --check-prefix=CALL
; RUN: opt -S -passes=instcombine -disable-simplify-libcalls %s | FileCheck %s --check-prefix=CALL
; BUILTIN: ret i64 2
; CALL: call i64 @strlen

; RUN: opt -S -passes=gvn -aa-pipeline=basic-aa,tbaa %s | FileCheck %s --check-prefix=TYPES
; RUN: opt -S -passes=gvn -aa-pipeline=basic-aa,scoped-noalias-aa %s | FileCheck %s --check-prefix=NO-TYPES
; RUN: opt -S -passes=gvn -enable-tbaa=false -relocation-model=pic -preserve-ll-uselistorder=false %s | FileCheck %s --check-prefix=NO-TYPES
; TYPES: ret i32 1
; NO-TYPES: ret i32 %again

; RUN: opt -disable-output -passes=inline -pass-remarks-output=%t.yaml -pass-remarks-filter=inline %s
; RUN: FileCheck %s --check-prefix=YAML < %t.yaml
; YAML: --- !Passed
; YAML-NEXT: Pass: inline
; YAML-NEXT: Name: Inlined
; YAML-NEXT: Function: indirect
; YAML-NEXT: Args:
; YAML-NEXT: - String: '''apply'' inlined into
; RUN: not opt -S -O1 -pass-remarks-output=%s %s 2>&1 | FileCheck %s --check-prefix=CLOBBER
; CLOBBER: -pass-remarks-output names the input file

; RUN: printf -- '-S\r\n"-passes=instsimplify, dce"\r\n' > %t.flags
; RUN: opt @%t.flags %s | FileCheck %s --check-prefix=RESPONSE
; RESPONSE: ret i32 %x
; RUN: echo @%t.loop > %t.loop
; RUN: not opt @%t.loop 2>&1 | FileCheck %s --check-prefix=LOOP
; LOOP: name itself

; RUN: opt -print-pipeline-passes -hoist-common-insts -passes='require<globals-aa>,function<eager-inv>(repeat<2>(dce,invalidate<all>),simplifycfg),cgscc(devirt<4>(inline))' | FileCheck %s --check-prefix=PIPELINE
; PIPELINE: function(dce,dce,simplifycfg<hoist-common-insts>),cgscc(devirt<4>(inline))
; RUN: not opt -passes='require<domtre>' %s 2>&1 | FileCheck %s --check-prefix=ANALYSIS
; ANALYSIS: unknown analysis 'domtre'; did you mean 'domtree'?
; RUN: not opt -passes='repeat<9999>(repeat<9999>(dce))' %s 2>&1 | FileCheck %s --check-prefix=ENDLESS
; ENDLESS: more than 100000 passes
; RUN: not opt -passes=loop-fusion %s 2>&1 | FileCheck %s --check-prefix=MISSING
; MISSING: 'loop-fusion' is a pass of LLVM that is not implemented in inbounds

; RUN: opt -disable-output -passes='function(instsimplify,print,print<domtree>)' -stats -stats-json %s 2>&1 | FileCheck %s --check-prefix=PRINT
; PRINT: define i32 @same
; PRINT-NEXT: ret i32 %x
; PRINT: DominatorTree for function: same
; PRINT-NEXT: [1] %0
; PRINT: "instsimplify.{{.*}}": {{[0-9]+$}}

; RUN: opt -disable-output -passes=loop-vectorize -pass-remarks-analysis=loop-vectorize %s 2>&1 | FileCheck %s --check-prefix=WHY
; WHY: remark: @waits: loop not vectorized

; The callee is known only once the slot is promoted, after the inliner has run.
; RUN: opt -S -passes='cgscc(inline,function(sroa))' %s | FileCheck %s --check-prefix=ONCE
; RUN: opt -S -passes='cgscc(devirt<4>(inline,function(sroa)))' %s | FileCheck %s --check-prefix=AGAIN
; ONCE-LABEL: @indirect
; ONCE: call i32 @same
; AGAIN-LABEL: @indirect
; AGAIN-NOT: call
; AGAIN: ret i32 5

target triple = "x86_64-unknown-linux-gnu"

@word = constant [3 x i8] c"hi\00"

declare i64 @strlen(ptr)

define i32 @same(i32 %x) {
  %sum = add i32 %x, 0
  ret i32 %sum
}

define i64 @length() {
  %length = call i64 @strlen(ptr @word)
  ret i64 %length
}

define i32 @typed(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !0
  store float 0.0, ptr %q, !tbaa !1
  %again = load i32, ptr %p, !tbaa !0
  ret i32 %again
}

define i32 @apply(ptr %slot) {
  %callee = load ptr, ptr %slot
  %result = call i32 %callee(i32 5)
  ret i32 %result
}

define i32 @indirect() {
  %slot = alloca ptr
  store ptr @same, ptr %slot
  %result = call i32 @apply(ptr %slot)
  ret i32 %result
}

define void @waits(ptr %flag) {
entry:
  br label %loop
loop:
  %again = load volatile i1, ptr %flag
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

!0 = !{!2, !2, i64 0}
!1 = !{!3, !3, i64 0}
!2 = !{!"int", !4}
!3 = !{!"float", !4}
!4 = !{!"root"}
