; RUN: sum=0; for n in 1 2 3; do sum=$((sum + n)); done
; RUN: test "$sum" = 6
