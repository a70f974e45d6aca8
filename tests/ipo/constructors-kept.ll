; RUN: split-file %s %t
; RUN: opt -S -passes=globalopt %t/weak.ll | FileCheck %s
; RUN: opt -S -passes=globalopt %t/thread.ll | FileCheck %s
; RUN: opt -S -passes=globalopt %t/volatile.ll | FileCheck %s
; RUN: opt -S -passes=globalopt %t/priority.ll | FileCheck %s
; RUN: opt -S -passes=globalopt %t/stack.ll | FileCheck %s
; RUN: opt -S -passes=globalopt %t/padding.ll | FileCheck %s
; RUN: opt -S -passes=globalopt %t/endless.ll | FileCheck %s

; CHECK: @llvm.global_ctors = appending global [1 x

;--- weak.ll
@g = weak global i32 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @init, ptr null }]
define internal void @init() {
  store i32 1, ptr @g
  ret void
}

;--- thread.ll
@g = thread_local global i32 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @init, ptr null }]
define internal void @init() {
  store i32 1, ptr @g
  ret void
}

;--- volatile.ll
@g = global i32 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @init, ptr null }]
define internal void @init() {
  store volatile i32 1, ptr @g
  ret void
}

;--- priority.ll
@g = global i32 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 101, ptr @init, ptr null }]
define internal void @init() {
  store i32 1, ptr @g
  ret void
}

;--- stack.ll
@g = global ptr null
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @init, ptr null }]
define internal void @init() {
  %slot = alloca i8
  store ptr %slot, ptr @g
  ret void
}

;--- padding.ll
@g = global { i8, i32 } zeroinitializer
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @init, ptr null }]
define internal void @init() {
  store i8 1, ptr getelementptr (i8, ptr @g, i64 2)
  ret void
}

;--- endless.ll
@g = global i32 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @init, ptr null }]
define internal void @init() {
  br label %loop
loop:
  br label %loop
out:
  ret void
}
