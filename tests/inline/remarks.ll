; RUN: opt -disable-output -passes=inline -pass-remarks=inline %s 2>&1 | FileCheck %s --check-prefix=DONE --implicit-check-not=remark
; RUN: opt -disable-output -passes=inline,inline -pass-remarks-missed=inline %s 2>&1 | FileCheck %s --check-prefix=MISSED --implicit-check-not=remark

; DONE: remark: @caller: 'small' inlined into 'caller': it is small enough
; MISSED: remark: @caller: 'elsewhere' not inlined into 'caller': it is not defined in this module
; MISSED: remark: @caller: 'marked' not inlined into 'caller': it is marked noinline
; MISSED: remark: @caller: 'replaceable' not inlined into 'caller': the linker may replace its definition

declare void @elsewhere()

define void @small() {
  ret void
}

define void @marked() noinline {
  ret void
}

define weak void @replaceable() {
  ret void
}

define void @caller() {
  call void @elsewhere()
  call void @small()
  call void @marked()
  call void @replaceable()
  ret void
}
