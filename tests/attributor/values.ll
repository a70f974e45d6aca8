; RUN: opt -S --validate -passes=attributor %s | FileCheck %s --implicit-check-not=@never

@mode = internal global i32 3
@log = internal global i32 0
@table = internal global [2 x i32] zeroinitializer
%Pair = type { i32, i32 }
declare void @effect(i32)

define internal void @never() {
  call void @effect(i32 0)
  ret void
}

; CHECK-LABEL: define internal {{.*}}@choose()
define internal i32 @choose(i32 %x, i32 %unused) {
  call void @effect(i32 %x)
  %big = icmp sgt i32 %x, 9
  br i1 %big, label %rare, label %usual
rare:
  call void @never()
  ret i32 1
usual:
  ret i32 2
}

; CHECK-LABEL: @constant_result(
; CHECK: ret i32 2
define i32 @constant_result(i32 %y) {
  %mode = load i32, ptr @mode
  store i32 %y, ptr @log
  %result = call i32 @choose(i32 %mode, i32 %y)
  ret i32 %result
}

; CHECK-LABEL: define internal {{.*}}@difference(i32 {{.*}}%pair.0, i32 {{.*}}%pair.4)
; CHECK-NEXT: sub i32 %pair.0, %pair.4
define internal i32 @difference(ptr %pair) {
  %second = getelementptr %Pair, ptr %pair, i32 0, i32 1
  %a = load i32, ptr %pair
  %b = load i32, ptr %second
  %result = sub i32 %a, %b
  ret i32 %result
}

; CHECK-LABEL: @passes_fields(
; CHECK-NEXT: call i32 @difference(i32 %x, i32 %y)
define i32 @passes_fields(i32 %x, i32 %y) {
  %pair = alloca %Pair
  %second = getelementptr %Pair, ptr %pair, i32 0, i32 1
  store i32 %x, ptr %pair
  store i32 %y, ptr %second
  %result = call i32 @difference(ptr %pair)
  ret i32 %result
}

; CHECK-LABEL: @write_anywhere(
; CHECK: store i32 7
define void @write_anywhere(i1 %c) {
  %index = zext i1 %c to i64
  %entry = getelementptr i32, ptr @table, i64 %index
  store i32 7, ptr %entry
  ret void
}

; CHECK-LABEL: @unknown_offset_gives_no_value(
; CHECK-NEXT: load i32, ptr @table
define i32 @unknown_offset_gives_no_value() {
  %value = load i32, ptr @table
  ret i32 %value
}

@own = internal thread_local global i32 0
@published = internal global ptr null

define void @publish() {
  store ptr @own, ptr @published
  ret void
}

; The pointer may lead to another thread's copy.
; CHECK-LABEL: @each_thread_has_its_own(
; CHECK: ret i32 %value
define i32 @each_thread_has_its_own() {
  store i32 1, ptr @own
  %pointer = load ptr, ptr @published
  %value = load i32, ptr %pointer
  ret i32 %value
}
