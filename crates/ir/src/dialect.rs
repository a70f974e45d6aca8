//! The releases of LLVM, and what a module remembers of having been written with typed pointers.

use std::fmt;
use std::str::FromStr;

use rustc_hash::FxHashMap;

use crate::{GlobalId, Operation, Sym, Type, Value};

/// A release of LLVM. Up to 3.9 the minor number counts, and from 4 on only the major one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Release(u8);

impl Release {
    pub const OLDEST: Release = Release::v3(0);
    pub const LATEST: Release = Release::v(22);

    /// Release 3.`minor`.
    pub const fn v3(minor: u8) -> Release {
        Release(30 + minor)
    }

    /// Release `major`, from 4 on.
    pub const fn v(major: u8) -> Release {
        Release(10 * major)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 < 40 { write!(out, "3.{}", self.0 - 30) } else { write!(out, "{}", self.0 / 10) }
    }
}

impl FromStr for Release {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Release, Self::Err> {
        match text.split('.').map(|part| part.parse::<u8>().ok()).collect::<Option<Vec<_>>>().as_deref() {
            Some(&([3, minor @ 0..=9] | [3, minor @ 0..=9, _])) => Ok(Release::v3(minor)),
            Some(&([major @ 4..=22] | [major @ 4..=22, _] | [major @ 4..=22, _, _])) => Ok(Release::v(major)),
            _ => Err("expected a release of LLVM: 3.0 to 3.9, or 4 to 22"),
        }
    }
}

/// The IR of one release. Releases 15 and 16 have both kinds of pointer.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Dialect {
    pub release: Release,
    pub typed_pointers: bool,
}

impl Dialect {
    pub const LATEST: Dialect = Dialect { release: Release::LATEST, typed_pointers: false };

    /// The dialect of `release`, with this one's kind of pointer where there is a choice.
    pub fn at(self, release: Release) -> Dialect {
        let typed_pointers = release < Release::v(15) || (self.typed_pointers && release < Release::v(17));
        Dialect { release, typed_pointers }
    }
}

/// An instruction as it was written with typed pointers. Only the operands that are constants stay meaningful.
#[derive(Debug)]
pub struct WrittenInst {
    pub operation: Operation,
    pub operands: Box<[Value]>,
}

/// The typed forms of what a module holds. Passes ignore them, so a writer checks each before it uses it.
#[derive(Default, Debug)]
pub struct Written {
    /// Each identified struct with its twin whose fields have typed pointers, in the order of the source.
    pub structs: Vec<(Type, Type)>,
    /// The type of each global, and its operands.
    pub globals: FxHashMap<GlobalId, (Type, Vec<Value>)>,
    /// The first way in which each constant expression was written.
    pub expressions: FxHashMap<Value, Value>,
    /// The declarations of intrinsics: their place among the globals, their name and their type.
    pub intrinsics: Vec<(GlobalId, Sym, Type)>,
}
