; XFAIL: other, !other
; RUN: true
