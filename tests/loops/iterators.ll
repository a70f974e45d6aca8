; An iterator returns an option as a tag and a value. Both must stay branches until its caller has tested the tag.
; RUN: opt -S --validate -O2 %s | FileCheck %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define internal { i64, i64 } @next(ptr %range) {
entry:
  %start = load i64, ptr %range
  %end.at = getelementptr inbounds i8, ptr %range, i64 8
  %end = load i64, ptr %end.at
  %more = icmp ult i64 %start, %end
  br i1 %more, label %some, label %join
some:
  %step = add nuw i64 %start, 1
  store i64 %step, ptr %range
  br label %join
join:
  %tag = phi i64 [ 1, %some ], [ 0, %entry ]
  %tagged = insertvalue { i64, i64 } poison, i64 %tag, 0
  %option = insertvalue { i64, i64 } %tagged, i64 %start, 1
  ret { i64, i64 } %option
}

; CHECK-LABEL: @number(
; CHECK: store <4 x i32>
define void @number(ptr %p, i8 %len) {
entry:
  %range = alloca [2 x i64]
  %n = zext i8 %len to i64
  store i64 0, ptr %range
  %end.at = getelementptr inbounds i8, ptr %range, i64 8
  store i64 %n, ptr %end.at
  br label %loop
loop:
  %option = call { i64, i64 } @next(ptr %range)
  %tag = extractvalue { i64, i64 } %option, 0
  %is.some = trunc nuw i64 %tag to i1
  br i1 %is.some, label %body, label %out
body:
  %i = extractvalue { i64, i64 } %option, 1
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %low = trunc i64 %i to i32
  store i32 %low, ptr %at
  br label %loop
out:
  ret void
}

; CHECK-LABEL: @reverse(
; CHECK: store <4 x i32>
define void @reverse(ptr %first, i8 %len) {
entry:
  %n = zext i8 %len to i64
  %last = getelementptr inbounds i32, ptr %first, i64 %n
  br label %loop
loop:
  %low = phi ptr [ %first, %entry ], [ %up, %loop ]
  %high = phi ptr [ %last, %entry ], [ %down, %loop ]
  %x = load i32, ptr %low
  %y = load i32, ptr %high
  store i32 %y, ptr %low
  store i32 %x, ptr %high
  %up = getelementptr inbounds i8, ptr %low, i64 4
  %down = getelementptr inbounds i8, ptr %high, i64 -4
  %apart = icmp ult ptr %up, %down
  br i1 %apart, label %loop, label %out
out:
  ret void
}
