//! Adding blocks, and changing what is there. An edit that fails changes nothing.

use inbounds_ir as ir;

use super::error::require;
use super::{Block, Error, Function, Module, Result, Type, Value};

pub(super) fn check_name(name: &str) -> Result<&[u8]> {
    require(!name.contains('\0'), "a name cannot hold a zero byte").map(|()| name.as_bytes())
}

/// # Editing
impl Module {
    /// Adds an empty block at the end of a function. The name may be empty.
    pub fn add_block(&mut self, function: Function, name: &str) -> Result<Block> {
        let (owner, name) = (self.check_function(function)?, check_name(name)?);
        if self.ir.body(owner).is_none() {
            let params = &self.ir.signature(self.ir.global(owner).value_type).params;
            self.ir.set_body(Box::new(ir::Function::new(owner, params)));
        }
        let f = self.body_mut(owner)?;
        let id = f.add_block(None);
        f.set_name(id.into(), name);
        Ok(self.block_handle(owner, id))
    }

    /// Puts a block above another of its function, or at the end. The first block is the entry.
    pub fn move_block(&mut self, block: Block, before: Option<Block>) -> Result<()> {
        let owner = self.check_block(block)?.id();
        before.map_or(Ok(()), |before| self.check_own_block(owner, before))?;
        if before != Some(block) {
            self.body_mut(owner)?.place_block(block.id, before.map(|before| before.id));
        }
        Ok(())
    }

    /// Moves an instruction and all below it into a new block, which the old one then jumps to.
    pub fn split_block(&mut self, at: Value, name: &str) -> Result<Block> {
        let ((f, inst), name) = (self.check_instruction(at)?, check_name(name)?);
        let (owner, head) = (f.id(), f.block_of(inst));
        require(f.opcode(inst) != ir::Opcode::Phi && !f.opcode(inst).is_eh_pad(), "a phi or a pad stays in its block")?;
        require(self.terminator(self.block_handle(owner, head))?.is_some(), "the block has no terminator yet")?;
        let f = self.body_mut(owner)?;
        let tail = f.split_off_tail(inst);
        f.append_jump(head, tail);
        f.set_name(tail.into(), name);
        Ok(self.block_handle(owner, tail))
    }

    /// Names a block.
    pub fn set_block_name(&mut self, block: Block, name: &str) -> Result<()> {
        let (owner, name) = (self.check_block(block)?.id(), check_name(name)?);
        self.body_mut(owner)?.set_name(block.id.into(), name);
        Ok(())
    }

    /// Replaces an operand, counted as in [`Module::operands`], by a value of the same type.
    pub fn set_operand(&mut self, instruction: Value, index: usize, value: Value) -> Result<()> {
        let (f, inst) = self.check_instruction(instruction)?;
        let mut places = f.operands(inst).iter().enumerate().filter(|entry| entry.1.as_block().is_none());
        let (place, &old) = places.nth(index).ok_or_else(|| Error::new("the instruction has no such operand"))?;
        let (owner, (ty, new)) = (f.id(), self.check_argument(f.id(), value)?);
        require(ty == f.type_of(&self.ir, old), "the two types differ")?;
        let is_part_of_the_form = match f.opcode(inst) {
            ir::Opcode::Switch | ir::Opcode::ExtractValue => index > 0,
            ir::Opcode::InsertValue | ir::Opcode::ShuffleVector => index > 1,
            opcode => opcode == ir::Opcode::LandingPad,
        };
        require(!is_part_of_the_form, "cases, clauses, masks and the indices of members cannot be replaced")?;
        if f.opcode(inst) == ir::Opcode::Gep {
            let mut operands: Vec<_> = f.operands(inst).iter().map(|&it| (f.type_of(&self.ir, it), it)).collect();
            operands[place].1 = new;
            self.address_operation(self.type_handle(f.operation(inst).element_type()), &operands)?;
        }
        self.body_mut(owner)?.set_operand(inst, place, new);
        Ok(())
    }

    /// Leads an edge, counted as in [`Module::successors`], to another block. The phis of both are the caller's to mend.
    pub fn set_successor(&mut self, block: Block, index: usize, target: Block) -> Result<()> {
        let terminator = self.terminator(block)?.ok_or_else(|| Error::new("the block has no terminator yet"))?;
        let (f, inst) = self.check_instruction(terminator)?;
        let mut places = f.operands(inst).iter().enumerate().filter(|entry| entry.1.as_block().is_some());
        let (place, _) = places.nth(index).ok_or_else(|| Error::new("the block has no such edge"))?;
        let owner = f.id();
        self.check_own_block(owner, target)?;
        self.body_mut(owner)?.set_operand(inst, place, target.id);
        Ok(())
    }

    /// Adds a case to a `switch`.
    pub fn add_case(&mut self, switch: Value, case: Value, target: Block) -> Result<()> {
        let ((f, inst), (ty, case)) = (self.check_instruction(switch)?, self.check_constant(case)?);
        require(f.opcode(inst) == ir::Opcode::Switch, "the instruction is not a switch")?;
        let fits = ty == f.type_of(&self.ir, f.tested_value(inst)) && self.ir.as_int(case).is_some();
        require(fits, "a case must be a constant of the value's type")?;
        require(f.cases(inst).all(|other| other.0 != case), "two cases are equal")?;
        let owner = f.id();
        self.check_own_block(owner, target)?;
        self.body_mut(owner)?.push_operands(inst, &[case, target.id.into()]);
        Ok(())
    }

    fn check_own_block(&self, function: ir::GlobalId, block: Block) -> Result<()> {
        require(self.check_block(block)?.id() == function, "the block belongs to another function")
    }

    /// Names an instruction, a parameter or a global. A local name that is taken gets a number when it is written.
    pub fn set_name(&mut self, value: impl Into<Value>, name: &str) -> Result<()> {
        let value = value.into();
        if value.id.as_global().is_some() {
            return self.rename(value, name);
        }
        let (owner, name) = (self.owner_of(value)?, check_name(name)?);
        require(self.type_of(value)? != Type::VOID, "an instruction without a result has no name")?;
        self.body_mut(owner)?.set_name(value.id, name);
        Ok(())
    }

    /// Tells a phi its value on the edge from a block.
    pub fn add_incoming(&mut self, phi: Value, value: Value, from: Block) -> Result<()> {
        let (f, inst) = self.check_phi(phi)?;
        let (owner, (ty, value)) = (f.id(), self.check_operand(f.id(), value)?);
        require(self.check_block(from)?.id() == owner, "the block belongs to another function")?;
        require(ty == f.result_type(inst), "the value does not have the type of the phi")?;
        self.body_mut(owner)?.add_incoming(inst, value, from.id);
        Ok(())
    }

    /// Takes one edge from a block out of each phi of `block`, for when that edge has gone.
    pub fn remove_incoming(&mut self, block: Block, from: Block) -> Result<()> {
        let f = self.check_block(block)?;
        require(self.check_block(from)?.id() == f.id(), "the block belongs to another function")?;
        require(f.phis(block.id).all(|phi| f.incoming_index(phi, from.id).is_some()), "a phi has no such edge")?;
        let owner = f.id();
        self.body_mut(owner)?.remove_incoming(block.id, from.id);
        Ok(())
    }

    /// Makes every user of an instruction or a parameter use `new`, which has the same type. If `new` is one of those
    /// users, such as a `freeze` of the value, it keeps its operands. A global can be replaced by another global.
    pub fn replace_uses(&mut self, old: Value, new: Value) -> Result<()> {
        if old.id.as_global().is_some() {
            return self.replace_global(old, new);
        }
        let owner = self.owner_of(old)?;
        require(self.check_operand(owner, old)?.0 == self.check_operand(owner, new)?.0, "the two types differ")?;
        if old != new {
            self.body_mut(owner)?.replace_uses_if(old.id, new.id, |_, entry| new.id != entry.user);
        }
        Ok(())
    }

    /// Erases an instruction that nothing else uses.
    pub fn erase(&mut self, instruction: Value) -> Result<()> {
        let (f, inst) = self.check_instruction(instruction)?;
        require(f.users(inst).all(|user| user == inst), "the instruction is still used")?;
        let owner = f.id();
        self.body_mut(owner)?.erase(inst);
        Ok(())
    }

    fn owner_of(&self, value: Value) -> Result<ir::GlobalId> {
        self.check_value(value)?.map(|f| f.id()).ok_or_else(|| Error::new("the value is a constant or a global"))
    }
}
