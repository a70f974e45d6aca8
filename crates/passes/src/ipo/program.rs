//! Who calls whom.

use inbounds_analysis::call_graph::{components, globals_in_constant};
use inbounds_analysis::effects::always_continues;
use inbounds_ir::{AttrKind, Function, GlobalId, HandleMap, HandleSet, Inst, Module, Value};

/// How many instructions from a function's start on are searched for accesses that are sure to happen.
const PROLOGUE_LIMIT: usize = 256;

/// A call, and the function that it is in.
pub type Site = (GlobalId, Inst);

pub struct Program {
    /// The strongly connected components of the defined functions, callees first.
    pub cycles: Vec<Vec<GlobalId>>,
    callers: HandleMap<GlobalId, Vec<Site>>,
    closed: HandleSet<GlobalId>,
    recursive: HandleSet<GlobalId>,
}

/// Whether a pass across functions may change a function.
pub fn may_change(m: &Module, id: GlobalId) -> bool {
    let attrs = m.function_attrs(m.function_info(id).attrs);
    ![AttrKind::OptNone, AttrKind::Naked, AttrKind::PresplitCoroutine].iter().any(|&kind| attrs.has(kind))
}

/// Whether callers may rely on what the body does.
pub fn is_transparent(m: &Module, id: GlobalId) -> bool {
    m.has_exact_definition(id) && may_change(m, id)
}

/// The place of an argument or an instruction in a table whose place 0 is for the function's result.
pub fn slot(f: &Function, value: Value) -> Option<usize> {
    Some(1 + f.value_index(value)?)
}

/// The instructions that run whenever the function does, as far as a short walk shows.
pub fn prologue<'a>(m: &'a Module, f: &'a Function) -> impl Iterator<Item = Inst> + 'a {
    let next = |&inst: &Inst| match f.next_inst(inst) {
        Some(next) => always_continues(m, f, inst).then_some(next),
        None => f
            .jump_target(f.block_of(inst))
            .filter(|&target| f.has_one_use(target))
            .and_then(|target| f.first_inst(target)),
    };
    std::iter::successors(f.first_inst(f.entry()), next).take(PROLOGUE_LIMIT)
}

pub fn body(m: &Module, id: GlobalId) -> &Function {
    m.body(id).expect("a defined function")
}

/// Lends a body to `edit`, beside the rest of the module.
pub fn edit_body<T>(m: &mut Module, id: GlobalId, edit: impl FnOnce(&Module, &mut Function) -> T) -> T {
    let mut body = m.take_body(id).expect("a defined function");
    let result = edit(m, &mut body);
    m.set_body(body);
    result
}

impl Program {
    pub fn new(m: &Module) -> Program {
        let mut callers = m.global_map(Vec::new());
        let mut callees = m.global_map(Vec::new());
        let mut closed = m.global_set();
        closed.extend(m.definitions().filter(|&id| m.global(id).linkage.is_local() && is_transparent(m, id)));
        let mut seen = Default::default();
        let mut open = |constant| {
            globals_in_constant(m, constant, &mut seen, &mut |id| {
                closed.remove(id);
            })
        };
        m.globals().iter().flat_map(|&id| m.global(id).operands()).for_each(&mut open);
        for f in m.definitions().map(|id| body(m, id)) {
            for inst in f.insts_by_id() {
                let target = f.as_call(m, inst).and_then(|call| call.target).filter(|&target| m.body(target).is_some());
                if let Some(target) = target {
                    callers[target].push((f.id(), inst));
                    callees[f.id()].push(target);
                }
                let others = &f.operands(inst)[usize::from(target.is_some())..];
                others.iter().copied().filter(|operand| operand.is_constant()).for_each(&mut open);
            }
        }
        let cycles = components(m.global_capacity(), m.definitions(), |id| &callees[id]);
        let mut recursive = m.global_set();
        for cycle in &cycles {
            recursive.extend(cycle.iter().copied().filter(|&id| cycle.len() > 1 || callees[id].contains(&id)));
        }
        Program { cycles, callers, closed, recursive }
    }

    /// The direct calls.
    pub fn callers(&self, id: GlobalId) -> &[Site] {
        &self.callers[id]
    }

    /// Whether the direct calls are all that there can be.
    pub fn is_closed(&self, id: GlobalId) -> bool {
        self.closed.contains(id)
    }

    /// Whether the function is on a cycle of direct calls.
    pub fn is_recursive(&self, id: GlobalId) -> bool {
        self.recursive.contains(id)
    }

    /// Callees first.
    pub fn functions(&self) -> impl DoubleEndedIterator<Item = GlobalId> {
        self.cycles.iter().flatten().copied()
    }
}
