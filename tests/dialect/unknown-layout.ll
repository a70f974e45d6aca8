; Before 3.7, no layout meant an unknown one. Sizes then stay symbolic, and are still simplified.
; RUN: opt -S -instcombine -globalopt %s | FileCheck %s
; RUN: opt -S -instcombine -globalopt -default-data-layout=e-p:32:32 %s | FileCheck %s --check-prefix=KNOWN
; RUN: opt -analyze -scalar-evolution %s | FileCheck %s --check-prefix=SCEV
; RUN: opt -S --dialect=22 %s | FileCheck %s --check-prefix=TODAY
; RUN: opt -S --dialect=22 %s | opt -S -instcombine --layout=unknown | FileCheck %s --check-prefix=TODAY

; CHECK: @grid = constant i64 mul (i64 ptrtoint (float* getelementptr (float* null, i32 1) to i64), i64 60)
; CHECK: @pointers = constant i64 mul (i64 ptrtoint (i1** getelementptr (i1** null, i32 1) to i64), i64 2)
; CHECK: @mixed = constant i64 ptrtoint (i32* getelementptr ({ i8, i32 }* null, i64 0, i32 1) to i64)
; KNOWN: @grid = constant i64 240
; KNOWN: @pointers = constant i64 8
; KNOWN: @mixed = constant i64 4
; TODAY: @grid = constant i64 ptrtoint (ptr getelementptr (float, ptr null, i64 60) to i64)
@grid = constant i64 mul (i64 5, i64 ptrtoint ([2 x [3 x float]]* getelementptr ([2 x [3 x float]]* null, i32 2) to i64))
@pointers = constant i64 ptrtoint ({ i8*, i64* }* getelementptr ({ i8*, i64* }* null, i32 1) to i64)
@mixed = constant i64 ptrtoint (i32* getelementptr ({ i8, i32 }* null, i32 0, i32 1) to i64)
@pair = constant { i16, i32 } { i16 1, i32 2 }

; SCEV-LABEL: for: @field
; SCEV-NEXT: %at = getelementptr { i8, i32 }* %p, i64 3, i32 1
; SCEV-NEXT: -->  ((3 * sizeof({ i8, i32 })) + offsetof({ i8, i32 }, 1) + %p)
define i32* @field({ i8, i32 }* %p) {
  %at = getelementptr { i8, i32 }* %p, i64 3, i32 1
  ret i32* %at
}

; CHECK-LABEL: @member(
; CHECK-NEXT: ret i32 2
define i32 @member() {
  %x = load i32* getelementptr ({ i16, i32 }* @pair, i32 0, i32 1)
  ret i32 %x
}

; Neither the order of bytes nor the width of a pointer is known.
; CHECK-LABEL: @order(
; CHECK-NEXT: bitcast <2 x i8> <i8 1, i8 0> to i16
; KNOWN-LABEL: @order(
; KNOWN-NEXT: ret i16 1
define i16 @order() {
  %x = bitcast <2 x i8> <i8 1, i8 0> to i16
  ret i16 %x
}

; CHECK-LABEL: @width(
; CHECK-NEXT: inttoptr i64 %x to i8*
; CHECK-NEXT: ptrtoint
; TODAY-LABEL: @width(
; TODAY-NEXT: inttoptr
define i64 @width(i64 %x) {
  %p = inttoptr i64 %x to i8*
  %y = ptrtoint i8* %p to i64
  ret i64 %y
}

; RUN: opt -S -O2 %s | FileCheck %s --check-prefix=BYTES
; BYTES-LABEL: @first_byte(
; BYTES: store i16 258
; BYTES: load i8
define i8 @first_byte(i16* %p) {
  store i16 258, i16* %p
  %bytes = bitcast i16* %p to i8*
  %first = load i8* %bytes
  ret i8 %first
}
