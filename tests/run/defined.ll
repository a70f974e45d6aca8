; What comes close to undefined behavior, but is not.
; RUN: inbounds run %s | FileCheck %s --match-full-lines

@format = constant [4 x i8] c"%d\0A\00"
@eleven = global i32 11

declare i32 @printf(ptr, ...)

define void @show(i32 %x) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %x)
  ret void
}

define void @clobber(ptr byval(i32) %copy) {
  store i32 0, ptr %copy
  ret void
}

define i32 @main() {
; One bit field is set and read, beside others that are not initialized.
; CHECK: 5
  %slot = alloca i64, align 8
  %old = load i32, ptr %slot
  %cleared = and i32 %old, -241
  %new = or i32 %cleared, 80
  store i32 %new, ptr %slot
  %again = load i32, ptr %slot
  %shifted = lshr i32 %again, 4
  %field = and i32 %shifted, 15
  call void @show(i32 %field)

; Poison in a lane or an arm that is not chosen does no harm.
; CHECK-NEXT: 7
  %sums = add nuw <2 x i32> <i32 -1, i32 3>, <i32 1, i32 4>
  %swapped = shufflevector <2 x i32> %sums, <2 x i32> poison, <2 x i32> <i32 1, i32 poison>
  %lane = extractelement <2 x i32> %swapped, i32 0
  %chosen = select i1 true, i32 %lane, i32 poison
  call void @show(i32 %chosen)

; A pointer survives being copied in halves, and a callee's copy is its own.
; CHECK-NEXT: 11
  call void @clobber(ptr byval(i32) @eleven)
  %other = alloca ptr
  store ptr @eleven, ptr %slot
  %halves = load <2 x i32>, ptr %slot
  store <2 x i32> %halves, ptr %other
  %pointer = load ptr, ptr %other
  %value = load i32, ptr %pointer
  call void @show(i32 %value)

; A frozen value is the same in each use.
; CHECK-NEXT: 0
  %frozen = freeze i32 undef
  %nothing = sub i32 %frozen, %frozen
  call void @show(i32 %nothing)

; Phis read before they write.
; CHECK-NEXT: 1
; CHECK-NEXT: 2
  br label %loop
loop:
  %a = phi i32 [ 1, %0 ], [ %b, %loop ]
  %b = phi i32 [ 2, %0 ], [ %a, %loop ]
  call void @show(i32 %a)
  %done = icmp eq i32 %b, 1
  br i1 %done, label %end, label %loop
end:
  ret i32 0
}
