; An error names its file, line, column and cause, and points at the place.
; RUN: not opt -S %s 2>&1 | FileCheck --strict-whitespace %s

define i32 @f(i64 %x) {
  %y = add i32 %x, 1
  ret i32 %y
}

; CHECK:error.ll:5:16: error: expected the type 'i32', but found the type 'i64'
; CHECK-NEXT:{{^}}  %y = add i32 %x, 1
; CHECK-NEXT:{{^}}               ^
