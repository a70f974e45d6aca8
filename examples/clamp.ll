; What a simple front end makes of
;
;   struct Range { int low, high; };
;   static int clamp(int x, struct Range *r) { return x < r->low ? r->low : x > r->high ? r->high : x; }
;   int to_byte(int x) { struct Range bytes = {0, 255}; return clamp(x, &bytes); }

%Range = type { i32, i32 }

define internal i32 @clamp(i32 %x, ptr %range) {
entry:
  %result = alloca i32
  %low = load i32, ptr %range
  %too.small = icmp slt i32 %x, %low
  br i1 %too.small, label %use.low, label %check.high

use.low:
  store i32 %low, ptr %result
  br label %done

check.high:
  %high.field = getelementptr inbounds %Range, ptr %range, i32 0, i32 1
  %high = load i32, ptr %high.field
  %too.large = icmp sgt i32 %x, %high
  br i1 %too.large, label %use.high, label %use.x

use.high:
  store i32 %high, ptr %result
  br label %done

use.x:
  store i32 %x, ptr %result
  br label %done

done:
  %clamped = load i32, ptr %result
  ret i32 %clamped
}

define i32 @to_byte(i32 %x) {
entry:
  %bytes = alloca %Range
  store %Range { i32 0, i32 255 }, ptr %bytes
  %byte = call i32 @clamp(i32 %x, ptr %bytes)
  ret i32 %byte
}
