//! Adding and finding globals.

use inbounds_ir as ir;

use super::edit::check_name;
use super::error::require;
use super::{Error, Function, Module, Result, Type, Value};

/// What a global is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum GlobalKind {
    /// A function.
    Function(Function),
    /// A variable.
    Variable,
    /// Another name for a global, or for a place within one.
    Alias,
    /// A function whose address another function chooses when the program is loaded.
    IFunc,
}

/// # Globals
///
/// A global is a [`Value`]: its address.
impl Module {
    /// Declares a function. Its first block makes it a definition. An intrinsic gets the attributes that LLVM gives it.
    pub fn add_function(&mut self, name: &str, result: Type, params: &[Type], is_variadic: bool) -> Result<Function> {
        let ty = self.check_type(self.function_type(result, params, is_variadic)?)?;
        let mut info = ir::FunctionInfo::default();
        if let Some(spec) = ir::IntrinsicSpec::find(name.as_bytes()) {
            let fits = spec.name_for(&self.ir, ty).is_some_and(|proper| proper == name.as_bytes());
            require(fits, "the intrinsic of this name has another type")?;
            info.attrs = spec.attrs(&self.ir, ty);
        }
        let id = self.add_global(name, ty, self.ir.layout.program_address_space, ir::GlobalKind::Function(info))?;
        Ok(self.function_handle(id))
    }

    /// The intrinsic such as `"ctpop"` or `"llvm.memcpy"` that has these types. It is declared if need be, with the
    /// types in its name. One of a target, such as `"llvm.x86.sse2.pause"`, is named in full.
    pub fn intrinsic(&mut self, name: &str, result: Type, params: &[Type]) -> Result<Function> {
        let mut name = format!("llvm.{}", name.strip_prefix("llvm.").unwrap_or(name));
        let spec = ir::IntrinsicSpec::find(name.as_bytes());
        let is_variadic = spec.is_some_and(|spec| spec.is_variadic());
        let params = spec.and_then(|spec| params.get(..spec.param_count())).filter(|_| is_variadic).unwrap_or(params);
        let ty = self.function_type(result, params, is_variadic)?;
        if !ir::is_target_intrinsic(name.as_bytes()) {
            let spec = spec.ok_or_else(|| Error::new(format_args!("'{name}' is not an intrinsic")))?;
            let unfit = || Error::new(format_args!("the intrinsic '{name}' does not have these types"));
            let proper = spec.name_for(&self.ir, self.check_type(ty)?).ok_or_else(unfit)?;
            let proper = String::from_utf8_lossy(&proper).into_owned();
            // `find` overlooks what follows the name of an overloaded one, which may be a misspelling.
            if name != proper && name != format!("llvm.{}", spec.stem) {
                return Err(unfit());
            }
            name = proper;
        }
        match self.function(&name) {
            Some(function) if self.stated_type(function)? == ty => Ok(function),
            _ => self.add_function(&name, result, params, is_variadic),
        }
    }

    /// Defines a global variable that starts as a constant, and returns its address.
    pub fn add_variable(&mut self, name: &str, initializer: Value, is_constant: bool) -> Result<Value> {
        let ty = self.check_sized(self.type_of(initializer)?)?;
        let initializer = Some(self.check_constant(initializer)?.1);
        self.add_variable_of(name, ty, ir::Variable { initializer, is_constant, ..ir::Variable::default() })
    }

    /// Declares a variable that is defined elsewhere, such as `stderr`, or by [`Module::set_initializer`].
    pub fn declare_variable(&mut self, name: &str, ty: Type) -> Result<Value> {
        self.declare_variable_in(name, ty, self.ir.layout.globals_address_space)
    }

    /// The same in another address space.
    pub fn declare_variable_in(&mut self, name: &str, ty: Type, address_space: u32) -> Result<Value> {
        self.pointer_type(address_space)?;
        let ty = if self.check_type(ty)?.is_struct() { self.check_type(ty)? } else { self.check_sized(ty)? };
        let id = self.add_global(name, ty, address_space, ir::GlobalKind::Variable(ir::Variable::default()))?;
        Ok(self.constant_handle(id.into()))
    }

    /// Defines a private constant that holds these bytes and a zero, as a string literal of C does.
    pub fn add_string(&mut self, text: impl AsRef<[u8]>) -> Result<Value> {
        let string = self.add_variable("", self.const_bytes(&[text.as_ref(), &[0]].concat()), true)?;
        self.set_linkage(string, super::Linkage::Private)?;
        self.set_unnamed_address(string, super::UnnamedAddress::Global)?;
        self.set_alignment(string, 1).map(|()| string)
    }

    /// Defines another name for a global, or for a constant address within one. `ty` is what it is seen as.
    pub fn add_alias(&mut self, name: &str, ty: Type, target: impl Into<Value>) -> Result<Value> {
        self.add_indirection(name, ty, target.into(), ir::GlobalKind::Alias)
    }

    /// Defines a function of this type, whose address `resolver` returns when the program is loaded.
    pub fn add_ifunc(&mut self, name: &str, ty: Type, resolver: Function) -> Result<Value> {
        require(self.check_type(ty)?.is_function(), "an ifunc needs a function type")?;
        self.add_indirection(name, ty, resolver.into(), ir::GlobalKind::IFunc)
    }

    /// Has a function without parameters run before `main`. Lower priorities run first, and 65535 is the usual one.
    pub fn add_constructor(&mut self, function: Function, priority: u16) -> Result<()> {
        self.add_prioritized("llvm.global_ctors", function, priority)
    }

    /// Has a function without parameters run at exit, or when a JIT frees the module. Higher priorities run first.
    pub fn add_destructor(&mut self, function: Function, priority: u16) -> Result<()> {
        self.add_prioritized("llvm.global_dtors", function, priority)
    }

    /// Keeps a global from being removed as unused, by passes and by the linker.
    pub fn mark_used(&mut self, global: impl Into<Value>) -> Result<()> {
        let id = self.check_global(global.into())?;
        require(!self.ir.name(id).is_empty(), "a global that is marked as used needs a name")?;
        let list = self.append_to("llvm.used", id.into())?;
        self.ir.global_mut(list).section = self.ir.sym("llvm.metadata");
        Ok(())
    }

    /// All functions, variables, aliases and ifuncs.
    pub fn globals(&self) -> Vec<Value> {
        self.ir.globals().iter().map(|&id| self.constant_handle(id.into())).collect()
    }

    /// The global of this name, which is given without its `@`.
    pub fn global(&self, name: &str) -> Option<Value> {
        Some(self.constant_handle(self.ir.lookup(self.ir.sym(name))?.into()))
    }

    /// What kind of global a value is, if it is one.
    pub fn global_kind(&self, value: Value) -> Result<Option<GlobalKind>> {
        self.check_value(value)?;
        Ok(value.id.as_global().map(|id| match self.ir.global(id).kind {
            ir::GlobalKind::Function(_) => GlobalKind::Function(self.function_handle(id)),
            ir::GlobalKind::Alias(_) => GlobalKind::Alias,
            ir::GlobalKind::IFunc(_) => GlobalKind::IFunc,
            ir::GlobalKind::Variable(_) | ir::GlobalKind::Erased => GlobalKind::Variable,
        }))
    }

    pub(super) fn rename(&mut self, global: Value, name: &str) -> Result<()> {
        let id = self.check_global(global)?;
        if self.ir.name(id) != name.as_bytes() {
            self.ir.rename(id, self.free_name(name)?);
            self.is_edited = true;
        }
        Ok(())
    }

    pub(super) fn replace_global(&mut self, old: Value, new: Value) -> Result<()> {
        require(self.type_of(old)? == self.type_of(new)?, "the two types differ")?;
        let (old, new) = (self.check_global(old)?, self.check_global(new)?);
        require(!self.has_addressed_blocks(old), "the address of one of the function's blocks is taken")?;
        let m = &mut self.ir;
        let mut remap = inbounds_link::Remap::new(|id| Some(if id == old { new } else { id }));
        for id in m.globals().to_vec() {
            let mut global = m.global(id).clone();
            // An alias that replaces its target keeps that.
            if id != new || global.as_variable().is_some() {
                global.operands_mut().for_each(|operand| *operand = remap.operand(m, *operand));
            }
            *m.global_mut(id) = global;
            if let Some(mut f) = m.take_body(id) {
                remap.body(m, &mut f);
                m.set_body(f);
            }
        }
        self.is_edited = true;
        Ok(())
    }

    fn add_prioritized(&mut self, list: &str, function: Function, priority: u16) -> Result<()> {
        let (function, m) = (self.check_function(function)?.into(), &self.ir);
        let ty = m.struct_type(&[ir::Type::I32, m.constant_type(function), ir::Type::PTR], false);
        let entry = m.aggregate(ty, &[m.int(ir::Type::I32, priority.into()), function, m.zero(ir::Type::PTR)]);
        self.append_to(list, entry).map(drop)
    }

    fn append_to(&mut self, name: &str, entry: ir::Value) -> Result<ir::GlobalId> {
        let m = &self.ir;
        let element = m.constant_type(entry);
        let existing = m.lookup(m.sym(name));
        let mut members = Vec::new();
        if let Some(list) = existing.map(|id| m.global(id)) {
            let variable = list.as_variable().filter(|_| m.member_type(list.value_type, 0) == Some(element));
            let old = variable.ok_or_else(|| Error::new(format_args!("@{name} has another type")))?.initializer;
            members.extend((0..).map_while(|index| m.member(old?, index)));
        }
        members.push(entry);
        let ty = m.array_type(element, members.len() as u64);
        let variable = ir::Variable { initializer: Some(m.aggregate(ty, &members)), ..ir::Variable::default() };
        let id = match existing {
            Some(id) => id,
            None => self.add_global(name, ty, 0, ir::GlobalKind::Variable(ir::Variable::default()))?,
        };
        let list = self.ir.global_mut(id);
        (list.value_type, list.linkage, list.kind) = (ty, ir::Linkage::Appending, ir::GlobalKind::Variable(variable));
        self.is_edited = true;
        Ok(id)
    }

    fn add_indirection(
        &mut self,
        name: &str,
        ty: Type,
        target: Value,
        kind: fn(ir::Value) -> ir::GlobalKind,
    ) -> Result<Value> {
        let (pointer, target) = self.check_constant(target)?;
        let space = pointer.address_space().ok_or_else(|| Error::new("the target must be a pointer"))?;
        let ty = if self.check_type(ty)?.is_function() { self.check_type(ty)? } else { self.check_sized(ty)? };
        let id = self.add_global(name, ty, space, kind(target))?;
        Ok(self.constant_handle(id.into()))
    }

    fn add_variable_of(&mut self, name: &str, ty: ir::Type, variable: ir::Variable) -> Result<Value> {
        let id = self.add_global(name, ty, self.ir.layout.globals_address_space, ir::GlobalKind::Variable(variable))?;
        Ok(self.constant_handle(id.into()))
    }

    fn free_name(&self, name: &str) -> Result<ir::Sym> {
        let symbol = self.ir.sym(check_name(name)?);
        if !name.is_empty() && self.ir.lookup(symbol).is_some() {
            return Err(Error::new(format_args!("the name @{name} is taken")));
        }
        Ok(symbol)
    }

    fn add_global(&mut self, name: &str, ty: ir::Type, space: u32, kind: ir::GlobalKind) -> Result<ir::GlobalId> {
        let symbol = self.free_name(name)?;
        self.is_edited = true;
        Ok(self.ir.add_global(ir::Global { address_space: space, ..ir::Global::new(symbol, ty, kind) }))
    }
}
