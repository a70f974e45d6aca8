; RUN: opt -O2 -S < %s | FileCheck %s --check-prefix=FOLDED
; RUN: opt --passes='default<Oz>' --threads=3 -S %s -o %t && FileCheck %s --check-prefix=FOLDED < %t
; RUN: opt -p 'function(sroa<modify-cfg>),cgscc(inline,function(instsimplify))' -verify-each -f -S %s | FileCheck %s --check-prefix=FOLDED
; FOLDED-LABEL: @main(
; FOLDED-NEXT: ret i32 6

; RUN: opt -S -mtriple=aarch64-linux-gnu %s | FileCheck %s --check-prefix=TRIPLE
; TRIPLE: target datalayout = "e-m:e-{{.*}}"
; TRIPLE: target triple = "aarch64{{.*}}linux-gnu"
; RUN: opt -S -data-layout=E-p:32:32 %s | FileCheck %s --check-prefix=LAYOUT
; LAYOUT: target datalayout = "E-p:32:32"

; RUN: opt -disable-output -passes=sroa,dce -print-after=sroa %s 2>&1 | FileCheck %s --check-prefix=AFTER --implicit-check-not=dce
; AFTER: IR Dump After sroa on twice
; AFTER-NEXT: define internal i32 @twice(
; AFTER-NEXT: add i32 %x, %x

; RUN: opt -disable-output -passes=sroa -print-changed %s 2>&1 | FileCheck %s --check-prefix=CHANGED
; CHANGED: IR Dump At Start
; CHANGED: IR Dump After sroa on twice ***
; CHANGED: IR Dump After sroa on main omitted because no change

; RUN: opt -S -passes=dce,sroa -opt-bisect-limit=1 %s 2>&1 | FileCheck %s --check-prefix=BISECT
; BISECT: BISECT: running pass (1) dce on twice
; BISECT: BISECT: NOT running pass (2) sroa on twice
; BISECT: alloca

; RUN: opt -disable-output -O2 -stats -time-passes %s 2>&1 | FileCheck %s --check-prefix=REPORT
; REPORT: % inline
; REPORT: 1 inline - calls inlined

; RUN: opt -print-passes | FileCheck %s --check-prefix=LIST
; LIST: simplifycfg
; RUN: opt -passes='globaldce,sroa,dce' -print-pipeline-passes | FileCheck %s --check-prefix=PIPELINE
; PIPELINE: globaldce,function(sroa,dce)

define internal i32 @twice(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %back = load i32, ptr %slot
  %sum = add i32 %back, %back
  ret i32 %sum
}

define i32 @main() {
  %result = call i32 @twice(i32 3)
  ret i32 %result
}
