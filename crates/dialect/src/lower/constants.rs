//! Constants that a release lacks: those that came after it, and the expressions that it removed.

use inbounds_ir::{ConstExpr, Constant, Flags, Int, Measure, Module, Opcode, Operation, Release, Type, Value};

use super::{Inexpressible, Lowered, Lowering};
use crate::expand::Expander;
use crate::{Map, fold, history, rewrite};

/// Before `splat`, every lane was written out.
const MOST_SPELT_LANES: u64 = 1 << 16;

/// The address that a pointer made from an integer or from `null` has in the module's layout.
fn address(m: &Module, pointer: Value) -> Option<Int> {
    let space = m.constant_type(pointer).address_space().filter(|&space| !m.layout.is_non_integral(space))?;
    let bits = Some(m.layout.pointer_bits(space)).filter(|&bits| bits == m.layout.index_bits(space))?;
    let Some(expr) = m.as_expr(pointer) else { return pointer.is_zero().then(|| Int::zero(bits)) };
    match (expr.operation.opcode, &*expr.operands) {
        (Opcode::IntToPtr, &[int]) => Some(m.as_int(int)?.zext_or_trunc(bits)),
        (Opcode::Gep, [base, indices @ ..]) => {
            let mut ty = m.array_type(expr.operation.element_type(), 0);
            indices.iter().try_fold(address(m, *base)?, |sum, &index| {
                let field = if ty.is_struct() { m.as_u64(index)? } else { 0 };
                let outer = std::mem::replace(&mut ty, Type::VOID);
                ty = m.member_type(outer, field)?;
                Some(sum.add(&match outer.is_struct() {
                    true => Int::new(bits, m.member_offset(outer, field)?),
                    false => m.as_int(index)?.sext_or_trunc(bits).mul(&Int::new(bits, m.alloc_size(ty)?)),
                }))
            })
        }
        _ => None,
    }
}

/// A multiple of a size is also the address of an element, counted from `null`.
fn multiple_as_address(m: &Module, operation: Operation, operands: &[Value]) -> Option<Value> {
    let (Opcode::Mul, &[size, count]) = (operation.opcode, operands) else { return None };
    let Measure::Size(ty) = m.as_measure(size).filter(|_| m.as_i64(count) >= Some(0))? else { return None };
    let element = fold::gep(m, Operation::gep(ty, Type::PTR), vec![m.zero(Type::PTR), count], None);
    let operation = Operation::new(Opcode::PtrToInt, operation.ty);
    Some(m.const_expr(ConstExpr { operation, operands: [element].into(), in_range: None }))
}

/// Folds a constant as far as the layout allows.
fn folded(m: &Module, value: Value, known: &mut Map<Value, Value>) -> Value {
    if !value.may_have_parts() {
        return value;
    }
    if let Some(&result) = known.get(&value) {
        return result;
    }
    let result = match m.as_expr(value).filter(|expr| expr.in_range.is_none()) {
        Some(ConstExpr { operation, operands, .. }) => {
            let operands: Vec<Value> = operands.iter().map(|&operand| folded(m, operand, known)).collect();
            let width = operation.ty.int_width().filter(|_| operation.opcode == Opcode::PtrToInt);
            (width.and_then(|width| Some(m.const_int(address(m, operands[0])?.zext_or_trunc(width)))))
                .or_else(|| multiple_as_address(m, *operation, &operands))
                .unwrap_or_else(|| fold::operation(m, *operation, operands))
        }
        None => rewrite::with_parts(m, value, m.constant_type(value), |part| folded(m, part, known)),
    };
    known.insert(value, result);
    result
}

impl Lowering {
    /// Folds the expressions that the release lacks, and computes the rest with instructions where there are any.
    pub(super) fn retired_expressions(&mut self, m: &mut Module) -> Result<(), Inexpressible> {
        let release = self.release;
        let is_lacking = move |opcode| {
            history::expression_retired(opcode).is_some_and(|retired| release >= retired)
                || (opcode == Opcode::FNeg && release < history::opcode_since(opcode))
        };
        let mut expander = Expander::new(move |_: &Module, expr: &ConstExpr| is_lacking(expr.operation.opcode));
        let mut known = Map::default();
        for id in m.globals().to_vec() {
            let mut global = m.global(id).clone();
            for operand in global.operands_mut() {
                if expander.affects(m, *operand) {
                    *operand = folded(m, *operand, &mut known);
                }
                let (mut culprit, mut parts) = (None, vec![*operand]);
                while let Some(part) = parts.pop().filter(|_| culprit.is_none()) {
                    culprit = m.as_expr(part).map(|expr| expr.operation.opcode).filter(|&opcode| is_lacking(opcode));
                    m.for_each_part(part, |inner| parts.extend(expander.affects(m, inner).then_some(inner)));
                }
                if let Some(opcode) = culprit {
                    return Err(self.fault(id)(format!("a constant '{}' outside a function", opcode.name())));
                }
            }
            *m.global_mut(id) = global;
        }
        self.each_body(m, |_, m, body| {
            for inst in rewrite::instructions(body) {
                let fold = |value| if expander.affects(m, value) { folded(m, value, &mut known) } else { value };
                rewrite::map_constant_operands(body, inst, fold);
            }
            expander.expand(m, body);
            match body.all_insts().any(|inst| body.operands(inst).iter().any(|&operand| expander.affects(m, operand))) {
                true => Err("this constant expression in an exception pad".into()),
                false => Ok(()),
            }
        })?;
        rewrite::map_metadata_constants(m, |m, value| {
            let value = if expander.affects(m, value) { folded(m, value, &mut known) } else { value };
            (!expander.affects(m, value)).then_some(value)
        });
        Ok(())
    }

    /// For instructions and expressions alike.
    pub(super) fn operation(&mut self, m: &Module, mut operation: Operation) -> Lowered<Operation> {
        self.check_type(m, operation.ty)?;
        match operation.opcode {
            Opcode::Gep | Opcode::Alloca => {
                let ty = operation.element_type();
                self.needs_if(
                    ty.is_struct() && m.type_parts(ty).any(Type::is_scalable_vector),
                    Release::v(17),
                    "a struct of scalable vectors in memory",
                )?;
                self.check_type(m, ty)?;
            }
            Opcode::PtrToAddr => operation.opcode = Opcode::PtrToInt,
            Opcode::AddrSpaceCast if self.before_3(4) => operation.opcode = Opcode::BitCast,
            _ => {}
        }
        operation.flags &= history::flags_at(operation.opcode, self.release);
        if (self.before(19) && !operation.flags.contains(Flags::INBOUNDS) && operation.opcode == Opcode::Gep)
            || (self.before(if operation.ty.is_array() { 10 } else { 20 }) && operation.ty.is_aggregate())
        {
            operation.flags = Flags::empty();
        }
        Ok(operation)
    }

    pub(super) fn constant(&mut self, m: &Module, value: Value) -> Lowered<Value> {
        // Only metadata and debug records can still mention one, and they do without.
        if value.as_global().is_some_and(|id| m.global(id).is_erased()) {
            return Err("a global that is gone".into());
        }
        if !value.is_constant() || value.is_small_int() || value.as_global().is_some() {
            return Ok(value);
        }
        if let Some(&known) = self.constants.get(&value) {
            return Ok(known);
        }
        let ty = m.constant_type(value);
        self.check_type(m, ty)?;
        let mut parts = Vec::new();
        m.for_each_part(value, |part| parts.push(part));
        let parts: Vec<Value> = parts.into_iter().map(|part| self.constant(m, part)).collect::<Lowered<_>>()?;
        let lowered = match m.constant(value) {
            Some(Constant::Poison) if self.before(12) => m.undef(ty),
            Some(Constant::Expr(expr)) => m.const_expr(ConstExpr {
                operation: self.operation(m, expr.operation)?,
                operands: parts.into(),
                in_range: expr.in_range.clone().filter(|_| !self.before(19)),
            }),
            other => {
                match other {
                    Some(Constant::DsoLocalEquivalent(_)) => self.needs(Release::v(12), "'dso_local_equivalent'")?,
                    Some(Constant::Splat(_)) => self.needs_if(
                        m.member_count(ty) > Some(MOST_SPELT_LANES),
                        Release::v(18),
                        "so long a vector constant",
                    )?,
                    Some(Constant::NoCfi(_)) => self.needs(Release::v(14), "'no_cfi'")?,
                    Some(Constant::PtrAuth(parts)) => {
                        self.needs(Release::v(if parts.len() > 4 { 22 } else { 19 }), "'ptrauth'")?
                    }
                    Some(Constant::InlineAsm(asm)) => {
                        self.needs_if(asm.can_unwind, Release::v(13), "assembly that unwinds")?;
                        self.needs_if(asm.intel_dialect, Release::v3(2), "assembly in Intel's dialect")?;
                    }
                    _ => {}
                }
                let mut parts = parts.into_iter();
                rewrite::with_parts(m, value, ty, |old| parts.next().unwrap_or(old))
            }
        };
        self.constants.insert(value, lowered);
        Ok(lowered)
    }
}
