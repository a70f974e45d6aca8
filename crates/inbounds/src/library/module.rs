//! A module, and the ways in and out of it.

use std::collections::HashMap;
use std::fmt;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use inbounds_formats::linking::{Failure, File, Settings, Unit, link};
use inbounds_formats::{STACK_BYTES, describe};
use inbounds_ir as ir;
use inbounds_text::Options;

use super::error::require;
use super::handles::Stamp;
use super::{Error, Result};

/// A module of LLVM IR.
///
/// Between edits it may be invalid. It is verified before it is written, and before a built-in pass runs.
pub struct Module {
    pub(super) ir: ir::Module,
    pub(super) identity: Stamp,
    /// Renewed when passes renumber what handles name.
    pub(super) stamp: Stamp,
    /// Whether it has changed since it was last known to be valid.
    pub(super) is_edited: bool,
    /// How deep the types that were built here nest.
    pub(super) type_depths: HashMap<ir::Type, u32>,
    /// The named structs, once one has been asked for.
    pub(super) structs: OnceLock<HashMap<ir::Sym, ir::Type>>,
    /// The name and the features, for functions that are yet to be added too.
    pub(super) processor: Option<(String, Vec<String>)>,
    pub(super) notes: Notes,
    warnings: Vec<String>,
}

/// What is kept beside the IR for as long as handles live.
#[derive(Clone, Default)]
pub(super) struct Notes {
    /// How many bodies each function has lost.
    pub removed_bodies: HashMap<ir::GlobalId, u32>,
    /// Whether a constant may refer to something that is gone.
    pub has_removals: bool,
    pub constant_depths: HashMap<ir::Value, u32>,
    /// The debug location of what is appended to each function.
    pub locations: HashMap<ir::GlobalId, ir::Md>,
    /// Nodes never change, so these two are applied to a copy, all at once.
    pub replacements: HashMap<ir::Md, ir::Md>,
    /// Each with the compile unit that is to list it.
    pub described_globals: Vec<(ir::Md, ir::Md)>,
}

/// The copy has handles of its own, except for types.
impl Clone for Module {
    fn clone(&self) -> Module {
        Module {
            ir: self.ir.clone(),
            stamp: Stamp::fresh(),
            type_depths: self.type_depths.clone(),
            structs: self.structs.clone(),
            processor: self.processor.clone(),
            notes: self.notes.clone(),
            warnings: self.warnings.clone(),
            ..*self
        }
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Module").field("name", &self.ir.id).finish_non_exhaustive()
    }
}

/// Runs `work` on the library's own threads, whose stacks are large enough whatever the caller's is.
pub(super) fn in_pool<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    static POOL: LazyLock<Result<rayon::ThreadPool>> = LazyLock::new(|| {
        let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
        pool.map_err(|error| Error::new(format_args!("cannot start threads: {error}")))
    });
    POOL.as_ref().map_err(Error::clone)?.install(work)
}

impl Module {
    /// An empty module for a target such as `x86_64-unknown-linux-gnu`, with that target's data layout.
    /// The triple may be empty.
    pub fn new(name: &str, triple: &str) -> Result<Module> {
        if !triple.is_empty() && inbounds_target::layout::default_layout(triple).is_none() {
            return Err(Error::new(format_args!("unknown target triple '{triple}'")));
        }
        Module::load(b"", Options { name, triple: Some(triple), ..Options::default() }, None)
    }

    /// Reads and verifies text or bitcode of any release from 3.0 on. `name` stands for the file in messages.
    pub fn read(name: &str, contents: impl AsRef<[u8]>) -> Result<Module> {
        Module::load(contents.as_ref(), Options { name, ..Options::default() }, None)
    }

    /// The same, and then [`Module::set_dialect`]. The data layout of old bitcode is brought up to date only for
    /// release 18 or later, so it matters that the release is known when reading.
    pub fn read_for(name: &str, contents: impl AsRef<[u8]>, release: &str) -> Result<Module> {
        let target = release.parse().map_err(Error::new)?;
        let mut module = Module::load(contents.as_ref(), Options { name, ..Options::default() }, Some(target))?;
        module.set_dialect(release).map(|()| module)
    }

    /// Reads modules as [`Module::read`] does, each given by a name and its contents, and merges them as `inbounds link`
    /// does. An error for a conflict has the names of both.
    pub fn link<N: AsRef<str>, C: AsRef<[u8]>>(inputs: &[(N, C)]) -> Result<Module> {
        let mut units = Vec::new();
        for (name, contents) in inputs {
            let name = name.as_ref().to_owned();
            let files = vec![File { name: name.clone(), contents: contents.as_ref() }];
            units.push(Unit { name, files, options: Default::default() });
        }
        let warnings = Mutex::new(Vec::new());
        let warn = |file: Option<&str>, text: &str| {
            let text = file.map_or_else(|| text.to_owned(), |file| format!("{file}: {text}"));
            warnings.lock().unwrap_or_else(PoisonError::into_inner).push(text);
        };
        let ir = in_pool(|| {
            link(&units, &Settings { target: None, verifies: true, warn: &warn }).map_err(|failure| match failure {
                Failure::Input(fault) => Error::of_input(fault),
                Failure::Conflict(cause) => Error::new(cause),
            })
        })?;
        Ok(Module::holding(ir, warnings))
    }

    /// Merges modules that are in memory, and leaves them as they are. The result has the dialect of the first.
    pub fn link_modules(modules: &[&Module]) -> Result<Module> {
        let as_input = |module: &&Module| {
            let mut m = module.valid_copy()?;
            m.output_dialect = ir::Dialect::LATEST;
            Ok((m.id.clone(), inbounds_bitcode::write(&lowered(m)?).map_err(Error::new)?))
        };
        let inputs: Vec<_> = in_pool(|| modules.iter().map(as_input).collect())?;
        let mut linked = Module::link(&inputs)?;
        if let Some(first) = modules.first() {
            linked.ir.output_dialect = first.ir.output_dialect;
            linked.ir.id.clone_from(&first.ir.id);
            linked.ir.source_filename.clone_from(&first.ir.source_filename);
        }
        Ok(linked)
    }

    /// An empty module for the machine that this program was built for.
    pub fn for_host(name: &str) -> Result<Module> {
        Module::new(name, env!("INBOUNDS_HOST"))
    }

    /// The target triple, which may be empty.
    pub fn triple(&self) -> &str {
        &self.ir.triple
    }

    /// The data layout as it is written.
    pub fn data_layout(&self) -> &str {
        &self.ir.layout.text
    }

    /// The same as [`Module::new`], with a data layout of your own.
    pub fn with_data_layout(name: &str, triple: &str, layout: &str) -> Result<Module> {
        Module::load(b"", Options { name, triple: Some(triple), data_layout: Some(layout), ..Options::default() }, None)
    }

    /// The `source_filename`, which at first is the module's name.
    pub fn source_name(&self) -> String {
        String::from_utf8_lossy(&self.ir.source_filename).into_owned()
    }

    /// Sets the `source_filename`.
    pub fn set_source_name(&mut self, name: &str) {
        self.ir.source_filename = name.into();
    }

    /// The assembly that stands outside of all functions.
    pub fn module_assembly(&self) -> String {
        String::from_utf8_lossy(&self.ir.inline_asm).into_owned()
    }

    /// Replaces the assembly that stands outside of all functions.
    pub fn set_module_assembly(&mut self, text: &str) {
        self.ir.inline_asm = text.lines().flat_map(|line| [line, "\n"]).collect::<String>().into();
    }

    fn holding(ir: ir::Module, warnings: Mutex<Vec<String>>) -> Module {
        let stamp = Stamp::fresh();
        let warnings = warnings.into_inner().unwrap_or_else(PoisonError::into_inner);
        Module {
            ir,
            identity: stamp,
            stamp,
            is_edited: false,
            type_depths: HashMap::new(),
            structs: OnceLock::new(),
            processor: None,
            notes: Notes::default(),
            warnings,
        }
    }

    fn load(source: &[u8], options: Options, target: Option<ir::Release>) -> Result<Module> {
        let warnings = Mutex::new(Vec::new());
        let warn = |text: &str| warnings.lock().unwrap_or_else(PoisonError::into_inner).push(text.to_owned());
        let options = Options { warn: Some(&warn), ..options };
        let ir = in_pool(|| inbounds_formats::read(source, &options, target, true).map_err(Error::of_input))?;
        Ok(Module::holding(ir, warnings))
    }

    /// What reading has dropped, such as invalid debug information, and what linking has found to differ.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Chooses the release of LLVM to write for, from `"3.0"` to `"22"`. Call it before running passes, which then
    /// keep to what suits that release. The default is 22, or that of an input with typed pointers.
    /// It fails where [`Module::read_for`] is needed.
    pub fn set_dialect(&mut self, release: &str) -> Result<()> {
        let release = release.parse().map_err(Error::new)?;
        let suits = self
            .ir
            .is_layout_upgraded
            .is_none_or(|is_upgraded| is_upgraded == (release >= inbounds_bitcode::LAYOUT_UPGRADED_FROM));
        require(suits, "this release needs another data layout than the bitcode was read with; use Module::read_for")?;
        self.ir.output_dialect = self.ir.output_dialect.at(release);
        Ok(())
    }

    /// Checks that the module is valid.
    pub fn verify(&self) -> Result<()> {
        if self.is_edited { in_pool(|| self.valid_copy().map(drop)) } else { Ok(()) }
    }

    /// The module as text. It fails if the module is invalid, or holds something that its dialect cannot express.
    pub fn to_text(&self) -> Result<String> {
        in_pool(|| {
            let mut text = Vec::new();
            inbounds_text::print(&lowered(self.valid_copy()?)?, &mut text).map_err(Error::new)?;
            String::from_utf8(text).map_err(Error::new)
        })
    }

    /// The module as bitcode. It fails where [`Module::to_text`] does, and for a dialect before 7.
    pub fn to_bitcode(&self) -> Result<Vec<u8>> {
        in_pool(|| inbounds_bitcode::write(&lowered(self.valid_copy()?)?).map_err(Error::new))
    }

    /// Before a change that renumbers what handles name.
    pub(super) fn start_anew(&mut self) -> Result<()> {
        if self.is_edited {
            self.ir = self.valid_copy()?;
            self.is_edited = false;
        }
        self.stamp = Stamp::fresh();
        self.notes = Notes::default();
        Ok(())
    }

    /// Tidying renumbers instructions, so it is done on a copy and the caller's handles stay good.
    pub(super) fn valid_copy(&self) -> Result<ir::Module> {
        let mut m = self.ir.clone();
        if !self.is_edited {
            return Ok(m);
        }
        let mut is_complete = true;
        for id in self.ir.definitions() {
            let Some(mut f) = m.take_body(id) else { continue };
            if f.blocks().all(|block| f.last_inst(block).is_some_and(|last| f.opcode(last).is_terminator())) {
                inbounds_passes::settle(&m, &mut f);
            } else {
                is_complete = false;
            }
            m.set_body(f);
        }
        // A body that lacks a terminator cannot be rewritten, and the verifier will refuse it.
        if is_complete {
            self.apply_replacements(&mut m);
        }
        if let Some((name, features)) = &self.processor {
            inbounds_target::processor::choose(&mut m, Some(name), features, None);
        }
        inbounds_target::verify(&m).map_err(|error| Error::new(describe(&m, &error)))?;
        // Text has no way to say this, so the verifier leaves it to the reader.
        let is_misdeclared = |it: &ir::Global| it.linkage == ir::Linkage::ExternWeak && !it.is_declaration();
        if let Some(&id) = m.globals().iter().find(|&&id| is_misdeclared(m.global(id))) {
            let name = String::from_utf8_lossy(m.name(id));
            return Err(Error::new(format_args!("in @{name}: a definition cannot have 'extern_weak' linkage")));
        }
        Ok(m)
    }
}

fn lowered(mut m: ir::Module) -> Result<ir::Module> {
    match inbounds_dialect::lower(&mut m, &|_| {}) {
        Ok(()) => Ok(m),
        Err(error) => Err(Error::new(format_args!("in @{}: {error}", String::from_utf8_lossy(m.name(error.global))))),
    }
}
