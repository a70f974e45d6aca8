; RUN: opt -S -passes='dse' %s | inbounds run -
; RUN: opt -S -O2 %s | inbounds run -
; The fault to avoid: a heap block is a long, then a float, then an int. The int constant is
; merged into the long store, above the float store, whose tag differs, so the
; float ends up on top. The read has the type of the last store.
target triple = "x86_64-unknown-linux-gnu"

declare ptr @malloc(i64)

define void @three_lives(ptr %block, ptr %same) noinline {
  store i64 -1, ptr %block, !tbaa !7
  store float 8.0, ptr %same, !tbaa !5
  store i32 19, ptr %block, !tbaa !4
  ret void
}

define i32 @main() {
  %block = call ptr @malloc(i64 8)
  call void @three_lives(ptr %block, ptr %block)
  %got = load i32, ptr %block, !tbaa !4
  %wrong = icmp ne i32 %got, 19
  %rc = zext i1 %wrong to i32
  ret i32 %rc
}

!0 = !{!"types"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
!6 = !{!"long", !1, i64 0}
!7 = !{!6, !6, i64 0}
