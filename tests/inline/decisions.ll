; RUN: opt -S --validate -passes=inline %s | FileCheck %s --check-prefixes=CHECK,COST
; RUN: opt -S --validate -O0 %s | FileCheck %s --check-prefixes=CHECK,FORCED
target triple = "x86_64-unknown-linux-gnu"

define i32 @small() { ret i32 1 }
define i32 @forced() alwaysinline { ret i32 2 }
define i32 @forbidden() noinline { ret i32 3 }
define weak i32 @replaceable() { ret i32 4 }
define i32 @wide() "target-features"="+avx2,+sse4.2" { ret i32 5 }
define i32 @narrow() "target-features"="+sse4.2" { ret i32 6 }
define i32 @endless() {
  %again = call i32 @endless()
  ret i32 %again
}

; CHECK-LABEL: define void @plain(
; COST-NOT: @small
; FORCED: @small
; CHECK-NOT: @forced
; CHECK: @forbidden
; CHECK: @replaceable
; CHECK: @wide
; CHECK: @endless
define void @plain() {
  call i32 @small()
  call i32 @forced()
  call i32 @forbidden()
  call i32 @replaceable()
  call i32 @wide()
  call i32 @endless()
  ret void
}

; CHECK-LABEL: define i32 @has_the_features(
; COST-NEXT: ret i32 6
define i32 @has_the_features() "target-features"="+avx2,+sse4.2" {
  %result = call i32 @narrow()
  ret i32 %result
}

; CHECK-LABEL: define i32 @unoptimized(
; CHECK-NEXT: @small
; CHECK-NEXT: add i32 %a, 2
define i32 @unoptimized() noinline optnone {
  %a = call i32 @small()
  %b = call i32 @forced()
  %sum = add i32 %a, %b
  ret i32 %sum
}
