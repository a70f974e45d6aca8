//! Finding and replacing the globals that constants, bodies and metadata refer to.

use inbounds_dialect::rewrite::{map_metadata_constants, map_record_constants, with_parts};
use inbounds_ir::{Constant, Function, GlobalId, Module, Sym, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// Calls `visit` on the globals in a constant. `seen` keeps shared parts from being searched twice.
pub fn globals_in(m: &Module, constant: Value, seen: &mut FxHashSet<Value>, visit: &mut impl FnMut(GlobalId)) {
    if let Some(id) = constant.as_global() {
        visit(id);
    } else if constant.may_have_parts() && seen.insert(constant) {
        m.for_each_part(constant, |part| globals_in(m, part, seen, visit));
    }
}

/// Calls `visit` on the globals that one needs: those in its initializer or body, and the one that it is kept with.
pub fn for_each_reference(m: &Module, id: GlobalId, seen: &mut FxHashSet<Value>, mut visit: impl FnMut(GlobalId)) {
    let global = m.global(id);
    let associated = global.attachment(Sym::ASSOCIATED).into_iter().flat_map(|node| &m.node(node).fields);
    let in_body = m.body(id).into_iter().flat_map(|f| f.all_insts().flat_map(|inst| f.operands(inst).iter().copied()));
    for operand in global.operands().chain(associated.filter_map(|field| field.as_value())).chain(in_body) {
        globals_in(m, operand, seen, &mut visit);
    }
}

/// Puts other globals in the place of a module's own. `None` stands for one that is left behind.
pub struct Remap<F> {
    replacement: F,
    known: FxHashMap<Value, Option<Value>>,
}

impl<F: Fn(GlobalId) -> Option<GlobalId>> Remap<F> {
    pub fn new(replacement: F) -> Self {
        Remap { replacement, known: FxHashMap::default() }
    }

    /// `None` for a constant that needs a global which is left behind.
    pub fn constant(&mut self, m: &Module, value: Value) -> Option<Value> {
        if let Some(id) = value.as_global() {
            return (self.replacement)(id).map(Value::from);
        }
        if !value.may_have_parts() {
            return Some(value);
        }
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let new = self.rebuild(m, value);
        self.known.insert(value, new);
        new
    }

    fn rebuild(&mut self, m: &Module, value: Value) -> Option<Value> {
        let ty = m.constant_type(value);
        match m.constant(value)? {
            Constant::BlockAddress { function, label } => {
                Some(m.block_address(ty, (self.replacement)(function)?, label))
            }
            Constant::DsoLocalEquivalent(id) => Some(m.dso_local_equivalent(ty, (self.replacement)(id)?)),
            Constant::NoCfi(id) => Some(m.no_cfi(ty, (self.replacement)(id)?)),
            _ => {
                let mut is_complete = true;
                let mut is_same = true;
                m.for_each_part(value, |part| match self.constant(m, part) {
                    Some(new) => is_same &= new == part,
                    None => is_complete = false,
                });
                if is_same {
                    return is_complete.then_some(value);
                }
                is_complete.then(|| with_parts(m, value, ty, |part| self.constant(m, part).unwrap_or(part)))
            }
        }
    }

    /// The same, with poison for what is left behind.
    pub fn operand(&mut self, m: &Module, value: Value) -> Value {
        self.constant(m, value).unwrap_or_else(|| m.poison(m.constant_type(value)))
    }

    pub fn body(&mut self, m: &Module, f: &mut Function) {
        for inst in f.insts_by_id().collect::<Vec<_>>() {
            for index in 0..f.operands(inst).len() {
                let old = f.operand(inst, index);
                let new = self.operand(m, old);
                if new != old {
                    f.set_operand(inst, index, new);
                }
            }
            if f.has_debug_records() {
                map_record_constants(f, inst, |value| self.operand(m, value));
            }
        }
    }

    /// In metadata, what is left behind becomes null.
    pub fn metadata(&mut self, m: &mut Module) {
        map_metadata_constants(m, |m, value| self.constant(m, value));
    }
}
