//! Gives intrinsics their attributes and today's names and signatures, and declares those that are only called.

use inbounds_ir::{
    Align, Attachments, Attr, AttrList, AttrSet, CallSig, Function, FunctionInfo, Global, GlobalId, GlobalKind, Inst,
    IntrinsicSpec, Module, Opcode, Operation, Sym, TailKind, Type, Value, is_target_intrinsic,
};

use crate::Map;

/// How the calls of an old declaration change.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    /// Only the callee changes.
    Callee,
    /// So many arguments `i1 false` are added.
    AddFlags(usize),
    /// The argument that chooses the data cache is added.
    AddDataCache,
    /// A null pointer is added.
    AddNull,
    /// The size is gone, and the pointer must be an `alloca`.
    Lifetime,
    /// The alignment at `index` becomes an attribute of these pointers.
    Alignment { index: usize, pointers: &'static [usize] },
    /// An argument `token none` is added, and the result is gone unless a call uses it.
    AddToken,
    /// The sign of the offset chooses between two intrinsics.
    Splice,
}

/// A prefix of a name, and what it is today.
const RENAMED: &[(&str, &str)] = &[
    ("llvm.experimental.vector.reduce.v2.", "llvm.vector.reduce."),
    ("llvm.experimental.vector.partial.reduce.", "llvm.vector.partial.reduce."),
    ("llvm.experimental.vector.extract.last.", "llvm.experimental.vector.extract.last."),
    ("llvm.experimental.vector.reduce", "llvm.vector.reduce"),
    ("llvm.experimental.vector.extract", "llvm.vector.extract"),
    ("llvm.experimental.vector.insert", "llvm.vector.insert"),
    ("llvm.experimental.vector.splice", "llvm.vector.splice"),
    ("llvm.experimental.vector.reverse", "llvm.vector.reverse"),
    ("llvm.experimental.vector.interleave2", "llvm.vector.interleave2"),
    ("llvm.experimental.vector.deinterleave2", "llvm.vector.deinterleave2"),
    ("llvm.experimental.stepvector", "llvm.stepvector"),
    ("llvm.invariant.group.barrier", "llvm.launder.invariant.group"),
    ("llvm.flt.rounds", "llvm.get.rounding"),
    ("llvm.aarch64.thread.pointer", "llvm.thread.pointer"),
    ("llvm.arm.thread.pointer", "llvm.thread.pointer"),
];

const RECORDS: [&[u8]; 5] =
    [b"llvm.dbg.value", b"llvm.dbg.declare", b"llvm.dbg.assign", b"llvm.dbg.label", b"llvm.dbg.addr"];

/// What a declaration becomes.
struct Plan {
    old: GlobalId,
    name: Vec<u8>,
    function_type: Type,
    change: Change,
}

fn shown(name: &[u8]) -> String {
    name[..name.len().min(120)].escape_ascii().to_string()
}

fn current_name(written: &[u8]) -> Vec<u8> {
    let renamed = |(old, new): &(&str, &str)| Some([new.as_bytes(), written.strip_prefix(old.as_bytes())?].concat());
    RENAMED.iter().find_map(renamed).unwrap_or_else(|| written.to_vec())
}

/// `None` if the name is not that of a known intrinsic, or the type does not fit it.
fn plan(module: &Module, old: GlobalId, written: &[u8]) -> Option<Plan> {
    let name = current_name(written);
    let is_splice = name.starts_with(b"llvm.vector.splice") && IntrinsicSpec::find(&name).is_none();
    let spec = IntrinsicSpec::find(if is_splice { b"llvm.vector.splice.left" } else { &name })?;
    let signature = module.signature(module.global(old).value_type);
    let mut params = signature.params.to_vec();
    let change = match (spec.stem, params.len()) {
        _ if is_splice => Change::Splice,
        ("ctlz" | "cttz", 1) => Change::AddFlags(1),
        ("coro.end", 2) => Change::AddToken,
        ("prefetch", 3) => Change::AddDataCache,
        ("var.annotation" | "ptr.annotation", 4) => Change::AddNull,
        ("objectsize", count @ (2 | 3)) => Change::AddFlags(4 - count),
        ("lifetime.start" | "lifetime.end", 2) => Change::Lifetime,
        ("masked.load" | "masked.gather", 4) => Change::Alignment { index: 1, pointers: &[0] },
        ("masked.store" | "masked.scatter", 4) => Change::Alignment { index: 2, pointers: &[1] },
        ("memcpy" | "memmove", 5) => Change::Alignment { index: 3, pointers: &[0, 1] },
        ("memset", 5) => Change::Alignment { index: 3, pointers: &[0] },
        _ => Change::Callee,
    };
    match change {
        Change::AddFlags(count) => params.extend(std::iter::repeat_n(Type::I1, count)),
        Change::AddDataCache => params.push(Type::I32),
        Change::AddNull => params.push(Type::PTR),
        Change::Lifetime => _ = params.remove(0),
        Change::Alignment { index, .. } => _ = params.remove(index),
        Change::AddToken => params.push(Type::TOKEN),
        Change::Callee | Change::Splice => {}
    }
    let result = if change == Change::AddToken && !is_result_used(module, old) { Type::VOID } else { signature.result };
    let function_type = module.function_type(result, &params, signature.variadic);
    Some(Plan { old, name: spec.name_for(module, function_type)?, function_type, change })
}

fn is_result_used(module: &Module, callee: GlobalId) -> bool {
    let uses_result = |body: &Function| {
        let mut calls = body.insts_by_id().filter(|&inst| body.opcode(inst).is_call_like());
        calls.any(|call| body.callee(call).as_global() == Some(callee) && body.is_used(call))
    };
    module.definitions().filter_map(|id| module.body(id)).any(uses_result)
}

fn declare(module: &mut Module, name: &[u8], function_type: Type) -> GlobalId {
    let sym = module.sym(name);
    module.lookup(sym).unwrap_or_else(|| {
        let spec = IntrinsicSpec::find(name).filter(|spec| spec.overloads(module, function_type).is_some());
        let attrs = spec.map_or(AttrList::EMPTY, |spec| spec.attrs(module, function_type));
        let kind = GlobalKind::Function(FunctionInfo { attrs, ..FunctionInfo::default() });
        let address_space = module.layout.program_address_space;
        module.add_global(Global { address_space, ..Global::new(sym, function_type, kind) })
    })
}

pub fn upgrade(module: &mut Module, undeclared: &[(usize, GlobalId)]) -> Result<(), (usize, String)> {
    let written_name = |id| module.name(id).split(|&byte| byte == 0).next().unwrap_or_default();
    let mut plans = Vec::new();
    // Names in order, and for one name the latest call first.
    let mut called: Vec<(usize, GlobalId)> = undeclared.iter().rev().copied().collect();
    called.sort_by_key(|&(_, id)| written_name(id));
    let mut retired: Map<GlobalId, ()> = Map::default();
    for (offset, old) in called.into_iter().filter(|&(_, id)| retired.insert(id, ()).is_none()) {
        let (name, function_type) = (written_name(old), module.global(old).value_type);
        plans.push(match plan(module, old, name) {
            Some(plan) => plan,
            None if is_target_intrinsic(name) => {
                Plan { old, name: name.to_vec(), function_type, change: Change::Callee }
            }
            None if IntrinsicSpec::find(name).is_some() => {
                return Err((offset, format!("this call does not fit the signature of '@{}'", shown(name))));
            }
            None => return Err((offset, format!("unknown intrinsic '@{}'", shown(name)))),
        });
    }
    let mut current = Vec::new();
    for &id in module.globals() {
        if !module.global(id).as_function().is_some_and(|info| info.intrinsic.is_some() && !info.is_defined) {
            continue;
        }
        let name = module.name(id);
        match plan(module, id, name) {
            _ if RECORDS.contains(&name) => _ = retired.insert(id, ()),
            Some(plan) if plan.change == Change::Callee && names_match(name, &plan.name) => {
                current.extend(IntrinsicSpec::find(name).map(|spec| (id, spec.attrs(module, plan.function_type))));
            }
            Some(plan) => {
                retired.insert(id, ());
                plans.push(plan);
            }
            None => {}
        }
    }
    for (id, attrs) in current {
        module.function_info_mut(id).attrs = attrs;
    }
    if !retired.is_empty() {
        module.adopt_requested();
        replace(module, &plans);
        module.retain_globals(|id| !retired.contains_key(&id));
    }
    Ok(())
}

/// A struct without a name is mangled as `s_s`, and a number then tells such declarations apart.
fn names_match(written: &[u8], mangled: &[u8]) -> bool {
    written == mangled || (written.starts_with(mangled) && memchr::memmem::find(mangled, b"s_s").is_some())
}

fn replace(module: &mut Module, plans: &[Plan]) {
    for plan in plans {
        module.rename(plan.old, Sym::EMPTY);
    }
    let places: Map<Value, usize> = plans.iter().map(|plan| plan.old.into()).zip(0..).collect();
    let mut calls = vec![Vec::new(); plans.len()];
    for id in module.definitions() {
        let body = module.body(id).expect("a definition");
        for inst in body.insts_by_id().filter(|&inst| body.opcode(inst).is_call_like()) {
            if let Some(&place) = places.get(&body.operand(inst, 0)) {
                calls[place].push((id, inst));
            }
        }
    }
    for (plan, calls) in plans.iter().zip(calls) {
        if plan.change == Change::Lifetime && module.written.is_none() {
            declare_lifetime_of_size(module, plan);
        }
        let depends_on_call = matches!(plan.change, Change::Splice | Change::Lifetime);
        let new = (!depends_on_call).then(|| declare(module, &plan.name, plan.function_type));
        for (id, inst) in calls.into_iter().rev() {
            let mut body = module.take_body(id).expect("a definition");
            let fits = module.call_sig(body.operation(inst).sig()).function_type == module.global(plan.old).value_type;
            if fits && plan.change == Change::Lifetime && body.opcode(inst) == Opcode::Call {
                rewrite_lifetime(module, &mut body, inst, plan);
            } else {
                let callee = new.unwrap_or_else(|| choose_splice(module, &mut body, inst, plan, fits));
                body.set_operand(inst, 0, callee);
                if fits {
                    rewrite_call(module, &mut body, inst, plan);
                }
            }
            module.set_body(body);
        }
    }
}

/// LLVM 22 also leaves an unused declaration that is overloaded on the size. Making it keeps our output the same.
fn declare_lifetime_of_size(module: &mut Module, plan: &Plan) {
    let size = module.signature(module.global(plan.old).value_type).params[0];
    let stem_end = memchr::memrchr(b'.', &plan.name).expect("a suffix");
    let mut name = plan.name[..=stem_end].to_vec();
    inbounds_ir::mangle_type(module, size, &mut name);
    declare(module, &name, module.function_type(Type::VOID, &[size], false));
}

/// A marker on anything but an `alloca` says nothing today, and is dropped.
fn rewrite_lifetime(module: &mut Module, body: &mut Function, call: Inst, plan: &Plan) {
    let object = without_pointer_casts(body, body.call_args(call)[1]);
    let function_type = module.function_type(Type::VOID, &[body.type_of(module, object)], false);
    let name = IntrinsicSpec::find(&plan.name).and_then(|spec| spec.name_for(module, function_type));
    let Some(name) = name.filter(|_| body.defined_by(object, Opcode::Alloca).is_some()) else {
        return body.erase(call);
    };
    let operation = Operation::call(Opcode::Call, module.intern_call_sig(CallSig::plain(function_type)), 1, Type::VOID);
    body.rewrite(call, operation, &[declare(module, &name, function_type).into(), object]);
    body.set_attachments(call, Attachments::NONE);
}

fn choose_splice(module: &mut Module, body: &mut Function, call: Inst, plan: &Plan, fits: bool) -> GlobalId {
    let offset = body
        .call_args(call)
        .get(2)
        .and_then(|&offset| module.as_i64(offset))
        .filter(|_| fits && plan.change == Change::Splice);
    let mut name = plan.name.clone();
    if let Some(offset @ ..0) = offset {
        body.set_operand(call, 3, module.int(Type::I32, offset.wrapping_neg()));
        name.splice(.."llvm.vector.splice.left".len(), *b"llvm.vector.splice.right");
    }
    declare(module, &name, plan.function_type)
}

fn rewrite_call(module: &Module, body: &mut Function, call: Inst, plan: &Plan) {
    let old = *body.operation(call);
    let mut sig = CallSig { function_type: plan.function_type, ..module.call_sig(old.sig()).clone() };
    let mut operands = body.operands(call).to_vec();
    let mut tail = old.tail();
    match plan.change {
        Change::Callee | Change::Lifetime => return,
        Change::Splice => return body.set_name(call.into(), b""),
        Change::AddToken => {
            operands.insert(1 + old.arg_count(), module.zero(Type::TOKEN));
            if !body.is_used(call) {
                body.set_name(call.into(), b"");
            }
        }
        Change::AddDataCache => operands.insert(1 + old.arg_count(), module.int(Type::I32, 1)),
        Change::AddNull => operands.insert(1 + old.arg_count(), module.zero(Type::PTR)),
        Change::AddFlags(count) => {
            let end = 1 + old.arg_count();
            operands.splice(end..end, std::iter::repeat_n(Value::FALSE, count));
            (sig.attrs, tail) = (AttrList::EMPTY, TailKind::None);
        }
        Change::Alignment { index, pointers } => {
            let is_masked = index < 3;
            let align = module.as_u64(operands.remove(1 + index)).and_then(Align::new);
            let data = if old.ty.is_void() { module.signature(plan.function_type).params[0] } else { old.ty };
            let align = align.or_else(|| module.abi_align(module.scalar_type(data)).filter(|_| is_masked));
            sig.attrs = module.edit_attr_list(if is_masked { AttrList::EMPTY } else { sig.attrs }, |attrs| {
                *attrs.param_mut(index) = AttrSet::EMPTY;
                attrs.params.remove(index);
                for &pointer in pointers {
                    *attrs.param_mut(pointer) = module.with_attrs(attrs.param(pointer), align.map(Attr::align));
                }
            });
        }
    }
    let arg_count = old.arg_count() + operands.len() - body.operands(call).len();

    let result = module.signature(plan.function_type).result;
    let operation = Operation::call(old.opcode, module.intern_call_sig(sig), arg_count, result);
    body.rewrite(call, operation.with_flags(old.flags).with_tail(tail), &operands);
}

fn without_pointer_casts(body: &Function, mut pointer: Value) -> Value {
    // Unreachable code may cast a pointer to itself.
    const MAX_STEPS: usize = 64;
    for _ in 0..MAX_STEPS {
        let Some(inst) = pointer.as_inst() else { break };
        pointer = match (body.opcode(inst), body.operands(inst)) {
            (Opcode::BitCast | Opcode::AddrSpaceCast, &[source]) => source,
            (Opcode::Gep, [base, indices @ ..]) if indices.iter().all(|index| index.is_zero()) => *base,
            _ => break,
        };
    }
    pointer
}
