; RUN: opt -disable-output -passes=gvn -pass-remarks=gvn -pass-remarks-missed=gvn %s 2>&1 | FileCheck %s

; CHECK: @known: load of type i32 eliminated
; CHECK: @clobbered: load of type i32 not eliminated because it is clobbered by call

declare void @change()

define i32 @known(ptr %p, i1 %c) {
  br i1 %c, label %a, label %b
a:
  store i32 1, ptr %p
  br label %j
b:
  store i32 2, ptr %p
  br label %j
j:
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @clobbered(ptr %p) {
  store i32 1, ptr %p
  call void @change()
  %v = load i32, ptr %p
  ret i32 %v
}
