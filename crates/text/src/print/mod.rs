//! The printer. A survey numbers what the whole module shares; after that, any part can be written on its own.

mod attributes;
mod constants;
mod function;
mod globals;
mod instructions;
mod local_names;
mod metadata;
mod old;
mod output;
mod survey;
mod types;
mod writer;

use std::io::{self, Write};
use std::ops::Range;

use inbounds_ir::{Function, GlobalId, GlobalKind, Inst, Module, Release, Type, Value, batches};
use rayon::prelude::*;

use survey::Survey;
use writer::Writer;

/// About how many lines a task writes at a time. Few enough for its text to stay in the cache.
const LINES_PER_BATCH: usize = 4096;

/// How many batches each thread may get ahead of the output.
const BATCHES_PER_THREAD: usize = 8;

/// Writes a module exactly as LLVM 22 does, or in the older dialect that it has been lowered to.
pub fn print(module: &Module, out: &mut impl Write) -> io::Result<()> {
    let survey = Survey::of_module(module);
    let mut pool = Pool::new(module, &survey);
    let lines = |&id: &GlobalId| module.body(id).map_or(2, Function::inst_count);
    let of_kind = |wanted: fn(&GlobalKind) -> bool| -> Vec<GlobalId> {
        module.globals().iter().copied().filter(|&id| wanted(&module.global(id).kind)).collect()
    };

    pool.once(out, Writer::preamble)?;
    for ids in [
        of_kind(|kind| matches!(kind, GlobalKind::Variable(_))),
        of_kind(|kind| matches!(kind, GlobalKind::Alias(_))),
        of_kind(|kind| matches!(kind, GlobalKind::IFunc(_))),
    ] {
        pool.section(out, ids.iter().map(lines), |writer, index| writer.variable_or_alias(ids[index]))?;
    }
    let functions = of_kind(|kind| matches!(kind, GlobalKind::Function(_)));
    pool.section(out, functions.iter().map(lines), |writer, index| {
        if index > 0 {
            writer.out.byte(b'\n');
        }
        writer.function(functions[index], module.body(functions[index]));
    })?;
    if module.form.release >= Release::v3(3) {
        pool.section(out, survey.attribute_groups.iter().map(|_| 1), Writer::attribute_group)?;
    }
    pool.section(out, module.named_metadata.iter().map(|_| 1), Writer::named_metadata)?;
    pool.section(out, survey.nodes.iter().map(|_| 1), Writer::numbered_node)
}

/// Writers that keep their buffers and caches from batch to batch.
struct Pool<'a> {
    writers: Vec<Writer<'a>>,
}

impl<'a> Pool<'a> {
    fn new(module: &'a Module, survey: &'a Survey) -> Pool<'a> {
        let threads = rayon::current_num_threads();
        let count = if threads == 1 { 1 } else { threads * BATCHES_PER_THREAD };
        Pool { writers: (0..count).map(|_| Writer::new(module, survey)).collect() }
    }

    fn once(&mut self, out: &mut impl Write, write: impl FnOnce(&mut Writer<'a>)) -> io::Result<()> {
        write(&mut self.writers[0]);
        self.writers[0].out.flush_to(out)
    }

    /// A blank line and the items, unless there are none.
    fn section(
        &mut self,
        out: &mut impl Write,
        lines: impl Iterator<Item = usize>,
        write: impl Fn(&mut Writer<'a>, usize) + Sync,
    ) -> io::Result<()> {
        let ranges = batches::by_weight(lines, LINES_PER_BATCH);
        if !ranges.is_empty() {
            self.writers[0].out.byte(b'\n');
        }
        let run =
            |(writer, range): (&mut Writer<'a>, &Range<usize>)| range.clone().for_each(|index| write(writer, index));
        for round in ranges.chunks(self.writers.len()) {
            match round {
                [only] => run((&mut self.writers[0], only)),
                _ => self.writers.par_iter_mut().zip(round).with_max_len(1).for_each(run),
            }
            self.writers.iter_mut().try_for_each(|writer| writer.out.flush_to(out))?;
        }
        Ok(())
    }
}

/// Prints the parts of one function, which need not be in its module at the time. Making it costs a walk of the
/// module's declarations and named metadata, so keep it for as long as the function does not change.
pub struct Printer<'a> {
    module: &'a Module,
    function: Option<&'a Function>,
    survey: Survey,
    locals: local_names::LocalNames,
}

impl<'a> Printer<'a> {
    /// Without a function, it prints only types and constants.
    pub fn new(module: &'a Module, function: Option<&'a Function>) -> Printer<'a> {
        let locals = function.map(local_names::LocalNames::of).unwrap_or_default();
        Printer { module, function, survey: Survey::of_function(module, function), locals }
    }

    /// Costs only a walk of the function. Metadata, attribute groups and unnamed types are numbered within it.
    pub fn alone(module: &'a Module, function: &'a Function) -> Printer<'a> {
        let (survey, locals) = (Survey::of_function_alone(module, function), local_names::LocalNames::of(function));
        Printer { module, function: Some(function), survey, locals }
    }

    fn text(&mut self, write: impl FnOnce(&mut Writer, Option<&Function>)) -> String {
        let mut writer = Writer::new(self.module, &self.survey);
        std::mem::swap(&mut writer.locals, &mut self.locals);
        write(&mut writer, self.function);
        std::mem::swap(&mut writer.locals, &mut self.locals);
        String::from_utf8_lossy(writer.out.as_bytes()).into_owned()
    }

    /// The whole definition, with a final newline.
    pub fn function(&mut self) -> String {
        self.text(|writer, function| {
            function.into_iter().for_each(|function| writer.function(function.id(), Some(function)))
        })
    }

    /// One instruction, without its indentation, its debug records or a final newline.
    pub fn instruction(&mut self, inst: Inst) -> String {
        self.text(|writer, function| function.into_iter().for_each(|function| writer.instruction(function, inst)))
    }

    /// A value as an operand, without its type: `%x`, `@f` or `1`.
    pub fn value(&mut self, value: Value) -> String {
        self.text(|writer, _| writer.value(value))
    }

    pub fn ty(&mut self, ty: Type) -> String {
        self.text(|writer, _| writer.ty(ty))
    }
}

fn bare(module: &Module) -> Printer<'_> {
    Printer { module, function: None, survey: Survey::default(), locals: Default::default() }
}

/// A type, at no more cost than its length. A struct that has only a number is shown as `%?`.
pub fn type_to_string(module: &Module, ty: Type) -> String {
    bare(module).ty(ty)
}

pub fn attribute_to_string(module: &Module, attr: &inbounds_ir::Attr) -> String {
    bare(module).text(|writer, _| writer.attr(attr, false))
}

pub fn convention_to_string(module: &Module, convention: u16) -> String {
    if convention == 0 {
        return "ccc".to_owned();
    }
    bare(module).text(|writer, _| writer.convention(convention)).trim_end().to_owned()
}
