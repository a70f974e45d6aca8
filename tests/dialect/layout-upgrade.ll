; What an old front end has laid out stays so for a release that aligns i128 to 16 bytes, in text and in bitcode.
; RUN: opt -S --dialect=22 %s | FileCheck %s
; RUN: llvm-as --dialect=14 %s -o - | opt -S --dialect=22 | FileCheck %s
; RUN: llvm-as --dialect=14 %s -o - | opt -S -O2 --dialect=22 | FileCheck %s --check-prefix=FOLDED
; RUN: opt -S --dialect=17 %s | not grep padded

; The same where the triple implies the layout.
; RUN: sed '/^target datalayout/d' %s > %t
; RUN: opt -S --dialect=22 %t | FileCheck %s
; RUN: opt -S --dialect=14 %t | not grep padded

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; CHECK: %S.padded = type <{ i64, i128 }>
; CHECK: getelementptr %S.padded, ptr %s, i64 0, i32 1
; FOLDED: i128:128
; FOLDED: getelementptr i8, ptr %s, i64 8
%S = type { i64, i128 }

define i128* @second(%S* %s) {
  %field = getelementptr %S, %S* %s, i64 0, i32 1
  ret i128* %field
}
