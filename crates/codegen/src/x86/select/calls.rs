//! Calls: ordinary ones, those that may unwind to a landing pad, and those that take the place of a return.

use inbounds_ir::{Align, AttrKind, Call, Constant, Inst, Intrinsic, Opcode, Sym, TailKind, Type, Value};
use smallvec::SmallVec;

use super::build::Source;
use super::parts::{Parts, is_scalar};
use super::{Selected, Selector, Vars};
use crate::Refusal;
use crate::listing::{Modifier, Target};
use crate::machine::{Address, Anchor, Class, Op, Operand, Position, Reg, RegSet, Role, SlotKind, Traits, Var};
use crate::x86::convention::{self, ARGUMENTS, Arguments, Convention, Passing, Spot, WINDOWS_ARGUMENTS};
use crate::x86::registers::{GENERAL, R11, RAX, VECTOR, xmm};

/// A call whose arguments have their places.
pub struct Plan {
    convention: Convention,
    passings: SmallVec<[Passing; 6]>,
    arguments: Arguments,
    result_parts: Parts,
    /// `None` for a result in memory, whose address is passed in `result_spot`.
    result_spots: Option<SmallVec<[Spot; 2]>>,
    result_spot: Option<Spot>,
}

/// What is left to do once a call has returned.
pub struct Returned {
    vars: Vars,
    memory: Option<Address>,
    has_masks: bool,
}

impl Returned {
    /// Whether all parts of the result are in their variables.
    pub fn is_complete(&self) -> bool {
        self.memory.is_none() && !self.has_masks && !self.vars.contains(&Var::NONE)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Ordinary,
    Tail,
}

impl Selector<'_> {
    pub(super) fn call(&mut self, inst: Inst) -> Selected {
        let call = self.f.as_call(self.m, inst).expect("a call");
        if let Some(intrinsic) = call.intrinsic {
            return self.intrinsic(inst, &call, intrinsic);
        } else if let Some(Constant::InlineAsm(asm)) = self.m.constant(call.callee) {
            return self.assembly(&call, asm);
        }
        let plan = self.plan_call(inst, &call)?;
        let returned = self.emit_call(&call, &plan, Kind::Ordinary);
        self.take_result(returned);
        Ok(())
    }

    pub(super) fn plan_call(&mut self, inst: Inst, call: &Call) -> Result<Plan, Refusal> {
        if let Some((tag, _)) = call.bundles().find(|&(tag, _)| tag != Sym::CONVERGENCE_CONTROL) {
            return Err(Refusal::new(format_args!(
                "the operand bundle \"{}\"",
                String::from_utf8_lossy(self.m.text(tag))
            )));
        }
        if self.saves_nothing(call) {
            return Err(Refusal::new("a call with \"no_callee_saved_registers\""));
        }
        if !call.target.is_some_and(|id| self.is_private(id)) {
            self.check_passed(self.f.result_type(inst))?;
            call.args.iter().try_for_each(|&arg| self.check_passed(self.ty(arg)))?;
        }
        let convention = Convention::numbered(call.sig.convention)?;
        let mut arguments = Arguments::new(convention);
        let result_parts = self.parts(self.f.result_type(inst));
        let result_spots = convention::results(&result_parts);
        let result_spot = result_spots.is_none().then(|| arguments.pointer()).transpose()?;
        let named = self.m.signature(call.sig.function_type).params.len();
        let mut passings = SmallVec::new();
        for (index, &arg) in call.args.iter().enumerate() {
            let ty = self.ty(arg);
            let parts = self.parts(ty);
            passings.push(arguments.next(self.m, ty, &parts, call.param_attrs(index), index < named)?);
        }
        Ok(Plan { convention, passings, arguments, result_parts, result_spots, result_spot })
    }

    /// Whether a call whose result is `returned` at once can be a jump.
    pub(super) fn may_jump(&self, inst: Inst, call: &Call, plan: &Plan, returned: Option<Value>) -> bool {
        let own = self.m.result_attrs(self.m.function_info(self.f.id()).attrs);
        let passes_on = match returned {
            Some(value) if value == inst => {
                [AttrKind::ZExt, AttrKind::SExt].iter().all(|&kind| !own.has(kind) || call.result_has(kind))
            }
            _ => returned.is_none_or(Value::is_undef_or_poison) && !plan.result_parts.iter().any(|part| part.is_x87()),
        };
        // A callee with `sret` returns that address, as this function must.
        let keeps_address = self.incoming.result_address.is_none_or(|var| {
            call.args.first().is_some_and(|&arg| {
                arg.as_arg().is_some() && self.own_vars(arg).next() == Some(var) && call.param_has(0, AttrKind::SRet)
            })
        });
        self.optimizes
            && self.f.operation(inst).tail() == TailKind::Tail
            && passes_on
            && keeps_address
            && plan.convention == Convention::SystemV
            && self.out.needs.convention == Convention::SystemV
            && !self.out.needs.distrusts_caller
            && plan.arguments.stack_size == 0
            && plan.result_spots.is_some()
            && !self.out.code.may_return_twice
            && self.m.string_attr(self.attrs, "disable-tail-calls") != Some(b"true")
    }

    pub(super) fn scratch_slot(&mut self, size: u64, align: Align) -> Address {
        Address::at(Anchor::Slot(self.out.code.add_slot(size.max(1), align, SlotKind::Scalar)))
    }

    /// Stores the arguments that go on the stack, and returns the others with their registers.
    fn pass_arguments(&mut self, call: &Call, plan: &Plan, kind: Kind) -> SmallVec<[(Var, Reg); 8]> {
        let stack = Address::at(if kind == Kind::Tail { Anchor::Incoming } else { Anchor::Outgoing });
        let mut fixed = SmallVec::new();
        let mut copies = SmallVec::<[(Address, Address, u64); 1]>::new();
        for (&arg, passing) in call.args.iter().zip(&plan.passings) {
            let &Passing::Bytes { offset, size } = passing else { continue };
            let mut from = self.address(arg);
            if kind == Kind::Tail && from == stack.plus(offset) {
                continue;
            } else if kind == Kind::Tail {
                // The source may be among the arguments that are about to be overwritten.
                let copy = self.scratch_slot(size.into(), Align::ONE);
                self.copy_bytes(copy, from, size.into());
                from = copy;
            }
            copies.push((stack.plus(offset), from, size.into()));
        }
        copies.into_iter().for_each(|(to, from, size)| self.copy_bytes(to, from, size));
        for (index, (&arg, passing)) in call.args.iter().zip(&plan.passings).enumerate() {
            let mut parts = self.parts(self.ty(arg));
            let (spots, vars): (&[Spot], Vars) = match passing {
                Passing::Bytes { .. } => continue,
                Passing::Parts(spots)
                    if let [Spot::Stack(offset)] = spots[..]
                        && is_scalar(self.ty(arg))
                        && self.ty(arg).int_width().is_none_or(|bits| bits >= 32) =>
                {
                    self.store_value(arg, stack.plus(offset), Align::ONE);
                    continue;
                }
                Passing::Parts(spots) => (spots, self.promoted(arg, |kind| call.param_has(index, kind))),
                Passing::Reference(spot) => {
                    let copy = self.scratch_slot(parts[0].width.into(), Align::from_log2(parts[0].width.ilog2()));
                    self.store_value(arg, copy, Align::ONE);
                    parts = self.parts(Type::PTR);
                    (std::slice::from_ref(spot), smallvec::smallvec![self.lea(8, copy)])
                }
            };
            for ((&spot, part), var) in spots.iter().zip(parts).zip(vars) {
                match spot {
                    Spot::Reg(reg) => fixed.push((var, reg)),
                    Spot::Stack(offset) if part.class == Class::General => {
                        self.store_any_bytes(stack.plus(offset), var, part.width)
                    }
                    Spot::Stack(offset) => self.store_part(part, stack.plus(offset), var, Align::ONE),
                    Spot::X87 => unreachable!("no argument is passed there"),
                }
            }
        }
        fixed
    }

    /// What a variadic callee needs besides its arguments.
    fn pass_variadic(&mut self, plan: &Plan, fixed: &mut SmallVec<[(Var, Reg); 8]>) {
        if self.f.is_must_tail(self.root) {
            return fixed.extend(self.incoming.unnamed.iter().copied());
        } else if plan.convention != Convention::Windows {
            let count = self.m.int(Type::I32, plan.arguments.vector_count.into());
            return fixed.push((self.passed_vars(count)[0], RAX));
        }
        for (var, reg) in fixed.clone().into_iter().filter(|&(_, reg)| VECTOR.contains(reg)) {
            fixed.push((self.move_to_general(var, 8), WINDOWS_ARGUMENTS[usize::from(reg.0 - xmm(0).0)]));
        }
    }

    /// What is called, and whether that is the memory operand's address and not its contents.
    fn callee(&mut self, call: &Call, kind: Kind) -> (Source, Traits) {
        let callee = match self.m.constant(call.callee) {
            Some(Constant::DsoLocalEquivalent(id) | Constant::NoCfi(id)) => id.into(),
            _ => call.callee,
        };
        let symbol = |modifier| Source::Memory(Address::symbol(Target::Value(callee), modifier));
        match callee.as_global() {
            Some(id) if !self.is_local(id) && call.has(AttrKind::NonLazyBind) => {
                (symbol(Modifier::GotPcRel), Traits::empty())
            }
            Some(_) => (symbol(Modifier::Plt), Traits::DIRECT),
            // By the time of a tail call, the registers of an address may have been restored.
            None if kind == Kind::Tail => (Source::Var(self.var(callee)), Traits::empty()),
            None => (self.var_or_memory(callee), Traits::empty()),
        }
    }

    fn lost_registers(&self, call: &Call, plan: &Plan) -> RegSet {
        // A second return finds the callee-saved registers as they were, and all else as it has become.
        if call.has(AttrKind::ReturnsTwice) {
            GENERAL | VECTOR
        } else if self.f.opcode(self.root) == Opcode::Invoke {
            // The unwinder restores only what System V preserves, whatever the callee does.
            plan.convention.clobbered() | Convention::SystemV.clobbered()
        } else {
            plan.convention.clobbered()
        }
    }

    /// Whether the callee may destroy any register, even one that points to the frame.
    fn saves_nothing(&self, call: &Call) -> bool {
        let of_callee = call.target.map(|id| self.m.function_info(id).attrs);
        let has = |list| self.m.string_attr(self.m.function_attrs(list), "no_callee_saved_registers").is_some();
        has(call.sig.attrs) || of_callee.is_some_and(has)
    }

    pub(super) fn emit_call(&mut self, call: &Call, plan: &Plan, kind: Kind) -> Returned {
        // A load that is done late might find that its `byval` argument has been overwritten.
        self.folds_loads = kind == Kind::Ordinary || plan.arguments.stack_size == 0;
        let mut fixed = self.pass_arguments(call, plan, kind);
        self.folds_loads = true;
        let mut memory = None;
        if let Some(Spot::Reg(reg)) = plan.result_spot {
            let ty = self.f.result_type(self.root);
            let address = match self.incoming.result_address {
                Some(own) if kind == Kind::Tail => Address::of(own),
                _ => self.scratch_slot(self.m.alloc_size(ty).unwrap_or(0), self.m.abi_align(ty).unwrap_or_default()),
            };
            fixed.push((self.lea(8, address), reg));
            memory = Some(address);
        }
        if self.m.signature(call.sig.function_type).variadic {
            self.pass_variadic(plan, &mut fixed);
        }
        let (target, mut traits) = self.callee(call, kind);
        traits |= self.width_traits(fixed.iter().map(|&(var, _)| var));
        traits.set(Traits::UNWINDS, !call.has(AttrKind::NoUnwind));
        traits.set(Traits::RETURNS_TWICE, call.has(AttrKind::ReturnsTwice));
        traits.set(Traits::NO_TRACK, call.has(AttrKind::NoCfCheck));
        if kind == Kind::Ordinary {
            self.out.needs.note_call(plan.arguments.stack_size, plan.arguments.stack_align);
        } else if matches!(plan.convention, Convention::Cold | Convention::PreserveMost | Convention::PreserveAll) {
            // The epilogue would put the old contents back into the registers of the arguments.
            self.refuse("musttail in a convention that preserves the registers of arguments");
        } else if plan.passings.iter().any(|passing| matches!(passing, Passing::Reference(_))) {
            // The copy would be in the frame that is given up.
            self.refuse("musttail with an argument that Windows passes by its address");
        }
        let clobbered = self.lost_registers(call, plan);
        let mut building = self.build(if kind == Kind::Tail { Op::TailCall } else { Op::Call }).traits(traits);
        building = match target {
            Source::Var(var) if kind == Kind::Tail => {
                building.operand(Operand { reg: R11, ..Operand::new(var, Role::Use, Position::Explicit, 8) })
            }
            _ => building.source(target, 8),
        };
        building = fixed.into_iter().fold(building, |building, (var, reg)| building.fixed_use(var, reg));
        if kind == Kind::Tail {
            building.emit();
            return Returned { vars: Vars::new(), memory: None, has_masks: false };
        }
        let spots = plan.result_spots.as_deref().unwrap_or_default();
        for (part, &spot) in plan.result_parts.iter().zip(spots) {
            if let Spot::Reg(reg) = spot {
                building = building.fixed_def(part.class, part.width, reg);
            }
        }
        let mut results = building.clobber(clobbered).emit_all().into_iter();
        let vars = spots
            .iter()
            .map(|&spot| if spot == Spot::X87 { Var::NONE } else { results.next().expect("a result") })
            .collect();
        let has_masks = !self.masks_in(self.f.result_type(self.root)).is_empty();
        Returned { vars, memory, has_masks }
    }

    pub(super) fn take_result(&mut self, Returned { mut vars, memory, has_masks }: Returned) {
        if let Some(address) = memory {
            vars = self.load_parts(self.f.result_type(self.root), address, Align::ONE);
        }
        for var in vars.iter_mut().filter(|var| **var == Var::NONE) {
            *var = self.pop_x87();
        }
        if has_masks {
            vars = self.received(self.f.result_type(self.root), vars);
        }
        self.define_parts(&vars);
    }

    /// Calls a function of the C library that takes integers, for its effect.
    pub(super) fn call_library(&mut self, name: &str, args: &[Var]) {
        let uses_got = self.m.flag("RtLibUseGOT").is_some();
        let (modifier, traits) =
            if uses_got { (Modifier::GotPcRel, Traits::empty()) } else { (Modifier::Plt, Traits::DIRECT) };
        let target = Address::symbol(Target::Named(self.m.sym(name)), modifier);
        self.out.needs.note_call(0, Align::ONE);
        let building = self
            .build(Op::Call)
            .traits(traits | Traits::NO_WIDE_VECTORS)
            .memory(target, 8)
            .clobber(Convention::SystemV.clobbered());
        args.iter().zip(ARGUMENTS).fold(building, |building, (&var, reg)| building.fixed_use(var, reg)).emit();
    }

    /// The call that only hints separate from the terminator of its block.
    pub(super) fn last_call(&self, terminator: Inst) -> Option<Inst> {
        let is_hint = |inst| {
            matches!(
                self.f.intrinsic(self.m, inst),
                Some(Intrinsic::LifetimeEnd | Intrinsic::Assume | Intrinsic::NoAliasScopeDecl)
            )
        };
        let call = self
            .f
            .insts_above(terminator)
            .find(|&inst| !is_hint(inst))
            .filter(|&inst| self.f.opcode(inst) == Opcode::Call)?;
        let is_plain = self.f.intrinsic(self.m, call).is_none()
            && !matches!(self.m.constant(self.f.callee(call)), Some(Constant::InlineAsm(_)));
        is_plain.then_some(call)
    }
}
