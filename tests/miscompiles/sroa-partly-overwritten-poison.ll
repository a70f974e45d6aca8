; RUN: opt -S -passes=sroa %s | inbounds run -
; RUN: opt -S -O2 %s | inbounds run -
; The fault to avoid: bytes that are accessed in several widths are held in one
; integer, and poison in some of them spreads to the others.

define i8 @over_poison(i32 %old, i8 %new) noinline {
  %slot = alloca i64
  store i32 %old, ptr %slot
  store i8 %new, ptr %slot
  %got = load i8, ptr %slot
  ret i8 %got
}

define i8 @beside_poison(float %old, i8 %new) noinline {
  %slot = alloca float
  store float %old, ptr %slot
  %second = getelementptr i8, ptr %slot, i64 1
  store i8 %new, ptr %second
  %got = load i8, ptr %slot
  ret i8 %got
}

define i32 @main() {
  %seven = call i8 @over_poison(i32 poison, i8 7)
  %zero = call i8 @beside_poison(float 0.0, i8 poison)
  %sum = add i8 %seven, %zero
  %wrong = icmp ne i8 %sum, 7
  %rc = zext i1 %wrong to i32
  ret i32 %rc
}
