//! `vector-combine`: moves work between vectors and scalars, to where it takes fewer instructions.
//!
//! ```text
//! %a = extractelement %x, 2               %s = add <4 x i32> %x, %y
//! %b = extractelement %y, 2         =>    %r = extractelement %s, 2
//! %r = add i32 %a, %b
//! ```
//!
//! Unlike those of `instcombine`, these rewrites depend on the target's costs. A lane that comes to be computed in vain
//! cannot trap, and a variable index must be known to lie within the vector.

use inbounds_analysis::Query;
use inbounds_analysis::effects::may_write;
use inbounds_ir::{Align, AttrKind, Function, Inst, Module, Opcode, Operation, Type, Value};
use inbounds_target::cost::{VectorCosts, scalar_time};
use inbounds_target::vectors::VectorUnit;
use smallvec::SmallVec;

use crate::context::PassContext;
use crate::edit::cleanup::{erase_if_dead, erase_with_operands};
use crate::edit::{Build, Builder};

/// How many instructions are searched for a write between a load and its user.
const DISTANCE_LIMIT: usize = 30;

struct Combiner<'a> {
    m: &'a Module,
    /// Without one, only what needs no costs is done.
    unit: Option<VectorUnit>,
}

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    let moves_lanes =
        |inst| matches!(f.opcode(inst), Opcode::ExtractElement | Opcode::InsertElement | Opcode::ShuffleVector);
    if !f.insts_by_id().any(moves_lanes) || cx.function_has(AttrKind::StrictFp) {
        return;
    }
    let combiner = Combiner { m, unit: VectorUnit::of(m, m.function_attrs(cx.state.info.attrs)) };
    let dom = cx.dom(f);
    let mut count = 0;
    for inst in dom.reverse_postorder().iter().flat_map(|&block| f.insts(block)).collect::<Vec<_>>() {
        if f.is_live(inst) && combiner.visit(f, inst).is_some() {
            count += 1;
        }
    }
    cx.count("instructions combined", count);
}

/// Whether an instruction works lane by lane on two operands, and cannot trap.
fn is_harmless_pair(opcode: Opcode) -> bool {
    (opcode.is_binary() && !opcode.is_int_division()) || matches!(opcode, Opcode::ICmp | Opcode::FCmp)
}

impl Combiner<'_> {
    fn visit(&self, f: &mut Function, inst: Inst) -> Option<()> {
        let ty = f.result_type(inst);
        let result = match f.opcode(inst) {
            Opcode::Load if ty.is_vector() => return self.load_lanes(f, inst),
            Opcode::Store => return self.store_lane(f, inst),
            Opcode::ShuffleVector => self.shuffle_inputs(f, inst)?,
            opcode if is_harmless_pair(opcode) && ty.is_vector() => self.compute_one_lane(f, inst)?,
            opcode if is_harmless_pair(opcode) => self.extract_result(f, inst)?,
            _ => return None,
        };
        f.replace_uses(inst, result);
        erase_if_dead(self.m, f, inst.into());
        Some(())
    }

    fn lane_count(&self, ty: Type) -> Option<u32> {
        if ty.is_vector() && !ty.is_scalable_vector() {
            self.m.member_count(ty).map(|count| count as u32)
        } else {
            None
        }
    }

    fn costs(&self, ty: Type) -> Option<VectorCosts<'_>> {
        Some(VectorCosts { m: self.m, unit: self.unit?, lanes: self.lane_count(ty)? })
    }

    /// `op (extract x, i), (extract y, i)` becomes `extract (op x, y), i`.
    fn extract_result(&self, f: &mut Function, inst: Inst) -> Option<Value> {
        let m = self.m;
        let [first, second] = [f.operand(inst, 0), f.operand(inst, 1)];
        let [x, index] = f.matching(first, Opcode::ExtractElement)?;
        let [y, other] = f.matching(second, Opcode::ExtractElement)?;
        let vector = f.type_of(m, x);
        let costs = self.costs(vector)?;
        let lane = m.as_u64(index).filter(|&lane| Some(lane) == m.as_u64(other) && lane < costs.lanes.into())? as usize;
        let operation = *f.operation(inst);
        let source = m.scalar_type(vector);
        let saved = 2 * costs.lane_move(source, lane) + scalar_time(m, f, costs.unit, inst);
        let added =
            costs.lane_move(operation.ty, lane) + costs.operation(operation.opcode, operation.ty, source, false);
        if f.type_of(m, y) != vector || !f.has_one_use(first) || !f.has_one_use(second) || added >= saved {
            return None;
        }
        let mut b = Builder::before(m, f, inst);
        let whole = b.build(operation.with_type(m.with_scalar_type(vector, operation.ty)), &[x, y]);
        Some(b.build(Operation::new(Opcode::ExtractElement, operation.ty), &[whole, index]))
    }

    /// `op (insert C, x, i), (insert D, y, i)` becomes `insert (op C, D), (op x, y), i`. One side may be a constant.
    fn compute_one_lane(&self, f: &mut Function, inst: Inst) -> Option<Value> {
        let m = self.m;
        let operation = *f.operation(inst);
        let inserted = |value: Value| {
            let [rest, scalar, index] = f.matching(value, Opcode::InsertElement)?;
            // The insertion of a load is one instruction with it.
            let is_cheap = f.defined_by(scalar, Opcode::Load).is_some();
            (rest.is_constant() && f.has_one_use(value) && !is_cheap).then_some((rest, scalar, m.as_u64(index)?))
        };
        let (_, _, lane) = f.operands(inst).iter().find_map(|&operand| inserted(operand))?;
        if lane >= self.lane_count(operation.ty)?.into() {
            return None;
        }
        let split = |value: Value| match inserted(value) {
            Some((rest, scalar, own)) if own == lane => Some((rest, scalar)),
            None if value.is_constant() => Some((value, m.member(value, lane)?)),
            _ => None,
        };
        let (first_rest, first) = split(f.operand(inst, 0))?;
        let (second_rest, second) = split(f.operand(inst, 1))?;
        let mut b = Builder::before(m, f, inst);
        let rest = b.build(operation, &[first_rest, second_rest]);
        let scalar = b.build(operation.with_type(m.scalar_type(operation.ty)), &[first, second]);
        Some(
            b.build(
                Operation::new(Opcode::InsertElement, operation.ty),
                &[rest, scalar, m.int(Type::I64, lane as i64)],
            ),
        )
    }

    /// `shuffle (op a, b), (op c, d)` becomes `op (shuffle a, c), (shuffle b, d)`, if one of those shuffles folds away.
    /// Two casts become one in the same way.
    fn shuffle_inputs(&self, f: &mut Function, inst: Inst) -> Option<Value> {
        let m = self.m;
        let [first, second, mask] = f.matching(inst.into(), Opcode::ShuffleVector)?;
        let first = first.as_inst().filter(|&first| f.has_one_use(first))?;
        let second = second.as_inst().filter(|&second| f.has_one_use(second))?;
        let flags = f.operation(first).flags & f.operation(second).flags;
        let operation = f.operation(first).with_flags(flags);
        if operation != f.operation(second).with_flags(flags) || !operation.opcode.is_pure() {
            return None;
        }
        let ty = f.result_type(inst);
        let source = f.type_of(m, f.operand(first, 0));
        let pairs: SmallVec<[[Value; 2]; 2]> =
            f.operands(first).iter().zip(f.operands(second)).map(|(&a, &b)| [a, b]).collect();
        let pays = if operation.opcode.is_cast() {
            self.lane_count(source)? == self.lane_count(operation.ty)? && m.bit_size(source) <= m.bit_size(operation.ty)
        } else {
            is_harmless_pair(operation.opcode) && pairs.iter().any(|pair| pair.iter().all(|side| side.is_constant()))
        };
        if !pays || source != f.type_of(m, f.operand(second, 0)) || self.lane_count(ty)? > self.lane_count(source)? * 2
        {
            return None;
        }
        let mut b = Builder::before(m, f, inst);
        let shuffle = Operation::new(Opcode::ShuffleVector, m.with_scalar_type(ty, m.scalar_type(source)));
        let inputs: SmallVec<[Value; 2]> = pairs.iter().map(|&[x, y]| b.build(shuffle, &[x, y, mask])).collect();
        Some(b.build(operation.with_type(ty), &inputs))
    }

    /// The alignment of a lane in memory, if its index is within the vector and the lanes lie there as in an array.
    fn lane_align(&self, f: &Function, ty: Type, index: Value, whole: Align) -> Option<Align> {
        let m = self.m;
        let lane = m.scalar_type(ty);
        let size = m.alloc_size(lane).filter(|&size| Some(8 * size) == m.bit_size(lane))?;
        let query = Query::new(m, f);
        let range = query.range(index)?;
        if range.smin < 0 || range.umax >= self.lane_count(ty)?.into() || !query.is_well_defined(index) {
            return None;
        }
        Some(whole.at_offset(m.as_u64(index).unwrap_or(1) * size))
    }

    fn is_unchanged(&self, f: &Function, load: Inst, until: Inst) -> bool {
        let mut between = f.insts_below(load).take(DISTANCE_LIMIT);
        between.find(|&inst| inst == until || may_write(self.m, f, inst)) == Some(until)
    }

    /// A vector that is loaded only to give a few lanes is loaded lane by lane.
    fn load_lanes(&self, f: &mut Function, load: Inst) -> Option<()> {
        let m = self.m;
        let operation = *f.operation(load);
        let count = self.lane_count(operation.ty)? as usize;
        let mut lanes = SmallVec::<[(Inst, Align); 4]>::new();
        for user in f.users(load) {
            let [_, index] = f.matching(user.into(), Opcode::ExtractElement)?;
            if lanes.len() == count || !self.is_unchanged(f, load, user) {
                return None;
            }
            lanes.push((user, self.lane_align(f, operation.ty, index, operation.align())?));
        }
        if !operation.is_simple() || lanes.is_empty() {
            return None;
        }
        for (extract, align) in lanes {
            let operands = [f.address(load), f.operand(extract, 1)];
            let ty = f.result_type(extract);
            let mut b = Builder::before(m, f, extract);
            let address = b.build(Operation::gep(ty, b.ty(operands[0])), &operands);
            let scalar = b.load(ty, address, align);
            f.replace_and_erase(extract, scalar);
        }
        f.erase(load);
        Some(())
    }

    /// A vector that is loaded, given a new lane and stored again has only that lane stored.
    fn store_lane(&self, f: &mut Function, store: Inst) -> Option<()> {
        let m = self.m;
        let [old, scalar, index] = f.matching(f.stored_value(store), Opcode::InsertElement)?;
        let load = f.defined_by(old, Opcode::Load).filter(|&load| f.address(load) == f.address(store))?;
        if !f.operation(load).is_simple() || !f.operation(store).is_simple() || !self.is_unchanged(f, load, store) {
            return None;
        }
        let align = self.lane_align(f, f.result_type(load), index, f.operation(store).align())?;
        let pointer = f.address(store);
        let mut b = Builder::before(m, f, store);
        let address = b.build(Operation::gep(b.ty(scalar), b.ty(pointer)), &[pointer, index]);
        b.store(scalar, address, align);
        erase_with_operands(m, f, store);
        Some(())
    }
}
