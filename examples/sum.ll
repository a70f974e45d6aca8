; What a simple front end makes of
;
;   int sum(const int *a, long n) { int total = 0; for (long i = 0; i < n; i++) total += a[i]; return total; }

target triple = "x86_64-unknown-linux-gnu"

define i32 @sum(ptr %a, i64 %n) {
entry:
  br label %test

test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %total = phi i32 [ 0, %entry ], [ %more, %body ]
  %goes.on = icmp slt i64 %i, %n
  br i1 %goes.on, label %body, label %done

body:
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %element = load i32, ptr %at
  %more = add nsw i32 %total, %element
  %next = add nsw i64 %i, 1
  br label %test

done:
  ret i32 %total
}
