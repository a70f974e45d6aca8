//! A module: its globals, their bodies and its named metadata.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::{
    Context, DataLayout, Dialect, Field, Function, FunctionInfo, Global, GlobalId, GlobalKind, Intrinsic, Md, Sym,
    Type, Value, Written,
};

/// Derefs to its [`Context`]. A function pass gets `&Module` and the one body that it may change.
pub struct Module {
    context: Arc<Context>,
    /// Where the module came from, as the `ModuleID` comment shows it.
    pub id: String,
    pub source_filename: Vec<u8>,
    pub triple: String,
    /// Module-level assembly, each line ended by a newline.
    pub inline_asm: Vec<u8>,
    pub named_metadata: Vec<(Sym, Vec<Md>)>,
    /// The metadata kinds beyond the fixed ones, in the order in which they are printed.
    pub custom_metadata_kinds: Vec<Sym>,
    /// Whether the dynamic linker may replace definitions that are not `dso_local`.
    pub semantic_interposition: bool,
    pub distrust: Distrust,
    /// The dialect in which the module will be written.
    pub output_dialect: Dialect,
    /// The dialect that the contents are in. Only readers and writers see any but the latest.
    pub form: Dialect,
    /// Whether there may be constant expressions that the latest release lacks.
    pub has_retired_expressions: bool,
    /// `Some` if the module is from bitcode whose layout later releases have changed.
    pub is_layout_upgraded: Option<bool>,
    /// Whether the layout is only the triple's, in a module from a release that never wrote that down.
    pub has_implied_layout: bool,
    /// Present if the module was read with typed pointers.
    pub written: Option<Arc<Written>>,
    globals: boxcar::Vec<Global>,
    order: Vec<GlobalId>,
    by_name: FxHashMap<Sym, GlobalId>,
    bodies: Vec<Option<Box<Function>>>,
    /// Declarations that passes asked for while the module was shared.
    requested: Mutex<FxHashMap<Sym, GlobalId>>,
}

/// What the user has told the passes not to rely on. It is not written with the module.
#[derive(Clone, Default)]
pub struct Distrust {
    /// `!tbaa`
    pub type_tags: bool,
    pub alias_scopes: bool,
    /// That any function of the C library does what its name says.
    pub library: bool,
    /// The same for some functions.
    pub library_functions: Vec<String>,
}

/// The state of a module at one time, as far as it takes to tell whether anything has been edited since.
#[derive(PartialEq)]
pub struct Revision {
    /// Each global, with the number of edits of its body.
    globals: Vec<(GlobalId, Global, Option<u64>)>,
    named_metadata: Vec<(Sym, Vec<Md>)>,
}

impl std::ops::Deref for Module {
    type Target = Context;

    #[inline]
    fn deref(&self) -> &Context {
        &self.context
    }
}

/// The copy shares the context, so handles mean the same in both.
impl Clone for Module {
    fn clone(&self) -> Module {
        Module { bodies: self.bodies.clone(), ..self.without_bodies() }
    }
}

impl Module {
    /// A copy in which every body counts as lent out.
    pub fn without_bodies(&self) -> Module {
        Module {
            context: self.context.clone(),
            id: self.id.clone(),
            source_filename: self.source_filename.clone(),
            triple: self.triple.clone(),
            inline_asm: self.inline_asm.clone(),
            named_metadata: self.named_metadata.clone(),
            custom_metadata_kinds: self.custom_metadata_kinds.clone(),
            semantic_interposition: self.semantic_interposition,
            distrust: self.distrust.clone(),
            output_dialect: self.output_dialect,
            form: self.form,
            has_retired_expressions: self.has_retired_expressions,
            is_layout_upgraded: self.is_layout_upgraded,
            has_implied_layout: self.has_implied_layout,
            written: self.written.clone(),
            globals: self.globals.clone(),
            order: self.order.clone(),
            by_name: self.by_name.clone(),
            bodies: Vec::new(),
            requested: Mutex::new(self.requested.lock().unwrap_or_else(PoisonError::into_inner).clone()),
        }
    }

    pub fn new(layout: DataLayout) -> Module {
        Module::in_context(Arc::new(Context::new(layout)))
    }

    /// An empty module that shares its context, and so its data layout, with others.
    pub fn in_context(context: Arc<Context>) -> Module {
        Module {
            context,
            id: String::new(),
            source_filename: Vec::new(),
            triple: String::new(),
            inline_asm: Vec::new(),
            named_metadata: Vec::new(),
            custom_metadata_kinds: Vec::new(),
            semantic_interposition: false,
            distrust: Distrust::default(),
            output_dialect: Dialect::LATEST,
            form: Dialect::LATEST,
            has_retired_expressions: false,
            is_layout_upgraded: None,
            has_implied_layout: false,
            written: None,
            globals: boxcar::Vec::new(),
            order: Vec::new(),
            by_name: FxHashMap::default(),
            bodies: Vec::new(),
            requested: Mutex::default(),
        }
    }

    pub fn revision(&self) -> Revision {
        let state = |&id: &GlobalId| (id, self.global(id).clone(), self.body(id).map(Function::edit_count));
        Revision { globals: self.order.iter().map(state).collect(), named_metadata: self.named_metadata.clone() }
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    /// Whether the module will be written with typed pointers. Addresses should then be built from structured
    /// `getelementptr`s where there is a choice: the writer needs casts for offsets in bytes.
    #[inline]
    pub fn keeps_typed_pointers(&self) -> bool {
        self.output_dialect.typed_pointers
    }

    /// The type of a pointer to `pointee`, which says only its address space unless the module is in a typed form.
    #[inline]
    pub fn pointer_to(&self, pointee: Type, address_space: u32) -> Type {
        if self.form.typed_pointers { self.typed_pointer(pointee, address_space) } else { Type::ptr(address_space) }
    }

    /// The layout as a writer states it.
    pub fn stated_layout(&self) -> &str {
        if self.has_implied_layout && self.form.typed_pointers { "" } else { &self.layout.text }
    }

    /// The comdat that a global is kept or dropped with. An alias is in that of the object which it points into.
    pub fn comdat_of(&self, mut id: GlobalId) -> Option<crate::Comdat> {
        while let GlobalKind::Alias(mut target) = self.global(id).kind {
            while let Some(expr) = self.as_expr(target) {
                target = expr.operands[0];
            }
            id = target.as_global()?;
        }
        self.global(id).comdat
    }

    /// All globals in the module's order. The printer groups them by kind.
    pub fn globals(&self) -> &[GlobalId] {
        &self.order
    }

    /// The functions that have a body.
    pub fn definitions(&self) -> impl Iterator<Item = GlobalId> {
        self.order.iter().copied().filter(|&id| self.global(id).as_function().is_some_and(|info| info.is_defined))
    }

    /// The size of a dense table indexed by [`GlobalId`].
    pub fn global_capacity(&self) -> usize {
        self.globals.count()
    }

    #[inline]
    pub fn global(&self, id: GlobalId) -> &Global {
        &self.globals[id.index()]
    }

    pub fn global_mut(&mut self, id: GlobalId) -> &mut Global {
        self.globals.get_mut(id.index()).expect("a global of this module")
    }

    /// For a global that is known to be a function.
    #[inline]
    pub fn function_info(&self, id: GlobalId) -> &FunctionInfo {
        self.global(id).as_function().expect("a function")
    }

    pub fn function_info_mut(&mut self, id: GlobalId) -> &mut FunctionInfo {
        self.global_mut(id).as_function_mut().expect("a function")
    }

    pub fn name(&self, id: GlobalId) -> &[u8] {
        self.text(self.global(id).name)
    }

    pub fn lookup(&self, name: Sym) -> Option<GlobalId> {
        self.by_name.get(&name).copied()
    }

    fn push_global(&self, mut global: Global) -> GlobalId {
        let name = self.text(global.name);
        if let Some(info) = global.as_function_mut() {
            info.intrinsic = Intrinsic::from_name(name);
        }
        GlobalId::from_index(self.globals.push(global))
    }

    /// Appends a global whose name is empty or not yet taken. Ids count up from 0.
    pub fn add_global(&mut self, global: Global) -> GlobalId {
        let id = self.push_global(global);
        self.enlist(id);
        id
    }

    fn enlist(&mut self, id: GlobalId) {
        let name = self.global(id).name;
        if !name.is_empty() {
            self.by_name.insert(name, id);
        }
        self.order.push(id);
    }

    /// The global called `name`, which `make` declares if there is none. Any thread may ask; the new global joins the
    /// module's order at [`Module::adopt_requested`].
    pub fn request_global(&self, name: Sym, make: impl FnOnce() -> Global) -> GlobalId {
        self.lookup(name).unwrap_or_else(|| {
            let mut requested = self.requested.lock().unwrap_or_else(PoisonError::into_inner);
            *requested.entry(name).or_insert_with(|| self.push_global(make()))
        })
    }

    /// Appends the requested globals by name, so that the result does not depend on which thread asked first.
    pub fn adopt_requested(&mut self) {
        let requested = std::mem::take(self.requested.get_mut().unwrap_or_else(PoisonError::into_inner));
        let mut ids: Vec<GlobalId> = requested.into_values().collect();
        ids.sort_by_key(|&id| self.name(id));
        ids.into_iter().for_each(|id| self.enlist(id));
    }

    /// Gives a global a name that is empty or not yet taken.
    pub fn rename(&mut self, id: GlobalId, name: Sym) {
        let intrinsic = Intrinsic::from_name(self.text(name));
        let old = std::mem::replace(&mut self.global_mut(id).name, name);
        self.by_name.remove(&old);
        if !name.is_empty() {
            self.by_name.insert(name, id);
        }
        if let Some(info) = self.global_mut(id).as_function_mut() {
            info.intrinsic = intrinsic;
        }
    }

    /// Puts the globals in the order of `key`, keeping that of equal keys.
    pub fn sort_globals_by_key<K: Ord>(&mut self, mut key: impl FnMut(GlobalId) -> K) {
        self.order.sort_by_key(|&id| key(id));
    }

    /// Erases the globals that `keep` rejects. Only metadata and each other may still refer to them.
    pub fn retain_globals(&mut self, mut keep: impl FnMut(GlobalId) -> bool) {
        let (kept, erased) = self.order.iter().partition(|&&id| keep(id));
        self.order = kept;
        for id in erased {
            self.take_body(id);
            self.rename(id, Sym::EMPTY);
            self.global_mut(id).kind = GlobalKind::Erased;
        }
    }

    /// `None` for a declaration, and while a pass has taken the body.
    #[inline]
    pub fn body(&self, id: GlobalId) -> Option<&Function> {
        self.bodies.get(id.index())?.as_deref()
    }

    pub fn body_mut(&mut self, id: GlobalId) -> Option<&mut Function> {
        self.bodies.get_mut(id.index())?.as_deref_mut()
    }

    /// Lends a body out, so that it can change while the module is shared. The function stays defined.
    pub fn take_body(&mut self, id: GlobalId) -> Option<Box<Function>> {
        self.bodies.get_mut(id.index())?.take()
    }

    /// Makes `body` the definition of the function whose id it holds.
    pub fn set_body(&mut self, body: Box<Function>) {
        let id = body.id();
        self.function_info_mut(id).is_defined = true;
        if self.bodies.len() <= id.index() {
            self.bodies.resize_with(id.index() + 1, || None);
        }
        self.bodies[id.index()] = Some(body);
    }

    /// The type of a value that belongs to no function.
    #[inline]
    pub fn constant_type(&self, value: Value) -> Type {
        if let Some((ty, _)) = value.decode_small_int() {
            ty
        } else if let Some(id) = value.as_global() {
            let global = self.global(id);
            self.pointer_to(global.value_type, global.address_space)
        } else {
            self.stored_entry(value).map_or(Type::METADATA, |entry| entry.0)
        }
    }

    /// Whether another definition, with another meaning, may take this one's place.
    pub fn is_interposable(&self, id: GlobalId) -> bool {
        let global = self.global(id);
        global.linkage.is_interposable()
            || (self.semantic_interposition && !global.dso_local && !global.linkage.is_local())
    }

    /// Whether this very definition is the one that runs. An `odr` one may be a differently optimized copy.
    pub fn has_exact_definition(&self, id: GlobalId) -> bool {
        use crate::Linkage::*;
        let global = self.global(id);
        !global.is_declaration() && matches!(global.linkage, External | Internal | Private) && !self.is_interposable(id)
    }

    /// The value that a variable starts with, if nothing outside the module can change that.
    pub fn definitive_initializer(&self, id: GlobalId) -> Option<Value> {
        let global = self.global(id);
        let variable = global.as_variable()?;
        let is_open = variable.externally_initialized || global.linkage == crate::Linkage::Appending;
        variable.initializer.filter(|_| !is_open && !self.is_interposable(id))
    }

    pub fn named_nodes(&self, name: &str) -> &[Md] {
        self.named_metadata.iter().find(|entry| self.text(entry.0) == name.as_bytes()).map_or(&[], |entry| &entry.1)
    }

    /// The value of an entry of `!llvm.module.flags`.
    pub fn flag(&self, key: &str) -> Option<Field> {
        self.named_nodes("llvm.module.flags").iter().find_map(|&node| match *self.node(node).fields {
            [_, Field::Str(name), value] if self.text(name) == key.as_bytes() => Some(value),
            _ => None,
        })
    }
}
