; Calls that differ in their attributes, that only write, or that are masked.
; RUN: opt -S --validate -passes=early-cse %s | FileCheck %s

declare i32 @pure(i32) memory(none)
declare i32 @reads(ptr) memory(read)
declare ptr @purep(ptr) memory(none) nounwind willreturn
declare void @writes() memory(write) nounwind willreturn

define i32 @other_facts(i32 %x) {
; CHECK-LABEL: define i32 @other_facts(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = call i32 @pure(i32 noundef [[X]])
; CHECK-NEXT:    [[R:%.*]] = add i32 [[A]], [[A]]
; CHECK-NEXT:    ret i32 [[R]]
;
  %a = call range(i32 0, 9) i32 @pure(i32 noundef %x)
  %b = call i32 @pure(i32 %x)
  %r = add i32 %a, %b
  ret i32 %r
}

define i32 @other_extension(i32 %x) {
; CHECK-LABEL: define i32 @other_extension(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = call i32 @pure(i32 signext [[X]])
; CHECK-NEXT:    [[B:%.*]] = call i32 @pure(i32 zeroext [[X]])
; CHECK-NEXT:    [[R:%.*]] = add i32 [[A]], [[B]]
; CHECK-NEXT:    ret i32 [[R]]
;
  %a = call i32 @pure(i32 signext %x)
  %b = call i32 @pure(i32 zeroext %x)
  %r = add i32 %a, %b
  ret i32 %r
}

define i1 @other_alignment(ptr %p) {
; CHECK-LABEL: define i1 @other_alignment(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    ret i1 true
;
  %a = call nonnull ptr @purep(ptr align 8 %p)
  %b = call ptr @purep(ptr align 4 dereferenceable(4) %p)
  %r = icmp eq ptr %a, %b
  ret i1 %r
}

define i32 @convergent_in_one_block(i32 %x) {
; CHECK-LABEL: define i32 @convergent_in_one_block(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = call i32 @pure(i32 [[X]]) #[[ATTR10:[0-9]+]]
; CHECK-NEXT:    [[R:%.*]] = add i32 [[A]], [[A]]
; CHECK-NEXT:    ret i32 [[R]]
;
  %a = call i32 @pure(i32 %x) convergent
  %b = call i32 @pure(i32 %x) convergent
  %r = add i32 %a, %b
  ret i32 %r
}

define i32 @nomerge(i32 %x) {
; CHECK-LABEL: define i32 @nomerge(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = call i32 @pure(i32 [[X]]) #[[ATTR11:[0-9]+]]
; CHECK-NEXT:    [[B:%.*]] = call i32 @pure(i32 [[X]]) #[[ATTR11]]
; CHECK-NEXT:    [[R:%.*]] = add i32 [[A]], [[B]]
; CHECK-NEXT:    ret i32 [[R]]
;
  %a = call i32 @pure(i32 %x) nomerge
  %b = call i32 @pure(i32 %x) nomerge
  %r = add i32 %a, %b
  ret i32 %r
}

define void @written_twice() {
; CHECK-LABEL: define void @written_twice(
; CHECK-NEXT:    call void @writes()
; CHECK-NEXT:    ret void
;
  call void @writes()
  call void @writes()
  ret void
}

define void @written_around_a_store(ptr %p) {
; CHECK-LABEL: define void @written_around_a_store(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    call void @writes()
; CHECK-NEXT:    store i32 0, ptr [[P]], align 4
; CHECK-NEXT:    call void @writes()
; CHECK-NEXT:    ret void
;
  call void @writes()
  store i32 0, ptr %p
  call void @writes()
  ret void
}

define void @filled_twice(ptr %p) {
; CHECK-LABEL: define void @filled_twice(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    call void @llvm.memset.p0.i64(ptr [[P]], i8 0, i64 32, i1 false)
; CHECK-NEXT:    ret void
;
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 32, i1 false)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 32, i1 false)
  ret void
}

define <4 x i32> @masked_after_store(ptr %p, <4 x i32> %v, <4 x i1> %m) {
; CHECK-LABEL: define <4 x i32> @masked_after_store(
; CHECK-SAME: ptr [[P:%.*]], <4 x i32> [[V:%.*]], <4 x i1> [[M:%.*]]) {
; CHECK-NEXT:    call void @llvm.masked.store.v4i32.p0(<4 x i32> [[V]], ptr align 4 [[P]], <4 x i1> [[M]])
; CHECK-NEXT:    ret <4 x i32> [[V]]
;
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %v, ptr align 4 %p, <4 x i1> %m)
  %l = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %p, <4 x i1> %m, <4 x i32> poison)
  ret <4 x i32> %l
}

define <4 x i32> @masked_other_lanes(ptr %p, <4 x i32> %v, <4 x i1> %m, <4 x i1> %n) {
; CHECK-LABEL: define <4 x i32> @masked_other_lanes(
; CHECK-SAME: ptr [[P:%.*]], <4 x i32> [[V:%.*]], <4 x i1> [[M:%.*]], <4 x i1> [[N:%.*]]) {
; CHECK-NEXT:    call void @llvm.masked.store.v4i32.p0(<4 x i32> [[V]], ptr align 4 [[P]], <4 x i1> [[M]])
; CHECK-NEXT:    [[L:%.*]] = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 [[P]], <4 x i1> [[N]], <4 x i32> poison)
; CHECK-NEXT:    ret <4 x i32> [[L]]
;
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %v, ptr align 4 %p, <4 x i1> %m)
  %l = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %p, <4 x i1> %n, <4 x i32> poison)
  ret <4 x i32> %l
}

define void @masked_hidden(ptr %p, <4 x i32> %v, <4 x i32> %w) {
; CHECK-LABEL: define void @masked_hidden(
; CHECK-SAME: ptr [[P:%.*]], <4 x i32> [[V:%.*]], <4 x i32> [[W:%.*]]) {
; CHECK-NEXT:    call void @llvm.masked.store.v4i32.p0(<4 x i32> [[W]], ptr align 4 [[P]], <4 x i1> <i1 true, i1 true, i1 false, i1 false>)
; CHECK-NEXT:    ret void
;
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %v, ptr align 4 %p, <4 x i1> <i1 1, i1 0, i1 0, i1 0>)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %w, ptr align 4 %p, <4 x i1> <i1 1, i1 1, i1 0, i1 0>)
  ret void
}

define void @masked_partly_hidden(ptr %p, <4 x i32> %v, <4 x i32> %w) {
; CHECK-LABEL: define void @masked_partly_hidden(
; CHECK-SAME: ptr [[P:%.*]], <4 x i32> [[V:%.*]], <4 x i32> [[W:%.*]]) {
; CHECK-NEXT:    call void @llvm.masked.store.v4i32.p0(<4 x i32> [[V]], ptr align 4 [[P]], <4 x i1> <i1 true, i1 false, i1 true, i1 false>)
; CHECK-NEXT:    call void @llvm.masked.store.v4i32.p0(<4 x i32> [[W]], ptr align 4 [[P]], <4 x i1> <i1 true, i1 true, i1 false, i1 false>)
; CHECK-NEXT:    ret void
;
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %v, ptr align 4 %p, <4 x i1> <i1 1, i1 0, i1 1, i1 0>)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %w, ptr align 4 %p, <4 x i1> <i1 1, i1 1, i1 0, i1 0>)
  ret void
}

define double @dynamic_rounding(double %a, double %b) strictfp {
; CHECK-LABEL: define double @dynamic_rounding(
; CHECK-SAME: double [[A:%.*]], double [[B:%.*]]) #[[ATTR4:[0-9]+]] {
; CHECK-NEXT:    [[X:%.*]] = call double @llvm.experimental.constrained.fadd.f64(double [[A]], double [[B]], metadata !"round.dynamic", metadata !"fpexcept.ignore") #[[ATTR4]]
; CHECK-NEXT:    [[Y:%.*]] = call double @llvm.experimental.constrained.fadd.f64(double [[A]], double [[B]], metadata !"round.dynamic", metadata !"fpexcept.ignore") #[[ATTR4]]
; CHECK-NEXT:    [[R:%.*]] = call double @llvm.copysign.f64(double [[X]], double [[Y]]) #[[ATTR4]]
; CHECK-NEXT:    ret double [[R]]
;
  %x = call double @llvm.experimental.constrained.fadd.f64(double %a, double %b, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  %y = call double @llvm.experimental.constrained.fadd.f64(double %a, double %b, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  %r = call double @llvm.copysign.f64(double %x, double %y) strictfp
  ret double %r
}

define double @fixed_rounding(double %a, double %b) strictfp {
; CHECK-LABEL: define double @fixed_rounding(
; CHECK-SAME: double [[A:%.*]], double [[B:%.*]]) #[[ATTR4]] {
; CHECK-NEXT:    [[X:%.*]] = call double @llvm.experimental.constrained.fadd.f64(double [[A]], double [[B]], metadata !"round.upward", metadata !"fpexcept.maytrap") #[[ATTR4]]
; CHECK-NEXT:    ret double [[X]]
;
  %x = call double @llvm.experimental.constrained.fadd.f64(double %a, double %b, metadata !"round.upward", metadata !"fpexcept.maytrap") strictfp
  %y = call double @llvm.experimental.constrained.fadd.f64(double %a, double %b, metadata !"round.upward", metadata !"fpexcept.maytrap") strictfp
  %r = call double @llvm.copysign.f64(double %x, double %y) strictfp
  ret double %r
}

define i1 @equal_offsets(ptr %p) {
; CHECK-LABEL: define i1 @equal_offsets(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = getelementptr i32, ptr [[P]], i64 2
; CHECK-NEXT:    [[X:%.*]] = call i32 @reads(ptr [[A]])
; CHECK-NEXT:    ret i1 true
;
  %a = getelementptr i32, ptr %p, i64 2
  %b = getelementptr i8, ptr %p, i64 8
  %x = call i32 @reads(ptr %a)
  %y = call i32 @reads(ptr %b)
  %r = icmp eq i32 %x, %y
  ret i1 %r
}
