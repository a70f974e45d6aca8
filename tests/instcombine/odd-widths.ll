; A byte swap exists only for an even number of bytes.
; RUN: opt -S --validate -passes=instcombine %s | FileCheck %s

; CHECK-LABEL: @three_bytes(
; CHECK: @llvm.bswap.i32(
define i24 @three_bytes(i24 %x) {
  %wide = zext i24 %x to i32
  %swapped = call i32 @llvm.bswap.i32(i32 %wide)
  %low = lshr i32 %swapped, 8
  %result = trunc i32 %low to i24
  ret i24 %result
}

; CHECK-LABEL: @nine_bits(
; CHECK-NOT: @llvm.bswap.i9(
define i9 @nine_bits(i9 %x) {
  %wide = zext i9 %x to i16
  %swapped = call i16 @llvm.bswap.i16(i16 %wide)
  %low = lshr i16 %swapped, 7
  %result = trunc i16 %low to i9
  ret i9 %result
}

; CHECK-LABEL: @six_bytes(
; CHECK-NEXT: @llvm.bswap.i48(i48 %x)
define i48 @six_bytes(i48 %x) {
  %wide = zext i48 %x to i64
  %swapped = call i64 @llvm.bswap.i64(i64 %wide)
  %low = lshr i64 %swapped, 16
  %result = trunc i64 %low to i48
  ret i48 %result
}
