; DEFINE: %{find} = inbounds search --format=lines %s --pattern

define i1 @wraps(ptr %p, ptr %other, i64 %i) {
  %end = getelementptr inbounds i8, ptr %p, i64 %i
  %plain = getelementptr i8, ptr %p, i64 %i
  %deep = getelementptr inbounds [4 x i8], ptr %p, i64 %i, i64 1
  %less = icmp ult ptr %end, %p
  %greater = icmp ugt ptr %p, %end
  %no.flag = icmp ult ptr %plain, %p
  %no.same = icmp ult ptr %end, %other
  %no.order = icmp ult ptr %p, %end
  %two.indices = icmp ult ptr %deep, %p
  %is.null = icmp eq ptr null, %p
  ret i1 %less
}
; RUN: %{find} 'icmp ult (getelementptr inbounds p, i), p' | FileCheck %s --check-prefix=WRAPS --implicit-check-not=icmp
; WRAPS: pattern.ll:7:  %less = icmp
; WRAPS: pattern.ll:8:  %greater = icmp
; RUN: %{find} 'icmp ult (getelementptr inbounds p, ...), p' | count 3
; RUN: %{find} 'icmp EQ _, null' | count 1
; RUN: %{find} 'p == 0' | count 1

; Bitcode has functions in place of line numbers.
; RUN: llvm-as %s -o %t.bc
; RUN: inbounds search --pattern 'icmp ult (getelementptr inbounds p, i), p' %t.bc | FileCheck %s --check-prefix=BITCODE
; BITCODE: Lines Matching icmp ult (getelementptr inbounds p, i), p
; BITCODE-NEXT: @wraps %less = icmp ult ptr %end, %p
; BITCODE-NEXT: @wraps %greater =

define <2 x i8> @shifts(<2 x i8> %v, i64 %x, i1 %c) {
  %up = shl <2 x i8> %v, splat (i8 3)
  %down = lshr <2 x i8> %up, <i8 3, i8 3>
  %sign = lshr <2 x i8> %up, splat (i8 7)
  %low = and i64 4294967295, %x
  %bit = and i64 %x, 16
  %small = udiv i64 %low, 3
  %any = udiv i64 %x, 3
  %flip = xor i1 %c, true
  %not = xor i64 %x, -1
  ret <2 x i8> %down
}
; RUN: %{find} 'lshr (shl x, C), C' | FileCheck %s --check-prefix=DOWN --implicit-check-not=lshr
; DOWN: %down = lshr
; RUN: %{find} 'x >>u width - 1' | FileCheck %s --check-prefix=SIGN --implicit-check-not=lshr
; SIGN: %sign = lshr
; RUN: not %{find} 'lshr (shl x, C)!, D'
; RUN: %{find} 'and x, C' | count 2
; RUN: %{find} 'x & 4294967295' | count 1
; RUN: %{find} 'and x, C if pow2(C) && (cttz C) == 4 && width(x) == 64' | FileCheck %s --check-prefix=BIT --implicit-check-not=and
; BIT: %bit = and
; RUN: %{find} 'udiv x, C if x >=s 0' | FileCheck %s --check-prefix=SMALL --implicit-check-not=udiv
; SMALL: %small = udiv
; RUN: %{find} '~x' | count 2
; RUN: %{find} 'xor x, true' | count 1
; RUN: %{find} '{udiv|lshr} _, C' | count 4

declare ptr @malloc(i64)
define void @0(ptr %p, i1 %c) {
entry:
  %new = call ptr @malloc(i64 8)
  call void @llvm.memset.p0.i64(ptr %new, i8 0, i64 8, i1 false)
  br i1 %c, label %loop,
            label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %old = load i32, ptr %p
  store i32 %old, ptr %p
  br label %loop
done:
  ret void
dead:
  %self = add i32 %self, 1
  unreachable
}
; RUN: %{find} 'call @llvm.memset, (call @malloc, n), 0, n, ...' | count 1
; RUN: not %{find} 'call @mall, ...'
; RUN: %{find} 'store (load p), p' | count 1
; RUN: %{find} 'i@(phi 0, _) + 1' | count 1
; RUN: %{find} 'br c, _, _' | count 1
; RUN: not %{find} 'add x, C if pow2(x)'
; RUN: not %{find} 'store x, p if p + 1 == p && pow2(p)'
; RUN: inbounds search --format=json --pattern unreachable %s | FileCheck %s --check-prefix=JSON
; JSON: "function":"0","line":74,

; In a folder, files that are not valid IR are counted. One that is named is an error.
; RUN: rm -rf %t.d && mkdir %t.d && cp %t.bc %t.d/good.bc
; RUN: echo 'define void @f() { unreachable unreachable, }' > %t.d/bad.ll
; RUN: inbounds search --pattern unreachable %t.d 2>&1 | FileCheck %s --check-prefix=FOLDER
; FOLDER: @0 unreachable
; FOLDER: note: files left out as not valid IR: 1
; RUN: not inbounds search --pattern unreachable %t.d/bad.ll 2>&1 | FileCheck %s --check-prefix=BAD
; BAD: bad.ll:1:{{[0-9]+}}: error:

; RUN: not %{find} 'store load p, q' 2>&1 | FileCheck %s --check-prefix=NESTED
; NESTED: error: in the pattern, column 7: as an operand, `load` needs parentheses
; RUN: not %{find} '%%r = add nsw i32 %%n, 1' 2>&1 | FileCheck %s --check-prefix=SIGIL
; SIGIL: column 1: a pattern names its values without `%`; did you mean `add nsw x, 1`?
; RUN: not %{find} 'lshr (shll x, C), C' 2>&1 | FileCheck %s --check-prefix=TYPO
; TYPO: column 7: `shll` is unknown here{{.*}} did you mean `lshr (shl x, C), C`?
; RUN: not %{find} 'x' 2>&1 | FileCheck %s --check-prefix=BARE
; BARE: a pattern must be an instruction
; RUN: not %{find} 'and (fcmp P x, y), (icmp P a, b)' 2>&1 | FileCheck %s --check-prefix=MIXED
; MIXED: `P` cannot be of both
; RUN: not %{find} '~x if invertible(x)' 2>&1 | FileCheck %s --check-prefix=GUARD
; GUARD: a guard can use only
; RUN: not %{find} 'i@(phi 0, i + 1)' 2>&1 | FileCheck %s --check-prefix=CYCLE
; CYCLE: `i` cannot be used within what it names
; RUN: not %{find} 'x & C if ctpop(C) == 1' 2>&1 | FileCheck %s --check-prefix=CALL
; CALL: write `(ctpop x)`
; RUN: not %{find} 'add i32 x, 1' 2>&1 | FileCheck %s --check-prefix=TYPE
; TYPE: a pattern has no types

; RUN: %{find} phi | count 1
; RUN: %{find} 'x & 0xffffffff' | count 1

; The line is found though numbers have gaps, and though the upgrade drops a call.
; RUN: %{find} 'ret 77' | FileCheck %s --check-prefix=GAP
; GAP: pattern.ll:[[#@LINE+3]]:  ret i8 77
define i8 @5(ptr %p) {
  call void @llvm.lifetime.start.p0(i64 1, ptr %p)
  ret i8 77
}
declare void @llvm.lifetime.start.p0(i64, ptr)
