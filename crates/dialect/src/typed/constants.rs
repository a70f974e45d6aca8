//! The typed forms of constants.

use inbounds_ir::{ConstExpr, Constant, Flags, Opcode, Operation, Type, Value};

use super::Typer;
use crate::rewrite;

impl Typer<'_> {
    /// `written` if it is a typed form of `opaque`, and otherwise `opaque`.
    pub(super) fn as_written(&mut self, written: Option<&Value>, opaque: Value) -> Value {
        let fits = |written: &Value| written.is_constant() && self.eraser.constant(self.source, *written) == opaque;
        written.copied().filter(fits).unwrap_or(opaque)
    }

    /// A constant with the type that suits it best. It may be typed already, though its globals have changed since.
    pub(super) fn constant(&mut self, value: Value) -> Value {
        if !value.is_constant() || value.is_small_int() || value.as_global().is_some() {
            return value;
        }
        if let Some(&known) = self.constants.get(&value) {
            return known;
        }
        let m = self.source;
        let typed = match m.constant(value) {
            Some(Constant::Expr(expr)) => match self.written.expressions.get(&value) {
                Some(&written) if written != value => self.constant(written),
                _ => self.expression(expr, None),
            },
            Some(Constant::InlineAsm(_)) => value,
            Some(Constant::DsoLocalEquivalent(id) | Constant::NoCfi(id)) => {
                rewrite::with_parts(m, value, self.m.constant_type(id.into()), |part| part)
            }
            _ => {
                let ty = self.ty(m.constant_type(value));
                self.with_members(value, ty)
            }
        };
        self.constants.insert(value, typed);
        typed
    }

    fn with_members(&mut self, value: Value, ty: Type) -> Value {
        let (m, mut next) = (self.source, 0..);
        rewrite::with_parts(m, value, ty, |member| match next.next().and_then(|index| m.member_type(ty, index)) {
            Some(wanted) => self.constant_as(member, wanted),
            None => self.constant(member),
        })
    }

    /// A constant with the type `wanted`, which is a form of its own.
    pub(super) fn constant_as(&mut self, value: Value, wanted: Type) -> Value {
        let m = self.source;
        let typed = match m.constant(value) {
            Some(Constant::Zero | Constant::Undef | Constant::Poison | Constant::Aggregate(_) | Constant::Splat(_)) => {
                return self.with_members(value, wanted);
            }
            None | Some(Constant::InlineAsm(_)) => return value,
            Some(Constant::Expr(expr))
                if expr.operation.ty.is_ptr() && !self.written.expressions.contains_key(&value) =>
            {
                self.expression(expr, m.pointee(wanted))
            }
            _ => self.constant(value),
        };
        self.cast_constant(typed, wanted)
    }

    fn build(&self, operation: Operation, operands: Vec<Value>) -> Value {
        self.source.const_expr(ConstExpr { operation, operands: operands.into(), in_range: None })
    }

    fn cast_constant(&mut self, value: Value, wanted: Type) -> Value {
        let (m, ty) = (self.source, self.m.constant_type(value));
        if ty == wanted {
            return value;
        }
        match m.as_expr(value).map(|expr| (expr.operation.opcode, expr.operands[0])) {
            Some((Opcode::IntToPtr, int)) => return self.build(Operation::new(Opcode::IntToPtr, wanted), vec![int]),
            Some((Opcode::BitCast, inner)) => return self.cast_constant(inner, wanted),
            _ => {}
        }
        if value.as_global().is_some()
            && let Some(source) = m.pointee(ty)
            && let Some((indices, reached)) = self.path(source, 0, m.pointee(wanted), Type::I32)
            && Some(reached) == m.pointee(wanted)
        {
            return self
                .build(Operation::gep(source, wanted).with_flags(Flags::INBOUNDS), [vec![value], indices].concat());
        }
        self.build(Operation::new(Opcode::BitCast, wanted), vec![value])
    }

    /// `wish` is what the user would like the result to point to.
    fn expression(&mut self, expr: &ConstExpr, wish: Option<Type>) -> Value {
        let (m, operation) = (self.source, expr.operation);
        if operation.opcode == Opcode::Gep {
            return self.constant_gep(expr, wish);
        }
        let mut operands: Vec<Value> = expr.operands.iter().map(|&operand| self.constant(operand)).collect();
        let mut ty = self.ty(operation.ty);
        let first = self.m.constant_type(operands[0]);
        match operation.opcode {
            Opcode::BitCast if m.scalar_type(ty).is_ptr() && first.is_vector() == ty.is_vector() => {
                return if first == ty { operands[0] } else { self.build(operation.with_type(ty), operands) };
            }
            Opcode::AddrSpaceCast if !m.scalar_type(operation.ty).is_typed_ptr() => {
                ty = self.pointing_to(ty, self.pointee(first).unwrap_or(Type::I8));
            }
            Opcode::ICmp => operands[1] = self.constant_as(operands[1], first),
            Opcode::Select => (1..3).for_each(|at| operands[at] = self.constant_as(operands[at], ty)),
            Opcode::ExtractElement => ty = m.scalar_type(first),
            Opcode::InsertElement => {
                operands[0] = self.constant_as(operands[0], ty);
                operands[1] = self.constant_as(operands[1], m.scalar_type(ty));
            }
            Opcode::ShuffleVector => {
                operands[1] = self.constant_as(operands[1], first);
                ty = m.with_scalar_type(ty, m.scalar_type(first));
            }
            _ => {}
        }
        self.build(operation.with_type(ty), operands)
    }

    fn constant_gep(&mut self, expr: &ConstExpr, wish: Option<Type>) -> Value {
        let operation = expr.operation;
        let base = self.constant(expr.operands[0]);
        let base_type = self.m.constant_type(base);
        let mut indices: Vec<Value> = expr.operands[1..].iter().map(|&index| self.constant(index)).collect();
        let (stated, pointee) = (operation.element_type(), self.pointee(base_type));
        let source = if let Some((source, path)) = self.structured(operation, pointee, &indices, wish) {
            indices = path;
            source
        } else {
            self.fitting(pointee.filter(|_| !base.is_zero()), stated).unwrap_or_else(|| self.ty(stated))
        };
        let base = self.constant_as(base, self.pointing_to(base_type, source));
        let ty = self.gep_type(operation.ty, source, &indices);
        self.build(Operation::gep(source, ty).with_flags(operation.flags), [vec![base], indices].concat())
    }

    /// A constant step in bytes as a step through the members of `pointee`.
    pub(super) fn structured(
        &mut self,
        gep: Operation,
        pointee: Option<Type>,
        indices: &[Value],
        wish: Option<Type>,
    ) -> Option<(Type, Vec<Value>)> {
        let (m, &[offset]) = (self.source, indices) else { return None };
        let source =
            pointee.filter(|&pointee| gep.element_type() == Type::I8 && pointee != Type::I8 && gep.ty.is_ptr())?;
        let bytes = u64::try_from(m.as_i64(offset)?).ok()?;
        let index_type = Some(m.constant_type(offset)).filter(|ty| ty.int_width() <= Some(m.index_width(gep.ty)))?;
        Some((source, self.path(source, bytes, wish, index_type)?.0))
    }
}
