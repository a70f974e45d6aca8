//! `mem2reg`: promotes stack slots that are only loaded and stored whole to SSA values.
//!
//! ```text
//! %slot = alloca i32          =>    ret i32 %x
//! store i32 %x, ptr %slot
//! %v = load i32, ptr %slot
//! ret i32 %v
//! ```
//!
//! The slot's address is used for nothing else, so each load sees the last store on its path. Where paths with
//! different stores join, a phi chooses.

use inbounds_analysis::Query;
use inbounds_analysis::effects::is_lifetime_marker;
use inbounds_analysis::pointer::is_static_alloca;
use inbounds_ir::{Block, DebugRecord, DomTree, Function, Inst, Module, Opcode, Type};

use crate::context::PassContext;
use crate::edit::cleanup::replace_by_poison;
use crate::edit::debug_info::{Declares, value_record};
use crate::edit::joins::narrow_wide_joins;
use crate::edit::ssa::SsaBuilder;

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    narrow_wide_joins(m, f, static_allocas(m, f).count());
    let dom = cx.dom(f);
    let mut declares = Declares::new(f);
    let mut promoter = Promoter::new(m, &dom);
    // A promoted slot may have held the address of another.
    loop {
        let slots: Vec<_> =
            static_allocas(m, f).filter_map(|alloca| Some((alloca, promoted_type(m, f, alloca)?))).collect();
        if slots.is_empty() {
            return;
        }
        cx.count("allocas promoted", slots.len());
        slots.into_iter().for_each(|(alloca, ty)| promoter.promote(f, &mut declares, alloca, ty));
        promoter.simplify_phis(f);
    }
}

pub fn static_allocas(m: &Module, f: &Function) -> impl Iterator<Item = Inst> {
    f.insts(f.entry()).filter(|&inst| is_static_alloca(m, f, inst))
}

/// The one type in which a slot is accessed, if it is used for nothing else.
pub fn promoted_type(m: &Module, f: &Function, alloca: Inst) -> Option<Type> {
    let mut found = None;
    for entry in f.uses(alloca) {
        let operation = f.operation(entry.user);
        let ty = match operation.opcode {
            Opcode::Load => operation.ty,
            Opcode::Store if f.operand_index(entry) == 1 => f.accessed_type(m, entry.user),
            Opcode::Call if is_lifetime_marker(m, f, entry.user) => continue,
            _ => return None,
        };
        // No other thread can reach the slot, so an atomic access of it orders nothing.
        if operation.is_volatile() || *found.get_or_insert(ty) != ty {
            return None;
        }
    }
    f.operation(alloca).marks().is_empty().then(|| found.unwrap_or(Type::I8))
}

pub struct Promoter<'a> {
    m: &'a Module,
    dom: &'a DomTree,
    ssa: Option<SsaBuilder<'a>>,
    accesses: Vec<(usize, u64, Inst)>,
    phis: Vec<Inst>,
}

impl<'a> Promoter<'a> {
    pub fn new(m: &'a Module, dom: &'a DomTree) -> Promoter<'a> {
        Promoter { m, dom, ssa: None, accesses: Vec::new(), phis: Vec::new() }
    }

    /// `ty` is the slot's [`promoted_type`].
    pub fn promote(&mut self, f: &mut Function, declares: &mut Declares, alloca: Inst, ty: Type) {
        let m = self.m;
        let dom = self.dom;
        let mut accesses = std::mem::take(&mut self.accesses);
        accesses.clear();
        accesses.extend(f.users(alloca).map(|user| (dom.preorder_index(f.block_of(user)), f.rank(user), user)));
        accesses.retain(|&(_, _, user)| {
            let matters = f.opcode(user) != Opcode::Call && dom.is_reachable(f.block_of(user));
            if !matters {
                replace_by_poison(m, f, user);
                f.erase(user);
            }
            matters
        });
        accesses.sort_unstable_by_key(|access| (access.0, access.1));
        let in_order = || accesses.iter().map(|access| access.2);
        let declares = declares.take(f, alloca);
        self.replace_loads(f, alloca, ty, in_order(), &declares);
        for store in in_order() {
            if f.is_live(store) {
                for declare in &declares {
                    value_record(m, f, declare, f.stored_value(store)).map(|record| f.push_record(store, record));
                }
                f.erase(store);
            }
        }
        f.erase(alloca);
        self.accesses = accesses;
    }

    fn replace_loads(
        &mut self,
        f: &mut Function,
        alloca: Inst,
        ty: Type,
        accesses: impl Iterator<Item = Inst> + Clone,
        declares: &[DebugRecord],
    ) {
        let m = self.m;
        let dom = self.dom;
        let stores: smallvec::SmallVec<[(Block, Inst); 8]> = accesses
            .clone()
            .filter(|&inst| f.opcode(inst) == Opcode::Store)
            .map(|store| (f.block_of(store), store))
            .collect();
        let mut last_store = None;
        let mut needs_phis = false;
        for inst in accesses {
            let block = f.block_of(inst);
            if f.opcode(inst) == Opcode::Store {
                last_store = Some((block, inst));
                continue;
            }
            let value = match last_store {
                Some((home, store)) if home == block || (stores.len() == 1 && dom.dominates(home, block)) => {
                    f.stored_value(store)
                }
                _ if stores.is_empty() => m.undef(ty),
                _ => {
                    let ssa = self.ssa.get_or_insert_with(|| SsaBuilder::new(m, f, dom));
                    if !std::mem::replace(&mut needs_phis, true) {
                        ssa.start(ty, stores.iter().copied());
                    }
                    ssa.value_at_start(f, block)
                }
            };
            f.replace_and_erase(inst, value);
        }
        let Some(ssa) = self.ssa.as_mut() else { return };
        if !needs_phis {
            return;
        }
        ssa.finish(f);
        for &phi in &ssa.phis {
            f.derive_name(phi.into(), alloca.into(), ".0");
            for declare in declares {
                if let Some((record, at)) =
                    value_record(m, f, declare, phi.into()).zip(f.insertion_point(f.block_of(phi)))
                {
                    f.push_record_front(at, record);
                }
            }
        }
        self.phis.extend(&ssa.phis);
    }

    /// Removes the new phis that have only one value.
    pub fn simplify_phis(&mut self, f: &mut Function) {
        while let Some(phi) = self.phis.pop() {
            if f.is_live(phi)
                && let Some(value) = Query::new(self.m, f).with_dom(self.dom).simplify_inst(phi)
            {
                self.phis.extend(
                    f.users(phi)
                        .filter(|&user| f.opcode(user) == Opcode::Phi && self.dom.is_reachable(f.block_of(user))),
                );
                f.replace_and_erase(phi, value);
            }
        }
    }
}
