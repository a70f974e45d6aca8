//! The link of `-flto`: the bitcode objects on the command line become one module, and that becomes one object.

use std::ffi::OsString;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, anyhow};
use inbounds_formats::linking::{self, File, Settings, Unit};
use inbounds_ir::{GlobalId, Linkage, Release};

use super::job::Job;
use crate::hand_back::HandedBack;
use crate::worker::{self, Failure, Generator, Request};
use crate::{files, ir};

const OPTION: &str = "-plugin-opt=";
/// The options of LLVM's plug-in that are understood, or that change nothing here.
const KNOWN_OPTIONS: [&str; 6] = ["O", "mcpu=", "-function-sections", "-data-sections", "jobs=", "-debugger-tune="];
/// The linker's options that change what a symbol means, or which objects take part. A merged module would escape them.
const RESOLVING_OPTIONS: [&str; 3] = ["wrap", "defsym", "start-lib"];

fn changes_resolution(argument: &OsString) -> bool {
    let option = argument.to_str().and_then(|text| text.strip_prefix('-')).unwrap_or_default();
    let name = option.trim_start_matches('-').split('=').next().unwrap_or_default();
    RESOLVING_OPTIONS.contains(&name)
}

fn options(job: &Job) -> impl Iterator<Item = &str> {
    job.args.iter().filter_map(|arg| arg.to_str()?.strip_prefix(OPTION))
}

/// Whether a job links with full LTO, and asks for nothing that only LLVM has.
pub fn is_link(job: &Job) -> bool {
    let is_known = |option: &str| KNOWN_OPTIONS.iter().any(|start| option.starts_with(start));
    !job.is_clang()
        && job.has("elf_x86_64")
        && !job.has("-r")
        && !job.args.iter().any(changes_resolution)
        && options(job).next().is_some()
        && options(job).all(is_known)
}

fn is_bitcode(path: &Path) -> bool {
    let mut start = [0; 4];
    path.is_file()
        && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && ir::is_bitcode(&start)
}

/// Whether other inputs stand between the bitcode files.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    Adjacent,
    Interleaved,
}

/// `None` if they do not fit together, which the linker has better words for, or if it alone can pick the definitions.
fn merge(paths: &[&Path], order: Order) -> Result<Option<Vec<u8>>> {
    let contents: Vec<Vec<u8>> = paths.iter().map(|path| files::read(path)).collect::<Result<_>>()?;
    let unit = |(path, contents): (&&Path, _)| {
        let name = files::input_name(path);
        Unit { name: name.clone(), files: vec![File { name, contents }], options: Default::default() }
    };
    let units: Vec<Unit> = paths.iter().zip(contents.iter().map(Vec::as_slice)).map(unit).collect();
    let settings = Settings { target: Some(Release::OLDEST), verifies: true, warn: &|_, _| {} };
    let Ok(mut module) = linking::link(&units, &settings) else { return Ok(None) };
    // The first weak definition wins, and the merged object would bring a later one ahead of the other inputs.
    let is_weak = |&id: &GlobalId| matches!(module.global(id).linkage, Linkage::Weak | Linkage::LinkOnce);
    if order == Order::Interleaved && module.globals().iter().any(is_weak) {
        return Ok(None);
    }
    ir::lower(&mut module, "the linked module")?;
    Ok(Some(inbounds_bitcode::write(&module)?))
}

/// The job with our object in the place of its bitcode files. `None` leaves them to LLVM's plug-in, as bitcode in archives
/// always is.
pub fn compile_inputs(name: &str, job: &Job, release: Release, scratch: &Path) -> Result<Option<Job>> {
    let output = job.value_index("-o");
    let inputs: Vec<usize> =
        (0..job.args.len()).filter(|&index| Some(index) != output && is_bitcode(Path::new(&job.args[index]))).collect();
    let paths: Vec<&Path> = inputs.iter().map(|&index| Path::new(&job.args[index])).collect();
    let program = Path::new(job.output().unwrap_or_default());
    if inputs.is_empty() || super::handed_back(program)? != HandedBack::default() {
        return Ok(None);
    }
    let order = if inputs.windows(2).all(|pair| pair[0] + 1 == pair[1]) { Order::Adjacent } else { Order::Interleaved };
    let merging = std::thread::Builder::new().stack_size(inbounds_formats::STACK_BYTES);
    let merged = std::thread::scope(|scope| {
        merging.spawn_scoped(scope, || merge(&paths, order))?.join().map_err(|_| anyhow!("linking has failed"))?
    })?;
    let Some(merged) = merged else { return Ok(None) };
    let level = options(job).filter_map(|option| option.strip_prefix('O')).last().unwrap_or("2");
    let is_on = |start: &str| options(job).any(|option| option.starts_with(start) && !option.ends_with("=0"));
    let request = Request {
        is_quick: level == "0",
        function_sections: is_on("-function-sections") || job.has("--gc-sections"),
        data_sections: is_on("-data-sections") || job.has("--gc-sections"),
        ..Request::new(release, format!("lto<O{level}>"), Generator::Whole)
    };
    let object = match request.send(&merged) {
        Ok(product) if product.rest.is_empty() => product.object,
        Ok(_) | Err(Failure::Declined(_)) => return Ok(None),
        Err(Failure::Fault(fault)) => {
            worker::report_fault(
                name,
                &files::input_name(program),
                &fault,
                &merged,
                &format!("-passes='{}'", request.pipeline),
            )?;
            return Ok(None);
        }
    };
    let path = scratch.join("lto.o");
    files::write(&path, &object)?;
    let replaced = |(index, arg): (usize, &OsString)| match inputs.binary_search(&index) {
        Ok(0) => Some(path.clone().into()),
        Ok(_) => None,
        Err(_) => Some(arg.clone()),
    };
    Ok(Some(Job { program: job.program.clone(), args: job.args.iter().enumerate().filter_map(replaced).collect() }))
}
