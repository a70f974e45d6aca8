; RUN: opt -S -passes='loop-rotate,gvn' %s | inbounds run -
; RUN: opt -S -O2 %s | inbounds run -
; The fault to avoid: a scope begins anew in the header, so the store in the body and the load
; on the exit are never in the same instance of it. Rotation leaves both tagged
; with no back edge between them, and the load is forwarded past the store.
target triple = "x86_64-unknown-linux-gnu"

define i32 @add_up(ptr %read, ptr %write, i32 %count) noinline {
top:
  br label %test
test:
  %i = phi i32 [ 0, %top ], [ %next, %body ]
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %more = icmp ult i32 %i, %count
  br i1 %more, label %body, label %done
body:
  %old = load i32, ptr %read
  %new = add i32 %old, 10
  store i32 %new, ptr %write, !alias.scope !2
  %next = add nuw i32 %i, 1
  br label %test
done:
  %total = load i32, ptr %read, !noalias !2
  ret i32 %total
}

define i32 @main() {
  %cell = alloca i32
  store i32 0, ptr %cell
  %total = call i32 @add_up(ptr %cell, ptr %cell, i32 3)
  %wrong = icmp ne i32 %total, 30
  %rc = zext i1 %wrong to i32
  ret i32 %rc
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
