//! Debug information for an older release: fewer fields, and only the records that it can call intrinsics for.

use inbounds_ir::metadata_schema::{Names, dwarf, flags};
use inbounds_ir::{
    DebugRecord, Field, FunctionInfo, Global, GlobalKind, IntrinsicSpec, Md, Module, Node, NodeKind, RecordKind,
    Release, Sym, Type,
};

use super::Lowering;
use crate::{Map, history, rewrite, strip_debug_info};

/// Before this, compile units, subprograms and global variables were linked in other ways.
const OLDEST_WITH_DEBUG_INFO: Release = Release::v(4);
/// The last bit of `flags` and of `spFlags` that each release added.
const FLAG_BITS: [(u8, u32); 4] = [(4, 20), (7, 23), (9, 29), (22, 31)];
/// This flag took the bit of an older one.
const EXPORTS_SYMBOLS: u32 = 1 << 15;
const SUBPROGRAM_FLAG_BITS: [(u8, u32); 4] = [(4, 4), (9, 8), (10, 11), (22, 31)];

const LINE_TABLES_ONLY: u32 = 2;
const DIRECTIVES_ONLY: u32 = 3;
const APPLE_NAME_TABLE: u32 = 3;

fn operation_since(operation: u32) -> u8 {
    use dwarf::*;
    match operation {
        OP_DEREF | OP_CONSTU | OP_STACK_VALUE | OP_LLVM_FRAGMENT => 4,
        OP_PLUS_UCONST | OP_PLUS | OP_MINUS | OP_SWAP | OP_XDEREF => 5,
        OP_MUL => 6,
        OP_DIV | OP_MOD | OP_OR | OP_AND | OP_XOR | OP_SHL | OP_SHR | OP_SHRA | OP_LIT0 | OP_NOT | OP_DUP => 7,
        OP_LLVM_CONVERT | OP_LLVM_TAG_OFFSET | OP_DEREF_SIZE => 9,
        OP_LLVM_ENTRY_VALUE | OP_REG0..=OP_BREG31 | OP_REGX | OP_BREGX => 10,
        OP_PUSH_OBJECT_ADDRESS => 11,
        OP_CONSTS | OP_OVER | OP_LLVM_IMPLICIT_POINTER => 12,
        OP_LLVM_ARG => 13,
        OP_EQ..=OP_NE => 17,
        OP_LLVM_EXTRACT_BITS_SEXT | OP_LLVM_EXTRACT_BITS_ZEXT => 19,
        _ => 21,
    }
}

impl Lowering {
    pub(super) fn debug_info(&mut self, m: &mut Module, warn: &dyn Fn(&str)) {
        let mut fits = self.release >= OLDEST_WITH_DEBUG_INFO;
        let (mut has_any, mut lacking) = (false, Map::default());
        if fits {
            self.records(m);
        }
        rewrite::edit_metadata(m, |m, node, fields| {
            has_any |= node.kind != NodeKind::Tuple;
            let newer = || {
                (0..node.kind.fields().len())
                    .filter(|&slot| self.release < history::debug_field_since(node.kind, node.kind.fields()[slot].name))
                    .collect()
            };
            let newer: &Vec<usize> = lacking.entry(node.kind).or_insert_with(newer);
            fits = fits && self.node(m, node, newer, fields);
        });
        if has_any && !fits {
            strip_debug_info(m);
            // Other metadata may mention what is gone.
            rewrite::edit_metadata(m, |m, _, fields| {
                let is_debug =
                    |field: &&mut Field| field.as_node().is_some_and(|node| m.node(node).kind != NodeKind::Tuple);
                fields.iter_mut().filter(is_debug).for_each(|field| *field = Field::Null);
            });
            let mut lists = std::mem::take(&mut m.named_metadata);
            lists.iter_mut().for_each(|list| list.1.retain(|&node| m.node(node).kind == NodeKind::Tuple));
            m.named_metadata = lists;
            warn(&format!("dropping debug info that LLVM {} cannot express", self.release));
        } else if self.before(19) {
            self.declare_record_intrinsics(m);
        }
    }

    fn mask(&self, last_bits: &[(u8, u32)]) -> u32 {
        last_bits.iter().rfind(|entry| !self.before(entry.0)).map_or(0, |entry| u32::MAX >> (31 - entry.1))
    }

    /// Clears the `newer` slots, and says whether the release can express the rest.
    fn node(&self, m: &Module, node: &Node, newer: &[usize], fields: &mut [Field]) -> bool {
        use NodeKind::*;
        for (slot, (spec, field)) in node.kind.fields().iter().zip(fields.iter_mut()).enumerate() {
            *field = match (spec.name, *field) {
                _ if newer.contains(&slot) => {
                    if spec.absent_is_null() {
                        Field::Null
                    } else {
                        Field::Int(spec.default)
                    }
                }
                ("flags", Field::Int(bits)) if self.before(10) => {
                    Field::Int(bits & self.mask(&FLAG_BITS) & !EXPORTS_SYMBOLS)
                }
                ("flags", Field::Int(bits)) => Field::Int(bits & self.mask(&FLAG_BITS)),
                ("spFlags", Field::Int(bits)) => Field::Int(bits & self.mask(&SUBPROGRAM_FLAG_BITS)),
                ("tag", Field::Int(dwarf::TAG_VARIABLE)) if node.kind == DIDerivedType && self.before(18) => {
                    Field::Int(dwarf::TAG_MEMBER)
                }
                ("tag", Field::Int(dwarf::TAG_TEMPLATE_ALIAS | dwarf::TAG_LLVM_PTRAUTH_TYPE)) if self.before(19) => {
                    Field::Int(dwarf::TAG_TYPEDEF)
                }
                ("tag", Field::Int(dwarf::TAG_IMMUTABLE_TYPE)) if self.before(14) => Field::Int(dwarf::TAG_CONST_TYPE),
                ("tag", Field::Int(dwarf::TAG_VARIANT_PART)) if self.before(7) => return false,
                ("size" | "offset", Field::Node(_)) if self.before(21) => return false,
                ("language", Field::Null) => return false,
                ("value", Field::Wide(value)) if self.before(11) && m.as_u64(value).is_none() => return false,
                ("name", Field::Null) if node.kind == DIGlobalVariable && self.before(15) => {
                    Field::Str(m.sym("__unnamed"))
                }
                ("emissionKind", Field::Int(DIRECTIVES_ONLY)) if self.before(8) => Field::Int(LINE_TABLES_ONLY),
                ("nameTableKind", Field::Int(APPLE_NAME_TABLE)) if self.before(17) => Field::Int(spec.default),
                ("count", Field::Node(count))
                    if self.before(if m.node(count).kind == DIExpression { 13 } else { 7 }) =>
                {
                    m.int_field(u64::MAX)
                }
                ("count", Field::Null) if self.before(11) => m.int_field(u64::MAX),
                ("lowerBound", Field::Node(_)) if self.before(11) => Field::Null,
                ("retainedNodes", Field::Node(list)) if self.before(17) => {
                    let is_kept = |field: &Field| {
                        let kind = field.as_node().map(|node| m.node(node).kind);
                        kind == Some(DILocalVariable) || (kind == Some(DILabel) && !self.before(7))
                    };
                    let all = &m.node(list).fields;
                    let kept: Vec<Field> = all.iter().copied().filter(is_kept).collect();
                    if kept.len() == all.len() { *field } else { Field::Node(m.tuple(&kept)) }
                }
                (_, field) => field,
            };
        }
        const CHECKSUM: usize = DIFile.slot("checksumkind");
        if node.kind == DIFile
            && self.before(11)
            && matches!(fields[CHECKSUM], Field::Int(kind) if Names::ChecksumKind.name(kind) == Some("CSK_SHA256"))
        {
            fields[CHECKSUM..CHECKSUM + 2].fill(Field::Null);
        }
        const SP_FLAGS: usize = DISubprogram.slot("spFlags");
        if node.kind == DISubprogram
            && self.before(8)
            && let Field::Int(bits) = &mut fields[SP_FLAGS]
        {
            *bits &= flags::SP_VIRTUALITY | flags::SP_LOCAL_TO_UNIT | flags::SP_DEFINITION | flags::SP_OPTIMIZED;
        }
        self.release >= history::node_since(node.kind) && (node.kind != DIExpression || self.expression(fields).0)
    }

    /// Whether the release has all operations of an expression, and the fragment at its end.
    fn expression<'a>(&self, mut rest: &'a [Field]) -> (bool, &'a [Field]) {
        let mut fits = true;
        while let [Field::Int(operation), ..] = *rest
            && operation != dwarf::OP_LLVM_FRAGMENT
        {
            fits &= !self.before(operation_since(operation));
            rest = rest.get(1 + dwarf::argument_count(operation)..).unwrap_or_default();
        }
        (fits, rest)
    }

    /// False if the record must go.
    fn record(&self, m: &Module, record: &mut DebugRecord) -> bool {
        match record.kind {
            RecordKind::Label => return !self.before(7),
            RecordKind::DeclareValue => record.kind = RecordKind::Value,
            RecordKind::Assign(_) if self.before(16) => record.kind = RecordKind::Value,
            _ => {}
        }
        let elements = record.expression.map_or(&[][..], |node: Md| &m.node(node).fields);
        let (fits, fragment) = self.expression(elements);
        if fits && !(record.is_list && self.before(13)) {
            return true;
        }
        // The variable's earlier location still ends here.
        record.expression = Some(m.unique_node(NodeKind::DIExpression, fragment));
        (record.values, record.is_list) = ([m.poison(Type::I1)].into_iter().collect(), false);
        record.kind != RecordKind::Declare
    }

    fn records(&self, m: &mut Module) {
        rewrite::edit_bodies(m, |m, body| {
            for inst in rewrite::instructions(body) {
                if self.before(16) {
                    body.set_attachment(m, inst, Sym::DI_ASSIGN_ID, None);
                }
                for id in body.records(inst).map(|entry| entry.0).collect::<Vec<_>>() {
                    if body.record_mut(id).is_some_and(|record| !self.record(m, record)) {
                        body.remove_record(id);
                    }
                }
            }
        });
    }

    fn declare_record_intrinsics(&self, m: &mut Module) {
        let mut called = [("declare", 3, false), ("value", 3, false), ("label", 1, false), ("assign", 6, false)];
        for body in m.definitions().filter_map(|id| m.body(id)).filter(|body| body.has_debug_records()) {
            for (_, record) in body.all_insts().flat_map(|inst| body.records(inst)) {
                called[match record.kind {
                    RecordKind::Declare => 0,
                    RecordKind::Value | RecordKind::DeclareValue => 1,
                    RecordKind::Label => 2,
                    RecordKind::Assign(_) => 3,
                }]
                .2 = true;
            }
        }
        for (word, count, _) in called.into_iter().filter(|entry| entry.2) {
            let (name, mut params) = (format!("llvm.dbg.{word}"), vec![Type::METADATA; count]);
            if word == "value" && self.before(6) {
                params.insert(1, Type::I64);
            }
            let ty = m.function_type(Type::VOID, &params, false);
            let attrs = IntrinsicSpec::find(name.as_bytes()).map(|spec| spec.attrs(m, ty)).unwrap_or_default();
            let (name, info) = (m.sym(name), FunctionInfo { attrs, ..FunctionInfo::default() });
            if m.lookup(name).is_none() {
                m.add_global(Global::new(name, ty, GlobalKind::Function(info)));
            }
        }
    }
}
