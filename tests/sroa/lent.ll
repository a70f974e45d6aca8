; A slot that others only read stays, and its own loads are served from values.
; RUN: opt -S --validate -passes=sroa %s | FileCheck %s

target datalayout = "e-p:64:64-p1:16:16-i64:64-n8:16:32:64"
declare void @look(ptr readonly captures(none))
declare void @change(ptr captures(none))
declare void @use(i32)

define i32 @lent(i32 %x) {
; CHECK-LABEL: define i32 @lent(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    [[S:%.*]] = alloca i32, align 4
; CHECK-NEXT:    store i32 [[X]], ptr [[S]], align 4
; CHECK-NEXT:    call void @look(ptr [[S]])
; CHECK-NEXT:    ret i32 [[X]]
;
  %s = alloca i32
  store i32 %x, ptr %s
  call void @look(ptr %s)
  %v = load i32, ptr %s
  ret i32 %v
}

define i32 @lent_fields(i32 %x, i32 %y, i1 %c) {
; CHECK-LABEL: define i32 @lent_fields(
; CHECK-SAME: i32 [[X:%.*]], i32 [[Y:%.*]], i1 [[C:%.*]]) {
; CHECK-NEXT:    [[S:%.*]] = alloca [2 x i32], align 4
; CHECK-NEXT:    [[B:%.*]] = getelementptr i8, ptr [[S]], i64 4
; CHECK-NEXT:    store i32 [[X]], ptr [[S]], align 4
; CHECK-NEXT:    store i32 [[Y]], ptr [[B]], align 4
; CHECK-NEXT:    br i1 [[C]], label %[[T:.*]], label %[[J:.*]]
; CHECK:       [[T]]:
; CHECK-NEXT:    store i32 7, ptr [[B]], align 4
; CHECK-NEXT:    call void @look(ptr [[S]])
; CHECK-NEXT:    br label %[[J]]
; CHECK:       [[J]]:
; CHECK-NEXT:    [[S_VALUE_0:%.*]] = phi i32 [ [[Y]], [[TMP0:%.*]] ], [ 7, %[[T]] ]
; CHECK-NEXT:    ret i32 [[S_VALUE_0]]
;
  %s = alloca [2 x i32]
  %b = getelementptr i8, ptr %s, i64 4
  store i32 %x, ptr %s
  store i32 %y, ptr %b
  br i1 %c, label %t, label %j
t:
  store i32 7, ptr %b
  call void @look(ptr %s)
  br label %j
j:
  %v = load i32, ptr %b
  ret i32 %v
}

define i32 @overlapping_fill_stays(i32 %x) {
; CHECK-LABEL: define i32 @overlapping_fill_stays(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    [[S:%.*]] = alloca [2 x i32], align 4
; CHECK-NEXT:    call void @llvm.memset.p0.i64(ptr [[S]], i8 0, i64 8, i1 false)
; CHECK-NEXT:    call void @look(ptr [[S]])
; CHECK-NEXT:    [[V:%.*]] = load i32, ptr [[S]], align 4
; CHECK-NEXT:    ret i32 [[V]]
;
  %s = alloca [2 x i32]
  call void @llvm.memset.p0.i64(ptr %s, i8 0, i64 8, i1 false)
  call void @look(ptr %s)
  %v = load i32, ptr %s
  ret i32 %v
}

define float @other_type_stays(i32 %x) {
; CHECK-LABEL: define float @other_type_stays(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    [[S:%.*]] = alloca i32, align 4
; CHECK-NEXT:    store i32 [[X]], ptr [[S]], align 4
; CHECK-NEXT:    call void @look(ptr [[S]])
; CHECK-NEXT:    [[V:%.*]] = load float, ptr [[S]], align 4
; CHECK-NEXT:    ret float [[V]]
;
  %s = alloca i32
  store i32 %x, ptr %s
  call void @look(ptr %s)
  %v = load float, ptr %s
  ret float %v
}

define i32 @volatile_stays(i32 %x) {
; CHECK-LABEL: define i32 @volatile_stays(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    [[S:%.*]] = alloca i32, align 4
; CHECK-NEXT:    store volatile i32 [[X]], ptr [[S]], align 4
; CHECK-NEXT:    call void @look(ptr [[S]])
; CHECK-NEXT:    [[V:%.*]] = load i32, ptr [[S]], align 4
; CHECK-NEXT:    ret i32 [[V]]
;
  %s = alloca i32
  store volatile i32 %x, ptr %s
  call void @look(ptr %s)
  %v = load i32, ptr %s
  ret i32 %v
}

define i32 @merged_pointer_stays(i32 %x, i1 %c, ptr %o) {
; CHECK-LABEL: define i32 @merged_pointer_stays(
; CHECK-SAME: i32 [[X:%.*]], i1 [[C:%.*]], ptr [[O:%.*]]) {
; CHECK-NEXT:    [[S:%.*]] = alloca i32, align 4
; CHECK-NEXT:    store i32 [[X]], ptr [[S]], align 4
; CHECK-NEXT:    [[P:%.*]] = select i1 [[C]], ptr [[S]], ptr [[O]]
; CHECK-NEXT:    call void @look(ptr [[P]])
; CHECK-NEXT:    [[V:%.*]] = load i32, ptr [[S]], align 4
; CHECK-NEXT:    ret i32 [[V]]
;
  %s = alloca i32
  store i32 %x, ptr %s
  %p = select i1 %c, ptr %s, ptr %o
  call void @look(ptr %p)
  %v = load i32, ptr %s
  ret i32 %v
}

define i32 @table_lookup(i32 %x, i64 %i) {
; CHECK-LABEL: define i32 @table_lookup(
; CHECK-SAME: i32 [[X:%.*]], i64 [[I:%.*]]) {
; CHECK-NEXT:    [[S:%.*]] = alloca [4 x i32], align 4
; CHECK-NEXT:    store i32 [[X]], ptr [[S]], align 4
; CHECK-NEXT:    [[P:%.*]] = getelementptr i32, ptr [[S]], i64 [[I]]
; CHECK-NEXT:    [[W:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    call void @use(i32 [[W]])
; CHECK-NEXT:    ret i32 [[X]]
;
  %s = alloca [4 x i32]
  store i32 %x, ptr %s
  %p = getelementptr i32, ptr %s, i64 %i
  %w = load i32, ptr %p
  call void @use(i32 %w)
  %v = load i32, ptr %s
  ret i32 %v
}

define i32 @written_by_callee(i32 %x) {
; CHECK-LABEL: define i32 @written_by_callee(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    [[S:%.*]] = alloca i32, align 4
; CHECK-NEXT:    store i32 [[X]], ptr [[S]], align 4
; CHECK-NEXT:    call void @change(ptr [[S]])
; CHECK-NEXT:    [[V:%.*]] = load i32, ptr [[S]], align 4
; CHECK-NEXT:    ret i32 [[V]]
;
  %s = alloca i32
  store i32 %x, ptr %s
  call void @change(ptr %s)
  %v = load i32, ptr %s
  ret i32 %v
}
