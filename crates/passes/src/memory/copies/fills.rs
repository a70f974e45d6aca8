//! Stores that are block transfers in disguise: runs of one byte, and aggregates that are loaded only to be stored.

use inbounds_analysis::alias::{AliasAnalysis, Location};
use inbounds_analysis::effects::{MemoryTransfer, always_continues, may_write, memory_access};
use inbounds_analysis::pointer::strip_constant_offset;
use inbounds_ir::{Align, Constant, Function, Inst, Intrinsic, Module, Opcode, Sym, Type, Value};
use inbounds_target::library::may_add_transfer;
use smallvec::SmallVec;

use crate::edit::Build;
use crate::edit::Builder;
use crate::edit::cleanup::erase_with_operands;

/// How many instructions may stand between the load and the store of an aggregate.
const DISTANCE_LIMIT: usize = 32;
/// How many members of a constant are compared.
const MEMBER_LIMIT: usize = 4096;

/// The `i8` that every byte of a value is.
pub fn repeated_byte(m: &Module, f: &Function, value: Value) -> Option<Value> {
    let ty = f.type_of(m, value);
    if ty == Type::I8 {
        return Some(value);
    } else if value.is_local() || ty.is_target() {
        return None;
    }
    let mut found = None;
    let mut pending = SmallVec::<[Value; 4]>::from_elem(value, 1);
    let mut budget = MEMBER_LIMIT;
    while let Some(part) = pending.pop() {
        let mut is_same = |bytes: &[u8]| bytes.iter().all(|&byte| *found.get_or_insert(byte) == byte);
        let scalar = m.scalar_type(m.constant_type(part));
        let is_uniform = match m.constant(part)? {
            _ if part.is_zero() => {
                scalar.address_space().is_none_or(|space| !m.layout.is_non_integral(space)) && is_same(&[0])
            }
            Constant::Undef | Constant::Poison => true,
            Constant::Int(int) => int.width() % 8 == 0 && is_same(&int.to_le_bytes()),
            Constant::Bytes(bytes) => is_same(bytes),
            Constant::Splat(lane) => {
                pending.push(lane);
                true
            }
            Constant::Aggregate(members) => {
                budget = budget.checked_sub(members.len())?;
                pending.extend_from_slice(members);
                true
            }
            _ => false,
        };
        if !is_uniform {
            return None;
        }
    }
    found.map(|byte| m.int(Type::I8, byte.into()))
}

/// A store or a `memset` of one byte to a constant offset.
#[derive(Clone, Copy)]
struct Fill {
    inst: Inst,
    base: Value,
    byte: Value,
    start: i64,
    end: i64,
    to: (Value, Align),
}

impl Fill {
    fn of(m: &Module, f: &Function, inst: Inst) -> Option<Fill> {
        let operation = f.operation(inst);
        let (to, byte, size) = if operation.opcode == Opcode::Store {
            let value = f.stored_value(inst);
            let byte = repeated_byte(m, f, value)?;
            if !operation.is_simple() || f.attachment(m, inst, Sym::NONTEMPORAL).is_some() {
                return None;
            }
            ((f.address(inst), operation.align()), byte, m.store_size(f.type_of(m, value))?)
        } else {
            let set =
                MemoryTransfer::of(m, f, inst).filter(|set| set.intrinsic == Intrinsic::MemSet && !set.is_volatile)?;
            (
                (set.destination, f.as_call(m, inst)?.param_attrs(0)[0].align().unwrap_or(Align::ONE)),
                set.source,
                m.as_u64(set.len)?,
            )
        };
        let (base, start) = strip_constant_offset(m, f, to.0);
        Some(Fill { inst, base, byte, start, end: start.checked_add_unsigned(size)?, to })
    }
}

/// Returns how many transfers were made.
pub fn merge_stores(m: &Module, f: &mut Function) -> usize {
    let mut runs: Vec<Vec<Fill>> = Vec::new();
    let mut run: Vec<Fill> = Vec::new();
    for inst in f.all_insts().filter(|&inst| !f.opcode(inst).is_pure()) {
        let opcode = f.opcode(inst);
        let fill = matches!(opcode, Opcode::Store | Opcode::Call).then(|| Fill::of(m, f, inst)).flatten();
        let goes_on = match fill {
            Some(fill) => run.first().is_none_or(|first| (first.base, first.byte) == (fill.base, fill.byte)),
            None => {
                run.is_empty()
                    || (!opcode.is_terminator() && memory_access(m, f, inst).is_empty() && always_continues(m, f, inst))
            }
        };
        if !goes_on && run.len() > 1 {
            runs.push(std::mem::take(&mut run));
        } else if !goes_on {
            run.clear();
        }
        run.extend(fill);
    }
    if runs.is_empty() || !may_add_transfer(m, f, "memset") {
        return 0;
    }
    runs.into_iter().map(|run| merge_run(m, f, run)).sum()
}

/// Returns how many transfers were made.
pub fn copy_aggregates(m: &Module, f: &mut Function) -> usize {
    if !may_add_transfer(m, f, "memcpy") || !may_add_transfer(m, f, "memmove") {
        return 0;
    }
    let stores_aggregate =
        |&inst: &Inst| f.as_store(inst).is_some_and(|store| f.type_of(m, store.value).is_aggregate());
    let stores: Vec<Inst> = f.all_insts().filter(stores_aggregate).collect();
    stores.into_iter().filter(|&store| f.is_live(store) && copy_aggregate(m, f, store).is_some()).count()
}

fn merge_run(m: &Module, f: &mut Function, mut run: Vec<Fill>) -> usize {
    run.sort_by_key(|fill| fill.start);
    let mut rest = &run[..];
    let mut count = 0;
    while let Some(&first) = rest.first() {
        let mut end = first.end;
        let len = rest
            .iter()
            .take_while(|fill| {
                fill.start <= end && {
                    end = end.max(fill.end);
                    true
                }
            })
            .count();
        let group;
        (group, rest) = rest.split_at(len);
        let size = end.abs_diff(first.start);
        // The code generator joins a few narrow stores itself.
        let has_set = group.iter().any(|fill| f.opcode(fill.inst) == Opcode::Call);
        if len < 2 || !(has_set || size >= 16 || len >= 4) {
            continue;
        }
        let last = group.iter().map(|fill| fill.inst).max_by_key(|&inst| f.rank(inst)).unwrap_or(first.inst);
        Builder::before(m, f, last).memset(first.to, first.byte, m.int(Type::I64, size as i64));
        group.iter().for_each(|fill| _ = erase_with_operands(m, f, fill.inst));
        count += 1;
    }
    count
}

fn copy_aggregate(m: &Module, f: &mut Function, store: Inst) -> Option<()> {
    let load = f.defined_by(f.stored_value(store), Opcode::Load).filter(|&load| f.has_one_use(load))?;
    let from = Location::of_access(m, f, load);
    let to = Location::of_access(m, f, store);
    let mut aliases = AliasAnalysis::default();
    let stop = f.insts_above(store).take(DISTANCE_LIMIT).find(|&inst| {
        inst == load
            || (may_write(m, f, inst) && aliases.access(m, f, inst, &from).contains(inbounds_ir::Access::WRITE))
    });
    if stop != Some(load) || !f.operation(load).is_simple() || !f.operation(store).is_simple() {
        return None;
    }
    let intrinsic = if aliases.may_alias(m, f, &from, &to) { Intrinsic::MemMove } else { Intrinsic::MemCpy };
    let args = [f.address(store), f.address(load), m.int(Type::I64, from.size? as i64), Value::FALSE];
    let aligns = [store, load].map(|access| f.operation(access).align());
    Builder::before(m, f, store).call_with_aligns(intrinsic, Type::VOID, &args, &aligns);
    erase_with_operands(m, f, store);
    Some(())
}
