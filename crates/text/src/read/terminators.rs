//! Terminators, and the pads of exception handling.

use inbounds_ir::{Mark, Opcode, Operation, Type};

use super::reader::Reader;
use crate::diagnostic::{Result, fail};
use crate::lexer::Token;

impl Reader<'_> {
    /// Reads `label %name` as the next operand.
    pub fn target(&mut self) -> Result<()> {
        self.lexer.expect_word("label")?;
        let block = self.block_name()?;
        self.operands.push(block);
        Ok(())
    }

    pub fn target_after(&mut self, word: &str) -> Result<()> {
        self.lexer.expect_word(word)?;
        self.target()
    }

    pub fn target_list(&mut self) -> Result<()> {
        self.lexer.expect(Token::OpenBracket)?;
        self.list(Token::CloseBracket, Self::target)
    }

    /// Reads `unwind to caller` or `unwind label %name`, and says whether there is a block.
    fn unwind_target(&mut self) -> Result<bool> {
        self.lexer.expect_word("unwind")?;
        if self.lexer.eat_word("to") {
            self.lexer.expect_word("caller").map(|()| false)
        } else {
            self.target().map(|()| true)
        }
    }

    fn token_after(&mut self, word: &str) -> Result<()> {
        self.lexer.expect_word(word)?;
        self.operand_of(Type::TOKEN)
    }

    pub fn terminator(&mut self, opcode: Opcode, result: Type) -> Result<Operation> {
        let start = self.lexer.start;
        match opcode {
            Opcode::Br if self.lexer.at_word("label") => self.target()?,
            Opcode::Br => {
                self.operand_like(Type::I1)?;
                for _ in 0..2 {
                    self.comma()?;
                    self.target()?;
                }
                return Ok(Operation::void(Opcode::CondBr));
            }
            Opcode::Ret => {
                let ty = self.result_type()?;
                self.require_same(start, result, ty)?;
                if !ty.is_void() {
                    self.operand_of(ty)?;
                }
            }
            Opcode::Switch => self.switch()?,
            Opcode::IndirectBr => {
                let ty = self.operand()?;
                self.require(ty.is_ptr(), start, "a pointer", ty)?;
                self.comma()?;
                self.target_list()?;
            }
            Opcode::Invoke | Opcode::CallBr => return self.branching_call(opcode),
            Opcode::Resume => _ = self.operand()?,
            Opcode::CleanupRet => {
                self.token_after("from")?;
                self.unwind_target()?;
            }
            Opcode::CatchRet => {
                self.token_after("from")?;
                self.target_after("to")?;
            }
            Opcode::CatchSwitch => {
                self.token_after("within")?;
                self.target_list()?;
                if self.operands.len() == 1 {
                    return fail(start, "'catchswitch' needs a handler");
                }
                let marks = if self.unwind_target()? { Mark::UNWINDS_TO_BLOCK } else { Mark::empty() };
                return Ok(Operation::new(opcode, Type::TOKEN).with_marks(marks));
            }
            _ => {}
        }
        Ok(Operation::void(opcode))
    }

    fn switch(&mut self) -> Result<()> {
        let start = self.lexer.start;
        let ty = self.operand()?;
        self.require(ty.is_int(), start, "an integer", ty)?;
        self.comma()?;
        self.target()?;
        self.lexer.expect(Token::OpenBracket)?;
        let mut seen = super::reader::Map::default();
        while !self.lexer.eat(Token::CloseBracket) {
            let start = self.lexer.start;
            let (case_type, case) = self.typed_constant()?;
            self.require_same(start, ty, case_type)?;
            if self.module.as_int(case).is_none() || seen.insert(case, ()).is_some() {
                return fail(start, "each case must be a different integer constant");
            }
            self.operands.push(case);
            self.comma()?;
            self.target()?;
        }
        Ok(())
    }

    pub fn landing_pad(&mut self) -> Result<Operation> {
        let ty = self.param_type()?;
        if self.lexer.eat_word("personality") {
            self.note_removed_syntax();
            self.locals.personality = Some(self.typed_constant()?.1);
        }
        let marks = self.mark("cleanup", Mark::CLEANUP);
        while let word @ (b"catch" | b"filter") = self.lexer.peek_word() {
            self.lexer.advance();
            let start = self.lexer.start;
            let (clause_type, clause) = self.typed_constant()?;
            let fits = clause_type.is_array() == (word == b"filter");
            self.require(fits, start, "an array after 'filter', and none after 'catch'", clause_type)?;
            self.operands.push(clause);
        }
        Ok(Operation::new(Opcode::LandingPad, ty).with_marks(marks))
    }

    pub fn funclet_pad(&mut self, opcode: Opcode) -> Result<Operation> {
        self.token_after("within")?;
        self.lexer.expect(Token::OpenBracket)?;
        self.list(Token::CloseBracket, Self::argument)?;
        Ok(Operation::new(opcode, Type::TOKEN))
    }
}
