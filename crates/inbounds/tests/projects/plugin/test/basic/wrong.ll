; RUN: %count %{flags} %S/../Inputs/calls.ll | FileCheck %s
; CHECK: f: 3
