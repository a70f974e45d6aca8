; RUN: opt -S --validate -passes=function-attrs %s | FileCheck %s

declare void @unknown(ptr)

; CHECK: Function Attrs: nofree norecurse nosync nounwind willreturn memory(argmem: readwrite)
; CHECK-NEXT: define void @copy(ptr writeonly captures(none) %to, ptr readonly captures(none) %from)
define void @copy(ptr %to, ptr %from) {
  %value = load i8, ptr %from
  store i8 %value, ptr %to
  ret void
}

; CHECK: Function Attrs: nofree norecurse nosync nounwind willreturn memory(argmem: read)
; CHECK-NEXT: define i8 @through_a_callee(ptr readonly captures(none) %from)
define i8 @through_a_callee(ptr %from) {
  %slot = alloca i8
  call void @copy(ptr %slot, ptr %from)
  %value = load i8, ptr %slot
  ret i8 %value
}

; CHECK: Function Attrs: nofree norecurse noreturn nosync nounwind memory(none)
; CHECK-NEXT: define void @spins()
define void @spins() {
  br label %loop
loop:
  br label %loop
}

; CHECK-NOT: Function Attrs
; CHECK: define void @hands_on(ptr %p)
define void @hands_on(ptr %p) {
  call void @unknown(ptr %p)
  ret void
}

; Another copy of this may be linked in, which does more.
; CHECK-NOT: Function Attrs
; CHECK: define linkonce_odr void @inexact(ptr %p)
define linkonce_odr void @inexact(ptr %p) {
  ret void
}
