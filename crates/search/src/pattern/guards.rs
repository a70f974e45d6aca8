//! What is checked once the nodes of a pattern are bound: types, literals, computed constants and guards.

use inbounds_analysis::fold;
use inbounds_ir::{Float, FloatKind, FloatPredicate, Int, IntPredicate, Opcode, Operation, Type, Value, typing};
use inbounds_rules::{BOOL, Bindings, Kind, Leaf, Literal, Node, Op, Test, is_computable};

use super::matcher::PatternMatcher;

impl PatternMatcher<'_> {
    pub(super) fn accepts(&self, bindings: &Bindings) -> bool {
        let is_right = |index: u8, node: &Node, value: Value| {
            let ty = self.q.ty(value);
            let is_free = node.kind == Kind::Variable && !matches!(self.pattern.leaf(index), Some(Leaf::Integer(_)));
            let is_computed =
                || self.compute(index, ty, bindings).is_some_and(|own| self.q.lane(own) == self.q.lane(value));
            let has_its_type = if node.ty == BOOL {
                self.m.scalar_type(ty) == Type::I1
            } else {
                ty == self.class_type(node.ty, bindings)
            };
            has_its_type && (is_free || value.is_local() || is_computed())
        };
        let holds = |&guard: &u8| self.value(guard, bindings).is_some_and(|truth| self.q.is_all_ones(truth));
        bindings.of(&self.pattern.nodes).all(|(index, node, value)| is_right(index, node, value))
            && self.pattern.guards.iter().all(holds)
    }

    /// A type that nothing in the source has is `i64`.
    fn class_type(&self, class: u8, bindings: &Bindings) -> Type {
        match bindings.of(&self.pattern.nodes).find(|(_, node, _)| node.ty == class) {
            Some((_, _, value)) => self.q.ty(value),
            None if class == BOOL => Type::I1,
            None => Type::I64,
        }
    }

    fn width(&self, ty: Type) -> Option<u32> {
        let scalar = self.m.scalar_type(ty);
        scalar.int_width().or(scalar.float_kind().map(FloatKind::bits))
    }

    fn value(&self, index: u8, bindings: &Bindings) -> Option<Value> {
        let own_type = || self.class_type(self.pattern.node(index).ty, bindings);
        bindings.get(index).or_else(|| self.compute(index, own_type(), bindings))
    }

    /// `None` if the result is not known, or if the types do not allow it.
    fn compute(&self, index: u8, ty: Type, bindings: &Bindings) -> Option<Value> {
        let Self { m, q, .. } = *self;
        let node = self.pattern.node(index);
        let args = node.operands().iter().map(|&operand| self.value(operand, bindings)).collect::<Option<Vec<_>>>()?;
        let width = || m.scalar_type(ty).int_width().filter(|&width| width <= fold::WIDTH_LIMIT);
        match (node.kind, self.pattern.leaf(index)) {
            (_, Some(&Leaf::Integer(wide))) => {
                let width = width()?;
                let int = Int::from_u128(128, wide as u128);
                let fitted = int.sext_or_trunc(width);
                (width >= 128 || [fitted.sext_or_trunc(128), fitted.zext_or_trunc(128)].contains(&int))
                    .then(|| m.int_like(ty, fitted))
            }
            (Kind::Literal(Literal::Integer(0)), _) if m.scalar_type(ty).is_ptr() => Some(m.zero(ty)),
            (Kind::Literal(Literal::Real(real)), _) => {
                let lane = m.const_float(Float::from_f64(m.scalar_type(ty).float_kind()?, real));
                Some(if ty.is_vector() { m.splat(ty, lane) } else { lane })
            }
            (Kind::Literal(Literal::Width(class)), _) => {
                let bits = self.width(self.class_type(class, bindings))?;
                Some(m.int_like(ty, Literal::Width(class).to_int(width()?, |_| bits)?))
            }
            (Kind::Literal(literal), _) => Some(m.int_like(ty, literal.to_int(width()?, |_| 0)?)),
            _ if !is_computable(node.kind) || !(self.is_reachable || args.iter().all(|arg| arg.is_constant())) => None,
            (Kind::Test(test), _) => self.test(test, args[0], args[args.len() - 1]).map(Value::bool),
            (Kind::Apply(Op::Inst(opcode)), _) => {
                q.simplify(&self.operation(node, opcode, ty, &args, bindings)?, &args)
            }
            (Kind::Apply(op @ Op::Call(intrinsic)), _) => {
                let is_foldable = width().is_some() && args.iter().all(|&arg| arg.is_constant() && q.ty(arg) == ty);
                if !is_foldable {
                    return None;
                }
                let mut args = args;
                if op.takes_strict() {
                    args.push(Value::FALSE);
                }
                fold::intrinsic(m, intrinsic, ty, &args)
            }
            _ => None,
        }
    }

    fn test(&self, test: Test, a: Value, b: Value) -> Option<bool> {
        let q = self.q;
        let are_integers = q.ty(a) == q.ty(b) && self.m.scalar_type(q.ty(a)).is_int();
        Some(match test {
            Test::PowerOfTwo => are_integers && q.is_power_of_two(a),
            Test::PowerOfTwoOrZero => are_integers && q.is_power_of_two_or_zero(a),
            Test::Disjoint => are_integers && q.are_disjoint(a, b),
            Test::NotPoison => q.is_not_poison(a),
            Test::NotUndef => q.is_not_undef(a),
            Test::Narrower => self.width(q.ty(a))? < self.width(q.ty(b))?,
            Test::Varies => !a.is_constant(),
            Test::LowMask | Test::Invertible | Test::Prefers => return None,
        })
    }

    /// The operation of a node, if it is well typed on these operands.
    fn operation(
        &self,
        node: &Node,
        opcode: Opcode,
        ty: Type,
        args: &[Value],
        bindings: &Bindings,
    ) -> Option<Operation> {
        let from = self.q.ty(*args.first()?);
        if args.iter().any(|&arg| self.q.ty(arg) != from) {
            return None;
        }
        let scalar = self.m.scalar_type(from);
        let truth = self.m.with_scalar_type(from, Type::I1);
        let predicate = usize::from(bindings.predicate(node, opcode));
        Some(match opcode {
            Opcode::ICmp if scalar.is_int() || scalar.is_ptr() => Operation::icmp(IntPredicate::ALL[predicate], truth),
            Opcode::FCmp if scalar.is_float() => Operation::fcmp(FloatPredicate::ALL[predicate], truth),
            _ if opcode.is_int_binary() => return scalar.is_int().then(|| Operation::new(opcode, from)),
            _ if (opcode.is_binary() || opcode == Opcode::FNeg) && scalar.is_float() => Operation::new(opcode, from),
            _ if opcode.is_cast() && args.len() == 1 && typing::is_valid_cast(self.m, opcode, from, ty) => {
                Operation::new(opcode, ty)
            }
            _ => return None,
        })
    }
}
