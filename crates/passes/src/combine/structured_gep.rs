//! Chains of `getelementptr` for consumers that need their structure: they become one, and never offsets in bytes.
//!
//! ```text
//! getelementptr %T, (getelementptr [4 x %T], p, 0, i), 0, 1    =>    getelementptr [4 x %T], p, 0, i, 1
//! ```

use inbounds_analysis::pointer::Gep;
use inbounds_ir::{Flags, Inst, Opcode, Operation, Type, Value};

use super::Combiner;
use super::builder::Values;
use crate::edit::Build;

impl Combiner<'_> {
    /// A step that starts at the very type which another has reached goes on with its indices.
    pub(super) fn merge_structured_steps(&mut self, inst: Inst) -> Option<Value> {
        let m = self.m;
        let outer = Gep::of(self.m, self.f, inst.into())?;
        let inner = Gep::of(m, self.f, outer.base).filter(|inner| self.ty(inner.base).is_ptr())?;
        let (&last, front) = inner.indices.split_last()?;
        let (&first, rest) = outer.indices.split_first()?;
        let mut container = None;
        let reached = inner.indices[1..].iter().try_fold(inner.source, |ty: Type, &index| {
            container = Some(ty);
            m.member_type(ty, if ty.is_struct() { m.as_u64(index)? } else { 0 })
        })?;
        // Otherwise the inner step's arithmetic would be repeated for each variable step from it.
        let is_cheap = !outer.base.is_local()
            || self.f.has_one_use(outer.base)
            || outer.indices.iter().all(|index| index.is_constant());
        if reached != outer.source || !is_cheap {
            return None;
        }
        let flags = outer.flags & inner.flags;
        let mut joint = last;
        if !first.is_zero() {
            // A narrower sum could wrap before it is extended.
            let is_element = container.is_none_or(Type::is_array) && self.ty(first) == self.ty(last);
            let ty = self.ty(first);
            if !is_element || ty.int_width() < Some(m.index_width(self.ty(inst))) {
                return None;
            }
            joint = self.q().simplify(&Operation::new(Opcode::Add, ty), &[last, first])?;
        }
        let operands: Values = [&[inner.base], front, &[joint], rest].into_iter().flatten().copied().collect();
        let flags = if flags.contains(Flags::INBOUNDS) { flags } else { flags & Flags::NUW };
        Some(self.build(Operation::gep(inner.source, self.ty(inst)).with_flags(flags), &operands))
    }
}
