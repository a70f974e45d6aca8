; RUN: inbounds run %s | FileCheck %s --match-full-lines
; RUN: not inbounds run %s -- a 2>&1 | FileCheck %s --check-prefix=UNCAUGHT
; RUN: not inbounds run %s -- a b 2>&1 | FileCheck %s --check-prefix=NOUNWIND

; CHECK: 1
; CHECK-NEXT: 42
; UNCAUGHT: aborted: an exception is not caught
; NOUNWIND: undefined behavior: a 'nounwind' call unwinds

@_ZTIi = external constant ptr
@_ZTIl = external constant ptr
@format = constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()

define void @throws() {
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  store i32 42, ptr %exception
  call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
  unreachable
}

define void @catches_another_type() personality ptr @__gxx_personality_v0 {
  invoke void @throws() to label %never unwind label %pad
pad:
  landingpad { ptr, i32 } catch ptr @_ZTIl
  br label %never
never:
  unreachable
}

define void @cleans_up() personality ptr @__gxx_personality_v0 {
  invoke void @catches_another_type() to label %never unwind label %pad
pad:
  %state = landingpad { ptr, i32 } cleanup
  call i32 (ptr, ...) @printf(ptr @format, i32 1)
  resume { ptr, i32 } %state
never:
  unreachable
}

define i32 @main(i32 %count, ptr %words) personality ptr @__gxx_personality_v0 {
  switch i32 %count, label %try [ i32 2, label %uncaught  i32 3, label %promised ]
try:
  invoke void @cleans_up() to label %never unwind label %pad
pad:
  %state = landingpad { ptr, i32 } catch ptr @_ZTIl catch ptr @_ZTIi
  %selector = extractvalue { ptr, i32 } %state, 1
  %wanted = call i32 @llvm.eh.typeid.for.p0(ptr @_ZTIi)
  %is_int = icmp eq i32 %selector, %wanted
  br i1 %is_int, label %handler, label %never
handler:
  %exception = extractvalue { ptr, i32 } %state, 0
  %object = call ptr @__cxa_begin_catch(ptr %exception)
  %value = load i32, ptr %object
  call i32 (ptr, ...) @printf(ptr @format, i32 %value)
  call void @__cxa_end_catch()
  ret i32 0
uncaught:
  call void @throws()
  br label %never
promised:
  call void @throws() nounwind
  br label %never
never:
  unreachable
}
