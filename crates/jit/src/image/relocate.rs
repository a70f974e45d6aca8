//! Writes addresses into code and data.

use std::sync::Arc;

use object::elf::*;

use super::layout::{Layout, Place, Relocation, Segment};
use super::{Image, SymbolKind, Target};
use crate::memory::Access;
use crate::{Result, shown};

/// In an entry, the stub follows two words.
pub const STUB_OFFSET: usize = 16;

/// The ModR/M bytes that name the registers of the first four arguments beside an address relative to `rip`.
const ARGUMENT_FROM_RIP: [u8; 4] = [0x3d, 0x35, 0x15, 0x0d];

enum Field {
    Word(usize),
    Signed32(isize),
    Unsigned32(usize),
}

impl Image {
    /// `targets` has what each symbol that is used stands for. After a failure it may be tried again.
    pub fn relocate(&mut self, targets: &[Option<Target>]) -> Result<()> {
        if std::mem::take(&mut self.is_protected) {
            self.set_access(0..self.layout.range(Segment::ThreadLocal).end, Access::Write)?;
        }
        let template = self.template.as_ref().map_or(0, |template| Arc::as_ptr(template) as usize);
        self.write(Layout::HANDLE, &template.to_le_bytes());
        for (index, target) in targets.iter().enumerate() {
            if let (Some(entry), Some(target)) = (self.layout.symbols[index].entry, target) {
                self.fill_entry(entry, self.layout.symbols[index].kind, target);
            }
        }
        for index in 0..self.layout.relocations.len() {
            let relocation = &self.layout.relocations[index];
            let target = targets[relocation.symbol].as_ref().expect("a symbol that is used has a target");
            let (bytes, size) = self.encode(relocation, target).map_err(|cause| {
                let name = shown(self.symbol_name(&self.layout.symbols[relocation.symbol]));
                format!("{}: a reference to '{name}' {cause}", self.name)
            })?;
            self.write(relocation.place, &bytes[..size]);
        }
        Ok(())
    }

    fn write(&mut self, place: Place, bytes: &[u8]) {
        let offset = self.layout.offset(place);
        // SAFETY: relocation comes before protection.
        let memory = unsafe { self.pages.bytes() };
        memory[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    fn fill_entry(&mut self, entry: Place, kind: SymbolKind, target: &Target) {
        let start = self.address(entry) + STUB_OFFSET;
        let mut stub = Vec::new();
        let mut put = |opcode: &[u8], address: usize| {
            stub.extend_from_slice(opcode);
            let end = start + stub.len() + 4;
            stub.extend((address.wrapping_sub(end) as u32).to_le_bytes());
        };
        let mut words = match *target {
            Target::Address(address) => [address, 0],
            Target::ThreadLocal(ref template, offset) => {
                self.foreign_templates.push(template.clone());
                [Arc::as_ptr(template) as usize, offset]
            }
        };
        let mut destination = self.address(entry);
        match kind {
            SymbolKind::Indirect { slot, .. } if words[0] == start => destination = self.address(slot),
            SymbolKind::Forwarded(function) => {
                // lea ARGUMENT, [handle]
                put(&[0x48, 0x8d, ARGUMENT_FROM_RIP[function.handle_argument]], self.handle());
                words[1] = function.address;
                destination += 8;
            }
            _ => {}
        }
        // jmp [destination]
        put(&[0xff, 0x25], destination);
        self.write(entry, words.map(usize::to_le_bytes).as_flattened());
        self.write(entry.plus(STUB_OFFSET), &stub);
    }

    /// The bytes of a field and their number, or the end of a sentence about the reference.
    fn encode(&self, relocation: &Relocation, target: &Target) -> Result<([u8; 8], usize)> {
        let too_far = || "does not reach it; compile the object with -fPIC".to_owned();
        let (value, size) = match self.field(relocation, target)? {
            None => (0, 0),
            Some(Field::Word(value)) => (value, 8),
            Some(Field::Signed32(value)) => (i32::try_from(value).map_err(|_| too_far())? as usize, 4),
            Some(Field::Unsigned32(value)) => (u32::try_from(value).map_err(|_| too_far())? as usize, 4),
        };
        if size > relocation.room {
            return Err("is outside its section".to_owned());
        }
        Ok((value.to_le_bytes(), size))
    }

    fn field(&self, relocation: &Relocation, target: &Target) -> Result<Option<Field>> {
        let plus_addend = |address: usize| address.wrapping_add(relocation.addend as usize);
        let distance = |address| plus_addend(address).wrapping_sub(self.address(relocation.place));
        let relative = |address| Field::Signed32(distance(address) as isize);
        let entry = || self.address(self.layout.symbols[relocation.symbol].entry.expect("the layout has an entry"));
        Ok(Some(match (relocation.kind, target) {
            (R_X86_64_NONE, _) => return Ok(None),
            (R_X86_64_64, &Target::Address(address)) => Field::Word(plus_addend(address)),
            (R_X86_64_32, &Target::Address(address)) => Field::Unsigned32(plus_addend(address)),
            (R_X86_64_32S, &Target::Address(address)) => Field::Signed32(plus_addend(address) as isize),
            (R_X86_64_PC64, &Target::Address(address)) => Field::Word(distance(address)),
            (R_X86_64_PLT32, &Target::Address(address))
                if i32::try_from(distance(address) as isize).is_err()
                    && self.layout.symbols[relocation.symbol].entry.is_some() =>
            {
                relative(entry() + STUB_OFFSET)
            }
            (R_X86_64_PC32 | R_X86_64_PLT32, &Target::Address(address)) => relative(address),
            (R_X86_64_GOTPCREL | R_X86_64_GOTPCRELX | R_X86_64_REX_GOTPCRELX, Target::Address(_)) => relative(entry()),
            (R_X86_64_TLSGD, Target::ThreadLocal(..)) => relative(entry()),
            (R_X86_64_TLSLD | R_X86_64_DTPOFF32 | R_X86_64_DTPOFF64, Target::ThreadLocal(template, _))
                if !self.template.as_ref().is_some_and(|own| Arc::ptr_eq(own, template)) =>
            {
                return Err("expects a thread-local variable of the same object".to_owned());
            }
            (R_X86_64_TLSLD, Target::ThreadLocal(..)) => relative(self.handle()),
            (R_X86_64_DTPOFF32, &Target::ThreadLocal(_, offset)) => Field::Signed32(plus_addend(offset) as isize),
            (R_X86_64_DTPOFF64, &Target::ThreadLocal(_, offset)) => Field::Word(plus_addend(offset)),
            (R_X86_64_TPOFF32 | R_X86_64_TPOFF64 | R_X86_64_GOTTPOFF, _) => {
                return Err("needs a fixed offset in each thread; compile the object with -fPIC".to_owned());
            }
            (R_X86_64_TLSGD | R_X86_64_TLSLD, Target::Address(_)) => {
                return Err("expects a thread-local variable, which it is not".to_owned());
            }
            (R_X86_64_64..=R_X86_64_32S | R_X86_64_GOTPCRELX | R_X86_64_REX_GOTPCRELX, Target::ThreadLocal(..)) => {
                return Err("does not expect a thread-local variable".to_owned());
            }
            (kind, _) => return Err(format!("has a relocation of type {kind}, which is not supported")),
        }))
    }
}
