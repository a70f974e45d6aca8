//! From instructions to expressions.

use inbounds_ir::{Flags, Inst, IntPredicate, Intrinsic, Opcode, Operation, Type, Value};

use super::expr::{Affine, Operands};
use super::{Evolution, Expr, Kind};
use crate::intrinsics::checked_operation;
use crate::known_bits::{KnownBits, low_mask};
use crate::loops::{Loop, only};
use crate::pointer::Decomposed;

impl Evolution<'_> {
    /// `None` for all but integers and pointers of up to 128 bits.
    pub fn of(&mut self, value: Value) -> Option<Expr> {
        if let Some(&expr) = self.values.get(&value) {
            return Some(expr);
        }
        let ty = self.f.type_of(self.m, value);
        let width = if ty.is_ptr() { self.m.index_width(ty) } else { ty.int_width()? };
        if width > KnownBits::MAX_WIDTH {
            return None;
        }
        let Some(found) = self.nested(|this| this.analyse(value, width)) else { return Some(self.unknown(value)) };
        let expr = found.filter(|&expr| self.fits_value(expr)).unwrap_or_else(|| self.unknown(value));
        if self.open_phis > 0 {
            self.provisional.push(value);
        }
        // A count that was needed on the way may have asked for the same value.
        Some(*self.values.entry(value).or_insert(expr))
    }

    /// The expression of an integer, or of the address of a pointer.
    pub(super) fn integer_of(&mut self, value: Value) -> Option<Expr> {
        let expr = self.of(value)?;
        self.as_integer(expr)
    }

    fn unknown(&mut self, value: Value) -> Expr {
        self.intern(Kind::Unknown(value), self.f.type_of(self.m, value), &[])
    }

    fn analyse(&mut self, value: Value, width: u32) -> Option<Expr> {
        let m = self.m;
        let f = self.f;
        let Some(inst) = value.as_inst() else {
            return match m.as_expr(value) {
                Some(expr) => self.operation(value, &expr.operation, &expr.operands, width),
                None => Some(self.constant(m.as_int(value)?.to_u128()?, width)),
            };
        };
        let is_elsewhere = |(focus, own)| !self.loops.encloses(own, focus);
        match f.opcode(inst) {
            _ if !self.dom.is_reachable(f.block_of(inst)) => None,
            Opcode::Phi if self.focus.zip(self.loops.of(f.block_of(inst))).is_some_and(is_elsewhere) => None,
            Opcode::Phi => self.phi(inst),
            Opcode::Call | Opcode::Invoke => self.call(inst, width),
            _ => self.operation(value, f.operation(inst), f.operands(inst), width),
        }
    }

    fn operation(&mut self, value: Value, operation: &Operation, operands: &[Value], width: u32) -> Option<Expr> {
        let first = *operands.first()?;
        match operation.opcode {
            Opcode::Gep => self.address(value, width),
            Opcode::BitCast => self.of(first),
            Opcode::Trunc | Opcode::PtrToInt => self.integer_of(first).map(|source| self.resize(source, width, false)),
            Opcode::ZExt | Opcode::SExt => self.extended(first, width, operation.opcode == Opcode::SExt),
            Opcode::Select => self.choice(first, operands[1], operands[2]),
            Opcode::ExtractValue if operands[1].is_zero() => {
                let (intrinsic, args) = self.query().as_intrinsic(first)?;
                let (opcode, _) = checked_operation(intrinsic)?;
                self.binary(opcode, Flags::empty(), args[0], args[1])
            }
            opcode if opcode.is_int_binary() => self.binary(opcode, operation.flags, first, operands[1]),
            _ => None,
        }
    }

    /// An extension goes through a sum or a difference that does not wrap.
    fn extended(&mut self, value: Value, width: u32, signed: bool) -> Option<Expr> {
        let narrow = self.of(value)?;
        let whole = self.resize(narrow, width, signed);
        let flag = if signed { Flags::NSW } else { Flags::NUW };
        let by_parts = self.nested(|this| {
            if !matches!(this.kind(whole), Kind::ZExt | Kind::SExt) {
                return None;
            }
            let inst = value.as_inst()?;
            let operation = this.f.operation(inst);
            if !matches!(operation.opcode, Opcode::Add | Opcode::Sub) || !operation.flags.contains(flag) {
                return None;
            }
            // Only one side is followed further, so the work stays linear.
            let a = this.extended(this.f.operand(inst, 0), width, signed)?;
            let b = this.of(this.f.operand(inst, 1))?;
            let b = this.resize(b, width, signed);
            Some(if operation.opcode == Opcode::Add { this.add(a, b) } else { this.sub(a, b) })
        });
        Some(by_parts.flatten().filter(|&sum| self.is_small(sum)).unwrap_or(whole))
    }

    /// With an unknown layout, strides and offsets are multiples of sizes that stay symbolic.
    fn symbolic_address(&mut self, pointer: Value, width: u32) -> Option<Expr> {
        let m = self.m;
        let gep = crate::pointer::Gep::of(self.m, self.f, pointer)?;
        let mut terms: Operands = smallvec::smallvec![self.of(gep.base)?];
        let mut ty = gep.source;
        for (position, &index) in gep.indices.iter().enumerate() {
            let (count, measure) = if position > 0 && ty.is_struct() {
                let owner = ty;
                let field = m.as_u64(index)?;
                ty = m.member_type(ty, field)?;
                (self.constant(1, width), inbounds_ir::Measure::Offset(owner, field as u32))
            } else {
                if position > 0 {
                    if !ty.is_array() {
                        return None;
                    }
                    ty = m.member_type(ty, 0)?;
                }
                let own = self.of(index)?;
                (self.resize(own, width, true), inbounds_ir::Measure::Size(ty))
            };
            let (factor, unit) = m.simplify_measure(measure);
            let mut factors: Operands = smallvec::smallvec![count, self.constant(factor.into(), width)];
            factors.extend(unit.map(|unit| self.unknown(m.measure_constant(unit, inbounds_ir::Type::int(width)))));
            terms.push(self.product(&factors));
        }
        Some(self.sum(&terms))
    }

    fn address(&mut self, pointer: Value, width: u32) -> Option<Expr> {
        if self.m.layout.is_unknown {
            return self.symbolic_address(pointer, width);
        }
        let parts = Decomposed::until(self.m, self.f, pointer, |step| step != pointer);
        if parts.base == pointer {
            return None;
        }
        let mut terms: Operands = smallvec::smallvec![self.constant(parts.offset as u128, width)];
        for &(index, scale) in &parts.terms {
            let own = self.of(index)?;
            let index = if self.width(own) < width {
                self.extended(index, width, true)?
            } else {
                self.resize(own, width, true)
            };
            let scale = self.constant(scale as u128, width);
            terms.push(self.mul(scale, index));
        }
        let base = self.of(parts.base)?;
        let offset = self.sum(&terms);
        let flags = self.step_flags(pointer, parts.base, offset);
        Some(self.offset_by(base, offset, flags))
    }

    /// The flags with which `next` adds `step` to `base`, if it does so directly.
    pub(super) fn step_flags(&mut self, next: Value, base: Value, step: Expr) -> Flags {
        let Some(inst) = next.as_inst() else { return Flags::empty() };
        let operation = self.f.operation(inst);
        let operands = self.f.operands(inst);
        match operation.opcode {
            Opcode::Add if operands.contains(&base) => operation.flags,
            Opcode::Or if operands.contains(&base) && operation.flags.contains(Flags::DISJOINT) => {
                Flags::NUW | Flags::NSW
            }
            // Negating the least value would wrap.
            Opcode::Sub if operands[0] == base && !self.range(step).contains(1 << (self.width(step) - 1)) => {
                operation.flags & Flags::NSW
            }
            Opcode::Gep if operands[0] == base => {
                let is_upward = operation.flags.contains(Flags::NUSW) && self.range(step).smin >= 0;
                if is_upward { Flags::NUW } else { operation.flags & Flags::NUW }
            }
            _ => Flags::empty(),
        }
    }

    /// `base + amount`, by an instruction with `flags`. A recurrence keeps a flag if its new start cannot wrap either.
    fn offset_by(&mut self, base: Expr, amount: Expr, flags: Flags) -> Expr {
        let sum = self.add(base, amount);
        let Some(old) =
            self.as_affine(base).filter(|old| old.flags.intersects(flags) && self.is_invariant(amount, old.of))
        else {
            return sum;
        };
        let mut flags = flags & old.flags;
        if amount != old.step {
            flags &= self.range(old.start).no_wrap(Opcode::Add, self.range(amount));
        }
        self.with_flags(sum, flags)
    }

    pub(super) fn with_flags(&mut self, expr: Expr, more: Flags) -> Expr {
        let Some(Affine { start, step, of, flags }) = self.as_affine(expr) else { return expr };
        self.recurrence(&[start, step], of, flags | more)
    }

    fn binary(&mut self, opcode: Opcode, flags: Flags, left: Value, right: Value) -> Option<Expr> {
        let a = self.of(left)?;
        let b = self.of(right)?;
        let (a, b) = if opcode.is_commutative() && self.order(a, b).is_lt() { (b, a) } else { (a, b) };
        let width = self.width(a);
        let constant = self.as_constant(b);
        let shift = constant.filter(|&amount| amount < width.into()).map(|amount| amount as u32);
        Some(match opcode {
            Opcode::Add if self.as_affine(b).is_some() && self.as_affine(a).is_none() => self.offset_by(b, a, flags),
            Opcode::Add => self.offset_by(a, b, flags),
            Opcode::Or if flags.contains(Flags::DISJOINT) => self.offset_by(a, b, Flags::NUW | Flags::NSW),
            Opcode::Sub => {
                let flags = if self.range(b).contains(1 << (width - 1)) { Flags::empty() } else { flags & Flags::NSW };
                let negated = self.negate(b);
                self.offset_by(a, negated, flags)
            }
            Opcode::Mul => self.mul(a, b),
            Opcode::UDiv => self.quotient(a, b),
            Opcode::SDiv if self.range(a).smin >= 0 && self.range(b).smin >= 0 => self.quotient(a, b),
            Opcode::URem => self.remainder(a, b),
            Opcode::SRem if self.range(a).smin >= 0 && self.range(b).smin >= 0 => self.remainder(a, b),
            Opcode::Shl | Opcode::LShr => {
                let power = self.constant(1 << shift?, width);
                if opcode == Opcode::Shl { self.mul(power, a) } else { self.quotient(a, power) }
            }
            Opcode::AShr => {
                let amount = shift?;
                let (factor, rest) = self.split_factor(a);
                let high = if factor.trailing_zeros() >= amount {
                    let factor = self.constant(factor >> amount, width);
                    self.mul(factor, rest)
                } else {
                    let power = self.constant(1 << amount, width);
                    self.quotient(a, power)
                };
                let high = self.resize(high, width - amount, false);
                self.resize(high, width, true)
            }
            Opcode::And if width == 1 => self.extreme(Kind::UMin, &[a, b]),
            Opcode::Or if width == 1 => self.extreme(Kind::UMax, &[a, b]),
            Opcode::And => self.masked(a, constant.filter(|&mask| mask != 0)?)?,
            Opcode::Or if self.query().are_disjoint(left, right) => self.add(a, b),
            Opcode::Xor if constant == Some(low_mask(width)) => self.sub(b, a),
            Opcode::Xor if constant == Some(1 << (width - 1)) => self.add(a, b),
            _ => return None,
        })
    }

    fn remainder(&mut self, a: Expr, b: Expr) -> Expr {
        let mask = self.as_constant(b).filter(|&divisor| divisor > 1 && divisor.is_power_of_two());
        mask.and_then(|divisor| self.masked(a, divisor - 1)).unwrap_or_else(|| {
            let quotient = self.quotient(a, b);
            let whole = self.mul(quotient, b);
            self.sub(a, whole)
        })
    }

    /// For a mask that is one run of ones.
    fn masked(&mut self, expr: Expr, mask: u128) -> Option<Expr> {
        let width = self.width(expr);
        let low = mask.trailing_zeros();
        let len = mask.count_ones();
        if mask >> low != low_mask(len) {
            return None;
        }
        let power = self.constant(1 << low, width);
        let mut field = self.quotient(expr, power);
        if low + len < width {
            let narrow = self.resize(field, len, false);
            field = self.resize(narrow, width, false);
        }
        Some(self.mul(power, field))
    }

    fn call(&mut self, inst: Inst, width: u32) -> Option<Expr> {
        let call = self.f.as_call(self.m, inst)?;
        let Some(intrinsic) = call.intrinsic else {
            let returned = call.returned_argument()?;
            let is_same_type = self.f.type_of(self.m, returned) == self.f.result_type(inst);
            return if is_same_type { self.of(returned) } else { None };
        };
        let kind = match intrinsic {
            Intrinsic::VScale => return Some(self.intern(Kind::VScale, Type::int(width), &[])),
            Intrinsic::UMax => Kind::UMax,
            Intrinsic::SMax | Intrinsic::Abs => Kind::SMax,
            Intrinsic::UMin | Intrinsic::USubSat | Intrinsic::UAddSat => Kind::UMin,
            Intrinsic::SMin => Kind::SMin,
            _ => return None,
        };
        let a = self.of(call.args[0])?;
        let b = self.of(call.args[1])?;
        Some(match intrinsic {
            Intrinsic::Abs => {
                let negated = self.negate(a);
                self.extreme(kind, &[a, negated])
            }
            Intrinsic::USubSat => {
                let taken = self.extreme(kind, &[a, b]);
                self.sub(a, taken)
            }
            Intrinsic::UAddSat => {
                let all_ones = self.constant_like(-1, b);
                let room = self.sub(all_ones, b);
                let added = self.extreme(kind, &[a, room]);
                self.add(added, b)
            }
            _ => self.extreme(kind, &[a, b]),
        })
    }

    /// A choice between two values that amounts to a minimum or a maximum, give or take a constant.
    fn choice(&mut self, condition: Value, if_true: Value, if_false: Value) -> Option<Expr> {
        use IntPredicate::*;
        if let Some(holds) = condition.as_bool() {
            return self.of(if holds { if_true } else { if_false });
        }
        let (predicate, left, right) = self.f.as_icmp(condition)?;
        let if_true = self.of(if_true)?;
        let if_false = self.of(if_false)?;
        let left = self.of(left)?;
        let right = self.of(right)?;
        let width = self.width(if_true);
        if self.node(if_true).ty.is_ptr() || self.node(left).ty.is_ptr() || self.width(left) > width {
            return None;
        }
        let signed = predicate.is_signed();
        let left = self.resize(left, width, signed);
        let right = self.resize(right, width, signed);
        let (predicate, right) = match predicate {
            Eq | Ne if self.as_constant(right) != Some(0) => return None,
            Eq => (Ult, self.constant(1, width)),
            Ne => (Uge, self.constant(1, width)),
            _ => (predicate, right),
        };
        let (greater, lesser) = if matches!(predicate, Ugt | Uge | Sgt | Sge) { (left, right) } else { (right, left) };
        let kinds = if signed { [Kind::SMax, Kind::SMin] } else { [Kind::UMax, Kind::UMin] };
        [(kinds[0], greater, lesser), (kinds[1], lesser, greater)].into_iter().find_map(|(kind, first, second)| {
            let gap =
                self.constant_gap(first, if_true).filter(|&gap| self.constant_gap(second, if_false) == Some(gap))?;
            let extreme = self.extreme(kind, &[first, second]);
            Some(self.plus(extreme, gap as i128))
        })
    }

    fn phi(&mut self, phi: Inst) -> Option<Expr> {
        let f = self.f;
        let dom = self.dom;
        let block = self.f.block_of(phi);
        let incoming = f.incoming(phi).filter(|&(_, from)| dom.is_reachable(from));
        if let Some(same) = only(incoming.clone().map(|(value, _)| value).filter(|&value| value != phi)) {
            return if dom.is_available_in(f, same, block) { self.of(same) } else { None };
        }
        if let Some(of) = self.loops.of(block).filter(|&of| self.loops.header(of) == block) {
            let along = |is_back| {
                incoming.clone().filter(move |&(_, from)| dom.dominates(block, from) == is_back).map(|(value, _)| value)
            };
            return self.header_phi(phi, of, only(along(false))?, only(along(true))?);
        }
        if f.incoming(phi).len() != 2 {
            return None;
        }
        let parent = dom.parent(block)?;
        let branch = f.branch(parent).filter(|branch| branch.if_true != branch.if_false)?;
        let arm = |target| {
            let follows =
                |from| if target == block { from == parent } else { dom.edge_dominates(f, parent, target, from) };
            incoming.clone().find(|&(_, from)| follows(from)).map(|(value, _)| value)
        };
        self.choice(branch.condition, arm(branch.if_true)?, arm(branch.if_false)?)
    }

    fn header_phi(&mut self, phi: Inst, of: Loop, start: Value, next: Value) -> Option<Expr> {
        let start = self.of(start)?;
        let own = self.unknown(phi.into());
        if !self.is_invariant(start, of) {
            return None;
        }
        let is_own = |kind| kind == Kind::Unknown(phi.into());
        let first_provisional = self.provisional.len();
        self.values.insert(phi.into(), own);
        self.open_phis += 1;
        let following = self.of(next);
        self.open_phis -= 1;
        self.values.remove(&phi.into());
        for value in self.provisional.split_off(first_provisional) {
            if self.values.get(&value).is_some_and(|&expr| self.has_part(expr, &is_own)) {
                self.values.remove(&value);
            } else if self.open_phis > 0 {
                self.provisional.push(value);
            }
        }
        let following = following?;
        // A phi that lags one iteration behind a recurrence.
        if let Some(ahead) = self.as_affine(following).filter(|ahead| ahead.of == of) {
            return (self.add(start, ahead.step) == ahead.start)
                .then(|| self.recurrence(&[start, ahead.step], of, Flags::empty()));
        }
        if self.kind(following) != Kind::Add {
            return None;
        }
        let mut terms = self.operands(following);
        terms.remove(terms.iter().position(|&term| term == own)?);
        let step = self.sum(&terms);
        if self.is_invariant(step, of) {
            let flags = self.step_flags(next, phi.into(), step);
            return Some(self.recurrence(&[start, step], of, flags));
        }
        if !self.recurs_in(step, of) {
            return None;
        }
        let mut operands = self.operands(step);
        operands.insert(0, start);
        Some(self.recurrence(&operands, of, Flags::empty()))
    }
}
