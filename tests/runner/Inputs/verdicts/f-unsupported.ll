; UNSUPPORTED: fast
; RUN: true
