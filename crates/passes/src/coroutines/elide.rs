//! `coro-elide`: where the ramp of a switched coroutine has been inlined, calls its parts directly, and keeps its frame
//! on the stack if the frame is destroyed on every way out.
//!
//! ```text
//! %h = call ptr @llvm.coro.begin(token %id, ptr %memory)    =>    %h = alloca [24 x i8]
//! %f = call ptr @llvm.coro.subfn.addr(ptr %h, i8 1)               call fastcc void @g.cleanup(ptr %h)
//! call fastcc void %f(ptr %h)
//! ```
//!
//! Nothing may use a frame once it is destroyed, so it does not matter who has seen the handle until then.

use inbounds_analysis::alias::PointerUses;
use inbounds_analysis::effects::may_unwind;
use inbounds_analysis::pointer::strip_constant_offset;
use inbounds_ir::{AttrKind, Block, Call, Function, Inst, IntPredicate, Module, Opcode, Type, Value};
use rustc_hash::FxHashSet;

use super::intrinsics::{self, Coro, Header, listed_parts};
use crate::context::PassContext;
use crate::edit::Builder;
use crate::edit::cleanup::clear_tail_marks;

/// The largest frame that goes on the stack, in bytes.
const FRAME_LIMIT: u64 = 64 << 10;
/// How many instructions are searched for a way out that leaves a frame alive.
const SEARCH_BUDGET: usize = 50_000;

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    if m.lookup(m.sym("llvm.coro.id")).is_none() {
        return;
    }
    for id in intrinsics::calls_of(m, f, |kind| kind == Coro::Id) {
        let Some(parts) = listed_parts(m, f, id) else { continue };
        // Equal calls of `llvm.coro.id` may have been merged, and then stand for several frames.
        let frames: Vec<Frame> =
            users(m, f, id, Coro::Begin).into_iter().map(|begin| Frame::new(m, f, begin)).collect();
        let is_elided = elide(m, f, id, parts, &frames).is_some();
        cx.count("frames moved to the stack", if is_elided { frames.len() } else { 0 });
        for lookup in frames.iter().flat_map(|frame| &frame.lookups) {
            let Some(index) = m.as_u64(f.call_arg(*lookup, 1)) else { continue };
            let part = match index {
                Header::DESTROY if is_elided => m.member(parts, Header::CLEANUP),
                // It shows where the frame dies, to a later run that may know more.
                Header::DESTROY if m.member(parts, Header::CLEANUP).is_some() => None,
                _ => m.member(parts, index),
            };
            if let Some(part) = part {
                f.replace_and_erase(*lookup, part);
                cx.count("calls made direct", 1);
            }
        }
    }
}

/// Whether the callee destroys a coroutine, and the call passes it a stack slot, as a destructor in a landing pad does.
/// However rarely it runs, such a call keeps the frame on the heap unless it is inlined.
pub fn hides_end_of_frame(m: &Module, f: &Function, call: &Call) -> bool {
    let Some(lookup) = m.lookup(m.sym("llvm.coro.subfn.addr")) else { return false };
    let Some(callee) = call.target.and_then(|id| m.body(id)) else { return false };
    let destroys = |inst| {
        callee
            .as_call(m, inst)
            .is_some_and(|it| it.target == Some(lookup) && m.as_u64(it.args[1]) == Some(Header::DESTROY))
    };
    call.args.iter().any(|&arg| f.defined_by(strip_constant_offset(m, f, arg).0, Opcode::Alloca).is_some())
        && callee.insts_by_id().any(destroys)
}

fn users(m: &Module, f: &Function, id: Inst, kind: Coro) -> Vec<Inst> {
    f.users(id).filter(|&user| Coro::of(m, f, user) == Some(kind)).collect()
}

fn elide(m: &Module, f: &mut Function, id: Inst, parts: Value, frames: &[Frame]) -> Option<()> {
    m.member(parts, Header::CLEANUP)?;
    let resume = m.global(m.member(parts, Header::RESUME)?.as_global()?).as_function()?;
    let attrs = m.param_attrs(resume.attrs, 0);
    let size = attrs.int(AttrKind::Dereferenceable)?;
    let align = attrs.align()?;
    let questions = users(m, f, id, Coro::Alloc);
    let releases = users(m, f, id, Coro::Free);
    let are_plain = f.users(id).all(|user| f.opcode(user) == Opcode::Call);
    if size > FRAME_LIMIT || m.layout.alloca_address_space != 0 || frames.is_empty() || questions.is_empty() {
        return None;
    }
    if !are_plain || !frames.iter().all(|frame| frame.dies_here(m, f)) {
        return None;
    }
    questions.into_iter().for_each(|question| f.replace_and_erase(question, Value::FALSE));
    releases.into_iter().for_each(|release| f.replace_and_erase(release, m.zero(Type::PTR)));
    for frame in frames {
        let first = f.first_non_phi(f.entry());
        let slot = Builder::before(m, f, first).alloca(first, m.array_type(Type::I8, size), align, Type::PTR);
        f.take_name(slot, frame.begin);
        f.replace_and_erase(frame.begin, slot);
    }
    f.erase(id);
    clear_tail_marks(f);
    Some(())
}

struct Frame {
    begin: Inst,
    /// The calls of `llvm.coro.subfn.addr` on it.
    lookups: Vec<Inst>,
    /// The calls that destroy or free it.
    deaths: FxHashSet<Inst>,
}

impl Frame {
    fn new(m: &Module, f: &Function, begin: Inst) -> Frame {
        let mut frame = Frame { begin, lookups: Vec::new(), deaths: FxHashSet::default() };
        let mut pending = vec![begin];
        let mut seen = FxHashSet::default();
        while let Some(pointer) = pending.pop() {
            let is_handle = frame.is_handle(m, f, pointer.into());
            for user in f.users(pointer).filter(|&user| seen.insert(user)) {
                match Coro::of(m, f, user) {
                    Some(Coro::SubfnAddr) if is_handle && f.opcode(user) == Opcode::Call => frame.lookups.push(user),
                    Some(Coro::Free) if is_handle => frame.deaths.extend([user]),
                    _ if f.opcode(user) == Opcode::Gep => pending.push(user),
                    _ => {}
                }
            }
        }
        for &lookup in &frame.lookups {
            if m.as_u64(f.call_arg(lookup, 1)) == Some(Header::DESTROY) {
                let is_call = |&user: &Inst| f.opcode(user).is_call_like() && f.callee(user) == lookup;
                frame.deaths.extend(f.users(lookup).filter(is_call));
            }
        }
        frame
    }

    fn is_handle(&self, m: &Module, f: &Function, pointer: Value) -> bool {
        strip_constant_offset(m, f, pointer) == (self.begin.into(), 0)
    }

    /// Whether the frame is dead when the function is left, and before the same call makes the next one.
    fn dies_here(&self, m: &Module, f: &Function) -> bool {
        if self.deaths.is_empty() {
            return false;
        }
        // An exception may leave a frame behind that nobody can find again.
        let mut is_release = |user| self.deaths.contains(&user);
        let may_be_found = PointerUses::survey(m, f, self.begin.into(), &mut is_release).escapes;
        let mut seen = f.block_set();
        let mut pending = Vec::from_iter(f.next_inst(self.begin));
        for _ in 0..SEARCH_BUDGET {
            let Some(inst) = pending.pop() else { return true };
            if self.deaths.contains(&inst) {
                continue;
            }
            let unwinds_out = f.opcode(inst) != Opcode::Invoke && may_unwind(m, f, inst);
            if inst == self.begin || f.opcode(inst) == Opcode::Ret || (unwinds_out && may_be_found) {
                return false;
            }
            if let Some(next) = f.next_inst(inst) {
                pending.push(next);
                continue;
            }
            let block = f.block_of(inst);
            let if_null = self.target_if_null(m, f, block);
            for next in f.successors(block).filter(|&next| Some(next) != if_null && seen.insert(next)) {
                pending.extend(f.first_inst(next));
            }
        }
        false
    }

    /// Where a block would go only if the handle were null.
    fn target_if_null(&self, m: &Module, f: &Function, block: Block) -> Option<Block> {
        let branch = f.branch(block)?;
        let (predicate, pointer, other) = f.as_icmp(branch.condition)?;
        let tests_handle = predicate.is_equality() && other.is_zero() && self.is_handle(m, f, pointer);
        (tests_handle && branch.if_true != branch.if_false).then(|| branch.target(predicate == IntPredicate::Eq))
    }
}
