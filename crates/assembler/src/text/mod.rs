//! The assembler for inline and module assembly. It reads the syntax of GNU as, in AT&T's flavor or Intel's.

mod cursor;
mod data;
mod expression;
mod frames;
mod instructions;
mod macros;
mod operands;
mod sections;
mod symbols;

use inbounds_ir::{GlobalId, Module, Sym};
use rustc_hash::FxHashMap;
pub use sections::{SECTION_FLAGS, SECTION_KINDS};

use self::cursor::{Cursor, statements};
use self::macros::Macro;
use crate::Refusal;
use crate::listing::Label;
use crate::object::SectionSpec;
use crate::unit::Unit;

/// What completes the sentence "the code generator does not support ...".
type Parsed<T = ()> = Result<T, String>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Att,
    Intel,
}

#[derive(Clone, Default)]
pub struct Definitions {
    constants: FxHashMap<Sym, i64>,
    macros: FxHashMap<Vec<u8>, Macro>,
}

/// What lasts from one text of a unit to the next.
pub struct Assembler<'a> {
    m: &'a Module,
    function: Option<GlobalId>,
    definitions: Definitions,
    named_labels: FxHashMap<Sym, Label>,
    /// What `1b` and `1f` stand for.
    behind: FxHashMap<u64, Label>,
    ahead: FxHashMap<u64, Label>,
    /// An index into the unit's frames, between `.cfi_startproc` and `.cfi_endproc`.
    open_frame: Option<usize>,
    /// For names that are made up, and for `\@` in macros.
    sum_count: usize,
    expansion_count: usize,
    /// The bytes of statements that have been run, of which macros can make very many.
    work: usize,
}

/// The reading of one text.
struct Reader<'r, 'a> {
    state: &'r mut Assembler<'a>,
    m: &'a Module,
    unit: &'r mut Unit,
    syntax: Syntax,
    previous_section: Option<SectionSpec>,
    section_stack: Vec<(SectionSpec, Option<SectionSpec>)>,
    /// Of macros and blocks, and of an expression's parts.
    depth: u32,
}

impl<'a> Assembler<'a> {
    pub fn new(m: &'a Module, function: Option<GlobalId>, definitions: Definitions) -> Assembler<'a> {
        Assembler {
            m,
            function,
            definitions,
            named_labels: FxHashMap::default(),
            behind: FxHashMap::default(),
            ahead: FxHashMap::default(),
            open_frame: None,
            sum_count: 0,
            expansion_count: 0,
            work: 0,
        }
    }

    pub fn assemble(&mut self, unit: &mut Unit, text: &[u8], syntax: Syntax) -> Result<(), Refusal> {
        let first_section = unit.piece().section;
        let m = self.m;
        let mut reader =
            Reader { state: self, m, unit, syntax, previous_section: None, section_stack: Vec::new(), depth: 0 };
        reader.run(&statements(text))?;
        if self.function.is_some() && unit.piece().section.key() != first_section.key() {
            return Err(Refusal::new("inline assembly that ends in another section"));
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Definitions, Refusal> {
        if let Some(number) = self.ahead.keys().min() {
            return Err(Refusal::new(format_args!("the undefined label '{number}f'")));
        } else if self.open_frame.is_some() {
            return Err(Refusal::new(".cfi_startproc without .cfi_endproc"));
        }
        Ok(self.definitions)
    }
}

impl Reader<'_, '_> {
    /// A statement without its labels, that opens no block.
    fn statement(&mut self, name: &str, cursor: &mut Cursor) -> Parsed {
        match name {
            ".intel_syntax" if cursor.word() != Some(b"prefix") => self.syntax = Syntax::Intel,
            ".att_syntax" if cursor.word() != Some(b"noprefix") => self.syntax = Syntax::Att,
            ".code64" | ".file" | ".ident" | ".addrsig" | ".addrsig_sym" => _ = cursor.take_rest(),
            _ if name.starts_with(".cfi_") => self.frame_directive(name, cursor)?,
            _ if name.starts_with('.') => {
                let is_known = self.data_directive(name, cursor)?
                    || self.symbol_directive(name, cursor)?
                    || self.section_directive(name, cursor)?;
                if !is_known {
                    return Err(format!("the directive {name}"));
                }
            }
            _ => self.instruction(name, cursor)?,
        }
        if cursor.is_at_end() { Ok(()) } else { Err(cursor.unexpected()) }
    }
}
