; RUN: opt -S -passes=argpromotion %s | FileCheck %s

; A store through a loaded pointer becomes one through an argument, which the attributes must then allow.
; CHECK: define internal void @set(ptr %p.0) [[EFFECTS:#[0-9]+]]
define internal void @set(ptr %p) memory(readwrite, argmem: read) {
  %q = load ptr, ptr %p
  store i32 1, ptr %q
  ret void
}

; CHECK: call void @set(ptr %{{.*}}) [[EFFECTS]]
define void @caller(ptr %p) {
  call void @set(ptr %p) memory(readwrite, argmem: read)
  ret void
}

; CHECK: attributes [[EFFECTS]] = { memory(readwrite) }
