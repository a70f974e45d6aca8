; Each kind of variable goes to its section.
; RUN: inbounds llc -relocation-model=pic < %s | FileCheck %s
; RUN: inbounds llc < %s | FileCheck %s --check-prefix=STATIC
; RUN: inbounds llc -function-sections -data-sections < %s | FileCheck %s --check-prefix=APART

$shared = comdat any

; CHECK: .section .text,"ax",@progbits
; CHECK-NEXT: .p2align 6
; CHECK-NEXT: aligned:
; APART: .section .text.aligned,"ax",@progbits
define void @aligned() align 64 {
  ret void
}

; CHECK: .section .text.shared,"axG",@progbits,shared,comdat
define linkonce_odr void @shared() comdat {
  ret void
}

; CHECK: .section .data,"aw",@progbits
; CHECK: number:
; CHECK-NEXT: .ascii "\001\002\000\000"
; APART: .section .data.number,"aw",@progbits
@number = global i32 513

; CHECK: .section .bss,"aw",@nobits
; CHECK-NEXT: .p2align 4
; CHECK: zeros:
; CHECK-NEXT: .zero 4000
@zeros = global [1000 x i32] zeroinitializer

; CHECK: .section .rodata.str1.1,"aMS",@progbits,1
; CHECK: .Ltext:
; CHECK-NEXT: .ascii "a\"\000"
@text = private unnamed_addr constant [3 x i8] c"a\22\00"

; A string with a null inside cannot be merged, and neither can one whose address matters.
; CHECK: .section .rodata,"a",@progbits
; CHECK: .Lbroken:
; CHECK: .Lnamed:
; CHECK: mask:
; CHECK-NEXT: .ascii "\011\000
; CHECK: distance:
; CHECK-NEXT: .long .Lnamed-distance+1
@broken = private unnamed_addr constant [3 x i8] c"\00a\00"
@named = private constant [2 x i8] c"a\00"
@mask = constant <4 x i1> <i1 true, i1 false, i1 false, i1 true>
@distance = constant i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @named, i64 1) to i64), i64 ptrtoint (ptr @distance to i64)) to i32)

; CHECK: .section .data.rel.ro,"aw",@progbits
; CHECK: pointer:
; CHECK-NEXT: .quad zeros+12
; STATIC-NOT: .data.rel.ro
@pointer = constant ptr getelementptr ([1000 x i32], ptr @zeros, i64 0, i64 3)

; CHECK: .section .tdata,"awT",@progbits
; CHECK: .section .tbss,"awT",@nobits
@own = thread_local global i8 1
@own_zero = thread_local global i8 0

; CHECK: .section chosen,"awR",@progbits
@kept = internal global i8 0, section "chosen"
@llvm.used = appending global [1 x ptr] [ptr @kept], section "llvm.metadata"

; CHECK: .section .init_array.101,"aw",@init_array
; CHECK: .quad aligned
; CHECK: .section .init_array,"awG",@init_array,shared,comdat
; CHECK: .quad shared
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 101, ptr @aligned, ptr null }, { i32, ptr, ptr } { i32 65535, ptr @shared, ptr @shared }]

; CHECK: .section ".note.GNU-stack","",@progbits
; CHECK: .section .note.gnu.property,"a",@note
; CHECK: GNU\000\002\000\000\300\004\000\000\000\002\000
!llvm.module.flags = !{!0}
!0 = !{i32 8, !"cf-protection-return", i32 1}
