; Structs may reach themselves through any type, and passes may leave aggregates whose pointees disagree.
; RUN: opt -S -passes=instcombine,early-cse %s | FileCheck %s

; CHECK: %tree = type { [2 x %tree*], void (%tree*)* }
%tree = type { [2 x %tree*], void (%tree*)* }

; CHECK-LABEL: define %tree* @left(%tree* %t)
; CHECK: load %tree*, %tree**
define %tree* @left(%tree* %t) {
  %at = getelementptr %tree, %tree* %t, i64 0, i32 0, i64 0
  %child = load %tree*, %tree** %at
  ret %tree* %child
}

; CHECK-LABEL: @pun(
; CHECK: extractvalue { i32*, i8 } %pair, 0
; CHECK-NEXT: bitcast i32* %{{.*}} to float*
; CHECK: ret { float*, i8 }
define { float*, i8 } @pun({ i32*, i8 }* %p, { i32*, i8 } %pair) {
  store { i32*, i8 } %pair, { i32*, i8 }* %p
  %q = bitcast { i32*, i8 }* %p to { float*, i8 }*
  %other = load { float*, i8 }, { float*, i8 }* %q
  ret { float*, i8 } %other
}
