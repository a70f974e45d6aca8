//! A comparison of an entry of a constant table becomes a test of the index.
//!
//! ```text
//! "abbc"[i] == 'b'    =>    (i - 1) <u 2
//! ```

use inbounds_analysis::fold;
use inbounds_analysis::pointer::{Decomposed, underlying_object};
use inbounds_ir::{Flags, Inst, IntPredicate, Opcode, Type, Value};

use super::Combiner;
use super::preimage::{Outcomes, Set};
use crate::edit::Build;

/// Longer tables are not read.
const ENTRY_LIMIT: i64 = 1024;
/// Beyond a table that fits a bit mask, the search stops once the outcome has changed this often.
const CHANGE_LIMIT: usize = 4;

impl Combiner<'_> {
    pub(super) fn compare_table_entry(&mut self, inst: Inst) -> Option<Value> {
        let m = self.m;
        let comparison = *self.f.operation(inst);
        let [entry, bound] = self.f.matching(inst.into(), comparison.opcode)?;
        let load = self.f.as_load(entry).filter(|load| bound.is_constant() && load.pointer.is_local())?;
        let table = underlying_object(m, self.f, load.pointer).as_global()?;
        if !m.global(table).as_variable()?.is_constant
            || !self.f.operation(load.inst).is_simple()
            || comparison.ty != Type::I1
        {
            return None;
        }
        let contents = m.definitive_initializer(table)?;
        let address = Decomposed::new(m, self.f, load.pointer);
        let &[(index, stride @ 1..)] = &address.terms[..] else { return None };
        let width = self.ty(index).int_width().filter(|&width| (8..=address.width).contains(&width))?;
        // Without `inbounds`, a huge index could wrap round into the table.
        let cannot_wrap = address.flags.contains(Flags::INBOUNDS)
            || self.q().sign_bits(index) + address.width - width > stride.ilog2() + 2
            || stride == 1;
        let room = i64::try_from(m.alloc_size(m.constant_type(contents))?.checked_sub(m.store_size(load.ty)?)?).ok()?;
        let count = room.checked_sub(address.offset)?.checked_div(stride)? + 1;
        if address.base != Value::from(table)
            || !cannot_wrap
            || !(0..stride).contains(&address.offset)
            || !(1..=ENTRY_LIMIT).contains(&count)
            || count >> (width - 1).min(32) != 0
        {
            return None;
        }
        let mut outcomes =
            Outcomes { subject: index, width, holds: Set::default(), fails: Set::default(), is_signed: false };
        let mut bits = 0_u128;
        for position in 0..count {
            let value = fold::load_at(m, contents, address.offset + position * stride, load.ty)?;
            let holds = fold::operation(m, &comparison, &[value, bound])?.as_bool()?;
            let set = if holds { &mut outcomes.holds } else { &mut outcomes.fails };
            set.add(position.into(), position.into(), 1 << width);
            if count <= width.into() {
                bits |= u128::from(holds) << position;
            } else if set.run_count() > CHANGE_LIMIT {
                return None;
            }
        }
        if let Some(test) = outcomes.test() {
            return Some(self.build_test(index, test));
        }
        if count > width.into() || !self.f.has_one_use(entry) {
            return None;
        }
        let shifted = self.binary(Opcode::LShr, self.bits(self.ty(index), bits), index);
        let bit = self.with_bits(Opcode::And, shifted, 1);
        Some(self.compare(IntPredicate::Ne, bit, m.zero(self.ty(index))))
    }
}
