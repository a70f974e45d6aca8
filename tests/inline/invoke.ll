; RUN: opt -S --validate -passes=inline %s | FileCheck %s

@error = external constant ptr
declare void @may_throw(i32)
declare void @clean_up() nounwind
declare i32 @__gxx_personality_v0(...)

define internal void @guarded() personality ptr @__gxx_personality_v0 {
entry:
  call void @may_throw(i32 1)
  invoke void @may_throw(i32 2) to label %done unwind label %pad
done:
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  call void @clean_up()
  resume { ptr, i32 } %exception
}

define i32 @catches() personality ptr @__gxx_personality_v0 {
; CHECK-LABEL: define i32 @catches(
; CHECK-SAME: ) personality ptr @__gxx_personality_v0 {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    invoke void @may_throw(i32 0)
; CHECK-NEXT:            to label %[[NEXT:.*]] unwind label %[[PAD:.*]]
; CHECK:       [[NEXT]]:
; CHECK-NEXT:    invoke void @may_throw(i32 1)
; CHECK-NEXT:            to label %[[BB0:.*]] unwind label %[[PAD]]
; CHECK:       [[BB0]]:
; CHECK-NEXT:    invoke void @may_throw(i32 2)
; CHECK-NEXT:            to label %[[DONE_I:.*]] unwind label %[[PAD_I:.*]]
; CHECK:       [[DONE_I]]:
; CHECK-NEXT:    br label %[[INLINED_EXIT:.*]]
; CHECK:       [[PAD_I]]:
; CHECK-NEXT:    [[EXCEPTION_I:%.*]] = landingpad { ptr, i32 }
; CHECK-NEXT:            cleanup
; CHECK-NEXT:            catch ptr @error
; CHECK-NEXT:    call void @clean_up()
; CHECK-NEXT:    br label %[[PAD_BODY:.*]]
; CHECK:       [[INLINED_EXIT]]:
; CHECK-NEXT:    br label %[[DONE:.*]]
; CHECK:       [[DONE]]:
; CHECK-NEXT:    ret i32 0
; CHECK:       [[PAD]]:
; CHECK-NEXT:    [[STAGE:%.*]] = phi i32 [ 1, %[[ENTRY]] ], [ 2, %[[NEXT]] ]
; CHECK-NEXT:    [[EXCEPTION:%.*]] = landingpad { ptr, i32 }
; CHECK-NEXT:            catch ptr @error
; CHECK-NEXT:    br label %[[PAD_BODY]]
; CHECK:       [[PAD_BODY]]:
; CHECK-NEXT:    [[TMP1:%.*]] = phi { ptr, i32 } [ [[EXCEPTION]], %[[PAD]] ], [ [[EXCEPTION_I]], %[[PAD_I]] ]
; CHECK-NEXT:    [[TMP2:%.*]] = phi i32 [ [[STAGE]], %[[PAD]] ], [ 2, %[[PAD_I]] ]
; CHECK-NEXT:    ret i32 [[TMP2]]
;
entry:
  invoke void @may_throw(i32 0) to label %next unwind label %pad
next:
  invoke void @guarded() to label %done unwind label %pad
done:
  ret i32 0
pad:
  %stage = phi i32 [ 1, %entry ], [ 2, %next ]
  %exception = landingpad { ptr, i32 } catch ptr @error
  ret i32 %stage
}

define void @takes_the_personality() {
; CHECK-LABEL: define void @takes_the_personality(
; CHECK-SAME: ) personality ptr @__gxx_personality_v0 {
; CHECK-NEXT:    call void @may_throw(i32 1)
; CHECK-NEXT:    invoke void @may_throw(i32 2)
; CHECK-NEXT:            to label %[[DONE_I:.*]] unwind label %[[PAD_I:.*]]
; CHECK:       [[DONE_I]]:
; CHECK-NEXT:    br label %[[BB1:.*]]
; CHECK:       [[PAD_I]]:
; CHECK-NEXT:    [[EXCEPTION_I:%.*]] = landingpad { ptr, i32 }
; CHECK-NEXT:            cleanup
; CHECK-NEXT:    call void @clean_up()
; CHECK-NEXT:    resume { ptr, i32 } [[EXCEPTION_I]]
; CHECK:       [[BB1]]:
; CHECK-NEXT:    ret void
;
  call void @guarded()
  ret void
}
