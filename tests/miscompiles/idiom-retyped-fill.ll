; RUN: opt -S -passes='loop-idiom' %s | inbounds run -
; RUN: opt -S -O2 %s | inbounds run -
; The fault to avoid: each cell of a heap block is first an int and then a float. The float
; stores become a memset ahead of the loop, since the tags differ, so the ints
; end up on top. Each read has the type of the last store.
target triple = "x86_64-unknown-linux-gnu"

declare ptr @malloc(i64)

define void @recycle(ptr %ints, ptr %floats, i64 %count) noinline {
top:
  br label %turn
turn:
  %i = phi i64 [ 0, %top ], [ %next, %turn ]
  %old = getelementptr inbounds i32, ptr %ints, i64 %i
  store i32 1234567, ptr %old, !tbaa !4
  %new = getelementptr inbounds float, ptr %floats, i64 %i
  store float 0.0, ptr %new, !tbaa !5
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %count
  br i1 %more, label %turn, label %done
done:
  ret void
}

define i32 @main() {
  %block = call ptr @malloc(i64 20)
  call void @recycle(ptr %block, ptr %block, i64 5)
  %got = load float, ptr %block, !tbaa !5
  %wrong = fcmp une float %got, 0.0
  %rc = zext i1 %wrong to i32
  ret i32 %rc
}

!0 = !{!"types"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
