; RUN: opt -O1 -print-pipeline-passes | FileCheck %s --check-prefix=QUICK --implicit-check-not=gvn
; RUN: opt -O2 -print-pipeline-passes | FileCheck %s --check-prefix=FAST --implicit-check-not=ipsccp
; RUN: opt -O3 -print-pipeline-passes | FileCheck %s --check-prefixes=FAST,THOROUGH
; RUN: opt -Os -print-pipeline-passes | FileCheck %s --check-prefix=THOROUGH --implicit-check-not=reassociate
; RUN: opt -Oz -print-pipeline-passes | FileCheck %s --check-prefix=THOROUGH --implicit-check-not=loop-rotate

; QUICK: inline{{.*}}licm
; THOROUGH-DAG: ipsccp
; THOROUGH-DAG: deadargelim
; FAST-DAG: gvn
