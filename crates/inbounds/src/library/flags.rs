//! What an instruction says beside its operands: flags, orderings and alignments.

use inbounds_ir::{self as ir, AtomicOrdering, Flags, Opcode, typing};

use super::error::require;
use super::keywords::member;
use super::{AtomicOp, Clause, Error, Flag, Keyword, Module, Ordering, Result, TailCall, Value};

/// # Flags, orderings and alignments
impl Module {
    /// The flags of an instruction, such as `"nsw"` or `"inbounds"`. Those that `"fast"` or `"inbounds"` imply are
    /// listed too.
    pub fn flags(&self, instruction: Value) -> Result<Vec<&'static str>> {
        let (f, inst) = self.check_instruction(instruction)?;
        let known = ir::INTEGER_FLAGS.iter().chain(ir::FAST_MATH);
        Ok(known.filter(|entry| f.operation(inst).flags.contains(entry.1)).map(|entry| entry.0).collect())
    }

    /// Replaces the flags of an instruction. Where one does not hold, the result is poison.
    pub fn set_flags(&mut self, instruction: Value, keywords: &[&str]) -> Result<()> {
        let (f, inst) = self.check_instruction(instruction)?;
        let (owner, ir::Operation { opcode, ty, .. }) = (f.id(), *f.operation(inst));
        let needs_floats = matches!(opcode, Opcode::Select | Opcode::Phi | Opcode::Call);
        let takes_flags = !needs_floats || typing::takes_fast_math(&self.ir, ty);
        let flag = |keyword: &&str| {
            let known =
                Flags::from_keyword(keyword).filter(|&flag| takes_flags && opcode.allowed_flags().contains(flag));
            known.ok_or_else(|| Error::new(format_args!("'{keyword}' is not a flag of this '{}'", opcode.name())))
        };
        let flags = keywords.iter().map(flag).collect::<Result<Flags>>()?;
        self.body_mut(owner)?.set_flags(inst, flags);
        Ok(())
    }

    /// Whether an instruction has a flag, or one that implies it.
    pub fn has_flag(&self, instruction: Value, flag: impl Keyword<Flag>) -> Result<bool> {
        Ok(self.flags(instruction)?.contains(&member(flag)?.as_str()))
    }

    /// Adds a flag to those of an instruction.
    pub fn add_flag(&mut self, instruction: Value, flag: impl Keyword<Flag>) -> Result<()> {
        self.set_flags(instruction, &[&self.flags(instruction)?[..], &[flag.keyword()]].concat())
    }

    /// Takes a flag from an instruction, and those that imply it.
    pub fn remove_flag(&mut self, instruction: Value, flag: impl Keyword<Flag>) -> Result<()> {
        let removed = match member(flag)? {
            Flag::Nusw => Flags::INBOUNDS,
            flag => Flags::from_keyword(flag.as_str()).unwrap_or_default(),
        };
        self.edit_operation(instruction, |_, old| Ok(old.with_flags(old.flags - removed)))
    }

    /// Whether an access to memory is `volatile`. A pass must not add, remove or reorder such accesses.
    pub fn is_volatile(&self, instruction: Value) -> Result<bool> {
        let (f, inst) = self.check_instruction(instruction)?;
        Ok(is_access(f.opcode(inst)) && f.operation(inst).is_volatile())
    }

    /// Makes a `load`, a `store`, an `atomicrmw` or a `cmpxchg` volatile, or not.
    pub fn set_volatile(&mut self, instruction: Value, is_volatile: bool) -> Result<()> {
        let (f, inst) = self.check_instruction(instruction)?;
        let (owner, operation) = (f.id(), *f.operation(inst));
        require(is_access(operation.opcode), "only an access to memory can be volatile")?;
        let mut marks = operation.marks();
        marks.set(ir::Mark::VOLATILE, is_volatile);
        self.body_mut(owner)?.set_operation(inst, operation.with_marks(marks));
        Ok(())
    }

    /// The ordering of an atomic access or a fence, such as `"acquire"`. `None` for any other instruction.
    pub fn ordering(&self, instruction: Value) -> Result<Option<&'static str>> {
        let (f, inst) = self.check_instruction(instruction)?;
        let has_ordering = is_access(f.opcode(inst)) || f.opcode(inst) == Opcode::Fence;
        Ok(has_ordering.then(|| f.operation(inst).ordering().name()).filter(|name| !name.is_empty()))
    }

    /// Gives a `load`, a `store`, an `atomicrmw`, a `fence`, or the success of a `cmpxchg` an ordering.
    pub fn set_ordering(&mut self, instruction: Value, ordering: impl Keyword<Ordering>) -> Result<()> {
        self.edit_operation(instruction, |_, old| {
            Ok(old.with_ordering(check_ordering(old.opcode, ordering)?, old.sync_scope()))
        })
    }

    /// Makes a `load` or a `store` plain again.
    pub fn remove_ordering(&mut self, instruction: Value) -> Result<()> {
        self.edit_operation(instruction, |_, old| {
            require(matches!(old.opcode, Opcode::Load | Opcode::Store), "only a load or a store can be plain")?;
            Ok(old.with_ordering(AtomicOrdering::NotAtomic, ir::Sym::EMPTY))
        })
    }

    /// The ordering of a `cmpxchg` that fails.
    pub fn failure_ordering(&self, instruction: Value) -> Result<Ordering> {
        self.operation(instruction, Opcode::CmpXchg)?.failure_ordering().name().parse()
    }

    /// The threads that an atomic instruction synchronizes with, such as `"singlethread"`. Empty stands for all.
    pub fn sync_scope(&self, instruction: Value) -> Result<String> {
        require(self.ordering(instruction)?.is_some(), "the instruction is not atomic")?;
        let (f, inst) = self.check_instruction(instruction)?;
        Ok(self.string(f.operation(inst).sync_scope()))
    }

    /// Sets [`Module::sync_scope`].
    pub fn set_sync_scope(&mut self, instruction: Value, scope: &str) -> Result<()> {
        self.sync_scope(instruction)?;
        self.edit_operation(instruction, |m, old| Ok(old.with_ordering(old.ordering(), m.sym(scope))))
    }

    /// What an `atomicrmw` does.
    pub fn atomic_op(&self, instruction: Value) -> Result<AtomicOp> {
        Ok(AtomicOp::from_ir(self.operation(instruction, Opcode::AtomicRmw)?.rmw_op()))
    }

    /// Whether a `cmpxchg` may fail though the values are equal.
    pub fn is_weak(&self, instruction: Value) -> Result<bool> {
        Ok(self.operation(instruction, Opcode::CmpXchg)?.marks().contains(ir::Mark::WEAK))
    }

    /// Sets [`Module::is_weak`].
    pub fn set_weak(&mut self, instruction: Value, is_weak: bool) -> Result<()> {
        let mut marks = self.operation(instruction, Opcode::CmpXchg)?.marks();
        marks.set(ir::Mark::WEAK, is_weak);
        self.edit_operation(instruction, |_, old| Ok(old.with_marks(marks)))
    }

    /// The clauses of a `landingpad`.
    pub fn clauses(&self, pad: Value) -> Result<Vec<Clause>> {
        let is_cleanup = self.operation(pad, Opcode::LandingPad)?.marks().contains(ir::Mark::CLEANUP);
        let is_filter = |value: Value| self.ir.constant_type(value.id).is_array();
        let clause = |value| if is_filter(value) { Clause::Filter(value) } else { Clause::Catch(value) };
        Ok(is_cleanup
            .then_some(Clause::Cleanup)
            .into_iter()
            .chain(self.operands(pad)?.into_iter().map(clause))
            .collect())
    }

    /// The alignment in bytes of an access, of an `alloca`, or of a global that states one.
    pub fn alignment(&self, value: impl Into<Value>) -> Result<Option<u64>> {
        let value = value.into();
        if value.id.as_global().is_some() {
            return Ok(self.ir.global(self.check_global(value)?).align.map(ir::Align::bytes));
        }
        let (f, inst) = self.check_instruction(value)?;
        Ok(has_alignment(f.opcode(inst)).then(|| f.operation(inst).align().bytes()))
    }

    /// Sets [`Module::alignment`]. An access to a packed struct's field needs 1.
    pub fn set_alignment(&mut self, value: impl Into<Value>, bytes: u64) -> Result<()> {
        let value = value.into();
        let align = ir::Align::new(bytes).ok_or_else(|| Error::new("an alignment is a power of two, up to 4 GiB"))?;
        if value.id.as_global().is_some() {
            self.object_mut(value)?.align = Some(align);
            return Ok(());
        }
        self.edit_operation(value, |_, old| {
            require(has_alignment(old.opcode), "the instruction has no alignment")?;
            Ok(old.with_align(align).with_marks(old.marks() - ir::Mark::IMPLIED_ALIGN))
        })
    }

    /// Whether a `call` is a tail call.
    pub fn tail_call(&self, call: Value) -> Result<TailCall> {
        Ok(TailCall::from_ir(self.operation(call, Opcode::Call)?.tail()))
    }

    /// Sets [`Module::tail_call`].
    pub fn set_tail_call(&mut self, call: Value, kind: impl Keyword<TailCall>) -> Result<()> {
        let new = self.operation(call, Opcode::Call)?.with_tail(member(kind)?.to_ir());
        self.edit_operation(call, |_, _| Ok(new))
    }

    fn operation(&self, instruction: Value, expected: Opcode) -> Result<ir::Operation> {
        let (f, inst) = self.check_instruction(instruction)?;
        if f.opcode(inst) != expected {
            return Err(Error::new(format_args!("the instruction is not a '{}'", expected.name())));
        }
        Ok(*f.operation(inst))
    }

    pub(super) fn edit_operation(
        &mut self,
        instruction: Value,
        edit: impl FnOnce(&ir::Module, ir::Operation) -> Result<ir::Operation>,
    ) -> Result<()> {
        let (f, inst) = self.check_instruction(instruction)?;
        let (owner, new) = (f.id(), edit(&self.ir, *f.operation(inst))?);
        self.body_mut(owner)?.set_operation(inst, new);
        Ok(())
    }
}

pub(super) fn check_ordering(opcode: Opcode, ordering: impl Keyword<Ordering>) -> Result<AtomicOrdering> {
    let ordering = member(ordering)?;
    let forbidden: &[Ordering] = match opcode {
        Opcode::Load => &[Ordering::Release, Ordering::AcqRel],
        Opcode::Store => &[Ordering::Acquire, Ordering::AcqRel],
        Opcode::AtomicRmw | Opcode::CmpXchg => &[Ordering::Unordered],
        Opcode::Fence => &[Ordering::Unordered, Ordering::Monotonic],
        _ => return Err(Error::new("the instruction cannot be atomic")),
    };
    let known = AtomicOrdering::from_name(ordering.as_str().as_bytes()).filter(|_| !forbidden.contains(&ordering));
    known.ok_or_else(|| Error::new(format_args!("'{ordering}' is not an ordering for a '{}'", opcode.name())))
}

fn has_alignment(opcode: Opcode) -> bool {
    is_access(opcode) || opcode == Opcode::Alloca
}

fn is_access(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg)
}
