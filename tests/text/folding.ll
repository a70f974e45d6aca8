; Constant expressions are folded while reading, as far as that needs no data layout.
; RUN: opt -S < %s | FileCheck --match-full-lines --strict-whitespace %s

@g = global i64 0
@sum = global i8 add (i8 200, i8 100)
@commuted = global i64 add (i64 1, i64 ptrtoint (ptr @g to i64))
@identity = global i64 sub (i64 ptrtoint (ptr @g to i64), i64 0)
@lanes = global <2 x i8> xor (<2 x i8> <i8 1, i8 2>, <2 x i8> splat (i8 3))
@poisoned = global i8 add (i8 poison, i8 1)
@narrowed = global i32 trunc (i64 ptrtoint (ptr @g to i64) to i32)
@kept = global ptr inttoptr (i64 ptrtoint (ptr @g to i64) to ptr)
@zero = global ptr inttoptr (i64 0 to ptr)
@other.space = global ptr addrspace(1) addrspacecast (ptr null to ptr addrspace(1))
@bits = global float bitcast (i32 1065353216 to float)
@no.offset = global ptr getelementptr ([2 x i32], ptr @g, i64 0, i64 0)
@size = global ptr getelementptr (i32, ptr null, i64 1)
@lane = global i8 extractelement (<2 x i8> <i8 4, i8 5>, i32 1)
@past.the.end = global i8 extractelement (<2 x i8> <i8 4, i8 5>, i32 2)
@inserted = global <2 x i8> insertelement (<2 x i8> zeroinitializer, i8 9, i32 0)
@shuffled = global <3 x i8> shufflevector (<2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>, <3 x i32> <i32 3, i32 0, i32 2>)

; CHECK:source_filename = "<stdin>"
; CHECK-EMPTY:
; CHECK-NEXT:@g = global i64 0
; CHECK-NEXT:@sum = global i8 44
; CHECK-NEXT:@commuted = global i64 add (i64 ptrtoint (ptr @g to i64), i64 1)
; CHECK-NEXT:@identity = global i64 ptrtoint (ptr @g to i64)
; CHECK-NEXT:@lanes = global <2 x i8> <i8 2, i8 1>
; CHECK-NEXT:@poisoned = global i8 poison
; CHECK-NEXT:@narrowed = global i32 ptrtoint (ptr @g to i32)
; CHECK-NEXT:@kept = global ptr inttoptr (i64 ptrtoint (ptr @g to i64) to ptr)
; CHECK-NEXT:@zero = global ptr null
; CHECK-NEXT:@other.space = global ptr addrspace(1) addrspacecast (ptr null to ptr addrspace(1))
; CHECK-NEXT:@bits = global float 1.000000e+00
; CHECK-NEXT:@no.offset = global ptr @g
; CHECK-NEXT:@size = global ptr getelementptr (i32, ptr null, i64 1)
; CHECK-NEXT:@lane = global i8 5
; CHECK-NEXT:@past.the.end = global i8 poison
; CHECK-NEXT:@inserted = global <2 x i8> <i8 9, i8 0>
; CHECK-NEXT:@shuffled = global <3 x i8> <i8 4, i8 1, i8 3>
; CHECK-NOT:{{.}}
