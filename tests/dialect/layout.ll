; Before release 18, x86 aligns i128 to 8 bytes. Padding keeps each size, offset and alignment there.
; RUN: opt -S --dialect=17 %s -o %t
; RUN: FileCheck %s --input-file=%t
; RUN: opt -S --dialect=18 %s | FileCheck %s --check-prefix=SAME
; RUN: opt -S --dialect=17 -mtriple=aarch64-linux-gnu %s | FileCheck %s --check-prefix=SAME
; RUN: inbounds run %s
; RUN: sed s/-i128:128// %t > %t.old && inbounds run %t.old
; RUN: opt -S --dialect=14 %s | sed s/-i128:128// > %t.typed && inbounds run %t.typed

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; SAME-NOT: <{
; CHECK: %S.padded = type <{ i64, [8 x i8], i128 }>
; CHECK: %Outer.padded = type <{ i8, [15 x i8], [2 x %S.padded], i8, [15 x i8] }>
%S = type { i64, i128 }
%Outer = type { i8, [2 x %S], i8 }

; CHECK: @g = global %S.padded <{ i64 1, [8 x i8] zeroinitializer, i128 7 }>, align 16
; CHECK: @agreed = global { i128, i128 } zeroinitializer, align 16
; CHECK: @odd = global [2 x [32 x i8]]
; CHECK: @inner = global ptr getelementptr (%Outer.padded, ptr @outer, i64 0, i32 2, i64 1, i32 2)
@g = global %S { i64 1, i128 7 }
@agreed = global { i128, i128 } zeroinitializer
@odd = global [2 x i192] [i192 -1, i192 259]
@outer = global %Outer { i8 1, [2 x %S] [%S zeroinitializer, %S { i64 2, i128 3 }], i8 4 }
@inner = global ptr getelementptr (%Outer, ptr @outer, i64 0, i32 1, i64 1, i32 1)

declare void @abort()

define void @expect(ptr %base, i64 %offset, i64 %wanted) {
  %address = getelementptr i8, ptr %base, i64 %offset
  %found = load i64, ptr %address
  %is_right = icmp eq i64 %found, %wanted
  br i1 %is_right, label %right, label %wrong
right:
  ret void
wrong:
  call void @abort()
  unreachable
}

; CHECK: define void @by_value(ptr byval(%S.padded) align 16 %s)
define void @by_value(ptr byval(%S) %s) {
  call void @expect(ptr %s, i64 16, i64 7)
  ret void
}

define i32 @main() {
  call void @expect(ptr @g, i64 16, i64 7)
  call void @expect(ptr @odd, i64 32, i64 259)
  call void @expect(ptr @outer, i64 64, i64 3)
  %inner = load ptr, ptr @inner
  call void @expect(ptr %inner, i64 0, i64 3)
  call void @by_value(ptr byval(%S) @g)

  %slot = alloca [2 x %S]
  %whole = load %S, ptr @g
  %second = getelementptr %S, ptr %slot, i64 1
  store %S %whole, ptr %second
  call void @expect(ptr %slot, i64 48, i64 7)
  %field = getelementptr [2 x %S], ptr %slot, i64 0, i64 0, i32 1
  store i128 9, ptr %field
  call void @expect(ptr %slot, i64 16, i64 9)
  ret i32 0
}
