; RUN: opt -S -passes='inline' %s | inbounds run -
; RUN: opt -S -O2 %s | inbounds run -
; The fault to avoid: a call that passes a 256-bit vector inside a struct is inlined from a
; function without AVX into one with it. The caller then uses one ymm register
; where the callee expects two xmm registers. Needs a processor with AVX.
target triple = "x86_64-unknown-linux-gnu"

define i32 @weigh({ <8 x i32>, i32 } %parcel) noinline #0 {
  %lanes = extractvalue { <8 x i32>, i32 } %parcel, 0
  %extra = extractvalue { <8 x i32>, i32 } %parcel, 1
  %lane = extractelement <8 x i32> %lanes, i32 6
  %sum = add i32 %lane, %extra
  ret i32 %sum
}

define internal i32 @send(ptr %from) #0 {
  %lanes = load <8 x i32>, ptr %from
  %parcel = insertvalue { <8 x i32>, i32 } { <8 x i32> zeroinitializer, i32 5 }, <8 x i32> %lanes, 0
  %sum = call i32 @weigh({ <8 x i32>, i32 } %parcel)
  ret i32 %sum
}

@lanes = global <8 x i32> <i32 100, i32 200, i32 300, i32 400, i32 500, i32 600, i32 700, i32 800>

define i32 @main() #1 {
  %sum = call i32 @send(ptr @lanes)
  %wrong = icmp ne i32 %sum, 705
  %rc = zext i1 %wrong to i32
  ret i32 %rc
}

attributes #0 = { "target-cpu"="x86-64" "target-features"="+sse2" }
attributes #1 = { "target-cpu"="x86-64" "target-features"="+avx,+sse2" }
