; RUN: opt -S --validate -passes=inline %s | FileCheck %s

declare void @effect(i32)
declare void @keep(ptr)

define internal i32 @pick(i1 %first, i32 %x) {
entry:
  br i1 %first, label %left, label %right
left:
  call void @effect(i32 %x)
  ret i32 1
right:
  ret i32 2
}

define i32 @constant_argument_prunes(i32 %x) {
; CHECK-LABEL: define i32 @constant_argument_prunes(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    br label %[[RIGHT_I:.*]]
; CHECK:       [[RIGHT_I]]:
; CHECK-NEXT:    br label %[[BB1:.*]]
; CHECK:       [[BB1]]:
; CHECK-NEXT:    ret i32 2
;
  %result = call i32 @pick(i1 false, i32 %x)
  ret i32 %result
}

define i32 @two_returns_meet(i1 %c, i32 %x) {
; CHECK-LABEL: define i32 @two_returns_meet(
; CHECK-SAME: i1 [[C:%.*]], i32 [[X:%.*]]) {
; CHECK-NEXT:    br i1 [[C]], label %[[LEFT_I:.*]], label %[[RIGHT_I:.*]]
; CHECK:       [[LEFT_I]]:
; CHECK-NEXT:    call void @effect(i32 [[X]])
; CHECK-NEXT:    br label %[[BB1:.*]]
; CHECK:       [[RIGHT_I]]:
; CHECK-NEXT:    br label %[[BB1]]
; CHECK:       [[BB1]]:
; CHECK-NEXT:    [[TMP2:%.*]] = phi i32 [ 1, %[[LEFT_I]] ], [ 2, %[[RIGHT_I]] ]
; CHECK-NEXT:    ret i32 [[TMP2]]
;
  %result = call i32 @pick(i1 %c, i32 %x)
  ret i32 %result
}

define internal void @scribble(ptr byval(i64) align 8 %copy) {
  store i64 0, ptr %copy
  tail call void @effect(i32 0)
  ret void
}

define void @byval_is_copied(ptr %p) {
; CHECK-LABEL: define void @byval_is_copied(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = alloca i64, align 8
; CHECK-NEXT:    call void @llvm.lifetime.start.p0(ptr [[TMP1]])
; CHECK-NEXT:    call void @llvm.memcpy.p0.p0.i64(ptr align 8 [[TMP1]], ptr align 1 [[P]], i64 8, i1 false)
; CHECK-NEXT:    store i64 0, ptr [[TMP1]], align 4
; CHECK-NEXT:    call void @effect(i32 0)
; CHECK-NEXT:    call void @llvm.lifetime.end.p0(ptr [[TMP1]])
; CHECK-NEXT:    ret void
;
  tail call void @scribble(ptr byval(i64) align 8 %p)
  ret void
}

define internal void @with_slot(ptr %outer) {
  %slot = alloca i32
  call void @keep(ptr %slot)
  tail call void @keep(ptr %outer)
  ret void
}

define void @slot_gets_a_lifetime_and_tail_goes() {
; CHECK-LABEL: define void @slot_gets_a_lifetime_and_tail_goes(
; CHECK-NEXT:    [[OWN:%.*]] = alloca i8, align 1
; CHECK-NEXT:    [[SLOT_I:%.*]] = alloca i32, align 4
; CHECK-NEXT:    call void @llvm.lifetime.start.p0(ptr [[SLOT_I]])
; CHECK-NEXT:    call void @keep(ptr [[SLOT_I]])
; CHECK-NEXT:    call void @keep(ptr [[OWN]])
; CHECK-NEXT:    call void @llvm.lifetime.end.p0(ptr [[SLOT_I]])
; CHECK-NEXT:    ret void
;
  %own = alloca i8
  call void @with_slot(ptr %own)
  ret void
}

define internal void @move(ptr noalias %to, ptr noalias %from) {
  %value = load i32, ptr %from
  store i32 %value, ptr %to
  ret void
}

define void @each_copy_has_its_own_scopes(ptr %a, ptr %b) {
; CHECK-LABEL: define void @each_copy_has_its_own_scopes(
; CHECK-SAME: ptr [[A:%.*]], ptr [[B:%.*]]) {
; CHECK-NEXT:    call void @llvm.experimental.noalias.scope.decl(metadata [[META0:![0-9]+]])
; CHECK-NEXT:    call void @llvm.experimental.noalias.scope.decl(metadata [[META3:![0-9]+]])
; CHECK-NEXT:    [[VALUE_I:%.*]] = load i32, ptr [[B]], align 4, !alias.scope [[META3]], !noalias [[META0]]
; CHECK-NEXT:    store i32 [[VALUE_I]], ptr [[A]], align 4, !alias.scope [[META0]], !noalias [[META3]]
; CHECK-NEXT:    call void @llvm.experimental.noalias.scope.decl(metadata [[META5:![0-9]+]])
; CHECK-NEXT:    call void @llvm.experimental.noalias.scope.decl(metadata [[META8:![0-9]+]])
; CHECK-NEXT:    [[VALUE_I1:%.*]] = load i32, ptr [[A]], align 4, !alias.scope [[META8]], !noalias [[META5]]
; CHECK-NEXT:    store i32 [[VALUE_I1]], ptr [[B]], align 4, !alias.scope [[META5]], !noalias [[META8]]
; CHECK-NEXT:    ret void
;
  call void @move(ptr %a, ptr %b)
  call void @move(ptr %b, ptr %a)
  ret void
}
