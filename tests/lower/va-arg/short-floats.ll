; GCC and clang pass this in different registers.
; RUN: not opt -S -passes=lower-vaarg -mtriple=x86_64-linux-gnu %s 2>&1 | FileCheck %s
; CHECK: cannot read { <2 x half>, float }: compilers disagree
define void @read(ptr %list) {
  %pair = va_arg ptr %list, { <2 x half>, float }
  ret void
}
