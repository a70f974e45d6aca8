//! Running both versions of a function on an input that a solver has found.

use std::ops::Range;

use inbounds_ir::{Int, Type};

use super::inputs::Plan;
use super::report::Counterexample;
use super::task::{Options, Pair};
use super::trial::Finding;
use crate::eval::Evaluator;
use crate::machine::Machine;
use crate::memory::{Byte, Origin, STACK_START};
use crate::object_id::ObjectId;
use crate::stop::{Res, unsupported};
use crate::value::{Scalar, Val};

/// The inputs from this number on are a witness's objects.
pub const FIRST_GIVEN: u32 = 1 << 30;

const STEPS: u64 = 100_000;

/// One scalar.
#[derive(Clone, Debug)]
pub enum Given {
    Poison,
    Bits(Int),
    Pointer {
        object: u32,
        address: u64,
    },
    /// What the interpreter cannot be handed, such as `undef`.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct GivenObject {
    pub number: u32,
    /// That of a global variable, with its `@`.
    pub name: Option<String>,
    pub addresses: Range<u64>,
    pub is_constant: bool,
    /// Some of its bytes, by their addresses. `None` is poison.
    pub bytes: Vec<(u64, Option<u8>)>,
}

/// What it leaves open is sampled.
#[derive(Clone, Debug)]
pub struct Witness {
    /// The scalars of all arguments.
    pub arguments: Vec<Given>,
    pub objects: Vec<GivenObject>,
    /// The scalars that each external call with effects returns.
    pub results: Vec<Vec<Given>>,
}

pub enum Replay {
    Wrong(Counterexample),
    /// The witness decides both runs, and they agree.
    Refines,
    /// The difference, if there is one, lies in something that the interpreter does not follow.
    Undecided,
}

impl Pair<'_> {
    pub fn replay(&self, witness: &Witness) -> Replay {
        let mut plan = Plan::new(self, &Options::default());
        plan.witness = Some(witness);
        let trial = self.run(&plan, 0, STEPS);
        let is_plain = witness.arguments.iter().all(|given| !matches!(given, Given::Pointer { .. }));
        match trial.finding {
            Finding::Wrong(counterexample) => Replay::Wrong(counterexample),
            Finding::Refines { is_exact: true } if trial.is_closed && is_plain => Replay::Refines,
            _ => Replay::Undecided,
        }
    }
}

impl Machine<'_> {
    /// A value of the type `ty` of `eval`'s module, from the next scalars.
    pub fn given_value<'g>(
        &mut self,
        eval: &Evaluator,
        ty: Type,
        scalars: &mut impl Iterator<Item = &'g Given>,
    ) -> Res<Val> {
        eval.build(ty, &mut |_, width| match scalars.next() {
            Some(Given::Poison) => Ok(Val::Poison),
            Some(Given::Bits(bits)) if bits.width() == width => Ok(bits.clone().into()),
            Some(&Given::Pointer { object, address }) => {
                let object = self.given_object(FIRST_GIVEN + object)?.unwrap_or(ObjectId::NONE);
                Ok(Scalar { object, ..Scalar::new(Int::new(width, address)) }.into())
            }
            _ => unsupported("an input that only the solver knows"),
        })
    }

    pub fn given_object(&mut self, number: u32) -> Res<Option<ObjectId>> {
        let world = self.outside();
        if let Some(&object) = world.inputs.get(&number) {
            return Ok(Some(object));
        }
        let mut objects = world.witness.into_iter().flat_map(|witness| &witness.objects);
        let Some(given) = objects.find(|given| FIRST_GIVEN + given.number == number) else { return Ok(None) };
        let Range { start, end } = given.addresses;
        if start > end || end >= STACK_START {
            return unsupported("an object among the interpreter's own");
        }
        let object = self.memory.allocate_at(Origin::Input(number), start, end - start, 1)?;
        self.memory[object].is_constant = given.is_constant;
        self.outside().inputs.insert(number, object);
        Ok(Some(object))
    }

    /// The first contents of an object that the witness describes.
    pub fn given_contents(&self, origin: Origin, size: u64) -> Option<Vec<Byte>> {
        let world = self.world.as_ref().filter(|world| world.epoch == 0)?;
        let given = world.witness?.objects.iter().find(|given| match origin {
            Origin::Input(number) => FIRST_GIVEN + given.number == number,
            Origin::Global(id) => !given.is_constant && given.name == Some(self.global_name(id)),
            _ => false,
        })?;
        let mut bytes = vec![Byte::known(0); size as usize];
        for &(address, bits) in &given.bytes {
            if let Some(byte) = bytes.get_mut(address.wrapping_sub(given.addresses.start) as usize) {
                *byte = bits.map_or(Byte::POISON, Byte::known);
            }
        }
        Some(bytes)
    }
}
