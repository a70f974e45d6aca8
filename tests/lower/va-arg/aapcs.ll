; RUN: opt -S -passes=lower-vaarg,verify -mtriple=aarch64-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,LITTLE
; RUN: opt -S -passes=lower-vaarg,verify -mtriple=aarch64_be-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,BIG

; CHECK-LABEL: @int(
; CHECK: [[FIELD:%.+]] = getelementptr inbounds i8, ptr %list, i64 24
; CHECK-NEXT: [[OLD:%.+]] = load i32, ptr [[FIELD]]
; CHECK-NEXT: [[END:%.+]] = add i32 [[OLD]], 8
; CHECK-NEXT: [[ANY:%.+]] = icmp slt i32 [[OLD]], 0
; CHECK-NEXT: [[NEW:%.+]] = select i1 [[ANY]], i32 [[END]], i32 [[OLD]]
; CHECK-NEXT: store i32 [[NEW]], ptr [[FIELD]]
; CHECK-NEXT: [[FITS:%.+]] = icmp sle i32 [[END]], 0
; CHECK: [[SAVED:%.+]] = getelementptr i8, ptr %{{.+}}, i32 [[OLD]]
; CHECK-NEXT: [[STACK:%.+]] = load ptr, ptr %list
; CHECK: [[SLOT:%.+]] = select i1 [[FITS]], ptr [[SAVED]], ptr [[STACK]]
; LITTLE-NEXT: %x = load i32, ptr [[SLOT]]
; BIG-NEXT: [[LOW:%.+]] = getelementptr i8, ptr [[SLOT]], i64 4
; BIG-NEXT: %x = load i32, ptr [[LOW]]
define i32 @int(ptr %list) {
  %x = va_arg ptr %list, i32
  ret i32 %x
}

; CHECK-LABEL: @even_register(
; CHECK: and i32 %{{.+}}, -16
; CHECK: @llvm.ptrmask.p0.i64(ptr %{{.+}}, i64 -16)
define i128 @even_register(ptr %list) {
  %x = va_arg ptr %list, i128
  ret i128 %x
}

; CHECK-LABEL: @homogeneous(
; CHECK: getelementptr inbounds i8, ptr %list, i64 28
; CHECK: add i32 %{{.+}}, 48
; CHECK-COUNT-3: load float
define [3 x float] @homogeneous(ptr %list) {
  %x = va_arg ptr %list, [3 x float]
  ret [3 x float] %x
}

; CHECK-LABEL: @five_floats_come_by_pointer(
; CHECK: getelementptr inbounds i8, ptr %list, i64 24
; CHECK: %x = load [5 x float]
define [5 x float] @five_floats_come_by_pointer(ptr %list) {
  %x = va_arg ptr %list, [5 x float]
  ret [5 x float] %x
}

; CHECK-LABEL: @empty(
; CHECK-NEXT: ret {} zeroinitializer
define {} @empty(ptr %list) noinline optnone {
  %x = va_arg ptr %list, {}
  ret {} %x
}
