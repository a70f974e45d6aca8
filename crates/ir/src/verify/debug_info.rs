//! Debug information: that locations and records belong to their function.

use rustc_hash::FxHashMap;

use super::body::error_at;
use super::{Check, VerifyError, debug_records, require};
use crate::NodeKind::{self, *};
use crate::{Function, GlobalId, Inst, Md, Module, Sym};

pub fn is_local_scope(kind: NodeKind) -> bool {
    matches!(kind, DISubprogram | DILexicalBlock | DILexicalBlockFile)
}

/// Finds the subprograms that nodes are in. Each chain of scopes is followed once.
struct Owners<'a> {
    m: &'a Module,
    /// `None` while a search is on its way through the node, so that a cycle ends it.
    innermost: FxHashMap<Md, Option<Md>>,
    outermost: FxHashMap<Md, Option<Md>>,
}

fn follow(known: &mut FxHashMap<Md, Option<Md>>, start: Md, step: impl Fn(Md) -> Result<Md, Option<Md>>) -> Option<Md> {
    let mut node = start;
    let mut path = smallvec::SmallVec::<[Md; 8]>::new();
    let end = loop {
        if let Some(&end) = known.get(&node) {
            break end;
        }
        known.insert(node, None);
        path.push(node);
        match step(node) {
            Ok(next) => node = next,
            Err(end) => break end,
        }
    };
    path.into_iter().for_each(|node| _ = known.insert(node, end));
    end
}

impl Owners<'_> {
    /// The subprogram around a location, a variable or a label.
    fn scope_owner(&mut self, node: Md) -> Option<Md> {
        let m = self.m;
        let scope = |node: Md| {
            let node = m.node(node);
            let slot = match node.kind {
                DILocation => const { DILocation.slot("scope") },
                DILocalVariable => const { DILocalVariable.slot("scope") },
                kind => kind.find_slot("scope")?,
            };
            node.fields[slot].as_node().filter(|&scope| is_local_scope(m.node(scope).kind))
        };
        follow(&mut self.innermost, scope(node)?, |node| {
            if m.node(node).kind == DISubprogram { Err(Some(node)) } else { scope(node).ok_or(None) }
        })
    }

    /// The subprogram that a location is in once all inlining is counted.
    fn function_of(&mut self, location: Md) -> Option<Md> {
        let m = self.m;
        let step = |location: Md| match m.node(location) {
            node if node.kind != DILocation => Err(None),
            node => node.fields[const { DILocation.slot("inlinedAt") }].as_node().ok_or(Some(location)),
        };
        let outermost = step(location).map_or_else(|end| end, |call| follow(&mut self.outermost, call, step))?;
        self.scope_owner(outermost)
    }
}

pub fn check_global(m: &Module, id: GlobalId) -> Result<(), VerifyError> {
    let global = m.global(id);
    let mut nodes = global.metadata.iter().filter(|entry| entry.0 == Sym::DBG).map(|entry| m.node(entry.1));
    let is_valid = match global.as_function() {
        Some(info) => {
            nodes.next().is_none_or(|node| node.kind == DISubprogram && node.distinct == info.is_defined)
                && nodes.next().is_none()
        }
        None => nodes.all(|node| node.kind == DIGlobalVariableExpression),
    };
    if !is_valid {
        return Err(VerifyError::new("the !dbg of this global is of the wrong kind", Some(id)));
    }
    let Some(f) = m.body(id) else { return Ok(()) };
    let mut owners = Owners { m, innermost: FxHashMap::default(), outermost: FxHashMap::default() };
    let subprogram = global.attachment(Sym::DBG);
    let mut parameters = Default::default();
    f.insts_by_id().try_for_each(|inst| {
        check_inst(m, f, inst, subprogram, &mut owners, &mut parameters).map_err(|message| error_at(f, inst, message))
    })
}

#[inline]
fn check_inst(
    m: &Module,
    f: &Function,
    inst: Inst,
    subprogram: Option<Md>,
    owners: &mut Owners,
    parameters: &mut debug_records::Parameters,
) -> Check {
    let belongs = |owners: &mut Owners, location: Md| {
        owners.function_of(location).is_some_and(|owner| subprogram.is_none_or(|own| own == owner))
    };
    match f.location(inst) {
        Some(location) => require!(belongs(owners, location), "the !dbg location is not in this function's subprogram"),
        None if subprogram.is_some() => {
            let can_be_inlined = |id: GlobalId| {
                !m.global(id).is_declaration() && !m.is_interposable(id) && m.global(id).attachment(Sym::DBG).is_some()
            };
            require!(
                !f.as_call(m, inst).and_then(|call| call.target).is_some_and(can_be_inlined),
                "a call that could be inlined needs a !dbg location"
            );
        }
        None => {}
    }
    for (_, record) in f.records(inst) {
        if subprogram.is_none() {
            // The records come from inlined code, whose parameters are not this function's.
            parameters.clear();
        }
        debug_records::check(m, f, record, parameters)?;
        require!(f.opcode(inst) != crate::Opcode::Phi, "a debug record cannot stand above a phi");
        require!(belongs(owners, record.location), "a debug record's location is not in this function's subprogram");
        require!(
            owners.scope_owner(record.variable) == owners.scope_owner(record.location),
            "a debug record's variable and location are in different subprograms"
        );
    }
    Ok(())
}
