//! The intrinsics `llvm.x86.*`, each of which stands for one instruction.

mod table;

use inbounds_ir::{Call, Type, Value};
use inbounds_target::features::Features;

use self::table::{Builtin, Pattern};
use super::build::Building;
use super::compare::Test;
use super::extend::{Sign, exact_width, width_of};
use super::parts::is_scalar;
use super::{Selected, Selector};
use crate::Refusal;
use crate::machine::{Address, Class, Operand, Position, Role, Var};
use crate::x86::instruction::{Condition, Mnemonic};
use crate::x86::registers::{RAX, RCX, RDI, RDX, VECTOR, xmm};

/// The register of an argument, and the bytes of it that an instruction names.
#[derive(Clone, Copy)]
struct Held {
    var: Var,
    width: u8,
}

impl Building<'_, '_> {
    fn held(self, held: Held) -> Self {
        self.read(held.var, held.width)
    }

    /// The byte that the last argument is, if the instruction has one.
    fn last_byte(self, byte: Option<u8>) -> Self {
        match byte {
            Some(byte) => self.immediate(byte.into()),
            None => self,
        }
    }
}

impl Selector<'_> {
    pub(super) fn builtin(&mut self, call: &Call) -> Selected {
        let name = call.target.map_or(&b""[..], |id| self.m.name(id));
        let builtin = table::find(name).ok_or_else(|| self.unknown(call))?;
        if let Some(feature) = builtin.feature
            && !Features::of(self.m, self.attrs).has(feature)
        {
            let name = String::from_utf8_lossy(name);
            return Err(Refusal::new(format_args!("the intrinsic {name} without the feature {feature}")));
        }
        // The verifier does not know the signatures, so a declaration may have any.
        self.by_pattern(builtin, call.args).ok_or_else(|| self.unknown(call))
    }

    /// The width of a vector that has one register.
    fn register_width(&self, ty: Type) -> Option<u8> {
        let size = self.m.store_size(ty).filter(|_| ty.is_vector())?;
        (size == 16 || (size == 32 && self.cpu.avx)).then_some(size as u8)
    }

    fn held_vector(&mut self, value: Value) -> Option<Held> {
        let width = self.register_width(self.ty(value))?;
        let [var] = self.vars(value)[..] else { return None };
        Some(Held { var, width })
    }

    fn held_integer(&mut self, value: Value) -> Option<Held> {
        let ty = self.ty(value);
        if !is_scalar(ty) || ty.is_float() {
            return None;
        }
        Some(Held { width: exact_width(ty)?, var: self.var(value) })
    }

    fn held_address(&mut self, value: Value) -> Option<Address> {
        self.ty(value).is_ptr().then(|| self.address(value))
    }

    fn by_pattern(&mut self, Builtin { pattern, mnemonic, .. }: Builtin, args: &[Value]) -> Option<()> {
        use Pattern::*;
        let ty = self.f.result_type(self.root);
        let byte = args.last().and_then(|&last| self.m.as_int(last)).map(|int| int.low_word() as u8);
        let result = match (pattern, args) {
            (Binary | BinaryOnLowestLane, &[first, second, ..]) => {
                let first = self.held_vector(first)?;
                let is_comparison = mnemonic.name().starts_with("cmp");
                if is_comparison && byte? >= if self.cpu.avx { 32 } else { 8 } {
                    return None;
                }
                if pattern == Binary {
                    let width = self.register_width(self.ty(second))?;
                    let second = *self.sources(second, 32).first()?;
                    self.sse_update(mnemonic, first.var, first.width).source(second, width).last_byte(byte).emit()
                } else {
                    let second = self.held_vector(second)?;
                    self.sse_update(mnemonic, first.var, first.width).held(second).last_byte(byte).emit()
                }
            }
            (BinaryWithoutVex, &[first, second, ..]) => {
                let first = self.held_vector(first)?;
                let second = self.held_vector(second)?;
                let keys =
                    if mnemonic == Mnemonic::Sha256rnds2 { Some(self.held_vector(*args.get(2)?)?) } else { None };
                let building = self.op(mnemonic).update(first.var, 16).held(second).last_byte(byte);
                match keys {
                    Some(keys) => building.fixed_use(keys.var, xmm(0)).emit(),
                    None => building.emit(),
                }
            }
            (Permutation, &[lanes, indices]) => {
                let lanes = self.held_vector(lanes)?;
                let indices = self.held_vector(indices)?;
                self.op(mnemonic).def(Class::Vector, 32).held(indices).source(lanes.var, 32).emit()
            }
            (ShiftByNumber, &[lanes, count]) => {
                let lanes = self.held_vector(lanes)?;
                if let Some(count) = self.m.as_u64(count) {
                    self.sse_update(mnemonic, lanes.var, lanes.width).immediate(count.min(255) as i64).emit()
                } else {
                    let count = self.held_integer(count)?;
                    let count = self.sse(Mnemonic::Movd).def(Class::Vector, 16).read(count.var, 4).emit();
                    self.sse_update(mnemonic, lanes.var, lanes.width).read(count, 16).emit()
                }
            }
            (Unary, &[lanes, ..]) => {
                let lanes = self.held_vector(lanes)?;
                let class = if ty.is_int() { Class::General } else { Class::Vector };
                let width = if ty.is_int() { width_of(ty) } else { self.register_width(ty)? };
                self.sse(mnemonic).def(class, width).held(lanes).last_byte(byte).emit()
            }
            (UnaryOnLowestLane, &[lanes]) => {
                let lanes = self.held_vector(lanes)?;
                self.sse_update(mnemonic, lanes.var, 16).held(lanes).emit()
            }
            (ToHalves, &[lanes, _]) => {
                let lanes = self.held_vector(lanes)?;
                self.op(mnemonic).def(Class::Vector, 16).held(lanes).immediate(byte?.into()).emit()
            }
            (Blend | Fused, &[first, second, third]) => {
                let first = self.held_vector(first)?;
                let second = self.held_vector(second)?;
                let third = self.held_vector(third)?;
                if pattern == Fused {
                    self.op(mnemonic).update(third.var, third.width).held(first).held(second).emit()
                } else if self.cpu.avx {
                    self.sse_update(mnemonic, first.var, first.width).held(second).held(third).emit()
                } else {
                    self.op(mnemonic).update(first.var, 16).held(second).fixed_use(third.var, xmm(0)).emit()
                }
            }
            (Flag(condition) | Comparison(condition), &[first, second])
            | (SwappedComparison(condition), &[second, first]) => {
                let first = self.held_vector(first)?;
                let second = self.held_vector(second)?;
                self.sse(mnemonic).held(first).held(second).emit();
                let is_equality = matches!(pattern, Comparison(Condition::Equal | Condition::NotEqual));
                let unequal = Test {
                    condition: Condition::NotEqual,
                    or_parity: true,
                    is_inverted: condition == Condition::Equal,
                };
                self.test_number(if is_equality { unequal } else { condition.into() })
            }
            (Flag(condition), _) => {
                self.compare_strings(mnemonic, args, byte?)?;
                self.test_number(condition.into())
            }
            (Strings, _) => self.compare_strings(mnemonic, args, byte?)?,
            (Load, &[pointer, ref mask @ ..]) => {
                let width = self.register_width(ty)?;
                let address = self.held_address(pointer)?;
                let masks: Vec<_> = mask.iter().map(|&mask| self.held_vector(mask)).collect::<Option<_>>()?;
                let building = self.sse(mnemonic).def(Class::Vector, width);
                masks.into_iter().fold(building, Building::held).memory(address, width).emit()
            }
            (Store, &[pointer, ref rest @ ..]) => {
                let address = self.held_address(pointer)?;
                let rest: Vec<_> = rest.iter().map(|&arg| self.held_vector(arg)).collect::<Option<_>>()?;
                rest.into_iter().fold(self.sse(mnemonic).memory(address, 0), Building::held).emit()
            }
            (StoreBytes, &[lanes, mask, pointer]) => {
                let lanes = self.held_vector(lanes)?;
                let mask = self.held_vector(mask)?;
                let pointer = self.held_integer(pointer)?;
                self.sse(mnemonic).held(lanes).held(mask).fixed_use(pointer.var, RDI).emit()
            }
            (Gather, &[others, base, indices, mask, _]) => {
                self.gather(mnemonic, base, [others, indices, mask], byte?)?
            }
            (Bits | Checksum, &[first, second]) => {
                let first = self.held_integer(first)?;
                let second = self.held_integer(second)?;
                if pattern == Bits {
                    self.op(mnemonic).def(Class::General, first.width).held(first).held(second).emit()
                } else {
                    self.op(mnemonic).update(first.var, first.width).source(second.var, second.width).emit()
                }
            }
            (WithCarry, &[carry, first, second]) => {
                let first = self.held_integer(first)?;
                let second = self.held_integer(second)?;
                let mnemonic = if carry.is_zero() {
                    if mnemonic == Mnemonic::Adc { Mnemonic::Add } else { Mnemonic::Sub }
                } else {
                    let carry = self.held_integer(carry)?;
                    self.op(Mnemonic::Add).update(carry.var, 1).immediate(0xff).emit();
                    mnemonic
                };
                let sum = self.op(mnemonic).update(first.var, first.width).source(second.var, second.width).emit();
                let carry = self.set_if(Condition::Below);
                return self.define_exactly(&[carry, sum]);
            }
            (Random, []) => {
                let width = exact_width(self.m.member_type(ty, 0)?)?;
                let number = self.op(mnemonic).def(Class::General, width).emit();
                let is_valid = self.test_number(Condition::Below.into());
                return self.define_exactly(&[number, is_valid]);
            }
            (Counter, _) => return self.read_counter(mnemonic, args),
            (Plain, []) => self.op(mnemonic).emit(),
            (ClearVectors, []) => self.op(mnemonic).clobber(VECTOR).emit(),
            _ => return None,
        };
        if result == Var::NONE { self.define_exactly(&[]) } else { self.define_exactly(&[result]) }
    }

    /// `None` if the root's type has other registers.
    fn define_exactly(&mut self, vars: &[Var]) -> Option<()> {
        let class = |var: Var| self.out.code.vars[var].class;
        if !self.own_vars(self.root.into()).map(class).eq(vars.iter().copied().map(class)) {
            return None;
        }
        self.define_parts(vars);
        Some(())
    }

    fn test_number(&mut self, test: Test) -> Var {
        let byte = self.test_value(test);
        self.extend(byte.into(), 8, Sign::Unsigned, 4)
    }

    /// Strings with explicit lengths have those in `eax` and `edx`.
    fn compare_strings(&mut self, mnemonic: Mnemonic, args: &[Value], mode: u8) -> Option<Var> {
        let (first, second, lengths) = match *args {
            [first, second, _] => (first, second, Vec::new()),
            [first, first_length, second, second_length, _] => {
                (first, second, vec![self.held_integer(first_length)?, self.held_integer(second_length)?])
            }
            _ => return None,
        };
        let first = self.held_vector(first)?;
        let second = self.held_vector(second)?;
        let mut building = self.sse(mnemonic).held(first).held(second).immediate(mode.into());
        for (length, reg) in lengths.into_iter().zip([RAX, RDX]) {
            building = building.fixed_use(length.var, reg);
        }
        Some(match mnemonic {
            Mnemonic::Pcmpestrm | Mnemonic::Pcmpistrm => building.fixed_def(Class::Vector, 16, xmm(0)).emit(),
            _ => building.fixed_def(Class::General, 4, RCX).emit(),
        })
    }

    fn gather(&mut self, mnemonic: Mnemonic, base: Value, vectors: [Value; 3], scale: u8) -> Option<Var> {
        if !matches!(scale, 1 | 2 | 4 | 8) {
            return None;
        }
        let base = self.held_integer(base)?;
        let [Some(others), Some(indices), Some(mask)] = vectors.map(|vector| self.held_vector(vector)) else {
            return None;
        };
        // The instruction faults if two of the three share a register.
        let [others, indices, mask] = [others, indices, mask].map(|held| Held { var: self.copy(held.var), ..held });
        let building = self.op(mnemonic).update(others.var, others.width);
        let building = building.memory(Address { scale, ..Address::of(base.var) }, 0);
        let building = building.operand(Operand::new(indices.var, Role::Use, Position::Index, indices.width));
        Some(building.update(mask.var, mask.width).emit())
    }

    /// For an instruction that gives a number in `edx:eax`, and may be told which one in `ecx`.
    pub(super) fn read_counter(&mut self, mnemonic: Mnemonic, args: &[Value]) -> Option<()> {
        let choice = match *args {
            [choice] => Some(self.held_integer(choice)?),
            _ => None,
        };
        let building = self.op(mnemonic).fixed_def(Class::General, 8, RAX).fixed_def(Class::General, 8, RDX);
        let mut results = match choice {
            Some(choice) => building.fixed_use(choice.var, RCX).emit_all(),
            None if mnemonic == Mnemonic::Rdtscp => building.fixed_def(Class::General, 4, RCX).emit_all(),
            None => building.emit_all(),
        };
        let high = self.alu(Mnemonic::Shl, 8, results.remove(1), 32);
        results[0] = self.alu(Mnemonic::Or, 8, results[0], high);
        self.define_exactly(&results)
    }
}
