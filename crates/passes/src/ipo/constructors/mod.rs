//! Runs static constructors at compile time, and writes what they store into the initializers.
//!
//! ```text
//! @origin = global %Point zeroinitializer                      =>    @origin = global %Point { i32 1, i32 2 }
//! @llvm.global_ctors = ... @init    ; which stores 1 and 2
//! ```
//!
//! A constructor goes only if it runs to its end on constants, and touches only variables whose initializers this
//! module decides. Constructors are taken in their order, up to the first that stays, since that one may read anything.
//! One of another module that ran earlier would have seen the old values, but no language orders those, unless by
//! priorities, and a constructor with a priority is not taken.

mod evaluator;
mod memory;

use inbounds_ir::{GlobalId, Module, Value};

use self::evaluator::Evaluator;
use self::memory::Memory;
use crate::log::Log;

const DEFAULT_PRIORITY: u64 = 65_535;
/// How many instructions all constructors of a module may run.
const STEP_LIMIT: usize = 100_000;

pub fn evaluate(m: &mut Module, log: &mut Log) -> Option<()> {
    let list = m.lookup(m.sym("llvm.global_ctors"))?;
    let initializer = m.global(list).as_variable()?.initializer?;
    let ty = m.global(list).value_type;
    let count = m.member_count(ty).filter(|&count| count <= STEP_LIMIT as u64)?;
    let entries: Vec<Value> = (0..count).map(|index| m.member(initializer, index)).collect::<Option<_>>()?;
    if entries.iter().any(|&entry| m.member(entry, 0).and_then(|priority| m.as_u64(priority)) != Some(DEFAULT_PRIORITY))
    {
        return None;
    }
    let mut steps = STEP_LIMIT;
    let mut done = 0;
    for &entry in &entries {
        let Some(results) = run(m, entry, &mut steps) else { break };
        for (id, value) in results {
            m.global_mut(id).as_variable_mut()?.initializer = Some(value);
        }
        done += 1;
    }
    if done == 0 {
        return None;
    }
    log.count("constructors evaluated", done);
    let rest = &entries[done..];
    let ty = m.array_type(m.member_type(ty, 0)?, rest.len() as u64);
    let initializer = m.aggregate(ty, rest);
    m.global_mut(list).value_type = ty;
    m.global_mut(list).as_variable_mut()?.initializer = Some(initializer);
    Some(())
}

/// The new initializers of the variables that one constructor writes.
fn run(m: &Module, entry: Value, steps: &mut usize) -> Option<Vec<(GlobalId, Value)>> {
    // With a third field, the linker drops the constructor along with that global.
    if m.member(entry, 2).is_some_and(|key| !key.is_zero()) {
        return None;
    }
    let mut evaluator = Evaluator { m, memory: Memory::default(), steps };
    evaluator.call(m.member(entry, 1)?.as_global()?, &[], 0)?;
    evaluator.memory.initializers(m)
}
