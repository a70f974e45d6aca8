//! The function's own side of its calling convention: its arguments, variadic ones too, and its result.

use inbounds_ir::{Align, AttrKind, Intrinsic, Type, Value};
use smallvec::SmallVec;

use super::extend::Sign;
use super::parts::Part;
use super::{Selected, Selector, Vars};
use crate::machine::{
    Address, Anchor, Class, Home, Op, Operand, Position, Recipe, Reg, Role, SlotId, SlotKind, Traits, Var,
};
use crate::x86::convention::{
    self, ARGUMENTS, Arguments, Convention, Passing, Spot, VECTOR_ARGUMENTS, WINDOWS_ARGUMENTS,
};
use crate::x86::instruction::Mnemonic;
use crate::x86::registers::{RAX, VECTOR, xmm};

/// Where the vector registers begin in the area that `va_arg` reads, and its size.
const SAVED_VECTORS: i32 = 48;
const SAVED_SIZE: u64 = 176;

#[derive(Default)]
pub struct Incoming {
    passings: Vec<Passing>,
    /// The variables that arrive in registers.
    in_registers: Vec<(Var, Reg)>,
    /// The address that a result is written to, which is also returned.
    pub result_address: Option<Var>,
    pub returns_through_memory: bool,
    pub is_windows: bool,
    general_count: u8,
    vector_count: u8,
    stack_size: u32,
    /// The registers that the named arguments leave over, in a variadic function.
    pub unnamed: Vec<(Var, Reg)>,
    starts_list: bool,
    saved_area: Option<SlotId>,
    /// Whether a tail call may write over the arguments on the stack.
    is_overwritten: bool,
}

impl Incoming {
    /// The address of a `byval` argument.
    pub fn bytes_of(&self, value: Value) -> Option<Address> {
        match self.passings.get(value.as_arg()?)? {
            Passing::Bytes { offset, .. } => Some(Address::at(Anchor::Incoming).plus(*offset)),
            _ => None,
        }
    }
}

impl Selector<'_> {
    pub(super) fn plan_arguments(&mut self) -> Selected {
        let m = self.m;
        let f = self.f;
        let attrs = m.function_info(f.id()).attrs;
        let signature = m.signature(m.global(f.id()).value_type);
        if !self.is_private(f.id()) {
            self.check_passed(signature.result)?;
            signature.params.iter().try_for_each(|&ty| self.check_passed(ty))?;
        }
        let mut arguments = Arguments::new(self.out.needs.convention);
        self.incoming.is_windows = self.out.needs.convention == Convention::Windows;
        let results = self.parts(signature.result);
        match convention::results(&results) {
            Some(spots) => spots.into_iter().for_each(|spot| {
                if let Spot::Reg(reg) = spot {
                    self.out.needs.results |= reg.bit();
                }
            }),
            None => {
                let var = self.new_var(Part::scalar(Type::PTR));
                if let Spot::Reg(reg) = arguments.pointer()? {
                    self.incoming.in_registers.push((var, reg));
                }
                self.incoming.result_address = Some(var);
                self.incoming.returns_through_memory = true;
            }
        }
        for (index, &ty) in signature.params.iter().enumerate() {
            let own = m.param_attrs(attrs, index);
            let parts = self.parts(ty);
            self.incoming.passings.push(arguments.next(m, ty, &parts, [own, own], true)?);
            if own.has(AttrKind::SRet) {
                self.incoming.result_address = self.own_vars(Value::arg(index)).next();
            }
        }
        if self.incoming.result_address.is_some() {
            self.out.needs.results |= RAX.bit();
        }
        self.incoming.general_count = arguments.general_count;
        self.incoming.vector_count = arguments.vector_count;
        self.incoming.stack_size = arguments.stack_size;
        let may_pass_on = signature.variadic || arguments.stack_size > 0;
        let before_return = |block| f.previous_inst(f.terminator(block));
        self.incoming.is_overwritten =
            may_pass_on && f.blocks().filter_map(before_return).any(|inst| f.is_must_tail(inst));
        if signature.variadic {
            self.plan_unnamed();
        }
        Ok(())
    }

    fn plan_unnamed(&mut self) {
        self.incoming.starts_list =
            self.f.insts_by_id().any(|inst| self.f.intrinsic(self.m, inst) == Some(Intrinsic::VaStart));
        if !self.incoming.starts_list && !self.incoming.is_overwritten {
            return;
        }
        let general: &[Reg] = if self.incoming.is_windows { &WINDOWS_ARGUMENTS } else { &ARGUMENTS };
        let mut regs = general[self.incoming.general_count.into()..].to_vec();
        if !self.incoming.is_windows {
            let vector_count = if self.cpu.has_implicit_vectors { VECTOR_ARGUMENTS } else { 0 };
            regs.extend((self.incoming.vector_count..vector_count).map(xmm));
            regs.push(RAX);
            self.incoming.saved_area = self
                .incoming
                .starts_list
                .then(|| self.out.code.add_slot(SAVED_SIZE, Align::from_log2(4), SlotKind::Scalar));
        }
        for reg in regs {
            let var = if VECTOR.contains(reg) {
                self.out.code.add_var(Class::Vector, 16)
            } else {
                self.out.code.add_var(Class::General, 8)
            };
            self.incoming.unnamed.push((var, reg));
        }
    }

    /// The first code of the function.
    pub(super) fn receive_arguments(&mut self) {
        let f = self.f;
        let mut in_registers = std::mem::take(&mut self.incoming.in_registers);
        in_registers.extend(&self.incoming.unnamed);
        let mut in_memory = Vec::new();
        let mut with_masks = Vec::new();
        for (index, passing) in self.incoming.passings.clone().into_iter().enumerate() {
            let arg = Value::arg(index);
            let ty = f.type_of(self.m, arg);
            let parts = self.parts(ty);
            let mut vars: Vars = self.own_vars(arg).collect();
            if !self.masks_in(ty).is_empty() {
                vars = parts.iter().map(|&part| self.new_var(part)).collect();
                with_masks.push((arg, vars.clone()));
            }
            match passing {
                Passing::Parts(spots) => {
                    for ((spot, part), var) in spots.into_iter().zip(parts).zip(vars) {
                        match spot {
                            Spot::Reg(reg) => in_registers.push((var, reg)),
                            Spot::Stack(offset) => {
                                in_memory.push((var, part, Address::at(Anchor::Incoming).plus(offset), false))
                            }
                            Spot::X87 => unreachable!("no argument is passed there"),
                        }
                    }
                }
                Passing::Reference(spot) => {
                    let var = vars[0];
                    let pointer = self.new_var(Part::scalar(Type::PTR));
                    match spot {
                        Spot::Stack(offset) => in_memory.push((
                            pointer,
                            Part::scalar(Type::PTR),
                            Address::at(Anchor::Incoming).plus(offset),
                            false,
                        )),
                        Spot::Reg(reg) => in_registers.push((pointer, reg)),
                        Spot::X87 => unreachable!("no argument is passed there"),
                    }
                    in_memory.push((var, parts[0], Address::of(pointer), true));
                }
                Passing::Bytes { .. } => {}
            }
        }
        let first = self.pending.len();
        self.define_fixed(&in_registers);
        for (var, part, address, is_indirect) in in_memory {
            self.receive_from_memory(var, part, address, is_indirect);
        }
        for (arg, vars) in with_masks {
            for (own, var) in self.own_vars(arg).zip(self.received(self.ty(arg), vars)) {
                self.aliases[own.0 as usize] = var;
            }
        }
        self.save_unnamed();
        self.pending[first..].iter_mut().for_each(|inst| inst.origin = None);
    }

    /// Names what is in some registers at the start of a block.
    pub(super) fn define_fixed(&mut self, arriving: &[(Var, Reg)]) {
        let operands: SmallVec<[Operand; 8]> = arriving
            .iter()
            .map(|&(var, reg)| Operand {
                reg,
                ..Operand::new(var, Role::Def, Position::Implicit, self.out.code.vars[var].width)
            })
            .collect();
        operands.into_iter().fold(self.build(Op::Define), |define, operand| define.operand(operand)).emit();
    }

    fn receive_from_memory(&mut self, var: Var, part: Part, address: Address, is_indirect: bool) {
        let code = &mut self.out.code;
        if !is_indirect && !self.incoming.is_overwritten {
            // Its place among the arguments is as good as a slot.
            code.vars[var].home = Home::Recipe(code.recipes.len() as u32, self.current);
            return code.recipes.push(Recipe::Load(address));
        }
        let loaded = self.load_part(part, address, Align::ONE);
        match self.aliases.get_mut(var.0 as usize) {
            Some(alias) => *alias = loaded,
            None => {
                _ = self
                    .build(Op::Define)
                    .operand(Operand::new(var, Role::Tied(1), Position::Implicit, 8))
                    .operand(Operand::new(loaded, Role::Use, Position::Implicit, 8))
                    .emit()
            }
        }
    }

    fn save_unnamed(&mut self) {
        if !self.incoming.starts_list {
            return;
        }
        for (var, reg) in self.incoming.unnamed.clone() {
            let place = |regs: &[Reg]| regs.iter().position(|&other| other == reg).map(|index| 8 * index as i32);
            let Some(area) = self.incoming.saved_area.map(|slot| Address::at(Anchor::Slot(slot))) else {
                let home =
                    Address::at(Anchor::Incoming).plus(place(&WINDOWS_ARGUMENTS).expect("an argument's register"));
                self.op(Mnemonic::Mov).memory(home, 8).read(var, 8).emit();
                continue;
            };
            if let Some(offset) = place(&ARGUMENTS) {
                self.op(Mnemonic::Mov).memory(area.plus(offset), 8).read(var, 8).emit();
            } else if reg != RAX {
                self.sse(Mnemonic::Movaps)
                    .memory(area.plus(SAVED_VECTORS + 16 * i32::from(reg.0 - xmm(0).0)), 16)
                    .read(var, 16)
                    .emit();
            }
        }
    }

    /// `va_start`
    pub(super) fn start_variadic(&mut self, list: Value) {
        let list = self.address(list);
        let Incoming { general_count, vector_count, stack_size, saved_area, .. } = self.incoming;
        let store = |this: &mut Self, offset, address| {
            let pointer = this.lea(8, address);
            this.op(Mnemonic::Mov).memory(list.plus(offset), 8).read(pointer, 8).emit();
        };
        let Some(area) = saved_area else {
            // Windows has one row of arguments, which begins with those from the registers.
            let named = if usize::from(general_count) < WINDOWS_ARGUMENTS.len() {
                8 * i32::from(general_count)
            } else {
                stack_size as i32
            };
            return store(self, 0, Address::at(Anchor::Incoming).plus(named));
        };
        self.op(Mnemonic::Mov).memory(list, 4).immediate(8 * i64::from(general_count)).emit();
        self.op(Mnemonic::Mov)
            .memory(list.plus(4), 4)
            .immediate(i64::from(SAVED_VECTORS) + 16 * i64::from(vector_count))
            .emit();
        store(self, 8, Address::at(Anchor::Incoming).plus(stack_size as i32));
        store(self, 16, Address::at(Anchor::Slot(area)));
    }

    /// The variables of an argument or a result, extended as its attributes promise.
    pub(super) fn promoted(&mut self, value: Value, has: impl Fn(AttrKind) -> bool) -> Vars {
        let is_narrow = self.ty(value).int_width().is_some_and(|bits| bits < 32);
        match () {
            _ if is_narrow && has(AttrKind::SExt) => smallvec::smallvec![self.extended(value, Sign::Signed, 4)],
            _ if is_narrow && has(AttrKind::ZExt) && !value.is_constant() => {
                smallvec::smallvec![self.extended(value, Sign::Unsigned, 4)]
            }
            _ => self.passed_vars(value),
        }
    }

    /// `ret`, or a jump to a block that does nothing but return `value`.
    pub(super) fn return_value(&mut self, value: Option<Value>) {
        let mut fixed = SmallVec::<[(Var, Reg); 4]>::new();
        fixed.extend(self.incoming.result_address.map(|var| (var, RAX)));
        if let Some(value) = value {
            let attrs = self.m.result_attrs(self.m.function_info(self.f.id()).attrs);
            let parts = self.parts(self.ty(value));
            match (convention::results(&parts), self.incoming.result_address) {
                (Some(spots), _) => {
                    let vars = if self.ty(value) == Type::I1 && attrs.has(AttrKind::ZExt) && !value.is_constant() {
                        smallvec::smallvec![self.extended(value, Sign::Unsigned, 1)]
                    } else {
                        self.promoted(value, |kind| attrs.has(kind))
                    };
                    for (spot, var) in spots.into_iter().zip(vars).rev() {
                        match spot {
                            Spot::Reg(reg) => fixed.push((var, reg)),
                            _ => self.push_x87_var(var),
                        }
                    }
                }
                (None, address) => {
                    self.store_value(value, Address::of(address.expect("a hidden argument")), Align::ONE)
                }
            }
        }
        let traits = self.width_traits(fixed.iter().map(|&(var, _)| var));
        fixed
            .into_iter()
            .fold(self.build(Op::Return).traits(traits), |exit, (var, reg)| exit.fixed_use(var, reg))
            .emit();
        self.end_block(&[]);
    }

    pub(super) fn width_traits(&self, mut vars: impl Iterator<Item = Var>) -> Traits {
        if vars.any(|var| self.out.code.vars[var].width > 16) { Traits::empty() } else { Traits::NO_WIDE_VECTORS }
    }
}
