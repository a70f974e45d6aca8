//! The variables and stack slots that a constructor works on.

use std::collections::BTreeMap;

use inbounds_analysis::fold;
use inbounds_ir::{DllStorage, GlobalId, GlobalKind, Linkage, Module, Opcode, Operation, ThreadLocal, Type, Value};

/// The largest object that is written, since its whole initializer is made anew.
const SIZE_LIMIT: u64 = 1 << 16;
const NESTING_LIMIT: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Object {
    Global(usize),
    Slot(usize),
}

/// What a value is while a constructor runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Datum {
    Constant(Value),
    /// An object and an offset in it.
    Address(Object, i64),
}

/// A scalar that has been stored.
#[derive(Clone, Copy)]
struct Cell {
    ty: Type,
    size: i64,
    datum: Datum,
}

#[derive(Default)]
pub struct Memory {
    slot_sizes: Vec<u64>,
    /// No two overlap.
    cells: BTreeMap<(Object, i64), Cell>,
}

impl Datum {
    /// `None` for the address of a stack slot.
    pub fn as_constant(self, m: &Module) -> Option<Value> {
        match self {
            Datum::Constant(value) => Some(value),
            Datum::Address(Object::Slot(_), _) => None,
            Datum::Address(Object::Global(index), offset) => {
                let base = Value::from(GlobalId::from_index(index));
                let ty = m.constant_type(base);
                let step = Operation::gep(Type::I8, ty);
                fold::operation(m, &step, &[base, m.int(Type::int(m.index_width(ty)), offset)])
            }
        }
    }
}

/// The initializer of a variable that nothing can have changed yet.
fn initial_value(m: &Module, id: GlobalId) -> Option<Value> {
    let global = m.global(id);
    let is_own = global.linkage == Linkage::External || global.linkage.is_local();
    if global.thread_local != ThreadLocal::No || !(is_own || global.as_variable()?.is_constant) {
        return None;
    }
    m.definitive_initializer(id)
}

impl Memory {
    pub fn add_slot(&mut self, size: u64) -> Datum {
        self.slot_sizes.push(size);
        Datum::Address(Object::Slot(self.slot_sizes.len() - 1), 0)
    }

    /// The cells that share a byte with a range, each with its offset.
    fn overlapping(&self, object: Object, start: i64, size: i64) -> Vec<(i64, Cell)> {
        let below_end = self.cells.range((object, i64::MIN)..(object, start + size)).rev();
        below_end.map(|(&(_, at), &cell)| (at, cell)).take_while(|(at, cell)| at + cell.size > start).collect()
    }

    /// The size of a scalar, if it lies within its object.
    fn size_at(&self, m: &Module, object: Object, offset: i64, ty: Type) -> Option<i64> {
        let whole = match object {
            Object::Slot(index) => self.slot_sizes[index],
            Object::Global(index) => m.alloc_size(m.global(GlobalId::from_index(index)).value_type)?,
        };
        let size = m.store_size(ty)?;
        let is_scalar = ty.is_int() || ty.is_float() || ty.is_ptr();
        (is_scalar && u64::try_from(offset).ok()?.checked_add(size)? <= whole.min(1 << 40)).then_some(size as i64)
    }

    pub fn load(&self, m: &Module, object: Object, offset: i64, ty: Type) -> Option<Datum> {
        let size = self.size_at(m, object, offset, ty)?;
        match (&self.overlapping(object, offset, size)[..], object) {
            (&[(at, cell)], _) if at == offset && cell.ty == ty => Some(cell.datum),
            (&[], Object::Global(index)) => {
                fold::load_at(m, initial_value(m, GlobalId::from_index(index))?, offset, ty).map(Datum::Constant)
            }
            _ => None,
        }
    }

    pub fn store(&mut self, m: &Module, object: Object, offset: i64, ty: Type, datum: Datum) -> Option<()> {
        let size = self.size_at(m, object, offset, ty)?;
        if let Object::Global(index) = object {
            let id = GlobalId::from_index(index);
            let global = m.global(id);
            initial_value(m, id)?;
            // A section may be one that takes no data from the file, and the linker may take another copy of a comdat.
            let is_placed = !global.section.is_empty() || global.comdat.is_some();
            if is_placed || global.as_variable()?.is_constant || m.alloc_size(global.value_type)? > SIZE_LIMIT {
                return None;
            }
        }
        if self.overlapping(object, offset, size).iter().any(|&(at, cell)| (at, cell.size) != (offset, size)) {
            return None;
        }
        self.cells.insert((object, offset), Cell { ty, size, datum });
        Some(())
    }

    /// The offset and the type of each scalar in a range of an object: those that are stored in a slot, or those that
    /// the type of a variable has. `None` if the range cuts one.
    pub fn scalars_in(&self, m: &Module, object: Object, start: i64, size: i64) -> Option<Vec<(i64, Type)>> {
        let found: Vec<(i64, Type)> = match object {
            Object::Slot(_) => self.overlapping(object, start, size).iter().map(|(at, cell)| (*at, cell.ty)).collect(),
            Object::Global(index) => {
                let mut found = Vec::new();
                leaves(m, m.global(GlobalId::from_index(index)).value_type, 0, &(start..start + size), 0, &mut found)?;
                found
            }
        };
        let is_inside = |&(at, ty): &(i64, Type)| {
            at >= start && m.store_size(ty).is_some_and(|own| at + own as i64 <= start + size)
        };
        found.iter().all(is_inside).then_some(found)
    }

    /// The values of the variables that have been written. `None` if an initializer cannot hold one.
    pub fn initializers(&self, m: &Module) -> Option<Vec<(GlobalId, Value)>> {
        let mut written: Vec<Object> = self.cells.keys().map(|&(object, _)| object).collect();
        written.dedup();
        let mut results = Vec::new();
        for object in written {
            let Object::Global(index) = object else { continue };
            let id = GlobalId::from_index(index);
            results.push((id, self.updated(m, object, initial_value(m, id)?, 0, 0)?));
        }
        Some(results)
    }

    /// `old` is the part of an initializer at `offset`.
    fn updated(&self, m: &Module, object: Object, old: Value, offset: i64, depth: usize) -> Option<Value> {
        let ty = m.constant_type(old);
        let cells = self.overlapping(object, offset, m.store_size(ty)? as i64);
        if cells.is_empty() || m.store_size(ty)? == 0 {
            return Some(old);
        } else if !ty.is_aggregate() {
            let [(at, cell)] = cells[..] else { return None };
            let value = cell.datum.as_constant(m).filter(|&value| is_relocatable(m, value))?;
            return (at == offset && cell.ty == ty).then_some(value);
        }
        let mut members = Vec::new();
        let mut covered = 0;
        for index in 0..m.member_count(ty).filter(|&count| count <= SIZE_LIMIT && depth < NESTING_LIMIT)? {
            let at = offset + m.member_offset(ty, index)? as i64;
            let member = m.member(old, index)?;
            let size = m.store_size(m.constant_type(member))? as i64;
            covered += if size == 0 { 0 } else { self.overlapping(object, at, size).len() };
            members.push(self.updated(m, object, member, at, depth + 1)?);
        }
        // Nothing may have been stored into padding.
        (covered == cells.len()).then(|| m.aggregate(ty, &members))
    }
}

/// Whether an object file can hold a constant: a number, or an address with an offset.
fn is_relocatable(m: &Module, value: Value) -> bool {
    let base = match m.as_expr(value) {
        Some(expr)
            if expr.operation.opcode == Opcode::Gep
                && expr.operands[1..].iter().all(|&index| m.as_int(index).is_some()) =>
        {
            expr.operands[0]
        }
        Some(_) => return false,
        None => value,
    };
    match base.as_global().map(|id| m.global(id)) {
        Some(global) => {
            global.thread_local == ThreadLocal::No
                && global.dll_storage == DllStorage::None
                && !matches!(global.kind, GlobalKind::IFunc(_))
        }
        None => base.is_zero() || base.is_undef_or_poison() || m.as_int(base).is_some() || m.as_float(base).is_some(),
    }
}

/// Collects the scalars of a type at `offset` that touch `range`. `None` if the type is too large.
fn leaves(
    m: &Module,
    ty: Type,
    offset: i64,
    range: &std::ops::Range<i64>,
    depth: usize,
    found: &mut Vec<(i64, Type)>,
) -> Option<()> {
    let size = m.alloc_size(ty).filter(|&size| size <= SIZE_LIMIT && depth < NESTING_LIMIT)? as i64;
    if offset >= range.end || offset + size <= range.start || size == 0 {
        return Some(());
    } else if !ty.is_aggregate() {
        found.push((offset, ty));
        return Some(());
    }
    (0..m.member_count(ty)?).try_for_each(|index| {
        leaves(m, m.member_type(ty, index)?, offset + m.member_offset(ty, index)? as i64, range, depth + 1, found)
    })
}
