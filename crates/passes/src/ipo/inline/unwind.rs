//! Inlining at an `invoke`: whatever unwinds out of the inlined code must reach that one's pad.

use inbounds_ir::{Block, Function, Inst, Mark, Opcode, Operation, Value};

pub struct Unwinding {
    /// The block of the `invoke`, and its unwind target.
    from: Block,
    target: Block,
    /// The blocks in which a `resume` would be, with its value.
    pub resumes: Vec<(Block, Value)>,
}

impl Unwinding {
    pub fn new(f: &Function, invoke: Inst) -> Unwinding {
        Unwinding { from: f.block_of(invoke), target: f.invoke_targets(invoke).1, resumes: Vec::new() }
    }

    /// Ends `block` with an `invoke` in the place of a call, and returns that with the block where the code goes on.
    pub fn invoke(&self, f: &mut Function, block: Block, call: Operation, operands: &[Value]) -> (Inst, Block) {
        let next = f.create_block();
        let operation = Operation::call(Opcode::Invoke, call.sig(), call.arg_count(), call.ty);
        let invoke = f.append(block, operation, &[operands, &[next.into(), self.target.into()]].concat());
        f.copy_incoming(self.target, self.from, block);
        (invoke, next)
    }

    /// Makes an inlined landing pad stop for all that the outer one stops for.
    pub fn widen_pad(&self, f: &mut Function, pad: Inst) {
        let outer = f.first_non_phi(self.target);
        let clauses: Vec<Value> =
            f.operands(outer).iter().copied().filter(|clause| !f.operands(pad).contains(clause)).collect();
        f.push_operands(pad, &clauses);
        let operation = *f.operation(pad);
        f.set_operation(pad, operation.with_marks(operation.marks() | f.operation(outer).marks() & Mark::CLEANUP));
    }

    /// Sends the resumed exceptions to the code behind the outer landing pad.
    pub fn finish(self, f: &mut Function) {
        if self.resumes.is_empty() {
            return;
        }
        let body = self.target;
        let pad = f.first_non_phi(self.target);
        let head = f.split_off_head(f.next_inst(pad).expect("a terminator"));
        let jump = f.append_jump(head, body);
        f.set_location(jump, f.location(pad));
        f.derive_name(body.into(), head.into(), ".body");
        // The value of a phi may be the pad or another phi of this block, so all are read before any is replaced.
        let mut merged = Vec::new();
        for inst in f.insts(head).take_while(|&inst| inst != jump).collect::<Vec<_>>() {
            let phi = f.insert_phi(body, f.result_type(inst), &[]);
            f.replace_uses(inst, phi);
            merged.push((inst, phi));
        }
        for (inst, phi) in merged {
            f.add_incoming(phi, inst.into(), head);
            for &(block, resumed) in &self.resumes {
                f.add_incoming(phi, if inst == pad { resumed } else { f.incoming_value(inst, self.from) }, block);
            }
        }
        self.resumes.iter().for_each(|&(block, _)| f.set_operand(f.terminator(block), 0, body));
    }
}
