Wide vectors are done in halves, unless they are passed or the function asks for the registers of AVX-512.
RUN: split-file %s %t
RUN: inbounds llc -verify-each %t/halves.ll -o - | FileCheck %s
RUN: not inbounds llc %t/enabled.ll -o - 2>&1 | FileCheck %s --check-prefix=REFUSED
RUN: not inbounds llc %t/needed.ll -o - 2>&1 | FileCheck %s --check-prefix=REFUSED
RUN: not inbounds llc %t/preferred.ll -o - 2>&1 | FileCheck %s --check-prefix=REFUSED
RUN: not inbounds llc %t/received.ll -o - 2>&1 | FileCheck %s --check-prefix=REFUSED
RUN: not inbounds llc %t/returned.ll -o - 2>&1 | FileCheck %s --check-prefix=REFUSED
CHECK-LABEL: by_processor:
CHECK-COUNT-2: vpaddd %ymm
CHECK-LABEL: by_stated_width:
CHECK-COUNT-2: vpaddd %ymm
REFUSED: does not support vectors of AVX-512, in @f

;--- halves.ll
define void @by_processor(ptr %p) "target-cpu"="x86-64-v4" {
  %x = load <16 x i32>, ptr %p
  %y = add <16 x i32> %x, %x
  store <16 x i32> %y, ptr %p
  ret void
}
define void @by_stated_width(ptr %p) "target-features"="+avx512f" "min-legal-vector-width"="0" {
  %x = load <16 x i32>, ptr %p
  %y = add <16 x i32> %x, %x
  store <16 x i32> %y, ptr %p
  ret void
}
;--- enabled.ll
define void @f(ptr %p) "target-features"="+avx512f" {
  %x = load <16 x i32>, ptr %p
  %y = add <16 x i32> %x, %x
  store <16 x i32> %y, ptr %p
  ret void
}
;--- needed.ll
define void @f(ptr %p) "target-cpu"="x86-64-v4" "min-legal-vector-width"="512" {
  %x = load <16 x i32>, ptr %p
  %y = add <16 x i32> %x, %x
  store <16 x i32> %y, ptr %p
  ret void
}
;--- preferred.ll
define void @f(ptr %p) "target-cpu"="x86-64-v4" "prefer-vector-width"="512" {
  %x = load <16 x i32>, ptr %p
  %y = add <16 x i32> %x, %x
  store <16 x i32> %y, ptr %p
  ret void
}
;--- received.ll
define void @f({ <16 x i32> } %x) "target-cpu"="x86-64-v4" {
  ret void
}
;--- returned.ll
declare <16 x i32> @g()
define void @f() "target-cpu"="x86-64-v4" {
  call <16 x i32> @g()
  ret void
}
