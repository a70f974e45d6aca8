; Vectors in another type, on a big-endian target.
; RUN: opt -S --validate -passes=instcombine %s | FileCheck %s
target datalayout = "E"

define i16 @lane_of_bits(<4 x i16> %v) {
; CHECK-LABEL: define i16 @lane_of_bits(
; CHECK-SAME: <4 x i16> [[V:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = extractelement <4 x i16> [[V]], i64 2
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
; CHECK-NEXT:    [[B:%.*]] = bitcast <2 x i16> [[V]] to <4 x i8>
; CHECK-NEXT:    [[R:%.*]] = shufflevector <4 x i8> [[B]], <4 x i8> poison, <2 x i32> <i32 0, i32 2>
; CHECK-NEXT:    ret <2 x i8> [[R]]
;
  %b = bitcast <2 x i16> %v to <4 x i8>
  %r = shufflevector <4 x i8> %b, <4 x i8> poison, <2 x i32> <i32 0, i32 2>
  ret <2 x i8> %r
}

define <2 x i8> @odd_lanes(<2 x i16> %v) {
; CHECK-LABEL: define <2 x i8> @odd_lanes(
; CHECK-SAME: <2 x i16> [[V:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = trunc <2 x i16> [[V]] to <2 x i8>
; CHECK-NEXT:    ret <2 x i8> [[R]]
;
  %b = bitcast <2 x i16> %v to <4 x i8>
  %r = shufflevector <4 x i8> %b, <4 x i8> poison, <2 x i32> <i32 1, i32 3>
  ret <2 x i8> %r
}
