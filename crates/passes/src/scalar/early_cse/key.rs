//! What an instruction computes, in a form that is the same for the ways in which it can be written.

use inbounds_analysis::Query;
use inbounds_analysis::intrinsics::{checked_operation, has_commuting_arguments, min_max_predicate};
use inbounds_ir::{Flags, Function, Inst, Module, Opcode, Operation, Value};

#[derive(PartialEq, Eq, Hash)]
pub struct Key<'a> {
    operation: Operation,
    first: [Value; 2],
    rest: &'a [Value],
    /// A `select`'s arms, or a call's callee.
    extra: [Value; 2],
}

const NO_PAIR: [Value; 2] = [Value::NONE; 2];

fn sorted([a, b]: [Value; 2]) -> [Value; 2] {
    if a.raw() > b.raw() { [b, a] } else { [a, b] }
}

/// An operator on two values, without its flags, and with operands that commute in one order.
fn binary(operation: Operation, [a, b]: [Value; 2]) -> Key<'static> {
    let (operation, first) = match operation.opcode {
        Opcode::FCmp if a == b => {
            let predicate = operation.float_predicate();
            (Operation::fcmp(predicate.min(predicate.swapped()), operation.ty), [a, b])
        }
        _ if a.raw() <= b.raw() => (operation, [a, b]),
        Opcode::ICmp => (operation.with_predicate(operation.predicate().swapped()), [b, a]),
        Opcode::FCmp => (Operation::fcmp(operation.float_predicate().swapped(), operation.ty), [b, a]),
        opcode => (operation, if opcode.is_commutative() { [b, a] } else { [a, b] }),
    };
    Key { operation: operation.with_flags(Flags::empty()), first, rest: &[], extra: NO_PAIR }
}

impl<'a> Key<'a> {
    #[inline]
    pub fn of(m: &Module, f: &'a Function, inst: Inst) -> Key<'a> {
        let operation = f.operation(inst).with_flags(Flags::empty());
        match (operation.opcode, f.operands(inst)) {
            (Opcode::Select, &[condition, a, b]) => Key::of_select(m, f, inst, condition, [a, b]),
            // Whether the attributes of two calls agree is asked once they are found.
            (Opcode::Call, &[callee, ref args @ ..]) => {
                let (first, rest) = match *args {
                    [a, b, ref rest @ ..] if has_commuting_arguments(m, f, inst) => (sorted([a, b]), rest),
                    _ => (NO_PAIR, args),
                };
                Key { operation: Operation::new(Opcode::Call, operation.ty), first, rest, extra: [callee, Value::NONE] }
            }
            (Opcode::ExtractValue, &[pair, index]) if index.is_zero() => match Query::new(m, f).as_intrinsic(pair) {
                Some((intrinsic, &[a, b])) if let Some((opcode, _)) = checked_operation(intrinsic) => {
                    binary(Operation::new(opcode, operation.ty), [a, b])
                }
                _ => binary(operation, [pair, index]),
            },
            (_, &[a, b]) => binary(operation, [a, b]),
            (_, rest) => Key { operation, first: NO_PAIR, rest, extra: NO_PAIR },
        }
    }

    fn of_select(m: &Module, f: &'a Function, inst: Inst, mut condition: Value, mut arms: [Value; 2]) -> Key<'a> {
        let ty = f.result_type(inst);
        for _ in 0..2 {
            if let Some([plain, _]) =
                f.matching(condition, Opcode::Xor).filter(|parts| m.splat_lane(parts[1]) == Value::TRUE)
            {
                condition = plain;
                arms = [arms[1], arms[0]];
            }
        }
        let is_plain_test = |&test: &Inst| {
            matches!(f.opcode(test), Opcode::ICmp | Opcode::FCmp)
                && !f.operation(test).flags.intersects(Flags::POISON_GENERATING)
        };
        let Some(test) = condition.as_inst().filter(is_plain_test) else {
            return Key {
                operation: Operation::new(Opcode::Select, ty),
                first: [condition, Value::NONE],
                rest: &[],
                extra: arms,
            };
        };
        let mut key = binary(f.operation(test).with_type(ty), [f.operand(test, 0), f.operand(test, 1)]);
        let own = key.operation;
        let (inverse, is_later) = match own.opcode {
            Opcode::ICmp => {
                (own.with_predicate(own.predicate().inverse()), own.predicate() > own.predicate().inverse())
            }
            _ => (
                Operation::fcmp(own.float_predicate().inverse(), ty),
                own.float_predicate() > own.float_predicate().inverse(),
            ),
        };
        (key.operation, key.extra) = if is_later { (inverse, [arms[1], arms[0]]) } else { (own, arms) };
        // For a minimum or a maximum of integers, it is all the same which arm a tie picks.
        if own.opcode == Opcode::ICmp
            && !own.predicate().is_equality()
            && sorted(arms) == key.first
            && m.scalar_type(ty).is_int()
        {
            let predicate = if arms == key.first { own.predicate() } else { own.predicate().swapped() };
            let picks_larger = predicate.holds_for(std::cmp::Ordering::Greater);
            let strict = min_max_predicate(if picks_larger {
                inbounds_ir::Intrinsic::UMax
            } else {
                inbounds_ir::Intrinsic::UMin
            })
            .unwrap_or(predicate);
            (key.operation, key.extra) =
                (own.with_predicate(if predicate.is_signed() { strict.to_signed() } else { strict }), key.first);
        }
        key
    }
}
