; RUN: opt -S -passes=lower-vaarg,verify %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @both_kinds(
; CHECK: [[GENERAL:%.+]] = icmp ule i32 %{{.+}}, 40
; CHECK: [[VECTOR:%.+]] = icmp ule i32 %{{.+}}, 160
; CHECK-NEXT: and i1 [[GENERAL]], [[VECTOR]]
define { double, i64 } @both_kinds(ptr %list) {
  %x = va_arg ptr %list, { double, i64 }
  ret { double, i64 } %x
}

; CHECK-LABEL: @shared_eightbyte_is_integer(
; CHECK: icmp ule i32 %{{.+}}, 40
; CHECK-NOT: icmp
define { float, i32 } @shared_eightbyte_is_integer(ptr %list) {
  %x = va_arg ptr %list, { float, i32 }
  ret { float, i32 } %x
}

; CHECK-LABEL: @never_in_registers(
; CHECK-NOT: select
; CHECK: i64 -16)
; CHECK-NOT: select
; CHECK: i64 -32)
; CHECK-NOT: select
; CHECK: ret void
define void @never_in_registers(ptr %list) {
  %long = va_arg ptr %list, x86_fp80
  %unaligned = va_arg ptr %list, <{ i8, i32 }>
  %wide = va_arg ptr %list, <8 x float>
  ret void
}

; CHECK-LABEL: @other_convention(
; CHECK-NEXT: [[SLOT:%.+]] = load ptr, ptr %list
; CHECK: %x = load double, ptr [[SLOT]]
define win64cc double @other_convention(ptr %list) {
  %x = va_arg ptr %list, double
  ret double %x
}
