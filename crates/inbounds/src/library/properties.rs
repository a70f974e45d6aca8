//! What a global says about itself. Combinations that make no sense are left to the verifier.

use inbounds_ir as ir;

use super::edit::check_name;
use super::error::require;
use super::keywords::member;
use super::{
    ComdatKind, DllStorage, Error, Function, Keyword, Linkage, Module, Result, ThreadLocal, UnnamedAddress, Value,
    Visibility,
};

/// # Properties of globals
impl Module {
    /// Whether a function lacks a body, or a variable an initializer.
    pub fn is_declaration(&self, global: impl Into<Value>) -> Result<bool> {
        Ok(self.global_of(global.into())?.is_declaration())
    }

    /// How a global is linked.
    pub fn linkage(&self, global: impl Into<Value>) -> Result<Linkage> {
        Ok(Linkage::from_ir(self.global_of(global.into())?.linkage))
    }

    /// Gives a global a linkage, such as `"internal"`. New ones are `"external"`.
    pub fn set_linkage(&mut self, global: impl Into<Value>, linkage: impl Keyword<Linkage>) -> Result<()> {
        let linkage = member(linkage)?.to_ir();
        let global = self.global_mut(global.into())?;
        if linkage.is_local() {
            (global.visibility, global.dll_storage) = (ir::Visibility::Default, ir::DllStorage::None);
        }
        if linkage.is_local() != global.linkage.is_local() {
            global.dso_local = linkage.is_local();
        }
        global.linkage = linkage;
        Ok(())
    }

    /// Whether other shared libraries see a global.
    pub fn visibility(&self, global: impl Into<Value>) -> Result<Visibility> {
        Ok(Visibility::from_ir(self.global_of(global.into())?.visibility))
    }

    /// Sets [`Module::visibility`].
    pub fn set_visibility(&mut self, global: impl Into<Value>, visibility: impl Keyword<Visibility>) -> Result<()> {
        let visibility = member(visibility)?.to_ir();
        let global = self.global_mut(global.into())?;
        require(
            !global.linkage.is_local() || visibility == ir::Visibility::Default,
            "a local global has no visibility",
        )?;
        global.visibility = visibility;
        global.dso_local |= inbounds_dialect::reading::is_implicitly_dso_local(global);
        Ok(())
    }

    /// Whether a global is sure to be in the same executable or shared library as its users, who reach it faster then.
    pub fn is_dso_local(&self, global: impl Into<Value>) -> Result<bool> {
        Ok(self.global_of(global.into())?.dso_local)
    }

    /// Sets [`Module::is_dso_local`]. A local or hidden global always is.
    pub fn set_dso_local(&mut self, global: impl Into<Value>, is_dso_local: bool) -> Result<()> {
        let global = self.global_mut(global.into())?;
        global.dso_local = is_dso_local || inbounds_dialect::reading::is_implicitly_dso_local(global);
        Ok(())
    }

    /// Whether a global crosses the border of a DLL.
    pub fn dll_storage(&self, global: impl Into<Value>) -> Result<DllStorage> {
        Ok(DllStorage::from_ir(self.global_of(global.into())?.dll_storage))
    }

    /// Sets [`Module::dll_storage`].
    pub fn set_dll_storage(&mut self, global: impl Into<Value>, storage: impl Keyword<DllStorage>) -> Result<()> {
        self.global_mut(global.into())?.dll_storage = member(storage)?.to_ir();
        Ok(())
    }

    /// Where the address of a global does not matter, so that it may be merged with an equal one.
    pub fn unnamed_address(&self, global: impl Into<Value>) -> Result<UnnamedAddress> {
        Ok(UnnamedAddress::from_ir(self.global_of(global.into())?.unnamed_addr))
    }

    /// Sets [`Module::unnamed_address`].
    pub fn set_unnamed_address(&mut self, global: impl Into<Value>, kind: impl Keyword<UnnamedAddress>) -> Result<()> {
        self.global_mut(global.into())?.unnamed_addr = member(kind)?.to_ir();
        Ok(())
    }

    /// Whether each thread has a copy of a variable.
    pub fn thread_local(&self, variable: Value) -> Result<ThreadLocal> {
        Ok(ThreadLocal::from_ir(self.global_of(variable)?.thread_local))
    }

    /// Sets [`Module::thread_local`]. Code gets its thread's copy from the intrinsic `"threadlocal.address"`.
    pub fn set_thread_local(&mut self, variable: Value, model: impl Keyword<ThreadLocal>) -> Result<()> {
        require(!self.global_of(variable)?.value_type.is_function(), "a function cannot be thread-local")?;
        self.global_mut(variable)?.thread_local = member(model)?.to_ir();
        Ok(())
    }

    /// The section of the object file that a global goes into. Empty leaves that to the code generator.
    pub fn section(&self, global: impl Into<Value>) -> Result<String> {
        Ok(self.string(self.global_of(global.into())?.section))
    }

    /// Sets [`Module::section`].
    pub fn set_section(&mut self, global: impl Into<Value>, section: &str) -> Result<()> {
        self.object_mut(global.into())?.section = self.ir.sym(check_name(section)?);
        Ok(())
    }

    /// The group with which the linker keeps or drops a global.
    pub fn comdat(&self, global: impl Into<Value>) -> Result<Option<(String, ComdatKind)>> {
        let comdat = self.global_of(global.into())?.comdat;
        Ok(comdat.map(|comdat| (self.string(comdat.name), ComdatKind::from_ir(comdat.kind))))
    }

    /// Sets [`Module::comdat`]. All members of a group get the kind.
    pub fn set_comdat(&mut self, global: impl Into<Value>, comdat: Option<(&str, ComdatKind)>) -> Result<()> {
        let Some((name, kind)) = comdat else {
            return self.object_mut(global.into()).map(|global| global.comdat = None);
        };
        require(!name.is_empty(), "a comdat needs a name")?;
        let comdat = ir::Comdat { name: self.ir.sym(check_name(name)?), kind: kind.to_ir() };
        self.object_mut(global.into())?.comdat = Some(comdat);
        for id in self.ir.globals().to_vec() {
            if let Some(own) = self.ir.global_mut(id).comdat.as_mut().filter(|own| own.name == comdat.name) {
                *own = comdat;
            }
        }
        Ok(())
    }

    /// What a variable starts as, what an alias stands for, or the resolver of an ifunc.
    pub fn initializer(&self, global: Value) -> Result<Option<Value>> {
        let global = self.global_of(global)?;
        require(global.as_function().is_none(), "a function has no initializer")?;
        Ok(global.operands().next().map(|value| self.constant_handle(value)))
    }

    /// Sets [`Module::initializer`], to a constant of the same type. `None` makes a variable a declaration.
    pub fn set_initializer(&mut self, global: Value, initializer: Option<Value>) -> Result<()> {
        let constant = initializer.map(|value| self.check_constant(value)).transpose()?;
        let own_type = self.ir.constant_type(self.check_global(global)?.into());
        let global = self.global_mut(global)?;
        match (&mut global.kind, constant) {
            (ir::GlobalKind::Variable(variable), _) if constant.is_none_or(|(ty, _)| ty == global.value_type) => {
                variable.initializer = constant.map(|constant| constant.1);
            }
            (ir::GlobalKind::Alias(target) | ir::GlobalKind::IFunc(target), Some((ty, new))) if ty == own_type => {
                *target = new;
            }
            _ => return Err(Error::new("the initializer does not suit the global's type")),
        }
        Ok(())
    }

    /// Whether a variable is `constant`.
    pub fn is_read_only(&self, variable: Value) -> Result<bool> {
        Ok(self.variable(variable)?.is_constant)
    }

    /// Sets [`Module::is_read_only`].
    pub fn set_read_only(&mut self, variable: Value, is_read_only: bool) -> Result<()> {
        self.variable_mut(variable).map(|variable| variable.is_constant = is_read_only)
    }

    /// Whether something else may write to a variable before the constructors run.
    pub fn is_externally_initialized(&self, variable: Value) -> Result<bool> {
        Ok(self.variable(variable)?.externally_initialized)
    }

    /// Sets [`Module::is_externally_initialized`].
    pub fn set_externally_initialized(&mut self, variable: Value, is_so: bool) -> Result<()> {
        self.variable_mut(variable).map(|variable| variable.externally_initialized = is_so)
    }

    /// The routine that finds a function's landing pads, such as `__gxx_personality_v0`.
    pub fn personality(&self, function: Function) -> Result<Option<Value>> {
        Ok(self.ir.function_info(self.check_function(function)?).personality.map(|it| self.constant_handle(it)))
    }

    /// Sets [`Module::personality`].
    pub fn set_personality(&mut self, function: Function, routine: Option<Function>) -> Result<()> {
        let routine = routine.map(|routine| self.check_function(routine)).transpose()?;
        self.function_mut(function).map(|info| info.personality = routine.map(Into::into))
    }

    /// The name of a function's strategy for garbage collection, or nothing.
    pub fn collector(&self, function: Function) -> Result<String> {
        Ok(self.string(self.ir.function_info(self.check_function(function)?).gc))
    }

    /// Sets [`Module::collector`].
    pub fn set_collector(&mut self, function: Function, name: &str) -> Result<()> {
        self.function_mut(function)?.gc = self.ir.sym(name);
        Ok(())
    }

    fn global_of(&self, global: Value) -> Result<&ir::Global> {
        Ok(self.ir.global(self.check_global(global)?))
    }

    fn global_mut(&mut self, global: Value) -> Result<&mut ir::Global> {
        let id = self.check_global(global)?;
        self.is_edited = true;
        Ok(self.ir.global_mut(id))
    }

    /// A function or a variable.
    pub(super) fn object_mut(&mut self, global: Value) -> Result<&mut ir::Global> {
        let global = self.global_mut(global)?;
        let is_object = matches!(global.kind, ir::GlobalKind::Function(_) | ir::GlobalKind::Variable(_));
        require(is_object, "the global is neither a function nor a variable").map(|()| global)
    }

    pub(super) fn function_mut(&mut self, function: Function) -> Result<&mut ir::FunctionInfo> {
        let id = self.check_function(function)?;
        self.is_edited = true;
        Ok(self.ir.function_info_mut(id))
    }

    fn variable(&self, variable: Value) -> Result<&ir::Variable> {
        self.global_of(variable)?.as_variable().ok_or_else(|| Error::new("the global is not a variable"))
    }

    fn variable_mut(&mut self, variable: Value) -> Result<&mut ir::Variable> {
        self.global_mut(variable)?.as_variable_mut().ok_or_else(|| Error::new("the global is not a variable"))
    }
}
