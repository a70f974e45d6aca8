; RUN: opt -S -O2 %s | FileCheck %s
; On a GPU, the address of shared memory cannot stand in a constant table.
; CHECK-NOT: constant [{{.*}}ptr addrspace(3) @a
target triple = "nvptx64-nvidia-cuda"
@a = addrspace(3) global i32 undef
@b = addrspace(3) global i32 undef
@c = addrspace(3) global i32 undef
@d = addrspace(3) global i32 undef
define ptr addrspace(3) @pick(i32 %n) {
  switch i32 %n, label %out [ i32 0, label %x  i32 1, label %y  i32 2, label %z  i32 3, label %w ]
x:
  br label %out
y:
  br label %out
z:
  br label %out
w:
  br label %out
out:
  %p = phi ptr addrspace(3) [ @d, %0 ], [ @a, %x ], [ @b, %y ], [ @c, %z ], [ @b, %w ]
  ret ptr addrspace(3) %p
}
