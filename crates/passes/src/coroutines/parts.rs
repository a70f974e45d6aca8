//! Making the functions that a coroutine is split into. Each starts as a copy of the whole, with an entry of its own,
//! and keeps the blocks that this leads to.

use inbounds_ir::{
    AttrKind, AttrList, AttrListData, AttrSet, Block, DomTree, Function, FunctionInfo, Global, GlobalId, GlobalKind,
    Inst, Linkage, Md, Module, Opcode, Operation, Sym, TailKind, Type, Value,
};

use super::debug::{self, Variables};
use super::frame::Frame;
use super::intrinsics::{self, Coro, is_unwinding};
use super::prepare::{answer_after_resuming, funclet_pad};
use super::shape::Suspend;
use crate::edit::branches::{cut_off, fold_terminator, target_for};
use crate::edit::cleanup::{erase_if_dead, erase_unreachable_blocks};
use crate::edit::debug_info::{Declares, start_location};
use crate::edit::symbols::unused_name;
use crate::edit::{Builder, Position};
use crate::memory::mem2reg::Promoter;

/// What holds for a call of the whole coroutine, and need not for any part.
pub const ATTRS_OF_THE_WHOLE: &[AttrKind] = &[
    AttrKind::PresplitCoroutine,
    AttrKind::CoroDestroyOnlyWhenComplete,
    AttrKind::NoReturn,
    AttrKind::WillReturn,
    AttrKind::NoRecurse,
    AttrKind::Memory,
    AttrKind::AllocKind,
    AttrKind::AllocSize,
];

/// A coroutine that uses its frame, from which the parts are made.
pub struct Template {
    pub begin: Inst,
    pub suspends: Vec<Suspend>,
    pub frame: Frame,
    pub variables: Variables,
}

/// Adds a function with the attributes of the coroutine `ramp`, and then those of `own`.
pub fn declare(m: &mut Module, ramp: GlobalId, suffix: &str, ty: Type, convention: u16, own: AttrList) -> GlobalId {
    let whole = m.function_info(ramp);
    let inherited = m.without_attrs(m.attr_sets(whole.attrs).function, ATTRS_OF_THE_WHOLE);
    let attrs = m.edit_attr_list(own, |sets| {
        sets.function = m.with_attrs(inherited, m.attrs(sets.function).all().iter().cloned());
    });
    let info = FunctionInfo { attrs, convention, gc: whole.gc, personality: whole.personality, ..Default::default() };
    let name = unused_name(m, &[m.name(ramp), suffix.as_bytes()].concat());
    let Global { address_space, section, partition, align, .. } = *m.global(ramp);
    let global = Global::new(name, ty, GlobalKind::Function(info));
    m.add_global(Global {
        linkage: Linkage::Internal,
        dso_local: true,
        address_space,
        section,
        partition,
        align,
        ..global
    })
}

pub fn parameter_attrs(m: &Module, params: impl IntoIterator<Item = AttrSet>) -> AttrList {
    m.attr_list(AttrListData { params: params.into_iter().collect(), ..AttrListData::default() })
}

/// A part other than the ramp, while it is being made.
pub struct Part {
    pub f: Function,
    pub args: Vec<Value>,
    entry: Block,
    location: Option<Md>,
}

impl Part {
    pub fn new(m: &Module, whole: &Function, id: GlobalId) -> Part {
        let mut f = whole.clone();
        f.set_id(id);
        let signature = m.signature(m.global(id).value_type);
        let args = signature.params.iter().map(|&ty| f.push_arg(ty)).collect();
        // These returned from the ramp.
        for ret in f.all_insts().filter(|&inst| f.opcode(inst) == Opcode::Ret).collect::<Vec<_>>() {
            let opcode = if signature.result.is_void() { Opcode::Ret } else { Opcode::Unreachable };
            f.rewrite(ret, Operation::void(opcode), &[]);
            if let Some(call) = f.previous_inst(ret).filter(|&call| f.is_must_tail(call)) {
                mark_tail_call(m, &mut f, call);
            }
        }
        let entry = f.add_block(Some(f.entry()));
        f.set_name(entry.into(), b"entry.resume");
        Part { f, args, entry, location: start_location(m, whole.id()) }
    }

    /// Adds to the end of the entry block, which the caller also has to terminate.
    pub fn builder<'a>(&'a mut self, m: &'a Module) -> Builder<'a> {
        Builder { m, f: &mut self.f, position: Position::End(self.entry), location: self.location }
    }

    pub fn set_frame(&mut self, m: &Module, template: &Template, frame: Value) {
        self.f.replace_uses(template.begin, frame);
        for &inst in &template.frame.prologue {
            if self.f.is_live(inst) {
                self.f.move_to_end(inst, self.entry);
                self.f.set_location(inst, None);
            }
        }
        template.variables.describe(&mut self.builder(m), frame);
    }

    /// Enters at one suspend point, whose result is `result`.
    pub fn resume_at(&mut self, point: &Suspend, result: Value) {
        if let Some(placeholder) = point.result {
            self.f.replace_and_erase(placeholder, result);
        }
        self.f.append_jump(self.entry, point.resume);
    }

    /// Makes it the body of its function.
    pub fn finish(mut self, m: &mut Module, template: &Template, ramp: GlobalId) {
        let f = &mut self.f;
        settle(m, f, template, Role::Resumed);
        let order: Vec<usize> = self.args.iter().filter_map(|argument| argument.as_arg()).collect();
        // What still uses an argument of the ramp is on a path that no resumed coroutine takes.
        for argument in (0..f.arg_count() - order.len()).map(Value::arg) {
            f.replace_uses(argument, m.poison(f.type_of(m, argument)));
        }
        crate::edit::debug_info::salvage(m, f);
        f.reorder_args(m, &order);
        match m.global(ramp).attachment(Sym::DBG) {
            Some(old) => {
                let new = debug::move_to_new_subprogram(m, f, old);
                m.global_mut(f.id()).metadata.push((Sym::DBG, new));
            }
            None => debug::renew_assignments(m, f),
        }
        m.set_body(Box::new(self.f));
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Ramp,
    Resumed,
}

/// For a call right above a `ret`. Whatever their types, a call between two functions of a tail convention can be
/// required to be a tail call.
pub fn mark_tail_call(m: &Module, f: &mut Function, call: Inst) {
    /// `tailcc` and `swifttailcc`
    const TAIL_CONVENTIONS: [u16; 2] = [18, 20];
    let convention = m.call_sig(f.operation(call).sig()).convention;
    let is_guaranteed = TAIL_CONVENTIONS.contains(&convention)
        && convention == m.function_info(f.id()).convention
        && f.result_type(call).is_void()
        && m.signature(m.global(f.id()).value_type).result.is_void();
    f.set_operation(call, f.operation(call).with_tail(if is_guaranteed { TailKind::MustTail } else { TailKind::Tail }));
}

/// Replaces `first` and all below it by a terminator.
pub fn end_block_at(m: &Module, f: &mut Function, first: Inst, opcode: Opcode, operands: &[Value]) {
    let block = f.block_of(first);
    let location = f.location(first);
    cut_off(m, f, first);
    f.rewrite(f.terminator(block), Operation::void(opcode), operands);
    f.set_location(f.terminator(block), location);
}

/// Erases the blocks that nothing enters once the branches on constants are decided.
pub fn prune(m: &Module, f: &mut Function) {
    let mut reached = f.block_set();
    let mut pending = vec![f.entry()];
    while let Some(block) = pending.pop() {
        if !reached.insert(block) {
            continue;
        }
        let terminator = f.terminator(block);
        if let Some(target) = f.operands(terminator).first().and_then(|&tested| target_for(m, f, terminator, tested)) {
            fold_terminator(m, f, block, Some(target));
        }
        pending.extend(f.successors(block));
    }
    let unreached: Vec<Block> = f.blocks().filter(|&block| !reached.contains(block)).collect();
    erase_unreachable_blocks(m, f, &unreached);
}

/// What is left to do in every part once its ways in and out are made.
pub fn settle(m: &Module, f: &mut Function, template: &Template, role: Role) {
    for (inst, kind) in intrinsics::calls(m, f) {
        if !f.is_live(inst) {
            continue;
        }
        if let Some(answer) = answer_after_resuming(m, f, inst) {
            f.replace_uses(inst, Value::bool(answer == (role == Role::Resumed)));
        }
        let pad = if kind.is_end() && is_unwinding(f, inst) { funclet_pad(m, f, inst) } else { None };
        match pad {
            Some(pad) if role == Role::Resumed => end_block_at(m, f, inst, Opcode::CleanupRet, &[pad]),
            _ if kind.is_end() || kind == Coro::IsInRamp => f.erase(inst),
            _ => {}
        }
    }
    for results in intrinsics::calls_of(m, f, |kind| kind == Coro::EndResults) {
        f.replace_and_erase(results, m.zero(Type::TOKEN));
    }
    prune(m, f);
    let dom = DomTree::new(f);
    let mut promoter = Promoter::new(m, &dom);
    for &holder in &template.frame.holders {
        promoter.promote(f, &mut Declares::default(), holder, f.operation(holder).element_type());
    }
    promoter.simplify_phis(f);
    for &inst in template.frame.reloads.iter().chain(template.frame.prologue.iter().rev()) {
        erase_if_dead(m, f, inst.into());
    }
}
