//! Executes a function on symbolic inputs, along all of its paths at once.
//!
//! Where the encoding is not exact, it gives the old function fewer behaviours and the new one more than they have, or
//! it gives both a wider range of inputs. That keeps proofs sound, and a doubt keeps it from raising an alarm.

mod access;
mod attributes;
mod call;
mod control;
mod float;
mod globals;
mod int;
mod intrinsic;
mod library;
mod operation;
mod pointer;
mod promises;
mod values;

use std::rc::Rc;

use inbounds_ir::{AttrList, Function, Module};

pub use self::call::CallEvent;
pub use self::promises::{Touch, aliasing_conflict, forbidden_access};
pub use self::values::{Argument, arguments, lane_types};
use crate::smt::Term;
use crate::world::{Lane, MemoryId, Res, Side, Snapshot, World};

/// One version of the function.
#[derive(Clone, Copy)]
pub struct Version<'m> {
    pub m: &'m Module,
    pub f: &'m Function,
}

impl Version<'_> {
    pub fn attrs(&self) -> AttrList {
        self.m.function_info(self.f.id()).attrs
    }
}

#[derive(Clone, Copy)]
pub struct Settings {
    /// How often an execution may go back to the head of a loop.
    pub unroll: u32,
    /// Whether the functions that are called are known to be the same in both modules.
    pub has_same_callees: bool,
}

/// A way in which the new function may fail to refine the old.
pub struct Failure {
    pub condition: Term,
    pub reason: &'static str,
    /// Otherwise it only stands in the way of a proof.
    pub is_certain: bool,
}

/// All that an execution has done so far, if it is at one point of the function.
#[derive(Clone)]
struct State {
    is_reached: Term,
    /// By [`Function::value_index`].
    values: Vec<Option<Rc<[Lane]>>>,
    memory: MemoryId,
    /// The number of calls with effects.
    calls: Term,
    /// By the index of a local object. What is missing is false.
    is_alive: Vec<Term>,
    has_escaped: Vec<Term>,
    /// Whether a pointer based on a parameter has got outside.
    has_leaked: Term,
    /// By block: how often in a row it was entered from below.
    trips: Vec<u32>,
}

/// How a function returns or unwinds.
pub struct Exit {
    pub is_reached: Term,
    pub unwinds: Term,
    pub result: Vec<Lane>,
    pub snapshot: Snapshot,
}

/// What a function does.
pub struct Run {
    pub is_undefined: Term,
    /// Whether it goes on beyond what is unrolled.
    pub is_cut_off: Term,
    pub has_loop: bool,
    pub exit: Option<Exit>,
    /// The calls that may write memory.
    pub calls: Vec<CallEvent>,
    /// The other calls.
    pub readers: Vec<CallEvent>,
    pub touches: Vec<Touch>,
    /// For each parameter, whether it is captured in a way that its attribute forbids.
    pub captures: Vec<Term>,
    /// What the addresses of its local objects satisfy, each with the objects that it is about.
    pub layout: Vec<(Term, [usize; 2])>,
    /// Only for the new function.
    pub failures: Vec<Failure>,
}

struct Encoder<'a> {
    world: &'a mut World,
    side: Side,
    m: &'a Module,
    f: &'a Function,
    other: Version<'a>,
    settings: Settings,
    /// The old function's run, while the new one is encoded.
    source: Option<&'a Run>,
    state: State,
    run: Run,
    /// The states in which the function ends, with whether it unwinds and its result.
    exits: Vec<(State, Term, Vec<Lane>)>,
    /// How many of [`World::frees`] are the other function's.
    first_free: usize,
    /// Whether a pointer based on a parameter has been stored in a local object.
    has_stored_param: bool,
    /// The metadata about aliasing that has been met.
    seen_nodes: Vec<inbounds_ir::Md>,
}

/// Encodes the old function, or with its run as `source` the new one.
pub fn encode(
    world: &mut World,
    (own, other): (Version, Version),
    arguments: &[Vec<Argument>],
    settings: Settings,
    source: Option<&Run>,
) -> Res<Run> {
    let never = Term::bool(false);
    let state = State {
        is_reached: !never,
        values: vec![None; own.f.value_capacity()],
        memory: MemoryId::default(),
        calls: Term::int(call::COUNT_BITS, 0),
        is_alive: Vec::new(),
        has_escaped: Vec::new(),
        has_leaked: never,
        trips: vec![0; own.f.block_capacity()],
    };
    let run = Run {
        is_undefined: never,
        is_cut_off: never,
        has_loop: false,
        exit: None,
        calls: Vec::new(),
        readers: Vec::new(),
        touches: Vec::new(),
        captures: vec![never; own.f.arg_count()],
        layout: Vec::new(),
        failures: Vec::new(),
    };
    let side = if source.is_some() { Side::Target } else { Side::Source };
    let first_free = world.frees.len();
    let mut encoder = Encoder {
        world,
        side,
        m: own.m,
        f: own.f,
        other,
        settings,
        source,
        state,
        run,
        exits: Vec::new(),
        first_free,
        has_stored_param: false,
        seen_nodes: Vec::new(),
    };
    encoder.enter(arguments)?;
    encoder.execute_blocks()?;
    encoder.join_exits()?;
    Ok(encoder.run)
}

impl Encoder<'_> {
    fn attrs(&self) -> AttrList {
        self.m.function_info(self.f.id()).attrs
    }

    fn undefined_if(&mut self, condition: Term) {
        self.run.is_undefined |= self.state.is_reached & condition;
    }

    fn doubt_if(&mut self, condition: Term, reason: &'static str) {
        self.world.doubt(self.state.is_reached & condition, reason);
    }

    fn doubt(&mut self, reason: &'static str) {
        self.world.doubt(self.state.is_reached, reason);
    }

    fn fail_if(&mut self, condition: Term, reason: &'static str, is_certain: bool) {
        if self.side == Side::Target {
            self.run.failures.push(Failure { condition: self.state.is_reached & condition, reason, is_certain });
        }
    }
}
