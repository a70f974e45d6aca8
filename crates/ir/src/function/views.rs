//! Typed views of instructions.

use super::Function;
use crate::{
    Access, AttrKind, AttrList, AttrSetData, Block, CallSig, Captures, Constant, GlobalId, Inst, IntPredicate,
    Intrinsic, MemoryEffects, Module, Opcode, Sym, Value,
};

/// A `call`, an `invoke` or a `callbr`.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    module: &'a Module,
    pub sig: &'a CallSig,
    pub callee: Value,
    pub args: &'a [Value],
    /// The callee, if it is a function of the very type that the call expects.
    pub target: Option<GlobalId>,
    pub intrinsic: Option<Intrinsic>,
    target_attrs: AttrList,
    after_args: &'a [Value],
}

impl Function {
    /// The instruction that computes `value`, if it has this opcode.
    #[inline]
    pub fn defined_by(&self, value: Value, opcode: Opcode) -> Option<Inst> {
        value.as_inst().filter(|&inst| self.opcode(inst) == opcode)
    }

    /// The operands of `value`, if it is an instruction with this opcode and `N` operands.
    #[inline]
    pub fn matching<const N: usize>(&self, value: Value, opcode: Opcode) -> Option<[Value; N]> {
        self.operands(self.defined_by(value, opcode)?).try_into().ok()
    }

    #[inline]
    pub fn as_icmp(&self, value: Value) -> Option<(IntPredicate, Value, Value)> {
        let inst = self.defined_by(value, Opcode::ICmp)?;
        Some((self.operation(inst).predicate(), self.operand(inst, 0), self.operand(inst, 1)))
    }

    /// An operand that is known to be a block.
    #[inline]
    pub fn block_operand(&self, inst: Inst, index: usize) -> Block {
        Block(self.operand(inst, index).payload())
    }

    /// A phi's values with their predecessors.
    #[inline]
    pub fn incoming(&self, phi: Inst) -> impl ExactSizeIterator<Item = (Value, Block)> + Clone {
        pairs(self.operands(phi))
    }

    /// A switch's cases with their targets, without the default.
    #[inline]
    pub fn cases(&self, switch: Inst) -> impl ExactSizeIterator<Item = (Value, Block)> + Clone {
        pairs(&self.operands(switch)[2..])
    }

    /// The normal and the unwind target of an `invoke`.
    pub fn invoke_targets(&self, invoke: Inst) -> (Block, Block) {
        let count = self.operands(invoke).len();
        (self.block_operand(invoke, count - 2), self.block_operand(invoke, count - 1))
    }

    #[inline]
    pub fn is_must_tail(&self, inst: Inst) -> bool {
        self.opcode(inst) == Opcode::Call && self.operation(inst).tail() == crate::TailKind::MustTail
    }

    /// The place of an argument or an instruction in a table of [`Function::value_capacity`] entries.
    #[inline]
    pub fn value_index(&self, value: Value) -> Option<usize> {
        value.as_inst().map(|inst| self.arg_count() + inst.index()).or(value.as_arg())
    }

    pub fn value_capacity(&self) -> usize {
        self.arg_count() + self.inst_capacity()
    }

    /// Whether nothing may come between a call and the `ret` that follows it.
    pub fn must_precede_return(&self, module: &Module, inst: Inst) -> bool {
        self.is_must_tail(inst) || self.intrinsic(module, inst) == Some(Intrinsic::Deoptimize)
    }

    /// The intrinsic that an instruction calls.
    #[inline]
    pub fn intrinsic(&self, module: &Module, inst: Inst) -> Option<Intrinsic> {
        if !self.opcode(inst).is_call_like() {
            return None;
        }
        module.global(self.operand(inst, 0).as_global()?).as_function()?.intrinsic
    }

    /// The arguments of an instruction that is known to be a call.
    #[inline]
    pub fn call_args(&self, inst: Inst) -> &[Value] {
        &self.operands(inst)[1..=self.operation(inst).arg_count()]
    }

    /// Most instructions that are asked are no calls, and learn that without one.
    #[inline(always)]
    pub fn as_call<'a>(&'a self, module: &'a Module, inst: Inst) -> Option<Call<'a>> {
        if self.opcode(inst).is_call_like() { self.call_parts(module, inst) } else { None }
    }

    #[inline]
    fn call_parts<'a>(&'a self, module: &'a Module, inst: Inst) -> Option<Call<'a>> {
        let operation = self.operation(inst);
        let (&callee, rest) = self.operands(inst).split_first()?;
        let (args, after_args) = rest.split_at(operation.arg_count());
        let sig = module.call_sig(operation.sig());
        let found = callee.as_global().and_then(|id| {
            let global = module.global(id);
            Some((id, global.as_function().filter(|_| global.value_type == sig.function_type)?))
        });
        let (target, intrinsic, target_attrs) =
            found.map_or((None, None, AttrList::EMPTY), |(id, info)| (Some(id), info.intrinsic, info.attrs));
        Some(Call { module, sig, callee, args, target, intrinsic, target_attrs, after_args })
    }
}

#[inline]
fn pairs(operands: &[Value]) -> impl ExactSizeIterator<Item = (Value, Block)> + Clone {
    operands.chunks_exact(2).map(|pair| (pair[0], Block(pair[1].payload())))
}

impl<'a> Call<'a> {
    /// Each bundle's tag and operands.
    pub fn bundles(&self) -> impl Iterator<Item = (Sym, &'a [Value])> + use<'a> {
        let mut rest = self.after_args;
        self.sig.bundles.iter().map(move |&(tag, count)| {
            let operands;
            (operands, rest) = rest.split_at(count as usize);
            (tag, operands)
        })
    }

    /// The function attributes of the call, then those of its target.
    #[inline]
    pub fn function_attrs(&self) -> [&'a AttrSetData; 2] {
        [self.module.function_attrs(self.sig.attrs), self.module.function_attrs(self.target_attrs)]
    }

    #[inline]
    pub fn result_attrs(&self) -> [&'a AttrSetData; 2] {
        [self.module.result_attrs(self.sig.attrs), self.module.result_attrs(self.target_attrs)]
    }

    #[inline]
    pub fn param_attrs(&self, index: usize) -> [&'a AttrSetData; 2] {
        [self.module.param_attrs(self.sig.attrs, index), self.module.param_attrs(self.target_attrs, index)]
    }

    #[inline]
    pub fn has(&self, kind: AttrKind) -> bool {
        self.module.attr_digest(self.target_attrs).function_has(kind)
            || self.module.attr_digest(self.sig.attrs).function_has(kind)
    }

    #[inline]
    fn any_param_has(&self, kind: AttrKind) -> bool {
        self.module.attr_digest(self.target_attrs).any_param_has(kind)
            || self.module.attr_digest(self.sig.attrs).any_param_has(kind)
    }

    #[inline]
    pub fn result_has(&self, kind: AttrKind) -> bool {
        self.result_attrs().iter().any(|set| set.has(kind))
    }

    #[inline]
    pub fn param_has(&self, index: usize, kind: AttrKind) -> bool {
        self.any_param_has(kind) && self.param_attrs(index).iter().any(|set| set.has(kind))
    }

    /// Whether the call has a bundle that may read or write memory on its own.
    fn has_opaque_bundle(&self) -> bool {
        let is_inert = |tag| matches!(self.module.text(tag), b"funclet" | b"ptrauth" | b"kcfi" | b"convergencectrl");
        self.intrinsic != Some(Intrinsic::Assume) && self.sig.bundles.iter().any(|&(tag, _)| !is_inert(tag))
    }

    /// What the call may do to memory. Copying a `byval` argument is a read of argument memory.
    #[inline]
    pub fn memory(&self) -> MemoryEffects {
        let [own, target] = [self.sig.attrs, self.target_attrs].map(|list| self.module.attr_digest(list));
        // By its second return, the rest of the function may have done anything.
        if own.function_has(AttrKind::ReturnsTwice) || target.function_has(AttrKind::ReturnsTwice) {
            return MemoryEffects::ANY;
        }
        let mut effects = own.memory;
        if self.sig.bundles.is_empty() || !self.has_opaque_bundle() {
            effects = effects & target.memory;
        }
        if self.target.is_none()
            && let Some(Constant::InlineAsm(asm)) = self.module.constant(self.callee)
            && asm.side_effects
        {
            return effects | MemoryEffects::only(crate::MemoryKind::Inaccessible, Access::READ_WRITE);
        }
        if self.intrinsic.is_none() && (own.any_param_has(AttrKind::ByVal) || target.any_param_has(AttrKind::ByVal)) {
            effects = effects | MemoryEffects::only(crate::MemoryKind::Argument, Access::READ);
        }
        effects
    }

    /// What the callee may do through one pointer argument, by the attributes of that parameter alone.
    pub fn param_access(&self, index: usize) -> Access {
        if self.param_has(index, AttrKind::ByVal) {
            return Access::READ;
        }
        let mut access = Access::READ_WRITE;
        for set in self.param_attrs(index) {
            if set.has(AttrKind::ReadNone) || set.has(AttrKind::ReadOnly) {
                access -= Access::WRITE;
            }
            if set.has(AttrKind::ReadNone) || set.has(AttrKind::WriteOnly) {
                access -= Access::READ;
            }
        }
        access
    }

    /// The argument that is also the result. The callee has its own copy of a `byval` one.
    pub fn returned_argument(&self) -> Option<Value> {
        let is_returned =
            |&index: &usize| self.param_has(index, AttrKind::Returned) && !self.param_has(index, AttrKind::ByVal);
        self.any_param_has(AttrKind::Returned)
            .then(|| (0..self.args.len()).find(is_returned))?
            .map(|index| self.args[index])
    }

    pub fn param_captures(&self, index: usize) -> Captures {
        if self.param_has(index, AttrKind::ByVal) {
            return Captures::NONE;
        }
        let [own, target] = self.param_attrs(index).map(AttrSetData::captures);
        Captures { other: own.other & target.other, returned: own.returned & target.returned }
    }
}
