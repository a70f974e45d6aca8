//! Merging named metadata, and the module flags, each of which says how it is merged.

use std::sync::Arc;

use inbounds_ir::{Field, Md, Module, Sym};
use rustc_hash::{FxHashMap, FxHashSet};

const FLAGS: &str = "llvm.module.flags";

/// The numbers by which a flag says what happens if two modules have it.
mod behavior {
    pub const ERROR: u64 = 1;
    pub const WARNING: u64 = 2;
    pub const REQUIRE: u64 = 3;
    pub const OVERRIDE: u64 = 4;
    pub const APPEND: u64 = 5;
    pub const APPEND_UNIQUE: u64 = 6;
    pub const MAX: u64 = 7;
    pub const MIN: u64 = 8;
}

struct Flag {
    behavior: u64,
    key: Sym,
    value: Field,
    /// The lists that other modules have appended.
    appended: Vec<Md>,
    file: Arc<str>,
    /// How many modules have it.
    count: usize,
}

#[derive(Default)]
pub struct NamedMetadata {
    lists: Vec<(Sym, Vec<Md>)>,
    places: FxHashMap<Sym, usize>,
    listed: FxHashSet<(Sym, Md)>,
    flags: Vec<Flag>,
    flag_places: FxHashMap<Sym, usize>,
    modules: usize,
}

impl NamedMetadata {
    pub fn add(&mut self, source: &Module, file: &Arc<str>, warnings: &mut Vec<String>) -> Result<(), String> {
        self.modules += 1;
        for (name, nodes) in &source.named_metadata {
            let place = *self.places.entry(*name).or_insert_with(|| {
                self.lists.push((*name, Vec::new()));
                self.lists.len() - 1
            });
            for &node in nodes {
                if source.text(*name) == FLAGS.as_bytes() {
                    self.add_flag(source, node, file, warnings)?;
                } else if self.listed.insert((*name, node)) {
                    self.lists[place].1.push(node);
                }
            }
        }
        Ok(())
    }

    fn add_flag(&mut self, m: &Module, node: Md, file: &Arc<str>, warnings: &mut Vec<String>) -> Result<(), String> {
        use behavior::*;
        let &[behavior, Field::Str(key), value] = &*m.node(node).fields else { return Ok(()) };
        let behavior = m.field_u64(behavior).unwrap_or(ERROR);
        let new = Flag { behavior, key, value, appended: Vec::new(), file: file.clone(), count: 1 };
        if behavior == REQUIRE {
            if self.listed.insert((key, node)) {
                self.flags.push(new);
            }
            return Ok(());
        }
        let Some(&place) = self.flag_places.get(&key) else {
            self.flag_places.insert(key, self.flags.len());
            self.flags.push(new);
            return Ok(());
        };
        let old = &mut self.flags[place];
        old.count += 1;
        let old_file = old.file.clone();
        let conflict = |what| {
            format!(
                "the module flag '{}' has different {what} in {old_file} and {file}",
                String::from_utf8_lossy(m.text(key))
            )
        };
        let differs = old.value != value;
        if differs && (old.behavior == WARNING || behavior == WARNING) {
            warnings.push(conflict("values"));
        }
        let replaces = match (old.behavior, behavior) {
            (OVERRIDE, OVERRIDE) | (ERROR, ERROR) if differs => return Err(conflict("values")),
            (OVERRIDE, _) | (ERROR, ERROR) | (WARNING, WARNING) => false,
            (_, OVERRIDE) => true,
            (APPEND, APPEND) | (APPEND_UNIQUE, APPEND_UNIQUE) => {
                old.appended.extend(value.as_node());
                false
            }
            (MAX, MAX | WARNING) | (WARNING, MAX) => m.field_u64(value) > m.field_u64(old.value),
            (MIN, MIN | WARNING) | (WARNING, MIN) => m.field_u64(value) < m.field_u64(old.value),
            _ => return Err(conflict("behaviors")),
        };
        if old.behavior == WARNING || behavior == OVERRIDE {
            old.behavior = behavior;
        }
        if replaces {
            old.value = value;
            old.file = new.file;
        }
        Ok(())
    }

    fn final_value(&self, m: &Module, flag: &Flag) -> Field {
        match (flag.behavior, flag.value) {
            // A module that lacks such a flag has not made its promise.
            (behavior::MIN, Field::Value(value)) if flag.count < self.modules => {
                Field::Value(m.zero(m.constant_type(value)))
            }
            (_, Field::Node(first)) if !flag.appended.is_empty() => {
                let lists = std::iter::once(&first).chain(&flag.appended);
                let mut fields: Vec<Field> = lists.flat_map(|&list| m.node(list).fields.iter().copied()).collect();
                if flag.behavior == behavior::APPEND_UNIQUE {
                    let mut seen = FxHashSet::default();
                    fields.retain(|&field| seen.insert(field));
                }
                Field::Node(m.tuple(&fields))
            }
            _ => flag.value,
        }
    }

    fn check_requirement(&self, m: &Module, flag: &Flag) -> Result<(), String> {
        let Some(&[Field::Str(key), value]) = flag.value.as_node().map(|node| &*m.node(node).fields) else {
            return Ok(());
        };
        let Some(other) = self.flag_places.get(&key).map(|&place| &self.flags[place]) else { return Ok(()) };
        if self.final_value(m, other) == value {
            return Ok(());
        }
        let key = String::from_utf8_lossy(m.text(key));
        Err(format!("{} requires another value of the module flag '{key}' than {} gives it", flag.file, other.file))
    }

    pub fn finish(mut self, m: &Module) -> Result<Vec<(Sym, Vec<Md>)>, String> {
        let mut nodes = Vec::new();
        for flag in &self.flags {
            if flag.behavior == behavior::REQUIRE {
                self.check_requirement(m, flag)?;
            }
            let behavior = Field::Value(m.int(inbounds_ir::Type::I32, flag.behavior as i64));
            nodes.push(m.tuple(&[behavior, Field::Str(flag.key), self.final_value(m, flag)]));
        }
        if let Some(&place) = self.places.get(&m.sym(FLAGS)) {
            self.lists[place].1 = nodes;
        }
        Ok(self.lists)
    }
}
