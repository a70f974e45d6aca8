; RUN: inbounds completions bash | FileCheck %s
; RUN: inbounds completions fish | FileCheck %s
; RUN: not inbounds completions nonesuch 2>&1 | FileCheck %s --check-prefix=UNKNOWN

; CHECK: print-passes
; UNKNOWN: possible values: bash
