//! Intrinsic functions.

mod signature;
mod table;

pub use signature::mangle as mangle_type;
pub use table::{IntrinsicSpec, is_target_intrinsic};

use crate::{FunctionInfo, Global, GlobalId, GlobalKind, Module, Sym, Type};

macro_rules! intrinsics {
    ($($name:ident = $text:literal,)*) => {
        /// The intrinsics that passes know by name.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum Intrinsic {
            $($name,)*
            /// Any other function whose name starts with `llvm.`.
            Other,
        }

        const NAMES: &[(&str, Intrinsic)] = &[$(($text, Intrinsic::$name),)*];
    };
}

intrinsics! {
    Abs = "abs", SMax = "smax", SMin = "smin", UMax = "umax", UMin = "umin", SCmp = "scmp", UCmp = "ucmp",
    Ctpop = "ctpop", Ctlz = "ctlz", Cttz = "cttz", Bswap = "bswap", BitReverse = "bitreverse", Fshl = "fshl", Fshr = "fshr",
    SAddWithOverflow = "sadd.with.overflow", UAddWithOverflow = "uadd.with.overflow",
    SSubWithOverflow = "ssub.with.overflow", USubWithOverflow = "usub.with.overflow",
    SMulWithOverflow = "smul.with.overflow", UMulWithOverflow = "umul.with.overflow",
    SAddSat = "sadd.sat", UAddSat = "uadd.sat", SSubSat = "ssub.sat", USubSat = "usub.sat", SShlSat = "sshl.sat",
    UShlSat = "ushl.sat",
    FAbs = "fabs", CopySign = "copysign", Sqrt = "sqrt", Fma = "fma", FMulAdd = "fmuladd", Floor = "floor", Ceil = "ceil",
    Trunc = "trunc", Round = "round", RoundEven = "roundeven", Rint = "rint", NearbyInt = "nearbyint", MinNum = "minnum",
    MaxNum = "maxnum", Minimum = "minimum", Maximum = "maximum", MinimumNum = "minimumnum", MaximumNum = "maximumnum",
    Canonicalize = "canonicalize", IsFpClass = "is.fpclass", FpToSiSat = "fptosi.sat", FpToUiSat = "fptoui.sat",
    Pow = "pow", PowI = "powi", Exp = "exp", Exp2 = "exp2", Log = "log", Log2 = "log2", Log10 = "log10", Sin = "sin",
    Cos = "cos", LdExp = "ldexp",
    MemCpy = "memcpy", MemCpyInline = "memcpy.inline", MemMove = "memmove", MemSet = "memset",
    MemSetInline = "memset.inline",
    LifetimeStart = "lifetime.start", LifetimeEnd = "lifetime.end", InvariantStart = "invariant.start",
    InvariantEnd = "invariant.end", LaunderInvariantGroup = "launder.invariant.group",
    StripInvariantGroup = "strip.invariant.group", NoAliasScopeDecl = "experimental.noalias.scope.decl",
    Assume = "assume", Expect = "expect", ExpectWithProbability = "expect.with.probability", IsConstant = "is.constant",
    ObjectSize = "objectsize", PtrMask = "ptrmask", ThreadLocalAddress = "threadlocal.address", VScale = "vscale",
    StackSave = "stacksave", StackRestore = "stackrestore", VaStart = "va_start", VaEnd = "va_end", VaCopy = "va_copy",
    Trap = "trap", DebugTrap = "debugtrap", UbsanTrap = "ubsantrap", DoNothing = "donothing", SideEffect = "sideeffect",
    Prefetch = "prefetch", FakeUse = "fake.use", PseudoProbe = "pseudoprobe", EhTypeIdFor = "eh.typeid.for",
    LocalEscape = "localescape", LocalRecover = "localrecover", BranchFunnel = "icall.branch.funnel",
    Deoptimize = "experimental.deoptimize", Guard = "experimental.guard",
    WidenableCondition = "experimental.widenable.condition",
    VectorInsert = "vector.insert", VectorExtract = "vector.extract",
    MaskedLoad = "masked.load", MaskedStore = "masked.store", MaskedGather = "masked.gather",
    MaskedScatter = "masked.scatter",
    ReduceAdd = "vector.reduce.add", ReduceMul = "vector.reduce.mul", ReduceAnd = "vector.reduce.and",
    ReduceOr = "vector.reduce.or", ReduceXor = "vector.reduce.xor", ReduceSMax = "vector.reduce.smax",
    ReduceSMin = "vector.reduce.smin", ReduceUMax = "vector.reduce.umax", ReduceUMin = "vector.reduce.umin",
    ReduceFAdd = "vector.reduce.fadd", ReduceFMul = "vector.reduce.fmul", ReduceFMax = "vector.reduce.fmax",
    ReduceFMin = "vector.reduce.fmin", VectorReverse = "vector.reverse",
    ReturnAddress = "returnaddress", ConvergenceEntry = "experimental.convergence.entry",
    ConvergenceAnchor = "experimental.convergence.anchor",
}

impl Intrinsic {
    pub fn from_name(name: &[u8]) -> Option<Intrinsic> {
        let known = || IntrinsicSpec::find(name).and_then(|spec| NAMES.iter().find(|entry| entry.0 == spec.stem));
        name.starts_with(b"llvm.").then(|| known().map_or(Intrinsic::Other, |entry| entry.1))
    }

    /// A lifetime marker, an assumption or a scope declaration: a call that only informs the optimizer.
    #[inline]
    pub fn is_hint(self) -> bool {
        use Intrinsic::*;
        matches!(self, LifetimeStart | LifetimeEnd | Assume | NoAliasScopeDecl)
    }
}

impl Module {
    /// The declaration of `intrinsic` whose overloaded types are those of `function_type`, which must fit it.
    pub fn declare_intrinsic(&self, intrinsic: Intrinsic, function_type: Type) -> GlobalId {
        let spec =
            || IntrinsicSpec::find(format!("llvm.{}", NAMES[intrinsic as usize].0).as_bytes()).expect("in the table");
        let mangle = || self.sym(spec().name_for(self, function_type).expect("a type that fits the intrinsic"));
        let names = || self.intrinsic_names.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let name = *names().entry((intrinsic, function_type)).or_insert_with(mangle);
        self.request_intrinsic(name, spec, function_type)
    }

    /// The same for any intrinsic in the table. `None` if the type does not fit it.
    pub fn declare_by_spec(&self, spec: &'static IntrinsicSpec, function_type: Type) -> Option<GlobalId> {
        let name = self.sym(spec.name_for(self, function_type)?);
        Some(self.request_intrinsic(name, || spec, function_type))
    }

    fn request_intrinsic(&self, name: Sym, spec: impl Fn() -> &'static IntrinsicSpec, function_type: Type) -> GlobalId {
        self.request_global(name, || {
            let info = FunctionInfo { attrs: spec().attrs(self, function_type), ..FunctionInfo::default() };
            let address_space = self.layout.program_address_space;
            Global { address_space, ..Global::new(name, function_type, GlobalKind::Function(info)) }
        })
    }
}
