; RUN: opt -passes='sroa,dce,simplifycfg,cgscc(inline),globaldce' -S %s -o %t.ll --report=%t.html
; RUN: FileCheck %s --implicit-check-not='<script' --implicit-check-not=http: < %t.html
; CHECK: <code>@pick</code>
; CHECK-SAME: <b>sroa</b> <span class="faint">+2 −5</span>
; CHECK-SAME: <div class="removed">-   %slot = alloca i32
; CHECK-SAME: <div class="added">+   {{[^<]*}} = phi i32
; CHECK-SAME: No change: dce
; CHECK-SAME: <b>simplifycfg</b>
; CHECK-SAME: The control flow after it
; CHECK-SAME: its body was removed by <b>inline</b>, after which nothing called it
; CHECK-SAME: <code>@&quot;&lt;script&gt;&quot;</code>
; CHECK-SAME: <b>inline</b>
; CHECK-SAME: The resulting IR
; CHECK-SAME: Machine code
; CHECK: Control flow after</h2><div class="graph"><svg

; RUN: opt -passes=internalize,globaldce -disable-output %s --report=- | FileCheck %s --check-prefix=DEAD
; DEAD: its body was removed by <b>globaldce</b>.
; Watching changes nothing.
; RUN: opt -passes='sroa,dce,simplifycfg,cgscc(inline),globaldce' -S %s | diff - %t.ll

; RUN: opt -O2 -disable-output %s --report=- -filter-print-funcs='<script>' | FileCheck %s --check-prefix=ONE
; ONE-NOT: <code>@pick
; ONE: <details class="function" open>
; ONE-NOT: <details class="function"
; RUN: opt -passes=sroa,globaldce -disable-output %s -print-after=sroa,globaldce -filter-print-funcs=pick 2>&1 \
; RUN:   | FileCheck %s --check-prefix=PRINT --implicit-check-not=script
; PRINT-COUNT-2: define internal i32 @pick
; RUN: not opt -O2 -disable-output %s --report=%t.html -filter-print-funcs=pik 2>&1 | FileCheck %s --check-prefix=TYPO
; TYPO: error: -filter-print-funcs names @pik, which the module does not define

define internal i32 @pick(i1 %c) {
entry:
  %slot = alloca i32
  store i32 1, ptr %slot
  br i1 %c, label %set, label %done
set:
  store i32 2, ptr %slot
  br label %done
done:
  %v = load i32, ptr %slot
  ret i32 %v
}

define i32 @"<script>"(i1 %c) {
  %v = call i32 @pick(i1 %c)
  ret i32 %v
}
