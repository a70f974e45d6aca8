; RUN: opt -S -passes='indvars' %s | inbounds run -
; RUN: opt -S -O2 %s | inbounds run -
; The fault to avoid: rounding the distance up by (stride - 1) overflows, so a loop that
; goes round twice is given a count of zero. Here 41000 + 29999 > 65535.

@ticks = global i32 0
declare void @exit(i32)

; ends the program with status 1 if the miscompiled loop runs away
define void @watchdog() noinline {
top:
  %old = load i32, ptr @ticks
  %new = add i32 %old, 1
  store i32 %new, ptr @ticks
  %lost = icmp ugt i32 %new, 40
  br i1 %lost, label %stop, label %fine
stop:
  call void @exit(i32 1)
  unreachable
fine:
  ret void
}

define i32 @descents() noinline {
top:
  br label %check
check:
  ; heights: 32000, 2000, -28000
  %height = phi i16 [ 32000, %top ], [ %lower, %drop ]
  %taken = phi i32 [ 0, %top ], [ %taken.next, %drop ]
  %airborne = icmp sgt i16 %height, -9000
  br i1 %airborne, label %drop, label %ground
drop:
  %lower = add nsw i16 %height, -30000
  %taken.next = add i32 %taken, 1
  call void @watchdog()
  br label %check
ground:
  ret i32 %taken
}

define i32 @main() {
  %n = call i32 @descents()
  %bad = icmp ne i32 %n, 2
  %rc = zext i1 %bad to i32
  ret i32 %rc
}
