; RUN: opt -S --validate -passes='simplifycfg<hoist-common-insts;sink-common-insts;switch-to-lookup;switch-range-to-icmp>' %s | FileCheck %s
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

declare void @use(i8)

define void @comparisons_become_a_switch(i8 %x) {
; CHECK-LABEL: define void @comparisons_become_a_switch(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    switch i8 [[X]], label %[[OUT:.*]] [
; CHECK-NEXT:      i8 1, label %[[HIT:.*]]
; CHECK-NEXT:      i8 5, label %[[HIT]]
; CHECK-NEXT:      i8 9, label %[[HIT]]
; CHECK-NEXT:    ]
; CHECK:       [[HIT]]:
; CHECK-NEXT:    call void @use(i8 0)
; CHECK-NEXT:    br label %[[OUT]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    ret void
;
entry:
  %one = icmp eq i8 %x, 1
  br i1 %one, label %hit, label %next
next:
  %five = icmp eq i8 %x, 5
  %nine = icmp eq i8 %x, 9
  %either = or i1 %five, %nine
  br i1 %either, label %hit, label %out
hit:
  call void @use(i8 0)
  br label %out
out:
  ret void
}

define void @branches_join(i8 %x, i8 %y) {
; CHECK-LABEL: define void @branches_join(
; CHECK-SAME: i8 [[X:%.*]], i8 [[Y:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[A:%.*]] = icmp ult i8 [[X]], 5
; CHECK-NEXT:    [[B:%.*]] = icmp ult i8 [[Y]], 9
; CHECK-NEXT:    [[TMP0:%.*]] = select i1 [[A]], i1 [[B]], i1 false
; CHECK-NEXT:    br i1 [[TMP0]], label %[[HIT:.*]], label %[[OUT:.*]]
; CHECK:       [[HIT]]:
; CHECK-NEXT:    call void @use(i8 0)
; CHECK-NEXT:    br label %[[OUT]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    ret void
;
entry:
  %a = icmp ult i8 %x, 5
  br i1 %a, label %next, label %out
next:
  %b = icmp ult i8 %y, 9
  br i1 %b, label %hit, label %out
hit:
  call void @use(i8 0)
  br label %out
out:
  ret void
}

define void @a_division_keeps_its_guard(i8 %x, i8 %y) {
; CHECK-LABEL: define void @a_division_keeps_its_guard(
; CHECK-SAME: i8 [[X:%.*]], i8 [[Y:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[A:%.*]] = icmp ne i8 [[X]], 0
; CHECK-NEXT:    br i1 [[A]], label %[[NEXT:.*]], label %[[OUT:.*]]
; CHECK:       [[NEXT]]:
; CHECK-NEXT:    [[Q:%.*]] = udiv i8 [[Y]], [[X]]
; CHECK-NEXT:    [[B:%.*]] = icmp ult i8 [[Q]], 9
; CHECK-NEXT:    br i1 [[B]], label %[[HIT:.*]], label %[[OUT]]
; CHECK:       [[HIT]]:
; CHECK-NEXT:    call void @use(i8 0)
; CHECK-NEXT:    br label %[[OUT]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    ret void
;
entry:
  %a = icmp ne i8 %x, 0
  br i1 %a, label %next, label %out
next:
  %q = udiv i8 %y, %x
  %b = icmp ult i8 %q, 9
  br i1 %b, label %hit, label %out
hit:
  call void @use(i8 0)
  br label %out
out:
  ret void
}

define i8 @hoisted_and_sunk(i1 %c, ptr %p) {
; CHECK-LABEL: define i8 @hoisted_and_sunk(
; CHECK-SAME: i1 [[C:%.*]], ptr [[P:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    [[X:%.*]] = load i8, ptr [[P]], align 1
; CHECK-NEXT:    br i1 [[C]], label %[[A:.*]], label %[[JOIN:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    call void @use(i8 [[X]])
; CHECK-NEXT:    br label %[[JOIN]]
; CHECK:       [[JOIN]]:
; CHECK-NEXT:    [[TMP0:%.*]] = phi i8 [ 2, %[[ENTRY]] ], [ 1, %[[A]] ]
; CHECK-NEXT:    store i8 [[TMP0]], ptr [[P]], align 1
; CHECK-NEXT:    ret i8 [[X]]
;
entry:
  br i1 %c, label %a, label %b
a:
  %x = load i8, ptr %p, !range !0
  call void @use(i8 %x)
  store i8 1, ptr %p
  br label %join
b:
  %y = load i8, ptr %p
  store i8 2, ptr %p
  br label %join
join:
  %r = phi i8 [ %x, %a ], [ %y, %b ]
  ret i8 %r
}

define i8 @linear_table(i8 %x) {
; CHECK-LABEL: define i8 @linear_table(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[TMP0:%.*]] = sub i8 [[X]], 1
; CHECK-NEXT:    [[TMP1:%.*]] = icmp ule i8 [[TMP0]], 2
; CHECK-NEXT:    [[TMP2:%.*]] = mul i8 [[TMP0]], 3
; CHECK-NEXT:    [[TMP3:%.*]] = add i8 [[TMP2]], 10
; CHECK-NEXT:    [[R:%.*]] = select i1 [[TMP1]], i8 [[TMP3]], i8 0
; CHECK-NEXT:    ret i8 [[R]]
;
entry:
  switch i8 %x, label %out [ i8 1, label %a i8 2, label %b i8 3, label %c ]
a:
  br label %out
b:
  br label %out
c:
  br label %out
out:
  %r = phi i8 [ 0, %entry ], [ 10, %a ], [ 13, %b ], [ 16, %c ]
  ret i8 %r
}

define i8 @packed_table(i8 %x) {
; CHECK-LABEL: define i8 @packed_table(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[TMP0:%.*]] = sub i8 [[X]], -1
; CHECK-NEXT:    [[TMP1:%.*]] = icmp ule i8 [[TMP0]], 3
; CHECK-NEXT:    [[TMP2:%.*]] = zext i8 [[TMP0]] to i32
; CHECK-NEXT:    [[TMP3:%.*]] = mul i32 [[TMP2]], 8
; CHECK-NEXT:    [[TMP4:%.*]] = lshr i32 67438849, [[TMP3]]
; CHECK-NEXT:    [[TMP5:%.*]] = trunc i32 [[TMP4]] to i8
; CHECK-NEXT:    [[R:%.*]] = select i1 [[TMP1]], i8 [[TMP5]], i8 5
; CHECK-NEXT:    ret i8 [[R]]
;
entry:
  switch i8 %x, label %out [ i8 -1, label %a i8 0, label %b i8 2, label %c ]
a:
  br label %out
b:
  br label %out
c:
  br label %out
out:
  %r = phi i8 [ 5, %entry ], [ 1, %a ], [ 9, %b ], [ 4, %c ]
  ret i8 %r
}

define i64 @table_in_memory(i8 %x) {
; CHECK-LABEL: define i64 @table_in_memory(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    [[TMP0:%.*]] = icmp ule i8 [[X]], 2
; CHECK-NEXT:    br i1 [[TMP0]], label %[[SWITCH_LOOKUP:.*]], label %[[OUT:.*]]
; CHECK:       [[SWITCH_LOOKUP]]:
; CHECK-NEXT:    [[TMP1:%.*]] = zext i8 [[X]] to i64
; CHECK-NEXT:    [[TMP2:%.*]] = getelementptr inbounds [3 x i64], ptr @switch.table.table_in_memory.1, i64 0, i64 [[TMP1]]
; CHECK-NEXT:    [[TMP3:%.*]] = load i64, ptr [[TMP2]], align 8
; CHECK-NEXT:    br label %[[OUT]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    [[R:%.*]] = phi i64 [ 5, %[[ENTRY]] ], [ [[TMP3]], %[[SWITCH_LOOKUP]] ]
; CHECK-NEXT:    ret i64 [[R]]
;
entry:
  switch i8 %x, label %out [ i8 0, label %a i8 1, label %b i8 2, label %c ]
a:
  br label %out
b:
  br label %out
c:
  br label %out
out:
  %r = phi i64 [ 5, %entry ], [ 1, %a ], [ 9, %b ], [ 4, %c ]
  ret i64 %r
}

define i8 @too_sparse(i8 %x) {
; CHECK-LABEL: define i8 @too_sparse(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    switch i8 [[X]], label %[[OUT:.*]] [
; CHECK-NEXT:      i8 0, label %[[A:.*]]
; CHECK-NEXT:      i8 50, label %[[B:.*]]
; CHECK-NEXT:      i8 100, label %[[C:.*]]
; CHECK-NEXT:    ]
; CHECK:       [[A]]:
; CHECK-NEXT:    br label %[[OUT]]
; CHECK:       [[B]]:
; CHECK-NEXT:    br label %[[OUT]]
; CHECK:       [[C]]:
; CHECK-NEXT:    br label %[[OUT]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    [[R:%.*]] = phi i8 [ 5, %[[ENTRY]] ], [ 1, %[[A]] ], [ 9, %[[B]] ], [ 4, %[[C]] ]
; CHECK-NEXT:    ret i8 [[R]]
;
entry:
  switch i8 %x, label %out [ i8 0, label %a i8 50, label %b i8 100, label %c ]
a:
  br label %out
b:
  br label %out
c:
  br label %out
out:
  %r = phi i8 [ 5, %entry ], [ 1, %a ], [ 9, %b ], [ 4, %c ]
  ret i8 %r
}

define void @run_of_cases(i8 %x) {
; CHECK-LABEL: define void @run_of_cases(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[TMP0:%.*]] = add i8 [[X]], -3
; CHECK-NEXT:    [[TMP1:%.*]] = icmp ule i8 [[TMP0]], 2
; CHECK-NEXT:    br i1 [[TMP1]], label %[[A:.*]], label %[[OUT:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    call void @use(i8 0)
; CHECK-NEXT:    br label %[[OUT]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    ret void
;
entry:
  switch i8 %x, label %out [ i8 4, label %a i8 3, label %a i8 5, label %a ]
a:
  call void @use(i8 0)
  br label %out
out:
  ret void
}

define i8 @edge_that_brings_null(i1 %c, ptr %p) {
; CHECK-LABEL: define i8 @edge_that_brings_null(
; CHECK-SAME: i1 [[C:%.*]], ptr [[P:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    call void @use(i8 0)
; CHECK-NEXT:    [[V:%.*]] = load i8, ptr [[P]], align 1
; CHECK-NEXT:    ret i8 [[V]]
;
entry:
  br i1 %c, label %a, label %join
a:
  call void @use(i8 0)
  br label %join
join:
  %q = phi ptr [ %p, %a ], [ null, %entry ]
  %v = load i8, ptr %q
  ret i8 %v
}

define void @store_after_a_store(i1 %c, ptr %p) {
; CHECK-LABEL: define void @store_after_a_store(
; CHECK-SAME: i1 [[C:%.*]], ptr [[P:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    store i8 1, ptr [[P]], align 1
; CHECK-NEXT:    [[TMP0:%.*]] = select i1 [[C]], i8 2, i8 1
; CHECK-NEXT:    store i8 [[TMP0]], ptr [[P]], align 1
; CHECK-NEXT:    ret void
;
entry:
  store i8 1, ptr %p
  br i1 %c, label %a, label %out
a:
  store i8 2, ptr %p
  br label %out
out:
  ret void
}

define void @no_store_is_invented(i1 %c, ptr dereferenceable(1) %p) {
; CHECK-LABEL: define void @no_store_is_invented(
; CHECK-SAME: i1 [[C:%.*]], ptr dereferenceable(1) [[P:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    br i1 [[C]], label %[[A:.*]], label %[[OUT:.*]]
; CHECK:       [[A]]:
; CHECK-NEXT:    store i8 2, ptr [[P]], align 1
; CHECK-NEXT:    br label %[[OUT]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    ret void
;
entry:
  br i1 %c, label %a, label %out
a:
  store i8 2, ptr %p
  br label %out
out:
  ret void
}

!0 = !{i8 0, i8 9}

define i8 @edge_decides_a_select(i1 %c, i8 %x) {
; CHECK-LABEL: define i8 @edge_decides_a_select(
; CHECK-SAME: i1 [[C:%.*]], i8 [[X:%.*]]) {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    br i1 [[C]], label %[[OUT:.*]], label %[[OTHER:.*]]
; CHECK:       [[OTHER]]:
; CHECK-NEXT:    call void @use(i8 0)
; CHECK-NEXT:    br label %[[OUT]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    [[R:%.*]] = phi i8 [ 7, %[[ENTRY]] ], [ 0, %[[OTHER]] ]
; CHECK-NEXT:    ret i8 [[R]]
;
entry:
  %chosen = select i1 %c, i8 7, i8 %x
  br i1 %c, label %out, label %other
other:
  call void @use(i8 0)
  br label %out
out:
  %r = phi i8 [ %chosen, %entry ], [ 0, %other ]
  ret i8 %r
}
