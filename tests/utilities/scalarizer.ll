; RUN: opt -S --validate -passes='scalarizer<load-store>' %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define <2 x i32> @loop(<2 x i32> %start, ptr %p, i32 %lane) {
; CHECK-LABEL: define <2 x i32> @loop(
; CHECK-SAME: <2 x i32> [[START:%.*]], ptr [[P:%.*]], i32 [[LANE:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    [[START_I0:%.*]] = extractelement <2 x i32> [[START]], i64 0
; CHECK-NEXT:    [[START_I1:%.*]] = extractelement <2 x i32> [[START]], i64 1
; CHECK-NEXT:    br label %[[LOOP:.*]]
; CHECK:       [[LOOP]]:
; CHECK-NEXT:    [[SUM_I0:%.*]] = phi i32 [ [[START_I0]], %[[ENTRY]] ], [ [[NEXT_I0:%.*]], %[[LOOP]] ]
; CHECK-NEXT:    [[SUM_I1:%.*]] = phi i32 [ [[START_I1]], %[[ENTRY]] ], [ [[NEXT_I1:%.*]], %[[LOOP]] ]
; CHECK-NEXT:    [[TMP0:%.*]] = getelementptr inbounds i8, ptr [[P]], i64 4
; CHECK-NEXT:    [[MORE_I0:%.*]] = load i32, ptr [[P]], align 8
; CHECK-NEXT:    [[MORE_I1:%.*]] = load i32, ptr [[TMP0]], align 4
; CHECK-NEXT:    [[NEXT_I0]] = call i32 @llvm.umax.i32(i32 [[SUM_I0]], i32 [[MORE_I1]])
; CHECK-NEXT:    [[NEXT_I1]] = call i32 @llvm.umax.i32(i32 [[SUM_I1]], i32 [[MORE_I0]])
; CHECK-NEXT:    [[TMP1:%.*]] = insertelement <2 x i32> poison, i32 [[NEXT_I0]], i64 0
; CHECK-NEXT:    [[NEXT:%.*]] = insertelement <2 x i32> [[TMP1]], i32 [[NEXT_I1]], i64 1
; CHECK-NEXT:    [[TMP2:%.*]] = icmp eq i32 [[LANE]], 0
; CHECK-NEXT:    [[TMP3:%.*]] = icmp eq i32 [[LANE]], 1
; CHECK-NEXT:    [[TMP4:%.*]] = select i1 [[TMP3]], i32 [[NEXT_I1]], i32 [[NEXT_I0]]
; CHECK-NEXT:    [[AGAIN:%.*]] = icmp eq i32 [[TMP4]], 3
; CHECK-NEXT:    br i1 [[AGAIN]], label %[[LOOP]], label %[[EXIT:.*]]
; CHECK:       [[EXIT]]:
; CHECK-NEXT:    ret <2 x i32> [[NEXT]]
;
entry:
  br label %loop
loop:
  %sum = phi <2 x i32> [ %start, %entry ], [ %next, %loop ]
  %more = load <2 x i32>, ptr %p
  %swapped = shufflevector <2 x i32> %more, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  %next = call <2 x i32> @llvm.umax.v2i32(<2 x i32> %sum, <2 x i32> %swapped)
  %picked = extractelement <2 x i32> %next, i32 %lane
  %again = icmp eq i32 %picked, 3
  br i1 %again, label %loop, label %exit
exit:
  ret <2 x i32> %next
}

define <4 x i8> @other_lanes(<2 x i16> %x, ptr %p) {
; CHECK-LABEL: define <4 x i8> @other_lanes(
; CHECK-SAME: <2 x i16> [[X:%.*]], ptr [[P:%.*]]) {
; CHECK-NEXT:    [[X_I0:%.*]] = extractelement <2 x i16> [[X]], i64 0
; CHECK-NEXT:    [[X_I1:%.*]] = extractelement <2 x i16> [[X]], i64 1
; CHECK-NEXT:    [[Y:%.*]] = load volatile <2 x i16>, ptr [[P]], align 4
; CHECK-NEXT:    [[Y_I0:%.*]] = extractelement <2 x i16> [[Y]], i64 0
; CHECK-NEXT:    [[Y_I1:%.*]] = extractelement <2 x i16> [[Y]], i64 1
; CHECK-NEXT:    [[SUM_I0:%.*]] = add i16 [[X_I0]], [[Y_I0]]
; CHECK-NEXT:    [[SUM_I1:%.*]] = add i16 [[X_I1]], [[Y_I1]]
; CHECK-NEXT:    [[TMP1:%.*]] = insertelement <2 x i16> poison, i16 [[SUM_I0]], i64 0
; CHECK-NEXT:    [[SUM:%.*]] = insertelement <2 x i16> [[TMP1]], i16 [[SUM_I1]], i64 1
; CHECK-NEXT:    [[BYTES:%.*]] = bitcast <2 x i16> [[SUM]] to <4 x i8>
; CHECK-NEXT:    ret <4 x i8> [[BYTES]]
;
  %y = load volatile <2 x i16>, ptr %p
  %sum = add <2 x i16> %x, %y
  %bytes = bitcast <2 x i16> %sum to <4 x i8>
  ret <4 x i8> %bytes
}

define <2 x float> @sign_unknown(<2 x float> %x, <2 x float> %y, i1 %c) {
; CHECK-LABEL: define <2 x float> @sign_unknown(
; CHECK-SAME: <2 x float> [[X:%.*]], <2 x float> [[Y:%.*]], i1 [[C:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    [[Y_I0:%.*]] = extractelement <2 x float> [[Y]], i64 0
; CHECK-NEXT:    [[Y_I1:%.*]] = extractelement <2 x float> [[Y]], i64 1
; CHECK-NEXT:    [[X_I0:%.*]] = extractelement <2 x float> [[X]], i64 0
; CHECK-NEXT:    [[X_I1:%.*]] = extractelement <2 x float> [[X]], i64 1
; CHECK-NEXT:    br i1 [[C]], label %[[OTHER:.*]], label %[[JOIN:.*]]
; CHECK:       [[OTHER]]:
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[EITHER_I0:%.*]] = phi float [ [[X_I0]], %[[ENTRY]] ], [ [[Y_I0]], %[[OTHER]] ]
; CHECK-NEXT:    [[EITHER_I1:%.*]] = phi float [ [[X_I1]], %[[ENTRY]] ], [ [[Y_I1]], %[[OTHER]] ]
; CHECK-NEXT:    [[SIZE_I0:%.*]] = call float @llvm.fabs.f32(float [[EITHER_I0]])
; CHECK-NEXT:    [[SIZE_I1:%.*]] = call float @llvm.fabs.f32(float [[EITHER_I1]])
; CHECK-NEXT:    [[TMP0:%.*]] = insertelement <2 x float> poison, float [[SIZE_I0]], i64 0
; CHECK-NEXT:    [[SIZE:%.*]] = insertelement <2 x float> [[TMP0]], float [[SIZE_I1]], i64 1
; CHECK-NEXT:    ret <2 x float> [[SIZE]]
;
entry:
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %either = phi <2 x float> [ %x, %entry ], [ %y, %other ]
  %size = call <2 x float> @llvm.fabs.v2f32(<2 x float> %either)
  ret <2 x float> %size
}
