//! Functions, variables, aliases and ifuncs, as the module declares them.

use crate::opcode::keywords;
use crate::{Align, AttrList, AttrSet, Intrinsic, Md, Sym, Type, Value};

keywords! {
    Linkage {
        External = "external", ExternWeak = "extern_weak", AvailableExternally = "available_externally",
        LinkOnce = "linkonce", LinkOnceOdr = "linkonce_odr", Weak = "weak", WeakOdr = "weak_odr", Common = "common",
        Appending = "appending", Internal = "internal", Private = "private",
    }
}

impl Linkage {
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Internal | Linkage::Private)
    }

    /// Whether the definition may be dropped once nothing in the module uses it.
    pub fn is_discardable(self) -> bool {
        self.is_local() || matches!(self, Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::AvailableExternally)
    }

    /// Whether the linker may choose a definition with another meaning.
    pub fn is_interposable(self) -> bool {
        matches!(self, Linkage::LinkOnce | Linkage::Weak | Linkage::Common | Linkage::ExternWeak)
    }
}

keywords! {
    Visibility { Default = "default", Hidden = "hidden", Protected = "protected", }
}

keywords! {
    DllStorage { None = "", Import = "dllimport", Export = "dllexport", }
}

keywords! {
    ThreadLocal {
        No = "", GeneralDynamic = "generaldynamic", LocalDynamic = "localdynamic", InitialExec = "initialexec",
        LocalExec = "localexec",
    }
}

keywords! {
    UnnamedAddr { No = "", Local = "local_unnamed_addr", Global = "unnamed_addr", }
}

keywords! {
    ComdatKind {
        Any = "any", ExactMatch = "exactmatch", Largest = "largest", NoDeduplicate = "nodeduplicate",
        SameSize = "samesize",
    }
}

/// Globals with equal comdats are kept or dropped together.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Comdat {
    pub name: Sym,
    pub kind: ComdatKind,
}

#[derive(Clone, PartialEq, Debug)]
pub struct Global {
    /// Empty for a global that is only numbered. Once added, it changes through [`crate::Module::rename`].
    pub name: Sym,
    pub kind: GlobalKind,
    /// The type of the variable, or the function type.
    pub value_type: Type,
    pub address_space: u32,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub dll_storage: DllStorage,
    pub thread_local: ThreadLocal,
    pub unnamed_addr: UnnamedAddr,
    pub dso_local: bool,
    pub align: Option<Align>,
    pub section: Sym,
    pub partition: Sym,
    pub comdat: Option<Comdat>,
    pub metadata: Vec<(Sym, Md)>,
}

#[derive(Clone, PartialEq, Debug)]
pub enum GlobalKind {
    Variable(Variable),
    Function(FunctionInfo),
    Alias(Value),
    IFunc(Value),
    /// Removed from the module. Metadata may still mention it, and then reads as null.
    Erased,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Sanitizer: u8 {
        const NO_ADDRESS = 1;
        const NO_HWADDRESS = 2;
        const MEMTAG = 4;
        const ADDRESS_DYNINIT = 8;
    }
}

#[derive(Clone, PartialEq, Debug, Default)]
pub struct Variable {
    pub initializer: Option<Value>,
    pub is_constant: bool,
    pub externally_initialized: bool,
    pub code_model: Sym,
    pub sanitizer: Sanitizer,
    pub attrs: AttrSet,
}

#[derive(Clone, PartialEq, Debug, Default)]
pub struct FunctionInfo {
    pub attrs: AttrList,
    /// The number of the calling convention; 0 is C's.
    pub convention: u16,
    pub gc: Sym,
    pub prefix: Option<Value>,
    pub prologue: Option<Value>,
    pub personality: Option<Value>,
    /// Kept by the module: true even while a pass has borrowed the body.
    pub is_defined: bool,
    /// Kept by the module, from the name.
    pub intrinsic: Option<Intrinsic>,
}

impl Global {
    pub fn new(name: Sym, value_type: Type, kind: GlobalKind) -> Global {
        Global {
            name,
            kind,
            value_type,
            address_space: 0,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dll_storage: DllStorage::None,
            thread_local: ThreadLocal::No,
            unnamed_addr: UnnamedAddr::No,
            dso_local: false,
            align: None,
            section: Sym::EMPTY,
            partition: Sym::EMPTY,
            comdat: None,
            metadata: Vec::new(),
        }
    }

    #[inline]
    pub fn as_function(&self) -> Option<&FunctionInfo> {
        if let GlobalKind::Function(info) = &self.kind { Some(info) } else { None }
    }

    pub fn as_function_mut(&mut self) -> Option<&mut FunctionInfo> {
        if let GlobalKind::Function(info) = &mut self.kind { Some(info) } else { None }
    }

    #[inline]
    pub fn as_variable(&self) -> Option<&Variable> {
        if let GlobalKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    pub fn as_variable_mut(&mut self) -> Option<&mut Variable> {
        if let GlobalKind::Variable(variable) = &mut self.kind { Some(variable) } else { None }
    }

    pub fn is_erased(&self) -> bool {
        matches!(self.kind, GlobalKind::Erased)
    }

    pub fn is_declaration(&self) -> bool {
        match &self.kind {
            GlobalKind::Variable(variable) => variable.initializer.is_none(),
            GlobalKind::Function(info) => !info.is_defined,
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => false,
            GlobalKind::Erased => true,
        }
    }

    pub fn attachment(&self, kind: Sym) -> Option<Md> {
        self.metadata.iter().find(|entry| entry.0 == kind).map(|entry| entry.1)
    }

    /// The places of [`Global::operands`].
    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let operands = match &mut self.kind {
            GlobalKind::Variable(variable) => [variable.initializer.as_mut(), None, None],
            GlobalKind::Function(info) => [info.prefix.as_mut(), info.prologue.as_mut(), info.personality.as_mut()],
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => [Some(target), None, None],
            GlobalKind::Erased => [None, None, None],
        };
        operands.into_iter().flatten()
    }

    /// The constants that the global refers to outside a function's body.
    pub fn operands(&self) -> impl Iterator<Item = Value> {
        let operands = match &self.kind {
            GlobalKind::Variable(variable) => [variable.initializer, None, None],
            GlobalKind::Function(info) => [info.prefix, info.prologue, info.personality],
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => [Some(*target), None, None],
            GlobalKind::Erased => [None; 3],
        };
        operands.into_iter().flatten()
    }
}
