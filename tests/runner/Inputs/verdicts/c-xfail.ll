; XFAIL: *
; RUN: false
