; Barriers, scalable vectors, atomics, and transfers that must stay in one piece.
; RUN: opt -S --validate -passes=sroa %s | FileCheck %s

target datalayout = "e-p:64:64-p1:16:16-i64:64-n8:16:32:64"

define i32 @laundered(i32 %x) {
; CHECK-LABEL: define i32 @laundered(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    ret i32 [[X]]
;
  %s = alloca [2 x i32]
  store i32 %x, ptr %s, !invariant.group !0
  %l = call ptr @llvm.launder.invariant.group.p0(ptr %s)
  %v = load i32, ptr %l, !invariant.group !0
  ret i32 %v
}

define <vscale x 2 x i64> @scalable(<vscale x 4 x i32> %x) {
; CHECK-LABEL: define <vscale x 2 x i64> @scalable(
; CHECK-SAME: <vscale x 4 x i32> [[X:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = bitcast <vscale x 4 x i32> [[X]] to <vscale x 2 x i64>
; CHECK-NEXT:    ret <vscale x 2 x i64> [[TMP1]]
;
  %s = alloca <vscale x 4 x i32>
  store <vscale x 4 x i32> %x, ptr %s
  %v = load <vscale x 2 x i64>, ptr %s
  ret <vscale x 2 x i64> %v
}

define i32 @volatile_copy(ptr %p, i32 %x) {
; CHECK-LABEL: define i32 @volatile_copy(
; CHECK-SAME: ptr [[P:%.*]], i32 [[X:%.*]]) {
; CHECK-NEXT:    [[S_SROA:%.*]] = alloca [8 x i8], align 1
; CHECK-NEXT:    call void @llvm.memcpy.p0.p0.i64(ptr align 1 [[S_SROA]], ptr [[P]], i64 8, i1 true)
; CHECK-NEXT:    ret i32 [[X]]
;
  %s = alloca [12 x i8]
  %b = getelementptr i8, ptr %s, i64 8
  store i32 %x, ptr %b
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %p, i64 8, i1 true)
  %v = load i32, ptr %b
  ret i32 %v
}

define i32 @varying_fill(i64 %n, i32 %x) {
; CHECK-LABEL: define i32 @varying_fill(
; CHECK-SAME: i64 [[N:%.*]], i32 [[X:%.*]]) {
; CHECK-NEXT:    [[S_SROA:%.*]] = alloca [60 x i8], align 1
; CHECK-NEXT:    call void @llvm.memset.p0.i64(ptr align 1 [[S_SROA]], i8 1, i64 [[N]], i1 false)
; CHECK-NEXT:    ret i32 [[X]]
;
  %s = alloca [64 x i8]
  %b = getelementptr i8, ptr %s, i64 4
  store i32 %x, ptr %s
  call void @llvm.memset.p0.i64(ptr %b, i8 1, i64 %n, i1 false)
  %v = load i32, ptr %s
  ret i32 %v
}

define float @floats_moved_as_one(ptr %p) {
; CHECK-LABEL: define float @floats_moved_as_one(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = load float, ptr [[P]], align 8
; CHECK-NEXT:    [[TMP2:%.*]] = getelementptr inbounds i8, ptr [[P]], i64 4
; CHECK-NEXT:    [[TMP3:%.*]] = load float, ptr [[TMP2]], align 4
; CHECK-NEXT:    [[R:%.*]] = fadd float [[TMP1]], [[TMP3]]
; CHECK-NEXT:    ret float [[R]]
;
  %s = alloca [2 x float]
  %w = load i64, ptr %p
  store i64 %w, ptr %s
  %b = getelementptr i8, ptr %s, i64 4
  %x = load float, ptr %s
  %y = load float, ptr %b
  %r = fadd float %x, %y
  ret float %r
}

define i32 @select_cast(i1 %c) {
; CHECK-LABEL: define i32 @select_cast(
; CHECK-SAME: i1 [[C:%.*]]) {
; CHECK-NEXT:    [[V:%.*]] = select i1 [[C]], i32 1, i32 2
; CHECK-NEXT:    ret i32 [[V]]
;
  %a = alloca i32
  %b = alloca i32
  store i32 1, ptr %a
  store i32 2, ptr %b
  %a1 = addrspacecast ptr %a to ptr addrspace(1)
  %b1 = addrspacecast ptr %b to ptr addrspace(1)
  %p = select i1 %c, ptr addrspace(1) %a1, ptr addrspace(1) %b1
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @atomic_local(i32 %x) {
; CHECK-LABEL: define i32 @atomic_local(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    ret i32 [[X]]
;
  %s = alloca i32
  store atomic i32 %x, ptr %s seq_cst, align 4
  %v = load atomic i32, ptr %s seq_cst, align 4
  ret i32 %v
}

define double @double_halves(i32 %a, i32 %b) {
; CHECK-LABEL: define double @double_halves(
; CHECK-SAME: i32 [[A:%.*]], i32 [[B:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = zext i32 [[A]] to i64
; CHECK-NEXT:    [[TMP2:%.*]] = zext i32 [[B]] to i64
; CHECK-NEXT:    [[TMP3:%.*]] = shl i64 [[TMP2]], 32
; CHECK-NEXT:    [[TMP4:%.*]] = or i64 [[TMP1]], [[TMP3]]
; CHECK-NEXT:    [[TMP5:%.*]] = bitcast i64 [[TMP4]] to double
; CHECK-NEXT:    ret double [[TMP5]]
;
  %s = alloca double
  store i32 %a, ptr %s
  %p1 = getelementptr i8, ptr %s, i64 4
  store i32 %b, ptr %p1
  %v = load double, ptr %s
  ret double %v
}

define void @overlap(ptr %o) {
; CHECK-LABEL: define void @overlap(
; CHECK-SAME: ptr [[O:%.*]]) {
; CHECK-NEXT:    [[S_SROA:%.*]] = alloca [12 x i8], align 1
; CHECK-NEXT:    call void @llvm.memset.p0.i64(ptr align 1 [[S_SROA]], i8 1, i64 12, i1 false)
; CHECK-NEXT:    [[TMP1:%.*]] = getelementptr inbounds i8, ptr [[S_SROA]], i64 4
; CHECK-NEXT:    call void @llvm.memmove.p0.p0.i64(ptr align 1 [[TMP1]], ptr align 1 [[S_SROA]], i64 8, i1 false)
; CHECK-NEXT:    store i32 16843009, ptr [[O]], align 4
; CHECK-NEXT:    ret void
;
  %s = alloca [16 x i8]
  call void @llvm.memset.p0.i64(ptr %s, i8 1, i64 16, i1 false)
  %p = getelementptr i8, ptr %s, i64 4
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %s, i64 8, i1 false)
  %q = getelementptr i8, ptr %s, i64 12
  %v = load i32, ptr %q
  store i32 %v, ptr %o
  ret void
}

!0 = !{}
