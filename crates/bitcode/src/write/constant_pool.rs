//! The constants of a module or a function, numbered so that parts come before their users.

use inbounds_ir::{ConstExpr, Constant, Int, Module, Opcode, Operation, Type, Value};

use super::numbering::Numbering;
use crate::codes::encode_signed;

pub struct Constants {
    /// The id of the first.
    pub first: u64,
    /// Inline assembly comes with the type that it is called with, and any other constant with `void`.
    pub list: Numbering<(Value, Type)>,
}

pub fn is_asm(m: &Module, value: Value) -> bool {
    value.may_have_parts() && matches!(m.constant(value), Some(Constant::InlineAsm(_)))
}

/// The bits of a member that a list of numbers can hold.
pub fn number(m: &Module, member: Value) -> Option<u64> {
    match m.constant(member)? {
        Constant::Int(int) if matches!(int.width(), 8 | 16 | 32 | 64) => Some(int.low_word()),
        Constant::Float(float) if float.kind().bits() <= 64 => Some(float.to_bits() as u64),
        _ => None,
    }
}

pub fn is_data(m: &Module, value: Value, members: &[Value]) -> bool {
    !m.constant_type(value).is_struct() && members.iter().all(|&member| number(m, member).is_some())
}

/// A scalable vector gets its lanes from a shuffle.
pub fn splat_shuffle(m: &Module, ty: Type, lane: Value) -> ConstExpr {
    let expr = |opcode, operands: [Value; 3]| ConstExpr {
        operation: Operation::new(opcode, ty),
        operands: operands.into(),
        in_range: None,
    };
    let first = m.const_expr(expr(Opcode::InsertElement, [m.poison(ty), lane, m.zero(Type::I64)]));
    expr(Opcode::ShuffleVector, [first, m.poison(ty), m.zero(m.with_scalar_type(ty, Type::I32))])
}

/// With the defaults that its text leaves out.
pub fn ptrauth_parts(m: &Module, given: &[Value]) -> Vec<Value> {
    let defaults = [m.zero(Type::I64), m.zero(Type::PTR)];
    given.iter().chain(defaults.iter().skip(given.len() - 2)).copied().collect()
}

/// Visits the constants that the record of `value` refers to.
pub fn for_each_part(m: &Module, value: Value, visit: &mut dyn FnMut(Value)) {
    if !value.may_have_parts() {
        return;
    }
    let ty = m.constant_type(value);
    match m.constant(value) {
        Some(Constant::Aggregate(members)) if is_data(m, value, members) => {}
        Some(Constant::Splat(lane)) if ty.is_scalable_vector() => {
            splat_shuffle(m, ty, lane).operands.into_iter().for_each(visit)
        }
        Some(Constant::PtrAuth(given)) => ptrauth_parts(m, given).into_iter().for_each(visit),
        _ => m.for_each_part(value, visit),
    }
}

impl Constants {
    pub fn new(first: u64) -> Constants {
        Constants { first, list: Numbering::default() }
    }

    /// The id after the last.
    pub fn end(&self) -> u64 {
        self.first + self.list.count()
    }

    #[inline]
    pub fn add(&mut self, m: &Module, value: Value) {
        if value.as_global().is_some() {
            return;
        }
        if value.may_have_parts() && !self.list.has((value, Type::VOID)) {
            for_each_part(m, value, &mut |part| self.add(m, part));
        }
        self.list.add((value, Type::VOID));
    }

    /// Puts the constants without parts first, type by type, which saves records. Parts stay ahead of their users.
    pub fn sort(&mut self, m: &Module, types: &Numbering<Type>) {
        self.list
            .sort_by_key(|(value, _)| if value.may_have_parts() { u64::MAX } else { types.id(m.constant_type(value)) });
    }
}

/// The words of an integer, without the zeros at the top.
pub fn words(int: &Int) -> Vec<u64> {
    let word = |bytes: &[u8]| encode_signed(bytes.iter().rev().fold(0, |word, &byte| word << 8 | i64::from(byte)));
    let mut words: Vec<u64> = int.to_le_bytes().chunks(8).map(word).collect();
    while words.len() > 1 && words.pop_if(|word| *word == 0).is_some() {}
    words
}
