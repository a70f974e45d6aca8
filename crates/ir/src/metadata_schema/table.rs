//! The table of node kinds.

use super::{FieldSpec, Names, Shown, Syntax, dwarf};

const fn field(name: &'static str, syntax: Syntax) -> FieldSpec {
    FieldSpec { name, syntax, required: false, default: 0, shown: Shown::UnlessDefault }
}

const fn node(name: &'static str) -> FieldSpec {
    field(name, Syntax::Node)
}

const fn string(name: &'static str) -> FieldSpec {
    field(name, Syntax::String)
}

const fn unsigned(name: &'static str, bits: u8) -> FieldSpec {
    field(name, Syntax::Unsigned(bits))
}

const fn boolean(name: &'static str) -> FieldSpec {
    field(name, Syntax::Bool)
}

const fn named(name: &'static str, names: Names) -> FieldSpec {
    field(name, Syntax::Named(names))
}

const fn bound(name: &'static str) -> FieldSpec {
    field(name, Syntax::SignedOrNode)
}

impl FieldSpec {
    const fn needed(self) -> FieldSpec {
        FieldSpec { required: true, ..self }
    }

    const fn always(self) -> FieldSpec {
        FieldSpec { shown: Shown::Always, ..self }
    }

    const fn optional(self) -> FieldSpec {
        FieldSpec { shown: Shown::IfPresent, ..self }
    }

    const fn hidden(self) -> FieldSpec {
        FieldSpec { shown: Shown::Never, ..self }
    }

    const fn or(self, default: u32) -> FieldSpec {
        FieldSpec { default, ..self }
    }
}

const TAG: FieldSpec = named("tag", Names::Tag);
const OWN_TAG: FieldSpec = TAG.needed().always();
const NAME: FieldSpec = string("name");
const SCOPE: FieldSpec = node("scope");
const LOCAL_SCOPE: FieldSpec = field("scope", Syntax::NonNullNode).needed().always();
const FILE: FieldSpec = node("file");
const LINE: FieldSpec = unsigned("line", 32);
const COLUMN: FieldSpec = unsigned("column", 16);
const TYPE: FieldSpec = node("type");
const SIZE: FieldSpec = field("size", Syntax::UnsignedOrNode);
const OFFSET: FieldSpec = field("offset", Syntax::UnsignedOrNode);
const ALIGN: FieldSpec = unsigned("align", 32);
const ENCODING: FieldSpec = named("encoding", Names::Encoding);
const FLAGS: FieldSpec = field("flags", Syntax::Flags(Names::Flag));
const ANNOTATIONS: FieldSpec = node("annotations");

/// Each entry is a kind, its fields in printed order, and the references in the order that numbers their targets.
macro_rules! node_kinds {
    ($($kind:ident [$($field:expr),*] [$($reference:ident)*])*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum NodeKind {
            $($kind),*
        }

        impl NodeKind {
            pub const ALL: &[NodeKind] = &[$(NodeKind::$kind),*];

            pub const fn name(self) -> &'static str {
                match self {
                    $(NodeKind::$kind => stringify!($kind)),*
                }
            }

            /// The specialized kind that is written `!name(...)`.
            pub fn from_name(name: &[u8]) -> Option<NodeKind> {
                $(if name == stringify!($kind).as_bytes() {
                    return Some(NodeKind::$kind).filter(|&kind| kind != NodeKind::Tuple);
                })*
                None
            }

            pub const fn fields(self) -> &'static [FieldSpec] {
                match self {
                    $(NodeKind::$kind => const { &[$($field),*] }),*
                }
            }

            /// The slots that may hold nodes, in the order in which the printer numbers those nodes.
            pub const fn reference_slots(self) -> &'static [u8] {
                match self {
                    $(NodeKind::$kind => const { &[$(NodeKind::$kind.slot(stringify!($reference)) as u8),*] }),*
                }
            }
        }
    };
}

node_kinds! {
    Tuple [] []
    DILocation [
        LINE.always(), COLUMN, LOCAL_SCOPE, node("inlinedAt"), boolean("isImplicitCode"), unsigned("atomGroup", 64),
        unsigned("atomRank", 8)
    ] [scope inlinedAt]
    DIExpression [] []
    DILocalVariable [
        NAME, unsigned("arg", 16), LOCAL_SCOPE, FILE, LINE, TYPE, FLAGS, ALIGN, ANNOTATIONS
    ] [scope file type annotations]
    DIDerivedType [
        OWN_TAG, NAME, SCOPE, FILE, LINE, node("baseType").needed().always(), SIZE, ALIGN, OFFSET, FLAGS,
        node("extraData"), unsigned("dwarfAddressSpace", 32).optional(), ANNOTATIONS, unsigned("ptrAuthKey", 3),
        boolean("ptrAuthIsAddressDiscriminated"), unsigned("ptrAuthExtraDiscriminator", 16),
        boolean("ptrAuthIsaPointer"), boolean("ptrAuthAuthenticatesNullValues")
    ] [file scope size offset baseType extraData annotations]
    DILexicalBlock [LOCAL_SCOPE, FILE, LINE, COLUMN] [file scope]
    DISubprogram [
        NAME, string("linkageName"), SCOPE.always(), FILE, LINE, TYPE, unsigned("scopeLine", 32),
        node("containingType"), unsigned("virtualIndex", 32), field("thisAdjustment", Syntax::Signed(32)), FLAGS,
        field("spFlags", Syntax::Flags(Names::SubprogramFlag)).always(), node("unit"), node("templateParams"),
        node("declaration"), node("retainedNodes"), node("thrownTypes"), ANNOTATIONS, string("targetFuncName"),
        boolean("keyInstructions")
    ] [file scope type unit declaration retainedNodes containingType templateParams thrownTypes annotations]
    DISubroutineType [FLAGS, named("cc", Names::CallingConvention), node("types").needed().always()] [types]
    DICompositeType [
        OWN_TAG, NAME, SCOPE, FILE, LINE, node("baseType"), SIZE, ALIGN, OFFSET, unsigned("num_extra_inhabitants", 32),
        FLAGS, node("elements"), named("runtimeLang", Names::Language), node("vtableHolder"), node("templateParams"),
        string("identifier"), node("discriminator"), node("dataLocation"), node("associated"), node("allocated"),
        bound("rank"), ANNOTATIONS, node("specification"), named("enumKind", Names::EnumKind).optional(),
        node("bitStride")
    ] [
        file scope size offset baseType elements vtableHolder templateParams discriminator dataLocation associated
        allocated rank annotations specification bitStride
    ]
    DIAssignID [] []
    DIArgList [] []
    DITemplateTypeParameter [NAME, TYPE.needed().always(), boolean("defaulted")] [type]
    DITemplateValueParameter [
        TAG.or(dwarf::TAG_TEMPLATE_VALUE_PARAMETER), NAME, TYPE, boolean("defaulted"), node("value").needed().always()
    ] [type value]
    DIEnumerator [
        NAME.needed().always(), field("value", Syntax::BigInt).needed().always(), boolean("isUnsigned")
    ] []
    DINamespace [NAME, SCOPE.needed().always(), boolean("exportSymbols")] [scope]
    DIImportedEntity [
        OWN_TAG, NAME, SCOPE.needed().always(), node("entity"), FILE, LINE, node("elements")
    ] [scope entity file elements]
    DIGlobalVariable [
        NAME, string("linkageName"), SCOPE.always(), FILE, LINE, TYPE, boolean("isLocal").always(),
        boolean("isDefinition").or(1).always(), node("declaration"), node("templateParams"), ALIGN, ANNOTATIONS
    ] [scope file type declaration templateParams annotations]
    DIGlobalVariableExpression [node("var").needed(), node("expr").needed()] [var expr]
    DILexicalBlockFile [LOCAL_SCOPE, FILE, unsigned("discriminator", 32).needed().always()] [file scope]
    DISubrange [
        bound("count"), bound("lowerBound"), bound("upperBound"), bound("stride")
    ] [count lowerBound upperBound stride]
    DIBasicType [
        TAG.or(dwarf::TAG_BASE_TYPE), NAME, SIZE, ALIGN, unsigned("dataSize", 32), ENCODING,
        unsigned("num_extra_inhabitants", 32), FLAGS
    ] [size]
    DIFile [
        string("filename").needed().always(), string("directory").needed().always(),
        named("checksumkind", Names::ChecksumKind).optional(), string("checksum").optional(),
        string("source").optional()
    ] []
    DILabel [
        LOCAL_SCOPE, NAME.needed(), FILE.needed(), LINE.needed(), COLUMN, boolean("isArtificial"),
        unsigned("coroSuspendIdx", 32).optional()
    ] [scope file]
    DICompileUnit [
        named("language", Names::Language).optional(), named("sourceLanguageName", Names::LanguageName).optional(),
        unsigned("sourceLanguageVersion", 32), field("file", Syntax::NonNullNode).needed().always(),
        string("producer"), boolean("isOptimized").always(), string("flags"), unsigned("runtimeVersion", 32).always(),
        string("splitDebugFilename"), named("emissionKind", Names::EmissionKind).always(), node("enums"),
        node("retainedTypes"), node("globals"), node("imports"), node("macros"), unsigned("dwoId", 64),
        boolean("splitDebugInlining").or(1), boolean("debugInfoForProfiling"),
        named("nameTableKind", Names::NameTableKind), boolean("rangesBaseAddress"), string("sysroot"), string("sdk")
    ] [file enums retainedTypes globals imports macros]
    DIMacro [named("type", Names::Macinfo).needed().always(), LINE, NAME.needed(), string("value")] []
    DIMacroFile [
        named("type", Names::Macinfo).or(dwarf::MACINFO_START_FILE).hidden(), LINE, FILE.needed().always(),
        node("nodes")
    ] [file nodes]
    DIModule [
        SCOPE.needed().always(), NAME.needed(), string("configMacros"), string("includePath"), string("apinotes"),
        FILE, LINE, boolean("isDecl")
    ] [file scope]
    DICommonBlock [
        SCOPE.needed().always(), node("declaration").always(), NAME, FILE, LINE
    ] [scope declaration file]
    DIObjCProperty [
        NAME, FILE, LINE, string("setter"), string("getter"), unsigned("attributes", 32), TYPE
    ] [file type]
    DIStringType [
        TAG.or(dwarf::TAG_STRING_TYPE), NAME, node("stringLength"), node("stringLengthExpression"),
        node("stringLocationExpression"), SIZE, ALIGN, ENCODING
    ] [size stringLength stringLengthExpression stringLocationExpression]
    DIGenericSubrange [
        bound("count"), bound("lowerBound"), bound("upperBound"), bound("stride")
    ] [count lowerBound upperBound stride]
    DISubrangeType [
        NAME, SCOPE, FILE, LINE, SIZE, ALIGN, FLAGS, node("baseType").always(), bound("lowerBound"),
        bound("upperBound"), bound("stride"), bound("bias")
    ] [file scope size baseType lowerBound upperBound stride bias]
    DIFixedPointType [
        TAG.or(dwarf::TAG_BASE_TYPE), NAME, SIZE, ALIGN, ENCODING, FLAGS, named("kind", Names::FixedPointKind).always(),
        field("factor", Syntax::Signed(64)), field("numerator", Syntax::BigInt), field("denominator", Syntax::BigInt)
    ] [size]
    GenericDINode [OWN_TAG, string("header")] []
}
