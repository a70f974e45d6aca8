; A text with typed pointers comes back with the types and the casts that it had, in the oldest dialect that has its syntax.
; RUN: opt -S %s | FileCheck %s --match-full-lines
; RUN: opt -S --dialect=16 %s | FileCheck %s --match-full-lines
; RUN: opt -S --dialect=11 %s | FileCheck %s --check-prefix=OLDER
; RUN: opt -S --dialect=17 %s | FileCheck %s --check-prefix=OPAQUE

; CHECK: %list = type { %list*, %unseen addrspace(2)* }
; CHECK: @table = global [2 x i8*] [i8* bitcast (void (%list*, i64*)* @f to i8*), i8* getelementptr inbounds ([2 x i8], [2 x i8]* @name, i64 0, i64 0)]
%list = type { %list*, %unseen addrspace(2)* }
%unseen = type opaque
@name = constant [2 x i8] c"a\00"
@table = global [2 x i8*] [i8* bitcast (void (%list*, i64*)* @f to i8*), i8* getelementptr inbounds ([2 x i8], [2 x i8]* @name, i64 0, i64 0)]

; CHECK: declare void @llvm.lifetime.start.p0i8(i64, i8* nocapture) #{{[0-9]+}}
declare void @llvm.lifetime.start.p0i8(i64, i8* nocapture)
declare void @any(...) argmemonly readonly

; CHECK: define void @f(%list* sret(%list) %out, i64* nocapture %unused) {
; CHECK-NEXT: %slot = alloca %list*, align 8
; CHECK-NEXT: %bytes = bitcast %list** %slot to i8*
; CHECK-NEXT: call void @llvm.lifetime.start.p0i8(i64 8, i8* %bytes)
; CHECK-NEXT: store %list* null, %list** %slot, align 8
; CHECK-NEXT: call void (...) @any(float* null, i16* inttoptr (i64 4 to i16*))
; CHECK-NEXT: ret void
; CHECK: attributes #{{[0-9]+}} = { {{argmemonly readonly|memory\(argmem: read\)}} }
; OLDER: define void @f(%list* sret %out, i64* nocapture %unused)
; OPAQUE: define void @f(ptr sret(%list) %out, ptr nocapture %unused)
; OPAQUE: call void @llvm.lifetime.start.p0(i64 8, ptr %slot)
define void @f(%list* sret(%list) %out, i64* nocapture %unused) {
  %slot = alloca %list*, align 8
  %bytes = bitcast %list** %slot to i8*
  call void @llvm.lifetime.start.p0i8(i64 8, i8* %bytes)
  store %list* null, %list** %slot, align 8
  call void (...) @any(float* null, i16* inttoptr (i64 4 to i16*))
  ret void
}
