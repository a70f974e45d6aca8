//! The state of one execution, and its main loop.

mod access;
mod aliasing;
mod attributes;
mod call;
mod constants;
mod exceptions;
mod guards;
mod intrinsics;
mod jumps;
mod pointers;
mod step;
mod unwritten;
mod varargs;

use inbounds_ir::{Function, GlobalId, Inst, Module, Sym, Value};
use rustc_hash::FxHashMap;

use crate::eval::{Evaluator, Mode};
use crate::memory::Memory;
use crate::object_id::ObjectId;
use crate::stop::{Res, Stop, undefined};
use crate::validate::World;
use crate::value::Val;

pub use access::whole_pointer;
pub use aliasing::Shadow;
pub use call::{Reply, Site};
pub use pointers::offset_in;

/// Execution stops when it would go beyond any of these.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Instructions. Work on large blocks of memory counts as one step for every 16 bytes.
    pub steps: u64,
    /// Bytes of live objects. The host needs twelve for each, and more to check aliasing.
    pub memory: u64,
    pub call_depth: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { steps: 1_000_000_000, memory: 256 << 20, call_depth: 100_000 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Stream {
    Output,
    Error,
}

type Sink<'m> = &'m mut dyn FnMut(Stream, &[u8]);

pub struct Frame<'m> {
    pub function: &'m Function,
    /// The instruction that is being executed.
    pub inst: Inst,
    /// Counts up with each call.
    serial: u64,
    /// Where the results of the instructions start among the registers. The arguments lie below.
    base: usize,
    stack: StackMark,
    guards: usize,
    /// The variable arguments, laid out in memory.
    variadic: ObjectId,
}

#[derive(Clone, Copy)]
struct StackMark {
    objects: usize,
    top: u64,
}

pub struct Machine<'m> {
    pub module: &'m Module,
    pub eval: Evaluator<'m>,
    pub memory: Memory,
    pub frames: Vec<Frame<'m>>,
    pub steps_left: u64,
    /// What is outside the module, when validating.
    pub world: Option<World<'m>>,
    /// Where a program's output goes, when running.
    pub sink: Option<Sink<'m>>,
    /// The functions to call at exit, with their arguments.
    pub exit_handlers: Vec<(Val, Vec<Val>)>,
    pub errno: Option<ObjectId>,
    max_depth: usize,
    calls: u64,
    registers: Vec<Val>,
    stack: Vec<ObjectId>,
    constants: FxHashMap<Value, Val>,
    globals: FxHashMap<GlobalId, ObjectId>,
    labels: Vec<(GlobalId, Sym, ObjectId)>,
    promises: attributes::Promises,
    guards: guards::Guards,
    tags: aliasing::Tags,
    scopes: aliasing::Scopes,
    jumps: jumps::Jumps,
    exceptions: exceptions::Exceptions,
    /// Scratch space for the values of a block's phis.
    incoming: Vec<Val>,
    result: Val,
}

impl<'m> Machine<'m> {
    pub fn new(module: &'m Module, mode: Mode, seed: u64, limits: Limits) -> Self {
        Machine {
            module,
            eval: Evaluator::new(module, mode, seed),
            memory: Memory::new(limits.memory),
            frames: Vec::new(),
            steps_left: limits.steps,
            world: None,
            sink: None,
            exit_handlers: Vec::new(),
            errno: None,
            max_depth: limits.call_depth,
            calls: 0,
            registers: Vec::new(),
            stack: Vec::new(),
            constants: FxHashMap::default(),
            globals: FxHashMap::default(),
            labels: Vec::new(),
            promises: Default::default(),
            guards: Default::default(),
            tags: Default::default(),
            scopes: Default::default(),
            jumps: Default::default(),
            exceptions: Default::default(),
            incoming: Vec::new(),
            result: Val::NOTHING,
        }
    }

    /// Runs a function to its end. After a stop the frames stay, for the stack trace.
    pub fn call_function(&mut self, function: &'m Function, args: &[Val]) -> Res<Val> {
        // What was running when `exit` was called promises nothing now, but its locals live on.
        self.frames.clear();
        self.release_guards(0);
        self.jumps.leave(0);
        self.promises = Default::default();
        self.scopes = Default::default();
        self.enter(function, args, None)?;
        while let Some(frame) = self.frames.last() {
            let (function, inst, base) = (frame.function, frame.inst, frame.base);
            if let Err(stop) = self.run_frame(function, inst, base) {
                if matches!(*stop, Stop::Exit(_) | Stop::Abort(_)) && self.must_return() {
                    return undefined("the program ends inside a 'willreturn' function");
                }
                return Err(stop);
            }
        }
        Ok(std::mem::replace(&mut self.result, Val::NOTHING))
    }

    #[inline]
    pub fn spend(&mut self, steps: u64) -> Res<()> {
        let Some(left) = self.steps_left.checked_sub(steps) else { return Stop::Limit("steps").err() };
        self.steps_left = left;
        Ok(())
    }

    pub fn spend_on_bytes(&mut self, bytes: u64) -> Res<()> {
        self.spend(bytes / 16)
    }

    #[inline]
    pub fn is_validating(&self) -> bool {
        self.eval.mode != Mode::Run
    }

    #[inline]
    fn frame(&self) -> &Frame<'m> {
        &self.frames[self.frames.len() - 1]
    }

    #[inline]
    fn frame_mut(&mut self) -> &mut Frame<'m> {
        let top = self.frames.len() - 1;
        &mut self.frames[top]
    }

    /// An operand of an instruction of the frame whose registers start at `base`.
    #[inline(always)]
    fn operand(&mut self, base: usize, value: Value) -> Res<Val> {
        if let Some(inst) = value.as_inst() {
            Ok(self.registers[base + inst.index()].clone())
        } else if let Some(index) = value.as_arg() {
            Ok(self.registers[base - 1 - index].clone())
        } else {
            self.constant(value)
        }
    }

    /// An operand without copying it, if it is a register or an integer constant, which is then put in `spare`.
    #[inline(always)]
    fn peek<'a>(&'a self, base: usize, value: Value, spare: &'a mut Option<Val>) -> Option<&'a Val> {
        if let Some(inst) = value.as_inst() {
            Some(&self.registers[base + inst.index()])
        } else if let Some(index) = value.as_arg() {
            Some(&self.registers[base - 1 - index])
        } else {
            Some(spare.insert(self.module.as_int(value)?.into()))
        }
    }

    fn stack_mark(&self) -> StackMark {
        StackMark { objects: self.stack.len(), top: self.memory.stack_top }
    }

    fn release_stack(&mut self, mark: StackMark) {
        for object in self.stack.drain(mark.objects..) {
            self.memory.release(object);
        }
        self.memory.stack_top = mark.top;
    }

    pub fn global_name(&self, id: GlobalId) -> String {
        global_name(self.module, id)
    }
}

pub fn global_name(module: &Module, id: GlobalId) -> String {
    match module.name(id) {
        [] => inbounds_text::Printer::new(module, None).value(id.into()),
        name => format!("@{}", name.escape_ascii()),
    }
}
