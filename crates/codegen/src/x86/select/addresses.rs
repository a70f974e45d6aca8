//! Addresses: a base, a scaled index and a displacement, which an access computes for nothing.

use inbounds_analysis::pointer::{Gep, GepStep, strip_constant_offset};
use inbounds_ir::{Flags, GlobalId, Inst, Intrinsic, Opcode, ThreadLocal, Value};
use smallvec::SmallVec;

use super::Selector;
use super::constants::Scope;
use super::extend::Sign;
use crate::Relocation;
use crate::listing::{Modifier, Target};
use crate::machine::{Address, Anchor, Class, Op, Recipe, Var};
use crate::x86::Sequence;
use crate::x86::convention::Convention;
use crate::x86::instruction::Mnemonic;
use crate::x86::registers::{FS, GS, RAX};

/// Leaves room for the offsets of parts and of the frame.
pub const DISPLACEMENT_LIMIT: u64 = 1 << 29;
/// How many users of an address are looked at, and how many steps are folded.
const USER_LIMIT: usize = 8;
const DEPTH_LIMIT: usize = 4;

/// The offset that a `getelementptr` adds.
struct Offset {
    constant: i64,
    /// Each index with its stride.
    terms: SmallVec<[(Value, u64); 2]>,
}

impl Selector<'_> {
    fn offset_of(&self, gep: Inst) -> Offset {
        let mut offset = Offset { constant: 0, terms: SmallVec::new() };
        for step in Gep::new(self.f.operation(gep), self.f.operands(gep)).steps(self.m).flatten() {
            match step {
                GepStep::Field { offset: field } => offset.constant = offset.constant.wrapping_add(field as i64),
                GepStep::Element { stride: 0, .. } => {}
                GepStep::Element { index, stride } => {
                    let (index, stride, constant) = self.peel_index(index, stride);
                    offset.constant = offset.constant.wrapping_add(constant);
                    offset.terms.extend(index.map(|index| (index, stride)));
                }
            }
        }
        offset
    }

    /// Takes constant terms and factors out of an index. Returns what is left, its stride, and a number of bytes.
    fn peel_index(&self, mut index: Value, mut stride: u64) -> (Option<Value>, u64, i64) {
        let f = self.f;
        if let Some(int) = self.m.as_int(index) {
            return (None, 0, (int.sext_or_trunc(64).low_word().wrapping_mul(stride)) as i64);
        }
        let mut constant = 0_i64;
        for _ in 0..DEPTH_LIMIT {
            let Some(inst) =
                index.as_inst().filter(|&inst| f.result_type(inst).int_width() == Some(64) && self.is_near(inst))
            else {
                break;
            };
            let Some(number) = f.operands(inst).get(1).and_then(|&operand| self.m.as_i64(operand)) else { break };
            let is_sum = f.opcode(inst) == Opcode::Add
                || (f.opcode(inst) == Opcode::Or && f.operation(inst).flags.contains(Flags::DISJOINT));
            if is_sum && number.unsigned_abs() < 1 << 16 && stride < 1 << 12 && self.only_addresses(inst) {
                constant += number * stride as i64;
            } else if f.opcode(inst) == Opcode::Shl
                && (0..=3).contains(&number)
                && stride <= 8 >> number
                && self.only_addresses(inst)
            {
                stride <<= number;
            } else {
                break;
            }
            index = f.operand(inst, 0);
        }
        (Some(index), stride, constant)
    }

    /// Whether an instruction is only used for addresses, so that it need not be computed by itself.
    fn only_addresses(&self, inst: Inst) -> bool {
        let f = self.f;
        f.uses(inst).take(USER_LIMIT).all(|entry| match f.opcode(entry.user) {
            Opcode::Load | Opcode::Gep => true,
            Opcode::Store => f.operand_index(entry) == 1,
            _ => false,
        })
    }

    /// Whether the work of a `getelementptr` is better done in the address at hand.
    fn absorbs(&self, gep: Inst, offset: &Offset, has_index: bool) -> bool {
        let f = self.f;
        if offset.constant.unsigned_abs() >= DISPLACEMENT_LIMIT / DEPTH_LIMIT as u64 / 2 {
            return false;
        }
        match offset.terms[..] {
            // Past the step of a pointer, its old value would need a second register.
            [] => !f.users(gep).take(USER_LIMIT).any(|user| f.opcode(user) == Opcode::Phi),
            [(_, 1 | 2 | 4 | 8)] => {
                let is_here = f.block_of(gep) == self.block
                    && f.users(gep).take(USER_LIMIT).all(|user| f.block_of(user) == self.block);
                !has_index
                    && self.is_near(gep)
                    && (f.has_one_use(gep) || (is_here && self.only_addresses(gep)) || self.is_fixed_table(gep))
            }
            _ => false,
        }
    }

    /// An index into an array on the stack takes no more registers than the address would.
    fn is_fixed_table(&self, gep: Inst) -> bool {
        self.only_addresses(gep)
            && self.fixed_address(self.f.operand(gep, 0)).is_some_and(|address| address.reference().is_none())
    }

    /// The operand by which an instruction reaches the memory at `pointer`.
    pub(super) fn address(&mut self, pointer: Value) -> Address {
        let segment = match self.ty(pointer).address_space() {
            Some(256) => GS,
            Some(257) => FS,
            _ => 0,
        };
        let address = self.add_to_pointer(pointer, Address::ZERO);
        if segment == 0 { address } else { Address { segment, ..self.without_symbol(address) } }
    }

    /// `rest` has a displacement, and may have an index.
    fn add_to_pointer(&mut self, mut pointer: Value, mut rest: Address) -> Address {
        let f = self.f;
        for _ in 0..DEPTH_LIMIT {
            let Some(gep) = f.defined_by(pointer, Opcode::Gep) else { break };
            let offset = self.offset_of(gep);
            if !self.absorbs(gep, &offset, rest.index != Var::NONE) {
                break;
            }
            if let [(index, stride)] = offset.terms[..] {
                rest.index = self.index(index);
                rest.scale = stride as u8;
            }
            rest.displacement += offset.constant as i32;
            pointer = f.operand(gep, 0);
        }
        if pointer.is_constant() {
            let (base, offset) = strip_constant_offset(self.m, f, pointer);
            let number = self
                .m
                .as_expr(base)
                .filter(|expr| expr.operation.opcode == Opcode::IntToPtr)
                .and_then(|expr| self.m.as_u64(expr.operands[0]));
            if let Some(number) =
                number.or(base.is_zero().then_some(0)).filter(|&number| number < DISPLACEMENT_LIMIT / 4 && offset == 0)
            {
                return rest.plus(number as i32);
            } else if offset.unsigned_abs() < DISPLACEMENT_LIMIT / 4 {
                pointer = base;
                rest.displacement += offset as i32;
            }
        }
        if let Some(address) = self.thread_local_address(pointer, rest) {
            return address;
        }
        match self.fixed_address(pointer) {
            Some(fixed) if self.can_anchor(fixed, rest) => {
                Address { anchor: fixed.anchor, ..rest.plus(fixed.displacement) }
            }
            _ => Address { base: self.var(pointer), ..rest },
        }
    }

    /// An address that is relative to the instruction can have no index.
    fn can_anchor(&self, fixed: Address, rest: Address) -> bool {
        let is_absolute = self.settings.relocation == Relocation::Static;
        fixed.reference().is_none()
            || ((rest.index == Var::NONE || is_absolute) && rest.displacement.unsigned_abs() < 1 << 23)
    }

    fn without_symbol(&mut self, address: Address) -> Address {
        if address.reference().is_some() { Address::of(self.lea(8, address)) } else { address }
    }

    /// An index, as the 64 bits that it stands for.
    fn index(&mut self, index: Value) -> Var {
        match self.ty(index).int_width() {
            Some(65..) => self.vars(index)[0],
            _ => self.extended(index, Sign::Signed, 8),
        }
    }

    /// An index, times as much of its stride as an address cannot scale it by. Returns the rest of the stride too.
    fn scaled(&mut self, index: Value, stride: u64) -> (Var, u8) {
        let scale = 1 << stride.trailing_zeros().min(3);
        let var = self.index(index);
        match stride / scale {
            1 => (var, scale as u8),
            _ if stride.is_power_of_two() => (self.alu(Mnemonic::Shl, 8, var, i64::from(stride.ilog2())), 1),
            factor @ (3 | 5 | 9) => (self.multiply_by(8, var, factor as i64), scale as u8),
            _ => (self.multiply_by(8, var, stride as i64), 1),
        }
    }

    pub(super) fn gep(&mut self, inst: Inst) {
        let Offset { mut constant, terms } = self.offset_of(inst);
        let mut indices: SmallVec<[(Var, u8); 2]> =
            terms.into_iter().map(|(index, stride)| self.scaled(index, stride)).collect();
        if constant.unsigned_abs() >= DISPLACEMENT_LIMIT / 4 {
            indices.push((self.integer(std::mem::take(&mut constant)), 1));
        }
        let (index, scale) = indices.first().copied().unwrap_or((Var::NONE, 1));
        let rest = Address { index, scale, displacement: constant as i32, ..Address::ZERO };
        let mut address = self.add_to_pointer(self.f.operand(inst, 0), rest);
        for &(index, scale) in indices.iter().skip(1) {
            address = Address { index, scale, ..Address::of(self.address_value(8, address)) };
        }
        let result = self.address_value(8, address);
        self.define(result);
    }

    /// The sum that an address is.
    pub(super) fn address_value(&mut self, width: u8, address: Address) -> Var {
        match address {
            Address { segment: FS, anchor: Anchor::Symbol(..), .. } => {
                let thread = self.thread_pointer();
                let offset = self.lea(8, Address { segment: 0, base: thread, index: Var::NONE, ..address });
                if address.index == Var::NONE {
                    offset
                } else {
                    self.lea(8, Address { index: address.index, scale: address.scale, ..Address::of(offset) })
                }
            }
            Address { anchor: Anchor::None, base, index: Var::NONE, displacement, .. } if base != Var::NONE => {
                if displacement == 0 && width == 8 {
                    base
                } else {
                    self.alu(Mnemonic::Add, width, base, i64::from(displacement))
                }
            }
            Address { anchor: Anchor::None, base, index, scale: 1, displacement: 0, .. } if base != Var::NONE => {
                self.alu(Mnemonic::Add, width, base, index)
            }
            _ => self.lea(width, address),
        }
    }

    fn thread_local_model(&self, id: GlobalId) -> ThreadLocal {
        let is_library = self.settings.relocation == Relocation::Pic
            && self.m.flag("PIE Level").and_then(|level| self.m.field_u64(level)).unwrap_or(0) == 0;
        let least = match (is_library, self.is_local(id)) {
            (true, false) => ThreadLocal::GeneralDynamic,
            (true, true) => ThreadLocal::LocalDynamic,
            (false, false) => ThreadLocal::InitialExec,
            (false, true) => ThreadLocal::LocalExec,
        };
        let asked = self.m.global(id).thread_local;
        if asked as u8 > least as u8 { asked } else { least }
    }

    /// For a variable of the executable's own, which lies at a fixed offset from the thread pointer.
    fn thread_local_address(&self, pointer: Value, rest: Address) -> Option<Address> {
        let call =
            pointer.as_inst().filter(|&call| self.f.intrinsic(self.m, call) == Some(Intrinsic::ThreadLocalAddress));
        let variable = call.map_or(pointer, |call| self.f.call_arg(call, 0));
        let id = variable.as_global().filter(|&id| self.m.global(id).thread_local != ThreadLocal::No)?;
        let anchor = Anchor::Symbol(Target::Value(variable), Modifier::TpOff);
        (self.thread_local_model(id) == ThreadLocal::LocalExec).then_some(Address { anchor, segment: FS, ..rest })
    }

    pub(super) fn thread_pointer(&mut self) -> Var {
        self.op(Mnemonic::Mov).def(Class::General, 8).memory(Address { segment: FS, ..Address::ZERO }, 8).emit()
    }

    /// The address of this thread's copy of a variable.
    pub(super) fn thread_local_var(&mut self, id: GlobalId) -> Var {
        let symbol = |modifier| Address::symbol(Target::Value(id.into()), modifier);
        let model = self.thread_local_model(id);
        if model == ThreadLocal::LocalExec {
            return self.address_value(8, Address { segment: FS, ..symbol(Modifier::TpOff) });
        } else if model == ThreadLocal::InitialExec {
            let offset = self.recipe(Recipe::Load(symbol(Modifier::GotTpOff)), Class::General, 8, Scope::Block);
            let thread = self.thread_pointer();
            return self.lea(8, Address { index: offset, ..Address::of(thread) });
        }
        self.out.needs.makes_calls = true;
        let is_general = model == ThreadLocal::GeneralDynamic;
        let call = self
            .build(Op::Sequence(Sequence::ThreadLocal))
            .memory(symbol(if is_general { Modifier::TlsGd } else { Modifier::TlsLd }), 0);
        let found = call.fixed_def(Class::General, 8, RAX).clobber(Convention::SystemV.clobbered()).emit();
        if is_general { found } else { self.lea(8, Address { base: found, ..symbol(Modifier::DtpOff) }) }
    }
}
