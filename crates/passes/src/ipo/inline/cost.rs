//! The cost model: how much code a call would become, given what is known about its arguments.

use inbounds_analysis::effects::{MemoryTransfer, is_hint};
use inbounds_analysis::fold;
use inbounds_analysis::pointer::{alloca_size, strip_constant_offset};
use inbounds_analysis::profile::Heat;
use inbounds_ir::{AttrKind, Block, Call, Function, Inst, Intrinsic, Module, Opcode, Use, Value};
use inbounds_target::cost::{call_size, inlined_size};
use smallvec::SmallVec;

use super::Summary;
use crate::context::PassContext;
use crate::coroutines::elide::hides_end_of_frame;
use crate::edit::branches::{target_for, weights};
use crate::pipeline::options;

/// Thresholds count one simple instruction as this much.
const INSTRUCTION: i32 = 5;
const OPTSIZE_THRESHOLD: i32 = 50;
const MINSIZE_THRESHOLD: i32 = 5;
/// Larger thresholds count as this, so that no sum overflows.
const THRESHOLD_LIMIT: i32 = 1 << 29;
const COLD_THRESHOLD: i32 = 45;
/// Inlining the last call of an internal function removes that function.
const LAST_CALL_BONUS: i32 = 15_000;
/// The most stack that a recursive caller takes on, since each of its frames pays for it.
const RECURSIVE_STACK_LIMIT: u64 = 1024;
/// A side of a branch that is taken this many times less often is cold.
const COLD_RATIO: u64 = 50;
/// How many edges above a call are searched for a likely way to it.
const COLD_SEARCH_LIMIT: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Mandatory,
    Worthwhile,
    OnlyAsLastCall,
}

impl Verdict {
    pub fn reason(self) -> &'static str {
        match self {
            Verdict::Mandatory => "it is marked alwaysinline",
            Verdict::Worthwhile => "it is small enough",
            Verdict::OnlyAsLastCall => "this is its only call",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub threshold: i32,
    pub is_last_call: bool,
    pub caller_is_recursive: bool,
}

options! {
    pub struct Options {
        /// The most that a call may cost, at 5 for an instruction
        threshold: i32 = 225 => "threshold",
        /// The same for a callee with inlinehint, if it is more
        hint_threshold: i32 = 325 => "hint-threshold",
        /// The same for a call that a profile shows to be hot
        hot_threshold: i32 = 3000 => "hot-threshold",
        /// Inline only the calls that are marked alwaysinline
        only_mandatory: bool = false => "only-mandatory",
    }
    shorthands {
        "O1" => ["threshold=225"],
        "O2" => ["threshold=225"],
        "O3" => ["threshold=250"],
        "Os" => ["threshold=50", "hint-threshold=0"],
        "Oz" => ["threshold=5", "hint-threshold=0"],
    }
}

pub fn threshold(f: &Function, cx: &PassContext, inst: Inst, call: &Call, options: &Options) -> i32 {
    let caller = cx.m.function_attrs(cx.state.info.attrs);
    let block = f.block_of(inst);
    let continuation = if f.opcode(inst) == Opcode::Invoke { f.invoke_targets(inst).0 } else { block };
    let mut threshold = options.threshold;
    if f.opcode(f.terminator(continuation)) == Opcode::Unreachable {
        return 0;
    } else if caller.has(AttrKind::MinSize) {
        threshold = threshold.min(MINSIZE_THRESHOLD);
    } else if caller.has(AttrKind::OptSize) {
        threshold = threshold.min(OPTSIZE_THRESHOLD);
    } else if call.has(AttrKind::InlineHint) {
        threshold = threshold.max(options.hint_threshold);
    }
    threshold = threshold.clamp(-THRESHOLD_LIMIT, THRESHOLD_LIMIT);
    let heat = call.target.map_or(Heat::Unknown, |callee| Heat::of_call(cx.m, f, inst, callee));
    let is_rare = call.has(AttrKind::Cold) || heat == Heat::Cold || is_cold(cx.m, f, block);
    if is_rare && !hides_end_of_frame(cx.m, f, call) {
        threshold.min(COLD_THRESHOLD)
    } else if heat == Heat::Hot && !cx.wants_small_code() && options.hint_threshold > 0 {
        threshold.max(options.hot_threshold.min(THRESHOLD_LIMIT))
    } else {
        threshold
    }
}

/// Whether a block is only entered while unwinding, or against a branch's weights.
fn is_cold(m: &Module, f: &Function, block: Block) -> bool {
    let is_unlikely = |edge: Use| {
        let weights = (f.opcode(edge.user) == Opcode::CondBr).then(|| weights(m, f, edge.user)).flatten();
        let side = f.operand_index(edge).wrapping_sub(1);
        weights.is_some_and(|weights| weights.len() == 2 && weights[side] * COLD_RATIO < weights[1 - side])
    };
    let mut region: SmallVec<[Block; COLD_SEARCH_LIMIT]> = smallvec::smallvec![block];
    let mut next = 0;
    let mut edges = 0;
    while let Some(&block) = region.get(next) {
        next += 1;
        if f.is_eh_pad(block) {
            continue;
        }
        for edge in f.uses(block) {
            let above = f.block_of(edge.user);
            region.extend((!region.contains(&above) && !is_unlikely(edge)).then_some(above));
            edges += 1;
            if edges > COLD_SEARCH_LIMIT {
                return false;
            }
        }
        if block == f.entry() {
            return false;
        }
    }
    true
}

#[derive(Clone, Copy, PartialEq)]
enum Known {
    Nothing,
    Constant(Value),
    /// A pointer at a fixed place in the caller's stack slot that argument number `.0` points to.
    Slot(usize),
}

struct Estimate<'a> {
    m: &'a Module,
    callee: &'a Function,
    /// For the arguments, then for the instructions up to the last of which anything is known.
    known: Vec<Known>,
    /// For each argument, the accesses that vanish as long as its slot can be promoted.
    savings: SmallVec<[Option<i32>; 8]>,
    cost: i32,
    stack_bytes: u64,
}

pub fn judge(
    m: &Module,
    caller: &Function,
    call: &Call,
    callee: &Function,
    summary: &Summary,
    limits: Limits,
) -> Option<Verdict> {
    if summary.must_stay_unique && !limits.is_last_call {
        return None;
    }
    let mut estimate = Estimate {
        m,
        callee,
        known: vec![Known::Nothing; callee.arg_count()],
        savings: smallvec::smallvec![Some(0); callee.arg_count()],
        cost: -INSTRUCTION * call_size(call.args.len()) as i32,
        stack_bytes: 0,
    };
    for (index, &arg) in call.args.iter().enumerate().take(callee.arg_count()) {
        if call.param_has(index, AttrKind::ByVal)
            || caller.defined_by(strip_constant_offset(m, caller, arg).0, Opcode::Alloca).is_some()
        {
            estimate.known[index] = Known::Slot(index);
        } else if arg.is_constant() {
            estimate.known[index] = Known::Constant(arg);
        }
    }
    // Straight-line code gains most from what surrounds the call.
    let mut threshold = limits.threshold + limits.threshold / 2;
    let bonus = if limits.is_last_call { LAST_CALL_BONUS } else { 0 };
    let mut live = callee.block_set();
    live.insert(callee.entry());
    for &block in &summary.order {
        if !live.contains(block) {
            continue;
        }
        for inst in callee.insts(block) {
            estimate.visit(inst)?;
            if estimate.cost >= threshold.max(1) + bonus {
                return None;
            }
        }
        match estimate.known_target(callee.terminator(block)) {
            Some(target) => {
                live.insert(target);
            }
            None => {
                live.extend(callee.successors(block));
                if callee.successors(block).nth(1).is_some() {
                    threshold = limits.threshold;
                }
            }
        }
    }
    let verdict = if estimate.cost < threshold.max(1) { Verdict::Worthwhile } else { Verdict::OnlyAsLastCall };
    let fits_stack = !limits.caller_is_recursive || estimate.stack_bytes <= RECURSIVE_STACK_LIMIT;
    (fits_stack && estimate.cost < threshold.max(1) + bonus).then_some(verdict)
}

impl Estimate<'_> {
    fn lookup(&self, value: Value) -> Known {
        match self.callee.value_index(value) {
            Some(slot) => self.known.get(slot).copied().unwrap_or(Known::Nothing),
            None if value.is_constant() => Known::Constant(value),
            None => Known::Nothing,
        }
    }

    fn constant(&self, value: Value) -> Option<Value> {
        if let Known::Constant(constant) = self.lookup(value) { Some(constant) } else { None }
    }

    fn known_target(&self, terminator: Inst) -> Option<Block> {
        target_for(self.m, self.callee, terminator, self.constant(*self.callee.operands(terminator).first()?)?)
    }

    /// Whether an access through `pointer` is expected to vanish.
    fn is_promoted(&mut self, pointer: Value) -> bool {
        let Known::Slot(arg) = self.lookup(pointer) else { return false };
        self.savings[arg].as_mut().map(|saved| *saved += INSTRUCTION).is_some()
    }

    fn let_escape(&mut self, value: Value) {
        if let Known::Slot(arg) = self.lookup(value) {
            self.cost += self.savings[arg].take().unwrap_or(0);
        }
    }

    /// `None` if the instruction rules inlining out.
    fn visit(&mut self, inst: Inst) -> Option<()> {
        let m = self.m;
        let f = self.callee;
        let operation = f.operation(inst);
        let operands = f.operands(inst);
        let result = self.evaluate(inst);
        if result != Known::Nothing {
            let slot = f.arg_count() + inst.index();
            self.known.resize(self.known.len().max(slot + 1), Known::Nothing);
            self.known[slot] = result;
            return Some(());
        }
        let cost = match operation.opcode {
            Opcode::Load if operation.is_simple() && self.is_promoted(operands[0]) => return Some(()),
            Opcode::Store if operation.is_simple() && self.is_promoted(operands[1]) => {
                self.let_escape(operands[0]);
                return Some(());
            }
            Opcode::Call if is_hint(m, f, inst) => return Some(()),
            Opcode::Call
                if MemoryTransfer::of(m, f, inst).is_some_and(|transfer| self.constant(transfer.len).is_some()) =>
            {
                self.cost += INSTRUCTION;
                return Some(());
            }
            Opcode::Alloca => {
                // A slot that is allocated at run time would pile up in the caller's loops.
                let size = alloca_size(m, f, inst)?;
                if f.block_of(inst) != f.entry() {
                    return None;
                }
                self.stack_bytes = self.stack_bytes.saturating_add(size);
                0
            }
            Opcode::CondBr | Opcode::Switch if self.known_target(f.terminator(f.block_of(inst))).is_some() => 0,
            Opcode::Gep if operands[1..].iter().all(|&index| self.constant(index).is_some()) => 0,
            _ => match inlined_size(m, f, inst) {
                // What only an assumption uses is never computed.
                1 if f.single_use(inst).is_some_and(|entry| is_hint(m, f, entry.user)) => return Some(()),
                size => INSTRUCTION * size as i32,
            },
        };
        self.cost += cost;
        operands.iter().for_each(|&operand| self.let_escape(operand));
        Some(())
    }

    fn evaluate(&self, inst: Inst) -> Known {
        let m = self.m;
        let f = self.callee;
        let operation = f.operation(inst);
        let operands = f.operands(inst);
        if operation.ty.is_void() {
            return Known::Nothing;
        }
        if operands.iter().all(|&operand| self.constant(operand).is_some()) {
            let constants: SmallVec<[Value; 4]> =
                operands.iter().filter_map(|&operand| self.constant(operand)).collect();
            if let Some(folded) = fold::operation(m, operation, &constants) {
                return Known::Constant(folded);
            }
        }
        match (operation.opcode, operands) {
            (Opcode::Gep, &[base, ref indices @ ..]) if indices.iter().all(|&index| self.constant(index).is_some()) => {
                Some(self.lookup(base)).filter(|known| matches!(known, Known::Slot(_))).unwrap_or(Known::Nothing)
            }
            (Opcode::Select, &[condition, if_true, if_false]) => self
                .constant(condition)
                .and_then(Value::as_bool)
                .map_or(Known::Nothing, |holds| self.lookup(if holds { if_true } else { if_false })),
            (Opcode::And | Opcode::Mul, _) => operands
                .iter()
                .find_map(|&operand| self.constant(operand).filter(|constant| constant.is_zero()))
                .map_or(Known::Nothing, Known::Constant),
            (Opcode::ICmp, &[pointer, null])
                if null.is_zero()
                    && operation.predicate().is_equality()
                    && matches!(self.lookup(pointer), Known::Slot(_)) =>
            {
                Known::Constant(Value::bool(operation.predicate() == inbounds_ir::IntPredicate::Ne))
            }
            (Opcode::Call, _) if f.intrinsic(m, inst) == Some(Intrinsic::IsConstant) => Known::Constant(Value::FALSE),
            _ => Known::Nothing,
        }
    }
}
