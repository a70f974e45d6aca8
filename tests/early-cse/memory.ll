; RUN: opt -S --validate -passes=early-cse %s | FileCheck %s

declare void @unknown()
declare void @look(ptr captures(none)) memory(argmem: read)

define i32 @store_to_another_field(ptr %p) {
; CHECK-LABEL: define i32 @store_to_another_field(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[Q:%.*]] = getelementptr i8, ptr [[P]], i64 4
; CHECK-NEXT:    store i32 1, ptr [[P]], align 4
; CHECK-NEXT:    store i32 2, ptr [[Q]], align 4
; CHECK-NEXT:    ret i32 1
;
  %q = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p
  store i32 2, ptr %q
  %value = load i32, ptr %p
  ret i32 %value
}

define i32 @overlapping_store(ptr %p) {
; CHECK-LABEL: define i32 @overlapping_store(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[Q:%.*]] = getelementptr i8, ptr [[P]], i64 3
; CHECK-NEXT:    store i32 1, ptr [[P]], align 4
; CHECK-NEXT:    store i8 2, ptr [[Q]], align 1
; CHECK-NEXT:    [[VALUE:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    ret i32 [[VALUE]]
;
  %q = getelementptr i8, ptr %p, i64 3
  store i32 1, ptr %p
  store i8 2, ptr %q
  %value = load i32, ptr %p
  ret i32 %value
}

define i32 @store_through_another_argument(ptr %p, ptr %q) {
; CHECK-LABEL: define i32 @store_through_another_argument(
; CHECK-SAME: ptr [[P:%.*]], ptr [[Q:%.*]]) {
; CHECK-NEXT:    store i32 1, ptr [[P]], align 4
; CHECK-NEXT:    store i32 2, ptr [[Q]], align 4
; CHECK-NEXT:    [[VALUE:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    ret i32 [[VALUE]]
;
  store i32 1, ptr %p
  store i32 2, ptr %q
  %value = load i32, ptr %p
  ret i32 %value
}

define i32 @private_slot_survives_a_call() {
; CHECK-LABEL: define i32 @private_slot_survives_a_call(
; CHECK-NEXT:    [[SLOT:%.*]] = alloca i32, align 4
; CHECK-NEXT:    store i32 7, ptr [[SLOT]], align 4
; CHECK-NEXT:    call void @look(ptr [[SLOT]])
; CHECK-NEXT:    call void @unknown()
; CHECK-NEXT:    ret i32 7
;
  %slot = alloca i32
  store i32 7, ptr %slot
  call void @look(ptr %slot)
  call void @unknown()
  %value = load i32, ptr %slot
  ret i32 %value
}

define i32 @write_on_one_path(i1 %c, ptr %p) {
; CHECK-LABEL: define i32 @write_on_one_path(
; CHECK-SAME: i1 [[C:%.*]], ptr [[P:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[BEFORE:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    br i1 [[C]], label %[[WRITE:.*]], label %[[JOIN:.*]]
; CHECK:       [[WRITE]]:
; CHECK-NEXT:    store i32 0, ptr [[P]], align 4
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[AFTER:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    [[CHANGE:%.*]] = sub i32 [[AFTER]], [[BEFORE]]
; CHECK-NEXT:    ret i32 [[CHANGE]]
;
entry:
  %before = load i32, ptr %p
  br i1 %c, label %write, label %join
write:
  store i32 0, ptr %p
  br label %join
join:
  %after = load i32, ptr %p
  %change = sub i32 %after, %before
  ret i32 %change
}

define void @hidden_store_goes_but_a_visible_one_stays(ptr %p) {
; CHECK-LABEL: define void @hidden_store_goes_but_a_visible_one_stays(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    store i32 2, ptr [[P]], align 4
; CHECK-NEXT:    call void @unknown()
; CHECK-NEXT:    store i32 3, ptr [[P]], align 4
; CHECK-NEXT:    ret void
;
  store i32 1, ptr %p
  store i32 2, ptr %p
  call void @unknown()
  store i32 3, ptr %p
  ret void
}

define void @new_lifetime_needs_its_own_store() {
; CHECK-LABEL: define void @new_lifetime_needs_its_own_store(
; CHECK-NEXT:    [[SLOT:%.*]] = alloca i32, align 4
; CHECK-NEXT:    call void @llvm.lifetime.start.p0(ptr [[SLOT]])
; CHECK-NEXT:    store i32 1, ptr [[SLOT]], align 4
; CHECK-NEXT:    call void @look(ptr [[SLOT]])
; CHECK-NEXT:    call void @llvm.lifetime.end.p0(ptr [[SLOT]])
; CHECK-NEXT:    call void @llvm.lifetime.start.p0(ptr [[SLOT]])
; CHECK-NEXT:    store i32 1, ptr [[SLOT]], align 4
; CHECK-NEXT:    call void @look(ptr [[SLOT]])
; CHECK-NEXT:    ret void
;
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i32 1, ptr %slot
  call void @look(ptr %slot)
  call void @llvm.lifetime.end.p0(ptr %slot)
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i32 1, ptr %slot
  call void @look(ptr %slot)
  ret void
}

define i32 @volatile_and_acquire_loads_stay(ptr %p, ptr %flag) {
; CHECK-LABEL: define i32 @volatile_and_acquire_loads_stay(
; CHECK-SAME: ptr [[P:%.*]], ptr [[FLAG:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = load volatile i32, ptr [[P]], align 4
; CHECK-NEXT:    [[READY:%.*]] = load atomic i32, ptr [[FLAG]] acquire, align 4
; CHECK-NEXT:    [[C:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT:    [[SUM:%.*]] = add i32 [[A]], [[C]]
; CHECK-NEXT:    ret i32 [[SUM]]
;
  %a = load volatile i32, ptr %p
  %b = load i32, ptr %p
  %ready = load atomic i32, ptr %flag acquire, align 4
  %c = load i32, ptr %p
  %sum = add i32 %b, %c
  ret i32 %sum
}
