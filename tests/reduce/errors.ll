; UNSUPPORTED: system-windows
; RUN: rm -f %t.*
; RUN: echo 'echo no such luck; exit 3' > %t.never
; RUN: not inbounds reduce --test=sh --test-arg=%t.never %s -o %t.ll 2>&1 | FileCheck %s --check-prefix=NEVER
; RUN: not test -e %t.ll
; NEVER:      the input is not interesting: on '{{.*}}' the test ends with exit status: 3
; NEVER-NEXT: no such luck

; RUN: echo 'sleep 60' > %t.hangs
; RUN: not inbounds reduce --test=sh --test-arg=%t.hangs --timeout=0.1 %s -o %t.ll 2>&1 | FileCheck %s --check-prefix=HANGS
; HANGS: the test does not end within 100ms

; RUN: echo 'mkdir "$0.once"' > %t.flaky
; RUN: not inbounds reduce --test=sh --test-arg=%t.flaky %s -o %t.ll 2>&1 | FileCheck %s --check-prefix=FLAKY
; FLAKY: the test is flaky

; RUN: echo 'grep -q COMMENT "$1"' > %t.comment
; RUN: not inbounds reduce --test=sh --test-arg=%t.comment %s -o %t.ll 2>&1 | FileCheck %s --check-prefix=COMMENT
; COMMENT: does it depend on comments

; RUN: not inbounds reduce --test=%t.absent %s -o %t.ll 2>&1 | FileCheck %s --check-prefix=ABSENT
; ABSENT: cannot run

; RUN: not inbounds reduce --test=true %s -o %s 2>&1 | FileCheck %s --check-prefix=SAME
; SAME: the output is the input

; RUN: not inbounds reduce --test=true --delta-passes=magic %s -o %t.ll 2>&1 | FileCheck %s --check-prefix=STEP
; STEP: there is no step 'magic'

; RUN: not inbounds reduce --miscompile -O2 %s -o %t.ll 2>&1 | FileCheck %s --check-prefix=RIGHT
; RIGHT: no miscompile shows in this module
; RUN: not inbounds reduce --crash -O2 %s -o %t.ll 2>&1 | FileCheck %s --check-prefix=SOUND
; SOUND: nothing crashes on this module

; An interruption leaves the best module so far.
; RUN: echo 'grep -q mul "$1" || exit 1; grep -q "@g.* {" "$1" || grep -q "@g.* {" %t.ll || kill $PPID' > %t.kills
; RUN: sh -c 'inbounds reduce -j1 --test=sh --test-arg=%t.kills %s -o %t.ll; test $? -gt 128'
; RUN: opt -S %t.ll | FileCheck %s --check-prefix=KEPT
; KEPT: mul i8
; KEPT: declare i8 @g

define i8 @f(i8 %x) {
  %y = mul i8 %x, 3
  ret i8 %y
}

define i8 @g(i8 %x) {
  ret i8 %x
}
