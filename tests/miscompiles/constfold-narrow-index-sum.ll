; RUN: opt -S -passes='instcombine' %s | inbounds run -
; RUN: opt -S -O2 %s | inbounds run -
; The fault to avoid: two i8 indices are summed as i8, so 90 + 70 becomes -96, not 160.
@shelf = global [512 x i8] zeroinitializer

define ptr @two_hops() noinline {
  ret ptr getelementptr (i8, ptr getelementptr (i8, ptr @shelf, i8 90), i8 70)
}

define i32 @main() {
  %got = call ptr @two_hops()
  %got.n = ptrtoint ptr %got to i64
  %base.n = ptrtoint ptr @shelf to i64
  %dist = sub i64 %got.n, %base.n
  %bad = icmp ne i64 %dist, 160
  %rc = zext i1 %bad to i32
  ret i32 %rc
}
