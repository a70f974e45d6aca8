//! A unit is what is encoded by itself: one function with its inline assembly, or the module's assembly.

mod frame;
mod relax;

pub use frame::Frame;
use inbounds_ir::Sym;
use rustc_hash::FxHashMap;

use crate::Refusal;
use crate::listing::{Label, Modifier, Reference, Target};
use crate::object::{Fixup, SectionKey, SectionSpec, Sum};
use crate::x86::encode::encode;
use crate::x86::instruction::{Condition, Instruction, Mnemonic, Operand, Prefix};

/// What a unit adds to one section.
pub struct Piece {
    pub section: SectionSpec,
    pub align: u64,
    pub bytes: Vec<u8>,
    pub fixups: Vec<Fixup<Target>>,
    gaps: Vec<Gap>,
}

/// Something between the bytes whose size is not known until all are.
struct Gap {
    offset: u32,
    size: u32,
    kind: GapKind,
}

#[derive(Clone, Copy)]
enum GapKind {
    Branch(Option<Condition>, Reference),
    Padding(Padding),
}

#[derive(Clone, Copy)]
pub struct Padding {
    pub align: u32,
    /// Without one, code is padded with no-ops and data with zeros.
    pub fill: Option<u8>,
    /// If more bytes were needed, there are none.
    pub limit: u32,
}

/// Where a label is. Its offset counts the gaps only once the unit is finished.
#[derive(Clone, Copy)]
pub struct Spot {
    pub piece: u32,
    pub offset: u32,
    gaps_before: u32,
}

const NOWHERE: Spot = Spot { piece: u32::MAX, offset: 0, gaps_before: 0 };

/// What a directive says of a symbol.
#[derive(Clone, Copy, PartialEq)]
pub enum Statement {
    Label(Label),
    Equal(Sum<Target>),
    Size(Sum<Target>),
    Binding(u8),
    Kind(u8),
    Visibility(u8),
    Common {
        size: u64,
        align: u64,
    },
    /// Its name with a version.
    Version(Sym),
}

pub struct Unit {
    pub pieces: Vec<Piece>,
    current: usize,
    /// The index of each piece but the first, which most units do not go beyond.
    later_pieces: FxHashMap<SectionKey, usize>,
    pub labels: Vec<Spot>,
    pub statements: Vec<(Sym, Statement)>,
    pub frames: Vec<Frame>,
}

impl Unit {
    /// The first piece is in `section`, and the first labels are left for the caller to bind.
    pub fn new(section: SectionSpec, label_count: u32) -> Unit {
        let labels = vec![NOWHERE; label_count as usize];
        let mut unit = Unit {
            pieces: Vec::new(),
            current: 0,
            later_pieces: FxHashMap::default(),
            labels,
            statements: Vec::new(),
            frames: Vec::new(),
        };
        unit.switch_to(section);
        unit
    }

    #[inline]
    pub fn piece(&mut self) -> &mut Piece {
        &mut self.pieces[self.current]
    }

    pub fn switch_to(&mut self, section: SectionSpec) {
        self.current = match self.pieces.first() {
            Some(first) if first.section.key() != section.key() => {
                *self.later_pieces.entry(section.key()).or_insert(self.pieces.len())
            }
            _ => 0,
        };
        if self.current == self.pieces.len() {
            self.pieces.push(Piece { section, align: 1, bytes: Vec::new(), fixups: Vec::new(), gaps: Vec::new() });
        }
    }

    pub fn new_label(&mut self) -> Label {
        self.labels.push(NOWHERE);
        Label(self.labels.len() as u32 - 1)
    }

    #[inline]
    pub fn bind(&mut self, label: Label) {
        let piece = &self.pieces[self.current];
        self.labels[label.0 as usize] =
            Spot { piece: self.current as u32, offset: piece.bytes.len() as u32, gaps_before: piece.gaps.len() as u32 };
    }

    pub fn here(&mut self) -> Label {
        let label = self.new_label();
        self.bind(label);
        label
    }

    #[inline]
    pub fn spot(&self, label: Label) -> Spot {
        self.labels[label.0 as usize]
    }

    pub fn is_bound(&self, label: Label) -> bool {
        self.spot(label).piece != NOWHERE.piece
    }

    /// The bytes from one label to another, if that is certain already.
    pub fn distance(&self, from: Label, to: Label) -> Option<i64> {
        let [start, end] = [from, to].map(|label| self.spot(label));
        let is_fixed = self.is_bound(from) && start.piece == end.piece && start.gaps_before == end.gaps_before;
        is_fixed.then(|| i64::from(end.offset) - i64::from(start.offset))
    }

    pub fn pad(&mut self, padding: Padding) {
        let piece = self.piece();
        piece.align = piece.align.max(padding.align.into());
        piece.gaps.push(Gap { offset: piece.bytes.len() as u32, size: 0, kind: GapKind::Padding(padding) });
    }

    #[inline]
    pub fn instruction(&mut self, instruction: &Instruction) -> Result<(), Refusal> {
        let piece = self.piece();
        if matches!(instruction.mnemonic, Mnemonic::Jmp | Mnemonic::Jcc)
            && instruction.prefix == Prefix::None
            && let [Operand::Reference(reference @ Reference { modifier: Modifier::None, .. }, 0)] =
                instruction.operands[..]
        {
            let condition = (instruction.mnemonic == Mnemonic::Jcc).then_some(instruction.condition);
            piece.gaps.push(Gap {
                offset: piece.bytes.len() as u32,
                size: 0,
                kind: GapKind::Branch(condition, reference),
            });
            return Ok(());
        }
        encode(instruction, &mut piece.bytes, &mut piece.fixups)
    }
}
