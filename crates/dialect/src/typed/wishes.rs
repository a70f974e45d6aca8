//! Guesses what a pointer points to from how it is used. A guess may mix opaque and typed pointers.

use inbounds_ir::{Function, GlobalId, Inst, Module, Opcode, Type, Value};

use crate::Map;

/// How many uses of a value are asked, and through how many other values.
const USES: usize = 8;
const DEPTH: u32 = 3;

/// A place whose type is part of a declaration.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    Field(Type, u64),
    Variable(GlobalId),
    Param(GlobalId, usize),
    Result(GlobalId),
}

/// The majority among some votes, if there is one, and otherwise one of them.
#[derive(Clone, Copy, Default)]
struct Tally(Option<Type>, u32);

impl Tally {
    fn add(&mut self, vote: Type) {
        match *self {
            Tally(Some(leader), _) if leader == vote => self.1 += 1,
            Tally(_, 0) => *self = Tally(Some(vote), 1),
            _ => self.1 -= 1,
        }
    }
}

/// The pointee that each slot's users ask for.
#[derive(Default)]
pub struct Votes(Map<Slot, Tally>);

impl Votes {
    pub fn of(m: &Module) -> Votes {
        let mut votes = Votes::default();
        let bodies = || m.definitions().filter_map(|id| m.body(id));
        // In the second round, a parameter that is only passed on learns from its callee.
        for body in bodies().chain(bodies()) {
            for index in 0..body.arg_count() {
                votes.cast(m, body, Slot::Param(body.id(), index), Value::arg(index));
            }
        }
        for body in bodies() {
            for inst in body.all_insts() {
                if let Some(slot) = origin(m, body, inst) {
                    votes.cast(m, body, slot, inst.into());
                }
            }
        }
        votes
    }

    fn cast(&mut self, m: &Module, body: &Function, slot: Slot, value: Value) {
        if body.type_of(m, value).is_ptr()
            && let Some(vote) = self.wish(m, body, value)
        {
            self.0.entry(slot).or_default().add(vote);
        }
    }

    /// The type of a slot, with a pointee if it is a pointer that has votes.
    pub fn refine(&self, m: &Module, slot: Slot, ty: Type) -> Type {
        match self.0.get(&slot) {
            Some(&Tally(Some(pointee), _)) if ty.is_ptr() => m.typed_pointer(pointee, m.pointer_space(ty)),
            _ => ty,
        }
    }

    /// The pointee that most users of a local pointer ask for.
    pub fn wish(&self, m: &Module, body: &Function, pointer: Value) -> Option<Type> {
        self.wish_within(m, body, pointer, DEPTH)
    }

    fn wish_within(&self, m: &Module, body: &Function, pointer: Value, depth: u32) -> Option<Type> {
        let depth = depth.checked_sub(1)?;
        let of_slot = |slot| self.0.get(&slot).and_then(|tally| tally.0);
        let (mut structured, mut plain) = (Tally::default(), Tally::default());
        for entry in body.uses(pointer).take(USES) {
            let (user, operation) = (entry.user, body.operation(entry.user));
            let onward = || self.wish_within(m, body, user.into(), depth);
            let vote = match (operation.opcode, body.operand_index(entry)) {
                (Opcode::Load, _) => {
                    let inner = operation.ty.is_ptr().then(onward).flatten();
                    Some(inner.map_or(operation.ty, |inner| m.typed_pointer(inner, m.pointer_space(operation.ty))))
                }
                (Opcode::Store, 1) => Some(body.type_of(m, body.operand(user, 0))).filter(|ty| !ty.is_ptr()),
                (Opcode::Store, _) => body
                    .defined_by(body.operand(user, 1), Opcode::Alloca)
                    .and_then(|slot| m.pointee(self.wish_within(m, body, slot.into(), depth)?)),
                (Opcode::CmpXchg | Opcode::AtomicRmw, 0) => Some(body.type_of(m, body.operand(user, 1))),
                (Opcode::Gep, 0) if operation.element_type().is_ptr() => onward().or(Some(operation.element_type())),
                (Opcode::Gep, 0) => Some(operation.element_type()).filter(|&source| source != Type::I8),
                (Opcode::Phi | Opcode::Select | Opcode::AddrSpaceCast | Opcode::Freeze, _) => onward(),
                (Opcode::Call | Opcode::Invoke, 0) => Some(m.call_sig(operation.sig()).function_type),
                (Opcode::Call | Opcode::Invoke, index) => {
                    body.operand(user, 0).as_global().and_then(|callee| of_slot(Slot::Param(callee, index - 1)))
                }
                _ => None,
            };
            // A struct also serves the users of its first field.
            vote.into_iter().for_each(|vote| if vote.is_struct() { structured.add(vote) } else { plain.add(vote) });
        }
        structured.0.or(plain.0)
    }
}

/// The slot that an instruction's result comes from.
fn origin(m: &Module, body: &Function, inst: Inst) -> Option<Slot> {
    let first = *body.operands(inst).first().filter(|_| body.result_type(inst).is_ptr())?;
    match (body.opcode(inst), first.as_global()) {
        (Opcode::Call | Opcode::Invoke, Some(callee)) => {
            (!m.global(callee).is_declaration()).then_some(Slot::Result(callee))
        }
        (Opcode::Load, Some(variable)) => Some(Slot::Variable(variable)),
        (Opcode::Load, None) => {
            let gep = body.defined_by(first, Opcode::Gep)?;
            let [_, _, path @ .., last] = body.operands(gep) else { return None };
            let step = |ty: Type, &index: &Value| m.member_type(ty, if ty.is_struct() { m.as_u64(index)? } else { 0 });
            let owner = path.iter().try_fold(body.operation(gep).element_type(), step).filter(|ty| ty.is_struct())?;
            Some(Slot::Field(owner, m.as_u64(*last)?))
        }
        _ => None,
    }
}
