//! Which operand of a record holds which field of a debug node. Operand 0 has flags, and the columns follow.
//!
//! Most releases only added columns at the end. A layout that was replaced is named after its first release.

use inbounds_ir::NodeKind::{self, *};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Num,
    /// The id of metadata plus one, or 0 for none.
    Ref,
    /// The id of metadata.
    Required,
    /// A `Ref` if the record has its [`size_flag`], and otherwise a `Num`.
    Size,
    /// A signed number, shifted left, and inverted if it is negative.
    Rotated,
    PlusOne,
    ZeroIfAbsent,
    Max32IfAbsent,
    Max64IfAbsent,
    /// Consecutive slots, of [`PTRAUTH_WIDTHS`] bits.
    PtrAuth,
    /// Unused, or left to code that knows the kind.
    Skip,
}

#[derive(Clone, Copy)]
pub struct Column {
    pub form: Form,
    pub slot: usize,
    /// The first release that has the column, if that is after 7.
    pub since: Option<u8>,
}

pub const PTRAUTH_WIDTHS: [u32; 5] = [4, 1, 16, 1, 1];
/// Set in a compile unit's language if that is a `sourceLanguageName`.
pub const LANGUAGE_NAME: u64 = 1 << 63;
/// The operands of `SUBPROGRAM_4` that later became `spFlags`: each with its shift and its mask.
pub const OLD_SUBPROGRAM_FLAGS: [(usize, u32, u32); 4] = [(7, 2, 1), (8, 3, 1), (11, 0, 3), (14, 4, 1)];

/// The flag that says that sizes are metadata.
pub fn size_flag(kind: NodeKind) -> u64 {
    if kind == DICompositeType { 4 } else { 2 }
}

/// The slot that flag 2 stands for.
pub fn flag_slot(kind: NodeKind) -> Option<usize> {
    match kind {
        DIEnumerator => Some(const { DIEnumerator.slot("isUnsigned") }),
        DINamespace => Some(const { DINamespace.slot("exportSymbols") }),
        DILabel => Some(const { DILabel.slot("isArtificial") }),
        _ => None,
    }
}

macro_rules! layouts {
    ($($code:literal $kind:ident $($name:ident [$($form:ident $(($field:ident))? $(@$since:literal)?)*])*;)*) => {
        $($(pub const $name: &[Column] = &[$(Column {
            form: Form::$form,
            slot: *[$($kind.slot(stringify!($field)),)? 0].first().unwrap(),
            since: [$(Some($since),)? None][0],
        }),*];)*)*

        /// The kind of node in a record.
        pub fn kind_of(code: u32) -> Option<NodeKind> {
            match code {
                $($code => Some($kind),)*
                _ => None,
            }
        }

        /// The code of a specialized node, and today's layout.
        pub fn record_of(kind: NodeKind) -> (u32, &'static [Column]) {
            match kind {
                $($kind => ($code, [$($name,)* &[]][0]),)*
                Tuple | DIArgList => (0, &[]),
            }
        }
    };
}

layouts! {
    7 DILocation
        LOCATION [Num(line) Num(column) Required(scope) Ref(inlinedAt) Num(isImplicitCode)@8 Num(atomGroup)@21
            Num(atomRank)@21];
    12 GenericDINode
        GENERIC [Num(tag) Skip Ref(header)];
    13 DISubrange
        SUBRANGE [Ref(count) Ref(lowerBound) Ref(upperBound) Ref(stride)]
        SUBRANGE_7 [Ref(count) Rotated(lowerBound)]
        SUBRANGE_3 [Num(count) Rotated(lowerBound)];
    14 DIEnumerator
        ENUMERATOR [Skip Ref(name)]
        ENUMERATOR_3 [Rotated(value) Ref(name)];
    15 DIBasicType
        BASIC_TYPE [Num(tag) Ref(name) Size(size) Num(align) Num(encoding) Num(flags)@8 Num(num_extra_inhabitants)@20
            Num(dataSize)@22];
    16 DIFile
        FILE [Ref(filename) Ref(directory) ZeroIfAbsent(checksumkind) Ref(checksum) Ref(source)];
    17 DIDerivedType
        DERIVED_TYPE [Num(tag) Ref(name) Ref(file) Num(line) Ref(scope) Ref(baseType) Size(size) Num(align)
            Size(offset) Num(flags) Ref(extraData) PlusOne(dwarfAddressSpace) Ref(annotations)@14
            PtrAuth(ptrAuthKey)@19];
    18 DICompositeType
        COMPOSITE_TYPE [Num(tag) Ref(name) Ref(file) Num(line) Ref(scope) Ref(baseType) Size(size) Num(align)
            Size(offset) Num(flags) Ref(elements) Num(runtimeLang) Ref(vtableHolder) Ref(templateParams)
            Ref(identifier) Ref(discriminator) Ref(dataLocation)@11 Ref(associated)@12 Ref(allocated)@12 Ref(rank)@12
            Ref(annotations)@14 Num(num_extra_inhabitants)@20 Ref(specification)@20 Max32IfAbsent(enumKind)@21
            Ref(bitStride)@21];
    19 DISubroutineType
        SUBROUTINE_TYPE [Num(flags) Ref(types) Num(cc)];
    20 DICompileUnit
        COMPILE_UNIT [Skip Ref(file) Ref(producer) Num(isOptimized) Ref(flags) Num(runtimeVersion)
            Ref(splitDebugFilename) Num(emissionKind) Ref(enums) Ref(retainedTypes) Skip Ref(globals) Ref(imports)
            Num(dwoId) Ref(macros) Num(splitDebugInlining) Num(debugInfoForProfiling) Num(nameTableKind)
            Num(rangesBaseAddress)@11 Ref(sysroot)@11 Ref(sdk)@11 Num(sourceLanguageVersion)@22];
    21 DISubprogram
        SUBPROGRAM [Ref(scope) Ref(name) Ref(linkageName) Ref(file) Num(line) Ref(type) Num(scopeLine)
            Ref(containingType) Num(spFlags) Num(virtualIndex) Num(flags) Ref(unit) Ref(templateParams)
            Ref(declaration) Ref(retainedNodes) Num(thisAdjustment) Ref(thrownTypes) Ref(annotations)@14
            Ref(targetFuncName)@15 Num(keyInstructions)@21]
        SUBPROGRAM_4 [Ref(scope) Ref(name) Ref(linkageName) Ref(file) Num(line) Ref(type) Skip Skip Num(scopeLine)
            Ref(containingType) Skip Num(virtualIndex) Num(flags) Skip Ref(unit) Ref(templateParams) Ref(declaration)
            Ref(retainedNodes) Num(thisAdjustment) Ref(thrownTypes)]
        SUBPROGRAM_3_8 [Ref(scope) Ref(name) Ref(linkageName) Ref(file) Num(line) Ref(type) Skip Skip Num(scopeLine)
            Ref(containingType) Skip Num(virtualIndex) Num(flags) Skip Ref(templateParams) Ref(declaration)
            Ref(retainedNodes)];
    22 DILexicalBlock
        LEXICAL_BLOCK [Ref(scope) Ref(file) Num(line) Num(column)];
    23 DILexicalBlockFile
        LEXICAL_BLOCK_FILE [Ref(scope) Ref(file) Num(discriminator)];
    24 DINamespace
        NAMESPACE [Ref(scope) Ref(name)]
        NAMESPACE_3 [Ref(scope) Skip Ref(name)];
    25 DITemplateTypeParameter
        TEMPLATE_TYPE [Ref(name) Ref(type) Num(defaulted)@11];
    26 DITemplateValueParameter
        TEMPLATE_VALUE [Num(tag) Ref(name) Ref(type) Num(defaulted) Ref(value)]
        TEMPLATE_VALUE_3 [Num(tag) Ref(name) Ref(type) Ref(value)];
    27 DIGlobalVariable
        GLOBAL_VARIABLE [Ref(scope) Ref(name) Ref(linkageName) Ref(file) Num(line) Ref(type) Num(isLocal)
            Num(isDefinition) Ref(declaration) Ref(templateParams) Num(align) Ref(annotations)@14]
        GLOBAL_VARIABLE_3 [Ref(scope) Ref(name) Ref(linkageName) Ref(file) Num(line) Ref(type) Num(isLocal)
            Num(isDefinition) Skip Ref(declaration) Num(align)];
    28 DILocalVariable
        LOCAL_VARIABLE [Ref(scope) Ref(name) Ref(file) Num(line) Ref(type) Num(arg) Num(flags) Num(align)
            Ref(annotations)@14]
        LOCAL_VARIABLE_3 [Skip Ref(scope) Ref(name) Ref(file) Num(line) Ref(type) Num(arg) Num(flags)];
    29 DIExpression;
    30 DIObjCProperty
        OBJC_PROPERTY [Ref(name) Ref(file) Num(line) Ref(setter) Ref(getter) Num(attributes) Ref(type)];
    31 DIImportedEntity
        IMPORTED_ENTITY [Num(tag) Ref(scope) Ref(entity) Num(line) Ref(name) Ref(file) Ref(elements)@14]
        IMPORTED_ENTITY_3 [Num(tag) Ref(scope) Ref(entity) Skip Ref(name)];
    32 DIModule
        MODULE [Ref(file) Ref(scope) Ref(name) Ref(configMacros) Ref(includePath) Ref(apinotes) Num(line)
            Num(isDecl)@12]
        MODULE_3 [Ref(scope) Ref(name) Ref(configMacros) Ref(includePath) Ref(apinotes)];
    33 DIMacro
        MACRO [Num(type) Num(line) Ref(name) Ref(value)];
    34 DIMacroFile
        MACRO_FILE [Num(type) Num(line) Ref(file) Ref(nodes)];
    37 DIGlobalVariableExpression
        VARIABLE_EXPRESSION [Ref(var) Ref(expr)];
    40 DILabel
        LABEL [Ref(scope) Ref(name) Ref(file) Num(line) Num(column)@21 Max64IfAbsent(coroSuspendIdx)@21];
    41 DIStringType
        STRING_TYPE [Num(tag) Ref(name) Ref(stringLength) Ref(stringLengthExpression) Ref(stringLocationExpression)
            Size(size) Num(align) Num(encoding)]
        STRING_TYPE_12 [Num(tag) Ref(name) Ref(stringLength) Ref(stringLengthExpression) Size(size) Num(align)
            Num(encoding)];
    44 DICommonBlock
        COMMON_BLOCK [Ref(scope) Ref(declaration) Ref(name) Ref(file) Num(line)];
    45 DIGenericSubrange
        GENERIC_SUBRANGE [Ref(count) Ref(lowerBound) Ref(upperBound) Ref(stride)];
    47 DIAssignID;
    48 DISubrangeType
        SUBRANGE_TYPE [Ref(name) Ref(file) Num(line) Ref(scope) Size(size) Num(align) Num(flags) Ref(baseType)
            Ref(lowerBound) Ref(upperBound) Ref(stride) Ref(bias)];
    49 DIFixedPointType
        FIXED_POINT_TYPE [Num(tag) Ref(name) Size(size) Num(align) Num(encoding) Num(flags) Num(kind) Num(factor)];
}
