; RUN: opt -S -passes='instcombine' %s | inbounds run -
; RUN: opt -S -O2 %s | inbounds run -
; The fault to avoid: expf(120) is computed in double, where it is finite, and only then
; rounded to infinity. The call is erased, and with it the ERANGE in errno.
target triple = "x86_64-unknown-linux-gnu"

@result = global float 0.0

declare ptr @__errno_location() nounwind willreturn memory(none)
declare float @expf(float) nounwind willreturn memory(errnomem: write)

define i32 @main() {
  %errno = call ptr @__errno_location()
  store i32 0, ptr %errno
  %huge = call float @expf(float 120.0)
  %code = load i32, ptr %errno
  store float %huge, ptr @result
  %wrong = icmp ne i32 %code, 34
  %rc = zext i1 %wrong to i32
  ret i32 %rc
}
