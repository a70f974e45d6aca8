; A phi must keep one value for all edges from one block, however many they are.
; RUN: opt -S --validate -passes=instcombine,verify %s | FileCheck %s

; CHECK: %result = phi i8 [ [[SAME:%[a-z]+]], %yes ], {{.*}}[ [[SAME]], %yes ], [ 0, %entry ]
define i8 @many_edges(i1 %c, i8 %x, i8 %y, i8 %tested) {
entry:
  %chosen = select i1 %c, i8 %x, i8 %y
  br i1 %c, label %yes, label %end
yes:
  switch i8 %tested, label %end [ i8 0, label %end i8 1, label %end i8 2, label %end i8 3, label %end i8 4, label %end i8 5, label %end i8 6, label %end i8 7, label %end i8 8, label %end i8 9, label %end i8 10, label %end i8 11, label %end i8 12, label %end i8 13, label %end i8 14, label %end i8 15, label %end i8 16, label %end ]
end:
  %result = phi i8 [ %chosen, %yes ], [ %chosen, %yes ], [ %chosen, %yes ], [ %chosen, %yes ], [ %chosen, %yes ], [ %chosen, %yes ], [ %chosen, %yes ], [ %chosen, %yes ], [ %chosen, %yes ], [ %chosen, %yes ], [ %chosen, %yes ], [ %chosen, %yes ], [ %chosen, %yes ], [ %chosen, %yes ], [ %chosen, %yes ], [ %chosen, %yes ], [ %chosen, %yes ], [ %chosen, %yes ], [ 0, %entry ]
  ret i8 %result
}
