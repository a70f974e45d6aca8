; RUN: opt -S -passes=coro-split %s | FileCheck %s

; CHECK: define internal fastcc void @counter.resume({{.*}} !dbg [[PART:![0-9]+]]
; CHECK: store ptr %frame, ptr %frame.debug
; CHECK: #dbg_declare(ptr %frame.debug, [[COUNT:![0-9]+]], !DIExpression(DW_OP_deref, DW_OP_plus_uconst, 16)
; CHECK: #dbg_declare(ptr %frame.debug, [[FRAME:![0-9]+]], !DIExpression(DW_OP_deref)
; CHECK-DAG: [[PART]] = distinct !DISubprogram(name: "counter", linkageName: "counter.resume"
; CHECK-DAG: [[COUNT]] = !DILocalVariable(name: "count", scope: [[PART]]
; CHECK-DAG: [[FRAME]] = !DILocalVariable(name: "__coro_frame", scope: [[PART]]

target triple = "x86_64-unknown-linux-gnu"

define ptr @counter() presplitcoroutine !dbg !3 {
entry:
  %count = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %needs = call i1 @llvm.coro.alloc(token %id)
  br i1 %needs, label %allocate, label %begin
allocate:
  %size = call i64 @llvm.coro.size.i64()
  %heap = call ptr @malloc(i64 %size)
  br label %begin
begin:
  %memory = phi ptr [ null, %entry ], [ %heap, %allocate ]
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
    #dbg_declare(ptr %count, !4, !DIExpression(), !5)
  call void @use(ptr %count), !dbg !5
  %how = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %how, label %out [ i8 0, label %cleanup  i8 1, label %cleanup ]
cleanup:
  %unused = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %unused)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

declare void @use(ptr)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i1 @llvm.coro.alloc(token)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare token @llvm.coro.save(ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.destroy(ptr)
declare i1 @llvm.coro.done(ptr)
declare ptr @llvm.coro.promise(ptr, i32, i1)
declare ptr @malloc(i64)
declare void @free(ptr)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "counter.cpp", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "counter", file: !1, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{!4})
!4 = !DILocalVariable(name: "count", scope: !3, file: !1, line: 2, type: !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed))
!5 = !DILocation(line: 2, scope: !3)
