; RUN: opt -S --validate -passes=instsimplify %s | FileCheck %s

; CHECK-LABEL: @defined_value(
; CHECK-NOT: freeze
define i8 @defined_value(i8 noundef %x) {
  %count = call i8 @llvm.ctpop.i8(i8 %x)
  %frozen = freeze i8 %count
  ret i8 %frozen
}

; CHECK-LABEL: @range_of_an_argument(
; CHECK: freeze
define i8 @range_of_an_argument(i8 noundef %x) {
  %count = call i8 @llvm.ctpop.i8(i8 range(i8 0, 10) %x)
  %frozen = freeze i8 %count
  ret i8 %frozen
}

; CHECK-LABEL: @flag_of_a_phi(
; CHECK: freeze
define float @flag_of_a_phi(i1 %c, float noundef %x, float noundef %y) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %chosen = phi nnan float [ %x, %side ], [ %y, %entry ]
  %frozen = freeze float %chosen
  ret float %frozen
}
