//! Where arguments and results go, once the front end has lowered its types.

use inbounds_ir::{Align, AttrKind, AttrSetData, FloatKind, Module, Type};
use smallvec::SmallVec;

use super::registers::*;
use super::select::parts::{Part, Parts};
use crate::Refusal;
use crate::machine::{Class, Reg, RegSet};

pub const ARGUMENTS: [Reg; 6] = [RDI, RSI, RDX, RCX, R8, R9];
pub const VECTOR_ARGUMENTS: u8 = 8;
pub const WINDOWS_ARGUMENTS: [Reg; 4] = [RCX, RDX, R8, R9];
const RESULTS: [Reg; 3] = [RAX, RDX, RCX];

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Convention {
    SystemV,
    Cold,
    PreserveMost,
    PreserveAll,
    Windows,
}

impl Convention {
    pub fn numbered(number: u16) -> Result<Convention, Refusal> {
        match number {
            // `ccc`, `fastcc` and `x86_64_sysvcc`, and those of 32-bit x86, which mean nothing here.
            0 | 8 | 78 | 64 | 65 | 70 => Ok(Convention::SystemV),
            9 => Ok(Convention::Cold),
            14 => Ok(Convention::PreserveMost),
            15 => Ok(Convention::PreserveAll),
            79 => Ok(Convention::Windows),
            _ => Err(Refusal::new(format_args!("the calling convention cc{number}"))),
        }
    }

    /// What a callee must leave as it was, unless it returns something there.
    pub fn preserved(self) -> RegSet {
        match self {
            Convention::SystemV => CALLEE_SAVED,
            Convention::Cold => (GENERAL | VECTOR) - RAX.bit(),
            Convention::PreserveMost => GENERAL - R11.bit(),
            Convention::PreserveAll => (GENERAL | VECTOR) - R11.bit(),
            Convention::Windows => CALLEE_SAVED | RSI.bit() | RDI.bit() | (VECTOR - RegSet(0x3f << 16)),
        }
    }

    /// What a caller takes to be lost. It relies on no vector register, of which only a half may be kept.
    pub fn clobbered(self) -> RegSet {
        let kept = if self == Convention::Cold { CALLEE_SAVED } else { self.preserved() - RAX.bit() };
        (GENERAL - kept) | VECTOR
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Spot {
    Reg(Reg),
    /// An offset from the first argument on the stack.
    Stack(i32),
    /// The top of the x87 stack, or the register below it.
    X87,
}

#[derive(Clone, Debug)]
pub enum Passing {
    /// One for each part.
    Parts(SmallVec<[Spot; 2]>),
    /// The bytes behind a `byval` pointer.
    Bytes { offset: i32, size: u32 },
    /// The address of a copy, as Windows passes what has more than eight bytes.
    Reference(Spot),
}

/// Hands out the places of the arguments of one call, in order.
pub struct Arguments {
    convention: Convention,
    pub general_count: u8,
    pub vector_count: u8,
    pub stack_size: u32,
    pub stack_align: Align,
}

/// No call passes more on the stack.
const STACK_LIMIT: u64 = 1 << 30;

impl Arguments {
    pub fn new(convention: Convention) -> Arguments {
        // A Windows callee may keep its four registers there.
        let stack_size = if convention == Convention::Windows { 32 } else { 0 };
        Arguments { convention, general_count: 0, vector_count: 0, stack_size, stack_align: Align::from_log2(3) }
    }

    fn on_stack(&mut self, size: u64, align: Align) -> Result<i32, Refusal> {
        let offset = u64::from(self.stack_size).next_multiple_of(align.bytes().max(8));
        let end = offset.saturating_add(size);
        if end > STACK_LIMIT {
            return Err(Refusal::new("more than 1 GiB of arguments"));
        }
        self.stack_size = end.next_multiple_of(8) as u32;
        self.stack_align = self.stack_align.max(align);
        Ok(offset as i32)
    }

    pub fn pointer(&mut self) -> Result<Spot, Refusal> {
        self.place(Part::scalar(Type::PTR), true)
    }

    fn place(&mut self, part: Part, is_named: bool) -> Result<Spot, Refusal> {
        if self.convention == Convention::Windows {
            let Some(&general) = WINDOWS_ARGUMENTS.get(usize::from(self.general_count)) else {
                return self.on_stack(8, Align::ONE).map(Spot::Stack);
            };
            self.general_count += 1;
            return Ok(Spot::Reg(if part.class == Class::General { general } else { xmm(self.general_count - 1) }));
        }
        let width = if part.ty.is_vector() { part.width.max(16) } else { part.width };
        match part.class {
            Class::General if let Some(&reg) = ARGUMENTS.get(usize::from(self.general_count)) => {
                self.general_count += 1;
                Ok(Spot::Reg(reg))
            }
            Class::Vector if self.vector_count < VECTOR_ARGUMENTS && !part.is_x87() && (is_named || width <= 16) => {
                self.vector_count += 1;
                Ok(Spot::Reg(xmm(self.vector_count - 1)))
            }
            _ => self.on_stack(width.into(), Align::from_log2(width.ilog2())).map(Spot::Stack),
        }
    }

    /// `attrs` are those of the call and of the callee.
    pub fn next(
        &mut self,
        m: &Module,
        ty: Type,
        parts: &Parts,
        attrs: [&AttrSetData; 2],
        is_named: bool,
    ) -> Result<Passing, Refusal> {
        use AttrKind::{ByVal, InAlloca, Nest, Preallocated, SwiftAsync, SwiftError, SwiftSelf};
        let has = |kind| attrs.iter().any(|set| set.has(kind));
        if let Some(kind) =
            [InAlloca, Preallocated, SwiftSelf, SwiftError, SwiftAsync].into_iter().find(|&kind| has(kind))
        {
            return Err(Refusal::new(format_args!("the attribute {}", kind.name())));
        }
        let is_windows = self.convention == Convention::Windows;
        if has(Nest) {
            return Ok(Passing::Parts(smallvec::smallvec![Spot::Reg(R10)]));
        } else if let Some(copied) = attrs.iter().find_map(|set| set.ty(ByVal)) {
            if is_windows {
                return Err(Refusal::new("byval in the Windows convention"));
            } else if ty != Type::PTR {
                return Err(Refusal::new("byval in another address space"));
            }
            let size = m.alloc_size(copied).unwrap_or(u64::MAX);
            let align = attrs.iter().find_map(|set| set.align()).or(m.abi_align(copied)).unwrap_or_default();
            return Ok(Passing::Bytes { offset: self.on_stack(size.max(1), align)?, size: size as u32 });
        } else if is_windows && parts.iter().any(|part| part.ty.is_vector() || part.width > 8) {
            return if parts.len() == 1 {
                self.pointer().map(Passing::Reference)
            } else {
                Err(Refusal::new("a vector of several registers in the Windows convention"))
            };
        } else if ty.int_width() == Some(128) && !is_windows && usize::from(self.general_count) + 2 > ARGUMENTS.len() {
            let offset = self.on_stack(16, Align::from_log2(4))?;
            return Ok(Passing::Parts(smallvec::smallvec![Spot::Stack(offset), Spot::Stack(offset + 8)]));
        }
        parts.iter().map(|&part| self.place(part, is_named)).collect::<Result<_, _>>().map(Passing::Parts)
    }
}

/// The places of a result's parts. `None` if it goes through memory, whose address is a first argument.
pub fn results(parts: &Parts) -> Option<SmallVec<[Spot; 2]>> {
    let mut general = RESULTS.into_iter();
    let mut vectors = 0;
    let mut x87 = 0..2;
    let place = |part: &Part| match part.class {
        Class::General => general.next().map(Spot::Reg),
        Class::Vector if part.is_x87() => x87.next().map(|_| Spot::X87),
        Class::Vector => {
            let is_scalar = matches!(
                part.ty.float_kind(),
                Some(FloatKind::Single | FloatKind::Double | FloatKind::Half | FloatKind::Quad)
            );
            vectors += 1;
            (vectors <= if is_scalar { 2 } else { 4 }).then(|| Spot::Reg(xmm(vectors - 1)))
        }
    };
    parts.iter().map(place).collect()
}
