; Intrinsics that the interpreter lacks. The program prints what each gives.
target triple = "x86_64-unknown-linux-gnu"

@format = constant [4 x i8] c"%d \00"
@numbers = global [4 x i32] [i32 10, i32 20, i32 30, i32 40]
@mask = global <4 x i8> <i8 0, i8 1, i8 0, i8 1>
@buffer = global [5 x ptr] zeroinitializer

declare i32 @printf(ptr, ...)

define void @show(i32 %x) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %x)
  ret void
}

define void @show_lanes(<4 x i32> %v) {
  %weighted = mul <4 x i32> %v, <i32 1000000, i32 10000, i32 100, i32 1>
  %digits = call i32 @llvm.vector.reduce.add(<4 x i32> %weighted)
  call void @show(i32 %digits)
  ret void
}

define void @jump() {
  call void asm sideeffect "movq $$-1, %rbx; movq $$-1, %r12", "~{rbx},~{r12}"()
  call void @llvm.eh.sjlj.longjmp(ptr @buffer)
  unreachable
}

define i32 @come_back(i32 %kept) {
  %frame = call ptr @llvm.frameaddress(i32 0)
  store ptr %frame, ptr @buffer
  %stack = call ptr @llvm.stacksave()
  store ptr %stack, ptr getelementptr (ptr, ptr @buffer, i64 2)
  %again = call i32 @llvm.eh.sjlj.setjmp(ptr @buffer)
  %is_first = icmp eq i32 %again, 0
  br i1 %is_first, label %first, label %second
first:
  call void @jump()
  ret i32 0
second:
  ret i32 %kept
}

define i32 @main() {
  %v = load <4 x i32>, ptr @numbers, align 4
  %bytes = load <4 x i8>, ptr @mask, align 1
  %mask = trunc <4 x i8> %bytes to <4 x i1>
  %kept = call i32 @come_back(i32 7)
  call void @show(i32 %kept)
  %zeros = call i32 @llvm.experimental.cttz.elts.i32.v4i1(<4 x i1> %mask, i1 false)
  call void @show(i32 %zeros)
  %none = call i32 @llvm.experimental.cttz.elts.i32.v4i1(<4 x i1> zeroinitializer, i1 false)
  call void @show(i32 %none)
  %last = call i32 @llvm.experimental.vector.extract.last.active(<4 x i32> %v, <4 x i1> %mask, i32 5)
  call void @show(i32 %last)
  %left = call <4 x i32> @llvm.vector.splice.left(<4 x i32> %v, <4 x i32> splat (i32 11), i32 1)
  call void @show_lanes(<4 x i32> %left)
  %right = call <4 x i32> @llvm.vector.splice.right(<4 x i32> %v, <4 x i32> splat (i32 11), i32 1)
  call void @show_lanes(<4 x i32> %right)
  %expanded = call <4 x i32> @llvm.masked.expandload(ptr @numbers, <4 x i1> %mask, <4 x i32> splat (i32 11))
  call void @show_lanes(<4 x i32> %expanded)
  call void @llvm.masked.compressstore(<4 x i32> %v, ptr @numbers, <4 x i1> %mask)
  %compressed = load <4 x i32>, ptr @numbers, align 4
  call void @show_lanes(<4 x i32> %compressed)
  ret i32 0
}
