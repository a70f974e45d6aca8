; Library functions report their errors in errno, as glibc's do.
; RUN: inbounds run %s | FileCheck %s --match-full-lines

@format = constant [10 x i8] c"%.10g %d\0A\00"
@huge = constant [22 x i8] c"99999999999999999999x\00"
@hexadecimal = constant [8 x i8] c" -0x1fz\00"
@nothrow = constant i8 0

declare ptr @__errno_location() memory(none)
declare i32 @printf(ptr, ...)
declare float @expf(float) memory(errnomem: write)
declare double @exp(double)
declare double @log(double)
declare double @sqrt(double)
declare double @pow(double, double)
declare double @acos(double)
declare double @fmod(double, double)
declare double @tgamma(double)
declare double @ldexp(double, i32)
declare i64 @lround(double)
declare i64 @strtol(ptr, ptr, i32)
declare ptr @_ZnamRKSt9nothrow_t(i64, ptr)
declare ptr @_ZnwmSt11align_val_t(i64, i64)
declare void @_ZdlPvmSt11align_val_t(ptr, i64, i64)

define void @show(double %result) {
  %errno = call ptr @__errno_location()
  %code = load i32, ptr %errno
  %size = call double @llvm.fabs.f64(double %result)
  call i32 (ptr, ...) @printf(ptr @format, double %size, i32 %code)
  store i32 0, ptr %errno
  ret void
}

define void @show_integer(i64 %result) {
  %number = sitofp i64 %result to double
  call void @show(double %number)
  ret void
}

define i32 @main() {
; CHECK: inf 34
  %overflow = call float @expf(float 120.0)
  %wide = fpext float %overflow to double
  call void @show(double %wide)
; CHECK-NEXT: 1.304180878e+52 0
  %finite = call double @exp(double 120.0)
  call void @show(double %finite)
; CHECK-NEXT: 0 34
  %underflow = call double @exp(double -1000.0)
  call void @show(double %underflow)
; CHECK-NEXT: inf 34
  %pole = call double @log(double 0.0)
  call void @show(double %pole)
; CHECK-NEXT: 0 0
  %exact = call double @log(double 1.0)
  call void @show(double %exact)
; CHECK-NEXT: nan 33
  %root = call double @sqrt(double -1.0)
  call void @show(double %root)
; CHECK-NEXT: nan 0
  %quiet = call double @sqrt(double -1.0) memory(none)
  call void @show(double %quiet)
; CHECK-NEXT: nan 33
  %power = call double @pow(double -2.0, double 0.5)
  call void @show(double %power)
; CHECK-NEXT: nan 33
  %angle = call double @acos(double 2.0)
  call void @show(double %angle)
; CHECK-NEXT: nan 33
  %rest = call double @fmod(double 1.0, double 0.0)
  call void @show(double %rest)
; CHECK-NEXT: 24 0
  %factorial = call double @tgamma(double 5.0)
  call void @show(double %factorial)
; CHECK-NEXT: inf 34
  %scaled = call double @ldexp(double 1.0, i32 5000)
  call void @show(double %scaled)
; CHECK-NEXT: 1.557407725 0
  %tangent = call double @llvm.tan.f64(double 1.0)
  call void @show(double %tangent)
; CHECK-NEXT: 3 0
  %rounded = call i64 @lround(double 2.5)
  call void @show_integer(i64 %rounded)
; CHECK-NEXT: 9.223372037e+18 34
  %clamped = call i64 @strtol(ptr @huge, ptr null, i32 10)
  call void @show_integer(i64 %clamped)
; CHECK-NEXT: 31 0
  %end = alloca ptr
  %read = call i64 @strtol(ptr @hexadecimal, ptr %end, i32 0)
  call void @show_integer(i64 %read)
; CHECK-NEXT: 122 0
  %stop = load ptr, ptr %end
  %letter = load i8, ptr %stop
  %code = zext i8 %letter to i64
  call void @show_integer(i64 %code)
; CHECK-NEXT: 0 12
  %none = call ptr @_ZnamRKSt9nothrow_t(i64 -1, ptr @nothrow)
  %address = ptrtoint ptr %none to i64
  call void @show_integer(i64 %address)
  %aligned = call ptr @_ZnwmSt11align_val_t(i64 8, i64 256)
  store i64 0, ptr %aligned, align 256
  call void @_ZdlPvmSt11align_val_t(ptr %aligned, i64 8, i64 256)
  ret i32 0
}
