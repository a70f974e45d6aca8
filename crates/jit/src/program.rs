//! The objects of one JIT: which defines what, and which needs which.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use object::read::archive::ArchiveFile;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::image::{Image, Startup, Symbol, Target, defined_names};
use crate::thread_locals::{Source, Template};
use crate::{Result, host, shown};

/// An object that was added. No two are equal, even in different JITs, and none is 0.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct UnitId(pub u64);

type Name = Arc<[u8]>;

struct Unit {
    image: Image,
    names: Vec<Name>,
    /// The others that it is linked to, and the number of those that are linked to it.
    needs: Vec<UnitId>,
    users: usize,
    /// Grows with the order of initialization.
    rank: u64,
    is_removed: bool,
}

#[derive(Clone)]
struct Definition {
    /// `None` for the host.
    owner: Option<UnitId>,
    target: Target,
    is_weak: bool,
}

/// A member of an archive: its name and contents.
type Member = Arc<(String, Vec<u8>)>;

#[derive(Default)]
pub struct Program {
    units: BTreeMap<UnitId, Unit>,
    /// The first definition of a name is the one in force. The others are weak.
    definitions: FxHashMap<Name, Vec<Definition>>,
    archived: FxHashMap<Name, Member>,
    initialized: u64,
    pub ignores_process: bool,
}

/// What the symbols of one object stand for.
struct Resolution {
    id: UnitId,
    targets: Vec<Option<Target>>,
    needs: Vec<UnitId>,
}

fn undefined(name: &[u8]) -> String {
    format!("the symbol '{}' is not defined", shown(name))
}

impl Program {
    pub fn add(&mut self, image: Image) -> Result<UnitId> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let id = UnitId(NEXT.fetch_add(1, Ordering::Relaxed));
        let mut offered = Vec::new();
        for symbol in image.symbols().iter().filter(|symbol| symbol.is_global) {
            let Some(target) = image.definition(symbol) else { continue };
            let name = image.symbol_name(symbol);
            if !symbol.is_weak {
                self.check_is_free(name).map_err(|cause| format!("{}: {cause}", image.name))?;
            }
            offered.push((Name::from(name), Definition { owner: Some(id), target, is_weak: symbol.is_weak }));
        }
        let names = offered.iter().map(|entry| entry.0.clone()).collect();
        offered.into_iter().for_each(|(name, definition)| self.insert(name, definition));
        self.units.insert(id, Unit { image, names, needs: Vec::new(), users: 0, rank: 0, is_removed: false });
        Ok(id)
    }

    pub fn add_archive(&mut self, name: &str, archive: &[u8]) -> Result<()> {
        let damaged = |error| format!("{name}: cannot read the archive: {error}");
        let file = ArchiveFile::parse(archive).map_err(damaged)?;
        if file.is_thin() {
            return Err(format!("{name}: thin archives are not supported"));
        }
        let mut offered = Vec::new();
        for member in file.members() {
            let member = member.map_err(damaged)?;
            let member = Arc::new((
                format!("{name}({})", shown(member.name())),
                member.data(archive).map_err(damaged)?.to_vec(),
            ));
            let names = defined_names(&member.1).map_err(|cause| format!("{}: {cause}", member.0))?;
            offered.extend(names.into_iter().map(|name| (Name::from(name), member.clone())));
        }
        for (name, member) in offered {
            self.archived.entry(name).or_insert(member);
        }
        Ok(())
    }

    pub fn define(&mut self, name: &[u8], address: usize) -> Result<()> {
        self.check_is_free(name)?;
        self.insert(name.into(), Definition { owner: None, target: Target::Address(address), is_weak: false });
        Ok(())
    }

    fn check_is_free(&self, name: &[u8]) -> Result<()> {
        let Some(other) = self.in_force(name).filter(|other| !other.is_weak) else { return Ok(()) };
        let owner = other.owner.map_or("the host", |id| &self.units[&id].image.name);
        Err(format!("the symbol '{}' is defined already, by {owner}", shown(name)))
    }

    fn insert(&mut self, name: Name, definition: Definition) {
        let all = self.definitions.entry(name).or_insert_with(|| Vec::with_capacity(1));
        all.insert(if definition.is_weak { all.len() } else { 0 }, definition);
    }

    fn in_force(&self, name: &[u8]) -> Option<&Definition> {
        self.definitions.get(name)?.first()
    }

    /// The same, with the member of an archive added if only that has the name.
    fn find(&mut self, name: &[u8]) -> Result<Option<Definition>> {
        if let (None, Some(member)) = (self.in_force(name), self.archived.get(name).cloned()) {
            self.add(Image::place(&member.0, member.1.clone())?)?;
        }
        Ok(self.in_force(name).cloned())
    }

    pub fn owner(&mut self, name: &[u8]) -> Result<Option<UnitId>> {
        Ok(self.find(name)?.ok_or_else(|| undefined(name))?.owner)
    }

    pub fn address(&self, name: &[u8]) -> Result<usize> {
        Ok(match &self.in_force(name).ok_or_else(|| undefined(name))?.target {
            Target::Address(address) => *address,
            Target::ThreadLocal(template, offset) => template.instance() + offset,
        })
    }

    fn unit(&mut self, id: UnitId) -> &mut Unit {
        self.units.get_mut(&id).expect("a unit that is needed is kept")
    }

    fn check_is_present(&self, id: UnitId) -> Result<()> {
        let is_present = self.units.get(&id).is_some_and(|unit| !unit.is_removed);
        if is_present { Ok(()) } else { Err("the code has been removed, or belongs to another JIT".to_owned()) }
    }

    /// Links these and all that they need, or none of them.
    pub fn link(&mut self, roots: &[UnitId]) -> Result<Startup> {
        roots.iter().try_for_each(|&id| self.check_is_present(id))?;
        let resolutions = self.resolve_all(roots)?;
        for resolution in &resolutions {
            let image = &mut self.unit(resolution.id).image;
            image.relocate(&resolution.targets)?;
            image.protect()?;
        }
        let mut startup = Startup::default();
        for Resolution { id, targets, needs } in resolutions {
            self.adopt_winners(id, &targets);
            needs.iter().for_each(|&needed| self.unit(needed).users += 1);
            self.initialized += 1;
            let rank = self.initialized;
            let unit = self.unit(id);
            (unit.needs, unit.rank) = (needs, rank);
            unit.image.publish(&mut startup);
        }
        Ok(startup)
    }

    /// Each comes after those that it needs, as far as cycles allow.
    fn resolve_all(&mut self, roots: &[UnitId]) -> Result<Vec<Resolution>> {
        enum Step {
            Enter(UnitId),
            Leave(Resolution),
        }
        let mut pending: Vec<Step> = roots.iter().rev().map(|&id| Step::Enter(id)).collect();
        let mut seen = FxHashSet::default();
        let mut resolutions = Vec::new();
        while let Some(step) = pending.pop() {
            match step {
                Step::Enter(id) if self.units[&id].image.is_linked() || !seen.insert(id) => {}
                Step::Enter(id) => {
                    let resolution = self.resolve(id)?;
                    let needs = resolution.needs.clone();
                    pending.push(Step::Leave(resolution));
                    pending.extend(needs.into_iter().rev().map(Step::Enter));
                }
                Step::Leave(resolution) => resolutions.push(resolution),
            }
        }
        Ok(resolutions)
    }

    fn resolve(&mut self, id: UnitId) -> Result<Resolution> {
        if !self.archived.is_empty() {
            let image = &self.units[&id].image;
            let wanted = image.symbols().iter().filter(|symbol| symbol.is_global && symbol.is_used && !symbol.is_weak);
            for name in wanted.map(|symbol| image.symbol_name(symbol).to_vec()).collect::<Vec<_>>() {
                self.find(&name)?;
            }
        }
        let image = &self.units[&id].image;
        let mut resolution = Resolution { id, targets: Vec::new(), needs: Vec::new() };
        let mut missing = Vec::new();
        for symbol in image.symbols() {
            let name = image.symbol_name(symbol);
            let own = image.definition(symbol);
            let target = match own {
                Some(_) if !symbol.is_global || !symbol.is_weak => own,
                None if !symbol.is_used => None,
                _ if let Some(definition) = self.in_force(name) => {
                    resolution.needs.extend(definition.owner.filter(|&owner| owner != id));
                    Some(definition.target.clone())
                }
                _ => self.in_process(name, symbol),
            };
            if target.is_none() && symbol.is_used {
                missing.push(name);
            }
            resolution.targets.push(target);
        }
        match missing[..] {
            [] => {}
            [name] => return Err(format!("{}: {}", image.name, undefined(name))),
            _ => {
                let names: Vec<_> = missing.iter().map(|name| format!("'{}'", shown(name))).collect();
                return Err(format!("{}: the symbols {} are not defined", image.name, names.join(", ")));
            }
        }
        resolution.needs.sort();
        resolution.needs.dedup();
        Ok(resolution)
    }

    fn in_process(&self, name: &[u8], symbol: &Symbol) -> Option<Target> {
        let address = if self.ignores_process { None } else { host::symbol(name) };
        match address {
            Some(_) if symbol.is_thread_local => Some(Target::ThreadLocal(Template::new(Source::Host(name.into())), 0)),
            None if symbol.is_weak => Some(Target::Address(0)),
            _ => address.map(Target::Address),
        }
    }

    /// An object whose weak definition has lost uses the winner, and so it offers that if the winner is removed.
    fn adopt_winners(&mut self, id: UnitId, targets: &[Option<Target>]) {
        let image = &self.units[&id].image;
        for (symbol, target) in image.symbols().iter().zip(targets).filter(|entry| entry.0.is_weak) {
            let all = self.definitions.get_mut(image.symbol_name(symbol)).into_iter().flatten();
            if let (Some(own), Some(target)) = (all.rev().find(|it| it.owner == Some(id)), target) {
                own.target = target.clone();
            }
        }
    }

    /// Returns the objects that nothing needs any more, in the order of their destruction.
    pub fn remove(&mut self, id: UnitId) -> Result<Vec<Image>> {
        self.check_is_present(id)?;
        self.unit(id).is_removed = true;
        for name in std::mem::take(&mut self.unit(id).names) {
            let Some(all) = self.definitions.get_mut(&name) else { continue };
            all.retain(|definition| definition.owner != Some(id));
            if all.is_empty() {
                self.definitions.remove(&name);
            }
        }
        // Counts alone would keep a cycle. Of the removed units that this one reaches, those stay that have a user
        // outside that set, and all that those reach.
        let candidates = self.reach_removed(vec![id]);
        let mut inner_users = FxHashMap::<UnitId, usize>::default();
        for needed in candidates.iter().flat_map(|id| &self.units[id].needs) {
            *inner_users.entry(*needed).or_default() += 1;
        }
        let is_held = |id: &UnitId| self.units[id].users > inner_users.get(id).copied().unwrap_or(0);
        let kept = self.reach_removed(candidates.iter().copied().filter(is_held).collect());
        let unused: Vec<Unit> = candidates.difference(&kept).filter_map(|id| self.units.remove(id)).collect();
        for needed in unused.iter().flat_map(|unit| &unit.needs) {
            if let Some(needed) = self.units.get_mut(needed) {
                needed.users -= 1;
            }
        }
        Ok(latest_first(unused))
    }

    fn reach_removed(&self, mut pending: Vec<UnitId>) -> FxHashSet<UnitId> {
        let mut reached = FxHashSet::default();
        while let Some(id) = pending.pop() {
            if self.units[&id].is_removed && reached.insert(id) {
                pending.extend(&self.units[&id].needs);
            }
        }
        reached
    }

    pub fn remove_all(&mut self) -> Vec<Image> {
        latest_first(std::mem::take(&mut self.units).into_values().collect())
    }
}

fn latest_first(mut units: Vec<Unit>) -> Vec<Image> {
    units.sort_by_key(|unit| std::cmp::Reverse(unit.rank));
    units.into_iter().map(|unit| unit.image).collect()
}
