; The syntax of LLVM 3.0 is read without a flag. It stays in its dialect, or is upgraded on request.
; RUN: opt -S %s | FileCheck %s --check-prefix=SAME
; RUN: opt -S %s | opt -S --dialect=22 | FileCheck %s
; RUN: opt -S --dialect=22 %s | FileCheck %s

target datalayout = "e-p:64:64:64-i64:64:64"
deplibs = [ "m" ]

%node = type { i32, %node* }

; CHECK: %node = type { i32, ptr }
; CHECK: @0 = internal global i32 7
; CHECK: @text = private constant [3 x i8] c"%d\00"
; CHECK: @size = constant i64 48
; CHECK: @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @start, ptr null }]
; CHECK: @other = weak alias void (), ptr @start
; SAME: %node = type { i32, %node* }
; SAME: @size = constant i64 mul (i64 ptrtoint (%node* getelementptr (%node* null, i32 1) to i64), i64 3)
; SAME: @llvm.global_ctors = appending global [1 x { i32, void ()* }]
; SAME: @other = alias weak void ()* @start
internal global i32 7
@text = linker_private constant [3 x i8] c"%d\00"
@size = constant i64 mul (i64 ptrtoint (%node* getelementptr (%node* null, i32 1) to i64), i64 3)
@llvm.global_ctors = appending global [1 x { i32, void ()* }] [{ i32, void ()* } { i32 1, void ()* @start }]
@other = alias weak void ()* @start

declare i32 @printf(i8* nocapture, ...) nounwind
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i32, i1)
declare i32 @llvm.ctlz.i32(i32)
declare i32 @personality(...)

define void @start() readnone {
  ret void
}

; CHECK-LABEL: define i32 @walk(ptr byval(%node) %n, ptr %to, ptr %from)
; CHECK-NEXT: %link = getelementptr %node, ptr %n, i32 0, i32 1
; CHECK-NEXT: %next = load ptr, ptr %link, align 8, !tbaa [[TAG:![0-9]+]]
; CHECK: %value = load volatile i32, ptr %field, align 4
; CHECK-NEXT: call void @llvm.memcpy.p0.p0.i64(ptr align 4 %to, ptr align 4 %from, i64 8, i1 false)
; CHECK-NEXT: %zeros = call i32 @llvm.ctlz.i32(i32 %value, i1 false)
; CHECK-NEXT: [[PAIR:%[0-9]+]] = cmpxchg ptr %field, i32 0, i32 1 acq_rel acquire, align 4
; CHECK-NEXT: %old = extractvalue { i32, i1 } [[PAIR]], 0
; CHECK-NEXT: call i32 (ptr, ...) @printf(ptr @text, i32 %old)
; SAME-LABEL: define i32 @walk(%node* byval %n, i8* %to, i8* %from)
; SAME-NEXT: %link = getelementptr %node* %n, i32 0, i32 1
; SAME-NEXT: %next = load %node** %link, !tbaa
; SAME: call void @llvm.memcpy.p0i8.p0i8.i64(i8* %to, i8* %from, i64 8, i32 4, i1 false)
; SAME-NEXT: %zeros = call i32 @llvm.ctlz.i32(i32 %value)
; SAME-NEXT: %old = cmpxchg i32* %field, i32 0, i32 1 acq_rel{{$}}
; SAME-NEXT: call i32 (i8*, ...)* @printf(i8* getelementptr ([3 x i8]* @text, i64 0, i64 0), i32 %old)
define i32 @walk(%node* byval %n, i8* %to, i8* %from) {
  %link = getelementptr %node* %n, i32 0, i32 1
  %next = load %node** %link, !tbaa !1
  %field = getelementptr %node* %next, i32 0, i32 0
  %value = volatile load i32* %field
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %to, i8* %from, i64 8, i32 4, i1 false)
  %zeros = call i32 @llvm.ctlz.i32(i32 %value)
  %old = cmpxchg i32* %field, i32 0, i32 1 acq_rel
  call i32 (i8*, ...)* @printf(i8* getelementptr ([3 x i8]* @text, i64 0, i64 0), i32 %old)
  ret i32 %zeros
}

; CHECK-LABEL: define void @catches() personality ptr @personality
; CHECK: landingpad { ptr, i32 }
; SAME-LABEL: define void @catches() {
; SAME: landingpad { i8*, i32 } personality i32 (...)* @personality
define void @catches() {
  invoke void @start() to label %done unwind label %pad
pad:
  %caught = landingpad { i8*, i32 } personality i32 (...)* @personality cleanup
  resume { i8*, i32 } %caught
done:
  ret void
}

declare i8* @llvm.eh.exception()
declare i32 @llvm.eh.selector(i8*, i8*, ...)

; CHECK-LABEL: define i32 @selects() personality ptr @personality
; CHECK: landingpad { ptr, i32 }
; CHECK-NEXT: catch ptr @text
; CHECK: %kind = load i32
define i32 @selects() {
  invoke void @start() to label %done unwind label %pad
pad:
  %object = call i8* @llvm.eh.exception()
  %kind = call i32 (i8*, i8*, ...)* @llvm.eh.selector(i8* %object, i8* bitcast (i32 (...)* @personality to i8*), [3 x i8]* @text)
  ret i32 %kind
done:
  ret i32 0
}

; A division that may trap must stay on its edge.
; CHECK-LABEL: define i64 @divides(
; CHECK-NEXT: entry:
; CHECK-NEXT: br i1 %c, label %[[EDGE:[0-9]+]], label %other
; CHECK: [[EDGE]]:
; CHECK-NEXT: udiv i64 1, ptrtoint (ptr @start to i64)
define i64 @divides(i1 %c) {
entry:
  br i1 %c, label %join, label %other
other:
  br label %join
join:
  %r = phi i64 [ udiv (i64 1, i64 ptrtoint (void ()* @start to i64)), %entry ], [ 0, %other ]
  ret i64 %r
}

; CHECK: [[TAG]] = !{[[SCALAR:![0-9]+]], [[SCALAR]], i64 0}
; SAME: = metadata !{metadata !"pointer", metadata !{{[0-9]+}}}
!0 = metadata !{metadata !"root"}
!1 = metadata !{metadata !"pointer", metadata !0}

; An alias of a declaration is only another name for it.
; CHECK-NOT: @reference
@reference = alias weak i32 (i8*, ...)* @printf
