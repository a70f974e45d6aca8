; Intrinsics, attributes, TBAA tags and module flags of earlier releases are brought up to date.
; RUN: opt -S < %s | FileCheck --match-full-lines --strict-whitespace %s

declare void @llvm.lifetime.start.p0(i64, ptr)
declare <2 x i8> @llvm.masked.load.v2i8.p0(ptr, i32, <2 x i1>, <2 x i8>)
declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i32, i1)
declare i32 @llvm.ctlz.i32(i32)
declare i8 @llvm.experimental.vector.reduce.add.v2i8(<2 x i8>)
declare i32 @llvm.ctpop.i32(i32 noundef) cold
declare void @old(i32 addrspace(2)* nocapture readonly) argmemonly readonly
define void @f(ptr %p, <2 x i1> %mask) {
  %slot = alloca i8
  call void @llvm.lifetime.start.p0(i64 1, ptr %slot)
  call void @llvm.lifetime.start.p0(i64 1, ptr %p)
  %v = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, i32 4, <2 x i1> %mask, <2 x i8> poison)
  call void @llvm.memset.p0i8.i64(i8* %p, i8 0, i64 8, i32 8, i1 false)
  %zeros = call i32 @llvm.ctlz.i32(i32 1)
  %sum = call i8 @llvm.experimental.vector.reduce.add.v2i8(<2 x i8> %v)
  %small = call i8 @llvm.umax(i8 1, i8 2)
  %large = call i16 @llvm.umax(i16 1, i16 2)
  store i8 %sum, ptr %p, !tbaa !1, !dbg !DILocation(scope: !3)
  ret void
}
!llvm.module.flags = !{!2}
!0 = !{!"root"}
!1 = !{!"char", !0}
!2 = !{i32 1, !"PIC Level", i32 2}
!3 = distinct !DISubprogram()

; CHECK:source_filename = "<stdin>"
; CHECK-EMPTY:
; CHECK-NEXT:; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
; CHECK-NEXT:declare i32 @llvm.ctpop.i32(i32) #0
; CHECK-EMPTY:
; CHECK-NEXT:; Function Attrs: memory(argmem: read)
; CHECK-NEXT:declare void @old(ptr addrspace(2) readonly captures(none)) #1
; CHECK-EMPTY:
; CHECK-NEXT:define void @f(ptr %p, <2 x i1> %mask) {
; CHECK-NEXT:  %slot = alloca i8, align 1
; CHECK-NEXT:  call void @llvm.lifetime.start.p0(ptr %slot)
; CHECK-NEXT:  %v = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr align 4 %p, <2 x i1> %mask, <2 x i8> poison)
; CHECK-NEXT:  call void @llvm.memset.p0.i64(ptr align 8 %p, i8 0, i64 8, i1 false)
; CHECK-NEXT:  %zeros = call i32 @llvm.ctlz.i32(i32 1, i1 false)
; CHECK-NEXT:  %sum = call i8 @llvm.vector.reduce.add.v2i8(<2 x i8> %v)
; CHECK-NEXT:  %small = call i8 @llvm.umax.i8(i8 1, i8 2)
; CHECK-NEXT:  %large = call i16 @llvm.umax.i16(i16 1, i16 2)
; CHECK-NEXT:  store i8 %sum, ptr %p, align 1, !tbaa !1
; CHECK-NEXT:  ret void
; CHECK-NEXT:}
; CHECK-EMPTY:
; CHECK-NEXT:; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
; CHECK-NEXT:declare i16 @llvm.umax.i16(i16, i16) #0
; CHECK-EMPTY:
; CHECK-NEXT:; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
; CHECK-NEXT:declare i8 @llvm.umax.i8(i8, i8) #0
; CHECK-EMPTY:
; CHECK-NEXT:declare void @llvm.lifetime.start.i64(i64)
; CHECK-EMPTY:
; CHECK-NEXT:; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
; CHECK-NEXT:declare void @llvm.lifetime.start.p0(ptr captures(none)) #2
; CHECK-EMPTY:
; CHECK-NEXT:; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: read)
; CHECK-NEXT:declare <2 x i8> @llvm.masked.load.v2i8.p0(ptr captures(none), <2 x i1>, <2 x i8>) #3
; CHECK-EMPTY:
; CHECK-NEXT:; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: write)
; CHECK-NEXT:declare void @llvm.memset.p0.i64(ptr writeonly captures(none), i8, i64, i1 immarg) #4
; CHECK-EMPTY:
; CHECK-NEXT:; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
; CHECK-NEXT:declare i32 @llvm.ctlz.i32(i32, i1 immarg) #5
; CHECK-EMPTY:
; CHECK-NEXT:; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
; CHECK-NEXT:declare i8 @llvm.vector.reduce.add.v2i8(<2 x i8>) #5
; CHECK-EMPTY:
; CHECK-NEXT:attributes #0 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
; CHECK-NEXT:attributes #1 = { memory(argmem: read) }
; CHECK-NEXT:attributes #2 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
; CHECK-NEXT:attributes #3 = { nocallback nofree nosync nounwind willreturn memory(argmem: read) }
; CHECK-NEXT:attributes #4 = { nocallback nofree nounwind willreturn memory(argmem: write) }
; CHECK-NEXT:attributes #5 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
; CHECK-EMPTY:
; CHECK-NEXT:!llvm.module.flags = !{!0}
; CHECK-EMPTY:
; CHECK-NEXT:!0 = !{i32 8, !"PIC Level", i32 2}
; CHECK-NEXT:!1 = !{!2, !2, i64 0}
; CHECK-NEXT:!2 = !{!"char", !3}
; CHECK-NEXT:!3 = !{!"root"}
; CHECK-NOT:{{.}}
