//! A new block that is filled with zeros at once comes from the allocator that zeroes.
//!
//! ```text
//! p = malloc(n);             =>    p = calloc(1, n);
//! if (p) memset(p, 0, n);
//! ```

use inbounds_analysis::Query;
use inbounds_analysis::alias::Location;
use inbounds_analysis::effects::{MemoryTransfer, is_sanitized};
use inbounds_analysis::memory_ssa::MemorySsa;
use inbounds_ir::{Access, Attachments, Function, Inst, IntPredicate, Module, Opcode, Operation, Type};
use inbounds_target::library::{self, LibraryFunction};

/// How many accesses may stand between the two.
const STEPS: usize = 32;

/// Changes the allocation if that leaves `set` with nothing to do.
pub fn zero_on_allocation(m: &Module, f: &mut Function, memory: &mut MemorySsa, set: Inst) -> Option<()> {
    let fill = MemoryTransfer::of(m, f, set).filter(|fill| fill.is_set() && fill.source.is_zero())?;
    let made = f.defined_by(fill.destination, Opcode::Call)?;
    let call = f.as_call(m, made)?;
    if LibraryFunction::called_by(m, f, &call)?.stem != "malloc" || call.args[0] != fill.len || is_sanitized(m, f) {
        return None;
    }
    // Zeroing is not worth it on a path that did not ask for it, so only a test for null may come between.
    let home = f.block_of(made);
    if home != f.block_of(set) {
        let branch = f.branch(f.single_predecessor(f.block_of(set)).filter(|&above| above == home)?)?;
        let fact = Query::new(m, f).as_fact(branch.condition, branch.if_true == f.block_of(set))?;
        if fact.predicate != IntPredicate::Ne || fact.left != made || !fact.right.is_zero() {
            return None;
        }
    }
    let block = Location::new(m, f, fill.destination, None, Attachments::NONE);
    if memory.may_resume() || !memory.is_untouched_between(m, f, (made, set), &block, Access::WRITE, STEPS) {
        return None;
    }
    let size = f.type_of(m, fill.len);
    let (callee, sig) = library::declare(m, f, "calloc", m.function_type(Type::PTR, &[size, size], false))?;
    let operation = Operation::call(Opcode::Call, m.intern_call_sig(sig), 2, Type::PTR);
    f.rewrite(made, operation, &[callee.into(), m.int(size, 1), fill.len]);
    Some(())
}
