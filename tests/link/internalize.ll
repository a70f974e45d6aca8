; RUN: opt -S -passes=internalize -internalize-public-api-list='main,api_*' %s | FileCheck %s
; RUN: printf 'main\r\napi_*' > %t
; RUN: opt -S -passes=internalize -internalize-public-api-file=%t %s | FileCheck %s
; RUN: opt -S -passes='internalize<preserve-gv=main;preserve-gv=api_*>' %s | FileCheck %s

; RUN: opt -S -passes='internalize<preserve-gv=main>,lto<O2>' %s | FileCheck %s --check-prefix=LTO --implicit-check-not=@helper
; LTO: define {{.*}}i32 @main
; LTO-NEXT: ret i32 7

; Before linking, a body that is there to be inlined stays.
; RUN: opt -S -passes='lto-pre-link<O2>' %s | FileCheck %s --check-prefix=BEFORE
; RUN: opt -S -passes='thinlto-pre-link<O2>' %s | FileCheck %s --check-prefix=BEFORE
; BEFORE: define available_externally void @elsewhere

$group = comdat any
$alone = comdat any

; CHECK: @listed = global
; CHECK: @member = linkonce_odr global i32 0, comdat($group)
; CHECK: @alone = internal global i32 0{{$}}
@listed = global ptr @elsewhere
@member = linkonce_odr global i32 0, comdat($group)
@alone = linkonce_odr global i32 0, comdat
@llvm.used = appending global [1 x ptr] [ptr @listed], section "llvm.metadata"

; CHECK: define linkonce_odr void @api_open
define linkonce_odr void @api_open() comdat($group) {
  ret void
}

; CHECK: define available_externally void @elsewhere
define available_externally void @elsewhere() {
  ret void
}

; CHECK: define internal i32 @helper
define hidden i32 @helper() {
  ret i32 7
}

; CHECK: define i32 @main
define i32 @main() {
  %result = call i32 @helper()
  ret i32 %result
}
