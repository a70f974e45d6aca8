; RUN: env | FileCheck %s --implicit-check-not=NOT_PASSED_ON
; CHECK: GREETING=hello
; RUN: echo %twice(ab) %t | FileCheck %s --check-prefix=PLACE
; PLACE: ab-ab {{.*}}/test/basic/Output/environment.ll.tmp
; RUN: ls ../lit.site.cfg.py
