; RUN: opt -S --validate -passes=lower-expect,lower-constant-intrinsics %s | FileCheck %s

; CHECK-LABEL: @unlikely(
; CHECK-NEXT: %taken = icmp ne i64 %x, 0
; CHECK-NEXT: br i1 %taken, label %rare, label %usual, !prof [[WEIGHTS:![0-9]+]]
define i32 @unlikely(i64 %x) {
  %hinted = call i64 @llvm.expect.i64(i64 %x, i64 0)
  %taken = icmp ne i64 %hinted, 0
  br i1 %taken, label %rare, label %usual
rare:
  ret i32 1
usual:
  ret i32 0
}

; CHECK-LABEL: @not_constant(
; CHECK-NEXT: ret i1 false
define i1 @not_constant(i32 %x) {
  %known = call i1 @llvm.is.constant.i32(i32 %x)
  ret i1 %known
}

; CHECK-LABEL: @bytes_left(
; CHECK: ret i64 7
define i64 @bytes_left() {
  %buffer = alloca [10 x i8]
  %inside = getelementptr i8, ptr %buffer, i64 3
  %left = call i64 @llvm.objectsize.i64.p0(ptr %inside, i1 false, i1 true, i1 false)
  ret i64 %left
}

; CHECK: [[WEIGHTS]] = !{!"branch_weights", i32 1, i32 2000}
