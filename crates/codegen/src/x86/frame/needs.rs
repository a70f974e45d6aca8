//! What selection learns about the frame, before registers are handed out.

use inbounds_ir::{Align, AttrKind, AttrSetData, Module};

use super::BASE_POINTER;
use crate::machine::{Function, RegSet, RegisterFile};
use crate::x86::convention::Convention;
use crate::x86::registers::{GENERAL, RBP, VECTOR};
use crate::{FramePointer, Refusal, Settings};

/// What the ABI promises at a call.
pub const STACK_ALIGN: u64 = 16;
const PAGE_SIZE: u32 = 4096;

/// Attributes that ask for code which is not made. Leaving it out could leave a program unprotected.
const REFUSED_ATTRIBUTES: [AttrKind; 4] =
    [AttrKind::SafeStack, AttrKind::ShadowCallStack, AttrKind::SpeculativeLoadHardening, AttrKind::FnRetThunkExtern];
/// The same for strings, each with the value by which it asks for nothing.
const REFUSED_STRINGS: [(&str, Option<&[u8]>); 10] = [
    ("split-stack", None),
    ("zero-call-used-regs", Some(b"skip")),
    ("patchable-function", None),
    ("patchable-function-entry", Some(b"0")),
    ("patchable-function-prefix", Some(b"0")),
    ("fentry-call", Some(b"false")),
    ("function-instrument", Some(b"xray-never")),
    ("xray-instruction-threshold", None),
    ("no_caller_saved_registers", None),
    ("indirect-tls-seg-refs", None),
];
const REFUSED_FEATURES: [&str; 5] = ["+retpoline", "+lvi-", "+seses", "+harden-sls", "+soft-float"];

pub struct Needs {
    pub convention: Convention,
    /// The registers in which the function returns something.
    pub results: RegSet,
    pub makes_calls: bool,
    pub moves_stack_pointer: bool,
    /// No two accesses to a growing stack may lie further apart.
    pub probe_interval: Option<u32>,
    pub frame_pointer: FramePointer,
    /// Whether a function without a frame pointer leaves its caller's in place, for a profiler to follow.
    keeps_frame_chain: bool,
    pub(super) outgoing_size: u32,
    pub(super) outgoing_align: u64,
    pub(super) align: u64,
    /// Whether the caller may have left the stack less aligned than the ABI says.
    pub distrusts_caller: bool,
    pub(super) has_red_zone: bool,
    pub(super) is_naked: bool,
}

impl Needs {
    pub fn new(m: &Module, attrs: &AttrSetData, convention: Convention, settings: &Settings) -> Result<Needs, Refusal> {
        refuse_unknown_protection(m, attrs)?;
        let is_naked = attrs.has(AttrKind::Naked);
        let stated_frame_pointer = m.string_attr(attrs, "frame-pointer");
        let frame_pointer = match stated_frame_pointer {
            _ if is_naked => FramePointer::None,
            None => settings.frame_pointer,
            Some(b"none") => FramePointer::None,
            Some(b"non-leaf" | b"non-leaf-no-reserve") => FramePointer::NonLeaf,
            Some(_) => FramePointer::All,
        };
        let stated_interval =
            m.string_attr(attrs, "stack-probe-size").and_then(|text| str::from_utf8(text).ok()?.parse().ok());
        let interval = stated_interval.unwrap_or(PAGE_SIZE).clamp(16, 1 << 30) & !15;
        let stated_align = attrs.int(AttrKind::AlignStack);
        Ok(Needs {
            convention,
            results: RegSet::EMPTY,
            makes_calls: false,
            moves_stack_pointer: false,
            probe_interval: m.string_attr(attrs, "probe-stack").map(|_| interval),
            frame_pointer,
            keeps_frame_chain: frame_pointer == FramePointer::NonLeaf
                && stated_frame_pointer != Some(b"non-leaf-no-reserve"),
            outgoing_size: 0,
            outgoing_align: STACK_ALIGN,
            align: stated_align.unwrap_or(1),
            distrusts_caller: !is_naked && (stated_align.is_some() || m.string_attr(attrs, "stackrealign").is_some()),
            has_red_zone: !attrs.has(AttrKind::NoRedZone) && convention != Convention::Windows,
            is_naked,
        })
    }

    pub fn note_call(&mut self, stack_size: u32, align: Align) {
        self.makes_calls = true;
        self.outgoing_size = self.outgoing_size.max(stack_size);
        self.outgoing_align = self.outgoing_align.max(align.bytes());
    }

    pub fn note_slots(&mut self, code: &Function) {
        let aligns = code.slots.values().iter().map(|slot| slot.align.bytes());
        self.align = aligns.fold(self.align, u64::max);
        if self.makes_calls || self.moves_stack_pointer || self.distrusts_caller {
            self.align = self.align.max(self.outgoing_align);
        }
    }

    pub(super) fn realigns(&self) -> bool {
        self.align > STACK_ALIGN || self.distrusts_caller
    }

    pub(super) fn has_frame_pointer(&self) -> bool {
        let is_asked_for = match self.frame_pointer {
            FramePointer::None => false,
            FramePointer::NonLeaf => self.makes_calls,
            FramePointer::All => true,
        };
        is_asked_for || self.moves_stack_pointer || self.realigns()
    }

    /// The registers that point into the frame.
    pub(super) fn reserved(&self) -> RegSet {
        match (self.has_frame_pointer(), self.realigns() && self.moves_stack_pointer) {
            (false, _) => RegSet::EMPTY,
            (true, false) => RBP.bit(),
            (true, true) => RBP.bit() | BASE_POINTER.bit(),
        }
    }

    pub fn register_file(&self) -> RegisterFile {
        let chain = if self.keeps_frame_chain { RBP.bit() } else { RegSet::EMPTY };
        RegisterFile {
            general: GENERAL - self.reserved() - chain,
            vector: VECTOR,
            callee_saved: Convention::SystemV.preserved(),
        }
    }
}

fn refuse_unknown_protection(m: &Module, attrs: &AttrSetData) -> Result<(), Refusal> {
    if let Some(kind) = REFUSED_ATTRIBUTES.into_iter().find(|&kind| attrs.has(kind)) {
        return Err(Refusal::new(format_args!("the attribute {}", kind.name())));
    }
    if m.flag("override-stack-alignment").is_some_and(|align| !matches!(m.field_u64(align), Some(0 | STACK_ALIGN))) {
        return Err(Refusal::new("a stack alignment other than 16"));
    }
    for (name, idle) in REFUSED_STRINGS {
        if m.string_attr(attrs, name).is_some_and(|value| Some(value) != idle) {
            return Err(Refusal::new(format_args!("the attribute \"{name}\"")));
        }
    }
    for feature in m.string_attr(attrs, "target-features").unwrap_or_default().split(|&byte| byte == b',') {
        if REFUSED_FEATURES.iter().any(|start| feature.starts_with(start.as_bytes())) {
            return Err(Refusal::new(format_args!("the feature {}", String::from_utf8_lossy(feature))));
        }
    }
    Ok(())
}
