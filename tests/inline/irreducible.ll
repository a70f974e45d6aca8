; RUN: opt -S --validate -passes=always-inline %s | FileCheck %s

declare i1 @again()

define internal void @two_ways_in(i1 %c) alwaysinline {
  br i1 %c, label %a, label %b
a:
  %x = call i1 @again()
  br i1 %x, label %b, label %done
b:
  %y = call i1 @again()
  br i1 %y, label %a, label %done
done:
  ret void
}

; CHECK-LABEL: @either_way(
; CHECK-COUNT-4: call i1 @again()
define void @either_way() {
  call void @two_ways_in(i1 true)
  call void @two_ways_in(i1 false)
  ret void
}
