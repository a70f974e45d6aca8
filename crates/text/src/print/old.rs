//! What older releases spell in other ways.

use inbounds_dialect::history;
use inbounds_ir::metadata_schema::{Names, flags};
use inbounds_ir::{Attr, AttrKind, DebugRecord, Field, Function, MemoryEffects, NodeKind, RecordKind, Release, Value};

use super::writer::Writer;

/// Later languages are written as numbers, which any release reads.
const LAST_LANGUAGE_OF_DWARF_5: u32 = 0x24;

impl Writer<'_> {
    #[inline(always)]
    pub fn before(&self, major: u8) -> bool {
        self.release < Release::v(major)
    }

    #[inline(always)]
    pub fn before_3(&self, minor: u8) -> bool {
        self.release < Release::v3(minor)
    }

    pub fn poison_word(&self) -> &'static str {
        if self.before(12) { "undef" } else { "poison" }
    }

    /// Attributes in the words of a release before 21, and close to its order.
    #[cold]
    pub fn old_attr_run(&mut self, attrs: &[Attr], in_group: bool) {
        use AttrKind::*;
        // Each is a word that goes before a kind, or else an attribute as it is.
        let mut entries: Vec<(Option<AttrKind>, Result<&str, &Attr>)> = Vec::new();
        let is_bare = |kind| self.release < history::attribute_names_type_since(kind);
        for attr in attrs {
            match *attr {
                Attr::Int(Captures, 0) => entries.push((Some(NoCfCheck), Ok("nocapture"))),
                Attr::Int(Memory, bits) if self.before(16) => {
                    let words = inbounds_dialect::legacy_memory_words(MemoryEffects(bits as u16), self.release);
                    entries.extend(words.into_iter().flatten().map(|word| {
                        let place = match word {
                            "argmemonly" => Builtin,
                            "readnone" | "readonly" => Returned,
                            "writeonly" => ZExt,
                            _ => InlineHint,
                        };
                        (Some(place), Ok(word))
                    }));
                }
                Attr::Type(ByVal, _) if is_bare(ByVal) => entries.push((Some(Cold), Ok("byval"))),
                Attr::Type(SRet, _) if is_bare(SRet) => entries.push((Some(SwiftAsync), Ok("sret"))),
                Attr::Type(InAlloca, _) if is_bare(InAlloca) => entries.push((Some(InReg), Ok("inalloca"))),
                _ => entries.push((attr.kind(), Err(attr))),
            }
        }
        entries.sort_by_key(|(kind, word)| (kind.is_none(), *kind, word.is_err()));
        for (index, (_, entry)) in entries.into_iter().enumerate() {
            self.out.text_if(index > 0, " ");
            match entry {
                Ok(word) => self.out.text(word),
                Err(attr) => self.attr(attr, in_group),
            }
        }
    }

    /// A debug record as the call that it was before release 19.
    #[cold]
    pub fn record_as_call(&mut self, body: &Function, record: &DebugRecord) {
        self.out.text("  call void @");
        self.out.text(history::record_intrinsic(record.kind));
        self.out.text("(metadata ");
        self.record_values(body, record);
        self.out.text_if(record.kind == RecordKind::Value && self.before(6), ", i64 0");
        let mut rest: Vec<Value> = std::iter::once(record.variable).chain(record.expression).map(Value::from).collect();
        if let RecordKind::Assign(assignment) = record.kind {
            rest.extend([assignment.id.into(), assignment.address, assignment.address_expression.into()]);
        }
        for operand in rest {
            self.out.text_if(record.kind != RecordKind::Label, ", metadata ");
            self.record_operand(body, operand);
        }
        self.out.text("), !dbg ");
        self.node(record.location);
        self.out.byte(b'\n');
    }

    /// Writes a field with its name if the release spells it in another way, and says whether it does.
    #[cold]
    pub fn old_field(&mut self, kind: NodeKind, name: &str, field: Field) -> bool {
        match (kind, name, field) {
            (NodeKind::DISubprogram, "spFlags", Field::Int(bits)) if self.before(8) => {
                let has = |flag: u32| bits & flag != 0;
                self.out.text(&format!(
                    "isLocal: {}, isDefinition: {}, isOptimized: {}",
                    has(flags::SP_LOCAL_TO_UNIT),
                    has(flags::SP_DEFINITION),
                    has(flags::SP_OPTIMIZED)
                ));
                if let Some(name) =
                    Names::Virtuality.name(bits & flags::SP_VIRTUALITY).filter(|_| has(flags::SP_VIRTUALITY))
                {
                    self.out.text(", virtuality: ");
                    self.out.text(name);
                }
            }
            (NodeKind::DISubprogram, "retainedNodes", Field::Node(list)) if self.before(7) => {
                self.out.text("variables: ");
                self.node(list);
            }
            (_, "language" | "runtimeLang", Field::Int(number)) if number > LAST_LANGUAGE_OF_DWARF_5 => {
                self.out.text(name);
                self.enclosed(": ", number, "");
            }
            _ => return false,
        }
        true
    }
}
