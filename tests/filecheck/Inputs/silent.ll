; RUN: opt -S %s | FileCheck %s \
; RUN:   --check-prefixes=CHECK,FAST
; FAST-LABEL: @f(
; CHECK-NEXT ret void
; CHECK : ret void
; CHECK-NXET: ret void
; CHEKC: ret void
; SLOW-LABEL: @f(
; SLOW: ret void
; TODO: Fold this.
; Check: that prose is left alone.
; CHECK lines in this file are written by hand.
