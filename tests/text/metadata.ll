; Equal nodes become one, cycles stay, and what nothing reaches is not printed.
; RUN: opt -S < %s | FileCheck --match-full-lines --strict-whitespace %s

@g = global i8 0
!equal = !{!1, !2, !3, !4}
!cycles = !{!5, !7, !8}
!name\20with\20spaces = !{!4000000000}
!equal = !{!9}
!1 = !{!3, !"text"}
!2 = !{!4, !"text"}
!3 = !{i32 1, null, ptr @g}
!4 = !{i32 1, null, ptr @g}
!5 = !{!6}
!6 = !{!5, !"ring"}
!7 = !{!7}
!8 = distinct !{}
!9 = distinct !{}
!10 = !{!"never reached"}
!4000000000 = !{!{!{!GenericDINode(tag: 3, header: "h", operands: {!3})}}}
!identified = !{!20, !21, !22}
!20 = !DICompositeType(tag: DW_TAG_structure_type, flags: DIFlagFwdDecl, identifier: "id")
!21 = !DICompositeType(tag: DW_TAG_structure_type, size: 8, identifier: "id")
!22 = !DICompositeType(tag: DW_TAG_variant_part, identifier: "id")

; CHECK:source_filename = "<stdin>"
; CHECK-EMPTY:
; CHECK-NEXT:@g = global i8 0
; CHECK-EMPTY:
; CHECK-NEXT:!equal = !{!0, !0, !1, !1, !2}
; CHECK-NEXT:!cycles = !{!3, !5, !6}
; CHECK-NEXT:!name\20with\20spaces = !{!7}
; CHECK-NEXT:!identified = !{!11, !11, !12}
; CHECK-EMPTY:
; CHECK-NEXT:!0 = !{!1, !"text"}
; CHECK-NEXT:!1 = !{i32 1, null, ptr @g}
; CHECK-NEXT:!2 = distinct !{}
; CHECK-NEXT:!3 = !{!4}
; CHECK-NEXT:!4 = !{!3, !"ring"}
; CHECK-NEXT:!5 = distinct !{!5}
; CHECK-NEXT:!6 = distinct !{}
; CHECK-NEXT:!7 = !{!8}
; CHECK-NEXT:!8 = !{!9}
; CHECK-NEXT:!9 = !{!10}
; CHECK-NEXT:!10 = !GenericDINode(tag: DW_TAG_entry_point, header: "h", operands: {!1})
; CHECK-NEXT:!11 = distinct !DICompositeType(tag: DW_TAG_structure_type, size: 8, identifier: "id")
; CHECK-NEXT:!12 = !DICompositeType(tag: DW_TAG_variant_part, identifier: "id")
; CHECK-NOT:{{.}}
