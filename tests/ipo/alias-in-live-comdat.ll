; RUN: opt -S -O2 %s | FileCheck %s
; A comdat is kept or dropped whole: the linker may pick this copy for a file that uses the alias.
; CHECK: @other = {{.*}}alias
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
$group = comdat any
@other = linkonce_odr alias void (), ptr @body
declare void @work()
define linkonce_odr void @body() noinline comdat($group) {
  call void @work()
  ret void
}
define void @user() {
  call void @body()
  ret void
}
