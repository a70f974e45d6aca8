//! What lies outside the module: the caller's memory, and external functions.
//!
//! The old function's external calls are recorded. The new function must repeat them, and gets the same answers.

use std::hash::{Hash, Hasher};

use fastrand::Rng;
use inbounds_ir::{Access, AttrKind, GlobalId, Int, MemoryEffects, MemoryKind, Module, Opcode, Type};
use rustc_hash::{FxHashMap, FxHasher};

use super::inputs::{INPUT_OFFSET, INPUT_STRIDE, Pool, input_address, shared_variable};
use super::observe::{Cell, Judge, SHOWN_BYTES, Shown};
use super::witness::Witness;
use crate::eval::{Evaluator, Mode};
use crate::machine::{Machine, Reply, Site, offset_in};
use crate::memory::{Byte, Origin, STACK_START};
use crate::object_id::ObjectId;
use crate::stop::{Res, Stop};
use crate::value::{Doubt, Scalar, Val};

const INPUT_SIZE: u64 = 512;

/// The inputs below this number are for arguments.
const FIRST_INDIRECT: u32 = 4096;

/// The bytes that an external function overwrites behind a pointer argument.
const OVERWRITTEN: u64 = 16;

fn any_input(rng: &mut Rng) -> u64 {
    input_address(rng.u32(FIRST_INDIRECT..(STACK_START / INPUT_STRIDE) as u32)) + INPUT_OFFSET
}

pub struct Event {
    pub callee: Vec<u8>,
    /// The arguments, and last the pointer of an indirect call.
    pub args: Vec<Shown>,
    /// The variables that were written before the call, and that it can read.
    variables: Vec<(Vec<u8>, Vec<Cell>)>,
    /// For each argument, how many bytes the call overwrites.
    overwrites: Vec<u64>,
    overwrites_variables: bool,
    throws: bool,
    /// Whether it calls `longjmp`.
    jumps: bool,
    returns: bool,
    pub will_return: bool,
    /// Whether an optimizer may drop the call when what it writes is dead, or is written again.
    pub may_be_dropped: bool,
    pub result: Option<Shown>,
}

impl Event {
    pub fn name(&self) -> String {
        if self.callee.is_empty() { "a pointer".into() } else { format!("@{}", String::from_utf8_lossy(&self.callee)) }
    }

    pub fn describe(&self) -> String {
        let args: Vec<String> = self.args[..self.args.len() - 1].iter().map(Shown::to_string).collect();
        format!("{}({})", self.name(), args.join(", "))
    }
}

pub struct World<'m> {
    /// The old module.
    pub before: &'m Module,
    seed: u64,
    pool: &'m Pool,
    pub witness: Option<&'m Witness>,
    pub inputs: FxHashMap<u32, ObjectId>,
    /// How often external functions have overwritten the variables.
    pub epoch: u64,
    /// The old function's calls.
    pub events: Vec<Event>,
    pub events_done: usize,
    /// The functions that the old function called and that count as having no effect.
    pub silent_callees: Vec<Vec<u8>>,
    pub output: Vec<u8>,
    pub judge: Judge,
    /// The first loads of memory that the function has not written, to show in a counterexample.
    pub loads: Vec<(ObjectId, u64, Vec<Byte>)>,
    /// Whether anything but the arguments has influenced the run.
    pub was_consulted: bool,
    pub has_overwritten: bool,
    /// The code made a promise that is not checked, and that overlapping arguments may have broken.
    pub assumes_no_overlap: bool,
    /// Likewise for one that a write may have broken.
    pub assumes_no_change: bool,
    /// An optimizer may count the run as undefined, whatever its arguments.
    pub may_be_undefined: bool,
    /// A function was entered whose parameters promise something that is not checked.
    pub has_unchecked_attribute: bool,
}

impl<'m> World<'m> {
    pub fn new(before: &'m Module, seed: u64, pool: &'m Pool) -> Self {
        World {
            before,
            seed,
            pool,
            witness: None,
            inputs: FxHashMap::default(),
            epoch: 0,
            events: Vec::new(),
            events_done: 0,
            silent_callees: Vec::new(),
            output: Vec::new(),
            judge: Judge::default(),
            loads: Vec::new(),
            was_consulted: false,
            has_overwritten: false,
            assumes_no_overlap: false,
            assumes_no_change: false,
            may_be_undefined: false,
            has_unchecked_attribute: false,
        }
    }

    pub fn has_unchecked_promise(&self) -> bool {
        self.assumes_no_overlap || self.assumes_no_change || self.may_be_undefined || self.has_unchecked_attribute
    }

    fn rng(&self, key: impl Hash) -> Rng {
        let mut hasher = FxHasher::default();
        (self.seed, key).hash(&mut hasher);
        Rng::with_seed(hasher.finish())
    }

    /// Memory that holds a mixture of numbers and of pointers to further inputs.
    fn contents(&self, key: impl Hash, size: u64, machine: &Machine) -> Vec<Byte> {
        let (mut rng, layout) = (self.rng(key), &machine.module.layout);
        let (word, pointer_share) = (layout.pointer_bits(0).clamp(8, 64), [1, 4, 7, 2][(self.seed % 4) as usize]);
        let mut bytes = Vec::with_capacity(size as usize + 8);
        while (bytes.len() as u64) < size {
            let value = match rng.u8(..8) {
                share if share < pointer_share => any_input(&mut rng),
                _ if rng.bool() => self.pool.int(&mut rng, 64).low_word(),
                _ => self.pool.int(&mut rng, 32).low_word() | self.pool.int(&mut rng, 32).low_word() << 32,
            };
            let start = bytes.len();
            bytes.extend(value.to_le_bytes()[..word as usize / 8].iter().map(|&bits| Byte::known(bits)));
            if layout.big_endian {
                bytes[start..].reverse();
            }
        }
        bytes.truncate(size as usize);
        bytes
    }
}

impl<'m> Machine<'m> {
    pub fn outside(&mut self) -> &mut World<'m> {
        self.world.as_mut().expect("only the validator calls this")
    }

    pub fn input_at(&mut self, address: u64) -> Res<Option<ObjectId>> {
        if self.outside().witness.is_some() {
            return Ok(None);
        }
        let number = (address / INPUT_STRIDE) as u32;
        if !(INPUT_STRIDE..STACK_START).contains(&address) || address % INPUT_STRIDE > INPUT_SIZE {
            return Ok(None);
        }
        if let Some(&object) = self.outside().inputs.get(&number) {
            return Ok(Some(object));
        }
        let object = self.memory.allocate_at(Origin::Input(number), input_address(number), INPUT_SIZE, INPUT_STRIDE)?;
        self.outside().inputs.insert(number, object);
        Ok(Some(object))
    }

    pub fn note_load(&mut self, id: ObjectId, offset: usize, size: u64) {
        let object = &self.memory[id];
        if let Some(world) = &mut self.world
            && world.loads.len() < 8
            && matches!(object.origin, Origin::Input(_) | Origin::Global(_))
            && !object.is_constant
            && !object.is_written
        {
            world.loads.push((id, offset as u64, object.bytes[offset..][..size.min(8) as usize].to_vec()));
        }
    }

    fn is_shared_variable(&self, id: GlobalId) -> bool {
        let global = self.module.global(id);
        global.as_variable().is_some_and(|variable| !variable.is_constant) && !global.linkage.is_local()
    }

    /// The first contents of an object, unless they are those of its initializer.
    pub fn outside_contents(&mut self, origin: Origin, size: u64) -> Option<Vec<Byte>> {
        if let Some(bytes) = self.given_contents(origin, size) {
            self.outside().was_consulted = true;
            return Some(bytes);
        }
        let world = self.world.as_ref()?;
        let (bytes, may_vary) = match origin {
            Origin::Input(number) => (Some(world.contents(number, size, self)), true),
            Origin::Global(id) => {
                let is_shared = self.is_shared_variable(id);
                let initializer = self.module.global(id).as_variable().and_then(|variable| variable.initializer);
                // The linker or the loader may put other contents there, even in a constant.
                let is_replaceable = self.module.definitive_initializer(id).is_none();
                let is_open = initializer.is_none()
                    || is_shared && world.epoch > 0
                    || (is_shared || is_replaceable) && world.seed & 4 != 0;
                let key = (self.module.name(id), if is_shared { world.epoch } else { 0 });
                let is_constant = self.module.global(id).as_variable().is_some_and(|variable| variable.is_constant);
                (is_open.then(|| world.contents(key, size, self)), is_replaceable || !is_constant)
            }
            _ => (None, false),
        };
        self.outside().was_consulted |= may_vary;
        bytes
    }

    /// A call of the function `name`, or through `pointer` if the name is empty.
    pub fn call_outside(&mut self, site: &Site, name: &[u8], pointer: &Val) -> Res<Reply> {
        self.outside().was_consulted = true;
        self.spend(16)?;
        self.note_promises_about_outside();
        if site.call.has(AttrKind::ReturnsTwice) {
            return crate::stop::unsupported("a function that returns twice");
        }
        if site.call.has(AttrKind::AllocKind) {
            return crate::stop::unsupported("an allocator that is not the library's");
        }
        self.hand_over_pointers(site)?;
        let is_source = self.eval.mode == Mode::Source;
        if (!site.call.memory().writes() || site.call.has(AttrKind::Speculatable)) && !site.call.has(AttrKind::NoReturn)
        {
            let world = self.outside();
            if !is_source && world.events.iter().any(|event| event.callee == name) {
                return Stop::Uncertain.err();
            }
            if is_source && !world.silent_callees.iter().any(|callee| callee == name) {
                world.silent_callees.push(name.to_vec());
            }
            return self.silent_result(site, name).map(Reply::Return);
        }
        if !self.allowed_effects().writes() {
            return Stop::Uncertain.err();
        }
        let index = self.outside().events_done;
        let args = self.show_arguments(site, pointer)?;
        if is_source {
            let event = self.record(site, name, args)?;
            self.outside().events.push(event);
        } else {
            self.compare_with_record(name, args)?;
        }
        self.outside().events_done += 1;
        self.replay(site, index)
    }

    /// A function that writes nothing may be called more or less often, so its result follows from its arguments.
    fn silent_result(&mut self, site: &Site, name: &[u8]) -> Res<Val> {
        let mut numbers = Vec::new();
        for (index, arg) in site.args.iter().enumerate() {
            let is_opaque = |leaf: &Val| leaf.scalar().is_none_or(|scalar| !scalar.is_known());
            let ty = self.module.scalar_type(self.arg_type(site, index));
            if ty.is_aggregate() || arg.any_leaf(&is_opaque) {
                return self.eval.unknown(site.result, Doubt::Poison);
            }
            numbers.extend(
                arg.lanes().iter().filter_map(Val::scalar).filter(|_| !ty.is_ptr()).map(|it| it.bits.low_word()),
            );
        }
        let rng = self.outside().rng((name, numbers));
        self.made_up_result(site, rng)
    }

    fn made_up_result(&mut self, site: &Site, mut rng: Rng) -> Res<Val> {
        let is_returned = |&index: &usize| site.call.param_has(index, AttrKind::Returned);
        if let Some(index) = (0..site.args.len()).find(is_returned) {
            return self.eval.bit_cast(&site.args[index], self.arg_type(site, index), site.result);
        }
        let pool = self.outside().pool;
        Evaluator::new(self.module, self.eval.mode, 0).build(site.result, &mut |ty, width| {
            Ok(match () {
                () if !ty.is_ptr() => pool.number(&mut rng, ty, width).into(),
                () if rng.u8(..8) == 0 => Val::int(width, 0),
                () => self.as_pointer(Scalar::new(Int::new(width, any_input(&mut rng))))?.into(),
            })
        })
    }

    fn show_arguments(&mut self, site: &Site, pointer: &Val) -> Res<Vec<Shown>> {
        let mut shown = Vec::with_capacity(site.args.len() + 1);
        for (index, arg) in site.args.iter().enumerate() {
            let has = |kind| site.call.param_has(index, kind);
            let is_read = self.argument_access(site, index).contains(Access::READ) && !has(AttrKind::Initializes);
            let copied = site.call.param_attrs(index).iter().find_map(|set| set.ty(AttrKind::ByVal));
            shown.push(match copied {
                Some(ty) => self.show_copy(arg, self.size_of(ty)?)?,
                None if is_read && !has(AttrKind::SRet) => self.show(arg, self.arg_type(site, index), SHOWN_BYTES)?,
                None => self.show(arg, self.arg_type(site, index), 0)?,
            });
        }
        shown.push(self.show(pointer, Type::PTR, 0)?);
        Ok(shown)
    }

    fn record(&mut self, site: &Site, name: &[u8], args: Vec<Shown>) -> Res<Event> {
        let world = self.outside();
        let (mut rng, is_active) =
            (world.rng(("effects", world.events_done)), world.seed & 8 != 0 && world.witness.is_none());
        let (effects, allowed) = (site.call.memory(), self.allowed_effects());
        let mut overwrites = Vec::new();
        for (index, arg) in site.args.iter().enumerate() {
            let may_write = self.argument_access(site, index) & allowed.get(MemoryKind::Argument);
            let room = arg.scalar().filter(|_| is_active && may_write.contains(Access::WRITE)).and_then(|pointer| {
                let object = self.memory.get(pointer.object).filter(|object| object.is_alive && !object.is_constant)?;
                let is_allowed = pointer.is_known() && self.allowed_through(pointer).contains(Access::WRITE);
                object.size.checked_sub(offset_in(object, pointer)).filter(|_| is_allowed)
            });
            overwrites.push(room.unwrap_or(0).min(OVERWRITTEN));
        }
        let mut variables = Vec::new();
        for (object, id) in self.live_variables() {
            if self.memory[object].is_written && effects.get(MemoryKind::Other).contains(Access::READ) {
                variables.push((self.module.name(id).to_vec(), self.cells(object, 0, u64::MAX)?));
            }
        }
        let may_throw = site.function.opcode(site.inst) == Opcode::Invoke && !site.call.has(AttrKind::NoUnwind);
        Ok(Event {
            callee: name.to_vec(),
            args,
            variables,
            overwrites,
            overwrites_variables: is_active && (effects & allowed).get(MemoryKind::Other).contains(Access::WRITE),
            throws: may_throw && rng.u8(..3) == 0,
            jumps: self.may_jump_from_outside()
                && effects & allowed == MemoryEffects::ANY
                && !site.call.has(AttrKind::WillReturn)
                && !self.must_return()
                && rng.u8(..3) == 0,
            returns: !site.call.has(AttrKind::NoReturn),
            will_return: site.call.has(AttrKind::WillReturn),
            may_be_dropped: !effects.reads()
                || site.call.function_attrs().iter().any(|set| !set.memory().writes())
                || !effects.with(MemoryKind::Argument, Access::empty()).writes()
                    && site.call.has(AttrKind::WillReturn)
                    && site.call.has(AttrKind::NoUnwind),
            result: None,
        })
    }

    fn live_variables(&self) -> Vec<(ObjectId, GlobalId)> {
        let variable = |(object, origin)| match origin {
            Origin::Global(id) if self.is_shared_variable(id) => Some((object, id)),
            _ => None,
        };
        self.memory.live().map(|(id, object)| (id, object.origin)).filter_map(variable).collect()
    }

    fn compare_with_record(&mut self, name: &[u8], args: Vec<Shown>) -> Res<()> {
        let world = self.outside();
        let made = Event {
            callee: name.to_vec(),
            args,
            variables: Vec::new(),
            overwrites: Vec::new(),
            overwrites_variables: false,
            throws: false,
            jumps: false,
            returns: true,
            will_return: false,
            may_be_dropped: false,
            result: None,
        };
        let index = world.events_done;
        let expected = world.events.get(index).filter(|old| old.callee == name && old.args.len() == made.args.len());
        if expected.is_none() && world.silent_callees.iter().any(|callee| callee == name) {
            return Stop::Uncertain.err();
        }
        let Some(expected) = expected else { return Stop::Diverged(made.describe()).err() };
        for (position, (old, new)) in expected.args.iter().zip(&made.args).enumerate() {
            if let Some(difference) = world.judge.difference(old, new) {
                return Stop::Diverged(format!("{}, where argument {} {difference}", made.describe(), position + 1))
                    .err();
            }
        }
        for (variable, old) in std::mem::take(&mut world.events[index].variables) {
            let Some(id) = shared_variable(self.module, &variable) else { continue };
            let object = self.global_object(id)?;
            let new = self.cells(object, 0, u64::MAX)?;
            if let Some(offset) = self.outside().judge.first_difference(&old, &new) {
                let place = self.global_name(id);
                return Stop::Diverged(format!("{}, while byte {offset} of {place} differs", made.describe())).err();
            }
        }
        Ok(())
    }

    /// Does what the external function does.
    fn replay(&mut self, site: &Site, index: usize) -> Res<Reply> {
        let event = &self.outside().events[index];
        let Event { overwrites_variables, throws, jumps, returns, .. } = *event;
        let overwrites = event.overwrites.clone();
        if overwrites_variables {
            let world = self.outside();
            (world.epoch, world.has_overwritten) = (world.epoch + 1, true);
            for (object, _) in self.live_variables() {
                self.memory.forget_bytes(object);
            }
        }
        for (position, &size) in overwrites.iter().enumerate().filter(|entry| *entry.1 > 0) {
            let Ok((object, at)) = self.reach(&site.args[position], size, 1, Access::WRITE) else {
                return Stop::Uncertain.err();
            };
            let bytes = self.world.as_ref().map(|world| world.contents((index, position), size, self));
            self.memory[object].bytes[at..][..size as usize].copy_from_slice(&bytes.unwrap_or_default());
            self.outside().has_overwritten = true;
        }
        if overwrites_variables && crate::library::can_read_errno(self.outside().before) {
            let object = self.errno_object()?;
            self.encode(object, 0, &Val::int(32, index as u64 + 1), Type::I32)?;
        }
        let mut rng = self.outside().rng(("result", index));
        if throws {
            let pointer = Scalar::new(Int::new(self.eval.width(Type::PTR)?, any_input(&mut rng)));
            return Ok(Reply::Throw(self.as_pointer(pointer)?.into()));
        }
        if jumps {
            return self.jump_from_outside()?.map_or_else(|| Stop::Uncertain.err(), |value| Ok(Reply::Return(value)));
        }
        if !returns {
            return Stop::Abort("a call does not return").err();
        }
        let result = match self.outside().witness.and_then(|witness| witness.results.get(index)) {
            Some(given) => {
                self.given_value(&Evaluator::new(self.module, self.eval.mode, 0), site.result, &mut given.iter())?
            }
            None => self.made_up_result(site, rng)?,
        };
        if !site.result.is_void() {
            self.outside().events[index].result = Some(self.show(&result, site.result, 0)?);
        }
        Ok(Reply::Return(result))
    }
}
