//! Questions about values. An answer holds unless the value is poison.

mod bits;
mod bounds;
mod conditions;
mod defined;
mod floats;
mod masks;
mod non_zero;
mod order;

pub use conditions::Fact;
pub(crate) use floats::excluded_by;
use inbounds_ir::{AttrSetData, Constant, DomTree, Function, Inst, Int, Intrinsic, Module, Opcode, Type, Value};

/// How many instructions deep a question looks.
const MAX_DEPTH: u8 = 6;

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub m: &'a Module,
    pub f: &'a Function,
    pub dom: Option<&'a DomTree>,
    /// Where the answer must hold. With it, assumptions and the branches that lead there are used.
    pub at: Option<Inst>,
    depth: u8,
}

impl<'a> Query<'a> {
    #[inline]
    pub fn new(m: &'a Module, f: &'a Function) -> Query<'a> {
        Query { m, f, dom: None, at: None, depth: 0 }
    }

    #[inline]
    pub fn with_dom(self, dom: &'a DomTree) -> Query<'a> {
        Query { dom: Some(dom), ..self }
    }

    #[inline]
    pub fn at(self, inst: Inst) -> Query<'a> {
        Query { at: Some(inst), ..self }
    }

    /// A query that looks at operands but not through them, for passes that leave the rest to a later one.
    #[inline]
    pub fn shallow(self) -> Query<'a> {
        Query { depth: MAX_DEPTH, ..self }
    }

    /// The query for an operand. `None` once the depth is used up.
    #[inline]
    pub fn deeper(self) -> Option<Query<'a>> {
        self.deeper_by(1)
    }

    /// For steps that branch out widely.
    #[inline]
    pub fn deeper_by(self, steps: u8) -> Option<Query<'a>> {
        (self.depth + steps <= MAX_DEPTH).then_some(Query { depth: self.depth + steps, ..self })
    }

    #[inline]
    pub fn is_top(self) -> bool {
        self.depth == 0
    }

    /// The query for the value that a phi takes from `predecessor`. Near its limit, since loops lead back here.
    fn across_edge(self, predecessor: inbounds_ir::Block) -> Option<Query<'a>> {
        let depth = (self.depth + 1).max(MAX_DEPTH - 2);
        (depth < MAX_DEPTH).then(|| Query { depth, at: self.f.last_inst(predecessor), ..self })
    }

    #[inline]
    pub fn ty(self, value: Value) -> Type {
        self.f.type_of(self.m, value)
    }

    /// The width of an integer or a pointer, or of each lane, if bits and ranges can describe it.
    #[inline]
    pub fn width(self, value: Value) -> Option<u32> {
        let scalar = self.m.scalar_type(self.ty(value));
        let width = match scalar.int_width() {
            Some(width) => width,
            None if self.m.layout.is_unknown => return None,
            None => self.m.layout.pointer_bits(scalar.address_space()?),
        };
        (width <= crate::known_bits::KnownBits::MAX_WIDTH).then_some(width)
    }

    /// The constant in all lanes that are not poison, or the scalar constant itself.
    #[inline]
    pub fn lane(self, value: Value) -> Value {
        if !value.may_have_parts() {
            return self.m.splat_lane(value);
        }
        match self.m.constant(value) {
            Some(Constant::Splat(lane)) => lane,
            Some(Constant::Aggregate(lanes)) if self.ty(value).is_vector() => {
                let mut defined = lanes.iter().filter(|lane| !lane.is_poison());
                defined.next().copied().filter(|first| defined.all(|lane| lane == first)).unwrap_or(value)
            }
            _ => value,
        }
    }

    /// An integer constant, or the one in all lanes that are not poison.
    #[inline]
    pub fn int(self, value: Value) -> Option<Int> {
        if value.is_local() { None } else { self.m.as_int(self.lane(value)) }
    }

    #[inline]
    pub fn is_zero(self, value: Value) -> bool {
        value.is_zero() || (value.may_have_parts() && self.lane(value).is_zero())
    }

    #[inline]
    pub fn is_all_ones(self, value: Value) -> bool {
        self.int(value).is_some_and(|int| int.is_all_ones())
    }

    /// `x`, if `value` is `xor x, -1`.
    #[inline]
    pub fn as_not(self, value: Value) -> Option<Value> {
        let [a, b] = self.f.matching(value, Opcode::Xor)?;
        if self.is_all_ones(b) { Some(a) } else { self.is_all_ones(a).then_some(b) }
    }

    /// `x`, if `value` is `sub 0, x`.
    #[inline]
    pub fn as_neg(self, value: Value) -> Option<Value> {
        self.f.matching(value, Opcode::Sub).filter(|&[zero, _]| self.is_zero(zero)).map(|[_, x]| x)
    }

    #[inline]
    pub fn as_intrinsic(self, value: Value) -> Option<(Intrinsic, &'a [Value])> {
        let inst = self.f.defined_by(value, Opcode::Call)?;
        Some((self.f.intrinsic(self.m, inst)?, self.f.call_args(inst)))
    }

    /// The operation and its operands, if `value` is the wrapped result of a `with.overflow` intrinsic.
    pub fn as_checked_result(self, value: Value) -> Option<(Opcode, [Value; 2])> {
        let [pair, _] = self.f.matching(value, Opcode::ExtractValue).filter(|[_, index]| index.is_zero())?;
        let (intrinsic, &[a, b]) = self.as_intrinsic(pair)? else { return None };
        Some((crate::intrinsics::checked_operation(intrinsic)?.0, [a, b]))
    }

    /// The two sides of an `and` (or of an `or`) of booleans, which may be written as a `select`.
    pub fn as_logic(self, value: Value, is_and: bool) -> Option<[Value; 2]> {
        let inst = value.as_inst().filter(|&inst| self.m.scalar_type(self.f.result_type(inst)) == Type::I1)?;
        match (self.f.opcode(inst), self.f.operands(inst)) {
            (Opcode::And, &[a, b]) if is_and => Some([a, b]),
            (Opcode::Or, &[a, b]) if !is_and => Some([a, b]),
            (Opcode::Select, &[a, ..]) if self.ty(a) != self.ty(value) => None,
            (Opcode::Select, &[a, b, otherwise]) if is_and && otherwise.is_zero() => Some([a, b]),
            (Opcode::Select, &[a, then, b]) if !is_and && self.m.splat_lane(then) == Value::TRUE => Some([a, b]),
            _ => None,
        }
    }

    /// A minimum or a maximum of integers, which may be written as a `select`.
    pub fn as_extreme(self, value: Value) -> Option<(Intrinsic, [Value; 2])> {
        use inbounds_ir::IntPredicate::*;
        if let Some((intrinsic, &[a, b])) = self.as_intrinsic(value) {
            return crate::intrinsics::min_max_predicate(intrinsic).map(|_| (intrinsic, [a, b]));
        }
        let [condition, a, b] = self.f.matching(value, Opcode::Select)?;
        let (predicate, left, right) = self.f.as_icmp(condition)?;
        let predicate = if (left, right) == (a, b) {
            predicate
        } else if (left, right) == (b, a) {
            predicate.swapped()
        } else {
            return None;
        };
        let intrinsic = match predicate {
            Ugt | Uge => Intrinsic::UMax,
            Ult | Ule => Intrinsic::UMin,
            Sgt | Sge => Intrinsic::SMax,
            Slt | Sle => Intrinsic::SMin,
            Eq | Ne => return None,
        };
        Some((intrinsic, [a, b]))
    }

    /// The attribute sets that describe an argument or the result of a call.
    pub fn attributes(self, value: Value) -> impl Iterator<Item = &'a AttrSetData> {
        let of_arg = value.as_arg().map(|index| self.m.param_attrs(self.m.function_info(self.f.id()).attrs, index));
        let of_call = value.as_inst().and_then(|inst| self.f.as_call(self.m, inst)).map(|call| call.result_attrs());
        of_arg.into_iter().chain(of_call.into_iter().flatten())
    }

    /// The start and the other operand of the step, if a phi is `[start, step]` and `step` is a binary operation on it.
    /// The phi is the first operand of the step, unless that commutes.
    pub fn as_recurrence(self, phi: Inst) -> Option<(Value, Inst, Value)> {
        let &[a, _, b, _] = self.f.operands(phi) else { return None };
        [(a, b), (b, a)].into_iter().find_map(|(start, next)| {
            let step = next.as_inst().filter(|&step| self.f.opcode(step).is_int_binary())?;
            let left = self.f.operand(step, 0);
            let right = self.f.operand(step, 1);
            let amount = if left == phi {
                right
            } else if right == phi && self.f.opcode(step).is_commutative() {
                left
            } else {
                return None;
            };
            Some((start, step, amount))
        })
    }

    /// The same query with nothing taken from a place, for values of other iterations of a loop.
    pub fn anywhere(self) -> Query<'a> {
        Query { at: None, ..self }
    }
}
