//! Before `landingpad`, an `invoke` could unwind to any block, and intrinsics told what had been caught.

use inbounds_ir::{
    Align, Block, Function, FunctionInfo, Global, GlobalKind, Inst, Mark, Module, Opcode, Operation, Type, Value,
};

use crate::rewrite;

/// In the order of the fields of a landing pad's result.
const QUERIES: [&[u8]; 2] = [b"llvm.eh.exception", b"llvm.eh.selector"];
/// How many blocks after the target of an unwind edge are searched for its selector.
const SEARCH_LIMIT: usize = 8;

fn query(m: &Module, body: &Function, inst: Inst) -> Option<usize> {
    let callee = body.as_call(m, inst).filter(|_| body.opcode(inst) == Opcode::Call)?.target?;
    QUERIES
        .iter()
        .position(|&name| name == m.name(callee))
        .filter(|&field| body.result_type(inst) == [Type::PTR, Type::I32][field])
}

/// The clauses for the arguments of a selector after its personality: a type is caught, 0 cleans up, and a
/// greater number is one more than the length of the filter that follows.
fn clauses(m: &Module, mut args: &[Value]) -> (Vec<Value>, Mark) {
    let (mut clauses, mut marks) = (Vec::new(), Mark::empty());
    while let Some(&first) = args.split_off_first() {
        match m.as_u64(first) {
            None => clauses.push(first),
            Some(0) => marks = Mark::CLEANUP,
            Some(count) => {
                let types = args.split_off(..args.len().min(count as usize - 1)).unwrap_or_default();
                clauses.push(m.aggregate(m.array_type(Type::PTR, types.len() as u64), types));
            }
        }
    }
    let marks = if clauses.is_empty() { Mark::CLEANUP } else { marks };
    (clauses, marks)
}

/// Gives each such edge a pad, which leaves its result in the stack slots that the queries then read.
/// Returns the personality that this calls for.
fn add_pads(m: &Module, body: &mut Function) -> Option<Value> {
    let lacks_pad = |&block: &Block| {
        body.opcode(body.terminator(block)) == Opcode::Invoke
            && !body.is_eh_pad(body.invoke_targets(body.terminator(block)).1)
    };
    let blocks: Vec<Block> = body.blocks().filter(lacks_pad).collect();
    let queries: Vec<(Inst, usize)> = body.all_insts().filter_map(|inst| Some((inst, query(m, body, inst)?))).collect();
    if blocks.is_empty() && queries.is_empty() {
        return None;
    }
    let (types, top) = ([Type::PTR, Type::I32], body.first_inst(body.entry())?);
    let align = |ty| m.abi_align(ty).unwrap_or(Align::ONE);
    let slot = |ty| Value::from(body.insert(top, Operation::alloca(ty, align(ty), Type::PTR), &[m.int(Type::I32, 1)]));
    let (slots, mut personality) = ((!queries.is_empty()).then(|| types.map(slot)), None);
    for &block in &blocks {
        let invoke = body.terminator(block);
        let (normal, target) = body.invoke_targets(invoke);
        let after = std::iter::successors(Some(target), |&block| body.jump_target(block)).take(SEARCH_LIMIT);
        let selector = after.flat_map(|block| body.insts(block)).find(|&inst| query(m, body, inst) == Some(1));
        let args = selector.and_then(|selector| body.call_args(selector).get(1..)).unwrap_or_default();
        let is_type_or_count =
            |&arg: &Value| arg.is_constant() && (m.constant_type(arg) == Type::PTR || arg.is_small_int());
        let args = if args.iter().all(is_type_or_count) { args } else { &[] };
        personality = personality.or(args.first().copied());
        let (clauses, marks) = clauses(m, args.get(1..).unwrap_or_default());
        let pad = body.add_block(Some(target));
        body.set_operand(invoke, body.operands(invoke).len() - 1, pad);
        if normal == target {
            body.copy_incoming(target, block, pad)
        } else {
            body.replace_incoming_block(target, block, pad)
        }
        let caught = body.append(
            pad,
            Operation::new(Opcode::LandingPad, m.struct_type(&types, false)).with_marks(marks),
            &clauses,
        );
        for (field, slot) in slots.into_iter().flatten().enumerate() {
            let part = body.append(
                pad,
                Operation::new(Opcode::ExtractValue, types[field]),
                &[caught.into(), m.int(Type::I32, field as i64)],
            );
            body.append(pad, Operation::store(align(types[field])), &[part.into(), slot]);
        }
        body.append_jump(pad, target);
    }
    for (call, field) in queries {
        body.rewrite(call, Operation::load(types[field], align(types[field])), &[slots?[field]]);
        body.set_attachments(call, Default::default());
    }
    let of_c = || {
        let (name, ty) = (m.sym("__gcc_personality_v0"), m.function_type(Type::I32, &[], true));
        m.request_global(name, || Global::new(name, ty, GlobalKind::Function(FunctionInfo::default()))).into()
    };
    (!blocks.is_empty()).then(|| personality.unwrap_or_else(of_c))
}

pub fn upgrade(m: &mut Module, predates_3_7: bool) {
    let mut personalities = Vec::new();
    rewrite::edit_bodies(m, |m, body| {
        // A function with a personality knows of landing pads, unless it is from the time when both forms existed.
        if predates_3_7 || m.function_info(body.id()).personality.is_none() {
            personalities.extend(add_pads(m, body).map(|found| (body.id(), found)));
        }
    });
    for &(id, personality) in &personalities {
        m.function_info_mut(id).personality.get_or_insert(personality);
    }
    if !personalities.is_empty() {
        m.adopt_requested();
    }
}
