; RUN: echo "<&>" && false | true
; RUN: echo unreached
