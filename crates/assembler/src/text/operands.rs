//! The operands of an instruction, in either syntax.

use smallvec::SmallVec;

use super::cursor::{Cursor, lower_case};
use super::expression::Expression;
use super::{Parsed, Reader, Syntax};
use crate::object::Sum;
use crate::x86::instruction::{Memory, Operand, Register, RegisterKind};

const SIZES: [(&str, u8); 10] = [
    ("byte", 1),
    ("word", 2),
    ("dword", 4),
    ("qword", 8),
    ("tbyte", 10),
    ("xword", 10),
    ("oword", 16),
    ("xmmword", 16),
    ("ymmword", 32),
    ("mmword", 8),
];

/// What an expression without further marks means.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bare {
    Memory,
    Target,
}

impl Reader<'_, '_> {
    /// In Intel's order.
    pub(super) fn operands(&mut self, cursor: &mut Cursor, bare: Bare) -> Parsed<SmallVec<[Operand; 3]>> {
        let mut operands = SmallVec::new();
        while !cursor.is_at_end() && (operands.is_empty() || cursor.eat(",")) {
            operands.push(if self.syntax == Syntax::Att {
                self.att_operand(cursor, bare)?
            } else {
                self.intel_operand(cursor, bare)?
            });
        }
        if self.syntax == Syntax::Att {
            operands.reverse();
        }
        Ok(operands)
    }

    /// A register's name, after any `%`.
    pub(super) fn register(&mut self, cursor: &mut Cursor) -> Parsed<Register> {
        let name = lower_case(cursor.word().unwrap_or_default());
        let mut register = Register::from_name(&name).ok_or_else(|| format!("the register {name}"))?;
        if register.kind == RegisterKind::X87 && cursor.eat("(") {
            register.number =
                u8::try_from(self.number(cursor)?).ok().filter(|&number| number < 8).ok_or("this x87 register")?;
            cursor.expect(")")?;
        }
        Ok(register)
    }

    fn immediate(&mut self, expression: &Expression) -> Parsed<Operand> {
        Ok(match self.reference(expression) {
            _ if !expression.registers.is_empty() => return Err("a register in an immediate".to_owned()),
            (None, number) => Operand::Immediate(number),
            (Some(reference), addend) => {
                Operand::Reference(reference, i32::try_from(addend).map_err(|_| "an offset this large")?)
            }
        })
    }

    fn memory(&mut self, expression: &Expression, segment: Option<Register>) -> Parsed<Memory> {
        let (reference, displacement) = self.reference(expression);
        let displacement = i32::try_from(displacement).map_err(|_| "a displacement of more than 32 bits")?;
        Ok(Memory { segment, base: None, index: None, scale: 1, displacement, reference, size: 0 })
    }

    fn att_operand(&mut self, cursor: &mut Cursor, bare: Bare) -> Parsed<Operand> {
        let bare = if cursor.eat("*") { Bare::Memory } else { bare };
        let mut segment = None;
        if cursor.eat("$") {
            let expression = self.expression(cursor)?;
            return self.immediate(&expression);
        } else if cursor.eat("%") {
            let register = self.register(cursor)?;
            if register.kind != RegisterKind::Segment || !cursor.eat(":") {
                return Ok(Operand::Register(register));
            }
            segment = Some(register);
        }
        let mut ahead = *cursor;
        let has_only_registers = ahead.eat("(") && matches!(ahead.peek(), Some(b'%' | b','));
        let expression = if has_only_registers { Sum::number(0).into() } else { self.expression(cursor)? };
        if cursor.peek() != Some(b'(') && bare == Bare::Target && segment.is_none() {
            return self.immediate(&expression);
        }
        let mut memory = self.memory(&expression, segment)?;
        if cursor.eat("(") {
            memory.base = cursor.eat("%").then(|| self.register(cursor)).transpose()?;
            if cursor.eat(",") {
                cursor.expect("%")?;
                memory.index = Some(self.register(cursor)?);
                if cursor.eat(",") && cursor.peek() != Some(b')') {
                    memory.scale = u8::try_from(self.number(cursor)?).unwrap_or(0);
                }
            }
            cursor.expect(")")?;
        }
        Ok(Operand::Memory(memory))
    }

    fn intel_operand(&mut self, cursor: &mut Cursor, bare: Bare) -> Parsed<Operand> {
        let mut size = None;
        // The text of inline assembly may state the size of an operand that states it too.
        while let Some(&(_, bytes)) = SIZES.iter().find(|entry| cursor.eat_word(entry.0)) {
            cursor.eat_word("ptr");
            size = size.or(Some(bytes));
        }
        if cursor.eat_word("offset") {
            let expression = self.expression(cursor)?;
            return self.immediate(&expression);
        }
        cursor.eat_word("short");
        let mut segment = None;
        let mut ahead = *cursor;
        if let Ok(register) = self.register(&mut ahead) {
            *cursor = ahead;
            if register.kind != RegisterKind::Segment || !cursor.eat(":") {
                return Ok(Operand::Register(register));
            }
            segment = Some(register);
        }
        let expression = self.expression(cursor)?;
        let is_bare = !expression.has_brackets && size.is_none() && segment.is_none();
        if is_bare && (bare == Bare::Target || expression.sum.plus.is_some() == expression.sum.minus.is_some()) {
            return self.immediate(&expression);
        }
        let mut memory = Memory { size: size.unwrap_or(0), ..self.memory(&expression, segment)? };
        let can_be_base = |(register, scale): (Register, i64)| {
            scale == 1 && !matches!(register.kind, RegisterKind::Xmm | RegisterKind::Ymm)
        };
        let is_stack_pointer =
            |(register, _): (Register, i64)| register.number == 4 && register.general_size().is_some();
        let (base, index) = match expression.registers[..] {
            [] => (None, None),
            [only] if can_be_base(only) => (Some(only), None),
            [only] => (None, Some(only)),
            [first, second] if can_be_base(first) && !is_stack_pointer(second) => (Some(first), Some(second)),
            [first, second] if can_be_base(second) => (Some(second), Some(first)),
            _ => return Err("this address".to_owned()),
        };
        memory.base = base.map(|term| term.0);
        memory.index = index.map(|term| term.0);
        memory.scale = index.map_or(1, |term| u8::try_from(term.1).unwrap_or(0));
        Ok(Operand::Memory(memory))
    }
}
