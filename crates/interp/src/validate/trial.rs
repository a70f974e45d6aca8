//! One run of both versions of a function.

use inbounds_ir::{AttrKind, Function, GlobalId, Module, Opcode, Type, Value};
use inbounds_text::Printer;

use super::inputs::{Plan, input_address};
use super::observe::{Cell, show_cells};
use super::report::Counterexample;
use super::task::{Pair, is_same_type};
use super::witness::FIRST_GIVEN;
use super::world::World;
use crate::eval::{Evaluator, Mode};
use crate::library::can_read_errno;
use crate::machine::{Limits, Machine};
use crate::memory::{Object, Origin};
use crate::object_id::ObjectId;
use crate::program::Failure;
use crate::stop::{Res, Stop};
use crate::value::Val;

const MEMORY: u64 = 4 << 20;
const CALL_DEPTH: usize = 200;

pub enum Finding {
    Refines {
        is_exact: bool,
    },
    /// Anything refines undefined behaviour.
    SourceUndefined,
    Inconclusive(String),
    Wrong(Counterexample),
}

pub struct Trial {
    pub finding: Finding,
    pub steps: u64,
    /// Whether the arguments were the only input.
    pub is_closed: bool,
}

/// One version of the function, after its run.
struct Side<'m> {
    machine: Machine<'m>,
    args: Vec<Val>,
    outcome: Res<Val>,
    result_type: Type,
}

/// The reason, and what the old and the new function did.
type Difference = (String, String, String);

fn obstacle(stop: &Stop) -> Option<String> {
    match stop {
        Stop::Unsupported(what) => Some(format!("not supported: {what}")),
        Stop::Limit(what) => Some(format!("limit reached: {what}")),
        Stop::Uncertain => Some("what it does depends on values that are not determined".into()),
        _ => None,
    }
}

impl Side<'_> {
    fn stop(&self) -> Option<&Stop> {
        self.outcome.as_ref().err().map(|stop| &**stop)
    }

    fn describe(&mut self) -> String {
        match self.outcome.as_ref().map_err(|stop| &**stop) {
            Ok(_) if self.result_type.is_void() => "returns".into(),
            Ok(value) => match self.machine.show(value, self.result_type, 0) {
                Ok(shown) => format!("returns {shown}"),
                Err(_) => "returns".into(),
            },
            Err(Stop::Exit(status)) => format!("exits with {status}"),
            Err(Stop::Unwound) => "unwinds".into(),
            Err(Stop::Diverged(call)) => format!("calls {call}"),
            Err(stop) => Failure::new(stop, &self.machine).to_string().replace('\n', "\n  "),
        }
    }
}

impl<'m> Pair<'m> {
    pub fn run(&self, plan: &'m Plan, run: u32, steps: u64) -> Trial {
        let (mut source, overlap) = self.execute(plan, run, steps, None);
        let mut spent = steps - source.machine.steps_left;
        let mut is_closed = !source.machine.outside().was_consulted;
        let finding = match source.stop() {
            Some(Stop::Undefined(_)) => Finding::SourceUndefined,
            Some(stop) if let Some(why) = obstacle(stop) => {
                self.judge_first_calls(plan, run, steps, &mut source, overlap).unwrap_or(Finding::Inconclusive(why))
            }
            _ => {
                let (mut target, _) = self.execute(plan, run, steps * 4, Some(source.machine.outside()));
                is_closed &= !target.machine.outside().was_consulted && !target.machine.eval.has_chosen();
                spent = spent.max((steps * 4 - target.machine.steps_left) / 4);
                self.judge(&mut source, &mut target, overlap)
            }
        };
        Trial { finding, steps: spent.max(1), is_closed }
    }

    /// Runs the old function, or else the new one against the `record` of the old. Also says if arguments overlap.
    fn execute(&self, plan: &'m Plan, run: u32, steps: u64, record: Option<&mut World>) -> (Side<'m>, bool) {
        let mut world = World::new(self.before, plan.seed(run), &plan.pool);
        world.witness = plan.witness;
        let (module, function, mode) = match record {
            None => (self.before, self.old, Mode::Source),
            Some(record) => {
                world.events = std::mem::take(&mut record.events);
                world.silent_callees = std::mem::take(&mut record.silent_callees);
                (self.after, self.new, Mode::Target)
            }
        };
        let limits = Limits { steps, memory: MEMORY, call_depth: CALL_DEPTH };
        let mut machine = Machine::new(module, mode, plan.seed(run), limits);
        machine.world = Some(world);
        machine.eval.may_flush = plan.may_flush;
        let (args, overlap, outcome) = match plan.arguments(&Evaluator::new(self.before, mode, 0), &mut machine, run) {
            Ok(args) => {
                let outcome = machine.call_function(function, &args.values);
                (args.values, args.overlap, outcome)
            }
            Err(stop) => (Vec::new(), false, Err(stop)),
        };
        let result_type = module.signature(module.global(function.id()).value_type).result;
        (Side { machine, args, outcome, result_type }, overlap)
    }

    /// A run that came to no end has still made its calls. Whatever follows cannot undo one that need not return.
    fn judge_first_calls(
        &self,
        plan: &'m Plan,
        run: u32,
        steps: u64,
        source: &mut Side,
        overlap: bool,
    ) -> Option<Finding> {
        source.machine.outside().events.first()?;
        let (mut target, _) = self.execute(plan, run, steps, Some(source.machine.outside()));
        let has_diverged = matches!(target.stop(), Some(Stop::Diverged(_)));
        let World { events, events_done, .. } = target.machine.outside();
        let is_final = events.get(*events_done).is_some_and(|event| !event.will_return);
        (has_diverged && is_final).then(|| self.judge(source, &mut target, overlap))
    }

    fn judge(&self, source: &mut Side, target: &mut Side, overlap: bool) -> Finding {
        if let Some(why) = target.stop().and_then(obstacle) {
            return Finding::Inconclusive(why);
        }
        // Looking at the results is not part of either run.
        (source.machine.steps_left, target.machine.steps_left) = (u64::MAX, u64::MAX);
        let (reason, before, after) = match self.difference(source, target) {
            Ok(Some(difference)) => difference,
            Ok(None) => {
                let world = target.machine.outside();
                let is_exact = !source.machine.outside().judge.was_lenient
                    && !world.judge.was_lenient
                    && !world.has_unchecked_promise();
                return Finding::Refines { is_exact };
            }
            Err(stop) => return Finding::Inconclusive(obstacle(&stop).unwrap_or_default()),
        };
        let has_written = source.machine.memory.live().any(|(_, object)| object.is_written);
        let World { events, events_done, .. } = target.machine.outside();
        if events.get(*events_done).is_some_and(|event| event.may_be_dropped) {
            return Finding::Inconclusive("a call that only writes memory may have been dropped".into());
        }
        let world = source.machine.outside();
        if world.may_be_undefined
            || world.assumes_no_overlap && overlap
            || world.assumes_no_change && (world.has_overwritten || has_written && overlap)
        {
            return Finding::Inconclusive("it makes promises about memory that are not checked".into());
        }
        Finding::Wrong(Counterexample { reason, inputs: self.inputs(source, target), before, after })
    }

    fn inputs(&self, source: &mut Side, target: &mut Side) -> Vec<String> {
        let mut printer = Printer::new(self.before, Some(self.old));
        let mut lines = Vec::new();
        for (index, arg) in source.args.iter().enumerate() {
            let ty = self.old.type_of(self.before, Value::arg(index));
            if let Ok(shown) = source.machine.show(arg, ty, 0) {
                lines.push(format!("{} {} = {shown}", printer.ty(ty), printer.value(Value::arg(index))));
            }
        }
        let world = target.machine.outside();
        for event in world.events.iter().take(world.events_done.min(16)) {
            lines.extend(event.result.as_ref().map(|result| format!("{} returns {result}", event.describe())));
        }
        for (object, offset, bytes) in std::mem::take(&mut source.machine.outside().loads) {
            let cells: Vec<Cell> = bytes.into_iter().map(Cell::Byte).collect();
            lines.push(format!(
                "a load at {} finds {}",
                source.machine.describe_address(object, offset),
                show_cells(&cells)
            ));
        }
        lines
    }

    fn difference(&self, source: &mut Side, target: &mut Side) -> Res<Option<Difference>> {
        let world = target.machine.outside();
        let missed = world.events.get(world.events_done).map(|event| format!("calls {}", event.describe()));
        let reason = match (source.stop(), target.stop()) {
            (_, Some(Stop::Undefined(_))) => "the new function has undefined behavior".to_owned(),
            (_, Some(Stop::Diverged(_))) => "the external calls differ".to_owned(),
            _ if missed.is_some() => "an external call is missing".to_owned(),
            (Some(Stop::Abort(_)), Some(Stop::Abort(_))) => return Ok(output_difference(source, target)),
            (Some(Stop::Exit(old)), Some(Stop::Exit(new))) if old == new => {
                return Ok(output_difference(source, target));
            }
            (Some(Stop::Unwound), Some(Stop::Unwound)) => return self.effect_difference(source, target, false),
            (None, None) => match result_difference(source, target)? {
                Some(difference) => format!("the result {difference}"),
                None => return self.effect_difference(source, target, true),
            },
            _ => "the functions end differently".to_owned(),
        };
        let is_about_calls = !matches!(target.stop(), Some(Stop::Undefined(_)));
        let before = missed.filter(|_| is_about_calls).unwrap_or_else(|| source.describe());
        Ok(Some((reason, before, target.describe())))
    }

    fn effect_difference(&self, source: &mut Side, target: &mut Side, has_returned: bool) -> Res<Option<Difference>> {
        let mut written: Vec<(ObjectId, ObjectId)> = Vec::new();
        for object in self.written_objects(source, has_returned) {
            written.extend(counterpart(&source.machine, object, &mut target.machine)?.map(|other| (object, other)));
        }
        for object in self.written_objects(target, has_returned) {
            let other = counterpart(&target.machine, object, &mut source.machine)?;
            written.extend(other.map(|other| (other, object)).filter(|pair| !source.machine.memory[pair.0].is_written));
        }
        for (old_object, new_object) in written {
            let old = source.machine.cells(old_object, 0, u64::MAX)?;
            let new = target.machine.cells(new_object, 0, u64::MAX)?;
            if let Some(at) = target.machine.outside().judge.first_difference(&old, &new)
                && !matches!(target.machine.memory[new_object].origin, Origin::Global(id) if is_never_read(self.after, id))
            {
                let place = source.machine.describe_address(old_object, at as u64);
                let (old, new) = (show_cells(&old[at..]), show_cells(&new[at..]));
                return Ok(Some((
                    format!("memory differs at {place}"),
                    format!("leaves {old}"),
                    format!("leaves {new}"),
                )));
            }
        }
        Ok(output_difference(source, target))
    }

    /// The objects that a side has written and that the caller may look at.
    fn written_objects(&self, side: &Side, has_returned: bool) -> Vec<ObjectId> {
        let attrs = self.before.function_info(self.old.id()).attrs;
        let is_dead = |object| {
            side.args.iter().enumerate().any(|(index, arg)| {
                let has = |kind| self.before.param_attrs(attrs, index).has(kind);
                let ends = has(AttrKind::ByVal) || has(AttrKind::InAlloca) || has(AttrKind::DeadOnReturn);
                arg.scalar().is_some_and(|pointer| pointer.object == object)
                    && (ends || !has_returned && has(AttrKind::DeadOnUnwind))
            })
        };
        let is_visible = |object: &Object| object.origin != Origin::Errno || can_read_errno(self.before);
        let written = side.machine.memory.live().filter(|(_, object)| object.is_written && is_visible(object));
        written.map(|(id, _)| id).filter(|&id| !is_dead(id)).collect()
    }
}

/// Whether a variable is internal and only stored to, so that an optimizer may have dropped some of the stores.
fn is_never_read(module: &Module, id: GlobalId) -> bool {
    let mentions = |value: Value| {
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            if value.as_global() == Some(id) {
                return true;
            }
            module.for_each_part(value, |part| pending.push(part));
        }
        false
    };
    let may_read = |body: &Function| {
        body.all_insts().any(|inst| {
            let operands = body.operands(inst);
            let kept = if body.opcode(inst) == Opcode::Store { &operands[..1] } else { operands };
            kept.iter().any(|&value| value.is_constant() && mentions(value))
        })
    };
    module.global(id).linkage.is_local()
        && !module.globals().iter().any(|&other| module.global(other).operands().any(mentions))
        && !module.definitions().filter_map(|id| module.body(id)).any(may_read)
}

/// The same input or variable in the other machine.
fn counterpart(machine: &Machine, object: ObjectId, other: &mut Machine) -> Res<Option<ObjectId>> {
    match machine.memory[object].origin {
        Origin::Input(number) if number >= FIRST_GIVEN => other.given_object(number),
        Origin::Input(number) => other.input_at(input_address(number)),
        Origin::Errno => other.errno_object().map(Some),
        Origin::Global(id) => {
            let ty = machine.module.global(id).value_type;
            let Some(id) = other.module.lookup(other.module.sym(machine.module.name(id))) else { return Ok(None) };
            let found = other.global_object(id)?;
            let is_alike = !other.memory[found].is_constant
                && is_same_type(machine.module, ty, other.module, other.module.global(id).value_type);
            Ok(is_alike.then_some(found))
        }
        _ => Ok(None),
    }
}

fn result_difference(source: &mut Side, target: &mut Side) -> Res<Option<String>> {
    let (Ok(old), Ok(new)) = (&source.outcome, &target.outcome) else { return Ok(None) };
    let is_on_heap = |pointer: &crate::value::Scalar| {
        source.machine.memory.get(pointer.object).is_some_and(|object| object.origin == Origin::Heap)
    };
    let with_contents = old.scalar().is_some_and(is_on_heap);
    let shown_bytes = if with_contents { u64::MAX } else { 0 };
    let old = source.machine.show(old, source.result_type, shown_bytes)?;
    let new = target.machine.show(new, target.result_type, shown_bytes)?;
    Ok(target.machine.outside().judge.difference(&old, &new))
}

fn output_difference(source: &mut Side, target: &mut Side) -> Option<Difference> {
    let (old, new) = (&source.machine.outside().output, &target.machine.outside().output);
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count().saturating_sub(20);
    let excerpt = |text: &[u8]| format!("prints \"{}\"", text[start..text.len().min(start + 80)].escape_ascii());
    (old != new).then(|| ("the output differs".to_owned(), excerpt(old), excerpt(new)))
}

impl Machine<'_> {
    pub fn describe_address(&self, object: ObjectId, offset: u64) -> String {
        match self.memory[object].origin {
            Origin::Global(id) => format!("{}+{offset}", self.global_name(id)),
            Origin::Errno => "errno".to_owned(),
            _ => format!("{:#x}", self.memory[object].base + offset),
        }
    }
}
