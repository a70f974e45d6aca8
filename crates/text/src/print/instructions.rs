//! Instructions.

use inbounds_ir::{AtomicOrdering, Attachments, Function, Inst, Mark, Opcode, Operation, TailKind, Type, Value};

use super::writer::{Phrase, Writer};

const CONTINUATION: &str = "\n          ";

impl Writer<'_> {
    pub fn typed(&mut self, body: &Function, value: Value) {
        self.ty(body.type_of(self.module, value));
        self.out.byte(b' ');
        self.value(value);
    }

    #[inline]
    fn typed_list(&mut self, body: &Function, values: &[Value]) {
        self.list(values, |writer, &value| writer.typed(body, value));
    }

    #[inline]
    fn target(&mut self, before: &str, block: Value) {
        self.out.text(before);
        self.out.text("label ");
        self.value(block);
    }

    fn target_list(&mut self, blocks: &[Value]) {
        self.out.text(" [");
        self.list(blocks, |writer, &block| writer.target("", block));
        self.out.byte(b']');
    }

    pub fn instruction(&mut self, body: &Function, inst: Inst) {
        use Opcode::*;
        let (operation, operands) = (body.operation(inst), body.operands(inst));
        if !operation.ty.is_void() {
            self.value(inst.into());
            self.out.text(" = ");
        }
        match (operation.opcode, operands) {
            (Load, &[pointer]) => {
                self.out.text("load ");
                self.access_marks(operation);
                if !self.before_3(7) {
                    self.ty(operation.ty);
                    self.out.text(", ");
                }
                self.typed(body, pointer);
                self.ordering_and_alignment(operation);
            }
            (Store, _) => {
                self.out.text("store ");
                self.access_marks(operation);
                self.typed_list(body, operands);
                self.ordering_and_alignment(operation);
            }
            (Br, &[target]) => self.target("br ", target),
            (CondBr, &[condition, if_true, if_false]) => {
                self.out.text("br ");
                self.typed(body, condition);
                self.target(", ", if_true);
                self.target(", ", if_false);
            }
            (Gep, _) => {
                self.out.text("getelementptr");
                self.flags(operation.flags);
                self.out.byte(b' ');
                if !self.before_3(7) {
                    self.ty(operation.element_type());
                    self.out.text(", ");
                }
                self.typed_list(body, operands);
            }
            (Call | Invoke | CallBr, _) => self.call(body, inst),
            (opcode, _) => {
                self.out.text(opcode.name());
                self.flags(operation.flags);
                self.out.text_if(opcode != Unreachable && opcode != Fence, " ");
                self.operands(body, operation, operands);
            }
        }
        if let Some(location) = body.location(inst) {
            self.out.text(", !dbg ");
            self.node(location);
        }
        let attachments = body.attachments(inst);
        if attachments != Attachments::NONE {
            self.phrase(Phrase::Attachments(attachments), |writer| {
                writer.attachments(writer.module.attached(attachments), ", ")
            });
        }
        if operation.opcode == Call {
            self.relocation_comment(body, inst);
        }
    }

    /// A `gc.relocate` is followed by a comment with the base and the derived pointer that it stands for.
    fn relocation_comment(&mut self, body: &Function, inst: Inst) -> Option<()> {
        let module = self.module;
        let &[callee, token, base, derived] = body.operands(inst) else { return None };
        if !module.name(callee.as_global()?).starts_with(b"llvm.experimental.gc.relocate") {
            return None;
        }
        let pointers = match token.as_inst() {
            None => [module.undef(Type::TOKEN); 2],
            Some(mut statepoint) => {
                if body.opcode(statepoint) == Opcode::LandingPad {
                    statepoint = body.terminator(body.predecessors(body.block_of(statepoint)).next()?);
                }
                let call = body.as_call(module, statepoint)?;
                let live = call
                    .bundles()
                    .find(|bundle| module.text(bundle.0) == b"gc-live")
                    .map_or(call.args, |bundle| bundle.1);
                let pointer = |index| live.get(usize::try_from(module.as_u64(index)?).ok()?).copied();
                [pointer(base)?, pointer(derived)?]
            }
        };
        self.out.text(" ; (");
        self.list(pointers, Self::value);
        self.out.byte(b')');
        Some(())
    }

    /// What follows the opcode and its flags.
    fn operands(&mut self, body: &Function, operation: &Operation, operands: &[Value]) {
        use Opcode::*;
        match (operation.opcode, operands) {
            (opcode, &[left, right]) if opcode.is_binary() || opcode == ICmp || opcode == FCmp => {
                match opcode {
                    ICmp => self.out.word(operation.predicate().name()),
                    FCmp => self.out.word(operation.float_predicate().name()),
                    _ => {}
                }
                self.typed(body, left);
                self.out.text(", ");
                self.value(right);
            }
            (opcode, &[source]) if opcode.is_cast() || opcode == VaArg => {
                self.typed(body, source);
                self.out.text(if opcode == VaArg { ", " } else { " to " });
                self.ty(operation.ty);
            }
            (Phi, _) => {
                self.ty(operation.ty);
                self.out.byte(b' ');
                self.list(operands.chunks_exact(2), |writer, pair| {
                    writer.out.text("[ ");
                    writer.list(pair.iter().copied(), Self::value);
                    writer.out.text(" ]");
                });
            }
            (Alloca, &[count]) => self.alloca(body, operation, count),
            (ShuffleVector, &[first, second, mask]) => {
                self.typed_list(body, &[first, second]);
                self.out.text(", ");
                self.shuffle_mask(mask);
            }
            (Ret, []) => self.out.text("void"),
            (ExtractValue | InsertValue, _) => {
                let (values, indices) = operands.split_at(if operation.opcode == ExtractValue { 1 } else { 2 });
                self.typed_list(body, values);
                indices.iter().for_each(|&index| self.enclosed(", ", self.module.as_u64(index).unwrap_or(0), ""));
            }
            (Switch, [condition, default, cases @ ..]) => {
                self.typed(body, *condition);
                self.target(", ", *default);
                self.out.text(" [");
                for case in cases.chunks_exact(2) {
                    self.out.text("\n    ");
                    self.typed(body, case[0]);
                    self.target(", ", case[1]);
                }
                self.out.text("\n  ]");
            }
            (IndirectBr, [address, targets @ ..]) => {
                self.typed(body, *address);
                self.out.byte(b',');
                self.target_list(targets);
            }
            (Fence, _) => self.ordering(operation),
            (CmpXchg | AtomicRmw, _) => {
                self.out.text_if(operation.marks().contains(Mark::WEAK), "weak ");
                self.out.text_if(operation.is_volatile(), "volatile ");
                if operation.opcode == AtomicRmw {
                    self.out.word(operation.rmw_op().name());
                }
                self.typed_list(body, operands);
                if self.before(13) { self.ordering(operation) } else { self.ordering_and_alignment(operation) }
            }
            (LandingPad, _) => self.landing_pad(body, operation, operands),
            (CatchSwitch | CatchPad | CleanupPad | CatchRet | CleanupRet, [pad, rest @ ..]) => {
                self.funclet(body, operation, *pad, rest);
            }
            _ => self.typed_list(body, operands),
        }
    }

    #[inline]
    fn access_marks(&mut self, operation: &Operation) {
        if !operation.is_simple() {
            self.out.text_if(operation.ordering() != AtomicOrdering::NotAtomic, "atomic ");
            self.out.text_if(operation.is_volatile(), "volatile ");
        }
    }

    fn ordering(&mut self, operation: &Operation) {
        if operation.ordering() == AtomicOrdering::NotAtomic {
            return;
        }
        if self.before(5) {
            self.out.text_if(!operation.sync_scope().is_empty(), " singlethread");
        } else {
            self.string_property(" syncscope(", operation.sync_scope());
            self.out.text_if(!operation.sync_scope().is_empty(), ")");
        }
        for ordering in [operation.ordering(), operation.failure_ordering()] {
            self.out.text_if(ordering != AtomicOrdering::NotAtomic, " ");
            self.out.text(ordering.name());
        }
    }

    #[inline]
    fn ordering_and_alignment(&mut self, operation: &Operation) {
        if !operation.is_simple() {
            self.ordering(operation);
            if operation.marks().contains(Mark::IMPLIED_ALIGN) {
                return;
            }
        }
        self.enclosed(", align ", operation.align().bytes(), "");
    }

    fn alloca(&mut self, body: &Function, operation: &Operation, count: Value) {
        self.out.text_if(operation.marks().contains(Mark::INALLOCA), "inalloca ");
        self.out.text_if(operation.marks().contains(Mark::SWIFTERROR), "swifterror ");
        self.ty(operation.element_type());
        if count != self.module.int(Type::I32, 1) {
            self.out.text(", ");
            self.typed(body, count);
        }
        if !operation.marks().contains(Mark::IMPLIED_ALIGN) {
            self.enclosed(", align ", operation.align().bytes(), "");
        }
        if let space @ 1.. = self.module.pointer_space(operation.ty) {
            self.enclosed(", addrspace(", space, ")");
        }
    }

    fn landing_pad(&mut self, body: &Function, operation: &Operation, clauses: &[Value]) {
        self.ty(operation.ty);
        if let Some(personality) = self.module.function_info(body.id()).personality.filter(|_| self.before_3(7)) {
            self.out.text(" personality ");
            self.typed_constant(personality);
        }
        if operation.marks().contains(Mark::CLEANUP) {
            self.out.text(CONTINUATION);
            self.out.text("cleanup");
        }
        for &clause in clauses {
            self.out.text(CONTINUATION);
            self.out.text(if body.type_of(self.module, clause).is_array() { "filter " } else { "catch " });
            self.typed(body, clause);
        }
    }

    fn funclet(&mut self, body: &Function, operation: &Operation, pad: Value, rest: &[Value]) {
        self.out.text(if matches!(operation.opcode, Opcode::CatchRet | Opcode::CleanupRet) {
            "from "
        } else {
            "within "
        });
        self.value(pad);
        let unwind = match operation.opcode {
            Opcode::CatchRet => return self.target(" to ", rest[0]),
            Opcode::CleanupRet => rest,
            Opcode::CatchSwitch => {
                let unwinds = operation.marks().contains(Mark::UNWINDS_TO_BLOCK);
                let (handlers, unwind) = rest.split_at(rest.len() - usize::from(unwinds));
                self.target_list(handlers);
                unwind
            }
            _ => {
                self.out.text(" [");
                self.typed_list(body, rest);
                return self.out.byte(b']');
            }
        };
        match unwind {
            &[block] => self.target(" unwind ", block),
            _ => self.out.text(" unwind to caller"),
        }
    }

    fn call(&mut self, body: &Function, inst: Inst) {
        let (module, operation, operands) = (self.module, body.operation(inst), body.operands(inst));
        let sig = module.call_sig(operation.sig());
        let (signature, attrs) = (module.signature(sig.function_type), module.attr_sets(sig.attrs));
        let (callee, (args, mut rest)) = (operands[0], operands[1..].split_at(operation.arg_count()));
        if operation.opcode == Opcode::Call {
            self.out.word(operation.tail().name());
            self.out.text("call");
        } else {
            self.out.text(operation.opcode.name());
        }
        self.flags(operation.flags);
        self.out.byte(b' ');
        self.convention(sig.convention);
        self.result_attrs(attrs.result);
        let space = module.pointer_space(body.type_of(module, callee));
        if (space != 0 || module.layout.program_address_space != 0) && operation.opcode != Opcode::CallBr {
            self.enclosed("addrspace(", space, ") ");
        }
        // Before 3.7, the long form was the callee's type, and so a result that looks like one needed it too.
        let is_ambiguous = self.before_3(7) && module.pointee(signature.result).is_some_and(Type::is_function);
        let is_long = signature.variadic || is_ambiguous;
        self.ty(if is_long { sig.function_type } else { signature.result });
        self.out.text_if(is_long && self.before_3(7), "*");
        self.out.byte(b' ');
        self.value(callee);
        self.out.byte(b'(');
        self.list(args.iter().enumerate(), |writer, (index, &arg)| {
            if signature.params.get(index) == Some(&Type::METADATA) {
                writer.out.text("metadata ");
                return writer.wrapped_in_metadata(body, arg);
            }
            writer.ty(body.type_of(module, arg));
            writer.param_attrs(attrs.param(index));
            writer.out.byte(b' ');
            writer.value(arg);
        });
        let forwards =
            operation.tail() == TailKind::MustTail && module.signature(module.global(body.id()).value_type).variadic;
        self.close_params(args.len(), forwards);
        self.group_reference(attrs.function);
        if !sig.bundles.is_empty() {
            self.out.text(" [ ");
            self.list(&sig.bundles, |writer, &(tag, count)| {
                writer.out.string(module.text(tag));
                writer.out.byte(b'(');
                writer.typed_list(body, rest.split_off(..count as usize).unwrap_or_default());
                writer.out.byte(b')');
            });
            self.out.text(" ]");
        }
        if let [first, others @ ..] = rest {
            self.out.text(CONTINUATION);
            self.target("to ", *first);
            if operation.opcode == Opcode::Invoke {
                self.target(" unwind ", others[0])
            } else {
                self.target_list(others)
            }
        }
    }
}
