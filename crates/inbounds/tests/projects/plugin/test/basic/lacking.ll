; REQUIRES: asserts-of-our-own
; RUN: false
