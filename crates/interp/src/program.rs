//! Running a whole program.

use std::fmt;

use inbounds_ir::{Function, Module, Type};
use inbounds_text::Printer;

use crate::eval::Mode;
use crate::machine::{Limits, Machine, Stream};
use crate::memory::Origin;
use crate::stop::{Res, Stop, unsupported};
use crate::value::Val;

/// The frames that a stack trace shows.
const TRACE_DEPTH: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FailureKind {
    UndefinedBehavior,
    /// The program called `abort`, trapped or let an exception escape.
    Aborted,
    LimitReached,
    Unsupported,
}

/// Why a program did not come to its end.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Failure {
    pub kind: FailureKind,
    pub reason: String,
    /// The function, the block and the instruction of each frame, innermost first.
    pub trace: Vec<String>,
}

impl Failure {
    pub(crate) fn new(stop: &Stop, machine: &Machine) -> Failure {
        let (kind, reason) = match stop {
            Stop::Undefined(reason) => (FailureKind::UndefinedBehavior, reason.as_str()),
            Stop::Unsupported(what) | Stop::Diverged(what) => (FailureKind::Unsupported, what.as_str()),
            Stop::Limit(what) => (FailureKind::LimitReached, *what),
            Stop::Abort(why) => (FailureKind::Aborted, *why),
            Stop::Unwound => (FailureKind::Aborted, "an exception is not caught"),
            Stop::Exit(_) => (FailureKind::Aborted, "exit is called"),
            Stop::Uncertain => (FailureKind::Unsupported, "a choice that depends on unknown bits"),
        };
        let mut trace = Vec::new();
        for frame in machine.frames.iter().rev().take(TRACE_DEPTH) {
            let mut printer = Printer::new(machine.module, Some(frame.function));
            let block = printer.value(frame.function.block_of(frame.inst).into());
            let instruction = printer.instruction(frame.inst).split_whitespace().collect::<Vec<_>>().join(" ");
            trace.push(format!("{}, block {block}: {instruction}", machine.global_name(frame.function.id())));
        }
        if machine.frames.len() > TRACE_DEPTH {
            trace.push(format!("{} more frames", machine.frames.len() - TRACE_DEPTH));
        }
        Failure { kind, reason: reason.to_owned(), trace }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            FailureKind::UndefinedBehavior => "undefined behavior",
            FailureKind::Aborted => "aborted",
            FailureKind::LimitReached => "limit reached",
            FailureKind::Unsupported => "not supported",
        };
        write!(out, "{kind}: {}", self.reason)?;
        self.trace.iter().try_for_each(|frame| write!(out, "\n  in {frame}"))
    }
}

impl std::error::Error for Failure {}

/// Runs the constructors, `main` and the destructors, and returns the exit status. `args` is `argv`.
pub fn run<'m>(
    module: &'m Module,
    args: &[&[u8]],
    limits: Limits,
    output: &'m mut dyn FnMut(Stream, &[u8]),
) -> Result<i32, Failure> {
    let mut machine = Machine::new(module, Mode::Run, 0, limits);
    machine.sink = Some(output);
    let mut outcome = machine.run_main(args);
    loop {
        let status = match outcome.map_err(|stop| *stop) {
            Ok(status) | Err(Stop::Exit(status)) => status,
            Err(stop) => return Err(Failure::new(&stop, &machine)),
        };
        let Some((handler, args)) = machine.exit_handlers.pop() else { return Ok(status) };
        outcome = machine.call_handler(&handler, &args).map(|()| status);
    }
}

impl<'m> Machine<'m> {
    fn run_main(&mut self, args: &[&[u8]]) -> Res<i32> {
        let module = self.module;
        let Some(main) = module.lookup(module.sym("main")).and_then(|id| module.body(id)) else {
            return unsupported("a module that does not define @main");
        };
        self.exit_handlers = self.listed("llvm.global_dtors")?.into_iter().map(|it| (it, Vec::new())).collect();
        for constructor in self.listed("llvm.global_ctors")? {
            self.call_handler(&constructor, &[])?;
        }
        let args = self.main_arguments(main, args)?;
        let result = self.call_function(main, &args)?;
        if !module.signature(module.global(main.id()).value_type).result.is_int() {
            return Ok(0);
        }
        Ok(self.eval.definite(&result, "the result of @main")?.bits.low_word() as i32)
    }

    fn main_arguments(&mut self, main: &Function, args: &[&[u8]]) -> Res<Vec<Val>> {
        let params = &self.module.signature(self.module.global(main.id()).value_type).params;
        if ![Type::I32, Type::PTR, Type::PTR].starts_with(params) {
            return unsupported("a @main with other parameters than (i32, ptr, ptr)");
        }
        let (word, count) = (self.store_size(Type::PTR)?, args.len() as u64);
        let table = self.allocate(Origin::Stack, (count + 1) * word, 16)?;
        let table = self.pointer_to(table, Type::PTR)?;
        self.set(&table, &Val::int(8, 0), (count + 1) * word)?;
        for (arg, index) in args.iter().zip(0..) {
            let text = self.allocate(Origin::Stack, arg.len() as u64 + 1, 1)?;
            let text = self.pointer_to(text, Type::PTR)?;
            self.put_string(&text, arg)?;
            self.store(&Self::advanced(&table, index * word), &text, Type::PTR, 1)?;
        }
        let environment = Self::advanced(&table, count * word);
        Ok([Val::int(32, count), table, environment].into_iter().take(params.len()).collect())
    }

    /// The functions of a list of constructors or destructors, by rising priority.
    fn listed(&mut self, name: &str) -> Res<Vec<Val>> {
        let variable = self.module.lookup(self.module.sym(name)).and_then(|id| self.module.global(id).as_variable());
        let Some(list) = variable.and_then(|variable| variable.initializer) else { return Ok(Vec::new()) };
        let list = self.constant(list)?;
        let entry =
            |entry: &Val| Some((entry.lanes().first()?.scalar()?.bits.low_word(), entry.lanes().get(1)?.clone()));
        let mut entries: Vec<_> = list.lanes().iter().filter_map(entry).collect();
        entries.sort_by_key(|entry| entry.0);
        Ok(entries.into_iter().map(|entry| entry.1).collect())
    }

    fn call_handler(&mut self, pointer: &Val, args: &[Val]) -> Res<()> {
        match self.function_at(pointer).and_then(|id| self.module.body(id)) {
            Some(body) if body.arg_count() <= args.len() => self.call_function(body, args).map(drop),
            _ => Ok(()),
        }
    }
}
