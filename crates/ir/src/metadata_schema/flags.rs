//! The bits of the `flags` and `spFlags` fields.

pub const ACCESSIBILITY: u32 = 3;
pub const FORWARD_DECLARATION: u32 = 1 << 2;
pub const VIRTUAL: u32 = 1 << 5;
pub const ARTIFICIAL: u32 = 1 << 6;
pub const VECTOR: u32 = 1 << 11;
pub const STATIC_MEMBER: u32 = 1 << 12;
pub const LVALUE_REFERENCE: u32 = 1 << 13;
pub const RVALUE_REFERENCE: u32 = 1 << 14;
pub const INHERITANCE: u32 = 3 << 16;
pub const ALL_CALLS_DESCRIBED: u32 = 1 << 29;

pub const SP_VIRTUALITY: u32 = 3;
pub const SP_LOCAL_TO_UNIT: u32 = 1 << 2;
pub const SP_DEFINITION: u32 = 1 << 3;
pub const SP_OPTIMIZED: u32 = 1 << 4;

pub(super) const FLAGS: &str = "\
    Zero Private Protected Public FwdDecl AppleBlock=8 ReservedBit4=10 Virtual=20 Artificial=40 Explicit=80 \
    Prototyped=100 ObjcClassComplete=200 ObjectPointer=400 Vector=800 StaticMember=1000 LValueReference=2000 \
    RValueReference=4000 ExportSymbols=8000 SingleInheritance=10000 MultipleInheritance=20000 \
    VirtualInheritance=30000 IntroducedVirtual=40000 BitField=80000 NoReturn=100000 TypePassByValue=400000 \
    TypePassByReference=800000 EnumClass=1000000 Thunk=2000000 NonTrivial=4000000 BigEndian=8000000 \
    LittleEndian=10000000 AllCallsDescribed=20000000 NameIsSimplified=40000000 IndirectVirtualBase=24";

pub(super) const SUBPROGRAM_FLAGS: &str = "\
    Zero Virtual PureVirtual LocalToUnit=4 Definition=8 Optimized=10 Pure=20 Elemental=40 Recursive=80 \
    MainSubprogram=100 Deleted=200 ObjCDirect=800";
