; RUN: llvm-as < %s | llvm-dis | FileCheck %s

; The fields that are not stored as they are written.
; CHECK-DAG: dwarfAddressSpace: 104)
; CHECK-DAG: ptrAuthKey: 2, ptrAuthIsAddressDiscriminated: true, ptrAuthExtraDiscriminator: 256, ptrAuthIsaPointer: true
; CHECK-DAG: numerator: -1234, denominator: -5)
; CHECK-DAG: !DIEnumerator(name: "a", value: -5)
; CHECK-DAG: !DIEnumerator(name: "b", value: 18446744073709551615, isUnsigned: true)
; CHECK-DAG: sourceLanguageName: DW_LNAME_C, sourceLanguageVersion: 105
; CHECK-DAG: isArtificial: true, coroSuspendIdx: 0)
; CHECK-DAG: !DISubrange(count: 3, lowerBound: -1)
; CHECK-DAG: !DIGenericSubrange(count: 3, lowerBound: -1, stride: 2)

!n = !{!1, !2, !3, !4, !5, !6, !7, !8, !9, !10, !11, !12, !13, !14, !15, !16, !17, !18, !19, !20, !21, !22, !23, !24, !25, !26}
!0 = !DIFile(filename: "a", directory: "b", source: "c")
!1 = !DIBasicType(name: "a", size: 11, align: 12, dataSize: 13, encoding: 14, num_extra_inhabitants: 15, flags: 16)
!2 = !DIDerivedType(tag: 15, name: "a", scope: !0, file: !0, line: 101, baseType: !1, size: 11, align: 102, offset: 103, flags: 64, dwarfAddressSpace: 104)
!3 = !DIDerivedType(tag: DW_TAG_LLVM_ptrauth_type, baseType: !1, ptrAuthKey: 2, ptrAuthIsAddressDiscriminated: true, ptrAuthExtraDiscriminator: 256, ptrAuthIsaPointer: true)
!4 = !DICompositeType(tag: 1, name: "a", line: 101, baseType: !1, size: 11, align: 102, num_extra_inhabitants: 103, flags: 64, runtimeLang: 4, rank: 2, specification: !1, enumKind: 1, bitStride: i32 3)
!5 = !DISubrangeType(name: "a", file: !0, line: 101, size: 11, align: 102, flags: 64, baseType: !1, lowerBound: 1, upperBound: 2, stride: 3, bias: 4)
!6 = !DIFixedPointType(name: "a", size: 11, align: 102, encoding: DW_ATE_signed_fixed, flags: 64, kind: Rational, numerator: -1234, denominator: -5)
!7 = !DIFixedPointType(name: "a", size: 11, encoding: DW_ATE_signed_fixed, kind: Binary, factor: -4)
!8 = !DIStringType(name: "a", size: 11, align: 102, encoding: 3, stringLengthExpression: !DIExpression())
!9 = !DIEnumerator(name: "a", value: -5)
!10 = distinct !DICompileUnit(sourceLanguageName: DW_LNAME_C, sourceLanguageVersion: 105, file: !0, runtimeVersion: 101, dwoId: 102, nameTableKind: 2, sdk: "a", emissionKind: 1)
!11 = distinct !DISubprogram(name: "a", file: !0, line: 101, scopeLine: 102, virtualIndex: 103, thisAdjustment: -4, flags: 64, spFlags: 8, unit: !10, keyInstructions: true)
!12 = !DILabel(scope: !11, name: "a", file: !0, line: 101, column: 102, isArtificial: true, coroSuspendIdx: 0)
!13 = !DILabel(scope: !11, name: "a", file: !0, line: 101)
!14 = !DILocation(line: 101, column: 102, scope: !11, atomGroup: 103, atomRank: 2)
!15 = !DIModule(scope: !11, name: "a", configMacros: "b", includePath: "c", apinotes: "d", file: !0, line: 101, isDecl: true)
!16 = !DICommonBlock(scope: !11, declaration: null, name: "a", file: !0, line: 101)
!17 = !DIObjCProperty(name: "a", file: !0, line: 101, setter: "b", getter: "c", attributes: 102)
!18 = !DIGenericSubrange(count: 3, lowerBound: -1, stride: 2)
!19 = !DISubrange(count: 3, lowerBound: -1)
!20 = !DICompositeType(tag: 19)
!21 = !DIImportedEntity(tag: 8, scope: !11, entity: !1, file: !0, line: 101, name: "a")
!22 = !DINamespace(name: "a", scope: !11, exportSymbols: true)
!23 = !GenericDINode(tag: 3, header: "a", operands: {!1})
!24 = !DITemplateValueParameter(name: "a", type: !1, defaulted: true, value: i32 3)
!25 = !DIFile(filename: "a", directory: "")
!llvm.dbg.cu = !{!10}
!llvm.module.flags = !{!30}
!30 = !{i32 2, !"Debug Info Version", i32 3}
!26 = !DIEnumerator(name: "b", value: 18446744073709551615, isUnsigned: true)
