//! Sizes, alignments and offsets as constant expressions, for modules whose layout is unknown.

use crate::{ConstExpr, Module, Opcode, Operation, Type, TypeKind, Value};

/// A number that only the layout knows.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Measure {
    Size(Type),
    Align(Type),
    /// Of a field of a struct.
    Offset(Type, u32),
}

/// A multiple of a measure, or a plain number.
pub type Multiple = (u64, Option<Measure>);

/// How many types one simplification looks at. Shared fields could make that exponential.
const BUDGET: u32 = 4096;

impl Module {
    /// All pointers of an address space have one size, so one of them stands for the rest.
    fn measured_type(&self, ty: Type) -> Type {
        if ty.is_ptr() { self.pointer_to(Type::I1, self.pointer_space(ty)) } else { ty }
    }

    /// What `measure` gives for every field, if that is one thing.
    fn shared_by_fields(&self, fields: &[Type], measure: fn(Type) -> Measure, budget: &mut u32) -> Option<Multiple> {
        *budget = budget.checked_sub(u32::try_from(fields.len()).ok()?)?;
        let mut all = fields.iter().map(|&field| self.simplify_within(measure(field), budget));
        all.next().filter(|&first| all.all(|other| other == first))
    }

    fn simplify_within(&self, measure: Measure, budget: &mut u32) -> Multiple {
        let times = |count: u64, (factor, unit): Multiple| Some((factor.checked_mul(count)?, unit));
        let (Measure::Size(ty) | Measure::Align(ty) | Measure::Offset(ty, _)) = measure;
        let simpler = match (measure, self.kind(ty)) {
            (Measure::Offset(_, 0), _) => Some((0, None)),
            (Measure::Size(_), TypeKind::Array { element, len }) => {
                times(len, self.simplify_within(Measure::Size(element), budget))
            }
            (Measure::Align(_), TypeKind::Array { element, .. }) => {
                Some(self.simplify_within(Measure::Align(element), budget))
            }
            (_, TypeKind::Struct(data)) if !data.is_opaque() => match (measure, data.fields()) {
                (Measure::Size(_), []) => Some((0, None)),
                (Measure::Align(_), fields) if fields.is_empty() || data.is_packed() => Some((1, None)),
                (Measure::Align(_), fields) => self.shared_by_fields(fields, Measure::Align, budget),
                (_, fields) => {
                    let count =
                        if let Measure::Offset(_, field) = measure { field.into() } else { fields.len() as u64 };
                    self.shared_by_fields(fields, Measure::Size, budget).and_then(|size| times(count, size))
                }
            },
            (Measure::Size(_), _) => Some((1, Some(Measure::Size(self.measured_type(ty))))),
            (Measure::Align(_), _) => Some((1, Some(Measure::Align(self.measured_type(ty))))),
            _ => None,
        };
        simpler.unwrap_or((1, Some(measure)))
    }

    /// A measure in terms of the simplest type, by rules that hold on any target.
    pub fn simplify_measure(&self, measure: Measure) -> Multiple {
        self.simplify_within(measure, &mut { BUDGET })
    }

    /// The integer constant that stands for a measure: an address, counted from `null`.
    pub fn measure_constant(&self, measure: Measure, ty: Type) -> Value {
        let field = |index: u32| vec![self.zero(Type::I64), self.int(Type::I32, index.into())];
        let (source, reached, mut operands) = match measure {
            Measure::Size(of) => (of, of, vec![self.int(Type::I32, 1)]),
            Measure::Align(of) => (self.struct_type(&[Type::I1, of], false), of, field(1)),
            Measure::Offset(of, index) => (of, self.member_type(of, index.into()).unwrap_or(of), field(index)),
        };
        operands.insert(0, self.zero(self.pointer_to(source, 0)));
        let expression = |operation, operands| self.const_expr(ConstExpr { operation, operands, in_range: None });
        let address = expression(Operation::gep(source, self.pointer_to(reached, 0)), operands.into());
        expression(Operation::new(Opcode::PtrToInt, ty), [address].into())
    }

    /// The measure that an address counted from `null` is a multiple of, and the factor.
    pub fn address_as_measure(&self, address: Value) -> Option<(i64, Measure)> {
        let gep = self.as_expr(address).filter(|expr| expr.operation.opcode == Opcode::Gep)?;
        let ty = gep.operation.ty;
        let source = gep.operation.element_type();
        if !ty.is_ptr() || self.pointer_space(ty) != 0 || !gep.operands[0].is_zero() {
            return None;
        }
        match (&gep.operands[1..], self.kind(source)) {
            (&[count], _) => Some((self.as_i64(count)?, Measure::Size(source))),
            (&[first, index], TypeKind::Array { element, .. }) if first.is_zero() => {
                Some((self.as_i64(index)?, Measure::Size(element)))
            }
            (&[first, index], TypeKind::Struct(data)) if first.is_zero() => {
                match (data.fields(), self.as_u64(index)?) {
                    (&[Type::I1, of], 1) if !data.is_packed() => Some((1, Measure::Align(of))),
                    (_, field) => Some((1, Measure::Offset(source, field as u32))),
                }
            }
            _ => None,
        }
    }

    /// The measure that an integer constant stands for.
    pub fn as_measure(&self, value: Value) -> Option<Measure> {
        let cast = self.as_expr(value).filter(|expr| expr.operation.opcode == Opcode::PtrToInt)?;
        self.address_as_measure(cast.operands[0]).filter(|found| found.0 == 1).map(|found| found.1)
    }
}
