//! What a function promises about its accesses and its pointer parameters.
//!
//! A promise that is not encoded gives the old function nothing. The new function may repeat it only about accesses that
//! the old one makes too, which `refinement` checks by the list of each function's accesses.

use std::fmt::Write;

use inbounds_ir::{
    Access, AttrKind, AttrSetData, Call, Capture, Field, Inst, Intrinsic, Md, MemoryKind, Module, Sym, TailKind,
};
use inbounds_text::Printer;

use super::pointer::is_local;
use super::{Encoder, Version};
use crate::smt::Term;
use crate::world::{ANY_PARAM, Lane, Res, Side, unsupported};

/// The metadata that relates an access to others.
const ALIASING: [Sym; 8] = [
    Sym::TBAA,
    Sym::TBAA_STRUCT,
    Sym::ALIAS_SCOPE,
    Sym::NOALIAS,
    Sym::INVARIANT_LOAD,
    Sym::INVARIANT_GROUP,
    Sym::ACCESS_GROUP,
    Sym::CAPTURES,
];

const MAX_NODES: usize = 500;

/// One access to memory.
pub struct Touch {
    pub is_made: Term,
    pub pointer: Lane,
    pub is_local: Term,
    pub size: Term,
    pub access: Access,
    /// Its metadata about aliasing, in a form that is the same in both modules.
    pub tags: String,
    /// Whether it may break a promise that is not encoded.
    pub is_unchecked: Term,
}

/// Whether two accesses break the `noalias` of a parameter for sure, and whether they may.
pub fn aliasing_conflict(version: Version, touches: &[Touch]) -> (Term, Term) {
    let (mut is_sure, mut is_possible) = (Term::bool(false), Term::bool(false));
    for param in
        (0..version.f.arg_count()).filter(|&at| version.m.param_attrs(version.attrs(), at).has(AttrKind::NoAlias))
    {
        for (index, a) in touches.iter().enumerate() {
            for b in touches[..index].iter().filter(|b| (a.access | b.access).contains(Access::WRITE)) {
                let (p, q) = (a.pointer, b.pointer);
                let is_near = (p.bits - q.bits).ult(b.size) | (q.bits - p.bits).ult(a.size);
                let overlaps = a.is_made & b.is_made & !is_local(p) & p.object.equals(q.object) & is_near;
                let is_unknown = p.param.is(ANY_PARAM) | q.param.is(ANY_PARAM);
                let differs = p.param.is(param as i64 + 1) ^ q.param.is(param as i64 + 1);
                is_sure |= overlaps & differs & !is_unknown;
                is_possible |= overlaps & (differs | is_unknown);
            }
        }
    }
    (is_sure, is_possible)
}

pub fn forbidden_access(param: &AttrSetData) -> Access {
    let forbids =
        |kind, access| if param.has(kind) || param.has(AttrKind::ReadNone) { access } else { Access::empty() };
    forbids(AttrKind::ReadOnly, Access::WRITE) | forbids(AttrKind::WriteOnly, Access::READ)
}

/// Writes out the graph below a node. Nodes are numbered in the order in which the function meets them.
fn describe(m: &Module, root: Md, seen: &mut Vec<Md>, text: &mut String) {
    let mut pending = vec![Field::Node(root)];
    while let Some(field) = pending.pop().filter(|_| seen.len() <= MAX_NODES) {
        match field {
            Field::Node(node) if let Some(number) = seen.iter().position(|&other| other == node) => {
                write!(text, "!{number} ")
            }
            Field::Node(node) => {
                seen.push(node);
                pending.extend(m.node(node).fields.iter().rev());
                write!(text, "{{{} ", m.node(node).fields.len())
            }
            Field::Str(string) => write!(text, "{:?} ", m.text(string)),
            Field::Value(value) | Field::Wide(value) => write!(text, "{} ", Printer::new(m, None).value(value)),
            Field::Null | Field::Int(_) => write!(text, "{field:?} "),
        }
        .expect("a string takes any text");
    }
}

impl Encoder<'_> {
    pub(super) fn tags(&mut self, inst: Inst) -> Res<String> {
        let mut text = String::new();
        for kind in ALIASING {
            if let Some(node) = self.f.attachment(self.m, inst, kind) {
                text += &format!("{} ", self.m.text(kind).escape_ascii());
                describe(self.m, node, &mut self.seen_nodes, &mut text);
            }
        }
        if self.seen_nodes.len() > MAX_NODES {
            return unsupported("so much metadata about aliasing");
        } else if !text.is_empty() {
            self.doubt("metadata about aliasing is not encoded");
        }
        Ok(text)
    }

    pub(super) fn check_promises(&mut self, inst: Inst, pointer: Lane, size: Term, access: Access) -> Res<()> {
        let (m, attrs) = (self.m, self.attrs());
        let is_made = !size.is(0);
        let is_unknown = pointer.param.is(ANY_PARAM);
        // Nobody can see a read of a constant, nor what happens to the function's own objects.
        let is_seen = is_made & !is_local(pointer) & self.is_writable(pointer);
        let effects = m.function_attrs(attrs).memory();
        let (other, errno) = (effects.get(MemoryKind::Other), effects.get(MemoryKind::Errno));
        let mut rules =
            vec![(pointer.param.is(0), other | errno), (!pointer.param.is(0), effects.get(MemoryKind::Argument))];
        let mut is_unchecked = is_seen & pointer.param.is(0) & Term::bool(!other.contains(access));
        for index in 0..self.f.arg_count() {
            let set = m.param_attrs(attrs, index);
            let forbidden = forbidden_access(set);
            let is_based = pointer.param.is(index as i64 + 1);
            rules.push((is_based, Access::READ_WRITE - forbidden));
            if set.has(AttrKind::ByVal) && !(effects.get(MemoryKind::Argument) - forbidden).contains(access) {
                is_unchecked |= is_based;
            }
        }
        is_unchecked |= is_seen & is_unknown & Term::bool(!other.contains(access));
        for (applies, allowed) in rules.into_iter().filter(|rule| !rule.1.contains(access)) {
            // What is only written may still be read back.
            if allowed == Access::WRITE {
                is_unchecked |= is_seen & applies;
            } else {
                self.undefined_if(is_seen & applies & !is_unknown);
                let is_named = Term::bool(pointer.object.as_int().is_some());
                self.doubt_if(is_made & applies & !is_seen & !is_local(pointer) & !is_named, "memory may be constant");
            }
            is_unchecked |= is_seen & is_unknown;
        }
        if self.side == Side::Source {
            self.doubt_if(is_unchecked, "a promise about an access is not encoded");
        }
        let tags = self.tags(inst)?;
        self.run.touches.push(Touch {
            is_made: self.state.is_reached & is_made,
            pointer,
            is_local: is_local(pointer),
            size,
            access,
            tags,
            is_unchecked,
        });
        Ok(())
    }

    /// Holds a call whose meaning is encoded to its own attributes. Its accesses follow the `earlier_touches`.
    pub(super) fn check_known_call(
        &mut self,
        inst: Inst,
        call: &Call,
        args: &[Vec<Lane>],
        result: &[Lane],
        earlier_touches: usize,
    ) {
        let is_tail = matches!(self.f.operation(inst).tail(), TailKind::Tail | TailKind::MustTail);
        let pointers: Vec<usize> = (0..args.len()).filter(|&at| self.type_of(call.args[at]).is_ptr()).collect();
        for index in earlier_touches..self.run.touches.len() {
            let Touch { is_made, pointer, access, .. } = self.run.touches[index];
            // An intrinsic writes through its first pointer and reads through its second. The library reads through all.
            let used = match call.intrinsic {
                Some(_) => &pointers[usize::from(access == Access::READ)..][..1],
                None => &pointers[..],
            };
            let allowed = call.memory().get(MemoryKind::Argument);
            let is_forbidden = used.iter().any(|&at| !(call.param_access(at) & allowed).contains(access));
            self.run.is_undefined |= is_made & Term::bool(is_forbidden) & self.is_writable(pointer);
            if is_tail {
                let uses_stack = is_made & self.is_on_stack(pointer);
                self.run.is_undefined |= uses_stack;
                self.doubt_if(uses_stack, "a 'tail' call is handed the stack");
            }
        }
        if call.intrinsic == Some(Intrinsic::MemMove)
            && pointers.iter().any(|&at| call.param_has(at, AttrKind::NoAlias))
        {
            const REASON: &str = "'noalias' on a move of memory is not encoded";
            let may_overlap = args[0][0].object.equals(args[1][0].object);
            self.doubt_if(may_overlap, REASON);
            self.fail_if(may_overlap, REASON, false);
        }
        for (_, lanes) in args.iter().enumerate().filter(|&(at, _)| call.param_has(at, AttrKind::Returned)) {
            const REASON: &str = "the 'returned' argument may not be the result";
            let differs = Term::bool(lanes[..] != *result);
            self.doubt_if(differs, REASON);
            self.fail_if(differs, REASON, false);
        }
    }

    /// Where a callee could break a promise of the function, the old function gains nothing, and the new one must not
    /// be the first to make that promise.
    pub(super) fn check_call_against_promises(&mut self, call: &Call, args: &[Vec<Lane>]) {
        const REASON: &str = "a callee may break what the function promises";
        let (own, other) = (self.m.function_attrs(self.attrs()), self.other.m.function_attrs(self.other.attrs()));
        let (allowed, effects) = (own.memory(), call.memory());
        let is_new = allowed & other.memory() != other.memory();
        let beyond_arguments = effects.with(MemoryKind::Argument, Access::empty());
        let mut risks = vec![(Term::bool(beyond_arguments & allowed != beyond_arguments), is_new, true)];
        for kind in
            [AttrKind::NoFree, AttrKind::NoSync, AttrKind::NoRecurse, AttrKind::NoCallback, AttrKind::MustProgress]
        {
            let is_kept = call.has(kind) || call.intrinsic.is_some() || kind == AttrKind::NoFree && !effects.writes();
            if own.has(kind) && !is_kept && !other.has(kind) {
                self.fail_if(Term::bool(true), REASON, kind == AttrKind::NoFree);
            }
        }
        for (place, lanes) in args.iter().enumerate() {
            let access = call.param_access(place) & effects.get(MemoryKind::Argument);
            for lane in lanes.iter().filter(|lane| !lane.object.is_false()) {
                let is_beyond = |kind| Term::bool(!allowed.get(kind).contains(access));
                let is_other = lane.param.is(0) | lane.param.is(ANY_PARAM);
                let breaks =
                    (is_other & is_beyond(MemoryKind::Other)) | (!lane.param.is(0) & is_beyond(MemoryKind::Argument));
                risks.push((!is_local(*lane) & breaks, is_new, true));
                for index in 0..self.f.arg_count() {
                    let forbidden = forbidden_access(self.m.param_attrs(self.attrs(), index));
                    let is_new =
                        !forbidden_access(self.other.m.param_attrs(self.other.attrs(), index)).contains(forbidden);
                    let is_copied = call.param_captures(place).other.contains(Capture::READ_PROVENANCE);
                    let breaks = forbidden.intersects(access) || is_copied && !forbidden.is_empty();
                    risks.push((
                        lane.param.is(index as i64 + 1) & Term::bool(breaks),
                        is_new,
                        forbidden.intersects(access),
                    ));
                }
            }
        }
        for (condition, is_new, is_certain) in risks {
            if self.side == Side::Source {
                self.doubt_if(condition, REASON);
            } else if is_new {
                self.fail_if(condition, REASON, is_certain);
            }
        }
    }

    /// Something about a pointer becomes known outside, other than by the result, if `condition` holds.
    pub(super) fn note_capture(&mut self, pointer: Lane, shown: Capture, condition: Term, is_certain: bool) {
        for index in 0..self.f.arg_count() {
            if !self.m.param_attrs(self.attrs(), index).captures().other.contains(shown) {
                let is_based = pointer.param.is(index as i64 + 1) & !pointer.poison;
                self.note_broken_captures(index, condition & is_based, is_certain);
            }
        }
    }

    /// The LangRef does not say what a forbidden capture does, so the new function may make one only if the old does.
    pub(super) fn note_broken_captures(&mut self, index: usize, condition: Term, is_certain: bool) {
        self.run.captures[index] |= self.state.is_reached & condition;
        let Some(source) = self.source else {
            return self.doubt_if(condition, "a parameter is captured against its attribute");
        };
        let captures = |m: &Module, attrs| m.param_attrs(attrs, index).captures();
        let is_same = captures(self.m, self.attrs()) == captures(self.other.m, self.other.attrs());
        let is_excused = Term::bool(is_same) & source.captures[index];
        self.fail_if(condition & !is_excused, "a parameter is captured against its attribute", is_certain);
    }
}
