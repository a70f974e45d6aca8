; XFAIL: *
; RUN: true
