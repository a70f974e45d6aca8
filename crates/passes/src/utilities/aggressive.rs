//! `aggressive-instcombine`: rewrites whole trees of instructions, which are too large for a peephole rule.
//!
//! ```text
//! %low = zext i8 (load %p) to i16                    =>    %r = load i16, ptr %p
//! %high = zext i8 (load %p + 1) to i16
//! %r = or i16 %low, (shl %high, 8)
//! ```
//!
//! It joins neighbouring loads, as above, and computes in a narrow type what is only wanted in that type.

use inbounds_analysis::effects::may_write;
use inbounds_analysis::pointer::Decomposed;
use inbounds_ir::{Flags, Function, Inst, Intrinsic, Module, Opcode, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::context::PassContext;
use crate::edit::cleanup::erase_with_operands;
use crate::edit::{Build, Builder};

/// The most instructions in a tree, and between the loads that are joined.
const SIZE_LIMIT: usize = 64;

crate::pipeline::options! {
    pub struct Options {
        /// Compute in a narrow type what is only truncated to it
        narrows: bool = true => "narrow",
    }
}

pub fn run(f: &mut Function, cx: &mut PassContext, options: &Options) {
    let m = cx.m;
    let is_root = |&inst: &Inst| f.opcode(inst) == Opcode::Or || (options.narrows && f.opcode(inst) == Opcode::Trunc);
    // Users mostly come after their operands, so the largest tree is seen first.
    for root in f.insts_by_id().rev().filter(is_root).collect::<Vec<_>>() {
        if !f.is_live(root) {
            continue;
        }
        let is_or = f.opcode(root) == Opcode::Or;
        if let Some(value) = if is_or { join_loads(m, f, root) } else { narrow(m, f, root) } {
            f.replace_uses(root, value);
            erase_with_operands(m, f, root);
            cx.count(if is_or { "loads joined" } else { "expressions narrowed" }, 1);
        }
    }
}

/// A load, and the lowest bit of the result that it gives.
struct Piece {
    load: Inst,
    shift: u32,
}

#[derive(Default)]
struct Pieces {
    loads: SmallVec<[Piece; 8]>,
    /// The other operands of the outermost `or`s.
    rest: SmallVec<[Value; 2]>,
    visited: usize,
}

impl Pieces {
    /// `room` is how many low bits of `value` reach the result.
    fn collect(&mut self, m: &Module, f: &Function, value: Value, shift: u32, room: u32) -> Option<()> {
        self.visited += 1;
        let inst = value.as_inst().filter(|&inst| f.has_one_use(inst) && self.visited <= SIZE_LIMIT)?;
        let width = f.result_type(inst).int_width()?;
        let room = room.min(width);
        match (f.opcode(inst), f.operands(inst)) {
            (Opcode::Or, &[a, b]) => {
                self.collect(m, f, a, shift, room)?;
                self.collect(m, f, b, shift, room)
            }
            (Opcode::Shl, &[shifted, amount]) => {
                let amount = u32::try_from(m.as_u64(amount)?).ok()?;
                let room = room.checked_sub(amount)?;
                self.collect(m, f, shifted, shift + amount, room)
            }
            (Opcode::ZExt, &[narrow]) => self.collect(m, f, narrow, shift, room),
            (Opcode::Load, _) if f.operation(inst).is_simple() && width == room && width % 8 == 0 => {
                self.loads.push(Piece { load: inst, shift });
                Some(())
            }
            _ => None,
        }
    }

    fn of(m: &Module, f: &Function, root: Inst) -> Option<Pieces> {
        let width = f.result_type(root).int_width()?;
        let mut pieces = Pieces::default();
        let mut pending = SmallVec::<[Value; 8]>::from_slice(f.operands(root));
        while let Some(value) = pending.pop() {
            let count = pieces.loads.len();
            if let Some(or) = f.defined_by(value, Opcode::Or).filter(|&or| f.has_one_use(or)) {
                pieces.visited += 1;
                pending.extend_from_slice(f.operands(or));
            } else if pieces.collect(m, f, value, 0, width).is_none() {
                pieces.loads.truncate(count);
                pieces.rest.push(value);
            }
            if pieces.visited > SIZE_LIMIT {
                return None;
            }
        }
        Some(pieces)
    }
}

/// If any byte is poison, so was the `or` of them all.
fn join_loads(m: &Module, f: &mut Function, root: Inst) -> Option<Value> {
    let Pieces { mut loads, rest, .. } = Pieces::of(m, f, root)?;
    if loads.len() < 2 || m.layout.is_unknown {
        return None;
    }
    loads.sort_by_key(|piece| piece.shift);
    let lowest = loads[0].load;
    let piece_bits = f.result_type(lowest).int_width()?;
    let bits = piece_bits.checked_mul(loads.len() as u32)?;
    if !bits.is_power_of_two() || bits > m.layout.pointer_bits(0) {
        return None;
    }
    let address = |load| Decomposed::new(m, f, f.address(load));
    let origin = address(lowest);
    let stride = address(loads[1].load).offset.checked_sub(origin.offset)?;
    let is_in_line = |(index, piece): (usize, &Piece)| {
        let own = address(piece.load);
        f.result_type(piece.load) == f.result_type(lowest)
            && f.block_of(piece.load) == f.block_of(lowest)
            && piece.shift == loads[0].shift + index as u32 * piece_bits
            && own.base == origin.base
            && own.terms == origin.terms
            && own.offset.checked_sub(origin.offset) == Some(index as i64 * stride)
    };
    let is_swapped = (stride < 0) != m.layout.big_endian;
    let is_dense = stride.unsigned_abs() == u64::from(piece_bits / 8);
    if !is_dense || (is_swapped && piece_bits != 8) || !loads.iter().enumerate().all(is_in_line) {
        return None;
    }
    let first = loads.iter().map(|piece| piece.load).min_by_key(|&load| f.rank(load))?;
    let last = loads.iter().map(|piece| piece.load).max_by_key(|&load| f.rank(load))?;
    let mut between = f.insts_below(first).take(SIZE_LIMIT).take_while(|&inst| !may_write(m, f, inst));
    between.find(|&inst| inst == last)?;
    drop(between);

    let start = if stride > 0 { lowest } else { loads.last()?.load };
    let pointer = f.address(start);
    let align = f.operation(start).align();
    let ty = f.result_type(root);
    let mut value = Builder::before(m, f, last).load(Type::int(bits), pointer, align).into();
    let builder = &mut Builder::before(m, f, root);
    if is_swapped {
        value = builder.intrinsic(Intrinsic::Bswap, Flags::empty(), Type::int(bits), &[value]);
    }
    value = builder.cast(Opcode::ZExt, value, ty);
    value = builder.binary(Opcode::Shl, value, m.int(ty, loads[0].shift.into()));
    Some(rest.into_iter().fold(value, |value, other| builder.binary(Opcode::Or, value, other)))
}

/// The instructions under a `trunc` whose low bits depend only on low bits, each after its operands. `None` unless
/// they start from constants and casts, and nothing else uses them.
fn narrowable(m: &Module, f: &Function, root: Inst) -> Option<Vec<Inst>> {
    let width = m.scalar_type(f.result_type(root)).int_width()?;
    let mut order = Vec::new();
    let mut pending = vec![(f.operand(root, 0).as_inst()?, false)];
    for _ in 0..4 * SIZE_LIMIT {
        let Some((inst, has_operands)) = pending.pop() else {
            let is_inside = |user: Inst| user == root || order.contains(&user);
            let is_private = |&inst: &Inst| f.opcode(inst).is_cast() || f.users(inst).all(is_inside);
            return (order.len() > 1 && order.iter().all(is_private)).then_some(order);
        };
        if order.contains(&inst) {
            continue;
        }
        let operands = match (f.opcode(inst), f.operands(inst)) {
            (Opcode::ZExt | Opcode::SExt | Opcode::Trunc, &[source]) => {
                // A cast that others use stays, so its copy must cost nothing.
                let is_free = f.type_of(m, source) == f.result_type(root);
                if !is_free && !f.users(inst).all(|user| f.users(inst).next() == Some(user)) {
                    return None;
                }
                &[]
            }
            (Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::And | Opcode::Or | Opcode::Xor, both) => both,
            (Opcode::Shl, both) if m.as_splat_int(both[1])?.to_u64()? < width.into() => both,
            (Opcode::Select, [_, arms @ ..]) => arms,
            _ => return None,
        };
        if has_operands {
            order.push(inst);
            continue;
        }
        pending.push((inst, true));
        for operand in operands.iter().filter(|operand| !operand.is_constant()) {
            pending.push((operand.as_inst()?, false));
        }
    }
    None
}

fn narrow(m: &Module, f: &mut Function, root: Inst) -> Option<Value> {
    let ty = f.result_type(root);
    let is_native = |ty: Type| ty.int_width().is_some_and(|width| m.layout.is_native_int(width));
    if is_native(f.type_of(m, f.operand(root, 0))) && !is_native(ty) {
        return None;
    }
    let mut narrowed = FxHashMap::<Value, Value>::default();
    for inst in narrowable(m, f, root)? {
        let opcode = f.opcode(inst);
        let operands = f.operands(inst).to_vec();
        let builder = &mut Builder::before(m, f, inst);
        let mut get = |value: Value| narrowed.get(&value).copied().unwrap_or_else(|| builder.resize(value, ty));
        let value = match operands[..] {
            [condition, a, b] => {
                let [a, b] = [get(a), get(b)];
                builder.select(condition, a, b)
            }
            [a, b] => {
                let [a, b] = [get(a), get(b)];
                builder.binary(opcode, a, b)
            }
            _ => builder.resize_with(opcode, operands[0], ty),
        };
        narrowed.insert(inst.into(), value);
    }
    narrowed.get(&f.operand(root, 0)).copied()
}
