; REQUIRES: llc, x86-registered-target, system-linux, native, target={{.*linux.*}}
; RUN: llvm-as %S/../Inputs/calls.ll -o %t.llvm-as.bc
; RUN: %count %{flags} %t.llvm-as.bc | FileCheck %s
; RUN: %count %{flags} %t.llvm-as.bc | count 1
; REDEFINE: %{flags} = -S
; RUN: %count %{flags} %t.llvm-as.bc | not grep attributes
; CHECK: f: 2
