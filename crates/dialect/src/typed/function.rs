//! Chooses the type of each instruction, and the types that it needs of its operands.

use inbounds_ir::{CallSig, DomTree, Function, Inst, Mark, Opcode, Operation, Release, Type, Value, WrittenInst};

use super::Typer;
use super::casts::{self, Casts};
use crate::rewrite;

/// An instruction with typed pointers. Its operands have no casts yet.
struct Plan {
    operation: Operation,
    operands: Vec<Value>,
    /// The operands that must have a certain type.
    needs: Vec<(usize, Type)>,
}

/// One instruction on its way to a [`Plan`].
struct Site<'a> {
    body: &'a Function,
    inst: Inst,
    written: Option<&'a WrittenInst>,
    /// The type of each operand, unless it is still open or may be any.
    known: Vec<Option<Type>>,
}

impl Typer<'_> {
    /// Returns the addresses that have got a copy with more indices, and may now be unused.
    pub(super) fn body(&mut self, body: &mut Function) -> Vec<(Inst, Inst)> {
        let mut dom = DomTree::new(body);
        let signature = self.source.signature(self.m.global(body.id()).value_type);
        let mut types = vec![None; body.inst_capacity()];
        let blocks =
            dom.reverse_postorder().iter().copied().chain(body.blocks().filter(|&block| !dom.is_reachable(block)));
        let mut plans = Vec::with_capacity(body.inst_count());
        for inst in blocks.flat_map(|block| body.insts(block)) {
            let plan = self.plan(body, inst, |value| match (value.as_inst(), value.as_arg()) {
                (Some(inst), _) => types[inst.index()],
                (_, index) => index.map(|index| signature.params[index]),
            });
            types[inst.index()] = Some(plan.operation.ty);
            plans.push((inst, plan));
        }
        signature.params.iter().enumerate().for_each(|(index, &ty)| body.set_arg_type(index, ty));
        for (inst, plan) in &mut plans {
            for &(index, wanted) in &plan.needs {
                if plan.operands[index].is_constant() {
                    plan.operands[index] = self.constant_as(plan.operands[index], wanted);
                }
            }
            for (index, operand) in plan.operands.iter_mut().enumerate().filter(|entry| entry.1.is_constant()) {
                if plan.needs.binary_search_by_key(&index, |need| need.0).is_err() {
                    *operand = self.constant(*operand);
                }
            }
            body.set_operation(*inst, plan.operation);
            if plan.operands.len() != body.operands(*inst).len() {
                body.set_operands(*inst, &plan.operands);
            }
            // Blocks are left alone, since the order of their uses is that of the predecessors.
            for (index, &operand) in plan.operands.iter().enumerate().filter(|entry| !entry.1.is_local()) {
                body.set_operand(*inst, index, operand);
            }
            rewrite::map_record_constants(body, *inst, |value| self.constant(value));
        }
        let mut has_new_blocks = false;
        for (phi, plan) in plans.iter().filter(|entry| entry.1.operation.opcode == Opcode::Phi) {
            plan.needs
                .iter()
                .for_each(|&(index, wanted)| has_new_blocks |= casts::make_room_on_edge(body, *phi, index, wanted));
        }
        if has_new_blocks {
            dom = DomTree::new(body);
        }
        let mut casts = Casts::new(body, &dom);
        for (inst, plan) in plans {
            plan.needs.into_iter().for_each(|(index, wanted)| casts.supply(self, body, inst, index, wanted));
        }
        casts.extended
    }

    fn plan(&mut self, body: &Function, inst: Inst, local_type: impl Fn(Value) -> Option<Type>) -> Plan {
        let operation = *body.operation(inst);
        let written = body.written(inst).map(|written| &**written).filter(|it| it.operation.opcode == operation.opcode);
        let mut plan = Plan { operation, operands: body.operands(inst).to_vec(), needs: Vec::new() };
        let mut known = Vec::with_capacity(plan.operands.len());
        for (index, operand) in plan.operands.iter_mut().enumerate() {
            let opaque = *operand;
            if opaque.is_constant() {
                *operand = self.as_written(written.and_then(|written| written.operands.get(index)), opaque);
            }
            // Casting these costs nothing, unless they were written with a type.
            let adapts = *operand == opaque && opaque.as_global().is_none() && self.source.as_expr(opaque).is_none();
            known.push(match opaque.is_constant() {
                true if adapts => None,
                true => Some(self.constant(*operand)).map(|typed| self.m.constant_type(typed)),
                false => local_type(opaque),
            });
        }
        let site = Site { body, inst, written, known };
        match operation.opcode {
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => self.call(&site, &mut plan),
            Opcode::Gep => self.gep(&site, &mut plan),
            Opcode::Alloca | Opcode::Load | Opcode::Store | Opcode::CmpXchg | Opcode::AtomicRmw => {
                self.access(&site, &mut plan)
            }
            _ => self.computation(&site, &mut plan),
        }
        plan
    }

    /// The type of an operand, if need be the one that says nothing.
    fn operand_type(&mut self, site: &Site, index: usize) -> Type {
        site.known[index]
            .unwrap_or_else(|| self.ty(site.body.type_of(self.source, site.body.operand(site.inst, index))))
    }

    fn written_result(&mut self, site: &Site) -> Option<Type> {
        self.fitting(site.written.map(|written| written.operation.ty), site.body.result_type(site.inst))
    }

    fn wished_pointee(&mut self, site: &Site) -> Option<Type> {
        let is_pointer = site.body.result_type(site.inst).is_ptr();
        let wish = is_pointer.then(|| self.votes.wish(self.source, site.body, site.inst.into()))??;
        Some(self.ty(wish))
    }

    fn wished_result(&mut self, site: &Site) -> Option<Type> {
        let pointee = self.wished_pointee(site)?;
        Some(self.pointing_to(site.body.result_type(site.inst), pointee))
    }

    /// For an instruction whose operands do not decide its type.
    fn free_result(&mut self, site: &Site) -> Type {
        (self.written_result(site).or_else(|| self.wished_result(site)))
            .unwrap_or_else(|| self.ty(site.body.result_type(site.inst)))
    }

    fn need_pointer(&self, site: &Site, plan: &mut Plan, index: usize, pointee: Type) {
        let shape = site.body.type_of(self.source, site.body.operand(site.inst, index));
        plan.needs.push((index, self.pointing_to(shape, pointee)));
    }

    /// The source type of a `getelementptr` or the content of an `alloca`, as it was written or as its users wish.
    fn element_type(&mut self, site: &Site) -> Type {
        let operation = site.body.operation(site.inst);
        let (stated, is_error) = (operation.element_type(), operation.marks().contains(Mark::SWIFTERROR));
        let written = self.fitting(site.written.map(|written| written.operation.element_type()), stated);
        let wished = || (stated.is_ptr() && !is_error).then(|| self.wished_pointee(site))?;
        let guess = written.or_else(wished);
        self.fitting(guess, stated).unwrap_or_else(|| self.ty(stated))
    }

    fn gep(&mut self, site: &Site, plan: &mut Plan) {
        let (operation, pointee) = (plan.operation, site.known[0].and_then(|base| self.pointee(base)));
        let may_be_restructured =
            operation.element_type() == Type::I8 && pointee.is_some_and(|pointee| pointee != Type::I8);
        let wish = may_be_restructured.then(|| self.wished_pointee(site)).flatten();
        let source = if let Some((source, indices)) = self.structured(operation, pointee, &plan.operands[1..], wish) {
            plan.operands.splice(1.., indices);
            source
        } else {
            self.fitting(pointee, operation.element_type()).unwrap_or_else(|| self.element_type(site))
        };
        plan.operation =
            operation.with_element_type(source).with_type(self.gep_type(operation.ty, source, &plan.operands[1..]));
        self.need_pointer(site, plan, 0, source);
    }

    fn access(&mut self, site: &Site, plan: &mut Plan) {
        let (m, operation) = (self.source, plan.operation);
        let keeps_implied = |written: &WrittenInst| {
            written.operation.marks().contains(Mark::IMPLIED_ALIGN) && written.operation.align() == operation.align()
        };
        if operation.opcode == Opcode::Alloca {
            let content = self.element_type(site);
            plan.operation = operation.with_element_type(content).with_type(self.pointing_to(operation.ty, content));
        } else {
            let (address, values) =
                if operation.opcode == Opcode::Store { (1, 0..1) } else { (0, 1..plan.operands.len()) };
            let value = values.clone().next();
            let opaque = value.map_or(operation.ty, |at| site.body.type_of(m, site.body.operand(site.inst, at)));
            let pointee = site.known[address].and_then(|address| self.pointee(address));
            let content = self.fitting(pointee, opaque).unwrap_or_else(|| match value {
                Some(at) => self.operand_type(site, at),
                None => self.free_result(site),
            });
            self.need_pointer(site, plan, address, content);
            plan.needs.extend(values.map(|at| (at, content)));
            plan.needs.sort_by_key(|need| need.0);
            plan.operation.ty = match operation.opcode {
                Opcode::Store => Type::VOID,
                _ if operation.opcode == Opcode::CmpXchg && operation.ty != opaque => {
                    m.struct_type(&[content, Type::I1], false)
                }
                _ => content,
            };
        }
        // An access whose type has changed would imply another alignment.
        let is_same_access = |written: &WrittenInst| match operation.opcode {
            Opcode::Alloca => written.operation.element_type() == plan.operation.element_type(),
            Opcode::Store => {
                let stored = site.body.type_of(m, site.body.operand(site.inst, 0));
                m.abi_align(stored) == Some(operation.align())
                    && written.operands[0].is_local() == plan.operands[0].is_local()
            }
            _ => written.operation.ty == plan.operation.ty,
        };
        if m.output_dialect.release < Release::v(11)
            && site.written.is_some_and(|it| keeps_implied(it) && is_same_access(it))
        {
            plan.operation = plan.operation.with_marks(operation.marks() | Mark::IMPLIED_ALIGN);
        }
    }

    /// The type of the operands at `places`, which must all have that of the result.
    fn merged(&mut self, site: &Site, plan: &mut Plan, places: impl Iterator<Item = usize> + Clone) -> Type {
        let of_operand = places.clone().filter(|&at| plan.operands[at].is_local()).find_map(|at| site.known[at]);
        let says_little = of_operand.is_none_or(|ty| self.pointee(ty) == Some(Type::I8));
        let ty = (self.written_result(site))
            .or_else(|| says_little.then(|| self.wished_result(site))?)
            .or(of_operand)
            .unwrap_or_else(|| self.ty(plan.operation.ty));
        plan.needs.extend(places.map(|at| (at, ty)));
        ty
    }

    fn computation(&mut self, site: &Site, plan: &mut Plan) {
        use Opcode::*;
        let (m, opaque, count) = (self.source, plan.operation.ty, plan.operands.len());
        let member = |whole, path: &[Value]| {
            path.iter().fold(whole, |ty, &index| m.member_type(ty, m.as_u64(index).unwrap_or(0)).unwrap_or(ty))
        };
        plan.operation.ty = match plan.operation.opcode {
            Ret if count == 1 => {
                plan.needs.push((0, m.signature(self.m.global(site.body.id()).value_type).result));
                opaque
            }
            // Old code generators insist on this type.
            IndirectBr | VaArg if m.written.is_none() => {
                self.need_pointer(site, plan, 0, Type::I8);
                self.free_result(site)
            }
            Phi => self.merged(site, plan, (0..count).step_by(2)),
            Select => self.merged(site, plan, 1..3),
            Freeze => self.merged(site, plan, 0..1),
            ICmp => {
                let local = (0..2).find(|&at| plan.operands[at].is_local() && site.known[at].is_some());
                let ty = self.operand_type(site, local.unwrap_or(usize::from(site.known[0].is_none())));
                plan.needs.extend([(0, ty), (1, ty)]);
                opaque
            }
            ExtractValue | ExtractElement => {
                let whole = self.operand_type(site, 0);
                plan.needs.push((0, whole));
                member(whole, &plan.operands[1..])
            }
            InsertValue | InsertElement => {
                let whole = self.merged(site, plan, 0..1);
                plan.needs.push((1, member(whole, &plan.operands[2..])));
                whole
            }
            ShuffleVector => {
                let sources = self.operand_type(site, 0);
                plan.needs.extend([(0, sources), (1, sources)]);
                m.with_scalar_type(opaque, m.scalar_type(sources))
            }
            AddrSpaceCast
                if site.written.is_none()
                    && let Some(pointee) = site.known[0].and_then(|ty| self.pointee(ty)) =>
            {
                self.pointing_to(opaque, pointee)
            }
            _ => self.free_result(site),
        };
    }

    fn call(&mut self, site: &Site, plan: &mut Plan) {
        let (m, operation, callee) = (self.source, plan.operation, site.body.operand(site.inst, 0));
        let (sig, is_asm) =
            (m.call_sig(operation.sig()), matches!(m.constant(callee), Some(inbounds_ir::Constant::InlineAsm(_))));
        let written = site.written.map(|written| m.call_sig(written.operation.sig()).function_type);
        let written = self.fitting(written, sig.function_type);
        let intrinsic = callee.as_global().filter(|_| site.body.intrinsic(m, site.inst).is_some());
        let of_callee = site.known[0].and_then(|callee| self.pointee(callee));
        let of_callee = self.fitting(of_callee, sig.function_type);
        let guess = if intrinsic.is_some() { written.or(of_callee) } else { of_callee.or(written) };
        let guess = guess.unwrap_or_else(|| {
            let opaque = m.signature(sig.function_type);
            let param =
                |(at, &ty): (usize, &Type)| if ty == Type::METADATA { ty } else { self.operand_type(site, at + 1) };
            let params: Vec<Type> = opaque.params.iter().enumerate().map(param).collect();
            m.function_type(self.free_result(site), &params, opaque.variadic)
        });
        let mut function_type = self.agreeing_signature(guess, sig.attrs);
        if let Some(intrinsic) = intrinsic.filter(|&id| m.global(id).value_type == sig.function_type) {
            let variant = self.intrinsic_variant(intrinsic, function_type);
            (plan.operands[0], function_type) = (variant.into(), self.m.global(variant).value_type);
        } else if !is_asm {
            self.need_pointer(site, plan, 0, function_type);
        }
        let signature = m.signature(function_type);
        let mut args = signature.params.to_vec();
        for index in args.len()..operation.arg_count() {
            let ty = self.operand_type(site, index + 1);
            args.push(self.agreeing(ty, m.attr_sets(sig.attrs).param(index)));
        }
        plan.needs.extend((1..).zip(args.iter().copied()).filter(|need| need.1 != Type::METADATA));
        let sig = CallSig { function_type, attrs: self.attributes(sig.attrs, &args), ..sig.clone() };
        plan.operation = operation.with_sig(m.intern_call_sig(sig)).with_type(signature.result);
    }
}
