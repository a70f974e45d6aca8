//! Calls. The callee is not looked into: what it does is an input, within the limits of its attributes.
//!
//! Calls that may write memory are numbered as they are made. Both functions must make the same ones, and so each number
//! has one answer. A call that only reads may be repeated or dropped, so its answer follows from what it can see.

use std::rc::Rc;

use inbounds_interp::{is_library_name, only_reads_arguments};
use inbounds_ir::{
    Access, Attr, AttrKind, Call, Capture, Captures, Constant, Flags, Inst, MemoryEffects, MemoryKind, TailKind, Type,
};
use inbounds_target::library::LibraryFunction;
use inbounds_text::type_to_string;

use super::pointer::is_local;
use super::{Encoder, lane_types};
use crate::smt::Term;
use crate::world::{Change, Lane, OBJECT_BITS, Reach, Res, Side, Snapshot, World, leaked_param, unsupported};

pub const COUNT_BITS: u32 = 12;
const MAX_CALLS: usize = 150;
const MAX_COPIED: u64 = 64;

/// What a call says of its callee, beyond what is encoded as poison or undefined behaviour.
#[derive(Clone, PartialEq)]
pub struct Promises {
    pub effects: MemoryEffects,
    pub params: Vec<(Access, Captures)>,
    /// Any others, by name.
    pub others: Vec<String>,
}

impl Promises {
    pub fn include(&self, other: &Promises) -> bool {
        let covers = |((access, captures), (wider, more)): (&(Access, Captures), &(Access, Captures))| {
            wider.contains(*access) && more.other.contains(captures.other) && more.returned.contains(captures.returned)
        };
        self.effects & other.effects == self.effects
            && self.params.iter().zip(&other.params).all(covers)
            && other.others.iter().all(|promise| self.others.contains(promise))
    }
}

#[derive(Clone)]
pub struct CallEvent {
    pub is_made: Term,
    /// How many calls with effects came before.
    pub number: Term,
    pub name: String,
    pub callee: Term,
    /// The types and all else about how values are passed.
    pub signature: String,
    pub args: Vec<Lane>,
    /// The type of each of those.
    pub types: Vec<Type>,
    pub readable: Snapshot,
    pub promises: Promises,
    /// Whether it has metadata about aliasing.
    pub is_tagged: bool,
    /// What decides the answer.
    key: Vec<Term>,
    pub result: Vec<Lane>,
    pub result_type: Type,
}

impl CallEvent {
    /// Whether `new` is the same call, but perhaps for what is in memory.
    pub fn is_refined_by(&self, new: &CallEvent, world: &mut World) -> Term {
        if self.signature != new.signature {
            return Term::bool(false);
        }
        let is_same_callee = self.callee.equals(new.callee);
        if self.name != new.name && !self.name.is_empty() && !new.name.is_empty() {
            return Term::bool(false);
        }
        is_same_callee & world.choices.refines(&self.args, &new.args)
    }

    fn reads_hidden_state(&self) -> bool {
        self.promises
            .effects
            .with(MemoryKind::Argument, Access::empty())
            .with(MemoryKind::Other, Access::empty())
            .reads()
    }
}

impl Encoder<'_> {
    pub(super) fn call(&mut self, inst: Inst) -> Res<Vec<Lane>> {
        let (m, f) = (self.m, self.f);
        let (call, operation) = (f.as_call(m, inst).expect("a call"), f.operation(inst));
        if !call.sig.bundles.is_empty() && call.intrinsic != Some(inbounds_ir::Intrinsic::Assume) {
            return unsupported("an operand bundle");
        }
        if let Some(kind) =
            [AttrKind::ReturnsTwice, AttrKind::Convergent, AttrKind::StrictFp].into_iter().find(|&it| call.has(it))
        {
            return unsupported(format!("a call that is '{}'", kind.name()));
        }
        let mut args = Vec::new();
        for (index, &arg) in call.args.iter().enumerate() {
            let lanes = self.operand(arg)?;
            let is_copied = call.param_has(index, AttrKind::ByVal);
            args.push(if is_copied {
                lanes
            } else {
                self.apply_attributes(lanes, self.type_of(arg), &call.param_attrs(index))?
            });
        }
        let earlier_touches = self.run.touches.len();
        let known = match (call.intrinsic, self.library_function(&call)) {
            (Some(which), _) => self.intrinsic(which, inst, &call, &args)?,
            (_, Some(function)) => self.library_call(function, inst, &args)?,
            _ => None,
        };
        let result = match known {
            Some(result) => {
                self.check_known_call(inst, &call, &args, &result, earlier_touches);
                result
            }
            None => {
                let result = self.external_call(inst, &call, &args)?;
                self.with_fast_math(result, operation)?
            }
        };
        self.undefined_if(Term::bool(call.has(AttrKind::NoReturn)));
        let result = self.apply_attributes(result, operation.ty, &call.result_attrs())?;
        self.apply_metadata(inst, result)
    }

    /// The callee's name, if it has one, and its address.
    fn callee(&mut self, inst: Inst, call: &Call) -> Res<(String, Term)> {
        let m = self.m;
        let width = self.world.pointer_bits;
        if let Some(Constant::InlineAsm(asm)) = m.constant(call.callee) {
            self.doubt("inline assembly is not encoded");
            let flags = [asm.side_effects, asm.align_stack, asm.intel_dialect, asm.can_unwind];
            let name = format!(
                "asm \"{}\", \"{}\" {flags:?}",
                m.text(asm.text).escape_ascii(),
                m.text(asm.constraints).escape_ascii()
            );
            return Ok((name.clone(), Term::input(&name, &[], width)));
        }
        let Some(id) = call.target else {
            if call.callee.as_global().is_some() {
                return unsupported("a call whose type is not its callee's");
            }
            let pointer = self.definite_operand(call.callee)?;
            self.undefined_if(pointer.bits.is(0) & Term::bool(!self.world.null_is_valid));
            self.doubt_if(
                self.world.is_global(pointer.object) | is_local(pointer),
                "the callee may be a known function",
            );
            return Ok((String::new(), pointer.bits));
        };
        let info = m.function_info(id);
        if info.convention != call.sig.convention {
            return unsupported("a call whose convention is not its callee's");
        }
        let name = format!("@{}", m.name(id).escape_ascii());
        let is_known = LibraryFunction::called_by(m, self.f, call).is_some()
            || is_library_name(m.name(id))
            || only_reads_arguments(m.name(id));
        if info.is_defined || is_known || call.intrinsic.is_some() && !call.memory().writes() {
            self.doubt("what a callee does is known, but not encoded");
        }
        if call.intrinsic.is_some() {
            let flags = self.f.operation(inst).flags - Flags::NNAN - Flags::NINF;
            return Ok((name.clone(), Term::input(&format!("{name} {flags:?}"), &[], width)));
        }
        Ok((name, self.global(id)?.bits))
    }

    fn signature(&self, call: &Call) -> Res<String> {
        use AttrKind::*;
        let passing = |sets: [&inbounds_ir::AttrSetData; 2]| {
            let kinds = [SExt, ZExt, InReg, Nest, SRet, ByVal, ByRef, SwiftSelf, SwiftAsync, AlignStack];
            kinds.into_iter().filter(|&kind| sets.iter().any(|set| set.has(kind))).collect::<Vec<_>>()
        };
        let signature = self.m.signature(call.sig.function_type);
        let fixed = signature.variadic.then_some(signature.params.len());
        let mut text = format!(
            "{} {fixed:?} {:?} {:?}",
            call.sig.convention,
            lane_types(self.m, signature.result)?,
            passing(call.result_attrs())
        );
        for (index, &arg) in call.args.iter().enumerate() {
            if [InAlloca, Preallocated, SwiftError].iter().any(|&kind| call.param_has(index, kind)) {
                return unsupported("an argument in the caller's frame");
            }
            let copied =
                call.param_attrs(index).iter().find_map(|set| Some((self.m.store_size(set.ty(ByVal)?), set.align())));
            text += &format!(
                ", {} {:?} {copied:?}",
                type_to_string(self.m, self.type_of(arg)),
                passing(call.param_attrs(index))
            );
        }
        Ok(text)
    }

    fn promises(&mut self, inst: Inst, call: &Call) -> Res<Promises> {
        use AttrKind::*;
        let mut others: Vec<String> = Vec::new();
        let mut note = |place: &str, attr: Option<&Attr>| others.extend(attr.map(|attr| format!("{place} {attr:?}")));
        let mut is_exploitable = false;
        for set in call.function_attrs() {
            [NoFree, NoSync, NoCallback, NoRecurse, MustProgress, Speculatable, AllocKind, AllocSize, Builtin]
                .into_iter()
                .for_each(|kind| note("", set.get(kind)));
            is_exploitable |= set.has(AllocKind) || set.has(AllocSize);
        }
        call.result_attrs().into_iter().for_each(|set| note("result", set.get(NoAlias)));
        is_exploitable |= call.result_has(NoAlias);
        for index in 0..call.args.len() {
            for kind in [NoAlias, NoFree, Writable, Initializes, DeadOnReturn, DeadOnUnwind, Returned, SRet] {
                call.param_attrs(index).into_iter().for_each(|set| note(&index.to_string(), set.get(kind)));
                is_exploitable |= call.param_has(index, kind) && kind != Returned;
            }
        }
        if call.intrinsic.is_none() {
            let flags = self.f.operation(inst).flags;
            let licences = [Flags::REASSOC, Flags::ARCP, Flags::CONTRACT, Flags::AFN];
            others.extend(licences.into_iter().filter(|&it| flags.contains(it)).map(|it| format!("{it:?}")));
        }
        others.extend(Some(self.tags(inst)?).filter(|tags| !tags.is_empty()));
        if is_exploitable {
            self.doubt("an attribute of a call is not encoded");
        }
        let params = (0..call.args.len()).map(|index| (call.param_access(index), call.param_captures(index))).collect();
        Ok(Promises { effects: call.memory(), params, others })
    }

    /// What a call can read or write.
    fn reach(&self, call: &Call, args: &[Vec<Lane>], access: Access, sees_stack: bool) -> Reach {
        let effects = call.memory();
        let is_open = (effects.get(MemoryKind::Other) | effects.get(MemoryKind::Errno)).contains(access);
        let mut objects = if is_open { self.escaped_objects(|local| local.is_heap || sees_stack) } else { Vec::new() };
        for (index, lanes) in args.iter().enumerate().filter(|&(index, _)| !call.param_has(index, AttrKind::ByVal)) {
            if (call.param_access(index) & effects.get(MemoryKind::Argument)).contains(access) {
                objects.extend(
                    lanes.iter().filter(|lane| !lane.object.is_false()).map(|lane| (!lane.poison, lane.object)),
                );
            }
        }
        Reach { is_open, objects }
    }

    /// The scalars that the callee gets, with their types. Of a `byval` argument those are its bytes.
    fn passed(&mut self, inst: Inst, call: &Call, args: &[Vec<Lane>]) -> Res<(Vec<Lane>, Vec<Type>)> {
        let (mut passed, mut types) = (Vec::new(), Vec::new());
        for (index, lanes) in args.iter().enumerate() {
            if let Some(ty) = call.param_attrs(index).iter().find_map(|set| set.ty(AttrKind::ByVal)) {
                let size = self.store_size(ty)?;
                if size > MAX_COPIED {
                    return unsupported("a large 'byval' argument");
                }
                let pointer = self.apply_attributes(lanes.clone(), Type::PTR, &call.param_attrs(index))?[0];
                let pointer = self.touch_range(inst, pointer, self.size(size), Access::READ)?;
                self.escape_stored_if(is_local(pointer));
                for offset in 0..size {
                    passed.push(self.read_byte(pointer.advanced(offset)));
                    types.push(Type::I8);
                }
                continue;
            }
            let captures = call.param_captures(index);
            for &lane in lanes {
                self.name_outside(lane);
                self.escape_stored_if(is_local(lane));
                self.note_capture(lane, captures.other | captures.returned, Term::bool(true), false);
                let is_dead = self.is_on_stack(lane) & !self.is_alive(lane);
                self.fail_if(is_dead, "a call is handed a stack object outside its lifetime", false);
                self.doubt_if(is_dead, "a call is handed a stack object outside its lifetime");
                let is_partly_captured =
                    captures != Captures::NONE && (captures != Captures::ALL || !call.memory().writes());
                self.doubt_if(is_local(lane) & Term::bool(is_partly_captured), "a partial capture is not encoded");
            }
            passed.extend(lanes);
            types.extend(lane_types(self.m, self.type_of(call.args[index]))?);
        }
        Ok((passed.into_iter().map(|lane| self.world.published(lane)).collect(), types))
    }

    fn external_call(&mut self, inst: Inst, call: &Call, args: &[Vec<Lane>]) -> Res<Vec<Lane>> {
        if self.run.calls.len() + self.run.readers.len() >= MAX_CALLS {
            return unsupported("so many calls");
        }
        let (name, callee) = self.callee(inst, call)?;
        let (passed, types) = self.passed(inst, call, args)?;
        let mut promises = self.promises(inst, call)?;
        let is_tail = matches!(self.f.operation(inst).tail(), TailKind::Tail | TailKind::MustTail);
        let has_stack = !self.escaped_objects(|local| !local.is_heap).is_empty();
        let passes_stack = passed_stack(self, args, call);
        if is_tail && (has_stack || passes_stack) {
            self.doubt_if(Term::bool(self.side == Side::Source), "a 'tail' call is handed the stack");
            promises.others.push("tail".into());
        }
        let args = &args.iter().map(|lanes| self.world.choices.fixed(lanes)).collect::<Vec<_>>();
        let reach = self.reach(call, args, Access::READ, !is_tail);
        let mut event = CallEvent {
            is_made: self.state.is_reached,
            number: self.state.calls,
            name,
            callee,
            signature: self.signature(call)?,
            args: passed,
            types,
            readable: Snapshot { side: self.side, memory: self.state.memory, reach },
            promises,
            is_tagged: !self.tags(inst)?.is_empty(),
            key: vec![self.state.calls],
            result: Vec::new(),
            result_type: self.f.result_type(inst),
        };
        self.check_call_against_promises(call, args);
        let writable = self.reach(call, args, Access::WRITE, !is_tail);
        let writes = call.memory().writes();
        for (index, lanes) in args.iter().enumerate() {
            let Captures { other, returned } = call.param_captures(index);
            for &lane in lanes.iter().filter(|_| (other | returned).contains(Capture::READ_PROVENANCE)) {
                self.escape_if(Term::bool(true), lane);
            }
        }
        let known = self.known_locals();
        if writes {
            self.apply_effects(call, writable, known.clone())?;
        } else {
            event.key = self.key_of_reader(call, &event);
        }
        let answer = |part: &str, width| {
            let owner = if writes { "call" } else { &event.signature };
            Term::input(&format!("{owner} {part}"), &event.key, width)
        };
        if !call.has(AttrKind::Speculatable) {
            self.end_call(call, answer("returns", 1), answer("unwinds", 1));
        }
        for (index, ty) in lane_types(self.m, event.result_type)?.into_iter().enumerate() {
            let mut lane =
                Lane::new(answer(&format!("result {index}"), self.width(ty)), answer(&format!("poison {index}"), 1));
            if ty.is_ptr() {
                lane.object = self.world.import(answer(&format!("object {index}"), OBJECT_BITS), &known);
                lane.param = leaked_param(self.state.has_leaked);
            }
            self.world.preferences.push(!lane.poison);
            event.result.push(lane);
        }
        if let Some(argument) = call.returned_argument() {
            if self.type_of(argument) != event.result_type {
                return unsupported("a 'returned' argument of another type");
            }
            event.result = self.operand(argument)?;
        }
        let result = event.result.clone();
        if writes { &mut self.run.calls } else { &mut self.run.readers }.push(event);
        Ok(result)
    }

    fn apply_effects(&mut self, call: &Call, reach: Reach, known: Vec<(usize, Term)>) -> Res<()> {
        let effects = call.memory();
        let is_removable = call.has(AttrKind::NoUnwind) && call.has(AttrKind::WillReturn);
        if is_removable && (!effects.reads() || !effects.with(MemoryKind::Argument, Access::empty()).writes()) {
            self.doubt("a call that only writes memory may be dropped or moved");
        }
        if !effects.get(MemoryKind::Other).contains(effects.get(MemoryKind::Errno)) {
            self.doubt("errno is not told from other memory");
        }
        let number = self.state.calls;
        if !call.has(AttrKind::NoFree) {
            let mut frees = self.state.is_reached;
            if !reach.is_open || self.m.function_attrs(self.attrs()).has(AttrKind::NoFree) {
                frees = frees & self.world.disputed("a call may free memory against the attributes");
            }
            self.world.frees.push((frees, number));
        }
        if reach.is_open || !reach.objects.is_empty() {
            let (before, has_leaked) = (self.state.memory, self.state.has_leaked);
            let change = Change::Call { before, number, reach: Rc::new(reach), known: known.into(), has_leaked };
            self.state.memory = self.world.change(change)?;
        }
        self.state.calls = number.map_leaves(|count| count.plus(1));
        Ok(())
    }

    /// A call that only reads takes the key of an earlier one that saw the same, or that it refines.
    fn key_of_reader(&mut self, call: &Call, event: &CallEvent) -> Vec<Term> {
        let args = self.world.choices.fixed(&event.args);
        let own = self.run.readers.len() + self.source.map_or(0, |source| source.readers.len());
        let mut key = vec![Term::int(COUNT_BITS, own as u64), event.callee];
        key.extend(args.iter().map(|lane| lane.bits));
        let is_in_time = |earlier: &CallEvent| {
            if event.reads_hidden_state() { earlier.number.equals(event.number) } else { Term::bool(true) }
        };
        let mut candidates = Vec::new();
        for earlier in self.run.readers.iter().filter(|it| it.signature == event.signature && it.name == event.name) {
            let mut is_same = earlier.is_made & earlier.callee.equals(event.callee) & is_in_time(earlier);
            if earlier.args != event.args {
                let old = self.world.choices.fixed(&earlier.args);
                is_same = is_same & Term::all(old.into_iter().zip(&args).map(|(old, &new)| old.is_same(new)));
            }
            if !is_same.is_false() {
                candidates.push((
                    is_same & self.world.is_same_memory(&earlier.readable, &event.readable),
                    earlier.key.clone(),
                ));
            }
        }
        if let Some(source) = self.source {
            let mut is_matched = Term::bool(false);
            let mut matches = Vec::new();
            for old in source.readers.iter().filter(|old| old.promises.include(&event.promises)) {
                let is_same = old.is_made & old.is_refined_by(event, self.world);
                if !is_same.is_false() {
                    let place = self.world.witness();
                    let is_same =
                        is_same & is_in_time(old) & self.world.memory_refines(&old.readable, &event.readable, place);
                    is_matched |= is_same;
                    matches.push((is_same, old.key.clone()));
                }
            }
            candidates.splice(..0, matches);
            if !self.was_speculatable(call) {
                self.fail_if(!is_matched, "the new function makes a call that the old does not", true);
            }
        }
        for (is_same, earlier) in candidates.into_iter().rev() {
            key = earlier.into_iter().zip(key).map(|(earlier, own)| is_same.select(earlier, own)).collect();
        }
        key
    }

    /// The new module cannot allow itself a call by declaring the callee anew.
    fn was_speculatable(&self, call: &Call) -> bool {
        let old = self.other.m;
        let twin = call.target.and_then(|id| old.lookup(old.sym(self.m.name(id))));
        let is_allowed = |id| {
            old.global(id).as_function().is_some()
                && old.function_attrs(old.function_info(id).attrs).has(AttrKind::Speculatable)
        };
        call.has(AttrKind::Speculatable) && twin.map_or(call.intrinsic.is_some(), is_allowed)
    }

    /// A call returns, unwinds or never ends.
    fn end_call(&mut self, call: &Call, returns: Term, throws: Term) {
        let (unwinds, hangs) = (!returns & throws, !returns & !throws);
        let must_end = call.has(AttrKind::WillReturn) || self.m.function_attrs(self.attrs()).has(AttrKind::WillReturn);
        self.undefined_if(hangs & Term::bool(must_end));
        if call.has(AttrKind::NoUnwind) {
            self.undefined_if(unwinds);
        } else {
            self.unwind_if(unwinds);
        }
        self.world.preferences.push(returns | Term::bool(call.has(AttrKind::NoReturn)));
        if !(call.has(AttrKind::WillReturn) && call.has(AttrKind::NoUnwind)) {
            self.state.is_reached = self.state.is_reached & returns;
        }
    }
}

fn passed_stack(encoder: &Encoder, args: &[Vec<Lane>], call: &Call) -> bool {
    let passes = |(index, lanes): (usize, &Vec<Lane>)| {
        !call.param_has(index, AttrKind::ByVal) && lanes.iter().any(|&lane| !encoder.is_on_stack(lane).is_false())
    };
    args.iter().enumerate().any(passes)
}
