//! `inbounds extract`: keeps some definitions of a module, or all but some.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};
use inbounds_ir::{GlobalId, GlobalKind, Module, Release};
use inbounds_link::{Extraction, extract, with_callees};
use regex_lite::Regex;

use super::threads::{Threads, with_threads};
use super::{files, ir};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Args {
    /// The module; - is standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where the result goes; - is standard output
    #[arg(short = 'o', value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Write text instead of bitcode
    #[arg(short = 'S')]
    text: bool,
    /// Allow binary output to a terminal
    #[arg(short = 'f')]
    force: bool,
    /// Choose a function
    #[arg(long, value_name = "NAME")]
    func: Vec<String>,
    /// Choose the functions whose names match
    #[arg(long, value_name = "REGEX")]
    rfunc: Vec<Regex>,
    /// Choose a variable
    #[arg(long, value_name = "NAME")]
    glob: Vec<String>,
    /// Choose the variables whose names match
    #[arg(long, value_name = "REGEX")]
    rglob: Vec<Regex>,
    /// Choose an alias
    #[arg(long, value_name = "NAME")]
    alias: Vec<String>,
    /// Choose the aliases whose names match
    #[arg(long, value_name = "REGEX")]
    ralias: Vec<Regex>,
    /// Also choose the functions that the chosen ones call, and so on
    #[arg(long)]
    recursive: bool,
    /// Keep all but the chosen definitions
    #[arg(long)]
    delete: bool,
    /// Keep the initializers of constants
    #[arg(long)]
    keep_const_init: bool,
    #[arg(long, hide = true)]
    bb: Vec<String>,
    /// Write the IR of this release of LLVM [default: that of an input with typed pointers, else 22]
    #[arg(long, value_name = "N")]
    dialect: Option<Release>,
    #[command(flatten)]
    threads: Threads,
}

fn noun(m: &Module, id: GlobalId) -> &'static str {
    match m.global(id).kind {
        GlobalKind::Function(_) => "function",
        GlobalKind::Variable(_) => "variable",
        _ => "alias",
    }
}

impl Args {
    fn chosen(&self, m: &Module) -> Result<Vec<GlobalId>> {
        let file = files::input_name(&self.input);
        let mut chosen = Vec::new();
        let kinds = [
            ("function", &self.func, &self.rfunc),
            ("variable", &self.glob, &self.rglob),
            ("alias", &self.alias, &self.ralias),
        ];
        for (kind, names, patterns) in kinds {
            for name in names {
                let found = m.lookup(m.sym(name)).filter(|&id| noun(m, id) == kind);
                chosen.push(found.ok_or_else(|| anyhow!("{file} has no {kind} named '{name}'"))?);
            }
            for pattern in patterns {
                let count = chosen.len();
                let matches =
                    |&&id: &&GlobalId| noun(m, id) == kind && pattern.is_match(&String::from_utf8_lossy(m.name(id)));
                chosen.extend(m.globals().iter().filter(matches));
                ensure!(chosen.len() > count, "{file} has no {kind} whose name matches '{pattern}'");
            }
        }
        Ok(if self.recursive { with_callees(m, chosen) } else { chosen })
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    ensure!(args.bb.is_empty(), "--bb is not implemented: only whole functions can be extracted");
    let format = if args.text { ir::Format::Text } else { ir::Format::Bitcode };
    format.check_destination(&args.output, args.force)?;
    with_threads(args.threads.count(), || {
        let mut module = ir::read_module_for(&args.input, Default::default(), true, args.dialect)?;
        let chosen = args.chosen(&module)?;
        extract(&mut module, &chosen, Extraction { deletes: args.delete, keeps_constants: args.keep_const_init });
        inbounds_formats::verify_result(&module).map_err(|fault| anyhow!(fault))?;
        format.choose_dialect(&mut module, args.dialect);
        format.write(&mut module, &files::input_name(&args.input), &args.output)?;
        super::abandon(module);
        Ok(ExitCode::SUCCESS)
    })
}
