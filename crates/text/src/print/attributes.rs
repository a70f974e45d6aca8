//! Attributes, flags and calling conventions.

use inbounds_ir::{Access, Attr, AttrKind, AttrSet, Capture, Captures, Flags, MemoryEffects, MemoryKind};

use super::writer::{Phrase, Writer};
use crate::keywords::{self, name_of};

/// The names that together make up `bits`. A table lists each group before its members.
fn names_in<T: Copy>(
    table: &[(&'static str, T)],
    mut bits: u64,
    bits_of: fn(T) -> u64,
) -> impl Iterator<Item = &'static str> {
    table.iter().filter_map(move |&(name, entry)| {
        let is_present = bits & bits_of(entry) == bits_of(entry);
        bits &= if is_present { !bits_of(entry) } else { u64::MAX };
        is_present.then_some(name)
    })
}

impl Writer<'_> {
    /// Each flag, after a space.
    #[inline]
    pub fn flags(&mut self, flags: Flags) {
        const INBOUNDS_NUW: Flags = Flags::INBOUNDS.union(Flags::NUW);
        match flags {
            _ if flags.is_empty() => {}
            Flags::NSW => self.out.text(" nsw"),
            Flags::INBOUNDS => self.out.text(" inbounds"),
            INBOUNDS_NUW => self.out.text(" inbounds nuw"),
            _ => {
                let table = if flags.intersects(Flags::FAST) { keywords::FAST_MATH } else { keywords::INTEGER_FLAGS };
                for name in names_in(table, flags.bits().into(), |flag| flag.bits().into()) {
                    self.out.byte(b' ');
                    self.out.text(name);
                }
            }
        }
    }

    /// A convention and a space, unless it is C's.
    #[inline]
    pub fn convention(&mut self, convention: u16) {
        if convention == 0 {
            return;
        }
        match name_of(keywords::CONVENTIONS, convention) {
            Some("win64cc") if self.before(5) => self.out.word("x86_64_win64cc"),
            Some("ghccc") if self.before_3(6) => self.out.word("cc 10"),
            // LLVM writes a second space after these two.
            Some(name @ ("avr_intrcc" | "avr_signalcc")) => self.out.word(&format!("{name} ")),
            Some(name) => self.out.word(name),
            None if keywords::RISCV_VLS_CONVENTIONS.contains(&convention) => {
                self.enclosed("riscv_vls_cc(", 32u32 << (convention - keywords::RISCV_VLS_CONVENTIONS.start()), ") ");
            }
            None => self.enclosed("cc", convention, " "),
        }
    }

    /// The attributes of a result or a parameter, with spaces between them.
    fn value_attrs(&mut self, set: AttrSet) {
        self.phrase(Phrase::Attrs(set), |writer| writer.attr_run(writer.module.attrs(set).all(), false));
    }

    #[inline]
    pub fn result_attrs(&mut self, set: AttrSet) {
        if set != AttrSet::EMPTY {
            self.value_attrs(set);
            self.out.byte(b' ');
        }
    }

    #[inline]
    pub fn param_attrs(&mut self, set: AttrSet) {
        if set != AttrSet::EMPTY {
            self.out.byte(b' ');
            self.value_attrs(set);
        }
    }

    /// ` #N`, unless the set is empty. Before 3.3, the attributes stood in its place.
    #[inline]
    pub fn group_reference(&mut self, set: AttrSet) {
        if set != AttrSet::EMPTY && self.before_3(3) {
            self.param_attrs(set);
        } else if set != AttrSet::EMPTY
            && let Some(&number) = self.survey.group_numbers.get(&set)
        {
            self.enclosed(" #", number, "");
        }
    }

    pub fn attribute_group(&mut self, number: usize) {
        self.enclosed("attributes #", number as u64, " = { ");
        self.attr_run(self.module.attrs(self.survey.attribute_groups[number]).all(), true);
        self.out.text(" }\n");
    }

    pub fn attr_run(&mut self, attrs: &[Attr], in_group: bool) {
        if self.before(21) {
            return self.old_attr_run(attrs, in_group);
        }
        for (index, attr) in attrs.iter().enumerate() {
            self.out.text_if(index > 0, " ");
            self.attr(attr, in_group);
        }
    }

    pub fn attr(&mut self, attr: &Attr, in_group: bool) {
        self.out.text(attr.kind().map_or("", AttrKind::name));
        match *attr {
            Attr::Flag(_) | Attr::Int(AttrKind::UwTable, 2) => {}
            Attr::Int(AttrKind::Align | AttrKind::AlignStack, bytes) if in_group => self.enclosed("=", bytes, ""),
            Attr::Int(AttrKind::Align, bytes) => self.enclosed(" ", bytes, ""),
            Attr::Int(kind, bits) => {
                self.out.byte(b'(');
                self.packed_argument(kind, bits);
                self.out.byte(b')');
            }
            Attr::Type(_, ty) => {
                self.out.byte(b'(');
                self.ty(ty);
                self.out.byte(b')');
            }
            Attr::Range(ref low, ref high) => {
                self.enclosed("(i", low.width(), " ");
                self.list([low, high], Self::signed_int);
                self.out.byte(b')');
            }
            Attr::Ranges(ref ranges) => {
                self.out.byte(b'(');
                self.list(ranges, |writer, &(low, high)| {
                    writer.out.byte(b'(');
                    writer.list([low, high], |writer, limit| writer.out.signed(limit));
                    writer.out.byte(b')');
                });
                self.out.byte(b')');
            }
            Attr::String(key, value) => {
                self.out.string(self.module.text(key));
                if !value.is_empty() {
                    self.out.byte(b'=');
                    self.out.string(self.module.text(value));
                }
            }
        }
    }

    fn packed_argument(&mut self, kind: AttrKind, bits: u64) {
        let joined = |table, separator| names_in(table, bits, |bits| bits).collect::<Vec<_>>().join(separator);
        match kind {
            AttrKind::UwTable => self.out.text("sync"),
            AttrKind::Memory => self.memory_effects(MemoryEffects(bits as u16)),
            AttrKind::Captures => self.captures(Captures::from_bits(bits)),
            AttrKind::NoFpClass => self.out.text(&joined(keywords::FLOAT_CLASSES, " ")),
            AttrKind::AllocKind => self.out.string(joined(keywords::ALLOCATION_KINDS, ",").as_bytes()),
            AttrKind::AllocSize if bits as u32 == u32::MAX => self.out.number(bits >> 32),
            AttrKind::AllocSize | AttrKind::VScaleRange => {
                self.enclosed("", bits >> 32, ",");
                self.out.number(bits as u32);
            }
            _ => self.out.number(bits),
        }
    }

    fn memory_effects(&mut self, effects: MemoryEffects) {
        let default = effects.get(MemoryKind::Other);
        let first = (!default.is_empty() || effects == MemoryEffects::NONE).then_some(("", default));
        let kinds = keywords::MEMORY_KINDS.iter().map(|&(name, kind)| (name, effects.get(kind)));
        self.list(
            first.into_iter().chain(kinds.filter(|entry| entry.1 != default)),
            |writer, (kind, access): (_, Access)| {
                writer.out.text(kind);
                writer.out.text_if(!kind.is_empty(), ": ");
                writer.out.text(name_of(keywords::ACCESSES, access).unwrap_or_default());
            },
        );
    }

    fn captures(&mut self, Captures { other, returned }: Captures) {
        let components = |writer: &mut Self, capture: Capture| {
            writer.out.text_if(capture.is_empty(), "none");
            let names = names_in(keywords::CAPTURES, capture.bits().into(), |part| part.bits().into());
            writer.list(names, |writer, name| writer.out.text(name));
        };
        if !other.is_empty() || other == returned {
            components(self, other);
        }
        if other != returned {
            self.out.text(if other.is_empty() { "ret: " } else { ", ret: " });
            components(self, returned);
        }
    }
}
