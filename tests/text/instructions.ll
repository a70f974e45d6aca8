; Every instruction, with its flags, is read and printed in LLVM's spelling.
; RUN: opt -S < %s | FileCheck --match-full-lines --strict-whitespace %s

%pair = type { i32, [2 x ptr] }
declare i32 @personality(...)
declare i32 @callee(i32, ptr)
declare i32 @variadic(ptr, ...)

define i32 @integers(i32 %a, i32 %b, i8, <2 x i32> %v) {
  %add = add nsw nuw i32 %a, -1
  %sub = sub nsw i32 %add, %b
  %mul = mul nuw i32 %sub, 134217728
  %div = udiv exact i32 %mul, 3
  %rem = srem i32 %div, %b
  %shl = shl nuw i32 %rem, 2
  %shr = ashr exact i32 %shl, 1
  %or = or disjoint i32 %shr, 1
  %"needs quotes" = xor <2 x i32> %v, <i32 1, i32 1>
  %narrow = trunc nuw nsw i32 %or to i8
  %wide = zext nneg i8 %0 to i128
  %less = icmp samesign ult i128 %wide, 170141183460469231731687303715884105727
  %pick = select i1 %less, i32 %a, i32 %b
  %frozen = freeze i32 %pick
  ret i32 %frozen
}

define float @floats(float %x, double %y) {
  %sum = fadd fast float %x, 1.5
  %product = fmul nnan reassoc contract float %sum, 0x3FB99999A0000000
  %negated = fneg nsz float %product
  %wide = fpext ninf float %negated to double
  %order = fcmp afn ole double %wide, %y
  %whole = fptosi double %y to i16
  %back = uitofp nneg i16 %whole to float
  %pick = select arcp i1 %order, float %back, float %x
  ret float %pick
}

define void @aggregates(<4 x i8> %v, <vscale x 2 x i8> %s, %pair %p) {
  %lane = extractelement <4 x i8> %v, i64 1
  %with = insertelement <4 x i8> %v, i8 %lane, i32 0
  %mixed = shufflevector <4 x i8> %with, <4 x i8> poison, <2 x i32> <i32 7, i32 undef>
  %spread = shufflevector <vscale x 2 x i8> %s, <vscale x 2 x i8> poison, <vscale x 4 x i32> zeroinitializer
  %member = extractvalue %pair %p, 1, 0
  %changed = insertvalue %pair %p, ptr %member, 1, 1
  ret void
}

define void @memory(ptr %p, i64 %n, <2 x i64> %offsets) {
  %one = alloca %pair
  %many = alloca i8, i64 %n, align 16, addrspace(5)
  %field = getelementptr inbounds nuw %pair, ptr %one, i64 0, i32 1, i64 %n
  %each = getelementptr nusw i8, ptr %p, <2 x i64> %offsets
  %plain = load i16, ptr %field
  %shared = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4
  store volatile i16 %plain, ptr %p, align 1
  store atomic i32 %shared, ptr %p release, align 8
  %swapped = cmpxchg weak ptr %p, i32 0, i32 %shared acq_rel monotonic
  %old = atomicrmw volatile fmaximum ptr %p, double 1.0 syncscope("singlethread") seq_cst
  fence acquire
  %next = va_arg ptr %p, i32
  ret void
}

define i32 @branches(i32 %x, i1 %c) {
  br i1 %c, label %loop, label %2
loop:
  %i = phi i32 [ 0, %0 ], [ %1, %loop ]
  %1 = add i32 %i, 1
  switch i32 %1, label %loop [ i32 5, label %2 i32 -6, label %a.block.whose.name.reaches.past.the.column.of.comments ]
2:
  indirectbr ptr blockaddress(@branches, %3), [label %3]
3:
  ret i32 %x
a.block.whose.name.reaches.past.the.column.of.comments:
  unreachable
orphan:
  unreachable
}

define i32 @calls(ptr %p, ...) personality ptr @personality {
  %a = notail call fastcc noundef range(i32 0, 10) i32 @callee(i32 signext 1, ptr align 8 byval(%pair) %p) nounwind [ "deopt"(i32 1, ptr %p), "empty"() ]
  %b = call i32 asm sideeffect inteldialect "mov $0,\091", "=r"()
  callbr void asm "", "!i"() to label %try [label %done]
try:
  %c = invoke i32 (ptr, ...) @variadic(ptr %p, double 2.0) to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr null filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught
done:
  %d = musttail call i32 (ptr, ...) @variadic(ptr %p, ...)
  ret i32 %d
}

define void @funclets() personality ptr @personality {
  invoke void @funclets() to label %done unwind label %dispatch
dispatch:
  %choice = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %catch = catchpad within %choice [ptr null, i32 64]
  catchret from %catch to label %done
cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
done:
  ret void
}

define <2 x i8> @mask_of_equal_lanes(<2 x i8> %v) {
  %last = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> splat (i32 1)
  ret <2 x i8> %last
}
declare void @llvm.no.such.thing()

define ptr addrspace(1) @relocation(ptr addrspace(1) %base, ptr addrspace(1) %inner) gc "statepoint-example" {
  %point = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @funclets, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %base, ptr addrspace(1) %inner) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %point, i32 0, i32 1)
  ret ptr addrspace(1) %moved
}

; CHECK:source_filename = "<stdin>"
; CHECK-EMPTY:
; CHECK-NEXT:%pair = type { i32, [2 x ptr] }
; CHECK-EMPTY:
; CHECK-NEXT:declare i32 @personality(...)
; CHECK-EMPTY:
; CHECK-NEXT:declare i32 @callee(i32, ptr)
; CHECK-EMPTY:
; CHECK-NEXT:declare i32 @variadic(ptr, ...)
; CHECK-EMPTY:
; CHECK-NEXT:define i32 @integers(i32 %a, i32 %b, i8 %0, <2 x i32> %v) {
; CHECK-NEXT:  %add = add nuw nsw i32 %a, -1
; CHECK-NEXT:  %sub = sub nsw i32 %add, %b
; CHECK-NEXT:  %mul = mul nuw i32 %sub, 134217728
; CHECK-NEXT:  %div = udiv exact i32 %mul, 3
; CHECK-NEXT:  %rem = srem i32 %div, %b
; CHECK-NEXT:  %shl = shl nuw i32 %rem, 2
; CHECK-NEXT:  %shr = ashr exact i32 %shl, 1
; CHECK-NEXT:  %or = or disjoint i32 %shr, 1
; CHECK-NEXT:  %"needs quotes" = xor <2 x i32> %v, splat (i32 1)
; CHECK-NEXT:  %narrow = trunc nuw nsw i32 %or to i8
; CHECK-NEXT:  %wide = zext nneg i8 %0 to i128
; CHECK-NEXT:  %less = icmp samesign ult i128 %wide, 170141183460469231731687303715884105727
; CHECK-NEXT:  %pick = select i1 %less, i32 %a, i32 %b
; CHECK-NEXT:  %frozen = freeze i32 %pick
; CHECK-NEXT:  ret i32 %frozen
; CHECK-NEXT:}
; CHECK-EMPTY:
; CHECK-NEXT:define float @floats(float %x, double %y) {
; CHECK-NEXT:  %sum = fadd fast float %x, 1.500000e+00
; CHECK-NEXT:  %product = fmul reassoc nnan contract float %sum, 0x3FB99999A0000000
; CHECK-NEXT:  %negated = fneg nsz float %product
; CHECK-NEXT:  %wide = fpext ninf float %negated to double
; CHECK-NEXT:  %order = fcmp afn ole double %wide, %y
; CHECK-NEXT:  %whole = fptosi double %y to i16
; CHECK-NEXT:  %back = uitofp nneg i16 %whole to float
; CHECK-NEXT:  %pick = select arcp i1 %order, float %back, float %x
; CHECK-NEXT:  ret float %pick
; CHECK-NEXT:}
; CHECK-EMPTY:
; CHECK-NEXT:define void @aggregates(<4 x i8> %v, <vscale x 2 x i8> %s, %pair %p) {
; CHECK-NEXT:  %lane = extractelement <4 x i8> %v, i64 1
; CHECK-NEXT:  %with = insertelement <4 x i8> %v, i8 %lane, i32 0
; CHECK-NEXT:  %mixed = shufflevector <4 x i8> %with, <4 x i8> poison, <2 x i32> <i32 7, i32 poison>
; CHECK-NEXT:  %spread = shufflevector <vscale x 2 x i8> %s, <vscale x 2 x i8> poison, <vscale x 4 x i32> zeroinitializer
; CHECK-NEXT:  %member = extractvalue %pair %p, 1, 0
; CHECK-NEXT:  %changed = insertvalue %pair %p, ptr %member, 1, 1
; CHECK-NEXT:  ret void
; CHECK-NEXT:}
; CHECK-EMPTY:
; CHECK-NEXT:define void @memory(ptr %p, i64 %n, <2 x i64> %offsets) {
; CHECK-NEXT:  %one = alloca %pair, align 8
; CHECK-NEXT:  %many = alloca i8, i64 %n, align 16, addrspace(5)
; CHECK-NEXT:  %field = getelementptr inbounds nuw %pair, ptr %one, i64 0, i32 1, i64 %n
; CHECK-NEXT:  %each = getelementptr nusw i8, ptr %p, <2 x i64> %offsets
; CHECK-NEXT:  %plain = load i16, ptr %field, align 2
; CHECK-NEXT:  %shared = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4
; CHECK-NEXT:  store volatile i16 %plain, ptr %p, align 1
; CHECK-NEXT:  store atomic i32 %shared, ptr %p release, align 8
; CHECK-NEXT:  %swapped = cmpxchg weak ptr %p, i32 0, i32 %shared acq_rel monotonic, align 4
; CHECK-NEXT:  %old = atomicrmw volatile fmaximum ptr %p, double 1.000000e+00 syncscope("singlethread") seq_cst, align 8
; CHECK-NEXT:  fence acquire
; CHECK-NEXT:  %next = va_arg ptr %p, i32
; CHECK-NEXT:  ret void
; CHECK-NEXT:}
; CHECK-EMPTY:
; CHECK-NEXT:define i32 @branches(i32 %x, i1 %c) {
; CHECK-NEXT:  br i1 %c, label %loop, label %2
; CHECK-EMPTY:
; CHECK-NEXT:loop:                                             ; preds = %loop, %0
; CHECK-NEXT:  %i = phi i32 [ 0, %0 ], [ %1, %loop ]
; CHECK-NEXT:  %1 = add i32 %i, 1
; CHECK-NEXT:  switch i32 %1, label %loop [
; CHECK-NEXT:    i32 5, label %2
; CHECK-NEXT:    i32 -6, label %a.block.whose.name.reaches.past.the.column.of.comments
; CHECK-NEXT:  ]
; CHECK-EMPTY:
; CHECK-NEXT:2:                                                ; preds = %loop, %0
; CHECK-NEXT:  indirectbr ptr blockaddress(@branches, %3), [label %3]
; CHECK-EMPTY:
; CHECK-NEXT:3:                                                ; preds = %2
; CHECK-NEXT:  ret i32 %x
; CHECK-EMPTY:
; CHECK-NEXT:a.block.whose.name.reaches.past.the.column.of.comments: ; preds = %loop
; CHECK-NEXT:  unreachable
; CHECK-EMPTY:
; CHECK-NEXT:orphan:                                           ; No predecessors!
; CHECK-NEXT:  unreachable
; CHECK-NEXT:}
; CHECK-EMPTY:
; CHECK-NEXT:define i32 @calls(ptr %p, ...) personality ptr @personality {
; CHECK-NEXT:  %a = notail call fastcc noundef range(i32 0, 10) i32 @callee(i32 signext 1, ptr byval(%pair) align 8 %p) #1 [ "deopt"(i32 1, ptr %p), "empty"() ]
; CHECK-NEXT:  %b = call i32 asm sideeffect inteldialect "mov $0,\091", "=r"()
; CHECK-NEXT:  callbr void asm "", "!i"()
; CHECK-NEXT:          to label %try [label %done]
; CHECK-EMPTY:
; CHECK-NEXT:try:                                              ; preds = %0
; CHECK-NEXT:  %c = invoke i32 (ptr, ...) @variadic(ptr %p, double 2.000000e+00)
; CHECK-NEXT:          to label %done unwind label %pad
; CHECK-EMPTY:
; CHECK-NEXT:pad:                                              ; preds = %try
; CHECK-NEXT:  %caught = landingpad { ptr, i32 }
; CHECK-NEXT:          cleanup
; CHECK-NEXT:          catch ptr null
; CHECK-NEXT:          filter [0 x ptr] zeroinitializer
; CHECK-NEXT:  resume { ptr, i32 } %caught
; CHECK-EMPTY:
; CHECK-NEXT:done:                                             ; preds = %try, %0
; CHECK-NEXT:  %d = musttail call i32 (ptr, ...) @variadic(ptr %p, ...)
; CHECK-NEXT:  ret i32 %d
; CHECK-NEXT:}
; CHECK-EMPTY:
; CHECK-NEXT:define void @funclets() personality ptr @personality {
; CHECK-NEXT:  invoke void @funclets()
; CHECK-NEXT:          to label %done unwind label %dispatch
; CHECK-EMPTY:
; CHECK-NEXT:dispatch:                                         ; preds = %0
; CHECK-NEXT:  %choice = catchswitch within none [label %handler] unwind label %cleanup
; CHECK-EMPTY:
; CHECK-NEXT:handler:                                          ; preds = %dispatch
; CHECK-NEXT:  %catch = catchpad within %choice [ptr null, i32 64]
; CHECK-NEXT:  catchret from %catch to label %done
; CHECK-EMPTY:
; CHECK-NEXT:cleanup:                                          ; preds = %dispatch
; CHECK-NEXT:  %pad = cleanuppad within none []
; CHECK-NEXT:  cleanupret from %pad unwind to caller
; CHECK-EMPTY:
; CHECK-NEXT:done:                                             ; preds = %handler, %0
; CHECK-NEXT:  ret void
; CHECK-NEXT:}
; CHECK-EMPTY:
; CHECK-NEXT:define <2 x i8> @mask_of_equal_lanes(<2 x i8> %v) {
; CHECK-NEXT:  %last = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 1>
; CHECK-NEXT:  ret <2 x i8> %last
; CHECK-NEXT:}
; CHECK-EMPTY:
; CHECK-NEXT:; Unknown intrinsic
; CHECK-NEXT:declare void @llvm.no.such.thing()
; CHECK-EMPTY:
; CHECK-NEXT:define ptr addrspace(1) @relocation(ptr addrspace(1) %base, ptr addrspace(1) %inner) gc "statepoint-example" {
; CHECK-NEXT:  %point = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @funclets, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %base, ptr addrspace(1) %inner) ]
; CHECK-NEXT:  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %point, i32 0, i32 1) ; (%base, %inner)
; CHECK-NEXT:  ret ptr addrspace(1) %moved
; CHECK-NEXT:}
; CHECK-EMPTY:
; CHECK-NEXT:; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
; CHECK-NEXT:declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32 immarg, i32 immarg) #0
; CHECK-EMPTY:
; CHECK-NEXT:declare token @llvm.experimental.gc.statepoint.p0(i64 immarg, i32 immarg, ptr, i32 immarg, i32 immarg, ...)
; CHECK-EMPTY:
; CHECK-NEXT:attributes #0 = { nocallback nofree nosync nounwind willreturn memory(none) }
; CHECK-NEXT:attributes #1 = { nounwind }
; CHECK-NOT:{{.}}
