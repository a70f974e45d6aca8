//! Instructions, and attachments of theirs, that a release lacks.

use inbounds_ir::{
    Align, AtomicOrdering, AttrKind, CallSig, Constant, Field, Float, Function, InlineAsm, Inst, IntPredicate,
    Intrinsic, Mark, Md, Module, Opcode, Operation, Release, RmwOp, Sym, TailKind, Type, Value,
};

use super::expansions::Expansion;
use super::{Lowered, Lowering};
use crate::{history, rewrite};

impl Lowering {
    pub(super) fn body(&mut self, m: &Module, body: &mut Function) -> Lowered {
        for inst in rewrite::instructions(body) {
            if body.is_live(inst) {
                self.instruction(m, body, inst)?;
            }
        }
        rewrite::settle_records(m, body);
        for inst in rewrite::instructions(body) {
            let operation = self.operation(m, *body.operation(inst))?;
            self.needs(history::opcode_since(operation.opcode), format_args!("'{}'", operation.opcode.name()))?;
            body.set_operation(inst, operation);
            for index in 0..body.operands(inst).len() {
                if body.operand(inst, index).is_constant() {
                    body.set_operand(inst, index, self.constant(m, body.operand(inst, index))?);
                }
            }
            rewrite::map_record_constants(body, inst, |value| {
                self.constant(m, value).unwrap_or_else(|_| {
                    m.undef(Some(m.constant_type(value)).filter(|ty| ty.is_ptr()).unwrap_or(Type::I1))
                })
            });
            let kept =
                m.map_attachments(body.attachments(inst), |kind, node| self.attachment(m, body, inst, kind, node));
            body.set_attachments(inst, kept);
        }
        Ok(())
    }

    fn attachment(&self, m: &Module, body: &Function, inst: Inst, kind: Sym, node: Md) -> Option<Md> {
        let fields = &*m.node(node).fields;
        let is_load = body.opcode(inst) == Opcode::Load;
        match kind {
            // A breach was undefined behaviour, where now it only gives poison.
            Sym::NONNULL | Sym::RANGE | Sym::ALIGN
                if self.before(17) && m.written.is_none() && body.attachment(m, inst, Sym::NOUNDEF).is_none() =>
            {
                None
            }
            Sym::RANGE if (self.before(17) && body.result_type(inst).is_vector()) || (self.before_3(5) && !is_load) => {
                None
            }
            Sym::DEREFERENCEABLE | Sym::DEREFERENCEABLE_OR_NULL if self.before(10) && !is_load => None,
            Sym::PROF if self.before(19) && matches!(fields, [_, Field::Str(_), ..]) => {
                Some(m.tuple(&[&fields[..1], &fields[2..]].concat()))
            }
            Sym::PROF if self.before(22) && matches!(fields, [Field::Str(name), ..] if m.text(*name) == b"unknown") => {
                None
            }
            // Tags were the scalar types themselves.
            Sym::TBAA if self.before_3(4) => fields.get(1)?.as_node().filter(|&ty| m.node(ty).fields.len() <= 2),
            _ => Some(node),
        }
    }

    fn instruction(&mut self, m: &Module, body: &mut Function, inst: Inst) -> Lowered {
        use Opcode::*;
        let (operation, v, v3) = (*body.operation(inst), Release::v, Release::v3);
        match operation.opcode {
            FNeg if self.before(8) => {
                let zero = m.scalar_type(operation.ty).float_kind().map(|kind| m.const_float(Float::zero(kind).neg()));
                let operands = [m.splat(operation.ty, zero.ok_or("'fneg'")?), body.operand(inst, 0)];
                body.rewrite(inst, Operation::new(FSub, operation.ty).with_flags(operation.flags), &operands);
            }
            Freeze if self.before(10) => freeze(m, body, inst),
            Phi if body.operands(inst).is_empty() => body.replace_and_erase(inst, m.poison(operation.ty)),
            Gep if self.before_3(7) && operation.ty.is_vector() => {
                let is_mixed = body.operands(inst).iter().any(|&operand| !body.type_of(m, operand).is_vector());
                self.needs_if(is_mixed, v3(7), "a 'getelementptr' of scalars and vectors")?;
            }
            Alloca => {
                self.needs_if(operation.ty != Type::PTR, v(5), "an 'alloca' in an address space")?;
                self.needs_if(operation.marks().contains(Mark::INALLOCA), v3(5), "'inalloca'")?;
                self.needs_if(operation.marks().contains(Mark::SWIFTERROR), v3(9), "'swifterror'")?;
                self.needs_if(operation.align().bytes() > self.max_align(), v(14), "so large an alignment")?;
            }
            Load | Store | Fence | CmpXchg | AtomicRmw => self.access(m, body, inst)?,
            Call | Invoke | CallBr => self.call(m, body, inst)?,
            _ => {}
        }
        Ok(())
    }

    fn access(&mut self, m: &Module, body: &mut Function, inst: Inst) -> Lowered {
        use Opcode::*;
        let (mut operation, v) = (*body.operation(inst), Release::v);
        operation = operation.with_align(operation.align().min(Align::from_log2(self.max_align().ilog2())));
        body.set_operation(inst, operation);
        if operation.ordering() == AtomicOrdering::NotAtomic {
            return Ok(());
        }
        let is_named_scope = ![Sym::EMPTY, Sym::SINGLE_THREAD].contains(&operation.sync_scope());
        self.needs_if(is_named_scope, v(5), "a target's synchronization scope")?;
        let ty = match operation.opcode {
            Fence => return Ok(()),
            Load => operation.ty,
            opcode => body.type_of(m, body.operand(inst, usize::from(opcode != Store))),
        };
        if matches!(operation.opcode, Load | Store) {
            if (ty.is_vector() && self.before(22)) || (ty.is_float() && self.before_3(8)) {
                access_as_integer(m, body, inst, ty).ok_or("an atomic access of this vector")?;
            }
            return Ok(());
        }
        let is_underaligned = m.store_size(ty).is_some_and(|size| operation.align().bytes() < size);
        self.needs_if(is_underaligned, v(13), "an atomic operation that is aligned below its size")?;
        if operation.opcode == CmpXchg {
            self.needs_if(ty.is_ptr(), Release::v3(8), "'cmpxchg' of a pointer")?;
            self.compare_exchange(m, body, inst, ty);
        } else if operation.rmw_op() == RmwOp::Xchg && self.before(if ty.is_ptr() { 15 } else { 9 }) && !ty.is_int() {
            let bits =
                m.bit_size(ty).filter(|_| !ty.address_space().is_some_and(|space| m.layout.is_non_integral(space)));
            let int = Type::int(bits.ok_or("an atomic exchange of this pointer")? as u32);
            let (there, back) = if ty.is_ptr() { (PtrToInt, IntToPtr) } else { (BitCast, BitCast) };
            let value = body.insert(inst, Operation::new(there, int), &[body.operand(inst, 1)]).into();
            let old = body.insert(inst, operation.with_type(int), &[body.operand(inst, 0), value]).into();
            body.rewrite(inst, Operation::new(back, ty), &[old]);
            body.set_attachments(inst, Default::default());
        } else if self.release < history::atomic_operation_since(operation.rmw_op())
            || (ty.is_vector() && self.before(19))
        {
            let exchange = Expansion::retry_loop(m, body, inst);
            let exchange = exchange.ok_or_else(|| format!("this 'atomicrmw {}'", operation.rmw_op().name()))?;
            self.access(m, body, exchange)?;
        }
        Ok(())
    }

    fn compare_exchange(&self, m: &Module, body: &mut Function, inst: Inst, ty: Type) {
        use AtomicOrdering::*;
        let mut operation = *body.operation(inst);
        if self.before(13) {
            // Failure could not be ordered more strongly than success.
            let success = match (operation.ordering(), operation.failure_ordering()) {
                (_, SeqCst) => SeqCst,
                (Monotonic, Acquire) => Acquire,
                (Release, Acquire) => AcqRel,
                (success, _) => success,
            };
            operation = operation.with_ordering(success, operation.sync_scope());
            body.set_operation(inst, operation);
        }
        if !self.before_3(5) {
            return;
        }
        // It gave only the old value.
        let plain = operation.with_type(ty).with_failure_ordering(NotAtomic).with_marks(operation.marks() - Mark::WEAK);
        let operands = body.operands(inst).to_vec();
        let old = body.insert(inst, plain, &operands);
        let is_value = |&user: &Inst| body.opcode(user) == Opcode::ExtractValue && body.operand(user, 1).is_zero();
        for user in body.users(inst).filter(is_value).collect::<Vec<_>>() {
            body.take_name(old, user);
            body.replace_and_erase(user, old);
        }
        if !body.is_used(inst) {
            return body.erase(inst);
        }
        let insert = Operation::new(Opcode::InsertValue, operation.ty);
        let success = body.insert(inst, Operation::icmp(IntPredicate::Eq, Type::I1), &[old.into(), operands[1]]).into();
        let half = body.insert(inst, insert, &[m.undef(operation.ty), old.into(), m.zero(Type::I32)]).into();
        body.rewrite(inst, insert, &[half, success, m.int(Type::I32, 1)]);
    }

    fn call(&mut self, m: &Module, body: &mut Function, inst: Inst) -> Lowered {
        let (v, v3) = (Release::v, Release::v3);
        if body.opcode(inst) == Opcode::CallBr && self.before(15) {
            pass_labels_as_addresses(m, body, inst);
        }
        let mut operation = *body.operation(inst);
        let mut sig = m.call_sig(operation.sig()).clone();
        self.check_type(m, sig.function_type)?;
        self.check_convention(sig.convention)?;
        self.needs_if(operation.tail() == TailKind::MustTail, v3(5), "'musttail'")?;
        self.needs_if(body.type_of(m, body.operand(inst, 0)) != Type::PTR, v(8), "a callee in an address space")?;
        if operation.tail() == TailKind::NoTail && self.before_3(8) {
            operation = operation.with_tail(TailKind::None);
        }
        if body.intrinsic(m, inst) == Some(Intrinsic::Assume) {
            let is_known = |tag: &[u8]| {
                AttrKind::from_name(tag).is_some_and(|kind| self.release >= history::attribute_since(kind))
                    || tag == b"ignore"
            };
            if self.before(11) || (self.before(16) && !sig.bundles.iter().all(|bundle| is_known(m.text(bundle.0)))) {
                sig.bundles.clear();
                body.truncate_operands(inst, 2);
            }
        }
        for &(tag, _) in &sig.bundles {
            let since = match m.text(tag) {
                b"cfguardtarget" => v(10),
                b"gc-live" => v(11),
                b"clang.arc.attachedcall" => v(13),
                b"ptrauth" => v(15),
                b"kcfi" => v(16),
                _ => v3(8),
            };
            self.needs(since, format_args!("the operand bundle \"{}\"", m.text(tag).escape_ascii()))?;
        }
        sig.attrs = self.attribute_list(m, sig.attrs)?;
        if self.before(15) {
            sig.attrs = m.edit_attr_list(sig.attrs, |sets| {
                for (set, _) in sets
                    .params
                    .iter_mut()
                    .zip(body.call_args(inst))
                    .filter(|entry| body.type_of(m, *entry.1).is_vector())
                {
                    *set = m.without_attrs(*set, &[AttrKind::Align]);
                }
            });
        }
        body.set_operation(inst, operation.with_sig(m.intern_call_sig(sig)));
        Ok(())
    }
}

/// Makes an atomic load or store one of an integer with the same bits.
fn access_as_integer(m: &Module, body: &mut Function, inst: Inst, ty: Type) -> Option<()> {
    if m.scalar_type(ty).is_ptr() {
        return None;
    }
    let int = Type::int(m.bit_size(ty)? as u32);
    let operation = *body.operation(inst);
    let first = body.operand(inst, 0);
    if operation.opcode == Opcode::Store {
        let bits = body.insert(inst, Operation::new(Opcode::BitCast, int), &[first]);
        body.set_operand(inst, 0, bits);
    } else {
        let bits = body.insert(inst, operation.with_type(int), &[first]).into();
        body.rewrite(inst, Operation::new(Opcode::BitCast, ty), &[bits]);
        body.set_attachments(inst, Default::default());
    }
    Some(())
}

/// What a volatile load gives is one fixed value to any optimizer, whatever was stored.
fn freeze(m: &Module, body: &mut Function, inst: Inst) {
    let (value, ty) = (body.operand(inst, 0), body.result_type(inst));
    let is_defined =
        value.as_arg().is_some_and(|at| m.param_attrs(m.function_info(body.id()).attrs, at).has(AttrKind::NoUndef));
    if is_defined
        || matches!(
            m.constant(value),
            Some(Constant::Int(_) | Constant::Float(_) | Constant::Zero | Constant::Global(_))
        )
    {
        return body.replace_and_erase(inst, value);
    }
    let (Some(align), false) = (m.abi_align(ty), value.is_undef_or_poison()) else {
        return body.replace_and_erase(inst, m.zero(ty));
    };
    let top = body.first_inst(body.entry()).unwrap_or(inst);
    let slot = body.insert(
        top,
        Operation::alloca(ty, align, Type::ptr(m.layout.alloca_address_space)),
        &[m.int(Type::I32, 1)],
    );
    body.set_location(slot, None);
    body.insert(inst, Operation::store(align).with_marks(Mark::VOLATILE), &[value, slot.into()]);
    body.rewrite(inst, Operation::load(ty, align).with_marks(Mark::VOLATILE), &[slot.into()]);
}

fn pass_labels_as_addresses(m: &Module, body: &mut Function, inst: Inst) {
    let (operation, mut operands) = (*body.operation(inst), body.operands(inst).to_vec());
    let Some(Constant::InlineAsm(asm)) = m.constant(operands[0]) else { return };
    let targets: Vec<_> = operands.iter().filter_map(|operand| operand.as_block()).skip(1).collect();
    let address = |&block: &inbounds_ir::Block| {
        let label = body.address_label(block).unwrap_or_else(|| m.sym(format!("\0\0{}", block.index())));
        body.set_address_label(block, Some(label));
        m.block_address(Type::PTR, body.id(), label)
    };
    let addresses: Vec<Value> = targets.iter().map(address).collect();
    let end = 1 + operation.arg_count();
    operands.splice(end..end, addresses);
    let constraints: Vec<&[u8]> = m
        .text(asm.constraints)
        .split(|&byte| byte == b',')
        .map(|it| if it.starts_with(b"!") { b"X" } else { it })
        .collect();
    operands[0] = m.inline_asm(InlineAsm { constraints: m.sym(constraints.join(&b',')), ..asm.clone() });
    let sig = m.call_sig(operation.sig());
    let params = [&*m.signature(sig.function_type).params, &vec![Type::PTR; targets.len()]].concat();
    let sig =
        m.intern_call_sig(CallSig { function_type: m.function_type(operation.ty, &params, false), ..sig.clone() });
    body.rewrite(inst, Operation::call(Opcode::CallBr, sig, params.len(), operation.ty), &operands);
}
