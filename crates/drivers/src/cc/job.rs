//! One command of clang's driver.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

/// The options of `clang -cc1` that ask for code.
pub const CODE_ACTIONS: &[&str] = &["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];

/// Its value may look like an option, as `-v` does on RISC-V.
pub const FEATURE: &str = "-target-feature";

/// The starts of the options of `clang -cc1` that add passes to LLVM's optimizer, or ask about it.
const FOREIGN_OPTIONS: &[(&str, &[&str])] = &[
    ("sanitizers", &["-fsanitize=", "-fsanitize-coverage", "-fexperimental-sanitize-metadata"]),
    ("profiling", &["-fprofile-instrument", "-fprofile-sample-use", "-fprofile-arcs", "-ftest-coverage"]),
    ("profiling", &["-coverage-notes-file", "-coverage-data-file", "-fmemory-profile", "-fpseudo-probe"]),
    ("profiling", &["-pg", "-finstrument-function", "-fxray-instrument", "-fdebug-info-for-profiling"]),
    ("LTO", &["-flto=thin", "-fthinlto-index", "-fembed-bitcode", "-ffat-lto-objects", "-funified-lto"]),
    ("LTO", &["-fwhole-program-vtables", "-fvirtual-function-elimination", "-fsplit-lto-unit"]),
    ("offloading", &["-fcuda-is-device", "-fopenmp-is-", "-fsycl-is-device", "-mlink-builtin-bitcode"]),
    ("offloading", &["-fembed-offload-object", "-mlink-bitcode-file"]),
    ("matrices", &["-fenable-matrix"]),
    ("reference counting", &["-fobjc-arc"]),
    ("plug-ins", &["-fpass-plugin", "-load"]),
    ("reports", &["-Rpass", "-opt-record-file", "-ftime-trace", "-ftime-report", "-fdebug-pass-manager"]),
];

pub struct Job {
    pub program: PathBuf,
    pub args: Vec<OsString>,
}

#[cfg(unix)]
fn os_string(bytes: Vec<u8>) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(bytes)
}

#[cfg(not(unix))]
fn os_string(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

impl Job {
    /// Takes quoted words, each after a space, off the start of `text`.
    pub fn parse(text: &mut &[u8]) -> Option<Job> {
        let mut words = Vec::new();
        while let Some(quoted) = text.strip_prefix(b" \"") {
            let (mut bytes, mut word) = (quoted.iter(), Vec::new());
            loop {
                match *bytes.next()? {
                    b'"' => break,
                    b'\\' => word.push(*bytes.next()?),
                    byte => word.push(byte),
                }
            }
            *text = bytes.as_slice();
            words.push(os_string(word));
        }
        let mut words = words.into_iter();
        Some(Job { program: words.next()?.into(), args: words.collect() })
    }

    pub fn is_clang(&self) -> bool {
        self.args.first().is_some_and(|first| first == "-cc1" || first == "-cc1as")
    }

    pub fn has(&self, option: &str) -> bool {
        self.args.windows(2).any(|pair| pair[1] == option && pair[0] != FEATURE)
    }

    /// The index of the value of the last `option`.
    pub fn value_index(&self, option: &str) -> Option<usize> {
        self.args.windows(2).rposition(|pair| pair[0] == option).map(|index| index + 1)
    }

    pub fn output(&self) -> Option<&OsStr> {
        self.value_index("-o").map(|index| &*self.args[index])
    }

    /// The index of the source file, which follows its language.
    pub fn input_index(&self) -> Option<usize> {
        self.value_index("-x").map(|index| index + 1).filter(|&index| index < self.args.len())
    }

    /// The name of the preset, if the job makes code from a source.
    pub fn level(&self) -> Option<&'static str> {
        let is_compiler = self.args.first()? == "-cc1" && self.output().is_some() && self.input_index().is_some();
        let is_unoptimized = self.has("-disable-llvm-passes") || self.has("-disable-llvm-optzns");
        if !is_compiler || is_unoptimized || !CODE_ACTIONS.iter().any(|action| self.has(action)) {
            return None;
        }
        let stated = self.args.iter().rev().find_map(|arg| match arg.to_str()?.strip_prefix("-O")? {
            "" | "1" | "g" => Some("O1"),
            "2" => Some("O2"),
            "s" => Some("Os"),
            "z" => Some("Oz"),
            "fast" => Some("O3"),
            number => number.parse().ok().map(|number: u32| if number > 0 { "O3" } else { "O0" }),
        });
        Some(stated.unwrap_or("O0"))
    }

    /// Whether its output is the bitcode that a link with full LTO takes.
    pub fn awaits_lto(&self) -> bool {
        self.has("-emit-llvm-bc") && (self.has("-flto=full") || self.has("-flto"))
    }

    /// Whether there is something to gain. Without optimization, that is only where we generate the code.
    pub fn is_ours(&self) -> bool {
        match self.level() {
            Some("O0") => self.obstacle().or_else(|| super::request::code_generator_obstacle(self)).is_none(),
            None => super::lto::is_link(self),
            Some(_) => true,
        }
    }

    /// Why the job cannot be split into stages.
    pub fn obstacle(&self) -> Option<String> {
        self.level()?;
        let dependencies = self.value_index("-dependency-file").map(|index| &self.args[index]);
        let dumps = self.args.iter().any(|arg| arg.as_encoded_bytes().starts_with(b"-fdump-"));
        if dumps || dependencies.is_some_and(|path| path == "-" || path == "/dev/stdout") {
            return Some("its front end would print into the pipe that carries the IR".to_owned());
        }
        self.args.iter().filter_map(|arg| arg.to_str()).find_map(|arg| {
            let (topic, _) = FOREIGN_OPTIONS.iter().find(|(_, starts)| starts.iter().any(|s| arg.starts_with(s)))?;
            Some(format!("inbounds has no passes for {topic} ({})", arg.split('=').next()?))
        })
    }
}
