//! `memcpy`, `memmove` and `memset`. Short ones are done in place, where the last piece may overlap the one before.

use inbounds_analysis::effects::MemoryTransfer;
use inbounds_ir::{AttrKind, Intrinsic};
use smallvec::SmallVec;

use super::Selector;
use super::extend::Sign;
use crate::machine::{Address, Class, Reg, Traits, Var};
use crate::x86::instruction::Mnemonic;
use crate::x86::registers::{RAX, RCX, RDI, RSI};

/// The most pieces of a copy, of a copy that must hold them all in registers, and of a fill.
const COPY_LIMIT: u64 = 8;
const MOVE_LIMIT: u64 = 6;
const FILL_LIMIT: u64 = 12;

/// The offsets and sizes in which `len` bytes are moved.
fn pieces(len: u64, widest: u8) -> SmallVec<[(i32, u8); 8]> {
    let mut pieces = SmallVec::new();
    let mut offset = 0;
    while offset < len {
        let left = len - offset;
        let size = left.next_power_of_two().min(widest.into());
        let size = if size > len { size / 2 } else { size };
        pieces.push((offset.min(len - size) as i32, size as u8));
        offset += size;
    }
    pieces
}

impl Selector<'_> {
    fn widest_piece(&self) -> u8 {
        if self.cpu.has_implicit_vectors { self.cpu.vector_width() } else { 8 }
    }

    fn fits_in(&self, len: u64, limit: u64) -> bool {
        let is_small = self.attrs.has(AttrKind::OptSize) || self.attrs.has(AttrKind::MinSize);
        len <= u64::from(self.widest_piece()) * if is_small { limit / 2 } else { limit }
    }

    fn load_piece(&mut self, address: Address, size: u8) -> Var {
        if size <= 8 {
            self.load_bytes(address, size)
        } else {
            self.sse(Mnemonic::Movups).def(Class::Vector, size).memory(address, size).emit()
        }
    }

    fn store_piece(&mut self, address: Address, var: Var, size: u8) {
        let instruction = if size <= 8 { self.op(Mnemonic::Mov) } else { self.sse(Mnemonic::Movups) };
        instruction.memory(address, size).read(var, size).emit();
    }

    /// For ranges that do not overlap, or are the same.
    pub(super) fn copy_bytes(&mut self, to: Address, from: Address, len: u64) {
        if !self.fits_in(len, 2 * COPY_LIMIT) {
            let [to, from] = [to, from].map(|address| self.address_value(8, address));
            let len = self.integer(len as i64);
            return self.repeat(Mnemonic::Movsb, to, (from, RSI), len);
        }
        for group in pieces(len, self.widest_piece()).chunks(4) {
            self.move_pieces(to, from, group);
        }
    }

    fn move_pieces(&mut self, to: Address, from: Address, pieces: &[(i32, u8)]) {
        let loaded: SmallVec<[Var; 8]> =
            pieces.iter().map(|&(offset, size)| self.load_piece(from.plus(offset), size)).collect();
        pieces.iter().zip(loaded).for_each(|(&(offset, size), var)| self.store_piece(to.plus(offset), var, size));
    }

    /// `rep movsb` or `rep stosb`, which calls nothing.
    fn repeat(&mut self, mnemonic: Mnemonic, to: Var, (source, reg): (Var, Reg), len: Var) {
        let string =
            self.op(mnemonic).traits(Traits::REP).fixed_use(to, RDI).fixed_use(source, reg).fixed_use(len, RCX);
        string.clobber(RDI.bit() | RCX.bit() | reg.bit()).emit();
    }

    pub(super) fn transfer(&mut self, transfer: &MemoryTransfer) {
        let limit = match transfer.intrinsic {
            Intrinsic::MemMove => MOVE_LIMIT,
            _ if transfer.is_set() => FILL_LIMIT,
            _ => COPY_LIMIT,
        };
        if let Some(len) = self.m.as_u64(transfer.len).filter(|&len| self.fits_in(len, limit)) {
            let to = self.address(transfer.destination);
            if transfer.is_set() {
                return self.fill(to, transfer, len);
            }
            let from = self.address(transfer.source);
            return match transfer.intrinsic {
                Intrinsic::MemMove => self.move_pieces(to, from, &pieces(len, self.widest_piece())),
                _ => self.copy_bytes(to, from, len),
            };
        }
        if [transfer.destination, transfer.source]
            .iter()
            .any(|&pointer| self.ty(pointer).address_space().is_some_and(|space| space >= 256))
        {
            self.refuse("a long block transfer in a segment");
        }
        let to = self.passed_vars(transfer.destination)[0];
        let source = self.passed_vars(transfer.source)[0];
        let len = if transfer.len.is_constant() {
            self.passed_vars(transfer.len)[0]
        } else {
            self.limbs(transfer.len, Sign::Unsigned)[0]
        };
        match transfer.intrinsic {
            Intrinsic::MemCpyInline => self.repeat(Mnemonic::Movsb, to, (source, RSI), len),
            Intrinsic::MemSetInline => self.repeat(Mnemonic::Stosb, to, (source, RAX), len),
            Intrinsic::MemCpy => self.call_library("memcpy", &[to, source, len]),
            Intrinsic::MemMove => self.call_library("memmove", &[to, source, len]),
            _ => self.call_library("memset", &[to, source, len]),
        }
    }

    fn fill(&mut self, to: Address, transfer: &MemoryTransfer, len: u64) {
        const ONES: u64 = u64::MAX / 0xff;
        let byte = self.m.as_u64(transfer.source);
        let word = match byte {
            Some(byte) => self.integer((byte * ONES) as i64),
            None => {
                let byte = self.extended(transfer.source, Sign::Unsigned, 8);
                self.multiply_by(8, byte, ONES as i64)
            }
        };
        let mut vector = None;
        for (offset, size) in
            pieces(len, if byte.is_some() { self.widest_piece() } else { self.widest_piece().min(16) })
        {
            let address = to.plus(offset);
            match byte {
                Some(byte) if size > 8 => {
                    let var = self.vector_bytes(&vec![byte as u8; size.into()]);
                    self.store_piece(address, var, size);
                }
                Some(byte) if size < 8 || byte == 0 || byte == 0xff => {
                    let number = ((byte * ONES) as i64) >> (64 - 8 * u32::from(size));
                    self.op(Mnemonic::Mov).memory(address, size).immediate(number).emit();
                }
                None if size > 8 => {
                    let var = *vector.get_or_insert_with(|| {
                        let low = self.move_to_vector(word, 8);
                        self.sse(Mnemonic::Pshufd).def(Class::Vector, 16).read(low, 16).immediate(0x44).emit()
                    });
                    self.store_piece(address, var, size);
                }
                _ => self.store_piece(address, word, size),
            }
        }
    }
}
