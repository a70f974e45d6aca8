; RUN: opt -S -O2 %s | FileCheck %s
; A target's intrinsic has its attributes even when declared without them, so this barrier is not duplicated.
; CHECK: call void @llvm.amdgcn.s.barrier
; CHECK-NOT: call void @llvm.amdgcn.s.barrier
target triple = "amdgcn-amd-amdhsa"
declare void @llvm.amdgcn.s.barrier()
declare void @one()
declare void @two()
define void @kernel(i1 %c) {
  br i1 %c, label %a, label %b
a:
  call void @one()
  br label %meet
b:
  call void @two()
  br label %meet
meet:
  %p = phi i1 [ true, %a ], [ false, %b ]
  call void @llvm.amdgcn.s.barrier()
  br i1 %p, label %x, label %y
x:
  call void @two()
  ret void
y:
  call void @one()
  ret void
}
