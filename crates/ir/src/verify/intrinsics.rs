//! The declarations of intrinsics, and what each demands of its arguments.

use super::intrinsic_arguments::{self, same_shape};
use super::{Check, require};
use crate::{
    AttrKind, Call, Function, GlobalId, Inst, Intrinsic, IntrinsicSpec, Module, Opcode, Type, TypeKind, Value,
};

/// Only for an intrinsic that is called: any other function may have such a name.
fn check_declaration(m: &Module, id: GlobalId) -> Check {
    let Some(spec) = IntrinsicSpec::find(m.name(id)) else { return Ok(()) };
    // Older releases let an intrinsic return a named struct, and gave `llvm.coro.end` a result.
    let signature = m.signature(m.global(id).value_type);
    let result = match m.kind(signature.result) {
        TypeKind::Struct(data) => m.struct_type(data.fields(), false),
        _ => signature.result,
    };
    let ty = m.function_type(result, &signature.params, signature.variadic);
    require!(
        spec.stem.starts_with("coro.end") || spec.name_for(m, ty).is_some(),
        "the type does not fit the intrinsic llvm.{}",
        spec.stem
    );
    Ok(())
}

pub fn check_call(
    m: &Module,
    f: &Function,
    inst: Inst,
    call: &Call,
    declared: &mut rustc_hash::FxHashSet<GlobalId>,
) -> Check {
    let (Some(id), Some(intrinsic)) = (call.target, call.intrinsic) else { return Ok(()) };
    if !declared.contains(&id) {
        check_declaration(m, id)?;
        declared.insert(id);
    }
    for (index, &arg) in
        call.args.iter().enumerate().filter(|&(index, _)| call.param_attrs(index)[1].has(AttrKind::ImmArg))
    {
        require!(
            m.as_int(arg).is_some() || m.as_float(arg).is_some(),
            "argument {} must be a constant number",
            index + 1
        );
    }
    for (index, &arg) in call.args.iter().enumerate() {
        let [_, param] = call.param_attrs(index);
        let is_outside =
            |((low, end), value): ((&crate::Int, &crate::Int), crate::Int)| value.sub(low).uge(&end.sub(low));
        require!(
            !param.has(AttrKind::ImmArg) || !param.range().zip(m.as_int(arg)).is_some_and(is_outside),
            "argument {} is out of range",
            index + 1
        );
        require!(
            !arg.is_constant() || m.constant_type(arg) != Type::X86_AMX,
            "an x86_amx argument cannot be a constant"
        );
    }
    let args = call.args;
    let result = f.result_type(inst);
    let name = &m.name(id)["llvm.".len()..];
    if f.opcode(inst) == Opcode::Invoke {
        let stems =
            ["donothing", "seh.", "experimental.patchpoint", "experimental.gc.statepoint", "coro.", "wasm.", "objc."];
        require!(stems.iter().any(|stem| name.starts_with(stem.as_bytes())), "this intrinsic cannot be invoked");
    }
    let is_below = |index: usize, limit: u64| m.as_u64(args[index]).is_some_and(|value| value < limit);
    let has_one_deopt_bundle = || call.bundles().filter(|bundle| m.text(bundle.0) == b"deopt").count() == 1;
    match intrinsic {
        Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd => {
            require!(
                args[0].is_poison() || f.defined_by(args[0], Opcode::Alloca).is_some(),
                "a lifetime marker needs an alloca"
            );
        }
        Intrinsic::Assume => check_assumption(m, f, call)?,
        Intrinsic::Prefetch => {
            require!(is_below(1, 2) && is_below(2, 4) && is_below(3, 2), "an argument of llvm.prefetch is out of range")
        }
        Intrinsic::IsFpClass => require!(is_below(1, 1 << 10), "the mask of llvm.is.fpclass has unknown bits"),
        Intrinsic::Bswap => require!(
            m.scalar_type(result).int_width().is_some_and(|width| width % 16 == 0),
            "llvm.bswap needs an even number of bytes"
        ),
        Intrinsic::SCmp | Intrinsic::UCmp => {
            require!(
                m.scalar_type(result) != Type::I1 && same_shape(m, result, f.type_of(m, args[0])),
                "a three-way comparison gives at least two bits for each lane"
            );
        }
        Intrinsic::LdExp => require!(
            same_shape(m, result, f.type_of(m, args[1])),
            "the exponent and the result must have the same lanes"
        ),
        Intrinsic::FpToSiSat | Intrinsic::FpToUiSat => require!(
            same_shape(m, result, f.type_of(m, args[0])),
            "the argument and the result must have the same lanes"
        ),
        Intrinsic::PtrMask => {
            let mask = f.type_of(m, args[1]);
            require!(
                m.scalar_type(result).is_ptr() && mask == m.with_scalar_type(result, Type::int(m.index_width(result))),
                "the mask of llvm.ptrmask must be as wide as an index"
            );
        }
        Intrinsic::ExpectWithProbability => {
            require!(
                m.as_float(args[2]).is_some_and(|share| (0.0..=1.0).contains(&share.to_f64())),
                "a probability lies between 0 and 1"
            );
        }
        Intrinsic::ThreadLocalAddress => {
            require!(
                args[0].as_global().is_some_and(|id| m.global(id).thread_local != crate::ThreadLocal::No),
                "llvm.threadlocal.address needs a thread-local global"
            );
        }
        Intrinsic::VaStart => {
            require!(m.signature(m.global(f.id()).value_type).variadic, "llvm.va_start needs a variadic function")
        }
        Intrinsic::NoAliasScopeDecl => {
            let list = args[0]
                .as_node()
                .filter(|&list| m.node(list).fields.len() == 1)
                .ok_or("a scope declaration needs a list of one scope")?;
            super::attachments::check_scope_list(m, list)?;
        }
        Intrinsic::LocalEscape => {
            let is_fixed = |&arg: &Value| {
                arg.is_zero() || f.defined_by(arg, Opcode::Alloca).is_some_and(|alloca| f.block_of(alloca) == f.entry())
            };
            let is_first = f.insts_above(inst).all(|above| f.intrinsic(m, above) != Some(intrinsic));
            require!(
                f.block_of(inst) == f.entry() && is_first && args.iter().all(is_fixed),
                "llvm.localescape stands once, in the entry block, and takes fixed allocas"
            );
        }
        Intrinsic::LocalRecover => require!(
            args[0].as_global().is_some_and(|id| !m.global(id).is_declaration()),
            "llvm.localrecover needs a defined function"
        ),
        Intrinsic::Guard => require!(has_one_deopt_bundle(), "a guard needs one \"deopt\" bundle"),
        Intrinsic::Deoptimize => {
            let returns_it = f.next_inst(inst).is_some_and(|next| {
                f.opcode(next) == Opcode::Ret && f.operands(next).iter().all(|&value| value == inst)
            });
            require!(
                has_one_deopt_bundle() && returns_it,
                "llvm.experimental.deoptimize needs one \"deopt\" bundle, and its result must be returned"
            );
        }
        Intrinsic::Other
        | Intrinsic::VectorInsert
        | Intrinsic::VectorExtract
        | Intrinsic::ConvergenceEntry
        | Intrinsic::ConvergenceAnchor => intrinsic_arguments::check(m, f, inst, call)?,
        _ if (Intrinsic::ReduceAdd as u8..=Intrinsic::ReduceFMin as u8).contains(&(intrinsic as u8)) => {
            require!(
                result.is_int() == (intrinsic as u8 <= Intrinsic::ReduceUMin as u8) && !result.is_ptr(),
                "the reduction does not apply to this element type"
            );
        }
        _ => {}
    }
    Ok(())
}

fn check_assumption(m: &Module, f: &Function, call: &Call) -> Check {
    require!(
        call.sig.bundles.is_empty() || call.args[0] == Value::TRUE,
        "an assumption with bundles must have the condition true"
    );
    for (tag, operands) in call.bundles() {
        let types: smallvec::SmallVec<[Type; 3]> = operands.iter().map(|&operand| f.type_of(m, operand)).collect();
        let is_valid = match (m.text(tag), &types[..]) {
            (b"ignore", _) => true,
            (b"separate_storage", types) => types.len() == 2 && types.iter().all(|ty| ty.is_ptr()),
            (b"align" | b"dereferenceable", [pointer, numbers @ ..]) => {
                pointer.is_ptr()
                    && (1..=1 + usize::from(m.text(tag) == b"align")).contains(&numbers.len())
                    && numbers.iter().all(|ty| ty.is_int())
            }
            (name, _) => AttrKind::from_name(name).is_some_and(|kind| match kind.form() {
                crate::AttrForm::Int => operands.len() == 2 && m.as_int(operands[1]).is_some(),
                _ => {
                    operands.len() == usize::from(kind.applies_to_params())
                        || (kind.applies_to_functions() && operands.is_empty())
                }
            }),
        };
        require!(
            is_valid,
            "the bundle \"{}\" is no attribute, or has the wrong operands",
            String::from_utf8_lossy(m.text(tag))
        );
    }
    Ok(())
}
