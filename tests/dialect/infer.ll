; Pointees are inferred from how pointers are used, and casts make up the rest.
; RUN: opt -S --dialect=14 %s | FileCheck %s
; RUN: opt -S --dialect=14 %s | opt -S --dialect=14 | FileCheck %s

; CHECK: %node = type { i64, %node* }
; CHECK: @second = global i8* bitcast (%node** getelementptr inbounds (%node, %node* @root, i64 0, i32 1) to i8*)
%node = type { i64, ptr }
@root = global %node zeroinitializer
@second = global ptr getelementptr inbounds (i8, ptr @root, i64 8)

; CHECK-LABEL: define i64 @length(%node* %first)
; CHECK-NOT: bitcast
; CHECK: %at = phi %node* [ %first, %entry ], [ %next, %loop ]
; CHECK: %next = load %node*, %node** %link
; CHECK-NEXT: icmp eq %node* %next, null
define i64 @length(ptr %first) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %first, %entry ], [ %next, %loop ]
  %link = getelementptr %node, ptr %at, i64 0, i32 1
  %next = load ptr, ptr %link
  %done = icmp eq ptr %next, null
  br i1 %done, label %exit, label %loop
exit:
  %value = load i64, ptr %at
  ret i64 %value
}

; An offset that names no member stays in bytes.
; CHECK-LABEL: define i16 @between(%node* byval(%node) %n)
; CHECK-NEXT: %n.cast = bitcast %node* %n to i8*
; CHECK-NEXT: %inside = getelementptr i8, i8* %n.cast, i64 2
; CHECK-NEXT: %inside.cast = bitcast i8* %inside to i16*
define i16 @between(ptr byval(%node) %n) {
  %inside = getelementptr i8, ptr %n, i64 2
  %half = load i16, ptr %inside
  ret i16 %half
}

declare ptr @make()
declare i32 @personality(...)

; The cast of an invoke's result needs a block on the edge.
; CHECK-LABEL: define float @edge(
; CHECK: %made = invoke i8* @make()
; CHECK: %made.cast = bitcast i8* %made to float*
; CHECK-NEXT: br label %join
define float @edge(i1 %c, ptr %given) personality ptr @personality {
entry:
  br i1 %c, label %call, label %join
call:
  %made = invoke ptr @make() to label %join unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
join:
  %either = phi ptr [ %made, %call ], [ %given, %entry ]
  %value = load float, ptr %either
  ret float %value
}

; CHECK-LABEL: define <2 x i32> @masked(
; CHECK: call <2 x i32> @llvm.masked.load.v2i32.p0v2i32(<2 x i32>* %p.cast, i32 4, <2 x i1> %m, <2 x i32> poison)
define <2 x i32> @masked(ptr %p, <2 x i1> %m) {
  %v = call <2 x i32> @llvm.masked.load(ptr align 4 %p, <2 x i1> %m, <2 x i32> poison)
  ret <2 x i32> %v
}
