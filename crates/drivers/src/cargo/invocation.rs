//! One command line of rustc.

use std::path::PathBuf;

/// The options under `-C` that need LLVM's passes, or its code generator, or that keep its files.
const FOREIGN_OPTIONS: [&str; 11] = [
    "profile-generate",
    "profile-use",
    "instrument-coverage",
    "llvm-args",
    "passes",
    "no-prepopulate-passes",
    "remark",
    "save-temps",
    "code-model",
    "control-flow-guard",
    "linker-flavor",
];

pub struct Invocation {
    /// Each long option with its value, and each one under `-C` as `-Cname`, in order.
    options: Vec<(String, String)>,
}

impl Invocation {
    pub fn parse(arguments: &[String]) -> Invocation {
        let mut options = Vec::new();
        let mut rest = arguments.iter().map(String::as_str).peekable();
        while let Some(argument) = rest.next() {
            let setting = match argument {
                "-C" | "--codegen" => rest.next(),
                "-O" => Some("opt-level=3"),
                _ => argument.strip_prefix("-C").or(argument.strip_prefix("--codegen=")),
            };
            let (name, value) = if let Some(setting) = setting {
                let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
                (format!("-C{}", name.replace('_', "-")), value)
            } else if let Some(value) = argument.strip_prefix("-Z") {
                ("-Z".to_owned(), value)
            } else if let Some((name, value)) = argument.split_once('=') {
                (name.to_owned(), value)
            } else if argument.starts_with('-') {
                (argument.to_owned(), rest.next_if(|next| !next.starts_with('-')).unwrap_or_default())
            } else {
                continue;
            };
            options.push((name, value.to_owned()));
        }
        Invocation { options }
    }

    fn values(&self, name: &str) -> impl DoubleEndedIterator<Item = &str> {
        self.options.iter().filter(move |option| option.0 == name).map(|option| option.1.as_str())
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).next_back()
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.value(name).is_some_and(|value| !matches!(value, "n" | "no" | "off" | "false"))
    }

    fn outputs(&self) -> impl Iterator<Item = &str> {
        self.values("--emit").flat_map(|list| list.split(','))
    }

    /// Whether this is cargo's way of asking for a library or a program, and no check or probe.
    pub fn makes_code(&self) -> bool {
        self.outputs().any(|kind| kind == "link")
            && self.value("--print").is_none()
            && self.value("--crate-name").is_some()
    }

    /// Whether cargo wants just bitcode, for the link-time optimization of a later crate. The user's flags follow
    /// `-C metadata`.
    pub fn awaits_lto(&self) -> bool {
        self.options
            .iter()
            .take_while(|option| option.0 != "-Cmetadata")
            .any(|option| option.0 == "-Clinker-plugin-lto")
    }

    pub fn level(&self) -> &str {
        self.value("-Copt-level").unwrap_or("0")
    }

    /// Why LLVM must do the whole crate.
    pub fn obstacle(&self) -> Option<String> {
        let own_flags = self.options.iter().skip_while(|option| option.0 != "-Cmetadata");
        let is_foreign = |name: &str| {
            name == "-Z" || name == "-o" || name.strip_prefix("-C").is_some_and(|name| FOREIGN_OPTIONS.contains(&name))
        };
        let foreign = self.options.iter().find(|option| is_foreign(&option.0));
        if let Some((name, _)) = foreign.or(own_flags.into_iter().find(|option| option.0 == "-Clinker-plugin-lto")) {
            Some(format!("it is compiled with {name}"))
        } else if let Some(kind) = self.outputs().find(|kind| !["link", "metadata", "dep-info"].contains(kind)) {
            Some(format!("it is compiled with --emit={kind}"))
        } else if self.is_on("-Csplit-debuginfo") {
            Some("its debug information is split".to_owned())
        } else if !matches!(self.value("-Crelocation-model"), None | Some("pic" | "pie" | "static")) {
            Some("it has a rare relocation model".to_owned())
        } else if self.value("-Cembed-bitcode") != Some("no") && !self.awaits_lto() && !self.is_on("-Clto") {
            Some("cargo wants both its code and its bitcode".to_owned())
        } else {
            None
        }
    }

    fn has_type(&self, wanted: &[&str]) -> bool {
        self.values("--crate-type").flat_map(|list| list.split(',')).any(|kind| wanted.contains(&kind))
    }

    fn output(&self, prefix: &str, extension: &str) -> PathBuf {
        let name = self.value("--crate-name").unwrap_or_default();
        let extra = self.value("-Cextra-filename").unwrap_or_default();
        PathBuf::from(self.value("--out-dir").unwrap_or_default()).join(format!("{prefix}{name}{extra}.{extension}"))
    }

    /// The archives that rustc writes.
    pub fn archives(&self) -> Vec<PathBuf> {
        let kinds = [(&["lib", "rlib"][..], "rlib"), (&["staticlib"], "a")];
        let is_wanted = |kinds| self.has_type(kinds) && self.value("--test").is_none();
        kinds
            .into_iter()
            .filter(|&(kinds, _)| is_wanted(kinds))
            .map(|(_, extension)| self.output("lib", extension))
            .collect()
    }

    pub fn links(&self) -> bool {
        self.value("--test").is_some() || self.has_type(&["bin", "cdylib", "dylib", "proc-macro"])
    }

    /// The list of what the crate was made from.
    pub fn dependency_file(&self) -> PathBuf {
        self.output("", "d")
    }
}

#[test]
fn the_users_flags_are_told_from_cargos() {
    let parse = |line: &str| Invocation::parse(&line.split(' ').map(str::to_owned).collect::<Vec<_>>());
    let start = "--crate-name a src/lib.rs --crate-type lib --emit=dep-info,link -C opt-level=3 --out-dir out";
    let plain = parse(&format!("{start} -C embed-bitcode=no -C metadata=1 -C extra-filename=-1 -Copt_level=s"));
    assert!(plain.makes_code() && plain.obstacle().is_none() && !plain.links());
    assert_eq!(plain.level(), "s");
    assert_eq!(plain.archives(), [PathBuf::from("out/liba-1.rlib")]);
    assert!(parse(&format!("{start} -C linker-plugin-lto -C metadata=1")).obstacle().is_none());
    for flag in ["-Clinker-plugin-lto", "-Zsanitizer=address", "-C instrument-coverage", "--emit asm"] {
        assert!(parse(&format!("{start} -C embed-bitcode=no -C metadata=1 {flag}")).obstacle().is_some(), "{flag}");
    }
}
