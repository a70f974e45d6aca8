; RUN: opt -S --validate -passes=lower-atomic %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define i32 @updates(ptr %p, i32 %x) {
; CHECK-LABEL: define i32 @updates(
; CHECK-SAME: ptr [[P:%.*]], i32 [[X:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    [[TMP2:%.*]] = and i32 [[TMP1]], [[X]]
; CHECK-NEXT:    [[TMP3:%.*]] = xor i32 [[TMP2]], -1
; CHECK-NEXT:    store i32 [[TMP3]], ptr [[P]], align 4
; CHECK-NEXT:    [[TMP4:%.*]] = load volatile i32, ptr [[P]], align 4
; CHECK-NEXT:    [[TMP5:%.*]] = sub i32 [[TMP4]], 1
; CHECK-NEXT:    [[TMP6:%.*]] = call i32 @llvm.umin.i32(i32 [[TMP5]], i32 [[TMP1]])
; CHECK-NEXT:    store volatile i32 [[TMP6]], ptr [[P]], align 4
; CHECK-NEXT:    [[TMP7:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    [[TMP8:%.*]] = icmp eq i32 [[TMP7]], [[TMP4]]
; CHECK-NEXT:    [[TMP9:%.*]] = insertvalue { i32, i1 } poison, i32 [[TMP7]], 0
; CHECK-NEXT:    [[TMP10:%.*]] = insertvalue { i32, i1 } [[TMP9]], i1 [[TMP8]], 1
; CHECK-NEXT:    [[TMP11:%.*]] = select i1 [[TMP8]], i32 [[X]], i32 [[TMP7]]
; CHECK-NEXT:    store i32 [[TMP11]], ptr [[P]], align 4
; CHECK-NEXT:    [[C:%.*]] = extractvalue { i32, i1 } [[TMP10]], 0
; CHECK-NEXT:    store i32 [[C]], ptr [[P]], align 4
; CHECK-NEXT:    ret i32 [[C]]
;
  %a = atomicrmw nand ptr %p, i32 %x seq_cst
  %b = atomicrmw volatile udec_wrap ptr %p, i32 %a monotonic
  fence acquire
  %pair = cmpxchg ptr %p, i32 %b, i32 %x acq_rel monotonic
  %c = extractvalue { i32, i1 } %pair, 0
  store atomic i32 %c, ptr %p release, align 4
  ret i32 %c
}
