; RUN: opt -S --validate -passes='ipsccp,deadargelim,constmerge,function(early-cse)' %s | FileCheck %s
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

; CHECK: @listed =
@plain = private unnamed_addr constant i8 1
@listed = private unnamed_addr constant i8 1
@g = global i32 0
; Once its argument is a constant, the function no longer keeps to argument memory.
define internal void @set(ptr %p) memory(argmem: write) {
; CHECK-LABEL: define internal void @set(
; CHECK-SAME: ) #[[ATTR0:[0-9]+]] {
; CHECK-NEXT:    store i32 1, ptr @g, align 4
; CHECK-NEXT:    ret void
;
  store i32 1, ptr %p
  ret void
}

define i32 @main() {
; CHECK-LABEL: define i32 @main(
; CHECK-NEXT:    store i32 0, ptr @g, align 4
; CHECK-NEXT:    call void @set() #[[ATTR0]]
; CHECK-NEXT:    [[V:%.*]] = load i32, ptr @g, align 4
; CHECK-NEXT:    ret i32 [[V]]
;
  store i32 0, ptr @g
  call void @set(ptr @g) memory(argmem: write)
  %v = load i32, ptr @g
  ret i32 %v
}

!list = !{!0}
!0 = !{ptr @listed}
