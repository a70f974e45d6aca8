//! The layout, the flags and the metadata of a module, for an older release.

use inbounds_ir::{Field, Md, Module, Release, Type};

use super::Lowering;
use crate::rewrite;

/// The layout without the items that a release cannot read. None of those decides a size or an offset.
pub fn layout_text(text: &str, release: Release) -> String {
    let since = |item: &str| match item.as_bytes() {
        [b'm', b':', b'a'] => Release::v(9),
        [b'm', ..] => Release::v3(5),
        [b'n', b'i', ..] => Release::v(4),
        [b'A', ..] => Release::v(5),
        [b'P', ..] => Release::v(7),
        [b'F', ..] => Release::v(9),
        [b'G', ..] => Release::v(12),
        [b'p', b'0'..=b'9', ..] => Release::v3(2),
        _ => Release::OLDEST,
    };
    let items = text.split('-').filter(|item| release >= since(item));
    let parts = |item: &str| if item.starts_with('p') && release < Release::v(7) { 4 } else { usize::MAX };
    items.map(|item| item.split(':').take(parts(item)).collect::<Vec<_>>().join(":")).collect::<Vec<_>>().join("-")
}

impl Lowering {
    pub(super) fn module(&mut self, m: &mut Module) {
        if self.before_3(9) {
            m.source_filename.clear();
        }
        let flags: Vec<Md> = m.named_nodes("llvm.module.flags").iter().map(|&flag| self.flag(m, flag)).collect();
        let name = m.sym("llvm.module.flags");
        if let Some(entry) = m.named_metadata.iter_mut().find(|entry| entry.0 == name) {
            entry.1 = flags;
        }
        rewrite::map_metadata_constants(m, |m, value| self.constant(m, value).ok());
    }

    /// A flag that merges in a way which the release lacks must have one value in all modules, or the largest.
    fn flag(&self, m: &Module, flag: Md) -> Md {
        const ERROR: u64 = 1;
        const MAX: u64 = 7;
        const MIN: u64 = 8;
        let [behaviour, Field::Str(key), value] = *m.node(flag).fields else { return flag };
        // These releases knew only drafts of DWARF 5, whose output today's tools cannot read.
        if self.before(8) && m.text(key) == b"Dwarf Version" && m.field_u64(value) > Some(4) {
            return self.flag(m, m.tuple(&[behaviour, Field::Str(key), Field::Value(m.int(Type::I32, 4))]));
        }
        let way = match m.field_u64(behaviour) {
            Some(MAX | MIN) if self.before(5) => ERROR,
            Some(MIN) if self.before(16) && m.text(key) == b"PIC Level" => MAX,
            Some(MIN) if self.before(15) => ERROR,
            _ => return flag,
        };
        m.tuple(&[Field::Value(m.int(Type::I32, way as i64)), Field::Str(key), value])
    }
}
