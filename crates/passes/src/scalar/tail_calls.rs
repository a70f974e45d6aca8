//! `tailcallelim`: marks the calls that touch none of the caller's stack, and turns a function's last call of itself
//! into a loop.
//!
//! ```text
//! int f(int n) {                      =>    int f(int n) {
//!     return n ? n * f(n - 1) : 1;              int product = 1;
//! }                                             for (; n; n--) product *= n;
//!                                               return product;
//!                                           }
//! ```
//!
//! The next call can reuse the frame if it cannot reach this one's stack slots. An operator behind the call is
//! associative and commutative, so it may be applied on the way down.

use inbounds_analysis::alias::PointerUses;
use inbounds_analysis::effects::{calls_returns_twice, is_lifetime_marker, is_speculatable};
use inbounds_analysis::pointer::is_static_alloca;
use inbounds_analysis::sequence::Sequence;
use inbounds_ir::{AttrKind, Block, Flags, Function, Inst, Module, Opcode, Operation, TailKind, Value};
use inbounds_target::intrinsics::is_convergent;
use smallvec::SmallVec;

use crate::context::PassContext;
use crate::edit::scopes;

/// How many instructions may stand between a call and the return.
const DISTANCE_LIMIT: usize = 12;
/// With more places than this where the stack escapes, no call is marked.
const ESCAPE_LIMIT: usize = 64;

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    let attrs = cx.m.function_attrs(cx.state.info.attrs);
    if attrs.string(m.sym("disable-tail-calls")).is_some_and(|value| m.text(value) == b"true") {
        return;
    }
    let calls: Vec<Inst> = f.insts_by_id().filter(|&inst| f.opcode(inst).is_call_like()).collect();
    if calls.is_empty() || calls_returns_twice(m, f) {
        return;
    }
    let Some(stack) = Stack::of(m, f) else { return };
    let sequence = (!stack.escapes.is_empty()).then(|| Sequence::new(m, f, &cx.dom(f)));
    let is_free = |f: &Function, call: Inst| {
        let has_escaped = |&place: &Inst| sequence.as_ref().is_some_and(|order| order.may_follow(f, place, call));
        f.opcode(call) == Opcode::Call
            && matches!(f.operation(call).tail(), TailKind::None | TailKind::Tail)
            && f.as_call(m, call).is_some_and(|call| {
                call.sig.bundles.is_empty() && call.intrinsic != Some(inbounds_ir::Intrinsic::StackRestore)
            })
            && !f
                .operands(call)
                .iter()
                .any(|&operand| f.value_index(operand).is_some_and(|index| stack.points_in[index]))
            && !stack.escapes.iter().any(has_escaped)
    };
    let free: Vec<Inst> = calls.into_iter().filter(|&call| is_free(f, call)).collect();
    let recursions: Vec<Recursion> = free.iter().filter_map(|&call| Recursion::of(m, f, call)).collect();
    let unmarked: Vec<Inst> = free.into_iter().filter(|&call| f.operation(call).tail() == TailKind::None).collect();
    cx.count("calls marked", unmarked.len());
    unmarked.into_iter().for_each(|call| f.set_operation(call, f.operation(call).with_tail(TailKind::Tail)));
    if stack.is_fixed && !recursions.is_empty() {
        let count = make_loop(f, cx, recursions);
        cx.count("recursive calls turned into loops", count);
    }
}

/// Where pointers into the function's frame go.
struct Stack {
    points_in: Vec<bool>,
    escapes: Vec<Inst>,
    is_fixed: bool,
}

impl Stack {
    fn of(m: &Module, f: &Function) -> Option<Stack> {
        let attrs = m.function_info(f.id()).attrs;
        let copies = (0..f.arg_count()).filter(|&index| m.param_attrs(attrs, index).passes_copy()).map(Value::arg);
        let slots = f.insts_by_id().filter(|&inst| f.opcode(inst) == Opcode::Alloca).map(Value::from);
        let mut pending: Vec<Value> = copies.chain(slots).collect();
        let is_fixed = pending.iter().all(|value| value.as_inst().is_some_and(|slot| is_static_alloca(m, f, slot)));
        let mut stack = Stack { points_in: vec![false; f.value_capacity()], escapes: Vec::new(), is_fixed };
        for &root in &pending {
            let mut note = |place| {
                stack.escapes.push(place);
                stack.escapes.len() <= ESCAPE_LIMIT
            };
            if PointerUses::survey(m, f, root, &mut note).escapes {
                return None;
            }
        }
        while let Some(pointer) = pending.pop() {
            if !std::mem::replace(&mut stack.points_in[f.value_index(pointer)?], true) {
                let may_derive =
                    |&user: &Inst| f.opcode(user) != Opcode::Load && m.scalar_type(f.result_type(user)).is_ptr();
                pending.extend(f.users(pointer).filter(may_derive).map(Value::from));
            }
        }
        Some(stack)
    }
}

/// A call of the function itself, after which it only returns.
struct Recursion {
    call: Inst,
    /// The instruction that combines the call's result with another value.
    accumulation: Option<Inst>,
}

impl Recursion {
    fn of(m: &Module, f: &Function, call: Inst) -> Option<Recursion> {
        let view = f.as_call(m, call).filter(|view| view.target == Some(f.id()) && view.args.len() == f.arg_count())?;
        if view.sig.convention != m.function_info(f.id()).convention || m.signature(view.sig.function_type).variadic {
            return None;
        }
        let block = f.block_of(call);
        let mut result = Value::from(call);
        let mut accumulation = None;
        for inst in f.insts_below(call).take(DISTANCE_LIMIT) {
            let operation = f.operation(inst);
            let uses_result = f.operands(inst).iter().filter(|&&operand| operand == result || operand == call).count();
            match operation.opcode {
                Opcode::Ret | Opcode::Br => {
                    let exit = f.jump_target(block).map_or(inst, |target| f.first_non_phi(target));
                    let is_idle = |&inst: &Inst| is_lifetime_marker(m, f, inst);
                    let exit = std::iter::once(exit)
                        .chain(f.insts_below(exit))
                        .take(DISTANCE_LIMIT)
                        .find(|inst| !is_idle(inst))?;
                    let returned = f.operands(exit).first().map(|&value| match f.defined_by(value, Opcode::Phi) {
                        Some(phi) if f.block_of(phi) == f.block_of(exit) && exit != inst => {
                            f.incoming_value(phi, block)
                        }
                        _ => value,
                    });
                    let returns_result = returned
                        .is_none_or(|returned| returned == result && f.has_one_use(result) && f.has_one_use(call));
                    return (f.opcode(exit) == Opcode::Ret && returns_result)
                        .then_some(Recursion { call, accumulation });
                }
                Opcode::Add | Opcode::Mul | Opcode::And | Opcode::Or | Opcode::Xor
                    if uses_result == 1 && accumulation.is_none() =>
                {
                    accumulation = Some(inst);
                    result = inst.into();
                }
                _ if is_lifetime_marker(m, f, inst) => {}
                _ if uses_result == 0 && operation.opcode.is_pure() && is_speculatable(m, f, inst) => {}
                _ => return None,
            }
        }
        None
    }
}

fn make_loop(f: &mut Function, cx: &mut PassContext, mut recursions: Vec<Recursion>) -> usize {
    let m = cx.m;
    let is_special = |index| {
        [AttrKind::SwiftError, AttrKind::SwiftSelf, AttrKind::SwiftAsync]
            .iter()
            .any(|&kind| m.param_attrs(cx.state.info.attrs, index).has(kind))
    };
    let is_bound_to_frame = |inst: Inst| {
        f.is_must_tail(inst)
            || matches!(
                f.intrinsic(m, inst),
                Some(inbounds_ir::Intrinsic::LocalEscape | inbounds_ir::Intrinsic::Deoptimize)
            )
            || f.as_call(m, inst).is_some_and(|call| is_convergent(m, &call))
    };
    if (0..f.arg_count()).any(is_special) || f.insts_by_id().any(is_bound_to_frame) {
        return 0;
    }
    scopes::forget(m, f, scopes::undeclared(m, f));
    let operator = recursions.iter().find_map(|recursion| Some(f.opcode(recursion.accumulation?)));
    recursions.retain(|recursion| recursion.accumulation.is_none_or(|inst| Some(f.opcode(inst)) == operator));
    let header = f.entry();
    let entry = f.add_block(Some(f.entry()));
    f.derive_name(entry.into(), header.into(), ".start");
    let slots: Vec<Inst> = f.insts(header).filter(|&inst| f.opcode(inst) == Opcode::Alloca).collect();
    slots.into_iter().for_each(|slot| f.move_to_end(slot, entry));
    f.append_jump(entry, header);
    let phis: Vec<Inst> = (0..f.arg_count())
        .map(|index| {
            let phi = f.insert_phi(header, f.type_of(m, Value::arg(index)), &[]);
            f.derive_name(phi.into(), Value::arg(index), ".turn");
            f.replace_uses(Value::arg(index), phi);
            f.add_incoming(phi, Value::arg(index), entry);
            phi
        })
        .collect();
    let ty = f.result_type(recursions[0].call);
    let total = operator.map(|operator| {
        let identity = match operator {
            Opcode::Mul => 1,
            Opcode::And => -1,
            _ => 0,
        };
        f.insert_phi(header, ty, &[m.int(ty, identity), entry.into()])
    });
    for recursion in &recursions {
        close_loop(f, recursion, header, &phis, total);
    }
    if let Some((operator, total)) = operator.zip(total) {
        for exit in f
            .blocks()
            .map(|block| f.terminator(block))
            .filter(|&last| f.opcode(last) == Opcode::Ret)
            .collect::<Vec<_>>()
        {
            let result = f.insert(exit, Operation::new(operator, ty), &[total.into(), f.operand(exit, 0)]);
            f.set_operand(exit, 0, result);
        }
    }
    // What `noalias` promises holds for each call, and not across what were several.
    cx.state.info.attrs = m.edit_attr_list(cx.state.info.attrs, |sets| {
        let kinds =
            [AttrKind::NoAlias, AttrKind::ReadOnly, AttrKind::WriteOnly, AttrKind::ReadNone, AttrKind::Captures];
        let is_passed_on =
            |index: usize| f.incoming(phis[index]).all(|entry| entry.0 == phis[index] || entry.0 == Value::arg(index));
        for (index, set) in sets.params.iter_mut().enumerate() {
            *set = m.without_attrs(*set, &kinds[..if is_passed_on(index) { 1 } else { kinds.len() }]);
        }
    });
    recursions.len()
}

fn close_loop(f: &mut Function, recursion: &Recursion, header: Block, phis: &[Inst], total: Option<Inst>) {
    let call = recursion.call;
    let block = f.block_of(recursion.call);
    let args: SmallVec<[Value; 8]> = f.call_args(call).into();
    phis.iter().zip(args).for_each(|(&phi, arg)| f.add_incoming(phi, arg, block));
    f.keep_only_successor(block, None);
    f.rewrite(f.terminator(block), Operation::void(Opcode::Br), &[header.into()]);
    if let Some(total) = total {
        let next = recursion.accumulation.map_or(total, |old| {
            let other = f.operand(old, usize::from(f.operand(old, 0) == call));
            let new = f.insert(old, f.operation(old).with_flags(Flags::empty()), &[total.into(), other]);
            f.erase(old);
            new
        });
        f.add_incoming(total, next.into(), block);
    }
    f.erase(call);
}
