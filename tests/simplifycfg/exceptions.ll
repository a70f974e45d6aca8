; RUN: opt -S --validate -passes=simplifycfg %s | FileCheck %s

declare void @may_throw()
declare void @never_throws() nounwind
declare void @clean_up()
declare i32 @__gxx_personality_v0(...)

define void @callee_cannot_unwind() personality ptr @__gxx_personality_v0 {
; CHECK-LABEL: define void @callee_cannot_unwind(
; CHECK-SAME: ) personality ptr @__gxx_personality_v0 {
; CHECK-NEXT:    call void @never_throws()
; CHECK-NEXT:    ret void
;
  invoke void @never_throws() to label %done unwind label %pad
done:
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  call void @clean_up()
  resume { ptr, i32 } %exception
}

define void @pad_only_resumes() personality ptr @__gxx_personality_v0 {
; CHECK-LABEL: define void @pad_only_resumes(
; CHECK-SAME: ) personality ptr @__gxx_personality_v0 {
; CHECK-NEXT:    call void @may_throw()
; CHECK-NEXT:    ret void
;
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

define void @pad_with_work_stays() personality ptr @__gxx_personality_v0 {
; CHECK-LABEL: define void @pad_with_work_stays(
; CHECK-SAME: ) personality ptr @__gxx_personality_v0 {
; CHECK-NEXT:    invoke void @may_throw()
; CHECK-NEXT:            to label %[[DONE:.*]] unwind label %[[PAD:.*]]
; CHECK:       [[DONE]]:
; CHECK-NEXT:    ret void
; CHECK:       [[PAD]]:
; CHECK-NEXT:    [[EXCEPTION:%.*]] = landingpad { ptr, i32 }
; CHECK-NEXT:            cleanup
; CHECK-NEXT:    call void @clean_up()
; CHECK-NEXT:    resume { ptr, i32 } [[EXCEPTION]]
;
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  call void @clean_up()
  resume { ptr, i32 } %exception
}
