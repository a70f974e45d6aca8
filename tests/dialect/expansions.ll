; The expansion of each intrinsic that LLVM 3.7 lacks does what the intrinsic does.
; RUN: opt -S --dialect=3.7 %s -o %t
; RUN: FileCheck %s --input-file=%t
; RUN: inbounds validate %s %t

; CHECK-NOT: call {{.*}}@llvm.

define i4 @smax(i4 noundef %a, i4 noundef %b) {
  %r = call i4 @llvm.smax(i4 %a, i4 %b)
  ret i4 %r
}

define i4 @smin(i4 noundef %a, i4 noundef %b) {
  %r = call i4 @llvm.smin(i4 %a, i4 %b)
  ret i4 %r
}

define i4 @umax(i4 noundef %a, i4 noundef %b) {
  %r = call i4 @llvm.umax(i4 %a, i4 %b)
  ret i4 %r
}

define i4 @umin(i4 noundef %a, i4 noundef %b) {
  %r = call i4 @llvm.umin(i4 %a, i4 %b)
  ret i4 %r
}

define i4 @uadd_sat(i4 noundef %a, i4 noundef %b) {
  %r = call i4 @llvm.uadd.sat(i4 %a, i4 %b)
  ret i4 %r
}

define i4 @usub_sat(i4 noundef %a, i4 noundef %b) {
  %r = call i4 @llvm.usub.sat(i4 %a, i4 %b)
  ret i4 %r
}

define i4 @sadd_sat(i4 noundef %a, i4 noundef %b) {
  %r = call i4 @llvm.sadd.sat(i4 %a, i4 %b)
  ret i4 %r
}

define i4 @ssub_sat(i4 noundef %a, i4 noundef %b) {
  %r = call i4 @llvm.ssub.sat(i4 %a, i4 %b)
  ret i4 %r
}

define i4 @ushl_sat(i4 noundef %a, i4 noundef %b) {
  %r = call i4 @llvm.ushl.sat(i4 %a, i4 %b)
  ret i4 %r
}

define i4 @sshl_sat(i4 noundef %a, i4 noundef %b) {
  %r = call i4 @llvm.sshl.sat(i4 %a, i4 %b)
  ret i4 %r
}

define i2 @scmp(i4 noundef %a, i4 noundef %b) {
  %r = call i2 @llvm.scmp(i4 %a, i4 %b)
  ret i2 %r
}

define i2 @ucmp(i4 noundef %a, i4 noundef %b) {
  %r = call i2 @llvm.ucmp(i4 %a, i4 %b)
  ret i2 %r
}

define i8 @abs(i8 noundef %a) {
  %r = call i8 @llvm.abs(i8 %a, i1 false)
  ret i8 %r
}

define i7 @bitreverse(i7 noundef %a) {
  %r = call i7 @llvm.bitreverse(i7 %a)
  ret i7 %r
}

define i3 @fshl(i3 noundef %a, i3 noundef %b, i3 noundef %c) {
  %r = call i3 @llvm.fshl(i3 %a, i3 %b, i3 %c)
  ret i3 %r
}

define i4 @fshr(i4 noundef %a, i4 noundef %b, i4 noundef %c) {
  %r = call i4 @llvm.fshr(i4 %a, i4 %b, i4 %c)
  ret i4 %r
}

define i8 @fptosi_sat(float noundef %a) {
  %r = call i8 @llvm.fptosi.sat(float %a)
  ret i8 %r
}

define i32 @fptoui_sat(half noundef %a) {
  %r = call i32 @llvm.fptoui.sat(half %a)
  ret i32 %r
}

define float @minimum(float noundef %a, float noundef %b) {
  %r = call float @llvm.minimum(float %a, float %b)
  ret float %r
}

define float @maximum(float noundef %a, float noundef %b) {
  %r = call float @llvm.maximum(float %a, float %b)
  ret float %r
}

define i1 @is_fpclass(half noundef %a) {
  %r = call i1 @llvm.is.fpclass(half %a, i32 693)
  ret i1 %r
}

define i2 @vector_reduce_umax(<3 x i2> noundef %a) {
  %r = call i2 @llvm.vector.reduce.umax(<3 x i2> %a)
  ret i2 %r
}

define <3 x i2> @vector_reverse(<3 x i2> noundef %a) {
  %r = call <3 x i2> @llvm.vector.reverse(<3 x i2> %a)
  ret <3 x i2> %r
}

define i1 @is_finite_x87(x86_fp80 noundef %a) {
  %r = call i1 @llvm.is.fpclass(x86_fp80 %a, i32 504)
  ret i1 %r
}

define i1 @is_fpclass_quad(fp128 noundef %a) {
  %r = call i1 @llvm.is.fpclass(fp128 %a, i32 330)
  ret i1 %r
}

define half @minimumnum(half noundef %a, half noundef %b) {
  %r = call half @llvm.minimumnum(half %a, half %b)
  ret half %r
}

define x86_fp80 @maximum_x87(x86_fp80 noundef %a, x86_fp80 noundef %b) {
  %r = call x86_fp80 @llvm.maximum(x86_fp80 %a, x86_fp80 %b)
  ret x86_fp80 %r
}

define i136 @wide_bitreverse(i136 noundef %a) {
  %r = call i136 @llvm.bitreverse(i136 %a)
  ret i136 %r
}

define i160 @wide_fptosi_sat(double noundef %a) {
  %r = call i160 @llvm.fptosi.sat(double %a)
  ret i160 %r
}
