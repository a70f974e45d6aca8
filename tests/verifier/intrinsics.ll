; Each file breaks one rule of an intrinsic. The last one keeps them all.
; RUN: split-file %s %t
; RUN: not opt -disable-output %t/bswap.ll 2>&1 | FileCheck %s --check-prefix=BSWAP
; RUN: not opt -disable-output %t/ldexp.ll 2>&1 | FileCheck %s --check-prefix=LDEXP
; RUN: not opt -disable-output %t/vp-cast.ll 2>&1 | FileCheck %s
; RUN: not opt -disable-output %t/vp-predicate.ll 2>&1 | FileCheck %s
; RUN: not opt -disable-output %t/rounding.ll 2>&1 | FileCheck %s
; RUN: not opt -disable-output %t/extension.ll 2>&1 | FileCheck %s
; RUN: not opt -disable-output %t/stride.ll 2>&1 | FileCheck %s
; RUN: not opt -disable-output %t/partial.ll 2>&1 | FileCheck %s
; RUN: not opt -disable-output %t/preallocated.ll 2>&1 | FileCheck %s
; RUN: not opt -disable-output %t/convergence.ll 2>&1 | FileCheck %s
; RUN: opt -disable-output %t/valid.ll

; BSWAP: error: llvm.bswap needs an even number of bytes
; LDEXP: error: the exponent and the result must have the same lanes
; CHECK: error: the arguments do not fit llvm.

;--- bswap.ll
define void @f() convergent {
  call i24 @llvm.bswap.i24(i24 1)
  ret void
}
;--- ldexp.ll
define void @f() convergent {
  call <2 x float> @llvm.ldexp.v2f32.v4i32(<2 x float> zeroinitializer, <4 x i32> zeroinitializer)
  ret void
}
;--- vp-cast.ll
define void @f() convergent {
  call <4 x i32> @llvm.vp.trunc.v4i32.v4i8(<4 x i8> zeroinitializer, <4 x i1> splat (i1 true), i32 4)
  ret void
}
;--- vp-predicate.ll
define void @f() convergent {
  call <4 x i1> @llvm.vp.icmp.v4i8(<4 x i8> zeroinitializer, <4 x i8> zeroinitializer, metadata !"oeq", <4 x i1> splat (i1 true), i32 4)
  ret void
}
;--- rounding.ll
define void @f() convergent {
  call float @llvm.experimental.constrained.sqrt.f32(float 1.0, metadata !"round.sideways", metadata !"fpexcept.strict")
  ret void
}
;--- extension.ll
define void @f() convergent {
  call float @llvm.experimental.constrained.fpext.f32.f64(double 1.0, metadata !"fpexcept.strict")
  ret void
}
;--- stride.ll
define void @f() convergent {
  call <4 x float> @llvm.matrix.column.major.load.v4f32.i64(ptr null, i64 1, i1 false, i32 2, i32 2)
  ret void
}
;--- partial.ll
define void @f() convergent {
  call <4 x i32> @llvm.vector.partial.reduce.add.v4i32.v6i32(<4 x i32> zeroinitializer, <6 x i32> zeroinitializer)
  ret void
}
;--- preallocated.ll
define void @f() convergent {
  call void @llvm.call.preallocated.teardown(token none)
  ret void
}
;--- convergence.ll
define void @f() convergent {
  br label %later
later:
  call token @llvm.experimental.convergence.entry()
  ret void
}
;--- valid.ll
define void @f() convergent {
  call token @llvm.experimental.convergence.entry()
  call float @llvm.experimental.constrained.trunc.f32(float 1.5, metadata !"fpexcept.strict")
  call i48 @llvm.bswap.i48(i48 1)
  call <4 x i8> @llvm.vp.trunc.v4i8.v4i32(<4 x i32> zeroinitializer, <4 x i1> splat (i1 true), i32 4)
  call <4 x i1> @llvm.vp.icmp.v4i8(<4 x i8> zeroinitializer, <4 x i8> zeroinitializer, metadata !"ult", <4 x i1> splat (i1 true), i32 4)
  call float @llvm.experimental.constrained.sqrt.f32(float 1.0, metadata !"round.upward", metadata !"fpexcept.strict")
  call double @llvm.experimental.constrained.fpext.f64.f32(float 1.0, metadata !"fpexcept.strict")
  call <4 x float> @llvm.matrix.column.major.load.v4f32.i64(ptr null, i64 2, i1 false, i32 2, i32 2)
  call <4 x i32> @llvm.vector.partial.reduce.add.v4i32.v8i32(<4 x i32> zeroinitializer, <8 x i32> zeroinitializer)
  ret void
}
