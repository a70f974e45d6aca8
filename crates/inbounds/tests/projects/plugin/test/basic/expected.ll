; XFAIL: llc
; RUN: absent-tool
