//! A finished function, as the lines of assembly that it would be. It can be encoded or printed.

use inbounds_ir::{Md, Sym, Value};
use smallvec::SmallVec;

use crate::x86::instruction::{Instruction, Register};

/// A place in one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Label(pub u32);

/// What an operand can refer to.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Target {
    /// A global, or a `blockaddress` of any function.
    Value(Value),
    /// A symbol that the module need not declare, such as `memcpy`.
    Named(Sym),
    Label(Label),
    /// An index into [`Listing::constants`].
    Constant(u32),
    /// An index into [`Listing::tables`].
    Table(u32),
}

/// What assembly writes after an `@`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum Modifier {
    #[default]
    None,
    Plt,
    GotPcRel,
    TlsGd,
    TlsLd,
    DtpOff,
    GotTpOff,
    TpOff,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Reference {
    pub target: Target,
    pub modifier: Modifier,
}

/// A step of the unwind table, named as the `.cfi_` directive is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Unwind {
    DefCfa(Register, i32),
    DefCfaOffset(i32),
    DefCfaRegister(Register),
    /// The register is saved at this offset from the canonical frame address.
    Offset(Register, i32),
    Restore(Register),
}

#[derive(Clone, Debug)]
pub enum Item {
    Instruction(Instruction),
    /// Bytes as they are: the prefixes that pad a call of `__tls_get_addr`.
    Bytes(&'static [u8]),
    Label(Label),
    /// A label one byte into the next instruction, where what holds only before that ends.
    LabelWithin(Label),
    /// No-ops up to a multiple of two to this power.
    Align(u8),
    Unwind(Unwind),
    /// The place in the source of what follows. `None` for code that has none.
    Location(Option<Md>),
    /// The frame is set up: a breakpoint on the function goes here.
    PrologueEnd,
    /// An index into [`Listing::assembly`].
    Assembly(u32),
}

/// Inline assembly, with its operands filled in.
#[derive(Clone, Debug)]
pub struct Assembly {
    pub text: Vec<u8>,
    pub is_intel: bool,
}

/// Calls between two labels that may unwind.
#[derive(Clone, Copy, Debug)]
pub struct CallSite {
    pub begin: Label,
    pub end: Label,
    /// Where to land, and an index into [`Listing::pads`]. Without one, unwinding goes on to the caller.
    pub pad: Option<(Label, u32)>,
}

/// What a `landingpad` asks for.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Pad {
    /// The selector value of each clause, in order. `n > 0` catches `Listing::type_infos[n - 1]`. `n < 0` is the filter
    /// `Listing::filters[-n - 1]`, for which the personality gives some negative selector.
    pub clauses: Vec<i32>,
    pub is_cleanup: bool,
}

/// A place on the stack.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct StackPlace {
    /// `None` for the canonical frame address.
    pub base: Option<Register>,
    pub offset: i32,
}

/// Where a debugger finds a value of the IR.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Storage {
    /// With the number of low bits that count.
    Register(Register, u32),
    Stored(StackPlace, u32),
    /// The value is this address.
    Address(StackPlace),
    Constant(Value),
}

/// Where a variable of the source, or a fragment of it, is for some time.
#[derive(Clone, Debug)]
pub struct VariableLocation {
    pub variable: Md,
    pub inlined_at: Option<Md>,
    pub expression: Option<Md>,
    /// What the expression starts from.
    pub operands: SmallVec<[Storage; 1]>,
    /// Whether the expression gives the variable's address, as that of a `#dbg_declare` does.
    pub is_address: bool,
    /// `None` for the whole function. Of these labels, one with a higher number comes later.
    pub span: Option<[Label; 2]>,
}

#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub items: Vec<Item>,
    pub label_count: u32,
    /// Read-only data of 4, 8, 16 or 32 bytes, each aligned to its size.
    pub constants: Vec<Vec<u8>>,
    /// Jump tables. An entry has 32 bits: the distance from the start of its table to the label.
    pub tables: Vec<Vec<Label>>,
    /// The label that each `blockaddress` of this function stands for.
    pub block_addresses: Vec<(Sym, Label)>,
    pub assembly: Vec<Assembly>,
    /// In the order of their addresses. Empty for a function without landing pads.
    pub call_sites: Vec<CallSite>,
    pub pads: Vec<Pad>,
    /// Globals, or null for a clause that catches everything.
    pub type_infos: Vec<Value>,
    /// Each lists selector values of `type_infos`.
    pub filters: Vec<Vec<i32>>,
    pub variables: Vec<VariableLocation>,
}
