//! The instructions that allocate and access memory.

use inbounds_ir::{Align, AtomicOrdering, Mark, Opcode, Operation, RmwOp, Sym, Type};

use super::reader::Reader;
use super::types::can_be_passed;
use crate::diagnostic::{Result, fail};
use crate::lexer::Token;

impl Reader<'_> {
    #[inline]
    pub fn mark(&mut self, word: &str, mark: Mark) -> Mark {
        if self.lexer.eat_word(word) { mark } else { Mark::empty() }
    }

    #[inline]
    fn pointer_operand(&mut self) -> Result<()> {
        let start = self.lexer.start;
        let ty = self.operand()?;
        self.require(ty.is_ptr(), start, "a pointer", ty)
    }

    #[inline]
    fn optional_alignment(&mut self) -> Result<Option<Align>> {
        if !self.lexer.eat_comma_and(" align ") {
            if !self.lexer.eat_operand_comma() {
                return Ok(None);
            }
            self.lexer.expect_word("align")?;
        }
        self.alignment().map(Some)
    }

    fn sync_scope(&mut self) -> Result<Sym> {
        if self.lexer.eat_word("syncscope") {
            self.parenthesized(Self::string_sym)
        } else if self.lexer.eat_word("singlethread") {
            Ok(Sym::SINGLE_THREAD)
        } else {
            Ok(Sym::EMPTY)
        }
    }

    fn ordering(&mut self, forbidden: &[AtomicOrdering]) -> Result<AtomicOrdering> {
        let allowed = |word: &[u8]| AtomicOrdering::from_name(word).filter(|ordering| !forbidden.contains(ordering));
        self.lexer.eat_keyword(allowed).ok_or_else(|| self.lexer.unexpected("an ordering that this instruction allows"))
    }

    /// What follows the pointer of a load or a store of the type at `start`.
    #[inline]
    fn access_tail(&mut self, mut operation: Operation, is_atomic: bool, start: usize, ty: Type) -> Result<Operation> {
        use AtomicOrdering::*;
        if is_atomic {
            let scope = self.sync_scope()?;
            let one_sided = if operation.opcode == Opcode::Load { Release } else { Acquire };
            operation = operation.with_ordering(self.ordering(&[one_sided, AcqRel])?, scope);
        }
        match self.optional_alignment()? {
            Some(align) => Ok(operation.with_align(align)),
            None if is_atomic => fail(start, "an atomic access must state its alignment"),
            None => self.with_implied_alignment(operation, start, ty),
        }
    }

    #[cold]
    fn with_implied_alignment(&self, access: Operation, start: usize, ty: Type) -> Result<Operation> {
        let align = self.module.abi_align(ty).ok_or_else(|| self.wrong_type(start, "a type that has a size", ty))?;
        Ok(access.with_align(align).with_marks(access.marks() | self.implied_alignment()))
    }

    fn implied_alignment(&self) -> Mark {
        if self.is_typed() { Mark::IMPLIED_ALIGN } else { Mark::empty() }
    }

    /// `volatile` once came before the opcode.
    #[cold]
    pub fn old_volatile_access(&mut self) -> Result<Operation> {
        self.note_removed_syntax();
        self.lexer.advance();
        let access = if self.keyword(&[("load", true), ("store", false)], "'load' or 'store'")? {
            self.load()
        } else {
            self.store()
        }?;
        Ok(access.with_marks(access.marks() | Mark::VOLATILE))
    }

    pub fn load(&mut self) -> Result<Operation> {
        let is_atomic = self.lexer.eat_word("atomic");
        let marks = self.mark("volatile", Mark::VOLATILE);
        let start = self.lexer.start;
        let mut ty = self.ty()?;
        if self.lexer.eat(Token::Comma) {
            self.pointer_operand()?;
        } else {
            let pointer = ty;
            ty = self.implied_type(pointer)?;
            self.require(pointer.is_ptr(), start, "a pointer", pointer)?;
            self.operand_of(pointer)?;
        }
        self.require(can_be_passed(ty), start, "the type of a value", ty)?;
        self.access_tail(Operation::new(Opcode::Load, ty).with_marks(marks), is_atomic, start, ty)
    }

    pub fn store(&mut self) -> Result<Operation> {
        let is_atomic = self.lexer.eat_word("atomic");
        let marks = self.mark("volatile", Mark::VOLATILE);
        let start = self.lexer.start;
        let ty = self.operand()?;
        self.comma()?;
        self.pointer_operand()?;
        self.access_tail(Operation::void(Opcode::Store).with_marks(marks), is_atomic, start, ty)
    }

    pub fn alloca(&mut self) -> Result<Operation> {
        let mut marks = self.mark("inalloca", Mark::INALLOCA) | self.mark("swifterror", Mark::SWIFTERROR);
        let start = self.lexer.start;
        let ty = self.ty()?;
        self.require(
            can_be_passed(ty) && ![Type::METADATA, Type::TOKEN, Type::X86_AMX].contains(&ty),
            start,
            "a type in memory",
            ty,
        )?;
        let mut has_more = self.lexer.eat_operand_comma();
        if has_more && !self.lexer.at_word("align") && !self.lexer.at_word("addrspace") {
            let start = self.lexer.start;
            let count = self.operand()?;
            self.require(count.is_int(), start, "an integer count", count)?;
            has_more = self.lexer.eat_operand_comma();
        } else {
            self.operands.push(self.module.int(Type::I32, 1));
        }
        let align = if has_more && self.lexer.eat_word("align") {
            let align = self.alignment()?;
            has_more = self.lexer.eat_operand_comma();
            align
        } else {
            marks |= self.implied_alignment();
            self.module.preferred_align(ty).ok_or_else(|| self.wrong_type(start, "a type that has a size", ty))?
        };
        let space = if has_more { self.address_space()? } else { Some(0) };
        let space = space.ok_or_else(|| self.lexer.unexpected("'align' or 'addrspace'"))?;
        Ok(Operation::alloca(ty, align, self.module.pointer_to(ty, space)).with_marks(marks))
    }

    pub fn fence(&mut self) -> Result<Operation> {
        let scope = self.sync_scope()?;
        let ordering = self.ordering(&[AtomicOrdering::Unordered, AtomicOrdering::Monotonic])?;
        Ok(Operation::void(Opcode::Fence).with_ordering(ordering, scope))
    }

    /// A pointer of unknown size counts as large as it is aligned.
    fn atomic_size(&self, ty: Type) -> Option<u64> {
        self.module.store_size(ty).or_else(|| self.module.abi_align(ty).filter(|_| ty.is_ptr()).map(Align::bytes))
    }

    /// An atomic operation is aligned to its size, unless it says otherwise.
    fn atomic_alignment(&mut self, start: usize, ty: Type) -> Result<Align> {
        let align = self.optional_alignment()?.or_else(|| Align::new(self.atomic_size(ty)?));
        align.ok_or_else(|| self.wrong_type(start, "a size that is a power of two", ty))
    }

    pub fn compare_exchange(&mut self) -> Result<Operation> {
        use AtomicOrdering::*;
        let marks = self.mark("weak", Mark::WEAK) | self.mark("volatile", Mark::VOLATILE);
        self.pointer_operand()?;
        self.comma()?;
        let start = self.lexer.start;
        let ty = self.operand()?;
        self.comma()?;
        self.operand_like(ty)?;
        let scope = self.sync_scope()?;
        let operation = Operation::new(Opcode::CmpXchg, self.module.struct_type(&[ty, Type::I1], false))
            .with_ordering(self.ordering(&[Unordered])?, scope)
            .with_marks(marks);
        if self.is_typed() && (self.lexer.token != Token::Word || AtomicOrdering::from_name(self.lexer.text).is_none())
        {
            let operation = operation.with_align(self.atomic_alignment(start, ty)?);
            return Ok(self.old_compare_exchange(operation, ty));
        }
        self.note_syntax_of(inbounds_ir::Release::v3(5));
        let operation = operation.with_failure_ordering(self.ordering(&[Unordered, Release, AcqRel])?);
        Ok(operation.with_align(self.atomic_alignment(start, ty)?))
    }

    pub fn read_modify_write(&mut self) -> Result<Operation> {
        let marks = self.mark("volatile", Mark::VOLATILE);
        let op =
            self.lexer.eat_keyword(RmwOp::from_name).ok_or_else(|| self.lexer.unexpected("an atomic operation"))?;
        self.pointer_operand()?;
        self.comma()?;
        let start = self.lexer.start;
        let ty = self.operand()?;
        let fits = match op {
            RmwOp::Xchg => ty.is_int() || ty.is_float() || ty.is_ptr(),
            _ if (RmwOp::FAdd..=RmwOp::FMinimum).contains(&op) => self.module.scalar_type(ty).is_float(),
            _ => ty.is_int(),
        };
        self.require(fits, start, "an operand that suits the operation", ty)?;
        let has_whole_size = self.atomic_size(ty).is_some_and(u64::is_power_of_two);
        self.require(has_whole_size, start, "a size that is a power of two", ty)?;
        let scope = self.sync_scope()?;
        let operation =
            Operation::atomic_rmw(op, ty).with_ordering(self.ordering(&[AtomicOrdering::Unordered])?, scope);
        Ok(operation.with_marks(marks).with_align(self.atomic_alignment(start, ty)?))
    }
}
