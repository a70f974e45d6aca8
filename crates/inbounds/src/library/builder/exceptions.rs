//! Landing pads, and the funclets of Windows and WebAssembly.

use inbounds_ir::{self as ir, Mark, Opcode, Operation};

use super::Builder;
use crate::library::error::require;
use crate::library::{Block, Result, Type, Value};

/// What a landing pad is entered for.
#[derive(Clone, Copy, Debug)]
pub enum Clause {
    /// Any exception, after which the code resumes unwinding.
    Cleanup,
    /// One that this descriptor of a type matches. Null matches all.
    Catch(Value),
    /// One that matches nothing in this constant array of descriptors.
    Filter(Value),
}

impl Builder<'_> {
    /// A `landingpad`, whose type is usually `{ ptr, i32 }`. The function needs a
    /// [personality](crate::Module::set_personality).
    pub fn landing_pad(&mut self, ty: Type, clauses: &[Clause]) -> Result<Value> {
        require(!clauses.is_empty(), "a landing pad needs a clause")?;
        let (mut marks, mut operands) = (Mark::empty(), Vec::new());
        for &clause in clauses {
            let (Clause::Catch(value) | Clause::Filter(value)) = clause else {
                marks = Mark::CLEANUP;
                continue;
            };
            let (clause_type, constant) = self.module.check_constant(value)?;
            let fits = clause_type.is_array() == matches!(clause, Clause::Filter(_));
            require(fits, "a filter is an array, and what is caught is not")?;
            operands.push(constant);
        }
        self.add(Operation::new(Opcode::LandingPad, self.module.check_sized(ty)?).with_marks(marks), &operands)
    }

    /// A `resume`, which goes on unwinding with the value of a landing pad.
    pub fn resume(&mut self, exception: Value) -> Result<Value> {
        self.add(Operation::void(Opcode::Resume), &[self.operand(exception)?.1])
    }

    /// A `catchswitch` within a pad or none. Without `unwind`, what no handler takes goes to the caller.
    pub fn catch_switch(&mut self, parent: Option<Value>, handlers: &[Block], unwind: Option<Block>) -> Result<Value> {
        require(!handlers.is_empty(), "a catchswitch needs a handler")?;
        let marks = if unwind.is_some() { Mark::UNWINDS_TO_BLOCK } else { Mark::empty() };
        let operands = [vec![self.pad(parent)?], self.targets(handlers)?, self.targets(unwind.as_slice())?].concat();
        self.add(Operation::new(Opcode::CatchSwitch, ir::Type::TOKEN).with_marks(marks), &operands)
    }

    /// A `catchpad` within a `catchswitch`.
    pub fn catch_pad(&mut self, switch: Value, arguments: &[Value]) -> Result<Value> {
        self.add_pad(Opcode::CatchPad, Some(switch), arguments)
    }

    /// A `cleanuppad` within a pad or none.
    pub fn cleanup_pad(&mut self, parent: Option<Value>, arguments: &[Value]) -> Result<Value> {
        self.add_pad(Opcode::CleanupPad, parent, arguments)
    }

    /// A `catchret`.
    pub fn catch_ret(&mut self, pad: Value, target: Block) -> Result<Value> {
        self.add(Operation::void(Opcode::CatchRet), &[self.pad(Some(pad))?, self.target(target)?])
    }

    /// A `cleanupret`. Without `unwind`, unwinding goes on in the caller.
    pub fn cleanup_ret(&mut self, pad: Value, unwind: Option<Block>) -> Result<Value> {
        let operands = [vec![self.pad(Some(pad))?], self.targets(unwind.as_slice())?].concat();
        self.add(Operation::void(Opcode::CleanupRet), &operands)
    }

    fn add_pad(&mut self, opcode: Opcode, parent: Option<Value>, arguments: &[Value]) -> Result<Value> {
        let mut operands = vec![self.pad(parent)?];
        for &argument in arguments {
            operands.push(self.argument(argument)?.1);
        }
        self.add(Operation::new(opcode, ir::Type::TOKEN), &operands)
    }

    fn pad(&self, pad: Option<Value>) -> Result<ir::Value> {
        let Some(pad) = pad else { return Ok(self.module.ir.zero(ir::Type::TOKEN)) };
        let (ty, pad) = self.argument(pad)?;
        require(ty == ir::Type::TOKEN, "a pad is a token").map(|()| pad)
    }
}
