; Each kind of undefined behavior stops the program with its reason. The number of arguments picks the case.
; DEFINE: %{run} = not inbounds run %s --
; RUN: %{run} 2>&1 | FileCheck %s --check-prefix=TRACE
; RUN: %{run} a 2>&1 | FileCheck %s -DWHY="the value that is branched on is poison"
; RUN: %{run} a b 2>&1 | FileCheck %s -DWHY="the value that is branched on is undef"
; RUN: %{run} a b c 2>&1 | FileCheck %s -DWHY="read of 4 bytes at offset 6 of a stack object of 8 bytes"
; RUN: %{run} a b c d 2>&1 | FileCheck %s -DWHY="read of memory that is no longer allocated"
; RUN: %{run} a b c d e 2>&1 | FileCheck %s -DWHY="memory is freed twice"
; RUN: %{run} a b c d e f 2>&1 | FileCheck %s -DWHY="write to a constant"
; RUN: %{run} a b c d e f g 2>&1 | FileCheck %s -DWHY="write to a stack object outside its lifetime"
; RUN: %{run} a b c d e f g h 2>&1 | FileCheck %s -DWHY="the pointer is not aligned to 4 bytes"
; RUN: %{run} a b c d e f g h i 2>&1 | FileCheck %s -DWHY="a value that is 'noundef' is poison"
; RUN: %{run} a b c d e f g h i j 2>&1 | FileCheck %s -DWHY="write through a parameter whose attributes forbid it"
; RUN: %{run} a b c d e f g h i j k 2>&1 | FileCheck %s -DWHY="write that the function's 'memory' attribute forbids"
; RUN: %{run} a b c d e f g h i j k l 2>&1 | FileCheck %s -DWHY="of a stack object of 8 bytes"
; RUN: %{run} a b c d e f g h i j k l m 2>&1 | FileCheck %s -DWHY="the pointer is poison"
; RUN: %{run} a b c d e f g h i j k l m n 2>&1 | FileCheck %s -DWHY="read of memory that is no longer allocated"
; RUN: %{run} a b c d e f g h i j k l m n o 2>&1 | FileCheck %s -DWHY="a value that is '!noundef' is poison"
; RUN: %{run} a b c d e f g h i j k l m n o p 2>&1 | FileCheck %s -DWHY="the source and the destination overlap"

; CHECK: inbounds run: undefined behavior: {{.*}}[[WHY]]

; TRACE:      inbounds run: undefined behavior: division by zero
; TRACE-NEXT:   in @divide, block %entry: %quotient = udiv i32 1, %x
; TRACE-NEXT:   in @main, block %division: %q = call i32 @divide(i32 0)

@seven = constant i32 7
@variable = global i32 0

declare ptr @malloc(i64)
declare void @free(ptr)

define i32 @divide(i32 %x) {
entry:
  %quotient = udiv i32 1, %x
  ret i32 %quotient
}

define void @small(i32 noundef range(i32 0, 4) %x) {
  ret void
}

define void @reads(ptr readonly %p) {
  store i8 0, ptr %p
  ret void
}

define void @stays_in_arguments(ptr %p) memory(argmem: readwrite) {
  store i8 0, ptr %p
  store i8 0, ptr @variable
  ret void
}

define ptr @dangling() {
  %local = alloca i32
  ret ptr %local
}

define i32 @main(i32 %count, ptr %words) {
  %slot = alloca i64, align 8
  %scoped = alloca i32
  %heap = call ptr @malloc(i64 4)
  %inside = getelementptr inbounds i8, ptr %slot, i64 2
  switch i32 %count, label %division [
    i32 2, label %overflow       i32 3, label %uninitialized  i32 4, label %bounds     i32 5, label %freed
    i32 6, label %freed_twice    i32 7, label %constant       i32 8, label %lifetime   i32 9, label %alignment
    i32 10, label %range         i32 11, label %readonly      i32 12, label %effects   i32 13, label %provenance
    i32 14, label %not_inbounds  i32 15, label %returned      i32 16, label %metadata  i32 17, label %overlap
  ]
division:
  %q = call i32 @divide(i32 0)
  br label %end
overflow:
  %wrapped = add nsw i32 2147483647, %count
  switch i32 %wrapped, label %end []
uninitialized:
  %garbage = load i32, ptr %slot
  switch i32 %garbage, label %end []
bounds:
  %late = getelementptr inbounds i8, ptr %slot, i64 6
  load i32, ptr %late, align 1
  br label %end
freed:
  call void @free(ptr %heap)
  load i32, ptr %heap
  br label %end
freed_twice:
  call void @free(ptr %heap)
  call void @free(ptr %heap)
  br label %end
constant:
  store i32 0, ptr @seven
  br label %end
lifetime:
  call void @llvm.lifetime.start.p0(ptr %scoped)
  call void @llvm.lifetime.end.p0(ptr %scoped)
  store i32 0, ptr %scoped
  br label %end
alignment:
  store i32 0, ptr %inside, align 4
  br label %end
range:
  call void @small(i32 4)
  br label %end
readonly:
  call void @reads(ptr %slot)
  br label %end
effects:
  call void @stays_in_arguments(ptr %slot)
  br label %end
provenance:
  %from = ptrtoint ptr %slot to i64
  %to = ptrtoint ptr %heap to i64
  %distance = sub i64 %to, %from
  %forged = getelementptr i8, ptr %slot, i64 %distance
  store i8 0, ptr %forged
  br label %end
not_inbounds:
  %back = getelementptr inbounds [9 x i8], ptr %slot, i64 1, i64 -9
  store i8 0, ptr %back
  br label %end
returned:
  %gone = call ptr @dangling()
  load i32, ptr %gone
  br label %end
metadata:
  load i32, ptr @seven, !range !{i32 0, i32 7}, !noundef !{}
  br label %end
overlap:
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %inside, i64 4, i1 false)
  br label %end
end:
  ret i32 0
}
