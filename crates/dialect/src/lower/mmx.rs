//! Before release 20, the operands of MMX instructions have a type of their own, `x86_mmx`, in place of `<1 x i64>`.

use inbounds_ir::{CallSig, Constant, Function, Inst, Module, Opcode, Operation, Type, Value};

use crate::rewrite;

/// Gives x86's intrinsics and inline assembly that type again, with casts around each call.
pub fn restore(m: &mut Module) {
    let vector = m.vector_type(Type::I64, 1, false);
    let mut intrinsics = Vec::new();
    for id in m.globals().to_vec() {
        let ty = m.global(id).value_type;
        if m.name(id).starts_with(b"llvm.x86.") && ty.is_function() && m.type_parts(ty).any(|part| part == vector) {
            let old = |ty| if ty == vector { Type::X86_MMX } else { ty };
            m.global_mut(id).value_type = crate::erase::with_type_parts(m, ty, old);
            intrinsics.push(id);
        }
    }
    rewrite::edit_bodies(m, |m, body| {
        for inst in rewrite::instructions(body) {
            if body.opcode(inst) != Opcode::Call {
                continue;
            }
            let ty = m.call_sig(body.operation(inst).sig()).function_type;
            let old_type = match m.constant(body.operand(inst, 0)) {
                Some(Constant::Global(id)) if intrinsics.contains(&id) => m.global(id).value_type,
                Some(Constant::InlineAsm(asm)) => type_of_assembly(m, ty, m.text(asm.constraints), vector),
                _ => continue,
            };
            if old_type != ty {
                retype_call(m, body, inst, old_type);
            }
        }
    });
}

/// The constraint `y` asks for an MMX register, and so does a number that ties an input to such an output.
fn type_of_assembly(m: &Module, ty: Type, constraints: &[u8], vector: Type) -> Type {
    let constraints = String::from_utf8_lossy(constraints);
    let constraints: Vec<&str> = constraints.split(',').filter(|text| !text.starts_with(['~', '!'])).collect();
    let is_register = |text: &str| {
        let text = text.parse().ok().and_then(|tied: usize| constraints.get(tied).copied()).unwrap_or(text);
        text.contains("{mm") || (text.contains('y') && !text.contains('{'))
    };
    let old = |(ty, text): (Type, &str)| if ty == vector && is_register(text) { Type::X86_MMX } else { ty };
    let (outputs, inputs): (Vec<&str>, Vec<&str>) =
        constraints.iter().partition(|text| text.starts_with('=') && !text.contains('*'));
    let signature = m.signature(ty);
    if inputs.len() != signature.params.len() {
        return ty;
    }
    let params: Vec<Type> = signature.params.iter().copied().zip(inputs).map(old).collect();
    let result = match outputs[..] {
        [] => signature.result,
        [only] => old((signature.result, only)),
        _ if m.type_parts(signature.result).all(|part| part != vector) => signature.result,
        _ => m.struct_type(&m.type_parts(signature.result).zip(outputs).map(old).collect::<Vec<_>>(), false),
    };
    m.function_type(result, &params, signature.variadic)
}

fn retype_call(m: &Module, body: &mut Function, call: Inst, function_type: Type) {
    let signature = m.signature(function_type);
    let operation = *body.operation(call);
    let mut operands = body.operands(call).to_vec();
    for (operand, &param) in operands[1..].iter_mut().zip(&signature.params) {
        *operand = convert(m, body, call, *operand, param);
    }
    let sig = m.intern_call_sig(CallSig { function_type, ..m.call_sig(operation.sig()).clone() });
    let old_call = body.insert(call, operation.with_sig(sig).with_type(signature.result), &operands);
    body.set_attachments(old_call, body.attachments(call));
    body.take_name(old_call, call);
    if !operation.ty.is_void() {
        let result = convert(m, body, call, old_call.into(), operation.ty);
        body.replace_uses(call, result);
    }
    body.erase(call);
}

fn convert(m: &Module, body: &mut Function, before: Inst, value: Value, wanted: Type) -> Value {
    let ty = body.type_of(m, value);
    if ty == wanted {
        return value;
    }
    if !wanted.is_struct() {
        return body.insert(before, Operation::new(Opcode::BitCast, wanted), &[value]).into();
    }
    let mut whole = m.undef(wanted);
    for (index, (from, to)) in (0..).zip(m.type_parts(ty).zip(m.type_parts(wanted))) {
        let index = m.int(Type::I32, index);
        let member = body.insert(before, Operation::new(Opcode::ExtractValue, from), &[value, index]).into();
        let member = convert(m, body, before, member, to);
        whole = body.insert(before, Operation::new(Opcode::InsertValue, wanted), &[whole, member, index]).into();
    }
    whole
}
