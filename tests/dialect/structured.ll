; With typed pointers, chains of addresses are merged and keep their structure.
; RUN: opt -S -instcombine %s | FileCheck %s
; RUN: opt -S -instcombine --dialect=22 %s | FileCheck %s --check-prefix=BYTES

%point = type { float, float }
%shape = type { i32, [4 x %point] }

; CHECK-LABEL: @chain(
; CHECK-NEXT: %y = getelementptr inbounds %shape, %shape* %s, i64 0, i32 1, i64 3, i32 1
; CHECK-NEXT: ret float* %y
; BYTES: getelementptr inbounds nuw i8, ptr %s, i64 32
define float* @chain(%shape* %s) {
  %second = getelementptr inbounds %shape, %shape* %s, i64 0, i32 1, i64 1
  %fourth = getelementptr inbounds %point, %point* %second, i64 2
  %y = getelementptr inbounds %point, %point* %fourth, i64 0, i32 1
  ret float* %y
}

; CHECK-LABEL: @first(
; CHECK-NEXT: %p = getelementptr inbounds %point, %point* %points, i64 %i, i32 0
; CHECK-NEXT: load float, float* %p
define float @first(%point* %points, i64 %i) {
  %p = getelementptr inbounds %point, %point* %points, i64 %i
  %x = getelementptr inbounds %point, %point* %p, i64 0, i32 0
  %value = load float, float* %x
  ret float %value
}

; A step beyond a field is no step to the next field.
; CHECK-LABEL: @beyond(
; CHECK-NEXT: %y = getelementptr %point, %point* %p, i64 0, i32 1
; CHECK-NEXT: %next = getelementptr float, float* %y, i64 1
define float* @beyond(%point* %p) {
  %y = getelementptr %point, %point* %p, i64 0, i32 1
  %next = getelementptr float, float* %y, i64 1
  ret float* %next
}
