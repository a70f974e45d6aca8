//! Joining code that has a floating-point environment of its own with code that has the default one.
//!
//! A `strictfp` function may have no plain floating-point operations. They become constrained intrinsics that say what
//! the plain ones assume:
//!
//! ```text
//! fadd double %a, %b    =>    call @llvm.experimental.constrained.fadd(%a, %b, "round.tonearest", "fpexcept.ignore")
//! ```

use inbounds_ir::{
    Attr, AttrKind, AttrList, CallSig, FloatPredicate, Function, Inst, IntrinsicSpec, Module, Opcode, Operation, Type,
    Value,
};

pub fn constrain(m: &Module, f: &mut Function) {
    for inst in f.insts_by_id().collect::<Vec<_>>() {
        if let Some((operation, operands)) = constrained_form(m, f, inst) {
            f.rewrite(inst, operation, &operands);
        } else if let Some(call) = f.as_call(m, inst) {
            let sig = m.intern_call_sig(CallSig { attrs: with_strict_fp(m, call.sig.attrs), ..call.sig.clone() });
            f.set_operation(inst, f.operation(inst).with_sig(sig));
        }
    }
}

fn with_strict_fp(m: &Module, attrs: AttrList) -> AttrList {
    m.edit_attr_list(attrs, |sets| sets.function = m.with_attrs(sets.function, [Attr::Flag(AttrKind::StrictFp)]))
}

fn constrained_form(m: &Module, f: &Function, inst: Inst) -> Option<(Operation, Vec<Value>)> {
    use Opcode::*;
    let operation = f.operation(inst);
    let text = |text: &str| Value::metadata_string(m.sym(text));
    let (stem, mut args) = match operation.opcode {
        FAdd | FSub | FMul | FDiv | FRem | FpTrunc | FpExt | FpToSi | FpToUi | SiToFp | UiToFp => {
            (operation.opcode.name(), f.operands(inst).to_vec())
        }
        FCmp => match operation.float_predicate() {
            FloatPredicate::False | FloatPredicate::True => return None,
            predicate => ("fcmp", [f.operands(inst), &[text(predicate.name())]].concat()),
        },
        Call => {
            let call = f.as_call(m, inst).filter(|call| call.intrinsic.is_some() && call.sig.bundles.is_empty())?;
            (IntrinsicSpec::find(m.name(call.target?))?.stem, call.args.to_vec())
        }
        _ => return None,
    };
    let spec = IntrinsicSpec::find(format!("llvm.experimental.constrained.{stem}").as_bytes())?;
    if spec.param_count() == args.len() + 2 {
        args.push(text("round.tonearest"));
    }
    args.push(text("fpexcept.ignore"));
    let params: Vec<Type> = args.iter().map(|&arg| f.type_of(m, arg)).collect();
    let function_type = m.function_type(operation.ty, &params, false);
    let callee = m.declare_by_spec(spec, function_type)?;
    let sig = CallSig { attrs: with_strict_fp(m, AttrList::EMPTY), ..CallSig::plain(function_type) };
    let call = Operation::call(Call, m.intern_call_sig(sig), args.len(), operation.ty);
    args.insert(0, callee.into());
    Some((call, args))
}
