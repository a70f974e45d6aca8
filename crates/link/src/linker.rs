//! Adding one module after another to the result.

use std::sync::Arc;

use inbounds_ir::{
    ComdatKind, Context, Global, GlobalId, GlobalKind, HandleMap, HandleSet, Linkage, Module, Sym, Type, TypeKind,
    Value,
};
use inbounds_target::Triple;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::extract::make_declaration;
use crate::internalize::{internalize, listed_globals};
use crate::metadata::NamedMetadata;
use crate::remap::{Remap, for_each_reference};
use crate::resolve::{Candidate, Winner, choose_comdat, choose_symbol, is_undefined, reconcile};

/// How one input is linked.
#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Take only the definitions that the result declares so far, and what those need.
    pub only_needed: bool,
    /// Its definitions replace those that are there.
    pub overrides: bool,
    /// Give what is taken from it internal linkage.
    pub internalizes: bool,
}

/// A module, which knows the file that each of its globals came from.
pub struct Input {
    pub module: Module,
    origins: HandleMap<GlobalId, Arc<str>>,
}

impl From<Module> for Input {
    fn from(module: Module) -> Input {
        Input { origins: module.global_map(module.id.as_str().into()), module }
    }
}

struct KeptComdat {
    kind: ComdatKind,
    members: Vec<GlobalId>,
}

pub struct Linker {
    m: Module,
    origins: HandleMap<GlobalId, Arc<str>>,
    comdats: FxHashMap<Sym, KeptComdat>,
    /// The members of each array with appending linkage. It is made once, at the end.
    appended: FxHashMap<GlobalId, Vec<Value>>,
    metadata: NamedMetadata,
    metadata_kinds: FxHashSet<Sym>,
    /// The file that the triple is from.
    triple_origin: String,
    renamed: usize,
    is_empty: bool,
    pub warnings: Vec<String>,
}

/// What is taken from one input.
struct Selection {
    /// The global of the result that has the same name.
    partners: HandleMap<GlobalId, Option<GlobalId>>,
    /// Those that lose against their partner or its comdat.
    beaten: HandleSet<GlobalId>,
    /// Those that the result gets as they are.
    taken: HandleSet<GlobalId>,
    /// Those that something which is taken refers to.
    needed: HandleSet<GlobalId>,
}

fn element_type(m: &Module, array: &Global) -> Option<Type> {
    if let TypeKind::Array { element, .. } = m.kind(array.value_type) { Some(element) } else { None }
}

impl Linker {
    /// All inputs must be in this context. `name` stands for the result in messages and in its text.
    pub fn new(context: Arc<Context>, name: &str) -> Linker {
        let mut m = Module::in_context(context);
        m.id = name.to_owned();
        m.source_filename = name.into();
        Linker {
            m,
            origins: HandleMap::default(),
            comdats: FxHashMap::default(),
            appended: FxHashMap::default(),
            metadata: NamedMetadata::default(),
            metadata_kinds: FxHashSet::default(),
            triple_origin: String::new(),
            renamed: 0,
            is_empty: true,
            warnings: Vec::new(),
        }
    }

    /// For a valid module. After an error, the linker is of no further use.
    pub fn add(&mut self, mut input: Input, options: Options) -> Result<(), String> {
        assert!(Arc::ptr_eq(self.m.context(), input.module.context()), "the inputs share the linker's context");
        self.merge_header(&input.module)?;
        let mut selection = self.resolve(&mut input, options)?;
        drop_orphaned_constructors(&mut input.module, &selection);
        select(&input.module, &mut selection, options);
        let must_be_visible: FxHashSet<GlobalId> = listed_globals(&input.module, "llvm.used").into_iter().collect();
        let places = self.make_places(&input, &selection);
        self.transfer(&mut input, &selection, &places);
        if options.internalizes {
            let taken = input.module.globals().iter().filter(|&&id| selection.taken.contains(id));
            let hidden: Vec<GlobalId> = taken.filter_map(|&id| places[id]).collect();
            let public: FxHashSet<GlobalId> = must_be_visible.iter().filter_map(|&id| places[id]).collect();
            let comdats: Vec<_> = hidden.iter().filter_map(|&id| Some((id, self.m.global(id).comdat?))).collect();
            internalize(&mut self.m, &hidden, |_, id| public.contains(&id));
            // What is hidden no longer stands for the comdats of later inputs.
            for (id, comdat) in comdats {
                if self.m.global(id).comdat != Some(comdat) {
                    self.m.global_mut(id).comdat = None;
                    self.comdats.remove(&comdat.name);
                }
            }
        }
        self.metadata.add(&input.module, &input.module.id.as_str().into(), &mut self.warnings)
    }

    pub fn finish(mut self) -> Result<Input, String> {
        for (id, members) in self.appended {
            let element = element_type(&self.m, self.m.global(id)).expect("an array");
            let ty = self.m.array_type(element, members.len() as u64);
            let initializer = self.m.aggregate(ty, &members);
            let global = self.m.global_mut(id);
            global.value_type = ty;
            global.as_variable_mut().expect("a variable").initializer = Some(initializer);
        }
        self.m.named_metadata = self.metadata.finish(&self.m)?;
        Ok(Input { module: self.m, origins: self.origins })
    }

    fn merge_header(&mut self, source: &Module) -> Result<(), String> {
        let m = &mut self.m;
        if std::mem::take(&mut self.is_empty) {
            m.output_dialect = source.output_dialect;
            m.is_layout_upgraded = source.is_layout_upgraded;
            m.has_implied_layout = source.has_implied_layout;
        } else if source.output_dialect.release > m.output_dialect.release {
            m.output_dialect = source.output_dialect;
        }
        if m.triple.is_empty() {
            m.triple = source.triple.clone();
            self.triple_origin = source.id.clone();
        } else if !source.triple.is_empty() && source.triple != m.triple {
            let message =
                format!("{} is for {}, and {} for {}", self.triple_origin, m.triple, source.id, source.triple);
            if Triple::of(m).arch != Triple::of(source).arch {
                return Err(message);
            }
            self.warnings.push(message);
        }
        m.inline_asm.extend(&source.inline_asm);
        m.semantic_interposition |= source.semantic_interposition;
        m.has_retired_expressions |= source.has_retired_expressions;
        m.custom_metadata_kinds
            .extend(source.custom_metadata_kinds.iter().filter(|&&kind| self.metadata_kinds.insert(kind)));
        Ok(())
    }

    /// The comdats of the input that the result has already.
    fn beaten_comdats(&mut self, input: &Input) -> Result<FxHashSet<Sym>, String> {
        let source = &input.module;
        let mut seen = FxHashSet::default();
        let mut beaten = FxHashSet::default();
        for &id in source.globals() {
            let Some(comdat) = source.global(id).comdat.filter(|comdat| seen.insert(comdat.name)) else { continue };
            let Some(kept) = self.comdats.get(&comdat.name) else { continue };
            let old = Candidate { kind: kept.kind, leader: self.m.lookup(comdat.name).map(|id| self.m.global(id)) };
            let new = Candidate { kind: comdat.kind, leader: source.lookup(comdat.name).map(|id| source.global(id)) };
            let winner = choose_comdat(source, old, new).map_err(|conflict| {
                let name = String::from_utf8_lossy(source.text(comdat.name));
                format!("the comdat ${name} {conflict} in {} and {}", self.origins[kept.members[0]], input.origins[id])
            })?;
            match winner {
                Some(Winner::Old) => beaten.extend([comdat.name]),
                Some(Winner::New) => self.drop_comdat(comdat.name),
                None => {}
            }
        }
        Ok(beaten)
    }

    fn drop_comdat(&mut self, name: Sym) {
        for id in self.comdats.remove(&name).into_iter().flat_map(|kept| kept.members) {
            if self.m.global(id).linkage.is_local() {
                self.m.global_mut(id).comdat = None;
            } else if self.m.global(id).comdat.is_none_or(|comdat| comdat.name == name) {
                make_declaration(&mut self.m, id);
            }
        }
    }

    /// Decides between the globals of the input and those of the result that have their names.
    fn resolve(&mut self, input: &mut Input, options: Options) -> Result<Selection, String> {
        let beaten_comdats = if options.overrides { FxHashSet::default() } else { self.beaten_comdats(input)? };
        let source = &mut input.module;
        let mut selection = Selection {
            partners: source.global_map(None),
            beaten: source.global_set(),
            taken: source.global_set(),
            needed: source.global_set(),
        };
        for id in source.globals().to_vec() {
            if source.global(id).linkage.is_local() {
                continue;
            }
            let is_in_beaten_comdat = source.comdat_of(id).is_some_and(|comdat| beaten_comdats.contains(&comdat.name));
            let partner = self.m.lookup(source.global(id).name).filter(|&old| !self.m.global(old).linkage.is_local());
            selection.partners[id] = partner;
            let Some(old) = partner else {
                selection.beaten.extend(is_in_beaten_comdat.then_some(id));
                continue;
            };
            let conflict = |what: &str| {
                let name = String::from_utf8_lossy(self.m.name(old));
                format!("@{name} {what} in {} and {}", self.origins[old], input.origins[id])
            };
            let old_global = self.m.global(old);
            let new_global = source.global(id);
            if old_global.address_space != new_global.address_space {
                return Err(conflict("is in different address spaces"));
            }
            if old_global.linkage == Linkage::Appending || new_global.linkage == Linkage::Appending {
                let shape = |global: &Global| {
                    let is_constant = global.as_variable().map(|variable| variable.is_constant);
                    (global.linkage, element_type(source, global), is_constant, global.section)
                };
                if !old_global.is_declaration()
                    && !new_global.is_declaration()
                    && shape(old_global) != shape(new_global)
                {
                    return Err(conflict("cannot be appended to, since it is another kind of array"));
                }
                selection.beaten.extend(new_global.is_declaration().then_some(id));
                continue;
            }
            let winner = if options.overrides && !is_undefined(new_global) {
                Winner::New
            } else if is_in_beaten_comdat || (options.only_needed && !old_global.is_declaration()) {
                Winner::Old
            } else {
                choose_symbol(source, old_global, new_global).ok_or_else(|| conflict("is defined both"))?
            };
            selection.beaten.extend((winner == Winner::Old).then_some(id));
            reconcile(self.m.global_mut(old), source.global_mut(id));
        }
        for id in source.globals().to_vec() {
            // Such a global goes with its comdat, unless something else turns out to need it.
            let global = source.global_mut(id);
            if global.linkage.is_local() && global.comdat.is_some_and(|comdat| beaten_comdats.contains(&comdat.name)) {
                global.comdat = None;
                selection.beaten.insert(id);
            }
        }
        Ok(selection)
    }

    fn unused_name(&mut self, source: &Module, stem: Sym) -> Sym {
        loop {
            self.renamed += 1;
            let name = source.sym([source.text(stem), format!(".{}", self.renamed).as_bytes()].concat());
            if self.m.lookup(name).is_none() && source.lookup(name).is_none() {
                return name;
            }
        }
    }

    /// The global of the result that stands for each of the input. Of two with one name, the local one is renamed.
    fn make_places(&mut self, input: &Input, selection: &Selection) -> HandleMap<GlobalId, Option<GlobalId>> {
        let source = &input.module;
        let mut places = selection.partners.clone();
        for &id in source.globals() {
            if places[id].is_some() || !selection.needed.contains(id) {
                continue;
            }
            let mut global = source.global(id).clone();
            if let Some(namesake) = self.m.lookup(global.name) {
                let other_name = self.unused_name(source, global.name);
                if global.linkage.is_local() {
                    global.name = other_name;
                } else {
                    self.m.rename(namesake, other_name);
                }
            }
            let place = self.m.add_global(global);
            self.origins.push(input.origins[id].clone());
            if !selection.taken.contains(id) {
                make_declaration(&mut self.m, place);
                self.m.global_mut(place).metadata.clear();
            }
            places[id] = Some(place);
        }
        places
    }

    fn transfer(&mut self, input: &mut Input, selection: &Selection, places: &HandleMap<GlobalId, Option<GlobalId>>) {
        let source = &mut input.module;
        let (taken, left): (Vec<GlobalId>, Vec<GlobalId>) =
            source.globals().iter().partition(|&&id| selection.taken.contains(id));
        left.into_iter().for_each(|id| drop(source.take_body(id)));
        let mut remap = Remap::new(|id| places[id]);
        remap.metadata(source);
        for id in taken {
            let place = places[id].expect("a global that is taken has a place");
            let mut global = Global { name: self.m.global(place).name, ..source.global(id).clone() };
            global.operands_mut().for_each(|operand| *operand = remap.operand(source, *operand));
            if global.linkage == Linkage::Appending {
                self.appended.entry(place).or_default().extend(members(source, &global));
            }
            if let Some(comdat) = source.comdat_of(id) {
                let kept =
                    self.comdats.entry(comdat.name).or_insert(KeptComdat { kind: comdat.kind, members: Vec::new() });
                kept.members.push(place);
                // A name stands for one comdat, whichever kind the later input has given it.
                global.comdat = global.comdat.map(|comdat| inbounds_ir::Comdat { kind: kept.kind, ..comdat });
            }
            self.m.take_body(place);
            *self.m.global_mut(place) = global;
            self.origins[place] = input.origins[id].clone();
            if let Some(mut body) = source.take_body(id) {
                remap.body(source, &mut body);
                // How it was written with typed pointers names the globals by their old numbers.
                body.forget_written();
                body.set_id(place);
                self.m.set_body(body);
            }
        }
    }
}

/// A constructor that is there for one global must not run again if another module's copy of that is kept.
fn drop_orphaned_constructors(source: &mut Module, selection: &Selection) {
    for name in ["llvm.global_ctors", "llvm.global_dtors"] {
        let Some(id) = source.lookup(source.sym(name)) else { continue };
        let Some(element) = element_type(source, source.global(id)) else { continue };
        let mut entries = members(source, source.global(id));
        entries.retain(|&entry| {
            let key = source.member(entry, 2).and_then(Value::as_global);
            key.is_none_or(|key| !selection.beaten.contains(key))
        });
        let ty = source.array_type(element, entries.len() as u64);
        let initializer = source.aggregate(ty, &entries);
        let global = source.global_mut(id);
        if let GlobalKind::Variable(inbounds_ir::Variable { initializer: Some(old), .. }) = &mut global.kind {
            *old = initializer;
            global.value_type = ty;
        }
    }
}

/// A definition that could be dropped is taken only if something needs it.
fn select(source: &Module, selection: &mut Selection, options: Options) {
    let mut comdats = FxHashMap::<Sym, Vec<GlobalId>>::default();
    let mut pending = Vec::new();
    for &id in source.globals() {
        let global = source.global(id);
        if let Some(comdat) = source.comdat_of(id) {
            comdats.entry(comdat.name).or_default().push(id);
        }
        let is_optional = global.linkage.is_discardable() || global.is_declaration() || options.only_needed;
        let is_root = global.linkage == Linkage::Appending || selection.partners[id].is_some() || !is_optional;
        if is_root && !selection.beaten.contains(id) {
            pending.push(id);
        }
    }
    let mut seen = FxHashSet::default();
    while let Some(id) = pending.pop() {
        let is_beaten = selection.beaten.contains(id) && !source.global(id).linkage.is_local();
        if !selection.needed.insert(id) || is_beaten {
            continue;
        }
        selection.taken.insert(id);
        for_each_reference(source, id, &mut seen, |other| pending.push(other));
        pending.extend(source.comdat_of(id).and_then(|comdat| comdats.remove(&comdat.name)).into_iter().flatten());
    }
}

fn members(m: &Module, array: &Global) -> Vec<Value> {
    let count = m.member_count(array.value_type).unwrap_or(0);
    array.operands().flat_map(|array| (0..count).filter_map(move |index| m.member(array, index))).collect()
}
