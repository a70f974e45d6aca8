; RUN: opt -S --validate -passes=instsimplify %s | FileCheck %s

@far = addrspace(1) global [8 x i8] zeroinitializer
@open = external global [0 x i32]

; CHECK-LABEL: @inbounds_behind_a_cast(
; CHECK-NEXT: ret ptr getelementptr inbounds nuw (i8, ptr addrspacecast (ptr addrspace(1) @far to ptr), i64 4)
define ptr @inbounds_behind_a_cast() {
  %field = getelementptr inbounds i16, ptr addrspacecast (ptr addrspace(1) @far to ptr), i64 2
  ret ptr %field
}

; CHECK-LABEL: @one_step_may_leave_the_object(
; CHECK-NEXT: ret ptr getelementptr (i8, ptr @open, i64 12)
define ptr @one_step_may_leave_the_object() {
  %entry = getelementptr inbounds i32, ptr getelementptr (i32, ptr @open, i64 2), i64 1
  ret ptr %entry
}
