//! The promises that instructions and functions make: flags and attributes.

use inbounds_ir::{self as ir, Attr, AttrForm, AttrKind, Flags, Opcode, typing};

use super::error::require;
use super::{Error, Function, Module, Result, Value};

/// # Flags and attributes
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

    /// Gives a function an attribute that takes no argument, such as `"nounwind"` or `"alwaysinline"`.
    pub fn add_attribute(&mut self, function: Function, keyword: &str) -> Result<()> {
        self.attribute(function, keyword, AttrKind::applies_to_functions, |sets| &mut sets.function)
    }

    /// The same for its result: `"signext"`. Calls that are built later repeat it.
    pub fn add_result_attribute(&mut self, function: Function, keyword: &str) -> Result<()> {
        self.attribute(function, keyword, AttrKind::applies_to_results, |sets| &mut sets.result)
    }

    /// The same for a parameter, counted from 0: `"noalias"`. Calls that are built later repeat it.
    pub fn add_parameter_attribute(&mut self, function: Function, index: usize, keyword: &str) -> Result<()> {
        let count = self.ir.signature(self.ir.global(self.check_function(function)?).value_type).params.len();
        require(index < count, "the function has no such parameter")?;
        self.attribute(function, keyword, AttrKind::applies_to_params, |sets| sets.param_mut(index))
    }

    fn attribute(
        &mut self,
        function: Function,
        keyword: &str,
        applies: fn(AttrKind) -> bool,
        place: impl FnOnce(&mut ir::AttrListData) -> &mut ir::AttrSet,
    ) -> Result<()> {
        let (id, m) = (self.check_function(function)?, &self.ir);
        let kind = AttrKind::from_name(keyword.as_bytes())
            .filter(|&kind| matches!(kind.form(), AttrForm::Flag) && applies(kind));
        let kind = kind.ok_or_else(|| {
            Error::new(format_args!("'{keyword}' is not an attribute without arguments for this place"))
        })?;
        let attrs = m.edit_attr_list(m.function_info(id).attrs, |sets| {
            let set = place(sets);
            *set = m.with_attrs(*set, [Attr::Flag(kind)]);
        });
        self.ir.function_info_mut(id).attrs = attrs;
        self.is_edited = true;
        Ok(())
    }
}

fn is_access(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg)
}
