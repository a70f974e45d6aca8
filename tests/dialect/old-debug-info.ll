; Debug information that is too old to upgrade is dropped, with one warning.
; RUN: opt -S --dialect=22 %s 2>&1 | FileCheck %s --implicit-check-not=warning --implicit-check-not=dbg

; CHECK: warning: ignoring debug info with an invalid version (0)
; CHECK: define i32 @f(ptr %p)
; CHECK-NEXT: %x = load i32, ptr %p, align 4{{$}}
define i32 @f(i32* %p) {
  call void @llvm.dbg.declare(metadata !{i32* %p}, metadata !0), !dbg !1
  %x = load i32* %p, !dbg !1
  ret i32 %x
}

declare void @llvm.dbg.declare(metadata, metadata)

!0 = metadata !{i32 590081, i32 (i32*)* @f, metadata !"p"}
!1 = metadata !{i32 3, i32 5, metadata !0, null}
