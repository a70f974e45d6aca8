; What informs the optimizer is translated or dropped, and what has meaning is lowered.
; RUN: opt -S --dialect=7 %s | FileCheck %s --check-prefixes=CHECK,V7
; RUN: opt -S --dialect=14 %s | FileCheck %s --check-prefixes=CHECK,V14
; RUN: opt -S --dialect=18 %s | FileCheck %s --check-prefix=V18

; V7: define float @flags(i32 %a, float %x, i32* nocapture %p, i8* %q) #0
; V14: define float @flags(i32 noundef %a, float %x, i32* nocapture %p, i8* %q) #0
; CHECK-NEXT: %b = or i32 %a, 1
; CHECK-NEXT: %r = getelementptr inbounds i32, i32* %p, i32 %b
; V7-NEXT: %y = fsub nnan float -0.000000e+00, %x
; V14-NEXT: %y = fneg nnan float %x
; V7-NEXT: select i1 undef, float %x, float %y
; V14-NEXT: select nsz i1 poison, float %x, float %y
; CHECK-NEXT: add <2 x i8> <i8 1, i8 1>, zeroinitializer
; V18: %b = or disjoint i32 %a, 1
; V18-NEXT: %r = getelementptr inbounds i32, ptr %p, i32 %b
define float @flags(i32 noundef range(i32 0, 9) %a, float %x, ptr captures(none) %p, ptr captures(address) %q) #0 {
  %b = or disjoint i32 %a, 1
  %r = getelementptr inbounds nuw i32, ptr %p, i32 %b
  %y = fneg nnan float %x
  %z = select nsz i1 poison, float %x, float %y
  %v = add <2 x i8> splat (i8 1), zeroinitializer
  ret float %z
}

; Two uses of a frozen value must agree.
; CHECK-LABEL: @frozen(
; V7-NEXT: [[SLOT:%[0-9]+]] = alloca i32
; V7-NEXT: store volatile i32 %a, i32* [[SLOT]]
; V7-NEXT: %f = load volatile i32, i32* [[SLOT]]
; V14-NEXT: %f = freeze i32 %a
define i32 @frozen(i32 %a) {
  %f = freeze i32 %a
  %d = sub i32 %f, %f
  ret i32 %d
}

; CHECK-LABEL: @intrinsics(
; CHECK: call void @llvm.lifetime.start.p0i8(i64 12, i8* %slot.cast)
; V7-NEXT: [[LESS:%[0-9]+]] = icmp ult i32 %a, 4
; V7-NEXT: %m = select i1 [[LESS]], i32 %a, i32 4
; V14-NEXT: %m = call i32 @llvm.umin.i32(i32 %a, i32 4)
; CHECK-NEXT: call void @llvm.va_start(i8* %slot.cast)
; CHECK-NEXT: %t = call double @tan(double %x)
define i32 @intrinsics(i32 %a, double %x, ...) {
  %slot = alloca [3 x i32]
  call void @llvm.lifetime.start(ptr %slot)
  %m = call i32 @llvm.umin(i32 %a, i32 4)
  call void @llvm.va_start(ptr %slot)
  %t = call double @llvm.tan(double %x)
  ret i32 %m
}

; CHECK-LABEL: @exchange(
; CHECK: atomicrmw xchg i64* %{{.*}}, i64 %{{.*}} seq_cst
; CHECK-NEXT: %old = inttoptr i64
define ptr @exchange(ptr %p, ptr %new) {
  %old = atomicrmw xchg ptr %p, ptr %new seq_cst
  ret ptr %old
}

; V7: attributes #0 = { argmemonly nounwind readonly "no-frame-pointer-elim"="true" }
; V14: attributes #0 = { argmemonly nounwind readonly willreturn "frame-pointer"="all" }
; V18: attributes #0 = { nounwind willreturn memory(argmem: read) "frame-pointer"="all" }
attributes #0 = { nounwind willreturn memory(argmem: read) "frame-pointer"="all" }
