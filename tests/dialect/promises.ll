; Before LLVM 17, a value outside its !range was undefined behaviour, and not only poison.
; RUN: opt -S --dialect=14 -passes=simplifycfg %s | FileCheck %s --check-prefixes=CHECK,OLD
; RUN: opt -S -passes=simplifycfg %s | FileCheck %s --check-prefixes=CHECK,NEW

; CHECK-LABEL: @speculated(
; OLD: load i8, i8* %p, align 1{{$}}
; NEW: load i8, ptr %p, align 1, !range
; CHECK: select
define i8 @speculated(i1 %c, ptr dereferenceable(1) %p) {
entry:
  br i1 %c, label %read, label %end
read:
  %v = load i8, ptr %p, !range !0, !noundef !{}
  br label %end
end:
  %r = phi i8 [ %v, %read ], [ 9, %entry ]
  ret i8 %r
}

; CHECK-LABEL: @in_place(
; OLD: %weak = load i8, i8* %p, align 1{{$}}
; NEW: %weak = load i8, ptr %p, align 1, !range
; CHECK: %strong = load i8, {{.*}} !range
define i8 @in_place(ptr %p) {
  %weak = load i8, ptr %p, !range !0
  %strong = load i8, ptr %p, !range !0, !noundef !{}
  %r = add i8 %weak, %strong
  ret i8 %r
}

!0 = !{i8 0, i8 2}
