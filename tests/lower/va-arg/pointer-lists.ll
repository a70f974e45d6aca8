; RUN: opt -S -passes=lower-vaarg,verify -mtriple=arm64-apple-macosx %s | FileCheck %s --check-prefixes=CHECK,ARM,APPLE
; RUN: opt -S -passes=lower-vaarg,verify -mtriple=aarch64-pc-windows-msvc %s | FileCheck %s --check-prefixes=CHECK,ARM,WINDOWS
; RUN: opt -S -passes=lower-vaarg,verify -mtriple=x86_64-w64-mingw32 %s | FileCheck %s --check-prefixes=CHECK,X64,WINDOWS

; CHECK-LABEL: @aligned(
; ARM: [[SLOT:%.+]] = call ptr @llvm.ptrmask.p0.i64(ptr %{{.+}}, i64 -16)
; ARM-NEXT: getelementptr i8, ptr [[SLOT]], i64 16
; X64: store ptr
; X64-NEXT: [[SLOT:%.+]] = load ptr
; CHECK: %x = load i128, ptr [[SLOT]]
define i128 @aligned(ptr %list) {
  %x = va_arg ptr %list, i128
  ret i128 %x
}

; CHECK-LABEL: @homogeneous(
; APPLE: getelementptr i8, ptr %{{.+}}, i64 32
; WINDOWS: getelementptr i8, ptr %{{.+}}, i64 8
define [4 x double] @homogeneous(ptr %list) {
  %x = va_arg ptr %list, [4 x double]
  ret [4 x double] %x
}

; CHECK-LABEL: @narrow_float(
; APPLE: %x = fptrunc double
; WINDOWS: %x = load half
define half @narrow_float(ptr %list) {
  %x = va_arg ptr %list, half
  ret half %x
}
