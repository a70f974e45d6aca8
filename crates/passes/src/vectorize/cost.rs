//! Choosing the width. Costs are rough counts of simple machine instructions.

use inbounds_ir::{Module, Opcode, Type};
use inbounds_target::cost::{VectorCosts, scalar_time};
use inbounds_target::vectors::{Extension, VectorUnit};

use super::body::{Body, Guard, Kind, Node, NodeId};
use super::dependence::Dependences;
use super::lanes::needs_library;
use super::refusal::Refusal;
use crate::loops::expand::Translator;
use crate::loops::hints::Hints;

/// A body of this cost hides the branch, and gains nothing from more copies.
const INTERLEAVE_COST_LIMIT: u32 = 32;
/// The most that a vector body may cost, which keeps code small.
const BODY_COST_LIMIT: u32 = 400;
/// With this many iterations at once, the remainder gets a narrower vector loop.
const EPILOGUE_WIDTH: u32 = 16;
const LANE_LIMIT: u64 = 64;

#[derive(Clone, Copy)]
pub struct Widths {
    pub lanes: u32,
    /// How many vectors of each value an iteration has.
    pub parts: u32,
    pub epilogue_lanes: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub unit: VectorUnit,
    pub hints: Hints<'a>,
    pub is_forced: bool,
    pub width: Option<u64>,
    pub keeps_size: bool,
    pub interleaves: bool,
    /// The most iterations, and their number if that is known.
    pub most: u128,
    pub constant_trips: Option<u128>,
}

fn node_cost(costs: VectorCosts, body: &Body, node: &Node) -> u32 {
    let is_invariant = |input: &NodeId| body.invariant(*input).is_some();
    match node.kind {
        Kind::Invariant(_) | Kind::Partial(_) => 0,
        Kind::Counter(..) => costs.registers(node.ty),
        Kind::Delayed(_) => 2 * costs.registers(node.ty),
        Kind::Load(index) | Kind::Store(index) => match &body.accesses[index] {
            access if access.stride == 0 => 0,
            access if access.guard == Guard::Masked => costs.masked_access(node.ty, access.is_store),
            access if access.record.is_some() => costs.interleaved_access(node.ty, access.size as u32),
            access if !access.is_contiguous() => costs.scattered_access(access.size as u32),
            access if access.stride > 0 => costs.registers(node.ty),
            access => costs.reversed_access(node.ty, access.size as u32),
        },
        Kind::Gather(_) => costs.gather(),
        Kind::Exit => 2,
        Kind::Operation(_) if node.inputs.iter().all(is_invariant) => 0,
        Kind::Operation(operation)
            if operation.opcode == Opcode::Mul
                && let Some(steps) = cheap_product(costs.m, body, node) =>
        {
            steps * costs.registers(node.ty)
        }
        Kind::Operation(operation) => {
            let source = body.nodes[node.inputs[0]].ty;
            costs.operation(operation.opcode, node.ty, source, node.inputs.get(1).is_some_and(is_invariant))
        }
        Kind::Call(intrinsic, ..) => costs.intrinsic(intrinsic, node.ty, node.inputs.last().is_some_and(is_invariant)),
    }
}

/// The steps of a product that shifts and a sum can make, or that has only 32 bits in each factor.
fn cheap_product(m: &Module, body: &Body, node: &Node) -> Option<u32> {
    let constant = |input: NodeId| m.as_u64(body.invariant(input)?);
    let is_narrow = |&input: &NodeId| {
        let Node { kind, inputs, .. } = &body.nodes[input];
        matches!(kind, Kind::Operation(cast) if cast.opcode == Opcode::ZExt && body.nodes[inputs[0]].ty != Type::I1)
            || constant(input).is_some_and(|factor| factor <= u32::MAX.into())
    };
    if node.ty == Type::I64 && node.inputs.iter().all(is_narrow) {
        return Some(1);
    }
    let factor = constant(node.inputs[1])?;
    let is_short = factor.wrapping_sub(1).is_power_of_two() || factor.wrapping_add(1).is_power_of_two();
    (is_short && node.ty != Type::I8 && node.ty != Type::I16).then_some(2)
}

/// With the step and the branch.
fn body_cost(costs: VectorCosts, body: &Body) -> u32 {
    let needed = body.nodes.iter().zip(body.needed()).filter(|(_, is_needed)| *is_needed);
    2 + needed.map(|(node, _)| node_cost(costs, body, node)).sum::<u32>()
}

/// As many lanes as fill a register with the widest value in memory or in a reduction, and then more, as long as the
/// narrowest one fills no more than that.
fn lane_choices(t: &Translator, body: &Body, unit: VectorUnit) -> impl Iterator<Item = u64> {
    let is_held =
        |node: &&Node| matches!(node.kind, Kind::Load(_) | Kind::Store(_) | Kind::Gather(_) | Kind::Partial(_));
    let widths = body.nodes.iter().filter(is_held).filter_map(|node| t.m.bit_size(node.ty)).map(|bits| bits.max(8));
    let fewest = u64::from(unit.bits) / widths.clone().max().unwrap_or(64);
    let most = u64::from(unit.bits) / widths.min().unwrap_or(64);
    // A library has each function for whole registers.
    let calls_library =
        body.nodes.iter().any(|node| matches!(node.kind, Kind::Call(intrinsic, ..) if needs_library(intrinsic)));
    let most = if calls_library { fewest } else { most };
    [fewest, 2 * fewest, 4 * fewest].into_iter().filter(move |&lanes| lanes <= most)
}

pub fn choose(t: &Translator, body: &Body, dependences: &Dependences, request: Request) -> Result<Widths, Refusal> {
    let m = t.m;
    let f = t.f;
    let Request { unit, hints, is_forced, .. } = request;
    let price = |lanes| body_cost(VectorCosts { m, unit, lanes }, body);
    let most_iterations = dependences.most_iterations.min(request.most.min(1024) as u64);
    let usable = |asked: Option<u64>| asked.filter(|&number| number.is_power_of_two() && number <= LANE_LIMIT);
    let most_lanes = if is_forced { most_iterations } else { most_iterations.min(dependences.most_lanes) };
    // More lanes must be clearly cheaper, since they leave more to the remainder.
    let better = |fewer: u64, more: u64| {
        let [old, new] = [fewer, more].map(|lanes| u64::from(price(lanes as u32) - 2) * (fewer * more / lanes));
        if more <= most_lanes && 8 * new <= 7 * old { more } else { fewer }
    };
    let natural = lane_choices(t, body, unit).reduce(better).unwrap_or(1).min(most_lanes);
    let lanes = usable(request.width).unwrap_or(natural).min(most_iterations);
    if lanes < 2 {
        return Err(if request.most < 2 {
            "it has too few turns"
        } else {
            "its loads would wait for the stores of earlier turns"
        });
    }
    let lanes = 1 << lanes.ilog2();
    let scalar = t.nest.insts(f, t.shape.of).map(|inst| scalar_time(m, f, unit, inst)).sum::<u32>();
    let vector = price(lanes);
    // The scalar loop may yet be unrolled, so the counter and the branch count on neither side.
    let step = f.phis(t.shape.header).find_map(|phi| t.nest.step_of(f, t.shape, phi));
    let control = 2 + step.map_or(0, |(step, _)| scalar_time(m, f, unit, step));
    let gain = (scalar.saturating_sub(control) * lanes).saturating_sub(vector - 2);
    let accumulates = body.nodes.iter().any(|node| matches!(node.kind, Kind::Partial(_)));
    let checks = (dependences.check_count() + body.indices.len() + body.unit_strides.len()) as u32;
    let overhead = 4 * checks + if accumulates { 2 * lanes.ilog2() } else { 0 };
    if !is_forced {
        if 8 * gain < scalar * lanes || vector > BODY_COST_LIMIT {
            return Err("vectors would not be faster");
        } else if u128::from(gain).saturating_mul(request.most / u128::from(lanes)) <= overhead.into() {
            return Err("it has too few turns");
        }
        let is_whole = request.constant_trips.is_some_and(|trips| trips.is_multiple_of(lanes.into()));
        if request.keeps_size && (!is_whole || checks > 0 || body.needs_spare_iteration) {
            return Err("the code would grow, and the function is optimized for size");
        }
    }
    let most_parts = match unit.extension {
        _ if request.keeps_size || !request.interleaves || (vector > INTERLEAVE_COST_LIMIT) => 1,
        Extension::Avx | Extension::Avx2 | Extension::Avx512 if vector <= INTERLEAVE_COST_LIMIT / 2 => 4,
        _ => 2,
    };
    // A short loop should not leave most of its iterations to the remainder.
    let room = most_iterations / u64::from(lanes) / if request.most < 1024 { 2 } else { 1 };
    let parts = usable(hints.get("interleave.count"))
        .map_or(room.min(most_parts), |parts| parts.min(most_iterations / u64::from(lanes)));
    let parts = 1 << parts.max(1).ilog2();
    let epilogue_lanes = (lanes * parts / 4).min(lanes);
    let left = request.constant_trips.map_or(u128::MAX, |trips| trips % u128::from(lanes * parts));
    let has_epilogue = lanes * parts >= EPILOGUE_WIDTH
        && left >= epilogue_lanes.into()
        && !request.keeps_size
        && !body.nodes.iter().any(|node| matches!(node.kind, Kind::Exit))
        && vector <= 2 * INTERLEAVE_COST_LIMIT;
    Ok(Widths { lanes, parts, epilogue_lanes: has_epilogue.then_some(epilogue_lanes) })
}
