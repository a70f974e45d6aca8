; RUN: opt -S -passes=inline %s | FileCheck %s

declare void @work()

define void @large() !prof !0 {
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  ret void
}

define void @small() !prof !0 {
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  ret void
}

; CHECK-LABEL: @branches(
; CHECK: often:
; CHECK-NOT: @large
; CHECK: seldom:
; CHECK-NEXT: call void @large()
define void @branches(i1 %c) !prof !0 {
  br i1 %c, label %often, label %seldom, !prof !1
often:
  call void @large()
  ret void
seldom:
  call void @large()
  ret void
}

; CHECK-LABEL: @never_ran(
; CHECK-NEXT: call void @small()
define void @never_ran() !prof !2 {
  call void @small()
  ret void
}

; CHECK-LABEL: @not_profiled(
; CHECK-NOT: @small
; CHECK: call void @large()
define void @not_profiled() {
  call void @small()
  call void @large()
  ret void
}

!llvm.module.flags = !{!3}
!0 = !{!"function_entry_count", i64 1000}
!1 = !{!"branch_weights", i32 900, i32 100}
!2 = !{!"function_entry_count", i64 0}
!3 = !{i32 1, !"ProfileSummary", !{!{!"ProfileFormat", !"InstrProf"}, !4}}
!4 = !{!"DetailedSummary", !{!{i32 10000, i64 1000, i32 1}, !{i32 990000, i64 500, i32 3}}}
