; RUN: opt -S --validate -passes=attributor %s | FileCheck %s
; RUN: opt -S --validate -passes='cgscc(attributor-cgscc)' -attributor-manifest-internal -attributor-annotate-decl-cs -aa-pipeline=basic-aa %s | FileCheck %s --check-prefixes=CHECK,FLAGS

declare void @unknown(ptr)

; A cycle is assumed to do nothing until its bodies show otherwise, but may never end.
; CHECK: Function Attrs: nofree nosync nounwind memory(argmem: read)
; CHECK-NEXT: define i8 @even(ptr readonly captures(none) %p, i8 %n)
define i8 @even(ptr %p, i8 %n) {
  %done = icmp eq i8 %n, 0
  br i1 %done, label %stop, label %on
stop:
  %value = load i8, ptr %p
  ret i8 %value
on:
  %result = call i8 @odd(ptr %p, i8 %n)
  ret i8 %result
}

define i8 @odd(ptr %p, i8 %n) {
  %less = sub i8 %n, 1
  %result = call i8 @even(ptr %p, i8 %less)
  ret i8 %result
}

; CHECK: define i32 @always_reads(ptr noundef nonnull readonly align 4 captures(none) dereferenceable(4) %p)
define i32 @always_reads(ptr %p) {
  %value = load i32, ptr %p, align 4
  ret i32 %value
}

; The callee may free the memory.
; CHECK: define i32 @reads_then_calls(ptr noundef nonnull align 4 %p)
; FLAGS: call void @unknown(ptr noundef nonnull align 4 %p)
define i32 @reads_then_calls(ptr %p) {
  %value = load i32, ptr %p, align 4
  call void @unknown(ptr %p)
  ret i32 %value
}

; CHECK: define ptr @identity(ptr readnone returned captures(ret: address, provenance)
; FLAGS-SAME: "no-capture-maybe-returned"
define ptr @identity(ptr %p) {
  ret ptr %p
}

; CHECK-NOT: Function Attrs
; CHECK: define weak i32 @replaceable(ptr %p)
define weak i32 @replaceable(ptr %p) {
  ret i32 1
}

; CHECK-LABEL: define i32 @calls_replaceable(ptr %p)
; CHECK-NEXT: %result = call i32 @replaceable(ptr %p)
; CHECK-NEXT: ret i32 %result
define i32 @calls_replaceable(ptr %p) {
  %result = call i32 @replaceable(ptr %p)
  ret i32 %result
}

; Null is returned as poison, so the result is not noundef.
; CHECK: define nonnull ptr @may_give_poison(
define nonnull ptr @may_give_poison(ptr noundef %p) {
  ret ptr %p
}
