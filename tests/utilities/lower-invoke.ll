; RUN: opt -S -passes=lower-invoke %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

declare i32 @get()
declare i32 @personality(...)

define i32 @catches() personality ptr @personality {
; CHECK-LABEL: define i32 @catches(
; CHECK-SAME: ) personality ptr @personality {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    [[VALUE:%.*]] = call i32 @get()
; CHECK-NEXT:    br label %[[JOIN:.*]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[RESULT:%.*]] = phi i32 [ [[VALUE]], %[[ENTRY]] ]
; CHECK-NEXT:    ret i32 [[RESULT]]
;
entry:
  %value = invoke i32 @get() to label %join unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } catch ptr null
  br label %join
join:
  %result = phi i32 [ %value, %entry ], [ 0, %pad ]
  ret i32 %result
}
