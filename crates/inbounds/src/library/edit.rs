//! Adding globals and blocks, and changing what is there. An edit that fails changes nothing.

use inbounds_ir as ir;

use super::error::require;
use super::{Block, Error, Function, Module, Result, Type, Value};

fn check_name(name: &str) -> Result<&[u8]> {
    require(!name.contains('\0'), "a name cannot hold a zero byte").map(|()| name.as_bytes())
}

/// # Editing
impl Module {
    /// Declares a function. Its first block makes it a definition. An intrinsic gets the attributes that LLVM gives it.
    pub fn add_function(&mut self, name: &str, result: Type, params: &[Type], is_variadic: bool) -> Result<Function> {
        let result = self.check_result(result)?;
        let params = params.iter().map(|&param| self.check_sized(param)).collect::<Result<Vec<_>>>()?;
        let ty = self.ir.function_type(result, &params, is_variadic);
        let space = self.ir.layout.program_address_space;
        let mut info = ir::FunctionInfo::default();
        if let Some(spec) = ir::IntrinsicSpec::find(name.as_bytes()) {
            let fits = spec.name_for(&self.ir, ty).is_some_and(|proper| proper == name.as_bytes());
            require(fits, "the intrinsic of this name has another type")?;
            info.attrs = spec.attrs(&self.ir, ty);
        }
        let id = self.add_global(name, ty, space, ir::GlobalKind::Function(info))?;
        Ok(self.function_handle(id))
    }

    /// Defines a global variable that starts as a constant, and returns its address.
    pub fn add_variable(&mut self, name: &str, initializer: Value, is_constant: bool) -> Result<Value> {
        let ty = self.check_sized(self.type_of(initializer)?)?;
        let is_assembly = matches!(self.ir.constant(initializer.id), Some(ir::Constant::InlineAsm(_)));
        require(initializer.id.is_constant() && !is_assembly, "an initializer must be a constant")?;
        let variable = ir::Variable { initializer: Some(initializer.id), is_constant, ..ir::Variable::default() };
        let id = self.add_global(name, ty, self.ir.layout.globals_address_space, ir::GlobalKind::Variable(variable))?;
        Ok(self.constant_handle(id.into()))
    }

    fn add_global(&mut self, name: &str, ty: ir::Type, space: u32, kind: ir::GlobalKind) -> Result<ir::GlobalId> {
        let symbol = self.ir.sym(check_name(name)?);
        if !name.is_empty() && self.ir.lookup(symbol).is_some() {
            return Err(Error::new(format_args!("the name @{name} is taken")));
        }
        self.is_edited = true;
        Ok(self.ir.add_global(ir::Global { address_space: space, ..ir::Global::new(symbol, ty, kind) }))
    }

    /// Gives a function or a variable a linkage, such as `"internal"`. New ones are `"external"`.
    pub fn set_linkage(&mut self, global: impl Into<Value>, linkage: &str) -> Result<()> {
        let value = global.into();
        self.check_value(value)?;
        let id = value.id.as_global().ok_or_else(|| Error::new("only a global has a linkage"))?;
        let linkage = ir::Linkage::from_name(linkage.as_bytes())
            .ok_or_else(|| Error::new(format_args!("unknown linkage '{linkage}'")))?;
        let global = self.ir.global_mut(id);
        if linkage.is_local() {
            (global.visibility, global.dll_storage) = (ir::Visibility::Default, ir::DllStorage::None);
        }
        if linkage.is_local() != global.linkage.is_local() {
            global.dso_local = linkage.is_local();
        }
        global.linkage = linkage;
        self.is_edited = true;
        Ok(())
    }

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
        Ok(Block { function, id })
    }

    /// Names an instruction or a parameter. A name that is taken gets a number when it is written.
    pub fn set_name(&mut self, value: Value, name: &str) -> Result<()> {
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
    /// users, such as a `freeze` of the value, it keeps its operands.
    pub fn replace_uses(&mut self, old: Value, new: Value) -> Result<()> {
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
