; RUN: opt -S -passes=argpromotion %s | FileCheck %s

; CHECK: define internal i32 @loads(i32 %p.0)
define internal i32 @loads(ptr %p) {
  %x = load i32, ptr %p
  ret i32 %x
}

; CHECK: define internal i32 @writes_first(ptr %p, ptr %q)
define internal i32 @writes_first(ptr %p, ptr %q) {
  store i32 0, ptr %q
  %x = load i32, ptr %p
  ret i32 %x
}

; CHECK-LABEL: @caller(
; CHECK-NEXT: %[[X:.*]] = load i32, ptr %p
; CHECK-NEXT: call i32 @loads(i32 %[[X]])
define i32 @caller(ptr %p) {
  %a = call i32 @loads(ptr %p)
  %b = call i32 @writes_first(ptr %p, ptr %p)
  %sum = add i32 %a, %b
  ret i32 %sum
}
