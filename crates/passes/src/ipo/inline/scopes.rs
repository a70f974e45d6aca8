//! Alias scopes of inlined code: fresh copies of the callee's, and new ones that keep what `noalias` parameters say.

use inbounds_analysis::alias::{PointerUses, is_identified_object, needs_escape};
use inbounds_analysis::effects::is_hint;
use inbounds_analysis::pointer::underlying_object;
use inbounds_ir::{
    Attachments, AttrKind, AttrList, Field, Function, HandleMap, Inst, Md, MemoryKind, Module, NodeKind, Opcode, Sym,
    Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Lists grow with every level of inlining. Past this length, the oldest exclusions are forgotten.
const LIST_LIMIT: usize = 8;
const PARAMETER_LIMIT: usize = 31;

/// Sets of the callee's `noalias` parameters.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Marks {
    based_on: u32,
    apart_from: u32,
}

/// Which `noalias` parameters of a callee are worth a scope, and how each instruction relates to them.
#[derive(Default)]
pub struct ParameterScopes {
    /// A set of bits, one for each `noalias` parameter that is used.
    useful: u32,
    /// Empty if none is useful.
    marks: HandleMap<Inst, Marks>,
}

/// A `noalias` parameter that is used.
struct Parameter {
    value: Value,
    may_escape: bool,
}

pub struct Scopes<'a> {
    m: &'a Module,
    /// The scope of each `noalias` parameter, where one says anything.
    parameter_scopes: SmallVec<[Option<Md>; 4]>,
    useful: u32,
    copies: FxHashMap<Md, Md>,
    lists: FxHashMap<(Attachments, Marks), Attachments>,
}

/// What is known of an instruction's accesses with respect to the parameters.
fn marks(m: &Module, callee: &Function, params: &[Parameter], inst: Inst) -> Marks {
    let set =
        |test: &dyn Fn(&Parameter) -> bool| params.iter().rev().fold(0, |set, param| set << 1 | u32::from(test(param)));
    let operands = callee.operands(inst);
    let (pointers, reaches_further) = match callee.opcode(inst) {
        Opcode::Load => (operands, false),
        Opcode::Store => (&operands[1..], false),
        Opcode::Call | Opcode::Invoke => match callee.as_call(m, inst) {
            Some(call)
                if call.sig.bundles.is_empty()
                    && !is_hint(m, callee, inst)
                    && call.memory() != inbounds_ir::MemoryEffects::NONE =>
            {
                (
                    call.args,
                    call.memory().with(MemoryKind::Argument, Default::default()) != inbounds_ir::MemoryEffects::NONE,
                )
            }
            _ => return Marks::default(),
        },
        _ => return Marks::default(),
    };
    let mut based_on = 0;
    let mut through_escape = reaches_further;
    let mut only_params = !reaches_further;
    for &pointer in pointers {
        let ty = callee.type_of(m, pointer);
        if ty.is_int() || ty.is_float() {
            continue;
        }
        let object = underlying_object(m, callee, pointer);
        let param = set(&|param| object == param.value);
        based_on |= param;
        only_params &= param != 0;
        through_escape |= needs_escape(callee, object);
        if !ty.is_ptr()
            || !(object.as_arg().is_some()
                || object.is_constant()
                || needs_escape(callee, object)
                || is_identified_object(m, callee, object))
        {
            return Marks::default();
        }
    }
    Marks {
        based_on: if only_params { based_on } else { 0 },
        apart_from: set(&|param| !(through_escape && param.may_escape)) & !based_on,
    }
}

impl<'a> Scopes<'a> {
    pub fn new(m: &'a Module, parameters: &ParameterScopes) -> Scopes<'a> {
        let self_named = |rest: Option<Md>| {
            m.distinct_node(NodeKind::Tuple, |node| [Some(node), rest].into_iter().flatten().map(Field::Node).collect())
        };
        let useful = parameters.useful;
        let domain = (useful != 0).then(|| self_named(None));
        let parameter_scopes = (0..32 - useful.leading_zeros())
            .map(|index| (useful >> index & 1 != 0).then(|| self_named(domain)))
            .collect();
        Scopes { m, parameter_scopes, useful, copies: FxHashMap::default(), lists: FxHashMap::default() }
    }

    /// The lists of one scope each, for `llvm.experimental.noalias.scope.decl`.
    pub fn declarations(&self) -> impl Iterator<Item = Md> {
        self.parameter_scopes.iter().flatten().map(|&scope| self.m.tuple(&[Field::Node(scope)]))
    }

    /// A new scope or domain in the place of `node`. `is_scope` ones name their domain next.
    fn copy(&mut self, node: Md, is_scope: bool) -> Md {
        if let Some(&copy) = self.copies.get(&node) {
            return copy;
        }
        let mut fields = self.m.node(node).fields.clone();
        if is_scope && let Some(Field::Node(domain)) = fields.get_mut(1) {
            *domain = self.copy(*domain, false);
        }
        let copy = self.m.distinct_node(NodeKind::Tuple, |copy| {
            fields.iter_mut().take(1).for_each(|identity| *identity = Field::Node(copy));
            fields
        });
        self.copies.insert(node, copy);
        copy
    }

    /// A copy of a list of the callee's scopes, with the scopes of the parameters in `added`.
    pub fn list(&mut self, old: Option<Md>, added: u32, may_shorten: bool) -> Option<Md> {
        let old = old.map_or(&[][..], |old| &self.m.node(old).fields);
        let skipped = if may_shorten { old.len().saturating_sub(LIST_LIMIT) } else { 0 };
        let mut scopes: SmallVec<[Field; 16]> =
            old[skipped..].iter().filter_map(|scope| Some(Field::Node(self.copy(scope.as_node()?, true)))).collect();
        scopes.extend(
            self.parameter_scopes
                .iter()
                .enumerate()
                .filter(|(index, _)| added >> index & 1 != 0)
                .filter_map(|(_, scope)| scope.map(Field::Node)),
        );
        (!scopes.is_empty()).then(|| self.m.tuple(&scopes))
    }

    pub fn attachments(&mut self, old: Attachments, marks: Marks) -> Attachments {
        let m = self.m;
        // Being in a scope says too much unless every parameter that the access is based on has one.
        let marks = Marks {
            based_on: if marks.based_on & !self.useful == 0 { marks.based_on } else { 0 },
            apart_from: marks.apart_from & self.useful,
        };
        let scopes = m.attachment(old, Sym::ALIAS_SCOPE);
        let excluded = m.attachment(old, Sym::NOALIAS);
        if scopes.is_none() && excluded.is_none() && marks == Marks::default() {
            return old;
        }
        if let Some(&new) = self.lists.get(&(old, marks)) {
            return new;
        }
        let scopes = scopes.filter(|&scopes| m.node(scopes).fields.len() <= LIST_LIMIT);
        let new = m.with_attachment(old, Sym::ALIAS_SCOPE, self.list(scopes, marks.based_on, false));
        let new = m.with_attachment(new, Sym::NOALIAS, self.list(excluded, marks.apart_from, true));
        self.lists.insert((old, marks), new);
        new
    }
}

impl ParameterScopes {
    /// A parameter is useful if some access is based on it while another is apart from it, one of the two being a write.
    pub fn new(m: &Module, callee: &Function, attrs: AttrList) -> ParameterScopes {
        let is_noalias = |&index: &usize| m.param_attrs(attrs, index).has(AttrKind::NoAlias);
        let used = (0..callee.arg_count()).filter(is_noalias).map(Value::arg).filter(|&value| callee.is_used(value));
        let describe = |value| Parameter { value, may_escape: PointerUses::of(m, callee, value).escapes };
        let params: Vec<Parameter> = used.take(PARAMETER_LIMIT).map(describe).collect();
        if params.is_empty() {
            return ParameterScopes::default();
        }
        let mut table = callee.inst_map(Marks::default());
        let mut any = Marks::default();
        let mut written = Marks::default();
        for inst in callee.insts_by_id() {
            let found = marks(m, callee, &params, inst);
            any.add(found);
            if found != Marks::default() && inbounds_analysis::effects::may_write(m, callee, inst) {
                written.add(found);
            }
            table[inst] = found;
        }
        match any.based_on & written.apart_from | written.based_on & any.apart_from {
            0 => ParameterScopes::default(),
            useful => ParameterScopes { useful, marks: table },
        }
    }

    pub fn marks(&self, inst: Inst) -> Marks {
        self.marks.get(inst).copied().unwrap_or_default()
    }
}

impl Marks {
    fn add(&mut self, other: Marks) {
        self.based_on |= other.based_on;
        self.apart_from |= other.apart_from;
    }
}
