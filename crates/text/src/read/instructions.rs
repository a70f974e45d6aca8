//! The choice of instruction, and those that only compute a value.

use inbounds_ir::{DebugRecord, Flags, FloatPredicate, IntPredicate, Opcode, Operation, TailKind, Type, Value};

use super::reader::Reader;
use super::types::can_be_passed;
use crate::diagnostic::{Result, fail};
use crate::keywords::{FAST_MATH, INTEGER_FLAGS, value_of};
use crate::lexer::Token;
use inbounds_ir::typing::{self, GepWalk};

impl Reader<'_> {
    /// Reads an instruction and leaves its operands in `self.operands`. A call of a debug intrinsic is no
    /// instruction, and goes to `records`.
    #[inline]
    pub fn instruction(&mut self, result: Type, records: &mut Vec<DebugRecord>) -> Result<Option<Operation>> {
        use Opcode::*;
        let opcode = match self.lexer.peek_word() {
            b"load" => Load,
            b"store" => Store,
            b"call" => Call,
            b"br" => Br,
            b"getelementptr" => Gep,
            b"alloca" => Alloca,
            b"icmp" => ICmp,
            word => match (Opcode::from_name(word), TailKind::from_name(word)) {
                (Some(opcode), _) => opcode,
                (_, Some(tail)) if tail != TailKind::None => {
                    self.lexer.advance();
                    self.lexer.expect_word("call")?;
                    return self.call(tail, records);
                }
                _ if word == b"volatile" => return self.old_volatile_access().map(Some),
                _ => return Err(self.lexer.unexpected("an instruction")),
            },
        };
        self.lexer.advance();
        let operation = match opcode {
            Call => return self.call(TailKind::None, records),
            Load => self.load(),
            Store => self.store(),
            Alloca => self.alloca(),
            Fence => self.fence(),
            CmpXchg => self.compare_exchange(),
            AtomicRmw => self.read_modify_write(),
            Gep => self.gep(),
            ICmp | FCmp => self.comparison(opcode),
            Phi => self.phi(),
            Select => self.select(),
            ExtractValue | InsertValue => self.member_access(opcode),
            ExtractElement | InsertElement | ShuffleVector => self.vector_operation(opcode),
            Freeze => self.operand().map(|ty| Operation::new(Freeze, ty)),
            VaArg => self.va_arg(),
            LandingPad => self.landing_pad(),
            CatchPad | CleanupPad => self.funclet_pad(opcode),
            _ if opcode.is_terminator() => self.terminator(opcode, result),
            _ if opcode.is_cast() => self.cast(opcode),
            _ => self.arithmetic(opcode),
        };
        operation.map(Some)
    }

    /// Reads a typed value as the next operand.
    #[inline]
    pub fn operand(&mut self) -> Result<Type> {
        let ty = self.ty()?;
        self.operand_of(ty)?;
        Ok(ty)
    }

    /// Reads a value whose type is already known as the next operand.
    #[inline]
    pub fn operand_of(&mut self, ty: Type) -> Result<()> {
        let value = self.value(ty)?;
        self.operands.push(value);
        Ok(())
    }

    /// Reads a typed value that must have the type `wanted`.
    #[inline]
    pub fn operand_like(&mut self, wanted: Type) -> Result<()> {
        let start = self.lexer.start;
        let found = self.operand()?;
        self.require_same(start, wanted, found)
    }

    #[inline]
    pub fn flags(&mut self, allowed: Flags) -> Flags {
        let mut flags = Flags::empty();
        let table = if allowed.intersects(Flags::FAST) { FAST_MATH } else { INTEGER_FLAGS };
        while !matches!(self.lexer.peek_word(), b"" | b"ptr" | b"void" | [b'i', b'0'..=b'9', ..])
            && let Some(flag) =
                self.lexer.eat_keyword(|word| value_of(table, word).filter(|&flag| allowed.contains(flag)))
        {
            flags |= flag;
        }
        flags
    }

    /// Fast-math flags need a floating-point result.
    #[inline]
    pub fn check_fast_math(&self, flags: Flags, start: usize, ty: Type) -> Result<()> {
        let is_allowed = flags.is_empty() || typing::takes_fast_math(self.module, ty);
        self.require(is_allowed, start, "a floating-point result for fast-math flags", ty)
    }

    fn arithmetic(&mut self, opcode: Opcode) -> Result<Operation> {
        let flags = self.flags(opcode.allowed_flags());
        let start = self.lexer.start;
        let ty = self.operand()?;
        let scalar = self.module.scalar_type(ty);
        match opcode.is_int_binary() {
            true => self.require(scalar.is_int(), start, "integer operands", ty)?,
            false => self.require(scalar.is_float(), start, "floating-point operands", ty)?,
        }
        if opcode != Opcode::FNeg {
            self.comma()?;
            self.operand_of(ty)?;
        }
        Ok(Operation::new(opcode, ty).with_flags(flags))
    }

    fn cast(&mut self, opcode: Opcode) -> Result<Operation> {
        let flags = self.flags(opcode.allowed_flags());
        let from = self.operand()?;
        let (opcode, to) = self.cast_target(opcode, from)?;
        Ok(Operation::new(opcode, to).with_flags(flags))
    }

    fn comparison(&mut self, opcode: Opcode) -> Result<Operation> {
        let is_int = opcode == Opcode::ICmp;
        let flags =
            if is_int && !self.lexer.at_word("samesign") { Flags::empty() } else { self.flags(opcode.allowed_flags()) };
        let operation = self.lexer.eat_keyword(|word| match is_int {
            true => IntPredicate::from_name(word).map(|predicate| Operation::icmp(predicate, Type::I1)),
            false => FloatPredicate::from_name(word).map(|predicate| Operation::fcmp(predicate, Type::I1)),
        });
        let mut operation = operation.ok_or_else(|| self.lexer.unexpected("a predicate"))?;
        let start = self.lexer.start;
        let ty = self.operand()?;
        let scalar = self.module.scalar_type(ty);
        match is_int {
            true => self.require(scalar.is_int() || scalar.is_ptr(), start, "integers or pointers", ty)?,
            false => self.require(scalar.is_float(), start, "floating-point operands", ty)?,
        }
        self.comma()?;
        self.operand_of(ty)?;
        operation.ty = self.module.with_scalar_type(ty, Type::I1);
        Ok(operation.with_flags(flags))
    }

    fn select(&mut self) -> Result<Operation> {
        let flags = self.flags(Flags::FAST);
        let start = self.lexer.start;
        let condition = self.operand()?;
        self.comma()?;
        let ty = self.operand()?;
        self.comma()?;
        self.operand_like(ty)?;
        let fits = condition == Type::I1 || condition == self.module.with_scalar_type(ty, Type::I1);
        self.require(fits, start, "a condition of 'i1', or one for each lane", condition)?;
        self.require(ty != Type::TOKEN, start, "a choice of values that are not tokens", ty)?;
        self.check_fast_math(flags, start, ty)?;
        Ok(Operation::new(Opcode::Select, ty).with_flags(flags))
    }

    fn phi(&mut self) -> Result<Operation> {
        let flags = self.flags(Flags::FAST);
        let start = self.lexer.start;
        let ty = self.ty()?;
        self.require(can_be_passed(ty), start, "the type of a value", ty)?;
        self.check_fast_math(flags, start, ty)?;
        let mut has_more = self.lexer.token == Token::OpenBracket;
        while has_more {
            self.lexer.expect(Token::OpenBracket)?;
            self.operand_of(ty)?;
            self.comma()?;
            let block = self.block_name()?;
            self.operands.push(block);
            self.lexer.expect(Token::CloseBracket)?;
            has_more = self.lexer.eat_operand_comma();
        }
        Ok(Operation::new(Opcode::Phi, ty).with_flags(flags))
    }

    fn gep(&mut self) -> Result<Operation> {
        let flags = self.flags(Flags::INBOUNDS | Flags::NUW);
        let first = self.ty()?;
        let states_source = self.lexer.eat(Token::Comma);
        let start = self.lexer.start;
        let (source, base) = if states_source { (first, self.ty()?) } else { (self.implied_type(first)?, first) };
        self.operand_of(base)?;
        let mut walk = GepWalk::new(self.module, source, base).or_else(|cause| fail(start, cause))?;
        while self.lexer.eat_operand_comma() {
            let start = self.lexer.start;
            let index = self.typed_value()?;
            walk.step(self.module, index).or_else(|cause| fail(start, cause))?;
            self.operands.push(index.1);
        }
        Ok(Operation::gep(source, walk.finish(self.module)).with_flags(flags))
    }

    fn member_access(&mut self, opcode: Opcode) -> Result<Operation> {
        let aggregate = self.operand()?;
        self.comma()?;
        let start = self.lexer.start;
        let mut inserted = None;
        if opcode == Opcode::InsertValue {
            inserted = Some(self.operand()?);
            self.comma()?;
        }
        let mut member = aggregate;
        loop {
            let start = self.lexer.start;
            let index = u64::from(self.lexer.natural_u32()?);
            let exists = member.is_aggregate() && self.module.member_count(member).is_some_and(|count| index < count);
            match self.module.member_type(member, index) {
                Some(inner) if exists => member = inner,
                _ => return fail(start, format!("{} has no member {index}", self.show(member))),
            }
            self.operands.push(self.module.int(Type::I32, index as i64));
            if !self.lexer.eat_operand_comma() {
                break;
            }
        }
        self.require_same(start, member, inserted.unwrap_or(member))?;
        Ok(Operation::new(opcode, if inserted.is_some() { aggregate } else { member }))
    }

    fn vector_operation(&mut self, opcode: Opcode) -> Result<Operation> {
        let start = self.lexer.start;
        let mut operands = [(Type::VOID, Value::NONE); 3];
        let operands = &mut operands[..if opcode == Opcode::ExtractElement { 2 } else { 3 }];
        for (position, operand) in operands.iter_mut().enumerate() {
            if position > 0 {
                self.comma()?;
            }
            *operand = self.typed_value()?;
        }
        let ty = typing::vector_operation(self.module, opcode, operands).or_else(|cause| fail(start, cause))?;
        if opcode == Opcode::ShuffleVector {
            operands[2].1 = typing::canonical_mask(self.module, operands[2]);
        }
        self.operands.extend(operands.iter().map(|operand| operand.1));
        Ok(Operation::new(opcode, ty))
    }

    fn va_arg(&mut self) -> Result<Operation> {
        self.operand()?;
        self.comma()?;
        Ok(Operation::new(Opcode::VaArg, self.param_type()?))
    }
}
