//! Choosing the arguments of a run.

use fastrand::Rng;
use inbounds_ir::{AttrKind, AttrSetData, Constant, Float, FloatKind, Function, GlobalId, Int, Module, Type, Value};

use super::task::{Options, Pair};
use super::witness::Witness;
use crate::eval::{Evaluator, Mode};
use crate::machine::Machine;
use crate::stop::Res;
use crate::value::{Scalar, Val};

/// The most inputs that are all tried: enough for an `i8` and an `i4`, each of which may be poison.
const MAX_LISTED: u64 = 4400;

const MAX_CONSTANTS: usize = 256;

pub const INPUT_STRIDE: u64 = 1024;

/// Where in an input a pointer points, which leaves room for negative offsets.
pub const INPUT_OFFSET: u64 = 128;

pub fn input_address(number: u32) -> u64 {
    u64::from(number) * INPUT_STRIDE
}

/// The constants of the code, which are where its behaviour tends to change.
#[derive(Default)]
pub struct Pool {
    ints: Vec<Int>,
    floats: Vec<Float>,
}

impl Pool {
    fn add(&mut self, module: &Module, value: Value) {
        match module.constant(module.splat_lane(value)) {
            Some(Constant::Int(int)) if self.ints.len() < MAX_CONSTANTS && !self.ints.contains(&int) => {
                self.ints.push(int);
            }
            Some(Constant::Float(float)) if self.floats.len() < MAX_CONSTANTS => self.floats.push(float),
            Some(Constant::Aggregate(lanes)) if module.constant_type(value).is_vector() => {
                lanes.iter().take(16).for_each(|&lane| self.add(module, lane));
            }
            _ => {}
        }
    }

    fn constant(&self, rng: &mut Rng, width: u32) -> Int {
        match rng.choice(&self.ints) {
            Some(int) if rng.u8(..4) == 0 => int.zext_or_trunc(width),
            Some(int) => int.sext_or_trunc(width),
            None => Int::new(width, rng.u64(..4)),
        }
    }

    pub fn int(&self, rng: &mut Rng, width: u32) -> Int {
        let nudge = Int::from_i64(width, [0, 0, 1, -1][rng.usize(..4)]);
        match rng.u8(..16) {
            0..=1 => nudge,
            2..=3 => Int::new(width, rng.u64(..u64::from(width) + 2)),
            4 => Int::from_i64(width, rng.i64(-8..=8)),
            5 => Int::signed_min(width).add(&nudge),
            6 => Int::bit(width, rng.u32(..width)).add(&nudge),
            7..=9 => self.constant(rng, width).add(&nudge),
            10 => self.constant(rng, width).neg().add(&nudge),
            11..=12 => {
                let (a, b) = (self.constant(rng, width), self.constant(rng, width));
                let amount = b.low_word() as u32 % width;
                let combine = [Int::add, Int::sub, Int::xor, Int::mul];
                match rng.usize(..6) {
                    4 => a.shl(amount),
                    5 => a.lshr(amount),
                    index => combine[index](&a, &b),
                }
                .add(&nudge)
            }
            13 => Int::from_u128(width, rng.u128(..)).ashr(rng.u32(..width)),
            _ => Int::from_u128(width, rng.u128(..)).rotl(rng.u32(..width)),
        }
    }

    fn float(&self, rng: &mut Rng, kind: FloatKind) -> Float {
        let is_plain = !matches!(kind, FloatKind::X87 | FloatKind::PpcDoubleDouble);
        let magnitude = match (rng.u8(..12), rng.choice(&self.floats)) {
            (0, _) => Float::zero(kind),
            (1, _) => Float::infinity(kind),
            (2, _) => Float::nan(kind),
            (3, _) if is_plain => {
                // The neighbours of zero and of infinity: the smallest denormal, the largest number and a signaling NaN.
                let infinity = Float::infinity(kind).to_bits();
                Float::from_bits(kind, [1, infinity - 1, infinity + 1][rng.usize(..3)])
            }
            (4..=5, Some(float)) => float.convert(kind).0,
            (6, _) if is_plain => Float::from_bits(kind, rng.u128(..)),
            (7, _) => Float::from_int(kind, &self.int(rng, 64), true),
            (8, _) => Float::from_f64(kind, rng.f64() * 1000.0),
            _ => Float::from_f64(kind, f64::from(rng.u8(..12)) / 2.0),
        };
        if rng.bool() { magnitude.neg() } else { magnitude }
    }

    /// An integer or a floating-point number.
    pub fn number(&self, rng: &mut Rng, ty: Type, width: u32) -> Int {
        match ty.float_kind() {
            Some(kind) => self.float(rng, kind).to_int_bits(),
            None => self.int(rng, width),
        }
    }
}

pub struct Plan<'m> {
    pub pool: Pool,
    /// Whether the function says that denormal numbers may be flushed to zero.
    pub may_flush: bool,
    /// The input of every run, if it is given.
    pub witness: Option<&'m Witness>,
    seed: u64,
    params: Vec<(Type, &'m AttrSetData)>,
    /// The number of inputs, if all are tried.
    inputs: Option<u32>,
    /// The variables that a pointer argument may point to.
    variables: Vec<&'m [u8]>,
}

/// The arguments of one run.
pub struct Arguments {
    pub values: Vec<Val>,
    /// Whether two pointers may lead to one object.
    pub overlap: bool,
}

impl<'m> Plan<'m> {
    pub fn new(pair: &Pair<'m>, options: &Options) -> Plan<'m> {
        let Pair { before, after, old, new } = *pair;
        let (mut pool, mut variables) = (Pool::default(), Vec::new());
        let operands = |function: &'m Function| function.all_insts().flat_map(|inst| function.operands(inst).iter());
        operands(old).for_each(|&value| pool.add(before, value));
        operands(new).for_each(|&value| pool.add(after, value));
        for id in operands(old).filter_map(|value| value.as_global()) {
            let name = before.name(id);
            let is_in_both = || shared_variable(before, name).is_some() && shared_variable(after, name).is_some();
            if variables.len() < 8 && !variables.contains(&name) && is_in_both() {
                variables.push(name);
            }
        }
        let (types, attrs) =
            (&before.signature(before.global(old.id()).value_type).params, before.function_info(old.id()).attrs);
        let params = types.iter().enumerate().map(|(index, &ty)| (ty, before.param_attrs(attrs, index))).collect();
        let (mut inputs, eval) = (1u64, Evaluator::new(before, Mode::Source, 0));
        for &ty in types {
            let counted = eval.build(ty, &mut |leaf, width| {
                inputs = inputs.saturating_mul(if leaf.is_int() && width < 32 { (1 << width) + 1 } else { u64::MAX });
                Ok(Val::Poison)
            });
            if counted.is_err() || ty.is_scalable_vector() {
                inputs = u64::MAX;
            }
        }
        let has_mode = |key| before.function_attrs(attrs).string(before.sym(key)).is_some();
        let may_flush = has_mode("denormal-fp-math") || has_mode("denormal-fp-math-f32");
        Plan {
            pool,
            may_flush,
            witness: None,
            seed: options.seed,
            params,
            inputs: (inputs <= MAX_LISTED).then_some(inputs as u32),
            variables,
        }
    }

    pub fn is_exhaustive(&self) -> bool {
        self.inputs.is_some()
    }

    /// How many of the first runs go through all inputs in turn.
    pub fn listed(&self) -> u32 {
        self.inputs.unwrap_or(0)
    }

    pub fn seed(&self, run: u32) -> u64 {
        Rng::with_seed(self.seed.rotate_left(32) ^ u64::from(run)).u64(..)
    }

    /// Gives the same arguments for both machines. `eval` is of the old module, whose types are used.
    pub fn arguments(&self, eval: &Evaluator, machine: &mut Machine, run: u32) -> Res<Arguments> {
        if let Some(witness) = self.witness {
            let mut scalars = witness.arguments.iter();
            let values = self.params.iter().map(|&(ty, _)| machine.given_value(eval, ty, &mut scalars));
            return Ok(Arguments { values: values.collect::<Res<_>>()?, overlap: true });
        }
        let mut rng = Rng::with_seed(self.seed(run));
        // A prime stride visits every input once, and spreads the first runs in case the budget ends early.
        let mut rank = self.inputs.map(|inputs| u64::from(run) * 7919 % u64::from(inputs));
        // Each of these hides other faults, so most runs are without it.
        let (with_poison, with_overlap, with_null) = (run % 8 == 7, run % 4 == 1, run % 4 == 2);
        let (mut numbers, mut shared, mut objects, mut overlap) = (Vec::<(Type, Int)>::new(), Vec::new(), 0, false);
        let mut values = Vec::with_capacity(self.params.len());
        for &(ty, attrs) in &self.params {
            use AttrKind::*;
            let is_apart = [NoAlias, ByVal, SRet, InAlloca, Preallocated, DeadOnReturn].iter().any(|&it| attrs.has(it));
            values.push(eval.build(ty, &mut |leaf, width| {
                if let Some(rank) = &mut rank {
                    let digit = *rank % ((1 << width) + 1);
                    *rank /= (1 << width) + 1;
                    return Ok(if digit >> width == 0 { Val::int(width, digit) } else { Val::Poison });
                }
                if with_poison && !attrs.has(NoUndef) && !is_apart && rng.u8(..3) == 0 {
                    return Ok(Val::Poison);
                }
                if !leaf.is_ptr() {
                    let earlier = rng.choice(&numbers).filter(|earlier| earlier.0 == leaf && rng.u8(..5) == 0);
                    let number = match (earlier, attrs.range()) {
                        (_, Some((low, high))) => {
                            low.add(&self.pool.int(&mut rng, width).urem(&high.sub(low)).unwrap_or(low.clone()))
                        }
                        (Some((_, earlier)), _) => earlier.add(&Int::from_i64(width, [0, 0, 1, -1][rng.usize(..4)])),
                        _ => self.pool.number(&mut rng, leaf, width),
                    };
                    numbers.push((leaf, number.clone()));
                    return Ok(number.into());
                }
                if with_null && !is_apart && rng.u8(..3) == 0 {
                    return Ok(Val::int(width, 0));
                }
                let may_share = with_overlap && !is_apart;
                if let Some(name) =
                    rng.choice(&self.variables).filter(|_| may_share && leaf == Type::PTR && rng.u8(..3) == 0)
                    && let Some(id) = shared_variable(machine.module, name)
                {
                    overlap = true;
                    return machine.constant(id.into());
                }
                let address = match rng.choice(&shared).filter(|_| may_share && rng.u8(..4) != 0) {
                    Some(&address) => {
                        overlap = true;
                        address + [0, 0, 0, 0, 1, 4, 8, 16][rng.usize(..8)]
                    }
                    None => {
                        objects += 1;
                        input_address(objects) + INPUT_OFFSET
                    }
                };
                shared.extend((!is_apart).then_some(address));
                Ok(machine.as_pointer(Scalar::new(Int::new(width, address)))?.into())
            })?);
        }
        Ok(Arguments { values, overlap })
    }
}

/// The variable of this name, if code outside the module may point to it and change it.
pub fn shared_variable(module: &Module, name: &[u8]) -> Option<GlobalId> {
    let id = module.lookup(module.sym(name))?;
    let global = module.global(id);
    (!global.as_variable()?.is_constant && !global.linkage.is_local() && global.address_space == 0).then_some(id)
}
