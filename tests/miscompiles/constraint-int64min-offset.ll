; RUN: opt -S -passes='constraint-elimination' %s | inbounds run -
; RUN: opt -S -O2 %s | inbounds run -
; The fault to avoid: constant offsets add up to the smallest i64; negating that overflows
; and a contradictory fact is recorded, from which anything is "proved".
define i32 @classify(i64 %level) noinline {
top:
  %ok = icmp sge i64 %level, 0
  br i1 %ok, label %lower, label %out
lower:
  %half = add nsw i64 %level, -4611686018427387904
  %full = add nsw i64 %half, -4611686018427387904
  %sunk = icmp sle i64 %full, 0
  br i1 %sunk, label %ask, label %out
ask:
  %tiny = icmp slt i64 %level, 5
  %ans = select i1 %tiny, i32 11, i32 22
  ret i32 %ans
out:
  ret i32 33
}

define i32 @main() {
  %a = call i32 @classify(i64 700)
  %b = call i32 @classify(i64 2)
  %a.bad = icmp ne i32 %a, 22
  %b.bad = icmp ne i32 %b, 11
  %bad = or i1 %a.bad, %b.bad
  %rc = zext i1 %bad to i32
  ret i32 %rc
}
