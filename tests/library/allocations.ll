; Blocks that nothing observes go away, in C, C++ and Rust.
; RUN: opt -S -O2 %s | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
declare noalias ptr @_Znwm(i64) nobuiltin
declare void @_ZdlPvm(ptr, i64) nobuiltin nounwind
declare noalias ptr @make(i64, i64 allocalign) allockind("alloc,uninitialized,aligned") allocsize(0) "alloc-family"="own"
declare void @release(ptr allocptr, i64, i64) allockind("free") "alloc-family"="own"
declare i32 @personality(...)

; CHECK-LABEL: @resized(
; CHECK-NEXT: ret void
define void @resized() {
  %p = call ptr @malloc(i64 4)
  store i32 1, ptr %p
  %q = call ptr @realloc(ptr %p, i64 8)
  call void @free(ptr %q)
  ret void
}

; CHECK-LABEL: @only_read(
; CHECK-NEXT: ret i64 0
define i64 @only_read() {
  %p = call ptr @calloc(i64 1, i64 8)
  %v = load i64, ptr %p
  call void @free(ptr %p)
  ret i64 %v
}

; CHECK-LABEL: @invoked_new(
; CHECK-NOT: {{call|invoke}}
; CHECK: ret i32 %x
define i32 @invoked_new(i32 %x) personality ptr @personality {
  %p = invoke ptr @_Znwm(i64 4) builtin to label %made unwind label %failed
made:
  store i32 %x, ptr %p
  %v = load i32, ptr %p
  call void @_ZdlPvm(ptr %p, i64 4) builtin
  ret i32 %v
failed:
  %pad = landingpad { ptr, i32 } catch ptr null
  ret i32 -1
}

; CHECK-LABEL: @replaceable_new(
; CHECK: @_Znwm
define void @replaceable_new() {
  %p = call ptr @_Znwm(i64 4)
  call void @_ZdlPvm(ptr %p, i64 4)
  ret void
}

; CHECK-LABEL: @by_attributes(
; CHECK-NEXT: ret i1 false
define i1 @by_attributes() {
  %p = call ptr @make(i64 4, i64 4)
  %failed = icmp eq ptr %p, null
  call void @release(ptr %p, i64 4, i64 4)
  ret i1 %failed
}

; CHECK-LABEL: @other_family(
; CHECK: @make
define void @other_family() {
  %p = call ptr @make(i64 4, i64 4)
  call void @free(ptr %p)
  ret void
}

; CHECK-LABEL: @too_large(
; CHECK: @calloc
define i1 @too_large() {
  %p = call ptr @calloc(i64 4611686018427387904, i64 8)
  %failed = icmp eq ptr %p, null
  call void @free(ptr %p)
  ret i1 %failed
}
