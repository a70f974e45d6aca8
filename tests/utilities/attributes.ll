; RUN: opt -S -passes=forceattrs -force-attribute=first:optnone -force-remove-attribute=second:noinline %s | FileCheck %s
; CHECK: Function Attrs: noinline optnone{{$}}
; CHECK-NEXT: @first
; CHECK-NOT: Function Attrs
; CHECK: @second

; RUN: not opt -S -passes='forceattrs<add=nonnull>' %s 2>&1 | FileCheck %s --check-prefix=WRONG
; WRONG: 'nonnull' is not an attribute of functions

; RUN: opt -S -mcpu=haswell -mattr=-fma,avx512f %s | FileCheck %s --check-prefix=TARGET
; TARGET: #0 = { minsize "target-cpu"="haswell" "target-features"="-fma,+avx512f" }
; TARGET: #1 = { noinline optnone "target-cpu"="znver2" "target-features"="+aes,-fma,+avx512f" }

define void @first() minsize {
  ret void
}

define void @second() noinline optnone "target-cpu"="znver2" "target-features"="+aes" {
  ret void
}
