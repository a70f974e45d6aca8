//! The release in which each part of the IR first appeared, and that in which some left.

use inbounds_ir::{AttrKind, Flags, FloatKind, IntrinsicSpec, NodeKind, Opcode, RecordKind, Release, RmwOp, TypeKind};

const fn v(major: u8) -> Release {
    Release::v(major)
}

const fn v3(minor: u8) -> Release {
    Release::v3(minor)
}

/// Looks a word up in lines of the form `RELEASE word prefix*`. The first match counts.
fn look_up(table: &str, name: &str) -> Option<Release> {
    let matches = |word: &str| word.strip_suffix('*').map_or(word == name, |prefix| name.starts_with(prefix));
    let line = table.lines().find(|line| line.split(' ').skip(1).any(matches))?;
    line.split(' ').next()?.parse().ok()
}

/// Of the oldest spelling that says as much: `memory` was `readonly`, and `captures` was `nocapture`.
pub fn attribute_since(kind: AttrKind) -> Release {
    use AttrKind::*;
    match kind {
        AlwaysInline | InReg | InlineHint | Naked | Nest | NoAlias | NoImplicitFloat | NoInline | NoRedZone
        | NoReturn | NoUnwind | NonLazyBind | OptSize | ReturnsTwice | SExt | StackProtect | StackProtectReq | ZExt
        | ByVal | SRet | Align | Captures | Memory | AlignStack | UwTable => v3(0),
        MinSize => v3(2),
        NoBuiltin | NoDuplicate | Returned | SanitizeAddress | SanitizeMemory | SanitizeThread | StackProtectStrong => {
            v3(3)
        }
        Builtin | Cold | OptNone | ReadNone | ReadOnly => v3(4),
        Dereferenceable | InAlloca | JumpTable | NonNull => v3(5),
        Convergent | DereferenceableOrNull | SafeStack => v3(7),
        NoRecurse => v3(8),
        AllocSize | SwiftError | SwiftSelf | WriteOnly => v3(9),
        Speculatable => v(5),
        SanitizeHwAddress | StrictFp => v(6),
        NoCfCheck | OptForFuzzing | ShadowCallStack => v(7),
        SpeculativeLoadHardening => v(8),
        ImmArg | NoFree | NoSync | SanitizeMemTag | WillReturn => v(9),
        NoMerge | NoUndef | NullPointerIsValid | Preallocated => v(11),
        ByRef | Hot | MustProgress | NoCallback | NoProfile => v(12),
        ElementType | NoSanitizeCoverage | SwiftAsync | VScaleRange => v(13),
        DisableSanitizerInstrumentation => v(14),
        AllocAlign | AllocKind | AllocPtr | FnRetThunkExtern | NoSanitizeBounds | PresplitCoroutine => v(15),
        SkipProfile => v(16),
        NoFpClass => v(17),
        CoroDestroyOnlyWhenComplete | DeadOnUnwind | OptDebug | Writable => v(18),
        HybridPatchable | Initializes | Range | SanitizeNumericalStability => v(19),
        CoroElideSafe | NoDivergenceSource | NoExt | SanitizeRealtime | SanitizeRealtimeBlocking | SanitizeType => {
            v(20)
        }
        DeadOnReturn => v(21),
        NoCreateUndefOrPoison | SanitizeAllocToken => v(22),
    }
}

/// Before that, the type of such an attribute was the pointee.
pub fn attribute_names_type_since(kind: AttrKind) -> Release {
    match kind {
        AttrKind::ByVal => v(9),
        AttrKind::SRet => v(12),
        AttrKind::InAlloca => v(13),
        _ => v3(0),
    }
}

/// What was called in the place of a debug record before release 19.
pub fn record_intrinsic(kind: RecordKind) -> &'static str {
    match kind {
        RecordKind::Value | RecordKind::DeclareValue => "llvm.dbg.value",
        RecordKind::Declare => "llvm.dbg.declare",
        RecordKind::Assign(_) => "llvm.dbg.assign",
        RecordKind::Label => "llvm.dbg.label",
    }
}

pub fn opcode_since(opcode: Opcode) -> Release {
    use Opcode::*;
    match opcode {
        AddrSpaceCast => v3(4),
        CleanupRet | CatchRet | CatchSwitch | CatchPad | CleanupPad => v3(8),
        FNeg => v(8),
        CallBr => v(9),
        Freeze => v(10),
        PtrToAddr => v(22),
        _ => v3(0),
    }
}

/// The first release that has no constant expression with this opcode.
pub fn expression_retired(opcode: Opcode) -> Option<Release> {
    use Opcode::*;
    Some(match opcode {
        ExtractValue | InsertValue | UDiv | SDiv | URem | SRem | FAdd | FSub | FMul | FDiv | FRem => v(15),
        FNeg => v(16),
        Select => v(17),
        And | Or | LShr | AShr | ZExt | SExt | FpTrunc | FpExt | UiToFp | SiToFp | FpToUi | FpToSi => v(18),
        ICmp | FCmp | Shl => v(19),
        Mul => v(21),
        _ => return None,
    })
}

/// The flags that a release allows with an opcode.
pub fn flags_at(opcode: Opcode, release: Release) -> Flags {
    use Opcode::*;
    let from = |since: Release, flags: Flags| if release >= since { flags } else { Flags::empty() };
    let fast_math = |since| {
        let first = Flags::NNAN | Flags::NINF | Flags::NSZ | Flags::ARCP;
        from(since, first | from(v(5), Flags::CONTRACT) | from(v(6), Flags::FAST))
    };
    match opcode {
        Add | Sub | Mul | Shl | UDiv | SDiv | LShr | AShr => Flags::all(),
        Gep => Flags::INBOUNDS | from(v(19), Flags::NUW),
        Or | ZExt => from(v(18), Flags::all()),
        Trunc | UiToFp => from(v(19), Flags::all()),
        ICmp | FpTrunc | FpExt => from(v(20), Flags::all()),
        FCmp => fast_math(v3(7)),
        Call => fast_math(v3(8)),
        Select => fast_math(v(9)),
        Phi => fast_math(v(10)),
        _ => fast_math(v3(3)),
    }
}

pub fn atomic_operation_since(operation: RmwOp) -> Release {
    use RmwOp::*;
    match operation {
        FAdd | FSub => v(9),
        FMax | FMin => v(15),
        UIncWrap | UDecWrap => v(16),
        USubCond | USubSat => v(20),
        FMaximum | FMinimum => v(21),
        _ => v3(0),
    }
}

/// With the type's name for a message. Its parts do not count.
pub fn type_since(kind: TypeKind) -> Option<(Release, &'static str)> {
    Some(match kind {
        TypeKind::Float(FloatKind::Half) => (v3(1), "the type 'half'"),
        TypeKind::Vector { scalable: true, .. } => (v(9), "a scalable vector"),
        TypeKind::Vector { element, .. } if element.is_ptr() => (v3(1), "a vector of pointers"),
        TypeKind::Token => (v3(8), "the type 'token'"),
        TypeKind::Float(FloatKind::BFloat) => (v(11), "the type 'bfloat'"),
        TypeKind::X86Amx => (v(12), "the type 'x86_amx'"),
        TypeKind::Target(_) => (v(16), "a target type"),
        _ => return None,
    })
}

pub fn convention_since(convention: u16) -> Release {
    match convention {
        75..=77 => v3(2),
        12 | 13 | 78 | 79 => v3(4),
        14 | 15 => v3(5),
        80 => v3(6),
        17 | 81..=83 => v3(8),
        16 | 84..=91 => v3(9),
        92 => v(4),
        93 | 94 => v(5),
        95 | 96 => v(6),
        97 => v(8),
        18 | 19 | 98 | 99 => v(10),
        100 => v(12),
        20 | 101 => v(13),
        102 | 103 => v(16),
        104..=107 => v(18),
        21 | 108..=111 => v(19),
        112..=123 => v(21),
        124..=127 => v(22),
        _ => v3(0),
    }
}

/// `stem` is today's name without `llvm.` and without types. An older release may spell it otherwise.
pub fn intrinsic_since(stem: &str) -> Release {
    look_up(include_str!("intrinsics.txt"), stem).unwrap_or(Release::LATEST)
}

const DEBUG_FIELDS: &str = "\
3.9 cc unit thisAdjustment
4 exportSymbols splitDebugInlining checksumkind checksum DILocalVariable.align DIGlobalVariable.align
5 debugInfoForProfiling dwarfAddressSpace thrownTypes DIImportedEntity.file
7 source isUnsigned DICompositeType.discriminator
8 isImplicitCode nameTableKind rangesBaseAddress DIGlobalVariable.templateParams DIBasicType.flags
11 defaulted sysroot sdk apinotes dataLocation upperBound stride DIModule.file DIModule.line
12 associated allocated rank isDecl
14 annotations DIImportedEntity.elements
15 targetFuncName
19 ptrAuth*
20 num_extra_inhabitants specification
21 atomGroup atomRank keyInstructions enumKind bitStride DILabel.column DILabel.isArtificial coroSuspendIdx
22 dataSize sourceLanguage*";

pub fn debug_field_since(kind: NodeKind, field: &str) -> Release {
    let qualified = look_up(DEBUG_FIELDS, &format!("{}.{field}", kind.name()));
    qualified.or_else(|| look_up(DEBUG_FIELDS, field)).unwrap_or(v3(7))
}

pub fn node_since(kind: NodeKind) -> Release {
    use NodeKind::*;
    match kind {
        Tuple => v3(0),
        DIMacro | DIMacroFile => v3(8),
        DIGlobalVariableExpression => v(4),
        DILabel => v(7),
        DICommonBlock => v(9),
        DIStringType | DIGenericSubrange => v(12),
        DIArgList => v(13),
        DIAssignID => v(16),
        DISubrangeType | DIFixedPointType => v(21),
        _ => v3(7),
    }
}

/// The first release that has an intrinsic with this very name and so many parameters.
pub fn declaration_since(name: &[u8], param_count: usize) -> Option<Release> {
    let stem = IntrinsicSpec::find(name)?.stem;
    let suffixes = name["llvm.".len() + stem.len()..].iter().filter(|&&byte| byte == b'.').count();
    let of_form = match (stem, param_count, suffixes) {
        ("ctlz" | "cttz", 2, _) => v3(1),
        ("objectsize", 2, 2) => v3(4),
        ("masked.load" | "masked.store", _, 2) => v3(9),
        ("invariant.start" | "invariant.end", _, 1) => v(4),
        ("lifetime.start" | "lifetime.end", _, 1)
        | ("objectsize", 3, _)
        | ("masked.gather" | "masked.scatter", _, 2) => v(5),
        ("dbg.value", 3, _) => v(6),
        ("memcpy" | "memmove" | "memset", 4, _) | ("launder.invariant.group", ..) => v(7),
        ("objectsize", 4, _) => v(9),
        ("prefetch" | "frameaddress", _, 1) => v(10),
        ("var.annotation" | "ptr.annotation", 5, _) => v(12),
        ("powi", _, 2) => v(13),
        ("vector.extract" | "vector.insert", ..) => v(15),
        _ => v3(0),
    };
    Some(intrinsic_since(stem).max(of_form))
}
