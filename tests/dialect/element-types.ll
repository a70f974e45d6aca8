; Intrinsics that once read the pointee of an argument get it as an elementtype.
; RUN: opt -S --dialect=22 %s | FileCheck %s
; RUN: opt -S --dialect=12 %s | FileCheck %s --check-prefix=OLD

%Pair = type { i32, i64 }

declare void @work()
declare token @llvm.experimental.gc.statepoint.p0f_isVoidf(i64, i32, void ()*, i32, i32, ...)
declare i64* @llvm.preserve.struct.access.index.p0i64.p0s_Pairs(%Pair*, i32, i32)

; CHECK: i32 0, ptr elementtype(void ()) @work, i32 0
; OLD: i32 0, void ()* @work, i32 0
define void @safepoint() gc "statepoint-example" {
  %point = call token (i64, i32, void ()*, i32, i32, ...) @llvm.experimental.gc.statepoint.p0f_isVoidf(i64 0, i32 0, void ()* @work, i32 0, i32 0, i32 0, i32 0)
  ret void
}

; CHECK: (ptr elementtype(%Pair) %pair, i32 1, i32 1)
; OLD: (%Pair* %pair, i32 1, i32 1)
define i64* @second(%Pair* %pair) {
  %field = call i64* @llvm.preserve.struct.access.index.p0i64.p0s_Pairs(%Pair* %pair, i32 1, i32 1)
  ret i64* %field
}
