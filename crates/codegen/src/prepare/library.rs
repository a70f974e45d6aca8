//! Calls of the C library that are quicker done in place.

use inbounds_analysis::Query;
use inbounds_ir::{Align, AttrKind, FloatPredicate, Inst, IntPredicate, Intrinsic, Opcode, Operation, Type, Value};
use inbounds_passes::edit::Build;
use inbounds_passes::edit::branches::set_weights;
use inbounds_target::library::LibraryFunction;

use super::floats::{DOUBLE, SINGLE};
use super::{Expander, Expansion};

/// The most bytes that are compared in place, if only their equality matters.
const EQUALITY_LIMIT: u64 = 64;

pub fn inline_calls(x: &mut Expander) {
    let calls: Vec<Inst> = x.f.insts_by_id().filter(|&inst| x.f.opcode(inst) == Opcode::Call).collect();
    for call in calls {
        x.at = call;
        if let Some(value) = x.library_call() {
            x.f.replace_and_erase(call, value);
        }
    }
}

impl Expander<'_> {
    fn library_call(&mut self) -> Expansion {
        let name = self.m.name(self.f.callee(self.at).as_global()?);
        if !matches!(name, b"bcmp" | b"memcmp" | b"sqrt" | b"sqrtf") || self.f.is_must_tail(self.at) {
            return None;
        }
        let call = self.f.as_call(self.m, self.at)?;
        LibraryFunction::called_by(self.m, self.f, &call)?;
        match *call.args {
            [left, right, len] => self.compare_bytes([left, right], self.m.as_u64(len)?, name == b"bcmp"),
            [_] if call.has(AttrKind::StrictFp) => None,
            [value] if [SINGLE, DOUBLE].contains(&self.ty(value)) => Some(self.square_root(value)),
            _ => None,
        }
    }

    /// Only a negative number needs the library, which sets `errno`.
    fn square_root(&mut self, value: Value) -> Value {
        let root = self.apply(Intrinsic::Sqrt, &[value]);
        let is_negative = self.compare_floats(FloatPredicate::Olt, value, self.m.zero(self.ty(value)));
        let result = self.only_if(is_negative, Some(root), |this| {
            this.insert(this.operation(), &[this.f.callee(this.at), value]).into()
        });
        let branch = is_negative.as_inst().and_then(|test| self.f.users(test).next());
        if let Some(branch) = branch {
            set_weights(self.m, self.f, branch, Some(&[1, 2000]));
        }
        result
    }

    fn load_both(&mut self, pointers: [Value; 2], offset: u64, ty: Type) -> [Value; 2] {
        pointers.map(|pointer| {
            let address = self.offset_pointer(pointer, offset);
            let load = Operation::load(ty, Align::ONE);
            let known = Query::new(self.m, self.f).simplify(&load, &[address]);
            known.filter(|value| value.is_constant()).unwrap_or_else(|| self.load(ty, address, Align::ONE).into())
        })
    }

    fn compare_bytes(&mut self, pointers: [Value; 2], len: u64, ignores_order: bool) -> Expansion {
        let f = &*self.f;
        let result = f.result_type(self.at);
        let is_equality = |user: Inst| {
            f.as_icmp(user.into()).is_some_and(|(predicate, _, right)| predicate.is_equality() && right.is_zero())
        };
        if !ignores_order && !f.users(self.at).all(is_equality) {
            return matches!(len, 2 | 4 | 8).then(|| {
                let words = self.load_both(pointers, 0, Type::int(8 * len as u32));
                let words = words.map(|word| self.apply(Intrinsic::Bswap, &[word]));
                self.intrinsic(Intrinsic::UCmp, Default::default(), result, &words)
            });
        } else if !(1..=EQUALITY_LIMIT).contains(&len) {
            return None;
        }
        // The last piece overlaps the one before.
        let size = 1 << len.ilog2().min(if self.cpu.has_implicit_vectors { 4 } else { 3 });
        let offsets = (0..len).step_by(size as usize).map(|offset| offset.min(len - size));
        let ty = if size == 16 { self.m.vector_type(Type::I8, 16, false) } else { Type::int(8 * size as u32) };
        let mut all = None;
        for offset in offsets {
            let [left, right] = self.load_both(pointers, offset, ty);
            let own = if size == 16 || size == len {
                self.compare(IntPredicate::Eq, left, right)
            } else {
                self.binary(Opcode::Xor, left, right)
            };
            all =
                Some(all.map_or(own, |earlier| {
                    self.binary(if size == 16 { Opcode::And } else { Opcode::Or }, earlier, own)
                }));
        }
        let is_equal = match size {
            16 => {
                let bits = self.cast(Opcode::BitCast, all?, Type::I16);
                self.compare_with(IntPredicate::Eq, bits, -1)
            }
            _ if size == len => all?,
            _ => self.compare_with(IntPredicate::Eq, all?, 0),
        };
        let differs = self.not(is_equal);
        let tests: Vec<Inst> = self.f.users(self.at).collect();
        for test in tests {
            match self.f.as_icmp(test.into()) {
                Some((IntPredicate::Eq, _, zero)) if zero.is_zero() => self.f.replace_and_erase(test, is_equal),
                Some((IntPredicate::Ne, _, zero)) if zero.is_zero() => self.f.replace_and_erase(test, differs),
                _ => {}
            }
        }
        Some(self.resize(differs, result))
    }
}
