//! `sroa`, scalar replacement of aggregates: cuts stack slots into the parts that are accessed, and promotes those.
//!
//! ```text
//! %pair = alloca { i32, i32 }                     =>    ret i32 %y
//! %second = getelementptr i8, ptr %pair, i64 4
//! store i32 %x, ptr %pair
//! store i32 %y, ptr %second
//! %v = load i32, ptr %second
//! ret i32 %v
//! ```
//!
//! A slot is cut only if its address does not escape and every access has a known offset and size (`slices`). Then
//! nothing can tell whether its parts lie side by side.

mod merges;
mod mirror;
mod partition;
mod prepare;
mod rewrite;
mod slices;

use inbounds_analysis::Query;
use inbounds_analysis::pointer::{alloca_size, is_static_alloca};
use inbounds_ir::{Function, Inst, Module, Opcode};

use self::slices::Obstacle;
use super::mem2reg::{Promoter, promoted_type, static_allocas};
use crate::context::PassContext;
use crate::edit::cleanup::erase_if_dead;
use crate::edit::debug_info::Declares;
use crate::edit::joins::narrow_wide_joins;
use crate::pipeline::options;

/// Each round uncovers the slots whose addresses were held in those of the last.
const ROUND_LIMIT: usize = 12;
/// How often, on average, a slot may be looked at in one round as its neighbours' copies are split.
const VISITS_PER_SLOT: usize = 32;
/// How often the uses of a slot are rewritten before it is split.
const REWRITE_LIMIT: usize = 8;

options! {
    pub struct Options {}
    already {
        "preserve-cfg" => "no block or edge is ever changed",
        "modify-cfg" => "this allows changes of blocks, and asks for none",
    }
}

pub fn run(f: &mut Function, cx: &mut PassContext, _: &Options) {
    let m = cx.m;
    let slots = static_allocas(m, f).count();
    if slots == 0 {
        return;
    }
    narrow_wide_joins(m, f, slots);
    let dom = cx.dom(f);
    let mut splitter =
        Splitter { m, declares: Declares::new(f), pending: Vec::new(), uses: Default::default(), split_count: 0 };
    let mut promoter = Promoter::new(m, &dom);
    let mut promote_all = |f: &mut Function, declares: &mut Declares, keep: &dyn Fn(inbounds_ir::Type) -> bool| {
        let slots: Vec<_> = static_allocas(m, f)
            .filter_map(|alloca| Some((alloca, promoted_type(m, f, alloca).filter(|&ty| keep(ty))?)))
            .collect();
        slots.iter().for_each(|&(alloca, ty)| promoter.promote(f, declares, alloca, ty));
        promoter.simplify_phis(f);
        slots.len()
    };
    let mut promoted = promote_all(f, &mut splitter.declares, &|ty| !ty.is_aggregate());
    let first_new = f.inst_capacity();
    for _ in 0..ROUND_LIMIT {
        let version = f.version();
        splitter.split_all(f);
        promoted += promote_all(f, &mut splitter.declares, &|_| true);
        if f.version() == version {
            break;
        }
    }
    fold_conversions(m, f, first_new);
    cx.count("allocas split", splitter.split_count);
    cx.count("allocas promoted", promoted);
}

/// The casts and shifts that take parts out of values and put them in often meet constants, or undo each other, once
/// the slots are gone.
fn fold_conversions(m: &Module, f: &mut Function, first_new: usize) {
    for inst in (first_new..f.inst_capacity()).map(Inst::from_index) {
        if !f.is_live(inst) || !f.opcode(inst).is_pure() || f.opcode(inst) == Opcode::Gep {
            continue;
        }
        let folded = Query::new(m, f).shallow().simplify(f.operation(inst), f.operands(inst));
        if let Some(value) = folded.filter(|&value| value != inst) {
            f.replace_uses(inst, value);
        }
        erase_if_dead(m, f, inst.into());
    }
}

struct Splitter<'a> {
    m: &'a Module,
    declares: Declares,
    pending: Vec<Inst>,
    uses: slices::SlotUses,
    split_count: usize,
}

impl Splitter<'_> {
    fn split_all(&mut self, f: &mut Function) {
        self.pending.extend(static_allocas(self.m, f));
        self.pending.reverse();
        // Slots that are only copied wait, since their neighbours may yet show what types they hold.
        let mut untyped = Vec::new();
        for _ in 0..(self.pending.len() + 8) * VISITS_PER_SLOT {
            match self.pending.pop() {
                Some(alloca) if self.split(f, alloca, true) == Some(false) => untyped.push(alloca),
                Some(_) => {}
                None => drop(self.split(f, if let Some(alloca) = untyped.pop() { alloca } else { break }, false)),
            }
        }
        self.pending.clear();
    }

    /// Collects a slot's uses. `Some(false)` if some had to be rewritten, so that they must be collected anew.
    fn prepare(&mut self, f: &mut Function, alloca: Inst, size: u64) -> Option<bool> {
        let m = self.m;
        if self.uses.collect(m, f, alloca, size).is_none() {
            match self.uses.obstacle? {
                Obstacle::VaryingOffset(gep) => merges::unfold_index(m, f, gep)?,
                Obstacle::Overrun(access, inside) => prepare::shorten(m, f, access, inside)?,
                Obstacle::ScalableAccess(access) => prepare::fix_length(m, f, access)?,
            }
            return Some(false);
        }
        if self.uses.is_lent {
            mirror::serve_loads(m, f, alloca, &mut self.uses);
            return None;
        }
        let has_changed = prepare::simplify_uses(m, f, alloca, &self.uses, &mut self.pending)?;
        (has_changed || self.uses.merges.is_empty()).then_some(!has_changed)
    }

    /// `Some(false)` if the slot was put off for want of types.
    fn split(&mut self, f: &mut Function, alloca: Inst, needs_types: bool) -> Option<bool> {
        let m = self.m;
        if !f.is_live(alloca) || !is_static_alloca(m, f, alloca) || !f.operation(alloca).marks().is_empty() {
            return None;
        }
        if promoted_type(m, f, alloca).is_some_and(|ty| !ty.is_aggregate()) {
            return None;
        }
        let Some(size) = alloca_size(m, f, alloca) else {
            prepare::unify_scalable(m, f, alloca);
            return None;
        };
        (0..REWRITE_LIMIT).map(|_| self.prepare(f, alloca, size)).find(|&is_ready| is_ready != Some(false))??;
        let slices = &self.uses.slices;
        if needs_types && slices.iter().all(|slice| slice.ty.is_none()) && slices.iter().any(|slice| slice.reads) {
            return Some(false);
        }
        let partitions = partition::plan(m, f.operation(alloca).element_type(), size, slices)?;
        rewrite::rewrite(m, f, alloca, &self.uses, partitions, &mut self.declares, &mut self.pending);
        for &derived in self.uses.derived.iter().rev() {
            erase_if_dead(m, f, derived.into());
        }
        if f.is_live(alloca) {
            f.erase(alloca);
        }
        self.split_count += 1;
        Some(true)
    }
}
