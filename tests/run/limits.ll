; RUN: not inbounds run %s --max-steps 1000 2>&1 | FileCheck %s -DWHY="limit reached: steps"
; RUN: not inbounds run %s -- a 2>&1 | FileCheck %s -DWHY="limit reached: call depth" --check-prefixes=CHECK,DEEP
; RUN: not inbounds run %s --max-memory 1 -- a b 2>&1 | FileCheck %s -DWHY="limit reached: memory"
; RUN: not inbounds run %s -- a b c 2>&1 | FileCheck %s -DWHY="not supported: a call of the external function @fopen"
; RUN: echo 'define i32 @other() { ret i32 0 }' | not inbounds run - 2>&1 \
; RUN:   | FileCheck %s -DWHY="not supported: a module that does not define @main"
; RUN: echo 'define i32 @main() { %%x = add i32 %%x, 1 ret i32 %%x }' | not inbounds run - 2>&1 \
; RUN:   | FileCheck %s --check-prefix=INVALID

; CHECK: inbounds run: [[WHY]]
; DEEP: in 99968 more frames
; INVALID: <stdin>:1:{{[0-9]+}}: error:

declare ptr @fopen(ptr, ptr)

define void @recurse() {
  call void @recurse()
  ret void
}

define i32 @main(i32 %count, ptr %words) {
  switch i32 %count, label %spin [ i32 2, label %deep  i32 3, label %large  i32 4, label %file ]
spin:
  br label %spin
deep:
  call void @recurse()
  ret i32 0
large:
  alloca [2000000 x i8]
  ret i32 0
file:
  call ptr @fopen(ptr null, ptr null)
  ret i32 0
}
