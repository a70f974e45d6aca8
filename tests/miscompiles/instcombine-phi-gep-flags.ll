; RUN: opt -S -passes='instcombine' %s | inbounds run -
; RUN: opt -S -O2 %s | inbounds run -
; The fault to avoid: two GEPs feeding a phi are merged and the merged GEP keeps no-wrap
; flags that only one of them had. The wrong result is poison; the comparison
; with the base turns it into a visible wrong answer once folded.
define i1 @lands_below(ptr %origin, i1 %checked) noinline {
top:
  br i1 %checked, label %strict, label %loose
strict:
  %near = getelementptr inbounds nuw i8, ptr %origin, i64 6
  br label %meet
loose:
  %far = getelementptr i8, ptr %origin, i64 96
  br label %meet
meet:
  %pick = phi ptr [ %near, %strict ], [ %far, %loose ]
  %spot = getelementptr nuw i8, ptr %pick, i64 2
  %below = icmp ult ptr %spot, %origin
  ret i1 %below
}

define i32 @main() {
  %below = call i1 @lands_below(ptr inttoptr (i64 -32 to ptr), i1 false)
  %rc = select i1 %below, i32 0, i32 1
  ret i32 %rc
}
