//! Module flags, and the other named metadata whose form is fixed.

use rustc_hash::FxHashMap;

use super::{Check, require};
use crate::{Field, Module};

mod merge {
    pub const REQUIRE: u64 = 3;
    pub const APPEND: u64 = 5;
    pub const APPEND_UNIQUE: u64 = 6;
    pub const MAX: u64 = 7;
    pub const MIN: u64 = 8;
}

pub fn check(m: &Module) -> Check {
    for name in ["llvm.ident", "llvm.commandline"] {
        require!(
            m.named_nodes(name).iter().all(|&node| matches!(*m.node(node).fields, [Field::Str(_)])),
            "each entry of !{name} must hold one string"
        );
    }
    let mut values = FxHashMap::default();
    let mut required = Vec::new();
    for &flag in m.named_nodes("llvm.module.flags") {
        let [behaviour, Field::Str(key), value] = *m.node(flag).fields else {
            return Err("a module flag is a merge behaviour, a name and a value".into());
        };
        let name = String::from_utf8_lossy(m.text(key));
        let number = value.as_value().and_then(|value| m.as_int(value));
        let behaviour = m
            .field_u64(behaviour)
            .filter(|behaviour| (1..=merge::MIN).contains(behaviour))
            .ok_or("a module flag has an unknown merge behaviour")?;
        let is_valid = match behaviour {
            merge::REQUIRE => match value.as_node().map(|pair| &*m.node(pair).fields) {
                Some(&[Field::Str(other), wanted]) => {
                    required.push((other, wanted));
                    continue;
                }
                _ => false,
            },
            merge::APPEND | merge::APPEND_UNIQUE => value.as_node().is_some(),
            merge::MAX => number.is_some(),
            merge::MIN => number.as_ref().is_some_and(|number| !number.is_negative()),
            _ => number.is_some() || !matches!(&*name, "wchar_size" | "SemanticInterposition"),
        };
        let is_call_edge = |edge: &Field| {
            edge.as_node().is_some_and(|edge| matches!(*m.node(edge).fields, [Field::Value(_) | Field::Null, Field::Value(_) | Field::Null, count] if m.field_u64(count).is_some()))
        };
        let is_valid = is_valid
            && (name != "CG Profile"
                || value.as_node().is_some_and(|edges| m.node(edges).fields.iter().all(is_call_edge)));
        require!(is_valid, "the value of the module flag \"{name}\" does not fit it");
        require!(values.insert(key, value).is_none(), "the module flag \"{name}\" is repeated");
    }
    for (key, wanted) in required {
        require!(
            values.get(&key) == Some(&wanted),
            "the module flag \"{}\" does not have the value that another requires",
            String::from_utf8_lossy(m.text(key))
        );
    }
    Ok(())
}
