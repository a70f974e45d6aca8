//! `constraint-elimination`: decides comparisons by the linear facts that hold where they are used.
//!
//! ```text
//! if (a < b && b < c)    =>    if (a < b && b < c)
//!     use(a < c);                  use(true);
//! ```
//!
//! The facts come from the branches and assumptions that dominate the use. A comparison is true if its opposite
//! contradicts them. The solver works on unbounded integers, so a sum takes part only where it cannot wrap.

mod facts;
mod induction;
mod linear;
mod system;

use inbounds_analysis::effects::always_continues;
use inbounds_analysis::intrinsics::{checked_operation, min_max_predicate};
use inbounds_analysis::{Fact, Query};
use inbounds_ir::{
    Block, DomTree, Flags, Function, Inst, Int, IntPredicate, Intrinsic, Module, Opcode, Operation, Type, Value,
};
use smallvec::SmallVec;

use self::facts::{Knowledge, Prover, Scope};
use crate::context::PassContext;
use crate::edit::cleanup::erase_if_dead;

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    let mut questioned = f.block_set();
    let mut has_assumptions = false;
    for inst in f.insts_by_id() {
        match f.opcode(inst) {
            Opcode::ICmp if !(f.operation(inst).predicate().is_equality() && is_isolated(m, f, inst)) => {
                questioned.extend(f.uses(inst).map(|entry| f.use_block(entry)));
            }
            Opcode::Call if let Some(intrinsic) = f.intrinsic(m, inst) => {
                if intrinsic == Intrinsic::Assume || is_decidable(intrinsic) {
                    questioned.insert(f.block_of(inst));
                }
                has_assumptions |= intrinsic == Intrinsic::Assume;
            }
            _ => {}
        }
    }
    if questioned.is_empty() {
        return;
    }
    let dom = cx.dom(f);
    let (known, path, scopes, replaced) = Default::default();
    let mut walk = Walk { m, f, dom: &dom, known, path, scopes, replaced, has_assumptions };
    let root_depth = dom.depth(walk.f.entry());
    for &block in dom.preorder() {
        let depth = dom.depth(block) - root_depth;
        if let Some(&scope) = walk.scopes.get(depth) {
            walk.known.restore(scope);
            walk.scopes.truncate(depth);
        }
        walk.path.truncate(depth);
        walk.path.push(block);
        if questioned.contains(block) {
            walk.enter_path();
            walk.visit(block);
        }
    }
    let replaced = walk.replaced;
    cx.count("conditions decided", replaced.len());
    for inst in replaced {
        erase_if_dead(m, f, inst.into());
    }
}

fn is_decidable(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    min_max_predicate(intrinsic).is_some() || matches!(intrinsic, SCmp | UCmp | SSubWithOverflow | USubWithOverflow)
}

/// Whether a comparison is the only one that can tell anything about its operands. Most are, and they are passed over.
fn is_isolated(m: &Module, f: &Function, comparison: Inst) -> bool {
    let is_private = |operand: &Value| {
        let Some(mut inst) = operand.as_inst() else { return operand.is_constant() };
        if matches!(f.opcode(inst), Opcode::ZExt | Opcode::SExt) && f.has_one_use(inst) {
            inst = f.operand(inst, 0).as_inst().unwrap_or(inst);
        }
        let is_opaque = match f.opcode(inst) {
            Opcode::Call => f.intrinsic(m, inst).is_none(),
            opcode => matches!(opcode, Opcode::Load | Opcode::And | Opcode::Invoke | Opcode::ExtractValue),
        };
        is_opaque && f.has_one_use(inst)
    };
    let operands = f.operands(comparison);
    f.has_one_use(comparison) && operands.iter().any(|operand| operand.is_local()) && operands.iter().all(is_private)
}

struct Walk<'a> {
    m: &'a Module,
    f: &'a mut Function,
    dom: &'a DomTree,
    known: Knowledge,
    /// The current block, after its dominators.
    path: Vec<Block>,
    /// What was known ahead of each block of the path. Facts are only learnt once there is a question, so it may be
    /// shorter.
    scopes: Vec<Scope>,
    /// The instructions that lost a use.
    replaced: Vec<Inst>,
    has_assumptions: bool,
}

impl Walk<'_> {
    fn prover(&mut self) -> Prover<'_> {
        self.known.prover(Query::new(self.m, self.f).with_dom(self.dom))
    }

    fn enter_path(&mut self) {
        while let Some(&block) = self.path.get(self.scopes.len()) {
            self.scopes.push(self.known.scope());
            self.assume_edge_into(block);
        }
    }

    fn assume_edge_into(&mut self, block: Block) -> Option<()> {
        let parent = self.dom.parent(block)?;
        let terminator = self.f.terminator(parent);
        if !matches!(self.f.opcode(terminator), Opcode::CondBr | Opcode::Switch) {
            return None;
        }
        let tested = self.f.tested_value(terminator);
        if self.f.defined_by(tested, Opcode::ICmp).is_some_and(|test| is_isolated(self.m, self.f, test)) {
            return None;
        }
        self.prover().assume_induction_limit(parent);
        let f = &*self.f;
        let index = f.operand_index(f.uses(block).find(|entry| entry.user == terminator)?);
        if !f.has_one_use(block) && !self.dom.edge_dominates(f, parent, block, block) {
            return None;
        }
        if f.opcode(terminator) == Opcode::CondBr {
            self.prover().assume_conditions(&[tested], index == 1);
        } else if index > 1 {
            let case = f.operand(terminator, index - 1);
            self.prover().assume(Fact { predicate: IntPredicate::Eq, left: tested, right: case });
        }
        Some(())
    }

    fn visit(&mut self, block: Block) {
        let mut next = Some(self.f.first_non_phi(block));
        let mut starts_run = true;
        while let Some(inst) = next {
            next = self.f.next_inst(inst);
            if self.has_assumptions {
                if starts_run {
                    self.assume_ahead(inst);
                }
                starts_run = !always_continues(self.m, self.f, inst);
            }
            let intrinsic = self.f.intrinsic(self.m, inst);
            if intrinsic == Some(Intrinsic::Assume) {
                let condition = self.f.call_arg(inst, 0);
                if self.f.as_icmp(condition).is_none() {
                    self.prover().assume_conditions(&[condition], true);
                }
                continue;
            }
            for index in 0..self.f.operands(inst).len() {
                self.decide_operand(inst, index);
            }
            let simpler = match (intrinsic, self.f.opcode(inst)) {
                (Some(intrinsic), Opcode::Call) => self.decide_intrinsic(inst, intrinsic),
                (_, Opcode::And | Opcode::Or | Opcode::Select) => self.decide_logic(inst),
                _ => None,
            };
            if let Some(value) = simpler {
                self.f.replace_uses(inst, value);
                self.replaced.push(inst);
            }
        }
        let f = &*self.f;
        let booleans = f.phi_uses(block).filter(|entry| f.result_type(entry.user) == Type::I1);
        for (phi, index) in booleans.map(|entry| (entry.user, f.operand_index(entry) - 1)).collect::<SmallVec<[_; 4]>>()
        {
            // All edges from one block must bring the same value.
            let old = self.f.operand(phi, index);
            let Some(new) = self.outcome(old) else {
                continue;
            };
            for index in (0..self.f.operands(phi).len()).step_by(2) {
                if self.f.operand(phi, index + 1) == Value::from(block) {
                    self.f.set_operand(phi, index, new);
                }
            }
            self.replaced.extend(old.as_inst());
        }
    }

    /// Learns the comparisons that are assumed between `first` and the next instruction that may not continue.
    fn assume_ahead(&mut self, first: Inst) {
        let mut prover = self.prover();
        let m = prover.q.m;
        let f = prover.q.f;
        let mut conditions = SmallVec::<[Value; 8]>::new();
        for inst in std::iter::once(first).chain(f.insts_below(first)) {
            if f.intrinsic(m, inst) == Some(Intrinsic::Assume) && f.as_icmp(f.call_arg(inst, 0)).is_some() {
                conditions.push(f.call_arg(inst, 0));
            }
            if !always_continues(m, f, inst) {
                break;
            }
        }
        prover.assume_conditions(&conditions, true);
    }

    /// The constant that `value` is here, if it is a comparison.
    #[inline]
    fn outcome(&mut self, value: Value) -> Option<Value> {
        let (predicate, left, right) = self.f.as_icmp(value)?;
        let mut outcome = self.prover().decide(Fact { predicate, left, right });
        if predicate.is_unsigned() && self.f.operation(value.as_inst()?).flags.contains(Flags::SAMESIGN) {
            outcome = outcome.or_else(|| self.prover().decide(Fact { predicate: predicate.to_signed(), left, right }));
        }
        Some(self.m.int_like(self.f.type_of(self.m, value), Int::from_bool(outcome?)))
    }

    #[inline]
    fn decide_operand(&mut self, user: Inst, index: usize) {
        let operand = self.f.operand(user, index);
        if let Some(constant) = self.outcome(operand) {
            self.f.set_operand(user, index, constant);
            self.replaced.extend(operand.as_inst());
        }
    }

    /// An `and` or an `or` whose one side is decided whenever the other lets it matter.
    fn decide_logic(&mut self, inst: Inst) -> Option<Value> {
        if self.f.result_type(inst) != Type::I1 || !self.f.is_used(inst) {
            return None;
        }
        let mut prover = self.prover();
        let q = prover.q;
        let (is_and, [a, b]) =
            [true, false].into_iter().find_map(|is_and| Some((is_and, q.as_logic(inst.into(), is_and)?)))?;
        // The second operand of a `select` may be poison where the result is not, so nothing follows from it.
        let sides = if q.f.opcode(inst) == Opcode::Select { 1 } else { 2 };
        [(a, b), (b, a)].into_iter().take(sides).find_map(|(given, asked)| {
            let goal = q.as_fact(asked, true)?;
            if !given.is_local() {
                return None;
            }
            let scope = prover.known.scope();
            prover.assume_conditions(&[given], is_and);
            let outcome = prover.decide(goal);
            prover.known.restore(scope);
            Some(if outcome? == is_and { given } else { Value::bool(!is_and) })
        })
    }

    fn decide_intrinsic(&mut self, inst: Inst, intrinsic: Intrinsic) -> Option<Value> {
        use IntPredicate::*;
        let m = self.m;
        let &[a, b] = self.f.call_args(inst) else { return None };
        let ty = self.f.result_type(inst);
        let operand_type = self.f.type_of(m, a);
        let mut prover = self.prover();
        if let Some(strict) = min_max_predicate(intrinsic) {
            let wins = strict.swapped().inverse();
            return if prover.holds(wins, a, b) { Some(a) } else { prover.holds(wins, b, a).then_some(b) };
        }
        match intrinsic {
            Intrinsic::SCmp | Intrinsic::UCmp => {
                let less = if intrinsic == Intrinsic::SCmp { Slt } else { Ult };
                let orders = [(less, -1), (less.swapped(), 1), (Eq, 0)];
                let (_, order) = orders.into_iter().find(|order| prover.holds(order.0, a, b))?;
                Some(m.int_like(ty, Int::from_i64(m.scalar_type(ty).int_width()?, order)))
            }
            Intrinsic::SSubWithOverflow if prover.holds(Sge, a, b) && prover.holds(Sge, b, m.zero(operand_type)) => {
                self.drop_overflow_check(inst, intrinsic)
            }
            Intrinsic::USubWithOverflow if prover.holds(Uge, a, b) => self.drop_overflow_check(inst, intrinsic),
            _ => None,
        }
    }

    /// Replaces the parts that are taken from a `with.overflow` call which cannot overflow. The call itself stays.
    fn drop_overflow_check(&mut self, call: Inst, intrinsic: Intrinsic) -> Option<Value> {
        let (opcode, flags) = checked_operation(intrinsic)?;
        let args: [Value; 2] = self.f.call_args(call).try_into().ok()?;
        let mut result = None;
        for part in self.f.users(call).filter(|&user| self.f.opcode(user) == Opcode::ExtractValue).collect::<Vec<_>>() {
            let ty = self.f.result_type(part);
            let value = if self.f.operand(part, 1).is_zero() {
                let operation = Operation::new(opcode, ty).with_flags(flags);
                (*result.get_or_insert_with(|| self.f.insert(call, operation, &args))).into()
            } else {
                self.m.zero(ty)
            };
            self.f.replace_uses(part, value);
            self.replaced.push(part);
        }
        None
    }
}
