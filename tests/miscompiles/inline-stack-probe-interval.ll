; RUN: opt -S -passes=inline %s | FileCheck %s
; The fault to avoid: a callee's frame is probed at the caller's longer interval,
; and so can step over the guard page.

declare void @fill(ptr)

define internal void @careful() alwaysinline "stack-probe-size"="1024" {
  %buffer = alloca [3000 x i8]
  call void @fill(ptr %buffer)
  ret void
}

; CHECK: define void @sparse() [[SPARSE:#[0-9]+]]
define void @sparse() "stack-probe-size"="8192" {
  call void @careful()
  ret void
}

; CHECK: define void @dense() [[DENSE:#[0-9]+]]
define void @dense() "stack-probe-size"="512" {
  call void @careful()
  ret void
}

; CHECK-DAG: attributes [[SPARSE]] = { "stack-probe-size"="1024" }
; CHECK-DAG: attributes [[DENSE]] = { "stack-probe-size"="512" }
