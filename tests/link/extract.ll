; RUN: llvm-extract -S --func=main %s | FileCheck %s --implicit-check-not=@unrelated --implicit-check-not=@count
; CHECK: declare hidden i32 @helper()
; CHECK: define i32 @main()

; RUN: llvm-extract -S --rfunc='^ma' --recursive --keep-const-init %s | FileCheck %s --check-prefix=RECURSIVE
; RECURSIVE: @count = hidden constant i32 0
; RECURSIVE: define hidden i32 @helper()

; An alias cannot do without what it points into.
; RUN: llvm-extract -S --alias=second_name %s | FileCheck %s --check-prefix=ALIAS
; ALIAS: @second_name = alias
; ALIAS: define weak_odr void @unrelated()

; The two halves make the whole again.
; RUN: llvm-extract --func=helper %s -o %t.helper.bc
; RUN: llvm-extract --func=helper --delete %s -o %t.rest.bc
; RUN: llvm-link %t.helper.bc %t.rest.bc | inbounds run -

; RUN: not llvm-extract -S --func=count %s 2>&1 | FileCheck %s --check-prefix=MISSING
; MISSING: extract.ll has no function named 'count'

@count = internal constant i32 0
@second_name = alias void (), ptr @unrelated

define internal i32 @helper() {
  %count = load i32, ptr @count
  ret i32 %count
}

define linkonce_odr void @unrelated() {
  ret void
}

define i32 @main() {
  %result = call i32 @helper()
  ret i32 %result
}
