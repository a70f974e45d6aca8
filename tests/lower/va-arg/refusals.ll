; RUN: not opt -S -passes=lower-vaarg %s 2>&1 | FileCheck %s --check-prefix=NONE
; RUN: not opt -S -passes=lower-vaarg -mtriple=riscv64-linux-gnu %s 2>&1 | FileCheck %s --check-prefix=TRIPLE
; RUN: not opt -S -passes=lower-vaarg -mtriple=x86_64-linux-gnux32 %s 2>&1 | FileCheck %s --check-prefix=TRIPLE
; RUN: not opt -S -passes=lower-vaarg -mtriple=arm64ec-pc-windows-msvc %s 2>&1 | FileCheck %s --check-prefix=TRIPLE
; RUN: not opt -S -passes=lower-vaarg -mtriple=aarch64-linux-gnu -data-layout=E %s 2>&1 | FileCheck %s --check-prefix=LAYOUT
; RUN: not opt -S -passes=lower-vaarg -mtriple=aarch64-linux-gnu %s 2>&1 | FileCheck %s --check-prefix=ARM
; RUN: not opt -S -passes=lower-vaarg -mtriple=x86_64-linux-gnu %s 2>&1 | FileCheck %s --check-prefix=X64

; NONE: error: lower-vaarg: the module has no target triple
; TRIPLE: error: lower-vaarg: unsupported triple
; LAYOUT: the data layout is not that of 'aarch64-linux-gnu'
; ARM: in @read: cannot read { x86_fp80 }: the target's C has no such type
; X64: in @read: cannot read <vscale x 4 x i32>: it has no fixed size
define void @read(ptr %list) {
  %long = va_arg ptr %list, { x86_fp80 }
  %scalable = va_arg ptr %list, <vscale x 4 x i32>
  ret void
}
