; RUN: opt -S --validate -passes=reg2mem %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

declare i32 @get()
declare i32 @personality(...)

define i32 @catches() personality ptr @personality {
; CHECK-LABEL: define i32 @catches(
; CHECK-SAME: ) personality ptr @personality {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[RESULT_REG2MEM:%.*]] = alloca i32, align 4
; CHECK-NEXT:    [[VALUE_REG2MEM:%.*]] = alloca i32, align 4
; CHECK-NEXT:    [[VALUE:%.*]] = invoke i32 @get()
; CHECK-NEXT:            to label %[[BB0:.*]] unwind label %[[PAD:.*]]
; CHECK:       [[BB0]]:
; CHECK-NEXT:    store i32 [[VALUE]], ptr [[VALUE_REG2MEM]], align 4
; CHECK-NEXT:    br label %[[ENTRY_JOIN_CRIT_EDGE:.*]]
; CHECK:       [[ENTRY_JOIN_CRIT_EDGE]]:
; CHECK-NEXT:    [[VALUE_RELOAD:%.*]] = load i32, ptr [[VALUE_REG2MEM]], align 4
; CHECK-NEXT:    store i32 [[VALUE_RELOAD]], ptr [[RESULT_REG2MEM]], align 4
; CHECK-NEXT:    br label %[[JOIN:.*]]
; CHECK:       [[PAD]]:
; CHECK-NEXT:    [[EXCEPTION:%.*]] = landingpad { ptr, i32 }
; CHECK-NEXT:            catch ptr null
; CHECK-NEXT:    store i32 0, ptr [[RESULT_REG2MEM]], align 4
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[RESULT:%.*]] = load i32, ptr [[RESULT_REG2MEM]], align 4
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

define i32 @swaps(i32 %x, i32 %y) {
; CHECK-LABEL: define i32 @swaps(
; CHECK-SAME: i32 [[X:%.*]], i32 [[Y:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[B_REG2MEM:%.*]] = alloca i32, align 4
; CHECK-NEXT:    [[A_REG2MEM:%.*]] = alloca i32, align 4
; CHECK-NEXT:    [[B_REG2MEM1:%.*]] = alloca i32, align 4
; CHECK-NEXT:    [[A_REG2MEM2:%.*]] = alloca i32, align 4
; CHECK-NEXT:    store i32 [[X]], ptr [[A_REG2MEM]], align 4
; CHECK-NEXT:    store i32 [[Y]], ptr [[B_REG2MEM]], align 4
; CHECK-NEXT:    br label %[[LOOP:.*]]
; CHECK:       [[LOOP]]:
; CHECK-NEXT:    [[B:%.*]] = load i32, ptr [[B_REG2MEM]], align 4
; CHECK-NEXT:    [[A:%.*]] = load i32, ptr [[A_REG2MEM]], align 4
; CHECK-NEXT:    store i32 [[B]], ptr [[B_REG2MEM1]], align 4
; CHECK-NEXT:    store i32 [[A]], ptr [[A_REG2MEM2]], align 4
; CHECK-NEXT:    [[A_RELOAD:%.*]] = load i32, ptr [[A_REG2MEM2]], align 4
; CHECK-NEXT:    [[B_RELOAD:%.*]] = load i32, ptr [[B_REG2MEM1]], align 4
; CHECK-NEXT:    [[AGAIN:%.*]] = icmp ult i32 [[A_RELOAD]], [[B_RELOAD]]
; CHECK-NEXT:    br i1 [[AGAIN]], label %[[LOOP_LOOP_CRIT_EDGE:.*]], label %[[EXIT:.*]]
; CHECK:       [[LOOP_LOOP_CRIT_EDGE]]:
; CHECK-NEXT:    [[A_RELOAD3:%.*]] = load i32, ptr [[A_REG2MEM2]], align 4
; CHECK-NEXT:    [[B_RELOAD4:%.*]] = load i32, ptr [[B_REG2MEM1]], align 4
; CHECK-NEXT:    store i32 [[B_RELOAD4]], ptr [[A_REG2MEM]], align 4
; CHECK-NEXT:    store i32 [[A_RELOAD3]], ptr [[B_REG2MEM]], align 4
; CHECK-NEXT:    br label %[[LOOP]]
; CHECK:       [[EXIT]]:
; CHECK-NEXT:    [[B_RELOAD5:%.*]] = load i32, ptr [[B_REG2MEM1]], align 4
; CHECK-NEXT:    ret i32 [[B_RELOAD5]]
;
entry:
  br label %loop
loop:
  %a = phi i32 [ %x, %entry ], [ %b, %loop ]
  %b = phi i32 [ %y, %entry ], [ %a, %loop ]
  %again = icmp ult i32 %a, %b
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %b
}
