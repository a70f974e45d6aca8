; RUN: opt -S --validate -passes=simplifycfg %s | FileCheck %s

declare i32 @callee()
declare void @needs_object(ptr nonnull noundef)

; CHECK-LABEL: @passes_null(
; CHECK-NEXT: unreachable
define void @passes_null() {
  call void @needs_object(ptr null)
  ret void
}

; CHECK-LABEL: @musttail_keeps_its_return(
; CHECK: ret i32 poison
define noundef i32 @musttail_keeps_its_return() {
  %result = musttail call i32 @callee()
  ret i32 poison
}
