; Tests that are joined though they are about different values, have weights, or bring different values.
; RUN: opt -S --validate -passes=simplifycfg %s | FileCheck %s

declare void @use(i32)

define void @one_stranger(i32 %x, i1 %c) {
; CHECK-LABEL: define void @one_stranger(
; CHECK-SAME: i32 [[X:%.*]], i1 [[C:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = freeze i1 [[C]]
; CHECK-NEXT:    br i1 [[TMP1]], label %[[T:.*]], label %[[BB2:.*]]
; CHECK:       [[BB2]]:
; CHECK-NEXT:    switch i32 [[X]], label %[[E:.*]] [
; CHECK-NEXT:      i32 3, label %[[T]]
; CHECK-NEXT:      i32 9, label %[[T]]
; CHECK-NEXT:    ]
; CHECK:       [[T]]:
; CHECK-NEXT:    call void @use(i32 1)
; CHECK-NEXT:    br label %[[E]]
; CHECK:       [[E]]:
; CHECK-NEXT:    ret void
;
  %a = icmp eq i32 %x, 3
  %b = icmp eq i32 %x, 9
  %ab = select i1 %a, i1 true, i1 %b
  %all = select i1 %ab, i1 true, i1 %c
  br i1 %all, label %t, label %e
t:
  call void @use(i32 1)
  br label %e
e:
  ret void
}

define void @masked(i32 %x) {
; CHECK-LABEL: define void @masked(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    switch i32 [[X]], label %[[E:.*]] [
; CHECK-NEXT:      i32 65, label %[[T:.*]]
; CHECK-NEXT:      i32 97, label %[[T]]
; CHECK-NEXT:      i32 9, label %[[T]]
; CHECK-NEXT:    ]
; CHECK:       [[T]]:
; CHECK-NEXT:    call void @use(i32 1)
; CHECK-NEXT:    br label %[[E]]
; CHECK:       [[E]]:
; CHECK-NEXT:    ret void
;
  %m = and i32 %x, -33
  %a = icmp eq i32 %m, 65
  %b = icmp eq i32 %x, 9
  %all = or i1 %a, %b
  br i1 %all, label %t, label %e
t:
  call void @use(i32 1)
  br label %e
e:
  ret void
}

define void @weighed(i1 %a, i1 %b) {
; CHECK-LABEL: define void @weighed(
; CHECK-SAME: i1 [[A:%.*]], i1 [[B:%.*]]) {
; CHECK-NEXT:    [[TMP1:%.*]] = select i1 [[A]], i1 true, i1 [[B]]
; CHECK-NEXT:    br i1 [[TMP1]], label %[[T:.*]], label %[[E:.*]], !prof [[PROF0:![0-9]+]]
; CHECK:       [[T]]:
; CHECK-NEXT:    call void @use(i32 1)
; CHECK-NEXT:    br label %[[E]]
; CHECK:       [[E]]:
; CHECK-NEXT:    ret void
;
  br i1 %a, label %t, label %n, !prof !0
n:
  br i1 %b, label %t, label %e, !prof !0
t:
  call void @use(i32 1)
  br label %e
e:
  ret void
}

define void @all_values_named(i32 %x) {
; CHECK-LABEL: define void @all_values_named(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    [[M:%.*]] = and i32 [[X]], 10
; CHECK-NEXT:    switch i32 [[M]], label %[[BB1:.*]] [
; CHECK-NEXT:      i32 0, label %[[A:.*]]
; CHECK-NEXT:      i32 2, label %[[B:.*]]
; CHECK-NEXT:      i32 8, label %[[A]]
; CHECK-NEXT:      i32 10, label %[[E:.*]]
; CHECK-NEXT:    ]
; CHECK:       [[A]]:
; CHECK-NEXT:    call void @use(i32 1)
; CHECK-NEXT:    br label %[[E]]
; CHECK:       [[B]]:
; CHECK-NEXT:    call void @use(i32 2)
; CHECK-NEXT:    br label %[[E]]
; CHECK:       [[BB1]]:
; CHECK-NEXT:    unreachable
; CHECK:       [[E]]:
; CHECK-NEXT:    ret void
;
  %m = and i32 %x, 10
  switch i32 %m, label %d [i32 0, label %a i32 2, label %b i32 8, label %a i32 10, label %e]
a:
  call void @use(i32 1)
  br label %e
b:
  call void @use(i32 2)
  br label %e
d:
  call void @use(i32 3)
  br label %e
e:
  ret void
}

define void @asked_again(i32 %x) {
; CHECK-LABEL: define void @asked_again(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    switch i32 [[X]], label %[[D:.*]] [
; CHECK-NEXT:      i32 0, label %[[E:.*]]
; CHECK-NEXT:      i32 7, label %[[E]]
; CHECK-NEXT:    ]
; CHECK:       [[D]]:
; CHECK-NEXT:    [[Z:%.*]] = zext i1 false to i32
; CHECK-NEXT:    call void @use(i32 [[Z]])
; CHECK-NEXT:    br label %[[E]]
; CHECK:       [[E]]:
; CHECK-NEXT:    ret void
;
  switch i32 %x, label %d [i32 0, label %e i32 7, label %e]
d:
  %c = icmp eq i32 %x, 7
  %z = zext i1 %c to i32
  call void @use(i32 %z)
  br label %e
e:
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 3}
