; RUN: opt -S -passes=globalopt %s | FileCheck %s

%Node = type { i32, ptr }

; CHECK: @squares = {{.*}}[i32 0, i32 1, i32 4]
; CHECK: @node = {{.*}}%Node { i32 4, ptr getelementptr {{.*}}@squares, i64 8) }
; CHECK: @before_call = {{.*}}i32 0
; CHECK: @after_call = {{.*}}i32 0
; CHECK: @llvm.global_ctors = appending global [2 x {{.*}}@calls_out{{.*}}@comes_later
@squares = global [3 x i32] zeroinitializer
@node = global %Node zeroinitializer
@before_call = global i32 0
@after_call = global i32 0
@llvm.global_ctors = appending global [4 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @fills, ptr null }, { i32, ptr, ptr } { i32 65535, ptr @copies, ptr null },
  { i32, ptr, ptr } { i32 65535, ptr @calls_out, ptr null }, { i32, ptr, ptr } { i32 65535, ptr @comes_later, ptr null }]

declare void @unknown()

define internal void @fills() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr @squares, i32 %i
  %square = mul i32 %i, %i
  store i32 %square, ptr %at
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %out
out:
  ret void
}

define linkonce_odr void @set(ptr %this, ptr %to) {
  %slot = alloca ptr
  store ptr %this, ptr %slot
  %own = load ptr, ptr %slot
  %value = load i32, ptr %to
  store i32 %value, ptr %own
  %link = getelementptr inbounds %Node, ptr %own, i32 0, i32 1
  store ptr %to, ptr %link
  ret void
}

define internal void @copies() {
  call void @set(ptr @node, ptr getelementptr inbounds (i8, ptr @squares, i64 8))
  ret void
}

define internal void @calls_out() {
  store i32 1, ptr @before_call
  call void @unknown()
  ret void
}

define internal void @comes_later() {
  store i32 1, ptr @after_call
  ret void
}
