; RUN: opt -S -passes='attributor,default<O2>' %s | inbounds run -
; RUN: opt -S -O2 %s | inbounds run -
; The fault to avoid: one object is reachable through two separate boxes; the write made
; through one box is missed and reads keep seeing the first value
; (LLVM 22.1.8 tags those loads !invariant.load).
target triple = "x86_64-unknown-linux-gnu"

declare noalias ptr @malloc(i64) nounwind willreturn allockind("alloc,uninitialized") allocsize(0) "alloc-family"="malloc"

define internal i32 @gauge(ptr %box) {
  %tank = load ptr, ptr %box
  %v = load i32, ptr %tank
  ret i32 %v
}

define internal void @drain(ptr %box) {
  %tank = load ptr, ptr %box
  %v = load i32, ptr %tank
  %less = sub i32 %v, 3
  store i32 %less, ptr %tank
  ret void
}

define internal i32 @pump(ptr %watch, ptr %tap) {
top:
  br label %test
test:
  %n = phi i32 [ 0, %top ], [ %n.next, %work ]
  %left = call i32 @gauge(ptr %watch)
  %wet = icmp sgt i32 %left, 0
  %patient = icmp ult i32 %n, 50
  %go = and i1 %wet, %patient
  br i1 %go, label %work, label %done
work:
  call void @drain(ptr %tap)
  %n.next = add i32 %n, 1
  br label %test
done:
  ret i32 %n
}

define i32 @strokes_needed() noinline {
  %tank = call ptr @malloc(i64 4)
  %watch = call ptr @malloc(i64 8)
  %tap = call ptr @malloc(i64 8)
  store i32 12, ptr %tank
  store ptr %tank, ptr %watch
  store ptr %tank, ptr %tap
  %n = call i32 @pump(ptr %watch, ptr %tap)
  ret i32 %n
}

define i32 @main() {
  %n = call i32 @strokes_needed()
  %bad = icmp ne i32 %n, 4
  %rc = zext i1 %bad to i32
  ret i32 %rc
}
