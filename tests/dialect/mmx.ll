; The operands of MMX instructions are x86_mmx up to release 19.
; RUN: opt -S -O2 %s | FileCheck %s
; RUN: opt -S --dialect=19 %s | FileCheck %s --check-prefix=OPAQUE
; RUN: opt -S --dialect=20 %s | not grep x86_mmx
; RUN: llvm-as --dialect=14 %s -o - | opt -S -O2 | FileCheck %s

; CHECK-LABEL: @add(
; CHECK: [[SUM:%.*]] = {{.*}}call x86_mmx @llvm.x86.mmx.padds.b(x86_mmx %{{.*}}, x86_mmx %{{.*}})
; CHECK: bitcast x86_mmx [[SUM]] to
; CHECK: call void @llvm.x86.mmx.movnt.dq(x86_mmx* %{{.*}}, x86_mmx %{{.*}})
; OPAQUE: call void @llvm.x86.mmx.movnt.dq(ptr %p, x86_mmx %{{.*}})
define void @add(<8 x i8> %a, x86_mmx* %p) {
  %x = bitcast <8 x i8> %a to x86_mmx
  %sum = call x86_mmx @llvm.x86.mmx.padds.b(x86_mmx %x, x86_mmx %x)
  call void @llvm.x86.mmx.movnt.dq(x86_mmx* %p, x86_mmx %sum)
  ret void
}

; CHECK-LABEL: @assembly(
; CHECK: call { x86_mmx, i32 } asm "", "=y,=r,0,r"(x86_mmx %{{.*}}, <1 x i64> %other)
define i64 @assembly(i64 %a, <1 x i64> %other) {
  %x = bitcast i64 %a to x86_mmx
  %both = call { x86_mmx, i32 } asm "", "=y,=r,0,r"(x86_mmx %x, <1 x i64> %other)
  %first = extractvalue { x86_mmx, i32 } %both, 0
  %bits = bitcast x86_mmx %first to i64
  ret i64 %bits
}

declare x86_mmx @llvm.x86.mmx.padds.b(x86_mmx, x86_mmx)
declare void @llvm.x86.mmx.movnt.dq(x86_mmx*, x86_mmx)
