; Vectors in another type, on a little-endian target.
; RUN: opt -S --validate -passes=instcombine %s | FileCheck %s
target datalayout = "e"

define i16 @lane_of_bits(<4 x i16> %v) {
; CHECK-LABEL: define i16 @lane_of_bits(
; CHECK-SAME: <4 x i16> [[V:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = extractelement <4 x i16> [[V]], i64 1
; CHECK-NEXT:    ret i16 [[R]]
;
  %b = bitcast <4 x i16> %v to i64
  %s = lshr i64 %b, 16
  %r = trunc i64 %s to i16
  ret i16 %r
}

define i16 @across_lanes(<4 x i16> %v) {
; CHECK-LABEL: define i16 @across_lanes(
; CHECK-SAME: <4 x i16> [[V:%.*]]) {
; CHECK-NEXT:    [[B:%.*]] = bitcast <4 x i16> [[V]] to i64
; CHECK-NEXT:    [[S:%.*]] = lshr i64 [[B]], 8
; CHECK-NEXT:    [[R:%.*]] = trunc i64 [[S]] to i16
; CHECK-NEXT:    ret i16 [[R]]
;
  %b = bitcast <4 x i16> %v to i64
  %s = lshr i64 %b, 8
  %r = trunc i64 %s to i16
  ret i16 %r
}

define <2 x i8> @even_lanes(<2 x i16> %v) {
; CHECK-LABEL: define <2 x i8> @even_lanes(
; CHECK-SAME: <2 x i16> [[V:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = trunc <2 x i16> [[V]] to <2 x i8>
; CHECK-NEXT:    ret <2 x i8> [[R]]
;
  %b = bitcast <2 x i16> %v to <4 x i8>
  %r = shufflevector <4 x i8> %b, <4 x i8> poison, <2 x i32> <i32 0, i32 2>
  ret <2 x i8> %r
}

define <2 x i8> @odd_lanes(<2 x i16> %v) {
; CHECK-LABEL: define <2 x i8> @odd_lanes(
; CHECK-SAME: <2 x i16> [[V:%.*]]) {
; CHECK-NEXT:    [[B:%.*]] = bitcast <2 x i16> [[V]] to <4 x i8>
; CHECK-NEXT:    [[R:%.*]] = shufflevector <4 x i8> [[B]], <4 x i8> poison, <2 x i32> <i32 1, i32 3>
; CHECK-NEXT:    ret <2 x i8> [[R]]
;
  %b = bitcast <2 x i16> %v to <4 x i8>
  %r = shufflevector <4 x i8> %b, <4 x i8> poison, <2 x i32> <i32 1, i32 3>
  ret <2 x i8> %r
}

define <2 x float> @insert(<2 x i32> %v, i32 %x) {
; CHECK-LABEL: define <2 x float> @insert(
; CHECK-SAME: <2 x i32> [[V:%.*]], i32 [[X:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = insertelement <2 x i32> [[V]], i32 [[X]], i64 1
; CHECK-NEXT:    [[R:%.*]] = bitcast <2 x i32> [[TMP1]] to <2 x float>
; CHECK-NEXT:    ret <2 x float> [[R]]
;
  %a = bitcast <2 x i32> %v to <2 x float>
  %b = bitcast i32 %x to float
  %r = insertelement <2 x float> %a, float %b, i64 1
  ret <2 x float> %r
}

define i1 @splat_bits(<2 x i8> %v) {
; CHECK-LABEL: define i1 @splat_bits(
; CHECK-SAME: <2 x i8> [[V:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = extractelement <2 x i8> [[V]], i64 1
; CHECK-NEXT:    [[R:%.*]] = icmp eq i8 [[TMP1]], 3
; CHECK-NEXT:    ret i1 [[R]]
;
  %s = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 1>
  %b = bitcast <2 x i8> %s to i16
  %r = icmp eq i16 %b, 771
  ret i1 %r
}
