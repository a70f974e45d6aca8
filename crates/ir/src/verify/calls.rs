//! Calls: their arguments, bundles and tail markers.

use smallvec::SmallVec;

use super::seen::Seen;
use super::{Check, attributes, intrinsics, require};
use crate::{AttrKind, AttrList, Call, Constant, Function, Inst, Mark, Module, Opcode, TailKind, Type, Value};

const TAIL_CONVENTIONS: [u16; 2] = [18, 20];
/// Those of GPU kernels and chains, which no call may have.
const UNCALLABLE_CONVENTIONS: [u16; 11] = [76, 87, 88, 89, 90, 91, 93, 95, 96, 104, 105];

#[inline]
pub fn check(m: &Module, f: &Function, inst: Inst, seen: &mut Seen) -> Check {
    let Some(call) = f.as_call(m, inst) else { return Ok(()) };
    let signature = m.signature(call.sig.function_type);
    let count_fits = if signature.variadic {
        call.args.len() >= signature.params.len()
    } else {
        call.args.len() == signature.params.len()
    };
    let arg_fits = |(&arg, &ty): (&Value, &Type)| ty == Type::METADATA || f.type_of(m, arg) == ty;
    require!(
        count_fits && call.args.iter().zip(&signature.params).all(arg_fits) && f.result_type(inst) == signature.result,
        "the call does not fit its function type"
    );
    require!(f.type_of(m, call.callee).is_ptr(), "the callee must be a pointer");
    let callee = call.callee.as_global().and_then(|id| m.global(id).as_function());
    let is_intrinsic = callee.is_some_and(|info| info.intrinsic.is_some());
    let is_checked = || call.callee.as_global().is_some_and(|id| !crate::is_target_intrinsic(m.name(id)));
    require!(!is_intrinsic || call.target.is_some() || !is_checked(), "the call does not have the intrinsic's type");

    if signature.variadic || !seen.signatures.contains(&f.operation(inst).sig()) {
        let types: SmallVec<[Type; 8]> = signature
            .params
            .iter()
            .copied()
            .chain(call.args[signature.params.len()..].iter().map(|&arg| f.type_of(m, arg)))
            .collect();
        attributes::check(m, call.sig.attrs, call.sig.function_type, &types)?;
        let is_passable = |&ty: &Type| !ty.is_vector() || m.store_size(ty).is_none_or(|size| size <= 1 << 32);
        require!(types.iter().chain([&signature.result]).all(is_passable), "this vector is too large to be passed");
        require!(
            !UNCALLABLE_CONVENTIONS.contains(&call.sig.convention),
            "this calling convention does not allow calls"
        );
        let needs_more = |index| {
            [AttrKind::ImmArg, AttrKind::ElementType, AttrKind::SwiftError, AttrKind::InAlloca, AttrKind::Preallocated]
                .iter()
                .any(|&kind| m.param_attrs(call.sig.attrs, index).has(kind))
        };
        let is_special = |&ty: &Type| matches!(ty, Type::METADATA | Type::TOKEN | Type::X86_AMX);
        if (0..types.len()).any(needs_more)
            || types.iter().chain([&signature.result]).any(is_special)
            || call.function_attrs()[0].has(AttrKind::Speculatable)
        {
            require!(
                is_intrinsic || !types.iter().chain([&signature.result]).any(is_special),
                "only intrinsics may take or return metadata, tokens or x86_amx"
            );
            check_special_attributes(m, f, inst, &call, is_intrinsic)?;
        } else {
            seen.signatures.insert(f.operation(inst).sig());
        }
    }
    if !call.sig.bundles.is_empty() {
        check_bundles(m, f, &call)?;
    }
    if f.opcode(inst) == Opcode::Call && f.operation(inst).tail() == TailKind::MustTail {
        check_must_tail(m, f, inst, &call)?;
    }
    if let Some(Constant::InlineAsm(asm)) = m.constant(call.callee) {
        return check_constraints(m, f, inst, &call, m.text(asm.constraints));
    }
    require!(f.opcode(inst) != Opcode::CallBr || is_intrinsic, "callbr needs inline assembly");
    if is_intrinsic { intrinsics::check_call(m, f, inst, &call, &mut seen.intrinsics) } else { Ok(()) }
}

fn check_special_attributes(m: &Module, f: &Function, inst: Inst, call: &Call, is_intrinsic: bool) -> Check {
    use AttrKind::*;
    let own = call.function_attrs()[0];
    let callee = call.callee.as_global().and_then(|id| m.global(id).as_function());
    let target = m.function_attrs(callee.map_or(AttrList::EMPTY, |info| info.attrs));
    require!(!own.has(Speculatable) || target.has(Speculatable), "a call may be 'speculatable' only if its callee is");
    for (index, &arg) in call.args.iter().enumerate() {
        let [own, target] = call.param_attrs(index);
        let marks = f.defined_by(arg, Opcode::Alloca).map(|alloca| f.operation(alloca).marks());
        require!(!own.has(ImmArg) || target.has(ImmArg), "an argument may be 'immarg' only if its parameter is");
        require!(
            !own.has(ElementType) || is_intrinsic || call.callee.may_have_parts(),
            "'elementtype' is for intrinsics and inline assembly"
        );
        require!(
            !own.has(InAlloca) || marks.is_none_or(|marks| marks.contains(Mark::INALLOCA)),
            "an 'inalloca' argument needs an inalloca alloca"
        );
        let is_error_param =
            arg.as_arg().is_some_and(|param| m.param_attrs(m.function_info(f.id()).attrs, param).has(SwiftError));
        require!(
            !own.has(SwiftError) || is_error_param || marks.is_some_and(|marks| marks.contains(Mark::SWIFTERROR)),
            "a 'swifterror' argument must be such an alloca or parameter"
        );
        let has_bundle = call.bundles().any(|bundle| m.text(bundle.0) == b"preallocated");
        require!(
            !own.has(Preallocated) || has_bundle != (f.operation(inst).tail() == TailKind::MustTail),
            "a 'preallocated' argument needs either that bundle or musttail"
        );
    }
    Ok(())
}

fn check_bundles(m: &Module, f: &Function, call: &Call) -> Check {
    for (position, (tag, operands)) in call.bundles().enumerate() {
        let types: SmallVec<[Type; 2]> = operands.iter().map(|&operand| f.type_of(m, operand)).collect();
        let is_constant_i32 = |index: usize| types[index] == Type::I32 && m.as_int(operands[index]).is_some();
        let is_valid = match m.text(tag) {
            b"deopt" | b"gc-transition" | b"gc-live" => true,
            b"funclet" => {
                matches!(operands, &[pad] if pad.as_inst().is_some_and(|pad| matches!(f.opcode(pad), Opcode::CatchPad | Opcode::CleanupPad)))
            }
            b"cfguardtarget" => operands.len() == 1,
            b"preallocated" | b"convergencectrl" => types[..] == [Type::TOKEN],
            b"kcfi" => operands.len() == 1 && is_constant_i32(0),
            b"ptrauth" => operands.len() == 2 && is_constant_i32(0) && types[1] == Type::I64 && call.target.is_none(),
            b"clang.arc.attachedcall" => {
                let result = m.signature(call.sig.function_type).result;
                let is_runtime_call = |id| m.name(id).ends_with(b"AutoreleasedReturnValue");
                (result.is_ptr() || (result.is_void() && call.has(AttrKind::NoReturn)))
                    && matches!(operands, &[callee] if callee.as_global().is_some_and(is_runtime_call))
            }
            _ => continue,
        };
        let name = String::from_utf8_lossy(m.text(tag));
        require!(is_valid, "the bundle \"{name}\" does not have the operands that it needs");
        require!(call.bundles().take(position).all(|other| other.0 != tag), "a call may have one \"{name}\" bundle");
    }
    Ok(())
}

fn check_must_tail(m: &Module, f: &Function, inst: Inst, call: &Call) -> Check {
    use AttrKind::*;
    let caller = m.signature(m.global(f.id()).value_type);
    let info = m.function_info(f.id());
    let callee = m.signature(call.sig.function_type);
    require!(!call.callee.may_have_parts() || m.as_expr(call.callee).is_some(), "inline assembly cannot be musttail");
    require!(
        caller.variadic == callee.variadic && caller.result == callee.result && info.convention == call.sig.convention,
        "a musttail call must have its caller's result type, convention and variadic form"
    );
    let cast = f.next_inst(inst).filter(|&next| f.opcode(next) == Opcode::BitCast && f.operand(next, 0) == inst);
    let result = cast.unwrap_or(inst);
    let returns_it = |ret: Inst| {
        f.opcode(ret) == Opcode::Ret
            && f.operands(ret).iter().all(|&value| value == result || value.is_undef_or_poison())
    };
    require!(f.next_inst(result).is_some_and(returns_it), "the result of a musttail call must be returned at once");
    let has_any = |list: AttrList, kinds: &[AttrKind]| {
        m.attr_sets(list).params.iter().any(|&set| kinds.iter().any(|&kind| m.attrs(set).has(kind)))
    };
    if TAIL_CONVENTIONS.contains(&info.convention) {
        let forbidden = [InAlloca, InReg, SwiftError, Preallocated, ByRef];
        require!(
            !caller.variadic && !has_any(info.attrs, &forbidden) && !has_any(call.sig.attrs, &forbidden),
            "this parameter cannot be passed by a musttail call of a tail convention"
        );
        return Ok(());
    }
    require!(
        call.intrinsic.is_some() || caller.params == callee.params,
        "a musttail call must have its caller's parameter types"
    );
    for index in 0..caller.params.len() {
        let own = m.param_attrs(call.sig.attrs, index);
        let outer = m.param_attrs(info.attrs, index);
        let passing =
            [SRet, ByVal, InAlloca, InReg, AlignStack, SwiftSelf, SwiftAsync, SwiftError, Preallocated, ByRef];
        let aligns_agree = !(own.has(ByVal) || own.has(ByRef)) || own.align() == outer.align();
        require!(
            aligns_agree && passing.iter().all(|&kind| own.get(kind) == outer.get(kind)),
            "a musttail call must pass its arguments as its caller got them"
        );
    }
    Ok(())
}

fn check_constraints(m: &Module, f: &Function, inst: Inst, call: &Call, constraints: &[u8]) -> Check {
    let mut arg = 0;
    let mut labels = 0;
    for constraint in constraints.split(|&byte| byte == b',').filter(|constraint| !constraint.is_empty()) {
        let is_indirect = constraint.iter().take(2).any(|&byte| byte == b'*');
        match constraint[0] {
            b'!' => labels += 1,
            b'~' => {}
            b'=' if !is_indirect => {}
            _ => {
                let is_pointer = call.args.get(arg).is_some_and(|&value| f.type_of(m, value).is_ptr());
                require!(
                    call.param_has(arg, AttrKind::ElementType) == is_indirect && (is_pointer || !is_indirect),
                    "exactly the operands of indirect constraints are pointers with 'elementtype'"
                );
                arg += 1;
            }
        }
    }
    let targets = if f.opcode(inst) == Opcode::CallBr { f.successors(f.block_of(inst)).count() - 1 } else { 0 };
    require!(labels == targets, "each label constraint needs an indirect target of a callbr");
    Ok(())
}
