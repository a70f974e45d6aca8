//! What is known of the values of arguments and results: `nonnull`, `noundef`, `align`, `dereferenceable`, `noalias`.

use inbounds_analysis::Query;
use inbounds_analysis::alias::{AliasAnalysis, Location, PointerUses, is_local_object};
use inbounds_analysis::pointer::{
    declared_align, dereferenceable_bytes, null_is_valid, strip_constant_offset, underlying_object,
};
use inbounds_ir::{
    Align, Attachments, Attr, AttrKind, AttrList, AttrSet, AttrSetData, CallSig, Captures, Function, GlobalId, Inst,
    Module, Opcode, Value,
};
use rayon::prelude::*;

use super::Options;
use crate::ipo::program::{Program, body, edit_body, may_change, prologue};
use crate::log::Log;

#[derive(Clone, Copy, Default, PartialEq)]
struct Facts {
    is_non_null: bool,
    is_defined: bool,
    align: Align,
    bytes: u64,
}

impl Facts {
    fn of(m: &Module, f: &Function, value: Value, at: Inst) -> Facts {
        let query = Query::new(m, f).at(at);
        let mut facts = Facts { is_defined: query.is_well_defined(value), ..Facts::default() };
        if query.ty(value).is_ptr() && !value.is_undef_or_poison() {
            let (base, offset) = strip_constant_offset(m, f, value);
            facts.is_non_null = query.is_non_zero(value);
            facts.align = declared_align(m, f, base).at_offset(offset as u64);
            // `dereferenceable` also says that the pointer is not poison.
            facts.bytes = match u64::try_from(offset) {
                Ok(offset) if facts.is_defined => dereferenceable_bytes(m, f, base).saturating_sub(offset),
                _ => 0,
            };
        }
        facts
    }

    /// What is left after attributes that turn a value which does not fit them into poison.
    fn through(self, set: &AttrSetData) -> Facts {
        use AttrKind::{NoFpClass, NonNull, Range};
        let fits = (self.is_non_null || !set.has(NonNull))
            && set.align() <= Some(self.align)
            && !set.has(Range)
            && !set.has(NoFpClass);
        if fits { self } else { Facts { is_defined: false, bytes: 0, ..self } }
    }

    fn of_argument(m: &Module, f: &Function, call: Inst, index: usize) -> Facts {
        let sets = f.as_call(m, call).into_iter().flat_map(|call| call.param_attrs(index));
        sets.fold(Facts::of(m, f, f.call_args(call)[index], call), Facts::through)
    }

    fn shared_with(self, other: Facts) -> Facts {
        let is_non_null = self.is_non_null && other.is_non_null;
        let is_defined = self.is_defined && other.is_defined;
        Facts { is_non_null, is_defined, align: self.align.min(other.align), bytes: self.bytes.min(other.bytes) }
    }

    fn add_to(self, m: &Module, set: AttrSet) -> AttrSet {
        use AttrKind::*;
        let old = m.attrs(set);
        // On these, the alignment is part of how the argument is passed.
        if self == Facts::default() || [ByVal, ByRef, InAlloca, Preallocated, ImmArg].iter().any(|&kind| old.has(kind))
        {
            return set;
        }
        let attrs = [
            self.is_non_null.then_some(Attr::Flag(NonNull)),
            self.is_defined.then_some(Attr::Flag(NoUndef)),
            (self.align > old.align().unwrap_or_default()).then(|| Attr::align(self.align)),
            (self.bytes > old.int(Dereferenceable).unwrap_or(0)).then_some(Attr::Int(Dereferenceable, self.bytes)),
        ];
        m.with_attrs(set, attrs.into_iter().flatten())
    }
}

/// Whether what is dereferenceable on entry stays so, which the attribute promises.
fn keeps_memory(m: &Module, id: GlobalId) -> bool {
    let attrs = m.function_attrs(m.function_info(id).attrs);
    attrs.has(AttrKind::NoFree) && attrs.has(AttrKind::NoSync)
}

/// The function's attributes, with what its first accesses show of its parameters and its returns of its result.
pub fn from_own_code(m: &Module, f: &Function) -> AttrList {
    let mut params = vec![Facts::default(); f.arg_count()];
    let mut note_access = |pointer: Value, size: u64, align: Align| {
        let (base, offset) = strip_constant_offset(m, f, pointer);
        if let Some(facts) = base.as_arg().map(|index| &mut params[index]) {
            facts.align = facts.align.max(align.at_offset(offset as u64));
            facts.is_defined = true;
            facts.is_non_null |= offset == 0 && !null_is_valid(m, f, f.type_of(m, base));
            if let Some(offset) =
                u64::try_from(offset).ok().filter(|&offset| offset <= facts.bytes && keeps_memory(m, f.id()))
            {
                facts.bytes = facts.bytes.max(offset.saturating_add(size));
            }
        }
    };
    for inst in prologue(m, f) {
        let operation = f.operation(inst);
        if matches!(operation.opcode, Opcode::Load | Opcode::Store) && !operation.is_volatile() {
            let is_store = operation.opcode == Opcode::Store;
            let size = m.store_size(f.accessed_type(m, inst));
            size.into_iter()
                .filter(|&size| size > 0)
                .for_each(|size| note_access(f.operand(inst, usize::from(is_store)), size, operation.align()));
        }
        for (call, index) in
            f.as_call(m, inst).into_iter().flat_map(|call| (0..call.args.len()).map(move |index| (call, index)))
        {
            for set in call.param_attrs(index).into_iter().filter(|set| !set.has(AttrKind::ByVal)) {
                set.int(AttrKind::Dereferenceable)
                    .into_iter()
                    .for_each(|size| note_access(call.args[index], size, set.align().unwrap_or_default()));
            }
        }
    }
    let returns = || {
        f.blocks()
            .map(|block| f.terminator(block))
            .filter_map(|inst| Some((f.matching::<1>(inst.into(), Opcode::Ret)?[0], inst)))
    };
    // The object may be gone once the function has returned.
    let result = returns()
        .map(|(value, ret)| Facts {
            bytes: 0,
            ..Facts::of(m, f, value, ret).through(m.result_attrs(m.function_info(f.id()).attrs))
        })
        .reduce(Facts::shared_with);
    let is_fresh = |value: Value| {
        let is_allocation =
            value.as_inst().and_then(|inst| f.as_call(m, inst)).is_some_and(|call| call.result_has(AttrKind::NoAlias));
        f.type_of(m, value).is_ptr() && (value.is_zero() || (is_allocation && !PointerUses::of(m, f, value).escapes))
    };
    m.edit_attr_list(m.function_info(f.id()).attrs, |sets| {
        params
            .iter()
            .enumerate()
            .for_each(|(index, facts)| *sets.param_mut(index) = facts.add_to(m, sets.param(index)));
        if let Some(facts) = result {
            sets.result = m.with_attrs(
                facts.add_to(m, sets.result),
                returns().all(|(value, _)| is_fresh(value)).then_some(Attr::Flag(AttrKind::NoAlias)),
            );
        }
    })
}

/// The attributes of a function whose callers are all known, with what holds for their arguments.
pub fn from_callers(m: &Module, program: &Program, id: GlobalId) -> AttrList {
    let sites = || program.callers(id).iter().map(|&(caller, call)| (body(m, caller), call));
    m.edit_attr_list(m.function_info(id).attrs, |sets| {
        for index in 0..body(m, id).arg_count() {
            let passes_own =
                |&(f, call): &(&Function, Inst)| f.id() == id && f.call_args(call)[index] == Value::arg(index);
            let mut all =
                sites().filter(|site| !passes_own(site)).map(|(f, call)| Facts::of_argument(m, f, call, index));
            let Some(first) = all.next() else { continue };
            let Some(facts) = all.try_fold(first, |shared, facts| {
                Some(shared.shared_with(facts)).filter(|&shared| shared != Facts::default())
            }) else {
                continue;
            };
            let mut set = Facts { bytes: if keeps_memory(m, id) { facts.bytes } else { 0 }, ..facts }
                .add_to(m, sets.param(index));
            if m.attrs(set).captures() == Captures::NONE && sites().all(|(f, call)| is_only_way_in(m, f, call, index)) {
                set = m.with_attrs(set, [Attr::Flag(AttrKind::NoAlias)]);
            }
            *sets.param_mut(index) = set;
        }
    })
}

/// Whether the callee can reach an argument's object through nothing but that argument.
fn is_only_way_in(m: &Module, f: &Function, call: Inst, index: usize) -> bool {
    let args = f.call_args(call);
    let object = underlying_object(m, f, args[index]);
    let mut aliases = AliasAnalysis::default();
    let whole = |pointer| Location::new(m, f, pointer, None, Attachments::NONE);
    // A `noalias` parameter may share memory that is only read, but then nothing writes to it through either.
    is_local_object(m, f, object)
        && aliases.is_private(m, f, object)
        && args.iter().enumerate().all(|(other, &arg)| {
            other == index || !f.type_of(m, arg).is_ptr() || !aliases.may_alias(m, f, &whole(arg), &whole(object))
        })
}

/// Writes at each call what is known there of its arguments.
pub fn annotate_calls(m: &mut Module, options: &Options, log: &mut Log) {
    let annotated = |f: &Function, inst: Inst| {
        let call = f.as_call(m, inst).filter(|call| call.intrinsic.is_none())?;
        call.target.filter(|&target| options.annotates_declarations || m.body(target).is_some())?;
        let attrs = m.edit_attr_list(call.sig.attrs, |sets| {
            for index in (0..call.args.len()).filter(|&index| !call.param_has(index, AttrKind::ByVal)) {
                *sets.param_mut(index) =
                    Facts { bytes: 0, ..Facts::of_argument(m, f, inst, index) }.add_to(m, sets.param(index));
            }
        });
        (attrs != call.sig.attrs).then(|| (inst, m.intern_call_sig(CallSig { attrs, ..call.sig.clone() })))
    };
    let ids: Vec<GlobalId> = m.definitions().filter(|&id| may_change(m, id)).collect();
    let edits: Vec<Vec<_>> = ids
        .par_iter()
        .map(|&id| body(m, id))
        .map(|f| f.insts_by_id().filter_map(|inst| annotated(f, inst)).collect())
        .collect();
    for (&id, edits) in ids.iter().zip(edits) {
        log.count("calls given attributes", edits.len());
        edit_body(m, id, |_, f| {
            edits.into_iter().for_each(|(inst, sig)| f.set_operation(inst, f.operation(inst).with_sig(sig)))
        });
        if options.manifests_internal {
            mark_returned_captures(m, id);
        }
    }
}

/// Marks the parameters that are captured by being returned and in no other way, by the name that LLVM's tests know.
fn mark_returned_captures(m: &mut Module, id: GlobalId) {
    let mark = Attr::String(m.sym("no-capture-maybe-returned"), inbounds_ir::Sym::EMPTY);
    m.function_info_mut(id).attrs = m.edit_attr_list(m.function_info(id).attrs, |sets| {
        for set in &mut sets.params {
            let captures = m.attrs(*set).captures();
            *set =
                m.with_attrs(*set, (captures.other.is_empty() && !captures.returned.is_empty()).then(|| mark.clone()));
        }
    });
}
