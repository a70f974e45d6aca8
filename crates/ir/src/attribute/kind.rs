//! The keyword attributes: their spelling, their argument and where they may stand.

/// What follows an attribute's keyword.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum AttrForm {
    Flag,
    Int,
    Type,
    Range,
    Ranges,
}

const FUNCTION: u8 = 1;
const PARAM: u8 = 2;
const RESULT: u8 = 4;

macro_rules! attribute_kinds {
    ($($name:ident $text:literal $form:ident ($places:expr),)*) => {
        /// In the order in which attributes are printed.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        pub enum AttrKind { $($name,)* }

        const TABLE: &[(&str, AttrForm, u8)] = &[$(($text, AttrForm::$form, $places),)*];

        impl AttrKind {
            pub fn from_name(name: &[u8]) -> Option<AttrKind> {
                $(if name == $text.as_bytes() { return Some(AttrKind::$name); })*
                None
            }
        }
    };
}

impl AttrKind {
    pub fn name(self) -> &'static str {
        TABLE[self as usize].0
    }

    pub fn form(self) -> AttrForm {
        TABLE[self as usize].1
    }

    pub fn applies_to_functions(self) -> bool {
        TABLE[self as usize].2 & FUNCTION != 0
    }

    pub fn applies_to_params(self) -> bool {
        TABLE[self as usize].2 & PARAM != 0
    }

    pub fn applies_to_results(self) -> bool {
        TABLE[self as usize].2 & RESULT != 0
    }
}

attribute_kinds! {
    AllocAlign "allocalign" Flag (PARAM),
    AllocPtr "allocptr" Flag (PARAM),
    AlwaysInline "alwaysinline" Flag (FUNCTION),
    Builtin "builtin" Flag (FUNCTION),
    Cold "cold" Flag (FUNCTION),
    Convergent "convergent" Flag (FUNCTION),
    CoroDestroyOnlyWhenComplete "coro_only_destroy_when_complete" Flag (FUNCTION),
    CoroElideSafe "coro_elide_safe" Flag (FUNCTION),
    DeadOnReturn "dead_on_return" Flag (PARAM),
    DeadOnUnwind "dead_on_unwind" Flag (PARAM),
    DisableSanitizerInstrumentation "disable_sanitizer_instrumentation" Flag (FUNCTION),
    FnRetThunkExtern "fn_ret_thunk_extern" Flag (FUNCTION),
    Hot "hot" Flag (FUNCTION),
    HybridPatchable "hybrid_patchable" Flag (FUNCTION),
    ImmArg "immarg" Flag (PARAM),
    InReg "inreg" Flag (PARAM | RESULT),
    InlineHint "inlinehint" Flag (FUNCTION),
    JumpTable "jumptable" Flag (FUNCTION),
    MinSize "minsize" Flag (FUNCTION),
    MustProgress "mustprogress" Flag (FUNCTION),
    Naked "naked" Flag (FUNCTION),
    Nest "nest" Flag (PARAM),
    NoAlias "noalias" Flag (PARAM | RESULT),
    NoBuiltin "nobuiltin" Flag (FUNCTION),
    NoCallback "nocallback" Flag (FUNCTION),
    NoCfCheck "nocf_check" Flag (FUNCTION),
    NoCreateUndefOrPoison "nocreateundeforpoison" Flag (FUNCTION),
    NoDivergenceSource "nodivergencesource" Flag (FUNCTION),
    NoDuplicate "noduplicate" Flag (FUNCTION),
    NoExt "noext" Flag (PARAM | RESULT),
    NoFree "nofree" Flag (FUNCTION | PARAM),
    NoImplicitFloat "noimplicitfloat" Flag (FUNCTION),
    NoInline "noinline" Flag (FUNCTION),
    NoMerge "nomerge" Flag (FUNCTION),
    NoProfile "noprofile" Flag (FUNCTION),
    NoRecurse "norecurse" Flag (FUNCTION),
    NoRedZone "noredzone" Flag (FUNCTION),
    NoReturn "noreturn" Flag (FUNCTION),
    NoSanitizeBounds "nosanitize_bounds" Flag (FUNCTION),
    NoSanitizeCoverage "nosanitize_coverage" Flag (FUNCTION),
    NoSync "nosync" Flag (FUNCTION),
    NoUndef "noundef" Flag (PARAM | RESULT),
    NoUnwind "nounwind" Flag (FUNCTION),
    NonLazyBind "nonlazybind" Flag (FUNCTION),
    NonNull "nonnull" Flag (PARAM | RESULT),
    NullPointerIsValid "null_pointer_is_valid" Flag (FUNCTION),
    OptForFuzzing "optforfuzzing" Flag (FUNCTION),
    OptDebug "optdebug" Flag (FUNCTION),
    OptSize "optsize" Flag (FUNCTION),
    OptNone "optnone" Flag (FUNCTION),
    PresplitCoroutine "presplitcoroutine" Flag (FUNCTION),
    ReadNone "readnone" Flag (PARAM),
    ReadOnly "readonly" Flag (PARAM),
    Returned "returned" Flag (PARAM),
    ReturnsTwice "returns_twice" Flag (FUNCTION),
    SExt "signext" Flag (PARAM | RESULT),
    SafeStack "safestack" Flag (FUNCTION),
    SanitizeAddress "sanitize_address" Flag (FUNCTION),
    SanitizeAllocToken "sanitize_alloc_token" Flag (FUNCTION),
    SanitizeHwAddress "sanitize_hwaddress" Flag (FUNCTION),
    SanitizeMemTag "sanitize_memtag" Flag (FUNCTION),
    SanitizeMemory "sanitize_memory" Flag (FUNCTION),
    SanitizeNumericalStability "sanitize_numerical_stability" Flag (FUNCTION),
    SanitizeRealtime "sanitize_realtime" Flag (FUNCTION),
    SanitizeRealtimeBlocking "sanitize_realtime_blocking" Flag (FUNCTION),
    SanitizeThread "sanitize_thread" Flag (FUNCTION),
    SanitizeType "sanitize_type" Flag (FUNCTION),
    ShadowCallStack "shadowcallstack" Flag (FUNCTION),
    SkipProfile "skipprofile" Flag (FUNCTION),
    Speculatable "speculatable" Flag (FUNCTION),
    SpeculativeLoadHardening "speculative_load_hardening" Flag (FUNCTION),
    StackProtect "ssp" Flag (FUNCTION),
    StackProtectReq "sspreq" Flag (FUNCTION),
    StackProtectStrong "sspstrong" Flag (FUNCTION),
    StrictFp "strictfp" Flag (FUNCTION),
    SwiftAsync "swiftasync" Flag (PARAM),
    SwiftError "swifterror" Flag (PARAM),
    SwiftSelf "swiftself" Flag (PARAM),
    WillReturn "willreturn" Flag (FUNCTION),
    Writable "writable" Flag (PARAM),
    WriteOnly "writeonly" Flag (PARAM),
    ZExt "zeroext" Flag (PARAM | RESULT),
    ByRef "byref" Type (PARAM),
    ByVal "byval" Type (PARAM),
    ElementType "elementtype" Type (PARAM),
    InAlloca "inalloca" Type (PARAM),
    Preallocated "preallocated" Type (FUNCTION | PARAM),
    SRet "sret" Type (PARAM),
    Align "align" Int (PARAM | RESULT),
    AllocKind "allockind" Int (FUNCTION),
    AllocSize "allocsize" Int (FUNCTION),
    Captures "captures" Int (PARAM),
    Dereferenceable "dereferenceable" Int (PARAM | RESULT),
    DereferenceableOrNull "dereferenceable_or_null" Int (PARAM | RESULT),
    Memory "memory" Int (FUNCTION),
    NoFpClass "nofpclass" Int (PARAM | RESULT),
    AlignStack "alignstack" Int (FUNCTION | PARAM | RESULT),
    UwTable "uwtable" Int (FUNCTION),
    VScaleRange "vscale_range" Int (FUNCTION),
    Range "range" Range (PARAM | RESULT),
    Initializes "initializes" Ranges (PARAM),
}
