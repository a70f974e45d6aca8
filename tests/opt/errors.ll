; RUN: not opt -S -passes=simplfycfg %s 2>&1 | FileCheck %s --check-prefix=NAME
; NAME: unknown pass name 'simplfycfg'; did you mean 'simplifycfg'?
; RUN: not opt -S -passes='sroa<modify-cgf>' %s 2>&1 | FileCheck %s --check-prefix=PARAMETER
; PARAMETER: unknown parameter 'modify-cgf' of 'sroa'; did you mean 'modify-cfg'?
; RUN: not opt -S -passes='function(inline)' %s 2>&1 | FileCheck %s --check-prefix=NESTING
; NESTING: 'inline' cannot run inside function(...)
; RUN: not opt -S -passes='function(dce' %s 2>&1 | FileCheck %s --check-prefix=SYNTAX
; SYNTAX: the '(' after 'function' is never closed
; RUN: not opt -S -no-such-flag %s 2>&1 | FileCheck %s --check-prefix=FLAG
; FLAG: no-such-flag

; A failed run leaves the old output alone.
; RUN: echo old > %t
; RUN: not opt -S -O2 %s -o %t 2>&1 | FileCheck %s --check-prefix=COROUTINE
; RUN: FileCheck %s --check-prefix=OLD < %t
; COROUTINE: cannot split @generator: a coroutine must have exactly one llvm.coro.begin
; OLD: old

define void @generator() presplitcoroutine {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %first = call ptr @llvm.coro.begin(token %id, ptr null)
  %second = call ptr @llvm.coro.begin(token %id, ptr null)
  ret void
}
