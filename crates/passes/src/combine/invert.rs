//! Pushes a complement or a negation into the expression under it, where that costs nothing.
//!
//! ```text
//! not (icmp slt x, y)    =>    icmp sge x, y
//! ```

use inbounds_ir::{Flags, Inst, Intrinsic, Opcode, Operation, Value};
use smallvec::SmallVec;

use super::Combiner;
use crate::edit::Build;
use crate::edit::branches::swap_arms;

const MAX_DEPTH: u32 = 5;
const USER_LIMIT: usize = 8;

pub fn opposite_extreme(intrinsic: Intrinsic) -> Option<Intrinsic> {
    use Intrinsic::*;
    match intrinsic {
        SMin => Some(SMax),
        SMax => Some(SMin),
        UMin => Some(UMax),
        UMax => Some(UMin),
        _ => None,
    }
}

pub fn inverse_comparison(operation: Operation) -> Operation {
    match operation.opcode {
        Opcode::ICmp => operation.with_predicate(operation.predicate().inverse()),
        _ => Operation::fcmp(operation.float_predicate().inverse(), operation.ty).with_flags(operation.flags),
    }
}

impl Combiner<'_> {
    /// How many `not`s disappear if the complement replaces the value. `None` if that takes more instructions.
    pub(super) fn inversion_gain(&self, value: Value) -> Option<u32> {
        self.gain(value, 0)
    }

    fn gain(&self, value: Value, depth: u32) -> Option<u32> {
        use Opcode::*;
        if self.q().as_not(value).is_some() {
            return Some(1);
        }
        if self.is_immediate(value) {
            return Some(0);
        }
        if depth >= MAX_DEPTH {
            return None;
        }
        let inst = self.sole(value)?;
        let gain = |value| self.gain(value, depth + 1);
        if let Some((_, [a, b])) = self.as_and_or(value) {
            return Some(gain(a)? + gain(b)?);
        }
        match (self.f.opcode(inst), self.f.operands(inst)) {
            (ICmp | FCmp, _) => Some(0),
            (Add | Xor, &[a, b]) => gain(a).max(gain(b)),
            (Sub | AShr | SExt | Trunc, &[a, ..]) => gain(a),
            (And | Or, &[a, b]) | (Select, &[_, a, b]) => Some(gain(a)? + gain(b)?),
            (Call, &[_, a, b]) if self.f.intrinsic(self.m, inst).and_then(opposite_extreme).is_some() => {
                Some(gain(a)? + gain(b)?)
            }
            _ => None,
        }
    }

    /// The complement, for a value that [`Combiner::inversion_gain`] accepts.
    pub(super) fn invert(&mut self, value: Value) -> Value {
        self.invert_within(value, 0)
    }

    fn invert_within(&mut self, value: Value, depth: u32) -> Value {
        use Opcode::*;
        if let Some(plain) = self.q().as_not(value) {
            return plain;
        }
        let inst = match value.as_inst() {
            Some(inst) if depth < MAX_DEPTH => inst,
            _ => return self.not(value),
        };
        let (operation, operands) = self.parts(inst);
        let depth = depth + 1;
        let both = |c: &mut Self, a, b| (c.invert_within(a, depth), c.invert_within(b, depth));
        if operation.opcode == Select
            && let Some((opcode, [a, b])) = self.as_and_or(value)
        {
            let (a, b) = both(self, a, b);
            let settled = self.m.int(operation.ty, -i64::from(opcode == And));
            return if opcode == And { self.select(a, settled, b) } else { self.select(a, b, settled) };
        }
        match (operation.opcode, &operands[..]) {
            (ICmp | FCmp, _) => self.build(inverse_comparison(operation), &operands),
            (opcode @ (Add | Xor), &[a, b]) => {
                let (a, b) = if self.gain(a, depth) > self.gain(b, depth) { (a, b) } else { (b, a) };
                let inverted = self.invert_within(a, depth);
                self.binary(if opcode == Add { Sub } else { Xor }, inverted, b)
            }
            (opcode @ (Sub | AShr), &[a, b]) => {
                let inverted = self.invert_within(a, depth);
                self.binary(if opcode == Sub { Add } else { AShr }, inverted, b)
            }
            (opcode @ (SExt | Trunc), &[a]) => {
                let inverted = self.invert_within(a, depth);
                self.cast(opcode, inverted, operation.ty)
            }
            (opcode @ (And | Or), &[a, b]) => {
                let (a, b) = both(self, a, b);
                self.binary(if opcode == And { Or } else { And }, a, b)
            }
            (Select, &[_, a, b]) => {
                let (a, b) = both(self, a, b);
                self.select_like(inst, a, b)
            }
            (Call, &[_, a, b]) if let Some(opposite) = self.f.intrinsic(self.m, inst).and_then(opposite_extreme) => {
                let (a, b) = both(self, a, b);
                self.intrinsic(opposite, Flags::empty(), operation.ty, &[a, b])
            }
            _ => self.not(value),
        }
    }

    pub(super) fn sink_inversion(&mut self, inst: Inst) -> Option<Value> {
        let plain = self.q().as_not(inst.into())?;
        if self.inversion_gain(plain).is_some() {
            return Some(self.invert(plain));
        }
        // De Morgan's laws move the complement to the one side that cannot take it.
        let inner = self.sole(plain)?;
        let has_gain = |value| self.gain(value, 1).is_some_and(|gain| gain > 0 && self.f.has_one_use(value));
        let (a, b) = match (self.f.opcode(inner), self.f.operands(inner)) {
            (Opcode::And | Opcode::Or, &[a, b]) => (a, b),
            (Opcode::Call, &[_, a, b]) if self.f.intrinsic(self.m, inner).and_then(opposite_extreme).is_some() => {
                (a, b)
            }
            _ => self.as_and_or(plain).map(|(_, [a, b])| (a, b))?,
        };
        let first = has_gain(a);
        let second = has_gain(b);
        let is_plain = |value: Value| {
            value.as_inst().is_none_or(|inst| !self.f.has_one_use(inst) || self.f.opcode(inst) == Opcode::Load)
        };
        ((first && is_plain(b)) || (second && is_plain(a))).then(|| self.invert_within(plain, MAX_DEPTH - 1))
    }

    /// Replaces a comparison by its inverse, if each user can make up for that, and the inverse is the canonical one or
    /// some user is a `not`.
    pub(super) fn invert_for_users(&mut self, inst: Inst) -> Option<Value> {
        use inbounds_ir::IntPredicate::*;
        let mut users: SmallVec<[Inst; USER_LIMIT]> = SmallVec::new();
        for entry in self.f.uses(inst) {
            let user = entry.user;
            let adapts = match self.f.opcode(user) {
                Opcode::CondBr => true,
                Opcode::Select => self.f.operand_index(entry) == 0 && self.int_width(user) != Some(1),
                _ => self.q().as_not(user.into()).is_some(),
            };
            if !adapts || users.len() == USER_LIMIT {
                return None;
            }
            users.push(user);
        }
        let is_inverse_canonical = matches!(self.f.operation(inst).predicate(), Ne | Ule | Uge | Sle | Sge);
        if !is_inverse_canonical && !users.iter().any(|&user| self.f.opcode(user) == Opcode::Xor) {
            return None;
        }
        let (operation, operands) = self.parts(inst);
        let inverse = self.insert(inverse_comparison(operation), &operands);
        self.f.derive_name(inverse.into(), inst.into(), ".not");
        for user in users {
            if self.f.opcode(user) == Opcode::Xor {
                self.replace(user, inverse.into());
            } else {
                self.set_operand(user, 0, inverse.into());
                swap_arms(self.m, self.f, user);
            }
        }
        Some(self.erase(inst))
    }

    fn is_negatable(&self, value: Value, depth: u32) -> bool {
        use Opcode::*;
        if self.is_immediate(value) || self.q().as_neg(value).is_some() {
            return true;
        }
        if depth >= MAX_DEPTH {
            return false;
        }
        let Some(inst) = self.sole(value) else { return false };
        let inner = |value| self.is_negatable(value, depth + 1);
        match (self.f.opcode(inst), self.f.operands(inst)) {
            (Sub, _) => true,
            (ZExt | SExt, &[a]) => self.int_width(a) == Some(1),
            (Xor, _) => self.q().as_not(value).is_some(),
            (LShr | AShr, &[a, b]) => {
                self.int(b).and_then(|by| by.to_u64()) == self.int_width(a).map(|width| u64::from(width) - 1)
            }
            (Mul, &[a, b]) => inner(a) || inner(b),
            (Shl | Trunc, &[a, ..]) => inner(a),
            (Add, &[a, b]) | (Select, &[_, a, b]) => inner(a) && inner(b),
            (SDiv, &[_, b]) => self.int(b).is_some_and(|by| !by.is_one() && !by.is_signed_min()),
            _ => false,
        }
    }

    fn negate(&mut self, value: Value, depth: u32) -> Value {
        use Opcode::*;
        if let Some(plain) = self.q().as_neg(value) {
            return plain;
        }
        let ty = self.ty(value);
        let Some(inst) = value.as_inst() else { return self.binary(Sub, self.m.zero(ty), value) };
        let (operation, mut operands) = self.parts(inst);
        let depth = depth + 1;
        let mut opcode = operation.opcode;
        let negated = match opcode {
            Sub => {
                operands.swap(0, 1);
                0..0
            }
            Xor => return self.with_bits(Add, self.q().as_not(value).unwrap_or(value), 1),
            ZExt | SExt | LShr | AShr => {
                opcode = match opcode {
                    ZExt => SExt,
                    SExt => ZExt,
                    LShr => AShr,
                    _ => LShr,
                };
                0..0
            }
            Mul | SDiv if self.is_negatable(operands[1], depth) => 1..2,
            Add => 0..2,
            Select => 1..3,
            _ => 0..1,
        };
        for index in negated {
            operands[index] = self.negate(operands[index], depth);
        }
        if opcode == Select {
            self.select_like(inst, operands[1], operands[2])
        } else {
            self.build(Operation::new(opcode, ty), &operands)
        }
    }

    pub(super) fn sink_negation(&mut self, inst: Inst) -> Option<Value> {
        let [a, b] = self.f.matching(inst.into(), Opcode::Sub).filter(|&[_, b]| self.is_negatable(b, 0))?;
        let negated = self.negate(b, 0);
        Some(if self.q().is_zero(a) { negated } else { self.binary(Opcode::Add, negated, a) })
    }
}
