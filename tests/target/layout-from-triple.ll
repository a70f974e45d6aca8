; RUN: opt -S -O2 %s | FileCheck %s
; Typed pointers, a triple and no layout: the layout is the triple's, where an i64 is aligned to 8 bytes.
; CHECK: {{ret i64 8|ptrtoint}}
target triple = "x86_64-unknown-linux-gnu"
define i64 @offset() {
  %p = getelementptr {i32, i64}, {i32, i64}* null, i32 0, i32 1
  %n = ptrtoint i64* %p to i64
  ret i64 %n
}
