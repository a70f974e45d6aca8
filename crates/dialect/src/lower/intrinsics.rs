//! The old names and signatures of intrinsics.

use inbounds_ir::{
    Align, AttrKind, AttrList, AttrSet, CallSig, Function, GlobalId, Inst, IntrinsicSpec, Module, Opcode, Operation,
    Release, Type, Value,
};

use super::expansions::Expansion;
use super::{Inexpressible, Lowered, Lowering};
use crate::{Map, history, rewrite};

/// How the arguments of a call change.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Edit {
    None,
    /// Only so many stay.
    Keep(usize),
    /// The size of the object comes first.
    Size,
    /// The least alignment of these pointers becomes the argument at `index`.
    Alignment {
        index: usize,
        pointers: &'static [usize],
    },
}

enum Fate {
    /// The declaration takes an old name and type.
    Respelt(Vec<u8>, Type, Edit),
    /// The release lacks it, so its calls need an expansion.
    Gone(&'static str),
}

impl Edit {
    fn apply<T>(self, list: &mut Vec<T>, new: T) {
        match self {
            Edit::None => {}
            Edit::Keep(count) => list.truncate(count),
            Edit::Size => list.insert(0, new),
            Edit::Alignment { index, .. } => list.insert(index.min(list.len()), new),
        }
    }

    fn attributes(self, m: &Module, list: AttrList) -> AttrList {
        m.edit_attr_list(list, |sets| {
            let mut params = sets.params.to_vec();
            if let Edit::Alignment { pointers, .. } = self {
                for set in params.iter_mut().enumerate().filter(|entry| pointers.contains(&entry.0)) {
                    *set.1 = m.without_attrs(*set.1, &[AttrKind::Align]);
                }
            }
            self.apply(&mut params, AttrSet::EMPTY);
            sets.params = params.into();
        })
    }
}

impl Lowering {
    /// How many of the types at the end of a name the release spells.
    fn suffix_count(&self, stem: &str) -> usize {
        match stem {
            "thread.pointer" if self.before(21) => 0,
            "va_start" | "va_end" | "va_copy" | "eh.typeid.for" if self.before(19) => 0,
            "stacksave" | "stackrestore" if self.before(18) => 0,
            "var.annotation" if self.before(16) => 0,
            "prefetch" | "frameaddress" | "addressofreturnaddress" | "sponentry" if self.before(10) => 0,
            "lifetime.start" | "lifetime.end" if self.before(5) => 0,
            "launder.invariant.group" if self.before(6) => 0,
            "invariant.start" | "invariant.end" if self.before(4) => 0,
            "ptr.annotation" | "annotation" if self.before(16) => 1,
            "powi" if self.before(13) => 1,
            "masked.gather" | "masked.scatter" if self.before(5) => 1,
            "masked.load" | "masked.store" if self.before_3(9) => 1,
            "objectsize" if self.before_3(4) => 1,
            _ => usize::MAX,
        }
    }

    fn old_stem(&self, stem: &str) -> String {
        match stem {
            "get.rounding" if self.before(16) => "flt.rounds".into(),
            "launder.invariant.group" if self.before(7) => "invariant.group.barrier".into(),
            "vector.extract" | "vector.insert" if self.before(15) => format!("experimental.{stem}"),
            "vector.reverse" | "vector.interleave2" | "vector.deinterleave2" if self.before(19) => {
                format!("experimental.{stem}")
            }
            "stepvector" if self.before(20) => format!("experimental.{stem}"),
            _ => stem.into(),
        }
    }

    fn edit(&self, stem: &str) -> Edit {
        match stem {
            "lifetime.start" | "lifetime.end" => Edit::Size,
            "masked.load" | "masked.gather" => Edit::Alignment { index: 1, pointers: &[0] },
            "masked.store" | "masked.scatter" => Edit::Alignment { index: 2, pointers: &[1] },
            "memcpy" | "memmove" if self.before(7) => Edit::Alignment { index: 3, pointers: &[0, 1] },
            "memset" if self.before(7) => Edit::Alignment { index: 3, pointers: &[0] },
            "objectsize" if self.before(9) => Edit::Keep(if self.before(5) { 2 } else { 3 }),
            "ctlz" | "cttz" if self.before_3(1) => Edit::Keep(1),
            "var.annotation" | "ptr.annotation" if self.before(12) => Edit::Keep(4),
            "coro.end" if self.before(18) => Edit::Keep(2),
            _ => Edit::None,
        }
    }

    fn fate(&self, m: &Module, id: GlobalId) -> Option<Fate> {
        let global = m.global(id);
        global.as_function().filter(|info| info.intrinsic.is_some() && !info.is_defined)?;
        let spec = IntrinsicSpec::find(m.name(id)).filter(|spec| !spec.stem.starts_with("dbg."))?;
        let (stem, signature) = (spec.stem, m.signature(global.value_type));
        let has_other_exponent = stem == "powi" && self.before(13) && signature.params.get(1) != Some(&Type::I32);
        if self.release < history::intrinsic_since(stem)
            || has_other_exponent
            || (stem.starts_with("lifetime.") && spec.overloads(m, global.value_type).is_none())
        {
            return Some(Fate::Gone(stem));
        }
        let suffixes = m.name(id)["llvm.".len() + stem.len()..].split(|&byte| byte == b'.').skip(1);
        let old_stem = format!("llvm.{}", self.old_stem(stem));
        let name = std::iter::once(old_stem.as_bytes())
            .chain(suffixes.take(self.suffix_count(stem)))
            .collect::<Vec<_>>()
            .join(&b'.');
        let (edit, mut params) = (self.edit(stem), signature.params.to_vec());
        edit.apply(&mut params, if edit == Edit::Size { Type::I64 } else { Type::I32 });
        let is_in_other_space = |ty: Type| ty.is_ptr() && ty != Type::PTR;
        if self.suffix_count(stem) == 0 && m.type_parts(global.value_type).any(is_in_other_space) {
            return Some(Fate::Gone(stem));
        }
        let result = if matches!(stem, "coro.end" | "coro.end.async") { Type::I1 } else { signature.result };
        let ty = m.function_type(result, &params, signature.variadic);
        (name != m.name(id) || ty != global.value_type).then_some(Fate::Respelt(name, ty, edit))
    }

    pub(super) fn intrinsics(&mut self, m: &mut Module) -> Result<(), Inexpressible> {
        let ids = m.globals().to_vec();
        let mut fates: Map<GlobalId, Fate> = ids.iter().filter_map(|&id| Some((id, self.fate(m, id)?))).collect();
        for &id in &ids {
            let Some(fate @ Fate::Respelt(..)) = fates.get_mut(&id) else { continue };
            let Fate::Respelt(name, ty, edit) = &*fate else { continue };
            let (name, attrs) = (m.sym(name), edit.attributes(m, m.function_info(id).attrs));
            if m.lookup(name).is_some_and(|other| other != id) {
                *fate = Fate::Gone(IntrinsicSpec::find(m.name(id)).map_or("", |spec| spec.stem));
                continue;
            }
            m.rename(id, name);
            (m.global_mut(id).value_type, m.function_info_mut(id).attrs) = (*ty, attrs);
        }
        self.each_body(m, |lowering, m, body| {
            for inst in rewrite::instructions(body) {
                let callee = body.operands(inst).first().and_then(|callee| callee.as_global());
                match callee.filter(|_| body.opcode(inst).is_call_like()).and_then(|callee| fates.get(&callee)) {
                    Some(&Fate::Respelt(_, ty, edit)) => lowering.respell_call(m, body, inst, ty, edit)?,
                    Some(&Fate::Gone(stem)) => Expansion::replace(m, body, inst, stem).ok_or_else(|| {
                        format!("this call of '@{}'", callee.map(|id| m.name(id)).unwrap_or_default().escape_ascii())
                    })?,
                    None => {}
                }
            }
            Ok(())
        })?;
        m.adopt_requested();
        m.retain_globals(|id| !matches!(fates.get(&id), Some(Fate::Gone(_))));
        Ok(())
    }

    fn respell_call(&self, m: &Module, body: &mut Function, call: Inst, function_type: Type, edit: Edit) -> Lowered {
        let mut operation = *body.operation(call);
        let mut sig = CallSig { function_type, ..m.call_sig(operation.sig()).clone() };
        let mut args = body.call_args(call).to_vec();
        let stem =
            body.operand(call, 0).as_global().and_then(|id| IntrinsicSpec::find(m.name(id))).map(|spec| spec.stem);
        let added = match edit {
            Edit::Size => object_size(m, body, call),
            Edit::Alignment { pointers, .. } => {
                let least = pointers.iter().map(|&at| m.param_attrs(sig.attrs, at).align().unwrap_or(Align::ONE)).min();
                m.int(Type::I32, least.map_or(1, Align::bytes).min(1 << 29) as i64)
            }
            _ => Value::NONE,
        };
        self.needs_if(stem == Some("coro.end") && !args[2].is_zero(), Release::v(18), "the results of a coroutine")?;
        if stem == Some("objectsize") && edit == Edit::Keep(2) && !args[2].is_zero() {
            body.replace_and_erase(call, m.int(operation.ty, if args[1].is_zero() { -1 } else { 0 }));
            return Ok(());
        }
        edit.apply(&mut args, added);
        sig.attrs = edit.attributes(m, sig.attrs);
        // The upgrade of a marker keeps nothing but its object.
        if edit == Edit::Size
            && let Some(written) =
                body.written(call).filter(|it| it.operation.opcode == Opcode::Call && it.operands.len() == 3)
        {
            sig.attrs = m.call_sig(written.operation.sig()).attrs;
            operation = operation.with_tail(written.operation.tail());
        }
        let (all, result) = (body.operands(call), m.signature(function_type).result);
        let operands = [&all[..1], &args, &all[1 + operation.arg_count()..]].concat();
        let respelt = Operation::call(operation.opcode, m.intern_call_sig(sig), args.len(), result);
        body.rewrite(call, respelt.with_flags(operation.flags).with_tail(operation.tail()), &operands);
        Ok(())
    }
}

/// The size for a lifetime marker. -1 stands for the whole object too.
fn object_size(m: &Module, body: &Function, marker: Inst) -> Value {
    let whole = m.int(Type::I64, -1);
    let size = body.defined_by(body.call_args(marker)[0], Opcode::Alloca).and_then(|slot| {
        m.alloc_size(body.operation(slot).element_type())?.checked_mul(m.as_u64(body.operand(slot, 0))?)
    });
    let written = body.written(marker).and_then(|written| written.operands.get(1).copied());
    let fits = |&old: &Value| {
        old == whole || (old.is_small_int() && m.constant_type(old) == Type::I64 && m.as_u64(old) <= size)
    };
    written.filter(fits).or(size.map(|size| m.int(Type::I64, size as i64))).unwrap_or(whole)
}
