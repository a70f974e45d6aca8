; RUN: opt -S --validate -passes=instcombine %s | FileCheck %s

; With an undef %x and a %y of 0, the `and` is 0, where %x alone could be anything.
define i8 @may_be_undef(i8 %x, i8 %y, i8 %z) {
; CHECK-LABEL: @may_be_undef(
; CHECK:         and i8 %x, %y
  %same = icmp eq i8 %x, %y
  %both = and i8 %x, %y
  %r = select i1 %same, i8 %both, i8 %z
  ret i8 %r
}

define i8 @one_is_defined(i8 %x, i8 noundef %y, i8 %z) {
; CHECK-LABEL: @one_is_defined(
; CHECK:         select i1 %same, i8 %y, i8 %z
  %same = icmp eq i8 %x, %y
  %both = and i8 %x, %y
  %r = select i1 %same, i8 %both, i8 %z
  ret i8 %r
}
