; RUN: opt -S --validate -passes=sroa %s | FileCheck %s
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

%Pair = type { i32, i32 }
declare void @keep(ptr)

define i32 @fields(i32 %a, i32 %b) {
; CHECK-LABEL: define i32 @fields(
; CHECK-SAME: i32 [[A:%.*]], i32 [[B:%.*]]) {
; CHECK-NEXT:    [[SUM:%.*]] = sub i32 [[A]], [[B]]
; CHECK-NEXT:    ret i32 [[SUM]]
;
  %pair = alloca %Pair
  %second = getelementptr %Pair, ptr %pair, i32 0, i32 1
  store i32 %a, ptr %pair
  store i32 %b, ptr %second
  %x = load i32, ptr %pair
  %y = load i32, ptr %second
  %sum = sub i32 %x, %y
  ret i32 %sum
}

define i64 @fields_read_as_one(i32 noundef %a, i32 noundef %b) {
; CHECK-LABEL: define i64 @fields_read_as_one(
; CHECK-SAME: i32 noundef [[A:%.*]], i32 noundef [[B:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = zext i32 [[A]] to i64
; CHECK-NEXT:    [[TMP2:%.*]] = zext i32 [[B]] to i64
; CHECK-NEXT:    [[TMP3:%.*]] = shl i64 [[TMP2]], 32
; CHECK-NEXT:    [[TMP4:%.*]] = or i64 [[TMP1]], [[TMP3]]
; CHECK-NEXT:    ret i64 [[TMP4]]
;
  %pair = alloca %Pair
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 %a, ptr %pair
  store i32 %b, ptr %second
  %both = load i64, ptr %pair, align 4
  ret i64 %both
}

define ptr @pointer_through_copies(ptr %p) {
; CHECK-LABEL: define ptr @pointer_through_copies(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    ret ptr [[P]]
;
  %first = alloca [16 x i8], align 8
  %middle = alloca [16 x i8], align 8
  %last = alloca [16 x i8], align 8
  store ptr %p, ptr %first
  call void @llvm.memcpy.p0.p0.i64(ptr %middle, ptr %first, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %last, ptr %middle, i64 16, i1 false)
  %back = load ptr, ptr %last
  ret ptr %back
}

define float @filled(i8 %byte) {
; CHECK-LABEL: define float @filled(
; CHECK-SAME: i8 [[BYTE:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = zext i8 [[BYTE]] to i32
; CHECK-NEXT:    [[TMP2:%.*]] = mul i32 [[TMP1]], 16843009
; CHECK-NEXT:    [[TMP3:%.*]] = bitcast i32 [[TMP2]] to float
; CHECK-NEXT:    ret float [[TMP3]]
;
  %slot = alloca [3 x float]
  call void @llvm.memset.p0.i64(ptr %slot, i8 %byte, i64 12, i1 false)
  %last = getelementptr i8, ptr %slot, i64 8
  %value = load float, ptr %last
  ret float %value
}

define <4 x i32> @one_lane(<4 x i32> %vector, i32 %lane) {
; CHECK-LABEL: define <4 x i32> @one_lane(
; CHECK-SAME: <4 x i32> [[VECTOR:%.*]], i32 [[LANE:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = insertelement <4 x i32> [[VECTOR]], i32 [[LANE]], i32 2
; CHECK-NEXT:    ret <4 x i32> [[TMP1]]
;
  %slot = alloca <4 x i32>
  store <4 x i32> %vector, ptr %slot
  %third = getelementptr i32, ptr %slot, i64 2
  store i32 %lane, ptr %third
  %result = load <4 x i32>, ptr %slot
  ret <4 x i32> %result
}

define i32 @chosen_slot(i1 %c, i32 %a, i32 %b) {
; CHECK-LABEL: define i32 @chosen_slot(
; CHECK-SAME: i1 [[C:%.*]], i32 [[A:%.*]], i32 [[B:%.*]]) {
; CHECK-NEXT:    [[VALUE:%.*]] = select i1 [[C]], i32 [[A]], i32 [[B]]
; CHECK-NEXT:    ret i32 [[VALUE]]
;
  %x = alloca i32
  %y = alloca i32
  store i32 %a, ptr %x
  store i32 %b, ptr %y
  %which = select i1 %c, ptr %x, ptr %y
  %value = load i32, ptr %which
  ret i32 %value
}

define i32 @copy_within_one_slot(i32 %a) {
; CHECK-LABEL: define i32 @copy_within_one_slot(
; CHECK-SAME: i32 [[A:%.*]]) {
; CHECK-NEXT:    ret i32 [[A]]
;
  %pair = alloca %Pair
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 %a, ptr %pair
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %pair, i64 4, i1 false)
  %y = load i32, ptr %second
  ret i32 %y
}

define void @copy_to_just_past_the_end(i16 %a) {
; CHECK-LABEL: define void @copy_to_just_past_the_end(
; CHECK-SAME: i16 [[A:%.*]]) {
; CHECK-NEXT:    ret void
;
  %slot = alloca i16
  store i16 %a, ptr %slot
  %end = getelementptr i8, ptr %slot, i64 2
  call void @llvm.memcpy.p0.p0.i64(ptr %end, ptr %slot, i64 2, i1 false)
  ret void
}

define i32 @escaped_slot_stays(i32 %a) {
; CHECK-LABEL: define i32 @escaped_slot_stays(
; CHECK-SAME: i32 [[A:%.*]]) {
; CHECK-NEXT:    [[PAIR:%.*]] = alloca %Pair, align 8
; CHECK-NEXT:    store i32 [[A]], ptr [[PAIR]], align 4
; CHECK-NEXT:    call void @keep(ptr [[PAIR]])
; CHECK-NEXT:    [[X:%.*]] = load i32, ptr [[PAIR]], align 4
; CHECK-NEXT:    ret i32 [[X]]
;
  %pair = alloca %Pair
  store i32 %a, ptr %pair
  call void @keep(ptr %pair)
  %x = load i32, ptr %pair
  ret i32 %x
}

define i32 @volatile_field_stays(i32 %a, i32 %b) {
; CHECK-LABEL: define i32 @volatile_field_stays(
; CHECK-SAME: i32 [[A:%.*]], i32 [[B:%.*]]) {
; CHECK-NEXT:    [[PAIR_SROA:%.*]] = alloca [4 x i8], align 8
; CHECK-NEXT:    store volatile i32 [[A]], ptr [[PAIR_SROA]], align 4
; CHECK-NEXT:    ret i32 [[B]]
;
  %pair = alloca %Pair
  %second = getelementptr i8, ptr %pair, i64 4
  store volatile i32 %a, ptr %pair
  store i32 %b, ptr %second
  %y = load i32, ptr %second
  ret i32 %y
}

define i32 @unknown_index_stays(i2 %c) {
; CHECK-LABEL: define i32 @unknown_index_stays(
; CHECK-SAME: i2 [[C:%.*]]) {
; CHECK-NEXT:    [[TABLE:%.*]] = alloca [2 x i32], align 4
; CHECK-NEXT:    store [2 x i32] [i32 5, i32 6], ptr [[TABLE]], align 4
; CHECK-NEXT:    [[INDEX:%.*]] = zext i2 [[C]] to i64
; CHECK-NEXT:    [[ENTRY:%.*]] = getelementptr i32, ptr [[TABLE]], i64 [[INDEX]]
; CHECK-NEXT:    [[VALUE:%.*]] = load i32, ptr [[ENTRY]], align 4
; CHECK-NEXT:    ret i32 [[VALUE]]
;
  %table = alloca [2 x i32]
  store [2 x i32] [i32 5, i32 6], ptr %table
  %index = zext i2 %c to i64
  %entry = getelementptr i32, ptr %table, i64 %index
  %value = load i32, ptr %entry
  ret i32 %value
}
