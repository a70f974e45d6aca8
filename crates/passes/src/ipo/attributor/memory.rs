//! What follows from knowing every access to an object: loads with one possible value, and stores that nothing reads.

use std::cell::LazyCell;
use std::ops::Deref;

use inbounds_analysis::allocation::{Allocation, freed_pointer};
use inbounds_analysis::effects::is_unordered;
use inbounds_analysis::fold;
use inbounds_ir::{Access, Attr, AttrKind, Captures, DomTree, Function, Inst, Module, Opcode, Type, Value};
use rustc_hash::FxHashMap;

use super::points_to::{ACCESS_LIMIT, Origin, PointsTo};
use super::targets::Targets;
use crate::edit::cleanup::erase_with_operands;
use crate::ipo::constants::is_shareable;
use crate::ipo::program::{Program, Site, body, edit_body, may_change};
use crate::log::Log;

/// How many of the stores to one place are searched for one that comes before a load.
const DOMINATOR_SEARCH: usize = 16;

/// A load or a store, as it touches one object at a known offset.
#[derive(Clone, Copy)]
struct Touch {
    offset: i64,
    size: u64,
    site: Site,
    /// What a store writes.
    value: Option<Value>,
    /// Whether the instruction can touch nothing else.
    is_certain: bool,
}

/// The pointer and the type of a plain load or store.
fn accessed(m: &Module, f: &Function, inst: Inst) -> Option<(Value, Type)> {
    let is_access = matches!(f.opcode(inst), Opcode::Load | Opcode::Store);
    (is_access && is_unordered(f.operation(inst))).then(|| (f.address(inst), f.accessed_type(m, inst)))
}

/// For each object, its reads and its writes, each in the order of their offsets.
fn touches(m: &Module, points_to: &PointsTo) -> Vec<[Vec<Touch>; 2]> {
    let mut all = vec![[Vec::new(), Vec::new()]; points_to.objects.len()];
    for f in m.definitions().map(|id| body(m, id)) {
        for (inst, (pointer, ty)) in f.insts_by_id().filter_map(|inst| Some((inst, accessed(m, f, inst)?))) {
            let targets = points_to.targets(m, f, pointer);
            let value = (f.opcode(inst) == Opcode::Store).then(|| f.stored_value(inst));
            let is_certain = targets.known.len() == 1 && !targets.unknown;
            for (object, offset, size) in
                targets.known.iter().filter_map(|target| Some((target.0, target.1?, m.store_size(ty)?)))
            {
                all[object][usize::from(value.is_some())].push(Touch {
                    offset,
                    size,
                    site: (f.id(), inst),
                    value,
                    is_certain,
                });
            }
        }
    }
    all.iter_mut().flatten().for_each(|list| list.sort_by_key(|touch| touch.offset));
    all
}

fn overlapping(list: &[Touch], offset: i64, size: u64) -> impl Iterator<Item = &Touch> + Clone {
    let from = list.partition_point(|touch| touch.offset <= offset - ACCESS_LIMIT as i64);
    list[from..]
        .iter()
        .take_while(move |touch| touch.offset < offset + size as i64)
        .filter(move |touch| touch.offset + touch.size as i64 > offset)
}

/// The one constant among `values`, for which undef and poison can stand.
fn common_constant(m: &Module, ty: Type, mut values: impl Iterator<Item = Option<Value>>) -> Option<Value> {
    values.try_fold(m.poison(ty), |common, value| match value? {
        value if value == common || value.is_poison() => Some(common),
        value if common.is_poison() => Some(value),
        value => [(value, common), (common, value)]
            .into_iter()
            .find(|&(kept, open)| open.is_undef() && fold::is_well_defined(m, kept))
            .map(|pair| pair.0),
    })
}

/// What the stores to one place of an object write.
#[derive(Clone)]
struct Stored {
    constant: Option<Value>,
    /// Some of those that are sure to write all of the place.
    certain: Vec<Site>,
}

struct Memory<'a> {
    m: &'a Module,
    points_to: &'a PointsTo,
    touches: Vec<[Vec<Touch>; 2]>,
    stored: FxHashMap<(usize, i64, Type), Stored>,
    is_read: FxHashMap<(usize, i64, u64), bool>,
}

impl Memory<'_> {
    /// The targets of a pointer, if each is an object that only known instructions access in this way.
    fn private_targets(&self, f: &Function, pointer: Value, access: Access) -> Option<Targets> {
        let is_private = |object: usize| {
            let object = &self.points_to.objects[object];
            !object.anywhere.intersects(access) && !matches!(object.origin, Origin::Parameter(..))
        };
        Some(self.points_to.targets(self.m, f, pointer))
            .filter(|all| !all.unknown && !all.known.is_empty() && all.known.iter().all(|target| is_private(target.0)))
    }

    fn stored(&mut self, object: usize, offset: i64, ty: Type, size: u64) -> &Stored {
        let m = self.m;
        let writes = overlapping(&self.touches[object][1], offset, size);
        self.stored.entry((object, offset, ty)).or_insert_with(|| {
            let covers =
                |write: &Touch| write.offset <= offset && offset + size as i64 <= write.offset + write.size as i64;
            let part = |write: &Touch| {
                let value =
                    write.value.filter(|&value| value.is_constant() && covers(write) && is_shareable(m, value))?;
                fold::load_at(m, value, offset - write.offset, ty)
            };
            let certain = writes
                .clone()
                .filter(|write| write.is_certain && covers(write))
                .map(|write| write.site)
                .take(DOMINATOR_SEARCH)
                .collect();
            Stored { constant: common_constant(m, ty, writes.map(part)), certain }
        })
    }

    fn loaded_constant(
        &mut self,
        f: &Function,
        dom: &impl Deref<Target = DomTree>,
        load: Inst,
        pointer: Value,
        ty: Type,
    ) -> Option<Value> {
        let m = self.m;
        let size = self.m.store_size(ty).filter(|&size| size <= ACCESS_LIMIT)?;
        let mut values = Vec::new();
        for (object, offset) in self.private_targets(f, pointer, Access::WRITE)?.known {
            let offset = offset?;
            let origin = self.points_to.objects[object].origin;
            let stored = self.stored(object, offset, ty, size);
            let comes_first = |&(id, store): &Site| id == f.id() && dom.is_available_at(f, store.into(), load);
            values.push(stored.constant);
            values.push(match origin {
                // A variable exists once, so a store to it that has run has replaced its first value.
                Origin::Variable(_) if stored.certain.iter().any(comes_first) => continue,
                Origin::Variable(id) => {
                    fold::load_at(m, m.definitive_initializer(id)?, offset, ty).filter(|&value| is_shareable(m, value))
                }
                Origin::Heap((id, call))
                    if Allocation::of(m, body(m, id), call).is_none_or(|allocation| allocation.is_zeroed) =>
                {
                    Some(m.zero(ty))
                }
                _ => Some(m.undef(ty)),
            });
        }
        common_constant(m, ty, values.into_iter())
    }

    fn is_never_read(&mut self, f: &Function, pointer: Value, ty: Type) -> bool {
        let Some(size) = self.m.store_size(ty).filter(|&size| size <= ACCESS_LIMIT) else { return false };
        let Some(targets) = self.private_targets(f, pointer, Access::READ) else { return false };
        !targets.known.into_iter().any(|(object, offset)| {
            let reads = &self.touches[object][0];
            let Some(offset) = offset else { return !reads.is_empty() };
            let is_read = || overlapping(reads, offset, size).next().is_some();
            *self.is_read.entry((object, offset, size)).or_insert_with(is_read)
        })
    }
}

pub fn forward_and_erase(m: &mut Module, program: &Program, points_to: &PointsTo, log: &mut Log) {
    let mut memory = Memory {
        m,
        points_to,
        touches: touches(m, points_to),
        stored: FxHashMap::default(),
        is_read: FxHashMap::default(),
    };
    let mut edits = Vec::new();
    for f in program.functions().filter(|&id| may_change(m, id)).map(|id| body(m, id)) {
        let must_keep_stores = (0..f.arg_count())
            .any(|index| m.param_attrs(m.function_info(f.id()).attrs, index).has(AttrKind::Initializes));
        let dom = LazyCell::new(|| DomTree::new(f));
        let edit = |inst: Inst| match (f.opcode(inst), accessed(m, f, inst)?) {
            (Opcode::Load, (pointer, ty)) => Some((inst, Some(memory.loaded_constant(f, &dom, inst, pointer, ty)?))),
            (_, (pointer, ty)) => (memory.is_never_read(f, pointer, ty) && !must_keep_stores).then_some((inst, None)),
        };
        edits.push((f.id(), f.insts_by_id().filter_map(edit).collect::<Vec<_>>()));
    }
    for (id, edits) in edits {
        edit_body(m, id, |m, f| {
            for (inst, value) in edits {
                if f.is_live(inst) {
                    value.into_iter().for_each(|value| f.replace_uses(inst, value));
                    erase_with_operands(m, f, inst);
                    log.count(if value.is_some() { "loads forwarded" } else { "dead stores erased" }, 1);
                }
            }
        });
    }
}

/// For each object, the objects that may hold a pointer to it, with the cell.
pub fn holders(points_to: &PointsTo) -> Vec<Vec<(usize, usize)>> {
    let mut holders = vec![Vec::new(); points_to.objects.len()];
    for (holder, object) in points_to.objects.iter().enumerate() {
        for &cell in &object.cells {
            points_to.cells[cell].contents.known.iter().for_each(|target| holders[target.0].push((holder, cell)));
        }
    }
    holders
}

/// The calls that free each object, with all that they may free.
pub fn frees(m: &Module, points_to: &PointsTo) -> FxHashMap<usize, Vec<(Site, Targets)>> {
    let mut frees = FxHashMap::<_, Vec<_>>::default();
    for f in m.definitions().map(|id| body(m, id)) {
        for (inst, targets) in
            f.insts_by_id().filter_map(|inst| Some((inst, points_to.targets(m, f, freed_pointer(m, f, inst)?))))
        {
            targets
                .known
                .iter()
                .for_each(|target| frees.entry(target.0).or_default().push(((f.id(), inst), targets.clone())));
        }
    }
    frees
}

/// Describes the parameters that are only ever stored in their own function's stack slots.
pub fn describe_parameters(m: &mut Module, points_to: &PointsTo, log: &mut Log) {
    let holders = holders(points_to);
    let is_candidate = |(object, holders): (&super::points_to::Object, &Vec<_>)| {
        matches!(object.origin, Origin::Parameter(..)) && !object.escapes && !holders.is_empty()
    };
    if !points_to.objects.iter().zip(&holders).any(is_candidate) {
        return;
    }
    let touches = touches(m, points_to);
    let frees = frees(m, points_to);
    for (index, object) in points_to.objects.iter().enumerate() {
        let Origin::Parameter(id, param) = object.origin else { continue };
        let attrs = m.function_info(id).attrs;
        let is_own_slot = |&(holder, _): &(usize, usize)| matches!(points_to.objects[holder].origin, Origin::Slot(site) if site.0 == id);
        // With recursion, the slot could be that of an outer call.
        let stays_inside = !holders[index].is_empty()
            && holders[index].iter().all(is_own_slot)
            && m.function_attrs(attrs).has(AttrKind::NoRecurse);
        if object.escapes || object.address_observed || frees.contains_key(&index) || !stays_inside {
            continue;
        }
        let is_used =
            |kind: Access, list: usize| if touches[index][list].is_empty() { object.anywhere & kind } else { kind };
        let access = is_used(Access::READ, 0) | is_used(Access::WRITE, 1);
        let new = m.edit_attr_list(attrs, |sets| {
            let set = m.with_attrs(sets.param(param), [Attr::captures(Captures::NONE)]);
            *sets.param_mut(param) = crate::ipo::function_attrs::with_access(m, set, access);
        });
        log.count(
            "parameters followed through memory",
            usize::from(std::mem::replace(&mut m.function_info_mut(id).attrs, new) != new),
        );
    }
}
