//! Choosing the width. Costs are rough counts of simple machine instructions.

use inbounds_analysis::target::{Extension, VectorUnit};
use inbounds_ir::{Function, Inst, Intrinsic, Module, Opcode, Type};

use super::Refusal;
use super::body::{Body, Kind, Node};
use super::dependence::Dependences;
use crate::loops::copy::size_of;
use crate::loops::expand::Translator;
use crate::loops::hints::Hints;

/// A body of this cost hides the branch, and gains nothing from more copies.
const INTERLEAVE_COST_LIMIT: u32 = 32;
/// The most that a vector body may cost, which keeps code small.
const BODY_COST_LIMIT: u32 = 400;
/// With this many turns at once, the remainder gets a narrower vector loop.
const EPILOGUE_WIDTH: u32 = 16;
const LANE_LIMIT: u64 = 64;

#[derive(Clone, Copy)]
pub struct Widths {
    pub lanes: u32,
    /// How many vectors of each value a turn has.
    pub parts: u32,
    pub epilogue_lanes: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub unit: VectorUnit,
    pub hints: Hints<'a>,
    pub is_forced: bool,
    pub keeps_size: bool,
    /// The most turns, and their number if that is known.
    pub most: u128,
    pub constant_trips: Option<u128>,
}

fn scalar_cost(m: &Module, f: &Function, unit: VectorUnit, inst: Inst) -> u32 {
    use Intrinsic::*;
    let is_of_load = || f.defined_by(f.operand(inst, 0), Opcode::Load).is_some();
    match f.opcode(inst) {
        Opcode::ZExt | Opcode::SExt if is_of_load() => 0,
        Opcode::UDiv | Opcode::SDiv | Opcode::FDiv => 4,
        Opcode::URem | Opcode::SRem => 6,
        Opcode::Call => match f.intrinsic(m, inst) {
            // The instruction for it came with SSE 4.2.
            Some(Ctpop) if unit.extension < Extension::Sse4 => 14,
            Some(Sqrt | MinNum | MaxNum | Minimum | Maximum | SAddSat | SSubSat) => 4,
            Some(FMulAdd | Abs | SMin | SMax | UMin | UMax | UAddSat | USubSat | Ctpop | Ctlz | Cttz) => 2,
            _ => size_of(m, f, inst) as u32,
        },
        _ => size_of(m, f, inst) as u32,
    }
}

struct Pricing<'a> {
    m: &'a Module,
    body: &'a Body,
    unit: VectorUnit,
    lanes: u32,
}

impl Pricing<'_> {
    fn bits(&self, ty: Type) -> u32 {
        self.m.bit_size(ty).unwrap_or(64) as u32
    }

    /// The registers that a value takes. The first AVX has wide registers only for floating point.
    fn registers(&self, ty: Type) -> u32 {
        let bits = if self.unit.extension == Extension::Avx && !ty.is_float() { 128 } else { self.unit.bits };
        (self.bits(ty) * self.lanes).div_ceil(bits)
    }

    fn has(&self, extension: Extension) -> bool {
        self.unit.extension >= extension
    }

    /// For an operation that the machine does lane by lane.
    fn one_by_one(&self, each: u32) -> u32 {
        self.lanes * (each + 3)
    }

    fn node(&self, node: &Node) -> u32 {
        let registers = self.registers(node.ty);
        match node.kind {
            Kind::Invariant(_) | Kind::Partial(_) => 0,
            Kind::Counter(..) => registers,
            Kind::Delayed(_) => 2 * registers,
            Kind::Load(index) | Kind::Store(index) => match &self.body.accesses[index] {
                access if access.stride == 0 => 0,
                access if access.record.is_some() => {
                    registers * if access.size < 4 && !self.has(Extension::Sse4) { 12 / access.size as u32 } else { 2 }
                }
                access if !access.is_contiguous() => {
                    self.lanes * if access.size < 2 && !self.has(Extension::Sse4) { 3 } else { 2 }
                }
                access if access.stride > 0 => registers,
                access => {
                    registers * if access.size < 4 && !self.has(Extension::Sse4) { 8 / access.size as u32 } else { 2 }
                }
            },
            Kind::Operation(_) if node.inputs.iter().all(|&input| self.body.invariant(input).is_some()) => 0,
            Kind::Operation(operation) => self.operation(operation.opcode, node),
            Kind::Call(intrinsic, ..) => self.call(intrinsic, node),
        }
    }

    fn operation(&self, opcode: Opcode, node: &Node) -> u32 {
        use Extension::*;
        let source = self.body.nodes[node.inputs[0]].ty;
        let (bits, registers) = (self.bits(node.ty), self.registers(node.ty).max(self.registers(source)));
        let amount = node.inputs.get(1).and_then(|&input| self.body.invariant(input));
        let is_neon = self.unit.extension == Neon;
        let each = match opcode {
            Opcode::Mul => match bits {
                64 if is_neon => return self.one_by_one(1),
                _ if is_neon => 1,
                64 if !self.has(Avx512) => 7,
                32 if !self.has(Sse4) => 4,
                8 => 6,
                16 => 1,
                _ => 2,
            },
            Opcode::Shl | Opcode::LShr | Opcode::AShr => match bits {
                _ if is_neon => 1,
                64 if opcode == Opcode::AShr && !self.has(Avx512) => 4,
                8 if amount.is_some() => 3,
                _ if amount.is_some() => 1,
                32 | 64 if self.has(Avx2) => 1,
                _ => 12,
            },
            _ if opcode.is_int_division() => match bits {
                64 => return self.one_by_one(5),
                16 => 5,
                _ => 10,
            },
            Opcode::FRem => return self.one_by_one(20),
            Opcode::FDiv => 4,
            Opcode::ICmp if self.bits(source) == 64 && !self.has(Sse4) => 5,
            Opcode::Select if bits > 1 && !self.has(Sse4) => 2,
            Opcode::BitCast | Opcode::Freeze | Opcode::PtrToInt | Opcode::IntToPtr => 0,
            Opcode::Trunc if bits > 1 && !is_neon => 2,
            Opcode::SExt if self.bits(source) > 1 && !self.has(Sse4) => 2,
            Opcode::SiToFp | Opcode::UiToFp | Opcode::FpToSi | Opcode::FpToUi if !self.has(Avx512) => {
                match self.bits(if source.is_int() { source } else { node.ty }) {
                    64 => return self.one_by_one(1),
                    32 if matches!(opcode, Opcode::UiToFp | Opcode::FpToUi) => 5,
                    32 => 1,
                    _ => 2,
                }
            }
            _ => 1,
        };
        each * registers
    }

    fn call(&self, intrinsic: Intrinsic, node: &Node) -> u32 {
        use Extension::*;
        use Intrinsic::*;
        let (bits, is_neon) = (self.bits(node.ty), self.unit.extension == Neon);
        let each = match intrinsic {
            SMin | SMax | UMin | UMax | Abs if bits == 64 && self.unit.extension != Avx512 => {
                if self.has(Sse4) {
                    3
                } else {
                    9
                }
            }
            SMin | SMax if bits == 16 => 1,
            UMin | UMax if bits == 8 => 1,
            SMin | SMax | UMin | UMax | Abs => {
                if self.has(Sse4) {
                    1
                } else {
                    3
                }
            }
            SAddSat | UAddSat | SSubSat | USubSat => {
                if bits <= 16 || is_neon {
                    1
                } else {
                    6
                }
            }
            Fma if !self.unit.has_fma => return self.one_by_one(10),
            FMulAdd if !self.unit.has_fma => 2,
            Floor | Ceil | Trunc | Rint | NearbyInt | RoundEven if !self.has(Sse4) => return self.one_by_one(10),
            Sqrt => 4,
            MinNum | MaxNum | Minimum | Maximum if !is_neon => 4,
            Fshl | Fshr if self.body.invariant(node.inputs[2]).is_some() => 3,
            Bswap => {
                if self.has(Sse4) {
                    1
                } else {
                    5
                }
            }
            Fshl | Fshr | Ctpop | Ctlz | Cttz | BitReverse => {
                if is_neon {
                    4
                } else {
                    14
                }
            }
            _ => 1,
        };
        each * self.registers(node.ty)
    }

    /// With the step and the branch.
    fn total(&self) -> u32 {
        2 + self.body.nodes.iter().map(|node| self.node(node)).sum::<u32>()
    }
}

pub fn choose(t: &Translator, body: &Body, dependences: &Dependences, request: Request) -> Result<Widths, Refusal> {
    let (m, f, Request { unit, hints, is_forced, .. }) = (t.m, t.f, request);
    let price = |lanes| Pricing { m, body, unit, lanes }.total();
    let most_turns = dependences.most_turns.min(request.most.min(1024) as u64);
    let asked = |name| hints.get(name).filter(|&number| number.is_power_of_two() && number <= LANE_LIMIT);
    // Lanes are as many as fill a register with the widest value in memory or in a reduction.
    let held = body.nodes.iter().filter(|node| matches!(node.kind, Kind::Load(_) | Kind::Store(_) | Kind::Partial(_)));
    let widest = held.filter_map(|node| m.bit_size(node.ty)).max().unwrap_or(64).max(8);
    let natural = (u64::from(unit.bits) / widest).min(if is_forced { u64::MAX } else { dependences.most_lanes });
    let lanes = asked("vectorize.width").unwrap_or(natural).min(most_turns);
    if lanes < 2 {
        return Err(if request.most < 2 {
            "it has too few turns"
        } else {
            "its loads would wait for the stores of earlier turns"
        });
    }
    let lanes = 1 << lanes.ilog2();
    let (scalar, vector) =
        (t.nest.insts(f, t.shape.of).map(|inst| scalar_cost(m, f, unit, inst)).sum::<u32>(), price(lanes));
    // The scalar loop may yet be unrolled, so the counter and the branch count on neither side.
    let step = f.phis(t.shape.header).find_map(|phi| t.nest.step_of(f, t.shape, phi));
    let control = 2 + step.map_or(0, |step| scalar_cost(m, f, unit, step.0));
    let gain = (scalar.saturating_sub(control) * lanes).saturating_sub(vector - 2);
    let accumulates = body.nodes.iter().any(|node| matches!(node.kind, Kind::Partial(_)));
    let checks = (dependences.check_count() + body.indices.len()) as u32;
    let overhead = 4 * checks + if accumulates { 2 * lanes.ilog2() } else { 0 };
    if !is_forced {
        if 8 * gain < scalar * lanes || vector > BODY_COST_LIMIT {
            return Err("vectors would not be faster");
        } else if u128::from(gain).saturating_mul(request.most / u128::from(lanes)) <= overhead.into() {
            return Err("it has too few turns");
        }
        let is_whole = request.constant_trips.is_some_and(|trips| trips.is_multiple_of(lanes.into()));
        if request.keeps_size && (!is_whole || checks > 0) {
            return Err("the code would grow, and the function is optimized for size");
        }
    }
    let most_parts = match unit.extension {
        _ if request.keeps_size || (vector > INTERLEAVE_COST_LIMIT) => 1,
        Extension::Avx | Extension::Avx2 | Extension::Avx512 if vector <= INTERLEAVE_COST_LIMIT / 2 => 4,
        _ => 2,
    };
    // A short loop should not leave most of its turns to the remainder.
    let room = most_turns / u64::from(lanes) / if request.most < 1024 { 2 } else { 1 };
    let parts =
        asked("interleave.count").map_or(room.min(most_parts), |parts| parts.min(most_turns / u64::from(lanes)));
    let parts = 1 << parts.max(1).ilog2();
    let epilogue_lanes = (lanes * parts / 4).min(lanes);
    let left = request.constant_trips.map_or(u128::MAX, |trips| trips % u128::from(lanes * parts));
    let has_epilogue = lanes * parts >= EPILOGUE_WIDTH
        && left >= epilogue_lanes.into()
        && !request.keeps_size
        && vector <= 2 * INTERLEAVE_COST_LIMIT;
    Ok(Widths { lanes, parts, epilogue_lanes: has_epilogue.then_some(epilogue_lanes) })
}
