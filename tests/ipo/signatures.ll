; RUN: opt -S --validate -passes='ipsccp,deadargelim,constmerge' %s | FileCheck %s
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

; CHECK-NOT: @second =
; CHECK: @first =
; CHECK-NOT: @second =
; CHECK: @compared =
@first = private unnamed_addr constant [2 x i8] c"ab"
@second = private unnamed_addr constant [2 x i8] c"ab"
@compared = private constant [2 x i8] c"ab"
declare void @show(i32, ptr)

define internal i32 @scale(i32 %x, i32 %factor, i32 %unused) {
; CHECK-LABEL: define internal void @scale(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = mul i32 [[X]], 3
; CHECK-NEXT:    call void @show(i32 [[R]], ptr @first)
; CHECK-NEXT:    ret void
;
  %r = mul i32 %x, %factor
  call void @show(i32 %r, ptr @second)
  ret i32 %r
}

define i32 @exported(i32 %x, i32 %unused) {
; CHECK-LABEL: define i32 @exported(
; CHECK-SAME: i32 [[X:%.*]], i32 [[UNUSED:%.*]]) {
; CHECK-NEXT:    call void @scale(i32 [[X]])
; CHECK-NEXT:    call void @scale(i32 1)
; CHECK-NEXT:    call void @show(i32 0, ptr @first)
; CHECK-NEXT:    call void @show(i32 1, ptr @compared)
; CHECK-NEXT:    ret i32 [[X]]
;
  %a = call i32 @scale(i32 %x, i32 3, i32 %x)
  %b = call i32 @scale(i32 1, i32 3, i32 0)
  call void @show(i32 0, ptr @first)
  call void @show(i32 1, ptr @compared)
  ret i32 %x
}
