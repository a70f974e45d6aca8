//! From the blocks of a loop to a [`Body`]. Only what a store or a carried value needs is taken over.

mod accesses;
mod carried;
mod masks;

use inbounds_analysis::Query;
use inbounds_analysis::effects::is_speculatable;
use inbounds_ir::{Block, Flags, Inst, Opcode, Operation, Type, Value};
use inbounds_target::vectors::VectorUnit;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::body::{Body, Inputs, Kind, Node, NodeId};
use super::lanes::{fits_lane, lane_wise, needs_library};
use super::reduction::{Members, Order};
use super::refusal::{NO_VECTOR_FORM, Refusal, UNFIT_TYPE};
use crate::loops::expand::Translator;

/// How many further steps are followed back to a running value.
const AMOUNT_DEPTH: u32 = 2;

/// What the target, the options and the loop's hints allow.
#[derive(Clone, Copy)]
pub struct Setting {
    pub unit: VectorUnit,
    pub order: Order,
    pub has_math_library: bool,
    /// For a loop with exits that have no count: the exit that has one, and the most iterations that it allows.
    pub search: Option<(Block, u128)>,
}

struct Lowering<'a, 'b, 'c> {
    t: &'c mut Translator<'a, 'b>,
    setting: Setting,
    latch: Block,
    body: Body,
    phis: SmallVec<[Inst; 4]>,
    /// The node of each value, or of its low bits, by their number. `None` while that is being found.
    nodes: FxHashMap<(Value, Type), Option<NodeId>>,
    masks: FxHashMap<Block, NodeId>,
    accumulating: Members,
    delayed: SmallVec<[Inst; 2]>,
}

pub fn lower(t: &mut Translator, setting: Setting) -> Result<Body, Refusal> {
    let latch = t.shape.latch.expect("one back edge");
    let phis = t.f.phis(t.shape.header).collect();
    let mut lowering = Lowering {
        t,
        setting,
        latch,
        body: Body::default(),
        phis,
        nodes: FxHashMap::default(),
        masks: FxHashMap::default(),
        accumulating: Members::new(),
        delayed: SmallVec::new(),
    };
    lowering.classify_phis()?;
    lowering.lower_accesses()?;
    lowering.lower_carried()?;
    lowering.lower_exits()?;
    let is_work = |node: &Node| matches!(node.kind, Kind::Store(_) | Kind::Partial(_) | Kind::Exit);
    if lowering.body.nodes.iter().any(is_work) { Ok(lowering.body) } else { Err("it neither stores nor accumulates") }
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

    /// `select c, r + x, r` becomes `r + select c, x, 0`, so that a running value waits for one operation and not two.
    fn choice(&mut self, operation: Operation, [condition, if_true, if_false]: [NodeId; 3]) -> Result<NodeId, Refusal> {
        let ty = operation.ty;
        for (changed, kept) in [(if_true, if_false), (if_false, if_true)] {
            let Kind::Operation(Operation { opcode, .. }) = self.body.nodes[changed].kind else { continue };
            let Some(amounts) = self.amounts(opcode, changed, kept, AMOUNT_DEPTH) else { continue };
            let joining = if opcode == Opcode::Sub { Opcode::Add } else { opcode };
            let amount =
                amounts[1..].iter().try_fold(amounts[0], |sum, &next| self.operation(joining, ty, &[sum, next]))?;
            let zero = self.value(self.t.m.zero(ty))?;
            let [first, second] = if changed == if_true { [amount, zero] } else { [zero, amount] };
            let amount = self.operation(Opcode::Select, ty, &[condition, first, second])?;
            return self.operation(opcode, ty, &[kept, amount]);
        }
        self.push(ty, Kind::Operation(operation), &[condition, if_true, if_false])
    }

    /// What a few steps of one operation, for which 0 changes nothing, apply to `start` to give `result`.
    fn amounts(&self, opcode: Opcode, result: NodeId, start: NodeId, depth: u32) -> Option<Inputs> {
        let Node { kind: Kind::Operation(step), inputs, .. } = &self.body.nodes[result] else { return None };
        if step.opcode != opcode || !matches!(opcode, Opcode::Add | Opcode::Sub | Opcode::Or | Opcode::Xor) {
            return None;
        }
        (0..if opcode == Opcode::Sub { 1 } else { 2 }).find_map(|side| {
            let is_start = inputs[side] == start;
            let mut amounts = if is_start {
                Inputs::new()
            } else {
                self.amounts(opcode, inputs[side], start, depth.checked_sub(1)?)?
            };
            amounts.push(inputs[1 - side]);
            Some(amounts)
        })
    }

    fn always_runs(&self, block: Block) -> bool {
        self.t.nest.dom.dominates(block, self.latch)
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
                let is_in_library = self.setting.has_math_library && needs_library(intrinsic);
                let keeps_last = !is_in_library && lane_wise(intrinsic).ok_or(NO_VECTOR_FORM)?;
                let (args, flag) = args.split_at(args.len() - usize::from(keeps_last));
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
        if operation.opcode == Opcode::Select {
            return self.choice(operation, [inputs[0], inputs[1], inputs[2]]);
        }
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
                Some((mask, other)) => self.choice(Operation::new(Opcode::Select, ty), [mask, value, other])?,
                None => value,
            });
        }
        blend.ok_or(NO_VECTOR_FORM)
    }
}
