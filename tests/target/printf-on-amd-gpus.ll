; The code generator for AMD GPUs lowers printf, and needs each format to be a constant.
; RUN: opt -S -O2 -mtriple=amdgcn-amd-amdhsa %s | FileCheck %s --check-prefix=APART
; RUN: opt -S -O2 -mtriple=x86_64-unknown-linux-gnu %s | FileCheck %s --check-prefix=MERGED

; APART-DAG: call {{.*}}@printf(ptr {{.*}}@decimal,
; APART-DAG: call {{.*}}@printf(ptr {{.*}}@hex,
; MERGED: call {{.*}}@printf(ptr {{.*}}%
; MERGED-NOT: call

@decimal = constant [3 x i8] c"%d\00"
@hex = constant [3 x i8] c"%x\00"

declare i32 @printf(ptr, ...)

define void @show(i1 %c, i32 %n) {
  br i1 %c, label %a, label %b
a:
  call i32 (ptr, ...) @printf(ptr @decimal, i32 %n)
  br label %join
b:
  call i32 (ptr, ...) @printf(ptr @hex, i32 %n)
  br label %join
join:
  ret void
}
