//! Naming new globals.

use inbounds_ir::{Module, Sym};

/// `stem`, or that with a number if a global has the name already.
pub fn unused_name(m: &Module, stem: &[u8]) -> Sym {
    let mut name = m.sym(stem);
    let mut number = 0;
    while m.lookup(name).is_some() {
        number += 1;
        name = m.sym([stem, format!(".{number}").as_bytes()].concat());
    }
    name
}
