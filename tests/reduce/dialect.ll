; UNSUPPORTED: system-windows
; RUN: echo 'grep -q "load i16, i16\* " "$1"' > %t.sh
; RUN: inbounds reduce --test=sh --test-arg=%t.sh %s -o %t.ll
; RUN: FileCheck %s --implicit-check-not=store --implicit-check-not=getelementptr < %t.ll
; CHECK: load i16, i16*

%pair = type { i32, i16 }

define i16 @second(%pair* %p, i16* %out) {
  %field = getelementptr %pair, %pair* %p, i32 0, i32 1
  %value = load i16, i16* %field
  store i16 %value, i16* %out
  ret i16 %value
}
