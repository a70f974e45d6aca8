//! Interned byte strings.

use crate::Context;

/// An interned byte string. Its number differs between runs, so it has no order.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Sym(u32);

macro_rules! well_known {
    ($($name:ident = $text:literal,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum WellKnown { $($name,)* }
        impl Sym { $(pub const $name: Sym = Sym(WellKnown::$name as u32);)* }
        pub(crate) const WELL_KNOWN: &[&str] = &[$($text,)*];
    };
}

well_known! {
    EMPTY = "",
    // The fixed metadata kinds, in the order in which they are printed.
    DBG = "dbg", TBAA = "tbaa", PROF = "prof", FPMATH = "fpmath", RANGE = "range", TBAA_STRUCT = "tbaa.struct",
    INVARIANT_LOAD = "invariant.load", ALIAS_SCOPE = "alias.scope", NOALIAS = "noalias", NONTEMPORAL = "nontemporal",
    PARALLEL_LOOP_ACCESS = "llvm.mem.parallel_loop_access", NONNULL = "nonnull", DEREFERENCEABLE = "dereferenceable",
    DEREFERENCEABLE_OR_NULL = "dereferenceable_or_null", MAKE_IMPLICIT = "make.implicit",
    UNPREDICTABLE = "unpredictable", INVARIANT_GROUP = "invariant.group", ALIGN = "align", LOOP = "llvm.loop",
    TYPE = "type", SECTION_PREFIX = "section_prefix", ABSOLUTE_SYMBOL = "absolute_symbol", ASSOCIATED = "associated",
    CALLEES = "callees", IRR_LOOP = "irr_loop", ACCESS_GROUP = "llvm.access.group", CALLBACK = "callback",
    PRESERVE_ACCESS_INDEX = "llvm.preserve.access.index", VCALL_VISIBILITY = "vcall_visibility", NOUNDEF = "noundef",
    ANNOTATION = "annotation", NOSANITIZE = "nosanitize", FUNC_SANITIZE = "func_sanitize", EXCLUDE = "exclude",
    MEMPROF = "memprof", CALLSITE = "callsite", KCFI_TYPE = "kcfi_type", PCSECTIONS = "pcsections",
    DI_ASSIGN_ID = "DIAssignID", CORO_OUTSIDE_FRAME = "coro.outside.frame", MMRA = "mmra",
    NOALIAS_ADDRSPACE = "noalias.addrspace", CALLEE_TYPE = "callee_type", NOFREE = "nofree", CAPTURES = "captures",
    ALLOC_TOKEN = "alloc_token", IMPLICIT_REF = "implicit.ref",
    // Other names that passes look for.
    TARGET_CPU = "target-cpu", TARGET_FEATURES = "target-features", BRANCH_WEIGHTS = "branch_weights",
    DENORMAL_MATH = "denormal-fp-math", DENORMAL_MATH_F32 = "denormal-fp-math-f32",
    NO_BUILTINS = "no-builtins", FUNCLET = "funclet", SINGLE_THREAD = "singlethread",
    CONVERGENCE_CONTROL = "convergencectrl",
}

impl Sym {
    #[inline]
    pub fn is_empty(self) -> bool {
        self == Sym::EMPTY
    }

    /// The place of this name among the fixed metadata kinds, if it is one.
    pub fn fixed_metadata_rank(self) -> Option<u32> {
        (Sym::DBG.0..=Sym::IMPLICIT_REF.0).contains(&self.0).then(|| self.0 - Sym::DBG.0)
    }

    /// A key for dense side tables. It must not decide the order of any output.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub(crate) const fn from_raw(raw: u32) -> Sym {
        Sym(raw)
    }
}

impl Context {
    pub fn sym(&self, text: impl AsRef<[u8]>) -> Sym {
        Sym(self.symbols.intern_slice(text.as_ref()))
    }

    #[inline]
    pub fn text(&self, sym: Sym) -> &[u8] {
        self.symbols.get(sym.0)
    }
}
