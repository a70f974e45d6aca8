//! Chooses the size of each branch and padding, and writes them between the other bytes.

use object::elf::STB_LOCAL;
use rustc_hash::FxHashMap;

use super::{Gap, GapKind, NOWHERE, Padding, Piece, Spot, Statement, Unit};
use crate::Refusal;
use crate::listing::{Reference, Target};
use crate::object::{Field, Fixup, fill};
use crate::x86::encode::push_nops;
use crate::x86::instruction::Condition;

const SHORT: u32 = 2;
/// Each round may lengthen only one branch of a chain. After so many, every branch that is in doubt becomes long.
const ROUND_LIMIT: usize = 12;

fn long_size(condition: Option<Condition>) -> u32 {
    if condition.is_some() { 6 } else { 5 }
}

impl Unit {
    /// After this, offsets are final and each piece is only bytes and fixups.
    pub fn finish(&mut self) -> Result<(), Refusal> {
        if !self.statements.is_empty() {
            self.shorten_named_branches();
        }
        let mut growths = smallvec::SmallVec::<[Vec<u32>; 1]>::new();
        for (index, piece) in self.pieces.iter_mut().enumerate() {
            let mut layout =
                Layout { piece: index as u32, labels: &self.labels, growth: Vec::with_capacity(piece.gaps.len() + 1) };
            layout.choose_sizes(&mut piece.gaps);
            layout.write(piece)?;
            growths.push(layout.growth);
        }
        for spot in &mut self.labels {
            if let Some(growth) = growths.get(spot.piece as usize) {
                spot.offset += growth[std::mem::take(&mut spot.gaps_before) as usize];
            }
        }
        Ok(())
    }

    /// A branch to a name that this unit defines and keeps to itself is one to a label.
    fn shorten_named_branches(&mut self) {
        let mut labels = FxHashMap::default();
        for &(name, statement) in &self.statements {
            if let Statement::Label(label) = statement {
                labels.insert(name, label);
            }
        }
        for (name, statement) in &self.statements {
            if matches!(statement, Statement::Binding(binding) if *binding != STB_LOCAL) {
                labels.remove(name);
            }
        }
        for gap in self.pieces.iter_mut().flat_map(|piece| &mut piece.gaps) {
            if let GapKind::Branch(_, reference) = &mut gap.kind
                && let Target::Named(name) = reference.target
                && let Some(&label) = labels.get(&name)
            {
                reference.target = Target::Label(label);
            }
        }
    }
}

struct Layout<'a> {
    piece: u32,
    labels: &'a [Spot],
    /// The total size of the gaps before each gap, and at last of all.
    growth: Vec<u32>,
}

impl Layout<'_> {
    /// The offset of a target, if it is in this piece.
    #[inline]
    fn offset_of(&self, target: Target) -> Option<i64> {
        let spot = if let Target::Label(label) = target { self.labels[label.0 as usize] } else { NOWHERE };
        (spot.piece == self.piece).then(|| i64::from(spot.offset + self.growth[spot.gaps_before as usize]))
    }

    /// From the end of the gap with this index.
    #[inline]
    fn distance(&self, index: usize, gap: &Gap, target: Target) -> Option<i64> {
        Some(self.offset_of(target)? - i64::from(gap.offset + self.growth[index + 1]))
    }

    fn measure(&mut self, gaps: &mut [Gap]) {
        self.growth.clear();
        let mut total = 0;
        for gap in gaps {
            self.growth.push(total);
            match gap.kind {
                GapKind::Branch(..) => gap.size = gap.size.max(SHORT),
                GapKind::Padding(Padding { align, limit, .. }) => {
                    let needed = (gap.offset + total).wrapping_neg() & (align - 1);
                    gap.size = if needed <= limit { needed } else { 0 };
                }
            }
            total += gap.size;
        }
        self.growth.push(total);
    }

    /// As if each gap were as large as it can be.
    fn measure_worst_case(&mut self, gaps: &[Gap]) {
        for (index, gap) in gaps.iter().enumerate() {
            let size = match gap.kind {
                GapKind::Branch(condition, _) => long_size(condition),
                GapKind::Padding(padding) => padding.align - 1,
            };
            self.growth[index + 1] = self.growth[index] + size;
        }
    }

    /// Returns whether any short branch did not reach.
    fn lengthen(&self, gaps: &mut [Gap]) -> bool {
        let mut has_changed = false;
        for (index, gap) in gaps.iter_mut().enumerate() {
            if let GapKind::Branch(condition, reference) = gap.kind
                && gap.size == SHORT
                && self.distance(index, gap, reference.target).is_none_or(|distance| i8::try_from(distance).is_err())
            {
                gap.size = long_size(condition);
                has_changed = true;
            }
        }
        has_changed
    }

    fn choose_sizes(&mut self, gaps: &mut [Gap]) {
        for _ in 0..ROUND_LIMIT {
            self.measure(gaps);
            if !self.lengthen(gaps) {
                return;
            }
        }
        self.measure_worst_case(gaps);
        self.lengthen(gaps);
        self.measure(gaps);
    }

    fn write(&self, piece: &mut Piece) -> Result<(), Refusal> {
        let gaps = std::mem::take(&mut piece.gaps);
        let mut gaps_before = 0;
        for fixup in &mut piece.fixups {
            while gaps.get(gaps_before).is_some_and(|gap| gap.offset <= fixup.offset) {
                gaps_before += 1;
            }
            fixup.offset += self.growth[gaps_before];
        }
        let mut out = Vec::with_capacity(piece.bytes.len() + self.growth[gaps.len()] as usize);
        let mut copied = 0;
        for (index, gap) in gaps.iter().enumerate() {
            out.extend_from_slice(&piece.bytes[copied..gap.offset as usize]);
            copied = gap.offset as usize;
            match gap.kind {
                GapKind::Padding(Padding { fill: None, .. }) if piece.section.is_code() => {
                    push_nops(&mut out, gap.size as usize)
                }
                GapKind::Padding(padding) => out.resize(out.len() + gap.size as usize, padding.fill.unwrap_or(0)),
                GapKind::Branch(condition, Reference { target, modifier }) => {
                    let distance = self.distance(index, gap, target);
                    if gap.size == SHORT {
                        out.extend_from_slice(&[
                            condition.map_or(0xeb, |condition| 0x70 + condition as u8),
                            distance.unwrap_or(0) as u8,
                        ]);
                        continue;
                    }
                    match condition {
                        Some(condition) => out.extend_from_slice(&[0x0f, 0x80 + condition as u8]),
                        None => out.push(0xe9),
                    }
                    if distance.is_none() {
                        piece.fixups.push(Fixup {
                            offset: out.len() as u32,
                            field: Field::Branch,
                            modifier,
                            target,
                            addend: -4,
                        });
                    }
                    out.extend_from_slice(&(distance.unwrap_or(0) as i32).to_le_bytes());
                }
            }
        }
        out.extend_from_slice(&piece.bytes[copied..]);
        piece.bytes = out;
        // Linkers look for the call of `__tls_get_addr` in the relocation that follows the variable's.
        piece.fixups.sort_by_key(|fixup| fixup.offset);
        let mut outcome = Ok(());
        piece.fixups.retain(|fixup| {
            let Some(offset) = self.offset_of(fixup.target).filter(|_| fixup.field.is_relative()) else { return true };
            let distance = offset + fixup.addend - i64::from(fixup.offset);
            if let Err(refusal) = fill(&mut piece.bytes, fixup.offset, fixup.field, distance) {
                outcome = Err(refusal);
            }
            false
        });
        outcome
    }
}
