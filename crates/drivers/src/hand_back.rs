//! `INBOUNDS_LLVM`: the crates and files that the user gives back to LLVM.

use anyhow::{Context, Result};

pub const VARIABLE: &str = "INBOUNDS_LLVM";

#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct HandedBack {
    pub optimizer: bool,
    pub code_generator: bool,
}

impl HandedBack {
    /// For something that goes by any of these names.
    pub fn of(names: &[&str]) -> Result<HandedBack> {
        HandedBack::parse(&std::env::var(VARIABLE).unwrap_or_default(), names)
    }

    fn parse(list: &str, names: &[&str]) -> Result<HandedBack> {
        let mut found = HandedBack::default();
        for entry in list.split(',').map(str::trim).filter(|entry| !entry.is_empty()) {
            let (stage, pattern) =
                entry.split_once(':').filter(|(stage, _)| ["opt", "llc"].contains(stage)).unwrap_or(("", entry));
            let pattern =
                glob::Pattern::new(pattern).with_context(|| format!("{VARIABLE} has a bad pattern, '{pattern}'"))?;
            if names.iter().any(|name| pattern.matches(name)) {
                found.optimizer |= stage != "llc";
                found.code_generator |= stage != "opt";
            }
        }
        Ok(found)
    }

    pub fn is_all(self) -> bool {
        self.optimizer && self.code_generator
    }
}

#[test]
fn each_entry_names_a_stage_or_both() {
    let of = |name| HandedBack::parse("opt:[a-m]*, llc:*.c,zlib", &[name]).unwrap();
    assert_eq!(of("itoa"), HandedBack { optimizer: true, code_generator: false });
    assert_eq!(of("src/x.c"), HandedBack { optimizer: false, code_generator: true });
    assert!(of("zlib").is_all() && of("a.c").is_all());
    assert_eq!(of("serde"), HandedBack::default());
    assert!(HandedBack::parse("[", &["a"]).is_err());
}
