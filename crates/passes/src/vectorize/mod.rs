//! `loop-vectorize`: runs several iterations of a counted innermost loop at once, one in each lane.
//!
//! ```text
//! for (i = 0; i < n; i++)             i = 0;
//!   a[i] = b[i] + 1;           =>     if (a and b are not too close)
//!                                       for (; i + 4 <= n; i += 4) a[i..i+4] = b[i..i+4] + <1, 1, 1, 1>;
//!                                     for (; i < n; i++) a[i] = b[i] + 1;
//! ```
//!
//! Each operation then runs for all lanes before the next one does. That is sound if no two accesses that change places
//! touch the same byte while one of them writes, which constant distances, alias analysis or a check at run time shows.
//! The original loop stays, for the remaining iterations and for when a check fails. What was conditional runs in every
//! lane, so it must not trap or else gets a mask, and a select drops its result. A sum of floats needs fast-math flags,
//! or a hint that asks for vectors.
//!
//! An iteration is first described as a `Body` without branches. That is checked for dependences, priced, and then
//! emitted as one or two loops ahead of the original.

mod body;
pub mod combine;
mod cost;
mod dependence;
mod emit;
mod extremum;
pub mod lanes;
mod lower;
mod records;
pub mod reduction;
mod refusal;
mod screen;
pub mod slp;
pub mod warning;
mod wrapping;

use inbounds_analysis::Effort;
use inbounds_analysis::alias::AliasAnalysis;
use inbounds_analysis::effects::is_sanitized;
use inbounds_analysis::pointer::{object_size, underlying_object};
use inbounds_ir::{AttrKind, Function, Module, Opcode};
use inbounds_target::vectors::VectorUnit;

use self::body::{Access, Body, Guard};
use self::cost::Widths;
use self::dependence::Dependences;
use self::emit::Plan;
use self::lower::Setting;
use self::records::Freedom;
use self::reduction::Order;
use self::refusal::{Refusal, UNCOUNTED, UNKNOWN_START};
use crate::context::PassContext;
use crate::log::RemarkKind;
use crate::loops::detour::Trips;
use crate::loops::expand::Translator;
use crate::loops::hints::Hints;
use crate::loops::nest::Nest;
use crate::loops::profile::expected_trips;
use crate::loops::profile::keeps_loops_small;
use crate::pipeline::options;

/// A loop that is measured to run fewer iterations would spend them all in the remainder.
const FEWEST_TRIPS: u64 = 4;

/// How many loops of a function are analysed a second time, each by itself.
const RETRY_LIMIT: usize = 32;

/// What the function and the options allow.
#[derive(Clone, Copy)]
struct Policy {
    unit: Option<VectorUnit>,
    options: Options,
}

options! {
    pub struct Options {
        /// Analyse only the loops that have counters of the usual form
        effort: Effort = Effort::Thorough => "quick",
        /// Vectorize only the loops that ask for it
        only_forced: bool = false => "vectorize-forced-only",
        /// Interleave only the loops that ask for it
        only_forced_interleaving: bool = false => "interleave-forced-only",
        /// Vectorize only where that needs neither checks nor a remainder, as for optsize
        keeps_size: bool = false => "keep-size",
        /// If not 0, treat each loop as if it had the hint llvm.loop.vectorize.width
        width: u32 = 0 => "width",
        /// Let sin, exp and their like take vectors, for a code generator that has been given a library of those
        has_math_library: bool = false => "vector-library",
    }
}

pub fn run(f: &mut Function, cx: &mut PassContext, options: &Options) {
    let Some(nest) = Nest::with_effort(f, cx, options.effort) else { return };
    let m = cx.m;
    let mut aliases = AliasAnalysis::default();
    let mut plans = Vec::new();
    if nest.innermost().next().is_none() {
        return;
    }
    let is_strict = cx.function_has(AttrKind::StrictFp);
    let policy = Policy {
        unit: if is_strict { None } else { VectorUnit::of(m, m.function_attrs(cx.state.info.attrs)) },
        options: Options { keeps_size: options.keeps_size || keeps_loops_small(f, cx), ..*options },
    };
    let mut scev = nest.evolution(m, f);
    let mut retries = 0;
    for shape in nest.innermost() {
        let place = f.terminator(shape.latch.unwrap_or(shape.header));
        let mut outcome = plan(&mut Translator { m, f, nest: &nest, scev: &mut scev, shape }, &mut aliases, policy);
        if outcome.as_ref().err() == Some(&UNKNOWN_START) && retries < RETRY_LIMIT {
            retries += 1;
            let scev = &mut nest.evolution(m, f).with_focus(shape.of);
            outcome = plan(&mut Translator { m, f, nest: &nest, scev, shape }, &mut aliases, policy);
        }
        match outcome {
            Ok(plan) => {
                let Widths { lanes, parts, .. } = plan.widths;
                let message =
                    format_args!("vectorized loop (vectorization width: {lanes}, interleaved count: {parts})");
                cx.state.log.remark(m, f, place, true, message);
                plans.push(plan);
            }
            Err(why) => cx.state.log.remark_of_kind(
                m,
                f,
                place,
                RemarkKind::Analysis,
                format_args!("loop not vectorized: {why}"),
            ),
        }
    }
    nest.forget_scopes(m, f, plans.iter().map(|plan| plan.shape.of));
    for plan in plans.iter().rev() {
        emit::emit(m, f, &nest, plan);
    }
    cx.count("loops vectorized", plans.len());
}

fn plan(t: &mut Translator, aliases: &mut AliasAnalysis, policy: Policy) -> Result<Plan, Refusal> {
    let m = t.m;
    let f = t.f;
    let nest = t.nest;
    let shape = t.shape;
    let hints = Hints::of(m, f, shape.latch.ok_or("it has several back edges")?);
    let options = policy.options;
    let width = hints.get("vectorize.width").or((options.width > 0).then_some(options.width.into()));
    let is_forced = hints.has("vectorize.enable") || width > Some(1);
    if hints.has("isvectorized") {
        return Err("it is the result of vectorization");
    } else if hints.get("vectorize.enable") == Some(0) || width == Some(1) {
        return Err("its metadata forbids that");
    } else if (hints.only_forced() || options.only_forced) && !is_forced {
        return Err("only loops that ask for it are vectorized here");
    }
    let is_rare = !is_forced && expected_trips(m, f, shape).is_some_and(|trips| trips < FEWEST_TRIPS);
    if is_rare {
        return Err("its branch weights show too few turns");
    }
    let unit = policy.unit.ok_or("no vector registers are known to be available")?;
    screen::check_instructions(m, f, nest, shape)?;
    let (trips, search) = match Trips::new(t) {
        Some(trips) => (trips, None),
        None if t.count().is_some() => return Err(UNKNOWN_START),
        None if screen::may_be_search(m, f, nest, shape) => {
            let (counted, trips) = Trips::at_most(t).ok_or(UNCOUNTED)?;
            let search = (counted, trips.most);
            (trips, Some(search))
        }
        None => return Err(UNCOUNTED),
    };
    let order = if hints.asks_for_vectors() { Order::Any } else { Order::AsWritten };
    let mut body = lower::lower(t, Setting { unit, order, has_math_library: options.has_math_library, search })?;
    let dependences = Dependences::new(t, aliases, &body)?;
    let freedom = Freedom { delays_stores: !dependences.is_parallel, reads_gaps: !is_sanitized(m, f) };
    records::find(&mut body, &dependences.places, freedom);
    let has_constant_count = t.count().is_some_and(|count| t.scev.as_constant(count).is_some());
    let constant_trips = (has_constant_count && trips.exit.is_some()).then_some(trips.most);
    let request = cost::Request {
        unit,
        hints,
        is_forced,
        width,
        keeps_size: options.keeps_size,
        interleaves: !options.only_forced_interleaving,
        most: trips.most.min(room_in_objects(m, f, &body)),
        constant_trips,
    };
    let widths = cost::choose(t, &body, &dependences, request)?;
    Ok(Plan { shape, body, trips, dependences, widths })
}

/// The most iterations that stay within the objects of a known size.
fn room_in_objects(m: &Module, f: &Function, body: &Body) -> u128 {
    let certain = body.accesses.iter().filter(|access| access.guard == Guard::None && access.stride != 0);
    let room = |access: &Access| {
        let mut object = underlying_object(m, f, f.address(access.inst));
        if let Some(phi) = f.defined_by(object, Opcode::Phi) {
            let mut others =
                f.incoming(phi).map(|(value, _)| underlying_object(m, f, value)).filter(|&other| other != phi);
            object = others.next().filter(|&first| others.all(|other| other == first))?;
        }
        Some(object_size(m, f, object)?.div_ceil(access.stride.unsigned_abs()))
    };
    certain.filter_map(room).min().map_or(u128::MAX, u128::from)
}
