; Types, comdats, constants, globals and attributes are read and printed in LLVM's order and spelling.
; RUN: opt -S < %s | FileCheck --match-full-lines --strict-whitespace %s

source_filename = "dir\\file.c"
target triple = "x86_64-unknown-linux-gnu"
module asm "first\0Asecond"
%unused = type { i8 }
%node = type { ptr, %0, %"with space" }
%0 = type <{ i8, i64 }>
%"with space" = type {}
%hidden = type opaque
%word = type i64
$group = comdat largest
$self = comdat any
@self = linkonce_odr dso_local unnamed_addr constant %node zeroinitializer, comdat, align 8
@0 = private constant [6 x i8] c"a\22\5C\0A\FF\00", section ".text.x", partition "p", code_model "large"
@tls = external hidden thread_local(initialexec) addrspace(1) externally_initialized global %hidden, no_sanitize_address
@tagged = weak dllexport global %word u0xFF, comdat($group), !note !0 "key"="value"
@bytes = global [2 x i8] [i8 104, i8 105]
@floats = global { half, bfloat, float, double, double, x86_fp80, fp128, ppc_fp128 } { half 1.0, bfloat 0xR3F80, float 0x7FF4000000000000, double 0.5e3, double 0.999, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000000000000000000000 }
@pointers = global <2 x ptr> splat (ptr @self)
@field = global ptr getelementptr inbounds inrange(-8, 8) (%node, ptr @self, i32 0, i32 1)
@relative = global i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @declared to i64), i64 ptrtoint (ptr @relative to i64)) to i32)
@special = global [2 x ptr] [ptr no_cfi @defined, ptr ptrauth (ptr @defined, i32 1, i64 7, ptr null)]
@other = internal alias i8, getelementptr (i8, ptr @self, i64 1)
@resolved = ifunc void (), ptr @defined
declare !note !0 extern_weak cc 11 void @declared(ptr captures(address, ret: address, provenance) initializes((0, 4), (8, 12)), float nofpclass(nan pinf), target("spirv.Thing", i8, 2))
declare noalias dereferenceable_or_null(16) ptr @allocate(i64, i64 allocalign) #7 #3
define protected riscv_vls_cc(256) ptr @defined() local_unnamed_addr addrspace(0) "b" cold "a"="1" section "s" align 32 gc "shadow-stack" prefix i32 1 prologue i8 2 !note !0 {
  ret ptr null
}
attributes #3 = { allockind("zeroed,alloc") allocsize(0, 1) alignstack=16 }
attributes #7 = { memory(read, argmem: none) uwtable(sync) vscale_range(2) }
!0 = !{}

; CHECK:source_filename = "dir\\file.c"
; CHECK-NEXT:target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
; CHECK-NEXT:target triple = "x86_64-unknown-linux-gnu"
; CHECK-EMPTY:
; CHECK-NEXT:module asm "first"
; CHECK-NEXT:module asm "second"
; CHECK-EMPTY:
; CHECK-NEXT:%0 = type <{ i8, i64 }>
; CHECK-NEXT:%node = type { ptr, %0, %"with space" }
; CHECK-NEXT:%"with space" = type {}
; CHECK-NEXT:%hidden = type opaque
; CHECK-EMPTY:
; CHECK-NEXT:$self = comdat any
; CHECK-EMPTY:
; CHECK-NEXT:$group = comdat largest
; CHECK-EMPTY:
; CHECK-NEXT:@self = linkonce_odr dso_local unnamed_addr constant %node zeroinitializer, comdat, align 8
; CHECK-NEXT:@0 = private constant [6 x i8] c"a\22\\\0A\FF\00", section ".text.x", partition "p", code_model "large"
; CHECK-NEXT:@tls = external hidden thread_local(initialexec) addrspace(1) externally_initialized global %hidden, no_sanitize_address
; CHECK-NEXT:@tagged = weak dllexport global i64 255, comdat($group), !note !0 #0
; CHECK-NEXT:@bytes = global [2 x i8] c"hi"
; CHECK-NEXT:@floats = global { half, bfloat, float, double, double, x86_fp80, fp128, ppc_fp128 } { half 0xH3C00, bfloat 0xR3F80, float 0x7FF4000000000000, double 5.000000e+02, double 0x3FEFF7CED916872B, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000000000000000000000 }
; CHECK-NEXT:@pointers = global <2 x ptr> <ptr @self, ptr @self>
; CHECK-NEXT:@field = global ptr getelementptr inbounds inrange(-8, 8) (%node, ptr @self, i32 0, i32 1)
; CHECK-NEXT:@relative = global i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @declared to i64), i64 ptrtoint (ptr @relative to i64)) to i32)
; CHECK-NEXT:@special = global [2 x ptr] [ptr no_cfi @defined, ptr ptrauth (ptr @defined, i32 1, i64 7)]
; CHECK-EMPTY:
; CHECK-NEXT:@other = internal alias i8, getelementptr (i8, ptr @self, i64 1)
; CHECK-EMPTY:
; CHECK-NEXT:@resolved = ifunc void (), ptr @defined
; CHECK-EMPTY:
; CHECK-NEXT:declare !note !0 extern_weak cc11 void @declared(ptr captures(address, ret: address, provenance) initializes((0, 4), (8, 12)), float nofpclass(nan pinf), target("spirv.Thing", i8, 2))
; CHECK-EMPTY:
; CHECK-NEXT:; Function Attrs: allockind("alloc,zeroed") allocsize(0,1) memory(read, argmem: none) alignstack(16) uwtable(sync) vscale_range(2,2)
; CHECK-NEXT:declare noalias dereferenceable_or_null(16) ptr @allocate(i64, i64 allocalign) #1
; CHECK-EMPTY:
; CHECK-NEXT:; Function Attrs: cold
; CHECK-NEXT:define protected riscv_vls_cc(256) ptr @defined() local_unnamed_addr #2 section "s" align 32 gc "shadow-stack" prefix i32 1 prologue i8 2 !note !0 {
; CHECK-NEXT:  ret ptr null
; CHECK-NEXT:}
; CHECK-EMPTY:
; CHECK-NEXT:attributes #0 = { "key"="value" }
; CHECK-NEXT:attributes #1 = { allockind("alloc,zeroed") allocsize(0,1) memory(read, argmem: none) alignstack=16 uwtable(sync) vscale_range(2,2) }
; CHECK-NEXT:attributes #2 = { cold "a"="1" "b" }
; CHECK-EMPTY:
; CHECK-NEXT:!0 = !{}
; CHECK-NOT:{{.}}
