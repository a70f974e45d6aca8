//! A model as a counterexample to read, and as an input for the interpreter.

use inbounds_interp::{Counterexample, Given, GivenObject, Witness};
use inbounds_ir::{Float, FloatKind, Type, Value};
use inbounds_text::Printer;

use crate::encode::{CallEvent, Run, Version, lane_types};
use crate::refinement::{CALL_IS_MISSING, CALLS_DIFFER, MEMORY_DIFFERS, Problem};
use crate::smt::{Model, Term};
use crate::world::{Lane, OUTSIDE_BYTE_BITS, Snapshot, local_index};

const SHOWN_BYTES: usize = 16;

pub struct Explanation<'a> {
    pub problem: &'a mut Problem,
    pub model: &'a Model,
    pub old: Version<'a>,
}

impl Explanation<'_> {
    fn number(&self, term: Term) -> u64 {
        self.model.value(term).low_word()
    }

    fn object(&self, object: Term) -> String {
        let (world, object) = (&self.problem.world, self.model.values(&[object])[0]);
        match world.variable(object) {
            Some(variable) => variable.name.clone(),
            None if local_index(object).is_some() => "a local object".into(),
            None if object.is_false() => "no object".into(),
            None => format!("object {}", self.number(object)),
        }
    }

    fn scalar(&self, lane: Lane, ty: Type) -> String {
        let bits = self.model.value(lane.bits);
        let is_undef = |it: &&crate::world::Choice| it.term.has_undef();
        let text = match ty.float_kind().map(|kind| Float::from_bits(kind, bits.to_u128().unwrap_or(0))) {
            _ if self.model.holds(lane.poison) => return "poison".into(),
            Some(float) if float.is_nan() => format!("NaN ({:#x})", float.to_bits()),
            Some(float) if float.kind() == FloatKind::Single => format!("{:?}", float.to_f64() as f32),
            Some(float) => format!("{:?}", float.to_f64()),
            None if ty.is_ptr() && bits.is_zero() => "null".into(),
            None if ty.is_ptr() => format!("{:#x} in {}", bits.low_word(), self.object(lane.object)),
            None if bits.width() == 1 => bits.is_one().to_string(),
            None => bits.to_signed_string(),
        };
        let undefs = self.problem.world.choices.within(&[lane.bits]).into_iter().filter(is_undef);
        let with =
            |value| self.model.apply(&[lane.bits], &undefs.clone().map(|it| (it.term, it.term.like(value))).collect());
        if [1, -1].into_iter().any(|value| with(value) != with(0)) {
            "a value that depends on undef".into()
        } else {
            text
        }
    }

    fn list(&self, lanes: &[Lane], types: &[Type]) -> String {
        lanes.iter().zip(types).map(|(&lane, &ty)| self.scalar(lane, ty)).collect::<Vec<_>>().join(", ")
    }

    fn value(&self, lanes: &[Lane], types: &[Type]) -> String {
        if lanes.len() == 1 { self.list(lanes, types) } else { format!("[{}]", self.list(lanes, types)) }
    }

    fn call(&self, call: &CallEvent) -> String {
        format!(
            "{}({})",
            if call.name.is_empty() { "a pointer" } else { &call.name },
            self.list(&call.args, &call.types)
        )
    }

    fn made<'c>(&self, calls: &'c [CallEvent]) -> Vec<&'c CallEvent> {
        calls.iter().filter(|call| self.model.holds(call.is_made)).collect()
    }

    fn outcome(&self, run: &Run, shows_calls: bool) -> String {
        let m = self.old.m;
        let types = lane_types(m, m.signature(m.global(self.old.f.id()).value_type).result).unwrap_or_default();
        let end = match run.exit.as_ref().filter(|exit| self.model.holds(exit.is_reached)) {
            _ if self.model.holds(run.is_undefined) => return "undefined behavior".into(),
            _ if self.model.holds(run.is_cut_off) => "goes on looping".into(),
            None => "never returns".into(),
            Some(exit) if self.model.holds(exit.unwinds) => "unwinds".into(),
            Some(_) if types.is_empty() => "returns".into(),
            Some(exit) => format!("returns {}", self.value(&exit.result, &types)),
        };
        let calls = self.made(&run.calls).into_iter().chain(self.made(&run.readers)).filter(|_| shows_calls);
        calls.map(|call| format!("calls {}, ", self.call(call))).chain([end]).collect()
    }

    fn left_in_memory(&mut self, snapshot: &Snapshot) -> String {
        let (_, byte) = self.problem.world.view(snapshot, self.problem.place);
        match () {
            () if self.model.holds(byte.is_uninitialized) => "leaves ??".into(),
            () if self.model.holds(byte.lane.poison) => "leaves !!".into(),
            () if self.number(byte.lane.object) != 0 => {
                format!("leaves {:02x}, part of a pointer", self.number(byte.lane.bits))
            }
            () => format!("leaves {:02x}", self.number(byte.lane.bits)),
        }
    }

    /// The objects outside the function that have bounds, each once.
    fn objects(&self) -> Vec<Term> {
        let mut objects = self.model.values(&self.problem.world.bounded);
        objects.sort_by_key(|object| object.as_u64());
        objects.dedup();
        objects
    }

    /// The bytes that the model gives an object at first, by their addresses. `None` is poison.
    fn bytes(&self, object: Term) -> Vec<(u64, Option<u8>)> {
        let points = self.model.points("memory", OUTSIDE_BYTE_BITS).iter().filter(|(point, _)| point[0] == object);
        let byte = |packed: u64| (packed >> 8 & 1 == 0).then_some(packed as u8);
        let mut bytes: Vec<_> =
            points.map(|(point, packed)| (self.number(point[1]), byte(self.number(*packed)))).collect();
        bytes.sort_by_key(|byte| byte.0);
        bytes.dedup_by_key(|byte| byte.0);
        bytes
    }

    fn inputs(&self) -> Vec<String> {
        let Version { m, f } = self.old;
        let mut printer = Printer::new(m, Some(f));
        let mut lines = Vec::new();
        for (index, scalars) in self.problem.arguments.iter().enumerate() {
            let show = |it: &crate::encode::Argument| {
                if self.model.holds(it.is_undef) { "undef".into() } else { self.scalar(it.lane, it.ty) }
            };
            let shown = scalars.iter().map(show).collect::<Vec<_>>().join(", ");
            let ty = f.type_of(m, Value::arg(index));
            let shown = if ty.is_vector() || ty.is_aggregate() { format!("[{shown}]") } else { shown };
            lines.push(format!("{} {} = {shown}", printer.ty(ty), printer.value(Value::arg(index))));
        }
        let world = &self.problem.world;
        for object in self.objects().into_iter().filter(|object| !object.is_false()) {
            let (start, end) = world.extent(object);
            let (start, end) = (self.number(start), self.number(end));
            let is_constant = self.model.holds(world.is_constant(object));
            if is_constant && world.variable(object).is_some() {
                continue;
            }
            let mut line = format!("{} is {} bytes at {start:#x}", self.object(object), end.wrapping_sub(start));
            line += if is_constant { ", constant" } else { "" };
            line += if self.model.holds(world.is_allocated(object)) { "" } else { ", freed" };
            line += if self.model.holds(world.is_freed(object, 0) & !world.is_global(object)) {
                ", freed by a call"
            } else {
                ""
            };
            let mut next = None;
            for (address, byte) in
                self.bytes(object).into_iter().filter(|byte| (start..end).contains(&byte.0)).take(SHOWN_BYTES)
            {
                if next != Some(address) {
                    line += &format!(", at {address:#x}:");
                }
                line += &byte.map_or(" !!".into(), |byte| format!(" {byte:02x}"));
                next = Some(address + 1);
            }
            lines.push(line);
        }
        let old = &self.problem.old;
        for call in
            self.made(&old.calls).into_iter().chain(self.made(&old.readers)).filter(|call| !call.result.is_empty())
        {
            let types = lane_types(m, call.result_type).unwrap_or_default();
            lines.push(format!("{} returns {}", self.call(call), self.value(&call.result, &types)));
        }
        lines
    }

    pub fn counterexample(&mut self) -> Counterexample {
        let failure = self.problem.failures.iter().find(|it| it.is_certain && self.model.holds(it.condition));
        let mut reason = failure.map_or("the functions differ", |failure| failure.reason).to_owned();
        let shows_calls = [CALLS_DIFFER, CALL_IS_MISSING].contains(&&*reason) || reason.contains("call");
        let (mut before, mut after) =
            (self.outcome(&self.problem.old, shows_calls), self.outcome(&self.problem.new, shows_calls));
        if reason.starts_with(MEMORY_DIFFERS) {
            if let (Some(old), Some(new), true) =
                (&self.problem.old.exit, &self.problem.new.exit, reason == MEMORY_DIFFERS)
            {
                let (old, new) = (old.snapshot.clone(), new.snapshot.clone());
                (before, after) = (self.left_in_memory(&old), self.left_in_memory(&new));
            }
            let (object, address) = self.problem.place;
            reason += &format!(", at {:#x} in {}", self.number(address), self.object(object));
        }
        Counterexample { reason, inputs: self.inputs(), before, after }
    }

    fn given(&self, lane: Lane, ty: Type) -> Given {
        let (bits, object) = (self.model.value(lane.bits), self.model.values(&[lane.object])[0]);
        match self.problem.world.variable(object) {
            _ if self.model.holds(lane.poison) => Given::Poison,
            Some(_) if ty.is_ptr() => Given::Unknown,
            _ if ty.is_ptr() && !bits.is_zero() => {
                Given::Pointer { object: self.number(object) as u32, address: bits.low_word() }
            }
            _ => Given::Bits(bits),
        }
    }

    pub fn witness(&self) -> Witness {
        let world = &self.problem.world;
        let argument = |it: &crate::encode::Argument| {
            if self.model.holds(it.is_undef) { Given::Unknown } else { self.given(it.lane, it.ty) }
        };
        let object = |object: Term| {
            let (start, end) = world.extent(object);
            GivenObject {
                number: self.number(object) as u32,
                name: world.variable(object).map(|variable| variable.name.clone()),
                addresses: self.number(start)..self.number(end),
                is_constant: self.model.holds(world.is_constant(object)),
                bytes: self.bytes(object),
            }
        };
        let result = |call: &CallEvent| {
            let types = lane_types(self.old.m, call.result_type).unwrap_or_default();
            call.result.iter().zip(types).map(|(&lane, ty)| self.given(lane, ty)).collect()
        };
        Witness {
            arguments: self.problem.arguments.iter().flatten().map(argument).collect(),
            objects: self.objects().into_iter().filter(|object| !object.is_false()).map(object).collect(),
            results: self.made(&self.problem.old.calls).into_iter().map(result).collect(),
        }
    }
}
