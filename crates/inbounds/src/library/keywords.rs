//! The IR's keywords as enums, for callers who want a misspelling to fail at compile time.

use std::fmt;
use std::str::FromStr;

use super::Error;

/// A member of the enum `K`, or its keyword in the IR: `Opcode::Add` or `"add"`.
pub trait Keyword<K> {
    /// The keyword.
    fn keyword(&self) -> &str;
}

impl<K, T: AsRef<str> + ?Sized> Keyword<K> for &T {
    fn keyword(&self) -> &str {
        (**self).as_ref()
    }
}

/// The member that a keyword stands for.
pub(super) fn member<K: FromStr<Err = Error>>(keyword: impl Keyword<K>) -> Result<K, Error> {
    keyword.keyword().parse()
}

macro_rules! keywords {
    ($($(#[$doc:meta])* $enum:ident $what:literal { $($name:ident = $text:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[non_exhaustive]
        pub enum $enum { $(#[doc = concat!("`", $text, "`")] $name,)* }

        impl $enum {
            /// Every member.
            pub const ALL: &[$enum] = &[$($enum::$name,)*];

            /// The keyword.
            pub const fn as_str(self) -> &'static str {
                match self { $($enum::$name => $text,)* }
            }
        }

        impl Keyword<$enum> for $enum {
            fn keyword(&self) -> &str {
                self.as_str()
            }
        }

        impl FromStr for $enum {
            type Err = Error;

            fn from_str(keyword: &str) -> Result<$enum, Error> {
                match keyword {
                    $($text => Ok($enum::$name),)*
                    _ => Err(Error::new(format_args!("'{keyword}' is not {}", $what))),
                }
            }
        }

        impl fmt::Display for $enum {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(self.as_str())
            }
        }

        impl PartialEq<$enum> for &str {
            fn eq(&self, member: &$enum) -> bool {
                *self == member.as_str()
            }
        }
    )*};
}

keywords! {
    /// What an instruction does.
    Opcode "an opcode" {
        Ret = "ret", Br = "br", Switch = "switch", IndirectBr = "indirectbr", Invoke = "invoke", CallBr = "callbr",
        Resume = "resume", CleanupRet = "cleanupret", CatchRet = "catchret", CatchSwitch = "catchswitch",
        Unreachable = "unreachable", Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv",
        URem = "urem", SRem = "srem", Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and", Or = "or", Xor = "xor",
        FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem", FNeg = "fneg", Trunc = "trunc",
        ZExt = "zext", SExt = "sext", FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp", SiToFp = "sitofp",
        FpTrunc = "fptrunc", FpExt = "fpext", PtrToInt = "ptrtoint", PtrToAddr = "ptrtoaddr", IntToPtr = "inttoptr",
        BitCast = "bitcast", AddrSpaceCast = "addrspacecast", ICmp = "icmp", FCmp = "fcmp", Select = "select",
        GetElementPtr = "getelementptr", ExtractElement = "extractelement", InsertElement = "insertelement",
        ShuffleVector = "shufflevector", ExtractValue = "extractvalue", InsertValue = "insertvalue", Freeze = "freeze",
        Phi = "phi", Alloca = "alloca", Load = "load", Store = "store", Fence = "fence", CmpXchg = "cmpxchg",
        AtomicRmw = "atomicrmw", Call = "call", VaArg = "va_arg", LandingPad = "landingpad", CatchPad = "catchpad",
        CleanupPad = "cleanuppad",
    }

    /// Of an `icmp` or an `fcmp`. The `U` stands for unsigned with integers, and for unordered with floats.
    Predicate "a predicate" {
        Eq = "eq", Ne = "ne", Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle", Ugt = "ugt", Uge = "uge", Ult = "ult",
        Ule = "ule", Oeq = "oeq", One = "one", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", Ueq = "ueq",
        Une = "une", Ord = "ord", Uno = "uno", False = "false", True = "true",
    }

    /// A promise that an instruction makes.
    Flag "a flag" {
        Nuw = "nuw", Nsw = "nsw", Exact = "exact", Disjoint = "disjoint", NNeg = "nneg", SameSign = "samesign",
        InBounds = "inbounds", Nusw = "nusw", Fast = "fast", Reassoc = "reassoc", NNan = "nnan", NInf = "ninf",
        Nsz = "nsz", Arcp = "arcp", Contract = "contract", Afn = "afn",
    }

    /// How an atomic access is ordered with others.
    Ordering "an ordering" {
        Unordered = "unordered", Monotonic = "monotonic", Acquire = "acquire", Release = "release", AcqRel = "acq_rel",
        SeqCst = "seq_cst",
    }

    /// What an `atomicrmw` does.
    AtomicOp "an atomic operation" {
        Xchg = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor", Max = "max",
        Min = "min", UMax = "umax", UMin = "umin", FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin",
        FMaximum = "fmaximum", FMinimum = "fminimum", UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap",
        USubCond = "usub_cond", USubSat = "usub_sat",
    }

    /// Whether a call may, must or must not reuse its caller's frame.
    TailCall "a kind of tail call" { None = "none", Tail = "tail", MustTail = "musttail", NoTail = "notail", }

    /// How a global is linked.
    Linkage "a linkage" {
        External = "external", Internal = "internal", Private = "private", ExternWeak = "extern_weak",
        AvailableExternally = "available_externally", LinkOnce = "linkonce", LinkOnceOdr = "linkonce_odr",
        Weak = "weak", WeakOdr = "weak_odr", Common = "common", Appending = "appending",
    }

    /// Whether other shared libraries see a global, and may replace it.
    Visibility "a visibility" { Default = "default", Hidden = "hidden", Protected = "protected", }

    /// Whether a global is imported from a DLL or exported from one.
    DllStorage "a DLL storage class" { None = "none", Import = "dllimport", Export = "dllexport", }

    /// Whether each thread has a copy of a variable. `GeneralDynamic` works everywhere.
    ThreadLocal "a thread-local model" {
        None = "none", GeneralDynamic = "generaldynamic", LocalDynamic = "localdynamic", InitialExec = "initialexec",
        LocalExec = "localexec",
    }

    /// Where the address of a global does not matter.
    UnnamedAddress "a kind of unnamed address" { None = "none", Local = "local_unnamed_addr", Global = "unnamed_addr", }

    /// How a linker chooses between comdats of one name.
    ComdatKind "a kind of comdat" {
        Any = "any", ExactMatch = "exactmatch", Largest = "largest", NoDeduplicate = "nodeduplicate",
        SameSize = "samesize",
    }

    /// The common calling conventions. Any other is given as it is written, such as `"ptx_kernel"` or `"cc 11"`.
    Convention "a common calling convention" {
        C = "ccc", Fast = "fastcc", Cold = "coldcc", Tail = "tailcc", Ghc = "ghccc", PreserveMost = "preserve_mostcc",
        PreserveAll = "preserve_allcc", PreserveNone = "preserve_nonecc", Swift = "swiftcc", SwiftTail = "swifttailcc",
        SystemV = "x86_64_sysvcc", Win64 = "win64cc",
    }

    /// The formats of floats.
    FloatFormat "a float type" {
        Half = "half", BFloat = "bfloat", Float = "float", Double = "double", X87 = "x86_fp80", Quad = "fp128",
        PpcDoubleDouble = "ppc_fp128",
    }

    /// How a debugger reads a basic type.
    Encoding "a common encoding" {
        Address = "DW_ATE_address", Boolean = "DW_ATE_boolean", Float = "DW_ATE_float", Signed = "DW_ATE_signed",
        SignedChar = "DW_ATE_signed_char", Unsigned = "DW_ATE_unsigned", UnsignedChar = "DW_ATE_unsigned_char",
        Utf = "DW_ATE_UTF",
    }
}

/// Converts between an enum here and the IR's own, in which "none" has no keyword.
macro_rules! mirrors {
    ($($enum:ident $own:ident,)*) => {$(
        impl $enum {
            pub(super) fn to_ir(self) -> inbounds_ir::$own {
                let keyword = if self.as_str() == "none" { "" } else { self.as_str() };
                inbounds_ir::$own::from_name(keyword.as_bytes()).expect("the IR has each member")
            }

            pub(super) fn from_ir(own: inbounds_ir::$own) -> $enum {
                let keyword = if own.name().is_empty() { "none" } else { own.name() };
                keyword.parse().expect("each member of the IR's is here")
            }
        }
    )*};
}

mirrors! {
    AtomicOp RmwOp, TailCall TailKind, Linkage Linkage, Visibility Visibility, DllStorage DllStorage,
    ThreadLocal ThreadLocal, UnnamedAddress UnnamedAddr, ComdatKind ComdatKind,
}
