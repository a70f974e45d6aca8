; REQUIRES: fast && (x || arch={{.*}}64)
; RUN: true
