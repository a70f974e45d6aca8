//! `lower-expect`: turns `llvm.expect` into branch weights.
//!
//! ```text
//! %e = call i1 @llvm.expect.i1(i1 %c, i1 true)    =>    br i1 %c, label %hot, label %cold, !prof !0
//! br i1 %e, label %hot, label %cold
//! ```
//!
//! The intrinsic returns its first argument, and weights do not change what a program does.

use inbounds_analysis::fold;
use inbounds_ir::{Function, Inst, Intrinsic, Module, Opcode, Value};

use crate::context::PassContext;
use crate::edit::branches::set_weights;

const LIKELY_WEIGHT: u64 = 2000;
/// How many instructions may stand between the hint and the branch.
const DISTANCE: u32 = 4;

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    let is_hint = |&inst: &Inst| {
        f.opcode(inst) == Opcode::Call
            && matches!(f.intrinsic(m, inst), Some(Intrinsic::Expect | Intrinsic::ExpectWithProbability))
    };
    let hints: Vec<Inst> = f.insts_by_id().filter(is_hint).collect();
    cx.count("hints lowered", hints.len());
    for hint in hints {
        let value = f.call_arg(hint, 0);
        let expected = f.call_arg(hint, 1);
        let probability = f
            .call_args(hint)
            .get(2)
            .and_then(|&probability| m.as_float(probability))
            .map(|probability| probability.to_f64());
        if m.as_int(expected).is_some() {
            weigh_users(m, f, hint, expected, probability, DISTANCE);
        }
        f.replace_and_erase(hint, if value == hint { m.poison(f.result_type(hint)) } else { value });
    }
}

fn weigh_users(m: &Module, f: &mut Function, inst: Inst, expected: Value, probability: Option<f64>, distance: u32) {
    for user in f.users(inst).collect::<Vec<_>>() {
        let (likely, count) = match f.opcode(user) {
            Opcode::CondBr | Opcode::Select if f.operand(user, 0) == inst => (usize::from(expected != Value::TRUE), 2),
            Opcode::Switch => (
                f.cases(user).position(|case| case.0 == expected).map_or(0, |index| index + 1),
                f.cases(user).len() + 1,
            ),
            opcode => {
                let operands: Vec<Value> =
                    f.operands(user).iter().map(|&operand| if operand == inst { expected } else { operand }).collect();
                if opcode.is_pure()
                    && distance > 0
                    && operands.iter().all(|operand| operand.is_constant())
                    && let Some(result) =
                        fold::operation(m, f.operation(user), &operands).filter(|&result| m.as_int(result).is_some())
                {
                    weigh_users(m, f, user, result, probability, distance - 1);
                }
                continue;
            }
        };
        let scaled = |share: f64| (share * f64::from(i32::MAX - 1) + 1.0).ceil() as u64;
        let (heavy, light) = probability
            .map_or((LIKELY_WEIGHT, 1), |share| (scaled(share), scaled((1.0 - share) / (count - 1).max(1) as f64)));
        let weights: Vec<u64> = (0..count).map(|index| if index == likely { heavy } else { light }).collect();
        set_weights(m, f, user, Some(&weights));
    }
}
