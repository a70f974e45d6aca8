//! From a crate's bitcode to its object files.

use std::env;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use inbounds_ir::Release;

use super::invocation::Invocation;
use super::{RELEASE_VARIABLE, note_if_verbose};
use crate::hand_back::HandedBack;
use crate::interrupt::Temporary;
use crate::worker::{self, Failure, Generator, Request};
use crate::{files, process};

/// A smaller module is not worth a second thread.
const BYTES_FOR_EACH_THREAD: usize = 256 << 10;

/// How one crate is compiled.
pub struct Unit {
    pub name: String,
    pub rustc: PathBuf,
    pub handed_back: HandedBack,
    level: String,
    cpu: Option<String>,
    request: Request,
}

/// As many of cargo's idle job slots as can be had at once, up to a number. They are given back when they are dropped.
#[expect(unsafe_code, reason = "the jobserver's descriptors are named by the environment")]
fn idle_slots(most: usize) -> Vec<jobserver::Acquired> {
    // SAFETY: cargo has left those descriptors open, and this process never closes them.
    let Some(client) = (unsafe { jobserver::Client::from_env() }) else { return Vec::new() };
    std::iter::from_fn(|| client.try_acquire().ok().flatten()).take(most).collect()
}

impl Unit {
    pub fn new(invocation: &Invocation, rustc: &Path, handed_back: HandedBack) -> Result<Unit> {
        let release: Release = env::var(RELEASE_VARIABLE)?.parse().map_err(|cause| anyhow!("{cause}"))?;
        let level = invocation.level().to_owned();
        let is_native =
            invocation.value("--target").map_or(cfg!(target_arch = "x86_64"), |target| target.starts_with("x86_64"));
        let pipeline = if handed_back.optimizer { String::new() } else { format!("default<O{level}>") };
        let parameters = [
            ("-Cno-vectorize-loops", "loop-vectorize=vectorize-forced-only"),
            ("-Cno-vectorize-slp", "slp-vectorizer=disabled"),
        ];
        let request = Request {
            parameters: parameters
                .into_iter()
                .filter(|(flag, _)| invocation.is_on(flag))
                .map(|(_, word)| word.to_owned())
                .collect(),
            is_quick: level == "0",
            is_static: invocation.value("-Crelocation-model") == Some("static"),
            function_sections: true,
            data_sections: true,
            needs_bitcode: true,
            ..Request::new(
                release,
                pipeline,
                if is_native && !handed_back.code_generator { Generator::Parts } else { Generator::Llvm },
            )
        };
        let name = invocation.value("--crate-name").unwrap_or_default().to_owned();
        let cpu = invocation.value("-Ctarget-cpu").filter(|&cpu| cpu != "native").map(str::to_owned);
        Ok(Unit { name, rustc: rustc.to_owned(), handed_back, level, cpu, request })
    }

    /// One object, or two if LLVM makes a part.
    pub fn compile(&self, bitcode: &[u8]) -> Result<Vec<Vec<u8>>> {
        let slots = idle_slots(bitcode.len() / BYTES_FOR_EACH_THREAD);
        let request = Request { threads: NonZeroUsize::new(1 + slots.len()), ..self.request.clone() };
        let outcome = request.send(bitcode);
        drop(slots);
        let name = &self.name;
        let product = match outcome {
            Ok(product) => product,
            Err(Failure::Declined(reason)) => {
                note_if_verbose(&format!("LLVM compiles {name}: {reason}"));
                return Ok(vec![self.through_llvm(bitcode, self.llvm_level())?]);
            }
            Err(Failure::Fault(fault)) => {
                worker::report_fault("cargo", name, &fault, bitcode, &format!("-O{}", self.level))?;
                return Ok(vec![self.through_llvm(bitcode, self.llvm_level())?]);
            }
        };
        for line in product.refusals.lines() {
            note_if_verbose(&format!("LLVM generates code in {name} for {line}"));
        }
        let theirs = (!product.rest.is_empty()).then(|| self.through_llvm(&product.rest, "0")).transpose()?;
        Ok(std::iter::once(product.object).filter(|object| !object.is_empty()).chain(theirs).collect())
    }

    /// The linker has no levels for size, but the functions' attributes ask for that.
    fn llvm_level(&self) -> &str {
        if matches!(&*self.level, "s" | "z") { "2" } else { &self.level }
    }

    /// Rustup's toolchains have a linker with all of LLVM in it.
    fn toolchain_linker(&self) -> Result<PathBuf> {
        let output = process::capture(Command::new(&self.rustc).args(["--print", "target-libdir"]), Some(b""))?;
        let linker = Path::new(String::from_utf8_lossy(&output.stdout).trim()).with_file_name("bin").join("rust-lld");
        let name = &self.name;
        ensure!(linker.is_file(), "{name} needs LLVM, and this toolchain has no rust-lld; set INBOUNDS_LLVM={name}");
        Ok(linker)
    }

    fn through_llvm(&self, bitcode: &[u8], optimizer_level: &str) -> Result<Vec<u8>> {
        let scratch = Temporary::folder("inbounds-cargo")?;
        let [input, output] = ["in.bc", "out.o"].map(|name| scratch.path().join(name));
        files::write(&input, bitcode)?;
        let mut options: Vec<OsString> =
            ["-flavor", "gnu", "--relocatable", "--unique", "--threads=1"].map(OsString::from).into();
        options.extend([format!("--lto-O{optimizer_level}").into(), format!("--lto-CGO{}", self.llvm_level()).into()]);
        options.extend(self.cpu.iter().map(|cpu| format!("--plugin-opt=mcpu={cpu}").into()));
        let result = process::capture(
            Command::new(self.toolchain_linker()?).args(options).arg(&input).arg("-o").arg(&output),
            Some(b""),
        )?;
        ensure!(
            result.status.success(),
            "LLVM cannot compile {}: {}",
            self.name,
            String::from_utf8_lossy(&result.stderr).trim()
        );
        files::write_stderr(&result.stderr);
        files::read(&output).context("LLVM has made no object")
    }
}
