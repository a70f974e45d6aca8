//! From the blocks of a loop to a [`Body`]. Only what a store or a carried value needs is taken over.

use inbounds_analysis::Query;
use inbounds_analysis::effects::{can_speculate_load, is_speculatable};
use inbounds_analysis::scev::{self, Expr};
use inbounds_ir::{
    Block, Flags, FloatKind, Function, Inst, IntPredicate, Intrinsic, Module, Opcode, Operation, Type, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::body::{Access, Body, Carried, Inputs, Kind, Node, NodeId};
use super::reduction::{Members, Reduction};
use super::refusal::{Refusal, UNCOUNTED};
use super::wrapping::assume_no_wrap;
use crate::loops::expand::{Formula, Translator};
use crate::loops::nest::{Nest, Shape};

/// These also bound the depth of the recursion below.
const INST_LIMIT: usize = 256;
const BLOCK_LIMIT: usize = 24;
const CASE_LIMIT: usize = 8;
const ACCESS_LIMIT: usize = 48;
/// The largest distance in bytes between the accesses of two iterations.
const STRIDE_LIMIT: i64 = 1 << 16;

const UNFIT_TYPE: Refusal = "a type does not fit the lanes of a vector";
const NO_VECTOR_FORM: Refusal = "an instruction has no vector form";

/// Whether an intrinsic works lane by lane, and if so, whether its last argument stays scalar.
fn lane_wise(intrinsic: Intrinsic) -> Option<bool> {
    use Intrinsic::*;
    match intrinsic {
        Abs | Ctlz | Cttz => Some(true),
        SMax | SMin | UMax | UMin | Ctpop | Bswap | BitReverse | Fshl | Fshr | SAddSat | UAddSat | SSubSat
        | USubSat | FAbs | CopySign | Sqrt | Fma | FMulAdd | Floor | Ceil | Trunc | Rint | NearbyInt | RoundEven
        | MinNum | MaxNum | Minimum | Maximum => Some(false),
        _ => None,
    }
}

fn fits_lane(ty: Type) -> bool {
    matches!(ty.int_width(), Some(1 | 8 | 16 | 32 | 64))
        || matches!(ty.float_kind(), Some(FloatKind::Single | FloatKind::Double))
        || ty == Type::PTR
}

/// The checks that need no analysis.
pub fn check_instructions(m: &Module, f: &Function, nest: &Nest, shape: Shape) -> Result<(), Refusal> {
    for (index, inst) in nest.insts(f, shape.of).enumerate() {
        match f.opcode(inst) {
            _ if index >= INST_LIMIT => return Err("it is too large"),
            Opcode::Load | Opcode::Store if !f.operation(inst).is_simple() => {
                return Err("an access is volatile or atomic");
            }
            Opcode::Load | Opcode::Store | Opcode::Phi | Opcode::Br | Opcode::CondBr => {}
            Opcode::Switch
                if f.cases(inst).len() <= CASE_LIMIT && !nest.loops.is_exiting(f, shape.of, f.block_of(inst)) => {}
            Opcode::Call => match f.intrinsic(m, inst) {
                Some(Intrinsic::Assume | Intrinsic::NoAliasScopeDecl) => {}
                Some(intrinsic) if lane_wise(intrinsic).is_some() || is_speculatable(m, f, inst) => {}
                _ => return Err("it has a call with no vector form"),
            },
            opcode if opcode.is_terminator() => return Err("it has control flow other than branches"),
            opcode if !opcode.is_pure() => return Err(NO_VECTOR_FORM),
            _ => {}
        }
    }
    if nest.loops.blocks(shape.of).len() > BLOCK_LIMIT {
        return Err("it is too large");
    }
    if !nest.is_reducible(f, shape.of) {
        return Err("it has a cycle inside");
    }
    if !nest.may_be_counted(f, shape.of) {
        return Err(UNCOUNTED);
    }
    Ok(())
}

struct Lowering<'a, 'b, 'c> {
    t: &'c mut Translator<'a, 'b>,
    latch: Block,
    body: Body,
    phis: SmallVec<[Inst; 4]>,
    /// The node of each value, or of its low bits, by their number. `None` while that is being found.
    nodes: FxHashMap<(Value, Type), Option<NodeId>>,
    masks: FxHashMap<Block, NodeId>,
    accumulating: Members,
    delayed: SmallVec<[Inst; 2]>,
}

pub fn lower(t: &mut Translator) -> Result<Body, Refusal> {
    let m = t.m;
    let f = t.f;
    let nest = t.nest;
    let shape = t.shape;
    let latch = shape.latch.expect("one back edge");
    let phis = f.phis(shape.header).collect();

    let mut lowering = Lowering {
        t,
        latch,
        body: Body::default(),
        phis,
        nodes: FxHashMap::default(),
        masks: FxHashMap::default(),
        accumulating: Members::new(),
        delayed: SmallVec::new(),
    };
    for (index, phi) in f.phis(shape.header).enumerate() {
        let next = f.incoming_value(phi, latch);
        let step = lowering.t.progression(phi.into()).and_then(|walk| lowering.t.formula(walk.step));
        let carried = if let Some(step) = step {
            Carried::Induction(step)
        } else if let Some((start, step)) = lowering.last_match(phi, next) {
            Carried::LastMatch { start, step, node: 0 }
        } else if let Some((reduction, members)) = Reduction::of(m, f, nest, shape, phi, next)? {
            let node = lowering.push(f.result_type(phi), Kind::Partial(index), &[])?;
            lowering.nodes.insert((phi.into(), f.result_type(phi)), Some(node));
            lowering.accumulating.extend(members);
            Carried::Reduction(reduction, node)
        } else {
            lowering.delayed.push(phi);
            Carried::Delay(0)
        };
        lowering.body.carried.push(carried);
    }
    lowering.lower_accesses()?;
    for (index, phi) in f.phis(shape.header).enumerate() {
        let next = f.incoming_value(phi, latch);
        let found = match lowering.body.carried[index] {
            Carried::Induction(_) => continue,
            Carried::LastMatch { ref step, .. } => {
                let is_fixed = matches!(step, Formula::Value(step) if step.is_zero());
                lowering.matching_iteration(index, next, is_fixed)?
            }
            _ => lowering.value(next)?,
        };
        if let Carried::Reduction(_, node) | Carried::Delay(node) | Carried::LastMatch { node, .. } =
            &mut lowering.body.carried[index]
        {
            *node = found;
        }
    }
    let has_work = lowering.body.nodes.iter().any(|node| matches!(node.kind, Kind::Store(_) | Kind::Partial(_)));
    if has_work { Ok(lowering.body) } else { Err("it neither stores nor accumulates") }
}

impl Lowering<'_, '_, '_> {
    fn push(&mut self, ty: Type, kind: Kind, inputs: &[NodeId]) -> Result<NodeId, Refusal> {
        if !fits_lane(ty) {
            return Err(UNFIT_TYPE);
        }
        self.body.nodes.push(Node { ty, kind, inputs: inputs.into() });
        Ok(self.body.nodes.len() - 1)
    }

    fn operation(&mut self, opcode: Opcode, ty: Type, inputs: &[NodeId]) -> Result<NodeId, Refusal> {
        self.push(ty, Kind::Operation(Operation::new(opcode, ty)), inputs)
    }

    fn always_runs(&self, block: Block) -> bool {
        self.t.nest.dom.dominates(block, self.latch)
    }

    /// The start and the step of what a phi takes in the iterations in which a condition holds.
    fn last_match(&mut self, phi: Inst, next: Value) -> Option<(Formula, Formula)> {
        let f = self.t.f;
        let nest = self.t.nest;
        let of = self.t.shape.of;
        let [_, if_true, if_false] = f.matching(next, Opcode::Select)?;
        let has_one_user =
            |value: Value| f.users(value).filter(|&user| nest.loops.contains(of, f.block_of(user))).count() == 1;
        let taken = if if_true == phi {
            if_false
        } else if if_false == phi {
            if_true
        } else {
            return None;
        };
        if !has_one_user(phi.into()) || !has_one_user(next) {
            return None;
        }
        let walk = self.t.progression(taken)?;
        self.t.formula(walk.start).zip(self.t.formula(walk.step))
    }

    /// If the value that is taken `is_fixed`, any iteration is as good as the last.
    fn matching_iteration(&mut self, index: usize, next: Value, is_fixed: bool) -> Result<NodeId, Refusal> {
        let m = self.t.m;
        let f = self.t.f;
        let [condition, if_true, _] = f.matching(next, Opcode::Select).expect("a select");
        let most = self.t.scev.counts(self.t.shape.of).and_then(|counts| counts.constant_max);
        let ty = match most {
            _ if is_fixed => Type::I8,
            Some(..0xffff_ffff) => Type::I32,
            _ => Type::I64,
        };
        let iteration = self.push(ty, Kind::Counter(Formula::Value(m.int(ty, 1)), (!is_fixed).into()), &[])?;
        let earlier = self.push(ty, Kind::Partial(index), &[])?;
        let condition = self.value(condition)?;
        // A later match would have replaced the poison of one lane.
        let condition = self.operation(Opcode::Freeze, Type::I1, &[condition])?;
        let arms = if if_true == self.phis[index] { [earlier, iteration] } else { [iteration, earlier] };
        self.operation(Opcode::Select, ty, &[condition, arms[0], arms[1]])
    }

    fn lower_accesses(&mut self) -> Result<(), Refusal> {
        let m = self.t.m;
        let f = self.t.f;
        let nest = self.t.nest;
        let of = self.t.shape.of;
        let mut found = Vec::new();
        for inst in nest.insts(f, of).filter(|&inst| matches!(f.opcode(inst), Opcode::Load | Opcode::Store)) {
            found.push(self.access(inst)?);
        }
        if found.len() > ACCESS_LIMIT {
            return Err("it is too large");
        }
        for access in found.iter().filter(|access| access.is_speculated) {
            let is_alike = |other: &&Access| {
                (other.start, other.stride, other.size) == (access.start, access.stride, access.size)
                    && other.align >= access.align
                    && (other.is_store || !access.is_store)
            };
            let blocks: SmallVec<[Block; 4]> =
                found.iter().filter(is_alike).map(|other| f.block_of(other.inst)).collect();
            if !self.every_iteration_passes(&blocks) && (access.is_store || !self.stays_in_object(access)) {
                return Err("a conditional access is not safe on every turn");
            }
        }
        for access in found {
            let inst = access.inst;
            if !access.is_store {
                let node = self.push_access(f.result_type(inst), access, None)?;
                self.nodes.insert((inst.into(), f.result_type(inst)), Some(node));
                continue;
            }
            let ty = f.accessed_type(m, inst);
            let mut stored = self.value(f.accessed_value(inst))?;
            if let Some(mask) = self.mask(f.block_of(inst))? {
                let old =
                    self.push_access(ty, Access { is_store: false, address: access.address.clone(), ..access }, None)?;
                stored = self.operation(Opcode::Select, ty, &[mask, stored, old])?;
            }
            self.push_access(ty, access, Some(stored))?;
        }
        Ok(())
    }

    fn push_access(&mut self, ty: Type, access: Access, stored: Option<NodeId>) -> Result<NodeId, Refusal> {
        let index = self.body.accesses.len();
        self.body.accesses.push(access);
        self.push(ty, if stored.is_some() { Kind::Store(index) } else { Kind::Load(index) }, stored.as_slice())
    }

    fn access(&mut self, inst: Inst) -> Result<Access, Refusal> {
        const IRREGULAR: Refusal = "an address does not move by a fixed step";
        let m = self.t.m;
        let f = self.t.f;
        let is_store = f.opcode(inst) == Opcode::Store;
        let pointer = f.address(inst);
        let ty = f.accessed_type(m, inst);
        if !fits_lane(ty) || ty == Type::I1 || f.type_of(m, pointer) != Type::PTR {
            return Err(UNFIT_TYPE);
        }
        let size = m.store_size(ty).ok_or(UNFIT_TYPE)? as i64;
        let walk = self.t.progression(pointer).or_else(|| {
            let expr = self.t.scev.of(pointer)?;
            let expr = assume_no_wrap(self.t, expr, &mut self.body.indices);
            self.t.progression_of(expr)
        });
        let walk = walk.ok_or(IRREGULAR)?;
        let stride = self
            .t
            .as_i64(walk.step)
            .filter(|stride| (-STRIDE_LIMIT..=STRIDE_LIMIT).contains(stride))
            .ok_or(IRREGULAR)?;
        if is_store && stride.abs() < size {
            return Err("every turn stores to the same place");
        }
        let address = self.t.formula(walk.start).ok_or("the first address of an access cannot be computed")?;
        let align = f.operation(inst).align();
        let is_speculated = !self.always_runs(f.block_of(inst));
        Ok(Access { inst, is_store, size, align, start: walk.start, address, stride, is_speculated, record: None })
    }

    /// Whether no path leads from the header to the back edge around all of `blocks`.
    fn every_iteration_passes(&self, blocks: &[Block]) -> bool {
        let f = self.t.f;
        let shape = self.t.shape;
        let mut reached = SmallVec::<[Block; 8]>::new();
        for &block in self.t.nest.loops.blocks(shape.of).iter().filter(|block| !blocks.contains(block)) {
            if block == shape.header || f.predecessors(block).any(|from| reached.contains(&from)) {
                reached.push(block);
            }
        }
        !reached.contains(&self.latch)
    }

    /// Whether all addresses of a load lie in an object that can always be read.
    fn stays_in_object(&mut self, access: &Access) -> bool {
        let m = self.t.m;
        let f = self.t.f;
        let scev = &mut *self.t.scev;
        let most = scev
            .counts(self.t.shape.of)
            .and_then(|counts| i64::from(u32::try_from(counts.constant_max?).ok()?).checked_mul(access.stride));
        let (base, offset): (Expr, _) = match (scev.kind(access.start), &scev.node(access.start).operands[..]) {
            (scev::Kind::Add, &[offset, base]) => {
                (base, scev.as_signed(offset).and_then(|offset| u32::try_from(offset).ok()))
            }
            _ => (access.start, Some(0)),
        };
        let (scev::Kind::Unknown(base), Some(offset), Some(span)) = (scev.kind(base), offset.map(i64::from), most)
        else {
            return false;
        };
        offset + span >= 0
            && access.align.at_offset(offset as u64).at_offset(access.stride.unsigned_abs()) == access.align
            && can_speculate_load(m, f, base, (offset + span.max(0) + access.size) as u64, access.align)
    }

    /// The lanes in which a block runs. `None` for all.
    fn mask(&mut self, block: Block) -> Result<Option<NodeId>, Refusal> {
        if self.always_runs(block) {
            return Ok(None);
        } else if let Some(&mask) = self.masks.get(&block) {
            return Ok(Some(mask));
        }
        let mut mask = None;
        for from in self.t.f.predecessors(block) {
            let Some(edge) = self.edge_mask(from, block)? else { return Ok(None) };
            mask =
                Some(if let Some(mask) = mask { self.operation(Opcode::Or, Type::I1, &[mask, edge])? } else { edge });
        }
        if let Some(mask) = mask {
            self.masks.insert(block, mask);
        }
        Ok(mask)
    }

    /// The lanes that a switch leads to a block, or for its default, those that it does not.
    fn switch_test(&mut self, switch: Inst, to: Block) -> Result<(NodeId, bool), Refusal> {
        let f = self.t.f;
        let tested = self.value(f.tested_value(switch))?;
        let is_default = f.default_target(switch) == to;
        let mut any = None;
        for (case, _) in f.cases(switch).filter(|&(_, target)| (target == to) != is_default) {
            let inputs = [tested, self.value(case)?];
            let hit = self.push(Type::I1, Kind::Operation(Operation::icmp(IntPredicate::Eq, Type::I1)), &inputs)?;
            any = Some(if let Some(any) = any { self.operation(Opcode::Or, Type::I1, &[any, hit])? } else { hit });
        }
        Ok((any.map_or_else(|| self.value(Value::FALSE), Ok)?, is_default))
    }

    /// No vector iteration takes an exit.
    fn edge_mask(&mut self, from: Block, to: Block) -> Result<Option<NodeId>, Refusal> {
        let f = self.t.f;
        let loops = &self.t.nest.loops;
        let of = self.t.shape.of;
        let mask = self.mask(from)?;
        let branch =
            f.branch(from).filter(|branch| branch.if_true != branch.if_false && !loops.is_exiting(f, of, from));
        let (mut taken, is_inverted) = match branch {
            Some(branch) => (self.value(branch.condition)?, branch.if_true != to),
            None if f.opcode(f.terminator(from)) == Opcode::Switch => self.switch_test(f.terminator(from), to)?,
            None => return Ok(mask),
        };
        if is_inverted {
            let ones = self.value(Value::TRUE)?;
            taken = self.operation(Opcode::Xor, Type::I1, &[taken, ones])?;
        }
        // Unlike `and`, a select hides the poison of lanes that do not reach the branch.
        let Some(mask) = mask else { return Ok(Some(taken)) };
        let never = self.value(Value::FALSE)?;
        self.operation(Opcode::Select, Type::I1, &[mask, taken, never]).map(Some)
    }

    fn value(&mut self, value: Value) -> Result<NodeId, Refusal> {
        self.low_bits(value, self.t.f.type_of(self.t.m, value))
    }

    /// A value, truncated to `ty`.
    fn low_bits(&mut self, value: Value, ty: Type) -> Result<NodeId, Refusal> {
        let m = self.t.m;
        let f = self.t.f;
        if let Some(&known) = self.nodes.get(&(value, ty)) {
            return known.ok_or("a value depends on its own earlier turns");
        }
        self.nodes.insert((value, ty), None);
        let inst = if self.t.nest.is_invariant(f, self.t.shape.of, value) { None } else { value.as_inst() };
        let node = match inst {
            _ if ty != f.type_of(m, value) => self.narrowed(value, inst, ty)?,
            Some(inst) => self.inst(inst)?,
            None => self.push(ty, Kind::Invariant(value), &[])?,
        };
        self.nodes.insert((value, ty), Some(node));
        Ok(node)
    }

    fn counter(&mut self, value: Value, ty: Type) -> Option<NodeId> {
        let walk = self.t.progression(value)?;
        let width = ty.int_width().filter(|&width| width > 1)?;
        let start = self.t.scev.resize(walk.start, width, false);
        let kind = Kind::Counter(self.t.formula(start)?, self.t.as_i64(walk.step)?);
        self.push(ty, kind, &[]).ok()
    }

    /// Arithmetic that C has promoted to `int` goes back to narrow lanes, of which a vector has more.
    fn narrowed(&mut self, value: Value, inst: Option<Inst>, ty: Type) -> Result<NodeId, Refusal> {
        let m = self.t.m;
        let f = self.t.f;
        let width = ty.int_width().unwrap_or(1);
        if let Some(int) = m.as_int(value) {
            return self.value(m.const_int(int.trunc(width)));
        }
        if let Some(inst) = inst.filter(|inst| width > 1 && !self.accumulating.contains(inst)) {
            let opcode = f.opcode(inst);
            let operands = f.operands(inst);
            let shift = operands
                .get(1)
                .and_then(|&amount| m.as_u64(amount))
                .filter(|&amount| amount < 64)
                .map(|amount| amount as u32);
            match opcode {
                Opcode::Phi if let Some(counter) = self.counter(value, ty) => return Ok(counter),
                Opcode::ZExt | Opcode::SExt if f.type_of(m, operands[0]).int_width() < Some(width) => {
                    let source = self.value(operands[0])?;
                    return self.operation(opcode, ty, &[source]);
                }
                Opcode::ZExt | Opcode::SExt | Opcode::Trunc => return self.low_bits(operands[0], ty),
                Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Shl
                    if opcode != Opcode::Shl || shift.is_some_and(|shift| shift < width) =>
                {
                    let inputs = [self.low_bits(operands[0], ty)?, self.low_bits(operands[1], ty)?];
                    return self.operation(opcode, ty, &inputs);
                }
                Opcode::Select => {
                    let inputs =
                        [self.value(operands[0])?, self.low_bits(operands[1], ty)?, self.low_bits(operands[2], ty)?];
                    return self.operation(opcode, ty, &inputs);
                }
                Opcode::LShr | Opcode::AShr if let Some(shift) = shift => {
                    let whole = f.result_type(inst).int_width().unwrap_or(0);
                    let used = Query::new(m, f)
                        .range(operands[0])
                        .map_or(whole, |range| u128::BITS - range.umax.leading_zeros());
                    let needed = (width + shift).min(used).max(width).max(shift + 1).next_power_of_two();
                    if needed < whole {
                        let between = Type::int(needed);
                        let inputs = [self.low_bits(operands[0], between)?, self.low_bits(operands[1], between)?];
                        let shifted = self.operation(Opcode::LShr, between, &inputs)?;
                        return if between == ty { Ok(shifted) } else { self.operation(Opcode::Trunc, ty, &[shifted]) };
                    }
                }
                _ => {}
            }
        }
        let whole = self.value(value)?;
        self.operation(Opcode::Trunc, ty, &[whole])
    }

    fn inst(&mut self, inst: Inst) -> Result<NodeId, Refusal> {
        let m = self.t.m;
        let f = self.t.f;
        let mut operation = *f.operation(inst);
        let operands = f.operands(inst);
        if self.accumulating.contains(&inst) {
            // Partial results may overflow where the whole does not.
            operation.flags -= Flags::POISON_GENERATING - Flags::NNAN;
        }
        let ty = operation.ty;
        let (kind, operands) = match operation.opcode {
            Opcode::Phi => return self.phi(inst),
            Opcode::Trunc => return self.low_bits(operands[0], ty),
            Opcode::Load => return Err("a value of an earlier turn is needed before it is loaded"),
            Opcode::Call => {
                let intrinsic = f.intrinsic(m, inst).ok_or(NO_VECTOR_FORM)?;
                let args = f.call_args(inst);
                let (args, flag) = args.split_at(args.len() - usize::from(lane_wise(intrinsic).ok_or(NO_VECTOR_FORM)?));
                (Kind::Call(intrinsic, operation.flags, flag.first().copied()), args)
            }
            opcode if opcode.is_int_division() && !is_speculatable(m, f, inst) => {
                return Err("it divides by a variable");
            }
            Opcode::ICmp | Opcode::FCmp | Opcode::Select | Opcode::FNeg | Opcode::Freeze => {
                (Kind::Operation(operation), operands)
            }
            opcode if opcode.is_binary() || opcode.is_cast() => (Kind::Operation(operation), operands),
            _ => return Err(NO_VECTOR_FORM),
        };
        let inputs: Inputs = operands.iter().map(|&operand| self.value(operand)).collect::<Result<_, _>>()?;
        self.push(ty, kind, &inputs)
    }

    fn phi(&mut self, phi: Inst) -> Result<NodeId, Refusal> {
        let f = self.t.f;
        let ty = self.t.f.result_type(phi);
        let block = self.t.f.block_of(phi);
        if let Some(index) = self.phis.iter().position(|&other| other == phi) {
            if !self.delayed.contains(&phi) {
                return self.counter(phi.into(), ty).ok_or("a counter has no vector form");
            }
            let current = self.value(f.incoming_value(phi, self.latch))?;
            return self.push(ty, Kind::Delayed(index), &[current]);
        }
        let mut blend = None;
        for (index, (value, from)) in f.incoming(phi).enumerate() {
            if f.incoming(phi).take(index).any(|(_, earlier)| earlier == from) {
                continue;
            }
            let value = self.value(value)?;
            let mask = if blend.is_some() { self.edge_mask(from, block)? } else { None };
            blend = Some(match mask.zip(blend) {
                Some((mask, other)) => self.operation(Opcode::Select, ty, &[mask, value, other])?,
                None => value,
            });
        }
        blend.ok_or(NO_VECTOR_FORM)
    }
}
