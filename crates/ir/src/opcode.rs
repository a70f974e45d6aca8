//! The keywords of instructions: opcodes, predicates, orderings and flags.

use bitflags::bitflags;

use crate::Int;

/// Declares an enum whose members are keywords of the text format.
macro_rules! keywords {
    ($(#[$doc:meta])* $enum:ident { $($(#[$member_doc:meta])* $name:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        pub enum $enum { $($(#[$member_doc])* $name,)* }

        impl $enum {
            pub const ALL: &[$enum] = &[$($enum::$name,)*];

            pub const fn name(self) -> &'static str {
                match self { $($enum::$name => $text,)* }
            }

            #[inline]
            pub fn from_name(name: &[u8]) -> Option<$enum> {
                $(if name == $text.as_bytes() { return Some($enum::$name); })*
                None
            }
        }
    };
}
pub(crate) use keywords;

keywords! {
    /// Each member's comment lists its operands, where they are not simply those of the text in order.
    Opcode {
        /// `[value]` or none.
        Ret = "ret",
        /// `[target]`
        Br = "br",
        /// `[condition, if true, if false]`
        CondBr = "br",
        /// `[value, default, case, target, case, target, ...]`
        Switch = "switch",
        IndirectBr = "indirectbr",
        /// As `Call`, then `[normal, unwind]`.
        Invoke = "invoke",
        /// As `Call`, then `[default, indirect targets...]`.
        CallBr = "callbr",
        Resume = "resume",
        /// `[pad]` or `[pad, unwind]`.
        CleanupRet = "cleanupret",
        CatchRet = "catchret",
        /// `[parent, handlers...]`, then `[unwind]` if [`crate::Mark::UNWINDS_TO_BLOCK`].
        CatchSwitch = "catchswitch",
        Unreachable = "unreachable",
        Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
        Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and", Or = "or", Xor = "xor",
        FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem", FNeg = "fneg",
        Trunc = "trunc", ZExt = "zext", SExt = "sext", FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp",
        SiToFp = "sitofp", FpTrunc = "fptrunc", FpExt = "fpext", PtrToInt = "ptrtoint", PtrToAddr = "ptrtoaddr",
        IntToPtr = "inttoptr", BitCast = "bitcast", AddrSpaceCast = "addrspacecast",
        ICmp = "icmp", FCmp = "fcmp", Select = "select", Gep = "getelementptr",
        ExtractElement = "extractelement", InsertElement = "insertelement", ShuffleVector = "shufflevector",
        /// `[aggregate, indices...]`, the indices as `i32` constants.
        ExtractValue = "extractvalue",
        /// `[aggregate, member, indices...]`, the indices as `i32` constants.
        InsertValue = "insertvalue",
        Freeze = "freeze",
        /// `[value, block, value, block, ...]`
        Phi = "phi",
        /// `[count]`, which is `i32 1` when the text has none.
        Alloca = "alloca",
        Load = "load",
        /// `[value, pointer]`
        Store = "store",
        Fence = "fence", CmpXchg = "cmpxchg", AtomicRmw = "atomicrmw",
        /// `[callee, arguments..., operands of bundles...]`. A value for a `metadata` parameter stands as it is.
        Call = "call",
        VaArg = "va_arg",
        /// The clauses. One of array type is a filter.
        LandingPad = "landingpad",
        /// `[parent, arguments...]`
        CatchPad = "catchpad",
        /// `[parent, arguments...]`
        CleanupPad = "cleanuppad",
    }
}

impl Opcode {
    #[inline]
    pub fn is_terminator(self) -> bool {
        self <= Opcode::Unreachable
    }

    #[inline]
    pub fn is_binary(self) -> bool {
        (Opcode::Add..=Opcode::FRem).contains(&self)
    }

    #[inline]
    pub fn is_int_binary(self) -> bool {
        (Opcode::Add..=Opcode::Xor).contains(&self)
    }

    #[inline]
    pub fn is_int_division(self) -> bool {
        (Opcode::UDiv..=Opcode::SRem).contains(&self)
    }

    #[inline]
    pub fn is_shift(self) -> bool {
        (Opcode::Shl..=Opcode::AShr).contains(&self)
    }

    #[inline]
    pub fn is_cast(self) -> bool {
        (Opcode::Trunc..=Opcode::AddrSpaceCast).contains(&self)
    }

    /// The result depends on the operands alone, and nothing else happens, short of a division's trap.
    #[inline]
    pub fn is_pure(self) -> bool {
        (Opcode::Add..=Opcode::Freeze).contains(&self)
    }

    #[inline]
    pub fn is_call_like(self) -> bool {
        matches!(self, Opcode::Call | Opcode::Invoke | Opcode::CallBr)
    }

    #[inline]
    pub fn is_eh_pad(self) -> bool {
        matches!(self, Opcode::LandingPad | Opcode::CatchPad | Opcode::CleanupPad | Opcode::CatchSwitch)
    }

    #[inline]
    pub fn is_commutative(self) -> bool {
        use Opcode::*;
        matches!(self, Add | Mul | And | Or | Xor | FAdd | FMul)
    }

    /// A `select`, a `phi` or a `call` takes them only if its result is a float.
    #[inline]
    pub fn allowed_flags(self) -> Flags {
        use Opcode::*;
        match self {
            Add | Sub | Mul | Shl | Trunc => Flags::NUW | Flags::NSW,
            UDiv | SDiv | LShr | AShr => Flags::EXACT,
            Or => Flags::DISJOINT,
            ZExt | UiToFp => Flags::NNEG,
            ICmp => Flags::SAMESIGN,
            Gep => Flags::INBOUNDS | Flags::NUW,
            FAdd | FSub | FMul | FDiv | FRem | FNeg | FpTrunc | FpExt | FCmp | Select | Phi | Call => Flags::FAST,
            _ => Flags::empty(),
        }
    }
}

keywords! {
    IntPredicate {
        Eq = "eq", Ne = "ne", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle",
    }
}

impl IntPredicate {
    /// The predicate that holds exactly when this one does not.
    #[inline]
    pub fn inverse(self) -> IntPredicate {
        use IntPredicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// The same comparison with its operands exchanged.
    #[inline]
    pub fn swapped(self) -> IntPredicate {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    pub fn to_signed(self) -> IntPredicate {
        use IntPredicate::*;
        [Eq, Ne, Sgt, Sge, Slt, Sle, Sgt, Sge, Slt, Sle][self as usize]
    }

    pub fn to_unsigned(self) -> IntPredicate {
        use IntPredicate::*;
        [Eq, Ne, Ugt, Uge, Ult, Ule, Ugt, Uge, Ult, Ule][self as usize]
    }

    #[inline]
    pub fn is_equality(self) -> bool {
        self <= IntPredicate::Ne
    }

    #[inline]
    pub fn is_signed(self) -> bool {
        self >= IntPredicate::Sgt
    }

    #[inline]
    pub fn is_unsigned(self) -> bool {
        !self.is_equality() && !self.is_signed()
    }

    /// Whether the predicate holds for operands that are in this order, by its own signedness.
    #[inline]
    pub fn holds_for(self, order: std::cmp::Ordering) -> bool {
        use IntPredicate::*;
        match self {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Ugt | Sgt => order.is_gt(),
            Uge | Sge => order.is_ge(),
            Ult | Slt => order.is_lt(),
            Ule | Sle => order.is_le(),
        }
    }

    #[inline]
    pub fn evaluate(self, left: &Int, right: &Int) -> bool {
        self.holds_for(if self.is_signed() { left.scmp(right) } else { left.ucmp(right) })
    }
}

keywords! {
    /// A member's number is a set: 1 for equal, 2 for greater, 4 for less and 8 for unordered.
    FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", True = "true",
    }
}

impl FloatPredicate {
    pub fn inverse(self) -> FloatPredicate {
        Self::ALL[self as usize ^ 15]
    }

    pub fn swapped(self) -> FloatPredicate {
        let set = self as usize;
        Self::ALL[set & 9 | (set & 2) << 1 | (set & 4) >> 1]
    }

    /// `None` stands for unordered operands.
    pub fn holds_for(self, order: Option<std::cmp::Ordering>) -> bool {
        use std::cmp::Ordering::*;
        let member = match order {
            Some(Equal) => 1,
            Some(Greater) => 2,
            Some(Less) => 4,
            None => 8,
        };
        self as u8 & member != 0
    }
}

keywords! {
    AtomicOrdering {
        NotAtomic = "", Unordered = "unordered", Monotonic = "monotonic", Acquire = "acquire", Release = "release",
        AcqRel = "acq_rel", SeqCst = "seq_cst",
    }
}

keywords! {
    RmwOp {
        Xchg = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor", Max = "max",
        Min = "min", UMax = "umax", UMin = "umin", FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin",
        FMaximum = "fmaximum", FMinimum = "fminimum", UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap",
        USubCond = "usub_cond", USubSat = "usub_sat",
    }
}

keywords! {
    TailKind { None = "", Tail = "tail", MustTail = "musttail", NoTail = "notail", }
}

bitflags! {
    /// Promises about operands and results. Dropping one is always allowed.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct Flags: u16 {
        const NUW = 1;
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        const NUSW = 1 << 6;
        /// Includes `NUSW`.
        const INBOUNDS = 1 << 7 | 1 << 6;
        const REASSOC = 1 << 8;
        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
        const FAST = 0x7f << 8;
        /// The flags whose breach gives poison.
        const POISON_GENERATING = 0xff | 1 << 9 | 1 << 10;
    }

    /// Keywords that are part of an instruction's meaning.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct Mark: u8 {
        const VOLATILE = 1;
        const WEAK = 1 << 1;
        const CLEANUP = 1 << 2;
        const INALLOCA = 1 << 3;
        const SWIFTERROR = 1 << 4;
        const UNWINDS_TO_BLOCK = 1 << 5;
        /// The text leaves the alignment to the target. Only a module in a typed form has this mark.
        const IMPLIED_ALIGN = 1 << 6;
    }
}

/// In printed order.
pub const FAST_MATH: &[(&str, Flags)] = &[
    ("fast", Flags::FAST),
    ("reassoc", Flags::REASSOC),
    ("nnan", Flags::NNAN),
    ("ninf", Flags::NINF),
    ("nsz", Flags::NSZ),
    ("arcp", Flags::ARCP),
    ("contract", Flags::CONTRACT),
    ("afn", Flags::AFN),
];

/// In printed order.
pub const INTEGER_FLAGS: &[(&str, Flags)] = &[
    ("inbounds", Flags::INBOUNDS),
    ("nusw", Flags::NUSW),
    ("nuw", Flags::NUW),
    ("nsw", Flags::NSW),
    ("exact", Flags::EXACT),
    ("disjoint", Flags::DISJOINT),
    ("nneg", Flags::NNEG),
    ("samesign", Flags::SAMESIGN),
];

impl Flags {
    pub fn from_keyword(word: &str) -> Option<Flags> {
        FAST_MATH.iter().chain(INTEGER_FLAGS).find(|entry| entry.0 == word).map(|entry| entry.1)
    }
}
