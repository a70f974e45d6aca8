//! The edits and the small questions that all transforms share.

use inbounds_analysis::Query;
use inbounds_analysis::effects::is_removable;
use inbounds_ir::{Constant, Function, Inst, Int, Module, Opcode, Operation, Type, Value};
use smallvec::SmallVec;

use super::Combiner;
use crate::edit::Build;

pub type Values = SmallVec<[Value; 4]>;

/// How many instructions a count of those that would die goes up to.
const DYING_LIMIT: usize = 24;
/// A change to a value with more users than this is seen by the first of them only.
const REVISIT_LIMIT: usize = 64;

/// Only constants are folded here, since each new instruction is visited later.
impl<'a> Build<'a> for Combiner<'a> {
    #[inline]
    fn module(&self) -> &'a Module {
        self.m
    }

    #[inline]
    fn function(&self) -> &Function {
        self.f
    }

    fn insert(&mut self, operation: Operation, operands: &[Value]) -> Inst {
        self.f.insert(self.at, operation, operands)
    }

    fn build(&mut self, operation: Operation, operands: &[Value]) -> Value {
        if operands.iter().all(|operand| operand.is_constant())
            && let Some(folded) = inbounds_analysis::fold::operation(self.m, &operation, operands)
        {
            return folded;
        }
        self.insert(operation, operands).into()
    }
}

impl Combiner<'_> {
    #[inline]
    pub(super) fn q(&self) -> Query<'_> {
        Query::new(self.m, self.f).with_dom(self.dom).at(self.at)
    }

    /// The width of an integer, or of each lane.
    #[inline]
    pub(super) fn int_width(&self, value: impl Into<Value>) -> Option<u32> {
        self.m.scalar_type(self.ty(value)).int_width()
    }

    #[inline]
    pub(super) fn int(&self, value: Value) -> Option<Int> {
        self.q().int(value)
    }

    pub(super) fn bool_type(&self, shape: Type) -> Type {
        self.m.with_scalar_type(shape, Type::I1)
    }

    /// The low bits of `bits`, as a constant of an integer type or a vector of such.
    pub(super) fn bits(&self, ty: Type, bits: u128) -> Value {
        self.m.int_like(ty, Int::from_u128(self.m.scalar_type(ty).int_width().unwrap_or(1), bits))
    }

    /// A constant that does not depend on where globals are, so that operations on it fold.
    pub(super) fn is_immediate(&self, value: Value) -> bool {
        value.is_small_int()
            || (value.is_constant()
                && match self.m.constant(value) {
                    Some(
                        Constant::Int(_) | Constant::Float(_) | Constant::Zero | Constant::Undef | Constant::Poison,
                    ) => true,
                    Some(Constant::Splat(lane)) => self.is_immediate(lane),
                    Some(Constant::Aggregate(lanes)) => {
                        self.ty(value).is_vector() && lanes.iter().all(|&lane| self.is_immediate(lane))
                    }
                    _ => false,
                })
    }

    /// The opcode and the sides of an `and` or an `or` of booleans, which may be written as a `select`.
    pub(super) fn as_and_or(&self, value: Value) -> Option<(Opcode, [Value; 2])> {
        let q = self.q();
        match q.as_logic(value, true) {
            Some(sides) => Some((Opcode::And, sides)),
            None => Some((Opcode::Or, q.as_logic(value, false)?)),
        }
    }

    /// The operation and the operands of an instruction, detached from the function.
    #[inline]
    pub(super) fn parts(&self, inst: Inst) -> (Operation, Values) {
        (*self.f.operation(inst), Values::from_slice(self.f.operands(inst)))
    }

    /// The instruction that computes `value`, if nothing else uses it.
    #[inline]
    pub(super) fn sole(&self, value: Value) -> Option<Inst> {
        value.as_inst().filter(|&inst| self.f.has_one_use(inst))
    }

    /// How many instructions go, `root` included, if it is replaced by something that uses only `kept`.
    pub(super) fn dying(&self, root: Inst, kept: &[Value]) -> usize {
        let mut dead: SmallVec<[Inst; DYING_LIMIT]> = smallvec::smallvec![root];
        let mut next = 0;
        while dead.len() < DYING_LIMIT
            && let Some(&user) = dead.get(next)
        {
            next += 1;
            for operand in self.f.operands(user).iter().filter(|operand| !kept.contains(operand)) {
                if let Some(inst) = operand.as_inst().filter(|inst| !dead.contains(inst))
                    && self.f.opcode(inst) != Opcode::Phi
                    && self.f.users(inst).all(|user| dead.contains(&user))
                    && is_removable(self.m, self.f, inst)
                {
                    dead.push(inst);
                }
            }
        }
        dead.len()
    }

    /// Runs `edit` with new instructions going above `at`.
    pub(super) fn above<T>(&mut self, at: Inst, edit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.at, at);
        let result = edit(self);
        self.at = outer;
        result
    }

    pub(super) fn with_bits(&mut self, opcode: Opcode, value: Value, bits: u128) -> Value {
        self.binary(opcode, value, self.bits(self.ty(value), bits))
    }

    /// A `select` on the condition of `like`, with the branch weights of that.
    pub(super) fn select_like(&mut self, like: Inst, if_true: Value, if_false: Value) -> Value {
        let operands = [self.f.operand(like, 0), if_true, if_false];
        let select = self.insert(Operation::new(Opcode::Select, self.ty(if_true)), &operands);
        let is_about_condition = |kind| matches!(kind, inbounds_ir::Sym::PROF | inbounds_ir::Sym::UNPREDICTABLE);
        let kept =
            self.m.map_attachments(self.f.attachments(like), |kind, node| is_about_condition(kind).then_some(node));
        self.f.set_attachments(select, kept);
        select.into()
    }

    pub(super) fn revisit_users(&mut self, inst: Inst) {
        for user in self.f.users(inst).take(REVISIT_LIMIT) {
            self.work.push(user);
        }
    }

    /// A value that lost a use may be dead, or now have the one use that some transform waits for.
    fn note_lost_use(&mut self, value: Value) {
        let Some(inst) = value.as_inst() else { return };
        if let Some(last) = self.f.single_use(inst) {
            self.work.push(last.user);
        }
        if !self.f.is_used(inst)
            || self.f.opcode(inst) == Opcode::Phi
            || (matches!(self.f.opcode(inst), Opcode::Alloca | Opcode::Call | Opcode::Invoke) && self.ty(inst).is_ptr())
        {
            self.work.push(inst);
        }
    }

    pub(super) fn set_operand(&mut self, inst: Inst, index: usize, value: Value) -> Value {
        let old = self.f.operand(inst, index);
        self.f.set_operand(inst, index, value);
        self.work.push(inst);
        self.note_lost_use(old);
        inst.into()
    }

    /// Erases an unused instruction. Whatever that leaves dead goes next.
    pub(super) fn erase(&mut self, inst: Inst) -> Value {
        self.f.erase(inst);
        for index in 0..self.f.operands(inst).len() {
            self.note_lost_use(self.f.operand(inst, index));
        }
        inst.into()
    }

    /// The instruction stays if it has effects.
    pub(super) fn replace(&mut self, inst: Inst, value: Value) {
        for user in self.f.users(inst) {
            self.work.push(user);
        }
        self.f.replace_uses(inst, value);
        if is_removable(self.m, self.f, inst) {
            self.erase(inst);
        }
    }

    /// Replaces an instruction whose effects are not needed.
    pub(super) fn replace_and_erase(&mut self, inst: Inst, value: Value) -> Value {
        self.replace(inst, value);
        if self.f.is_live(inst) { self.erase(inst) } else { inst.into() }
    }
}
