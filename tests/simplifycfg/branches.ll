; RUN: opt -S --validate -passes=simplifycfg %s | FileCheck %s

declare void @effect(i32)
declare void @stop() noreturn

define i32 @constant_branch() {
; CHECK-LABEL: define i32 @constant_branch(
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    ret i32 1
;
entry:
  br i1 true, label %live, label %dead
live:
  br label %join
dead:
  call void @effect(i32 1)
  br label %join
join:
  %result = phi i32 [ 1, %live ], [ 2, %dead ]
  ret i32 %result
}

define i8 @cheap_side_becomes_select(i1 %c, i8 %x) {
; CHECK-LABEL: define i8 @cheap_side_becomes_select(
; CHECK-SAME: i1 [[C:%.*]], i8 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[BUMPED:%.*]] = add nsw i8 [[X]], 1
; CHECK-NEXT:    [[RESULT:%.*]] = select i1 [[C]], i8 [[BUMPED]], i8 [[X]]
; CHECK-NEXT:    ret i8 [[RESULT]]
;
entry:
  br i1 %c, label %bump, label %join
bump:
  %bumped = add nsw i8 %x, 1
  br label %join
join:
  %result = phi i8 [ %bumped, %bump ], [ %x, %entry ]
  ret i8 %result
}

define i8 @division_stays_guarded(i8 %x, i8 %y) {
; CHECK-LABEL: define i8 @division_stays_guarded(
; CHECK-SAME: i8 [[X:%.*]], i8 [[Y:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    [[SAFE:%.*]] = icmp ne i8 [[Y]], 0
; CHECK-NEXT:    br i1 [[SAFE]], label %[[DIVIDE:.*]], label %[[JOIN:.*]]
; CHECK:       [[DIVIDE]]:
; CHECK-NEXT:    [[QUOTIENT:%.*]] = udiv i8 [[X]], [[Y]]
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[RESULT:%.*]] = phi i8 [ [[QUOTIENT]], %[[DIVIDE]] ], [ 0, %[[ENTRY]] ]
; CHECK-NEXT:    ret i8 [[RESULT]]
;
entry:
  %safe = icmp ne i8 %y, 0
  br i1 %safe, label %divide, label %join
divide:
  %quotient = udiv i8 %x, %y
  br label %join
join:
  %result = phi i8 [ %quotient, %divide ], [ 0, %entry ]
  ret i8 %result
}

define i8 @load_stays_guarded(i1 %c, ptr %p) {
; CHECK-LABEL: define i8 @load_stays_guarded(
; CHECK-SAME: i1 [[C:%.*]], ptr [[P:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    br i1 [[C]], label %[[READ:.*]], label %[[JOIN:.*]]
; CHECK:       [[READ]]:
; CHECK-NEXT:    [[VALUE:%.*]] = load i8, ptr [[P]], align 1
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[RESULT:%.*]] = phi i8 [ [[VALUE]], %[[READ]] ], [ 0, %[[ENTRY]] ]
; CHECK-NEXT:    ret i8 [[RESULT]]
;
entry:
  br i1 %c, label %read, label %join
read:
  %value = load i8, ptr %p
  br label %join
join:
  %result = phi i8 [ %value, %read ], [ 0, %entry ]
  ret i8 %result
}

define void @known_edges_bypass_the_test(i1 %c) {
; CHECK-LABEL: define void @known_edges_bypass_the_test(
; CHECK-SAME: i1 [[C:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    br i1 [[C]], label %[[LEFT:.*]], label %[[RIGHT:.*]]
; CHECK:       [[LEFT]]:
; CHECK-NEXT:    call void @effect(i32 1)
; CHECK-NEXT:    call void @effect(i32 3)
; CHECK-NEXT:    br label %[[COMMON_RET:.*]]
; CHECK:       [[RIGHT]]:
; CHECK-NEXT:    call void @effect(i32 2)
; CHECK-NEXT:    call void @effect(i32 4)
; CHECK-NEXT:    br label %[[COMMON_RET]]
; CHECK:       [[COMMON_RET]]:
; CHECK-NEXT:    ret void
;
entry:
  br i1 %c, label %left, label %right
left:
  call void @effect(i32 1)
  br label %test
right:
  call void @effect(i32 2)
  br label %test
test:
  %tag = phi i32 [ 0, %left ], [ 7, %right ]
  %is.zero = icmp eq i32 %tag, 0
  br i1 %is.zero, label %zero, label %other
zero:
  call void @effect(i32 3)
  ret void
other:
  call void @effect(i32 4)
  ret void
}

define void @switch_shrinks_with_its_weights(i8 %x) {
; CHECK-LABEL: define void @switch_shrinks_with_its_weights(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[TMP0:%.*]] = icmp eq i8 [[X]], 3
; CHECK-NEXT:    br i1 [[TMP0]], label %[[THREE:.*]], label %[[DONE:.*]], !prof [[PROF0:![0-9]+]]
; CHECK:       [[THREE]]:
; CHECK-NEXT:    call void @effect(i32 3)
; CHECK-NEXT:    br label %[[DONE]]
; CHECK:       [[DONE]]:
; CHECK-NEXT:    ret void
;
entry:
  switch i8 %x, label %done [ i8 1, label %done
                              i8 2, label %never
                              i8 3, label %three ], !prof !0
three:
  call void @effect(i32 3)
  br label %done
never:
  unreachable
done:
  ret void
}

define i32 @nothing_follows_noreturn() {
; CHECK-LABEL: define i32 @nothing_follows_noreturn(
; CHECK-NEXT:    call void @effect(i32 1)
; CHECK-NEXT:    call void @stop()
; CHECK-NEXT:    unreachable
;
  call void @effect(i32 1)
  call void @stop()
  call void @effect(i32 2)
  ret i32 0
}

define void @volatile_store_stays_before_unreachable(ptr %p) {
; CHECK-LABEL: define void @volatile_store_stays_before_unreachable(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    store volatile i32 1, ptr [[P]], align 4
; CHECK-NEXT:    unreachable
;
  store volatile i32 1, ptr %p
  unreachable
}

!0 = !{!"branch_weights", i32 10, i32 20, i32 30, i32 40}
