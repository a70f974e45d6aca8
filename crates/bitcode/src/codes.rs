//! The numbers that the format gives to blocks, records and keywords.

use inbounds_ir::{ComdatKind, Flags, FloatKind, Linkage, Opcode, RmwOp, Type, UnnamedAddr};

pub const MAGIC: &[u8] = b"BC\xc0\xde";
pub const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

macro_rules! codes {
    ($($group:ident { $($name:ident = $code:literal),* })*) => {
        $(pub mod $group { $(pub const $name: u32 = $code;)* })*
    };
}

codes! {
    entry { END = 0, BLOCK = 1, ABBREVIATION = 2, RECORD = 3, FIRST_ABBREVIATED = 4 }
    block {
        INFO = 0, MODULE = 8, ATTRIBUTE_LISTS = 9, ATTRIBUTE_GROUPS = 10, CONSTANTS = 11, FUNCTION = 12,
        IDENTIFICATION = 13, NAMES = 14, METADATA = 15, ATTACHMENTS = 16, TYPES = 17, BUNDLE_TAGS = 21,
        METADATA_KINDS = 22, STRING_TABLE = 23, SYNC_SCOPES = 26
    }
    info { SET_BLOCK = 1 }
    identification { PRODUCER = 1, EPOCH = 2 }
    module {
        VERSION = 1, TRIPLE = 2, LAYOUT = 3, ASM = 4, SECTION = 5, VARIABLE = 7, FUNCTION = 8, OLD_ALIAS = 9, GC = 11,
        COMDAT = 12, ALIAS = 14, SOURCE_FILENAME = 16, IFUNC = 18
    }
    attribute { OLD_LIST = 1, LIST = 2, GROUP = 3 }
    form { FLAG = 0, INT = 1, KEY = 3, KEY_AND_VALUE = 4, NO_TYPE = 5, TYPE = 6, RANGE = 7, RANGES = 8 }
    types {
        COUNT = 1, OPAQUE = 6, INT = 7, TYPED_POINTER = 8, OLD_FUNCTION = 9, ARRAY = 11, VECTOR = 12, MMX = 17,
        LITERAL_STRUCT = 18, NAME = 19, NAMED_STRUCT = 20, FUNCTION = 21, POINTER = 25, TARGET = 26
    }
    name { VALUE = 1, BLOCK = 2, FUNCTION = 3 }
    constant {
        SET_TYPE = 1, NULL = 2, UNDEF = 3, INT = 4, WIDE_INT = 5, FLOAT = 6, AGGREGATE = 7, STRING = 8, C_STRING = 9,
        BINARY = 10, CAST = 11, OLD_GEP = 12, SELECT = 13, EXTRACT_ELEMENT = 14, INSERT_ELEMENT = 15, SHUFFLE = 16,
        COMPARE = 17, ASM_3_0 = 18, RESIZING_SHUFFLE = 19, INBOUNDS_GEP = 20, BLOCK_ADDRESS = 21, DATA = 22,
        ASM_3_2 = 23, GEP_WITH_MARKED_INDEX = 24, UNARY = 25, POISON = 26, DSO_LOCAL_EQUIVALENT = 27, ASM_13 = 28,
        NO_CFI = 29, ASM = 30, GEP_WITH_RANGE = 31, GEP = 32, PTRAUTH = 33, PTRAUTH_WITH_SYMBOL = 34
    }
    metadata {
        OLD_STRING = 1, VALUE = 2, NODE = 3, NAME = 4, DISTINCT_NODE = 5, KIND = 6, OLD_NODE = 8, OLD_LOCAL_NODE = 9,
        NAMED_NODE = 10, ATTACHMENT = 11, STRINGS = 35, GLOBAL_ATTACHMENT = 36, INDEX_OFFSET = 38, INDEX = 39,
        ARG_LIST = 46
    }
    inst {
        BLOCK_COUNT = 1, BINARY = 2, CAST = 3, OLD_GEP = 4, OLD_SELECT = 5, EXTRACT_ELEMENT = 6, INSERT_ELEMENT = 7,
        SHUFFLE = 8, OLD_COMPARE = 9, RET = 10, BR = 11, SWITCH = 12, INVOKE = 13, UNREACHABLE = 15, PHI = 16,
        ALLOCA = 19, LOAD = 20, VA_ARG = 23, OLD_STORE = 24, EXTRACT_VALUE = 26, INSERT_VALUE = 27, COMPARE = 28,
        SELECT = 29, OLD_INBOUNDS_GEP = 30, INDIRECT_BR = 31, SAME_LOCATION = 33, CALL = 34, LOCATION = 35, FENCE = 36,
        OLD_CMPXCHG = 37, OLD_RMW = 38, RESUME = 39, OLD_LANDING_PAD = 40, ATOMIC_LOAD = 41, OLD_ATOMIC_STORE = 42,
        GEP = 43, STORE = 44, ATOMIC_STORE = 45, CMPXCHG = 46, LANDING_PAD = 47, CLEANUP_RET = 48, CATCH_RET = 49,
        CATCH_PAD = 50, CLEANUP_PAD = 51, CATCH_SWITCH = 52, BUNDLE = 55, UNARY = 56, CALL_BR = 57, FREEZE = 58,
        RMW = 59, BLOCK_ADDRESS_USERS = 60, DEBUG_VALUE = 61, DEBUG_DECLARE = 62, DEBUG_ASSIGN = 63,
        DEBUG_PLAIN_VALUE = 64, DEBUG_LABEL = 65, DEBUG_DECLARE_VALUE = 66
    }
}

/// The bits around a call's convention, which starts at bit 1, or at bit 0 for an `invoke`.
pub mod call {
    pub const TAIL: u64 = 1;
    pub const INVOKE_STATES_TYPE: u64 = 1 << 13;
    pub const MUST_TAIL: u64 = 1 << 14;
    pub const STATES_TYPE: u64 = 1 << 15;
    pub const NO_TAIL: u64 = 1 << 16;
    pub const HAS_FLAGS: u64 = 1 << 17;
    pub const MAX_CONVENTION: u64 = 1023;
    /// Stands before an operand of a bundle that is metadata.
    pub const METADATA_OPERAND: u64 = 1 << 31;
}

/// The bits between the two parts of an `alloca`'s alignment.
pub mod alloca {
    pub const INALLOCA: u64 = 1 << 5;
    pub const STATES_TYPE: u64 = 1 << 6;
    pub const SWIFTERROR: u64 = 1 << 7;
}

/// The place of a function's own attributes. Its result has 0, and its parameters follow.
pub const FUNCTION_PLACE: u64 = u32::MAX as u64;
pub const FIRST_INT_PREDICATE: u64 = 32;
/// The `memory` attribute has its version in its top byte. Version 1 added `errnomem`.
pub const MEMORY_VERSION_SHIFT: u32 = 56;

pub const PLAIN_TYPES: [(u32, Type); 5] =
    [(2, Type::VOID), (5, Type::LABEL), (16, Type::METADATA), (22, Type::TOKEN), (24, Type::X86_AMX)];

pub const FLOAT_TYPES: [(u32, FloatKind); 7] = {
    use FloatKind::*;
    [(3, Single), (4, Double), (10, Half), (13, X87), (14, Quad), (15, PpcDoubleDouble), (23, BFloat)]
};

// In the following tables, a code is a position.

pub const CASTS: [Opcode; 14] = {
    use Opcode::*;
    [
        Trunc,
        ZExt,
        SExt,
        FpToUi,
        FpToSi,
        UiToFp,
        SiToFp,
        FpTrunc,
        FpExt,
        PtrToInt,
        IntToPtr,
        BitCast,
        AddrSpaceCast,
        PtrToAddr,
    ]
};

/// For integers, and for floats.
pub const BINARY: [[Opcode; 2]; 13] = {
    use Opcode::*;
    [
        [Add, FAdd],
        [Sub, FSub],
        [Mul, FMul],
        [UDiv; 2],
        [SDiv, FDiv],
        [URem; 2],
        [SRem, FRem],
        [Shl; 2],
        [LShr; 2],
        [AShr; 2],
        [And; 2],
        [Or; 2],
        [Xor; 2],
    ]
};

pub const RMW_OPERATIONS: [RmwOp; 21] = {
    use RmwOp::*;
    [
        Xchg, Add, Sub, And, Nand, Or, Xor, Max, Min, UMax, UMin, FAdd, FSub, FMax, FMin, UIncWrap, UDecWrap, USubCond,
        USubSat, FMaximum, FMinimum,
    ]
};

/// The codes that a writer uses are 0, 2, 3, 7 to 9, 12 and 16 to 19.
pub const LINKAGES: [Linkage; 20] = {
    use Linkage::*;
    [
        External,
        Weak,
        Appending,
        Internal,
        LinkOnce,
        External,
        External,
        ExternWeak,
        Common,
        Private,
        WeakOdr,
        LinkOnceOdr,
        AvailableExternally,
        Private,
        Private,
        External,
        Weak,
        WeakOdr,
        LinkOnce,
        LinkOnceOdr,
    ]
};
/// These linkages once implied a comdat.
pub const LINKAGES_WITH_COMDAT: [u64; 4] = [1, 4, 10, 11];

pub const UNNAMED_ADDRS: [UnnamedAddr; 3] = [UnnamedAddr::No, UnnamedAddr::Global, UnnamedAddr::Local];
pub const CODE_MODELS: [&str; 6] = ["", "tiny", "small", "kernel", "medium", "large"];
/// Counted from 1.
pub const COMDAT_KINDS: &[ComdatKind] = ComdatKind::ALL;

/// By their words in text, counted from 1. Some are words of old releases only.
const ATTRIBUTES: &str = "\
    align alwaysinline byval inlinehint inreg minsize naked nest noalias nobuiltin nocapture noduplicate \
    noimplicitfloat noinline nonlazybind noredzone noreturn nounwind optsize readnone readonly returned returns_twice \
    signext alignstack ssp sspreq sspstrong sret sanitize_address sanitize_thread sanitize_memory uwtable zeroext \
    builtin cold optnone inalloca nonnull jumptable dereferenceable dereferenceable_or_null convergent safestack \
    argmemonly swiftself swifterror norecurse inaccessiblememonly inaccessiblemem_or_argmemonly allocsize writeonly \
    speculatable strictfp sanitize_hwaddress nocf_check optforfuzzing shadowcallstack speculative_load_hardening \
    immarg willreturn nofree nosync sanitize_memtag preallocated nomerge null_pointer_is_valid noundef byref \
    mustprogress nocallback hot noprofile vscale_range swiftasync nosanitize_coverage elementtype \
    disable_sanitizer_instrumentation nosanitize_bounds allocalign allocptr allockind presplitcoroutine \
    fn_ret_thunk_extern skipprofile memory nofpclass optdebug writable coro_only_destroy_when_complete dead_on_unwind \
    range sanitize_numerical_stability initializes hybrid_patchable sanitize_realtime sanitize_realtime_blocking \
    coro_elide_safe noext nodivergencesource sanitize_type captures dead_on_return sanitize_alloc_token \
    nocreateundeforpoison";

static ATTRIBUTE_WORDS: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| ATTRIBUTES.split(' ').collect());

pub fn attribute_word(code: u64) -> Option<&'static str> {
    ATTRIBUTE_WORDS.get(usize::try_from(code).ok()?.checked_sub(1)?).copied()
}

pub fn attribute_code(word: &str) -> u64 {
    position(&ATTRIBUTE_WORDS, word) + 1
}

/// Up to 3.2, attributes were bits. Bits 16 to 31 hold the alignment, and 37 to 39 that of the stack.
pub const ATTRIBUTE_BITS: [(u32, &[&str]); 3] = [
    (
        0,
        &[
            "zeroext",
            "signext",
            "noreturn",
            "inreg",
            "sret",
            "nounwind",
            "noalias",
            "byval",
            "nest",
            "readnone",
            "readonly",
            "noinline",
            "alwaysinline",
            "optsize",
            "ssp",
            "sspreq",
        ],
    ),
    (32, &["nocapture", "noredzone", "noimplicitfloat", "naked", "inlinehint"]),
    (40, &["returns_twice", "uwtable", "nonlazybind", "sanitize_address", "minsize", "noduplicate", "sspstrong"]),
];

/// The code of a member of a table that has every one.
#[inline]
pub fn position<T: PartialEq>(table: &[T], member: T) -> u64 {
    table.iter().position(|other| *other == member).expect("the table is complete") as u64
}

/// What each bit of an instruction's flags means.
#[inline]
pub fn flag_bits(opcode: Opcode) -> &'static [Flags] {
    use Opcode::*;
    match opcode {
        Add | Sub | Mul | Shl | Trunc => &[Flags::NUW, Flags::NSW],
        UDiv | SDiv | LShr | AShr => &[Flags::EXACT],
        Or => &[Flags::DISJOINT],
        ZExt | UiToFp => &[Flags::NNEG],
        ICmp => &[Flags::SAMESIGN],
        Gep => &[Flags::INBOUNDS, Flags::NUSW, Flags::NUW],
        FAdd | FSub | FMul | FDiv | FRem | FNeg | FpTrunc | FpExt | FCmp | Select | Phi | Call => &[
            Flags::FAST,
            Flags::NNAN,
            Flags::NINF,
            Flags::NSZ,
            Flags::ARCP,
            Flags::CONTRACT,
            Flags::AFN,
            Flags::REASSOC,
        ],
        _ => &[],
    }
}

#[inline]
pub fn decode_flags(opcode: Opcode, bits: u64) -> Flags {
    if bits == 0 {
        return Flags::empty();
    }
    flag_bits(opcode).iter().enumerate().filter(|(bit, _)| bits >> bit & 1 != 0).map(|entry| *entry.1).collect()
}

/// The sign goes to the lowest bit. "Minus zero" is the least number.
#[inline]
pub fn decode_signed(code: u64) -> i64 {
    match code {
        1 => i64::MIN,
        _ if code & 1 == 0 => (code >> 1) as i64,
        _ => -((code >> 1) as i64),
    }
}

#[inline]
pub fn encode_signed(number: i64) -> u64 {
    number.unsigned_abs() << 1 | u64::from(number < 0)
}

/// How an abbreviation stores one operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Literal(u64),
    Fixed(u32),
    /// Chunks of so many bits, of which the highest says that more follow.
    Variable(u32),
    /// A length, and so many operands in the encoding that comes next.
    Array,
    Char6,
    Blob,
}

pub const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
