//! The counts of random loops over five-bit integers, against a direct simulation.

use fastrand::Rng;
use inbounds_analysis::known_bits::{low_mask, sign_extend};
use inbounds_analysis::loops::Loops;
use inbounds_analysis::scev::{Evolution, Expr, Kind};
use inbounds_ir::{DomTree, Flags, Function, HandleMap, Inst, Int, Intrinsic, Module, Opcode, Value};

const LOOPS: u64 = 6000;
const RUNS: usize = 40;
/// More than the states that a loop has, so one that gets this far never ends.
const ITERATION_LIMIT: u128 = 70;

fn pick(rng: &mut Rng, choices: &[&str]) -> String {
    match choices[rng.usize(..choices.len())] {
        "any" => rng.i8(-16..16).to_string(),
        "small" => rng.i8(-4..5).to_string(),
        choice => choice.into(),
    }
}

fn predicate(rng: &mut Rng) -> String {
    pick(rng, &["eq", "ne", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"])
}

fn arithmetic(rng: &mut Rng) -> String {
    pick(rng, &["add", "add", "add nsw", "add nuw", "add nuw nsw", "sub", "sub nsw", "sub nuw"])
}

fn invariant(rng: &mut Rng) -> String {
    pick(rng, &["%a", "%b", "%c", "%d", "any"])
}

/// Defines `%{name}`, a comparison of something that moves.
fn exit_test(rng: &mut Rng, name: &str) -> String {
    let counter = pick(rng, &["%i", "%next"]);
    let predicate = predicate(rng);
    let bound = invariant(rng);
    match rng.u8(..8) {
        0 | 1 => format!(
            "%{name}.x = {} i5 {counter}, {}\n%{name} = icmp {predicate} i5 %{name}.x, {bound}",
            pick(rng, &["add", "add nsw", "add nuw", "sub nsw", "mul", "and", "xor"]),
            invariant(rng)
        ),
        2 => format!(
            "%{name}.x = {} i5 {counter} to i7\n%{name}.y = {} i5 {bound} to i7\n%{name} = icmp {predicate} i7 %{name}.x, %{name}.y",
            pick(rng, &["zext", "sext"]),
            pick(rng, &["zext", "sext"])
        ),
        3 => format!("%{name} = icmp {predicate} i5 {}, {counter}", pick(rng, &[&bound, "%j"])),
        _ => format!("%{name} = icmp {predicate} i5 {counter}, {bound}"),
    }
}

fn random_loop(rng: &mut Rng, must_end: bool) -> String {
    let attribute = if must_end { "mustprogress" } else { "" };
    let derived = match rng.u8(..4) {
        0 => format!("{} i5 %a, {}", pick(rng, &["shl", "lshr", "ashr"]), rng.u8(..5)),
        1 => format!("call i5 @llvm.{}.i5(i5 %a, i5 %b)", pick(rng, &["smax", "umin"])),
        _ => format!("{} i5 %b, {}", pick(rng, &["add", "mul", "and", "xor"]), pick(rng, &["small", "any"])),
    };
    let guard = format!("icmp {} i5 {}, {}", predicate(rng), invariant(rng), invariant(rng));
    let start = invariant(rng);
    let step = pick(rng, &["1", "-1", "small", "small", "any", "%c"]);
    let advance = arithmetic(rng);
    let other_step = pick(rng, &["small"]);
    let first = exit_test(rng, "p");
    let second = exit_test(rng, "q");
    let exits = match rng.u8(..8) {
        0 => "br i1 %p, label %latch, label %out\nlatch:\nbr i1 %q, label %loop, label %out".into(),
        1 => format!(
            "br label %latch\nlatch:\n%r = {} i1 %p, %q\nbr i1 %r, label %loop, label %out",
            pick(rng, &["and", "or"])
        ),
        2 => "br i1 %p, label %out, label %latch\nlatch:\nbr label %loop".into(),
        _ => "br label %latch\nlatch:\nbr i1 %p, label %loop, label %out".to_string(),
    };
    format!(
        "declare i5 @llvm.smax.i5(i5, i5)\ndeclare i5 @llvm.umin.i5(i5, i5)
         define void @f(i5 %a, i5 %b, i5 %c) {attribute} {{
         entry:\n%d = {derived}\n%guard = {guard}\nbr i1 %guard, label %loop, label %out
         loop:\n%i = phi i5 [{start}, %entry], [%next, %latch]\n%j = phi i5 [%b, %entry], [%j.next, %latch]
         %next = {advance} i5 %i, {step}\n%j.next = add i5 %j, {other_step}\n{first}\n{second}\n{exits}
         out:\nret void\n}}"
    )
}

/// `None` is poison.
fn binary(opcode: Opcode, flags: Flags, a: &Int, b: &Int) -> Option<Int> {
    let (result, unsigned, signed) = match opcode {
        Opcode::Add => (a.add(b), a.uadd_overflows(b), a.sadd_overflows(b)),
        Opcode::Sub => (a.sub(b), a.usub_overflows(b), a.ssub_overflows(b)),
        Opcode::Mul => return Some(a.mul(b)),
        Opcode::And => return Some(a.and(b)),
        Opcode::Or => return Some(a.or(b)),
        Opcode::Xor => return Some(a.xor(b)),
        Opcode::Shl => return Some(a.shl(b.low_word() as u32)),
        Opcode::LShr => return Some(a.lshr(b.low_word() as u32)),
        _ => return Some(a.ashr(b.low_word() as u32)),
    };
    (!(unsigned && flags.contains(Flags::NUW) || signed && flags.contains(Flags::NSW))).then_some(result)
}

struct Run<'a> {
    m: &'a Module,
    f: &'a Function,
    args: [Int; 3],
    results: HandleMap<Inst, Option<Int>>,
}

impl Run<'_> {
    fn read(&self, value: Value) -> Option<Int> {
        match (value.as_arg(), value.as_inst()) {
            (Some(index), _) => Some(self.args[index].clone()),
            (_, Some(inst)) => self.results[inst].clone(),
            _ => self.m.as_int(value),
        }
    }

    fn compute(&self, inst: Inst) -> Option<Int> {
        let operation = self.f.operation(inst);
        let operand = |index| self.read(self.f.operand(inst, index));
        match operation.opcode {
            Opcode::ICmp => Some(Int::from_bool(operation.predicate().evaluate(&operand(0)?, &operand(1)?))),
            Opcode::ZExt => Some(operand(0)?.zext(7)),
            Opcode::SExt => Some(operand(0)?.sext(7)),
            Opcode::Call => {
                let a = operand(1)?;
                let b = operand(2)?;
                let is_first =
                    if self.f.intrinsic(self.m, inst) == Some(Intrinsic::SMax) { a.sgt(&b) } else { a.ult(&b) };
                Some(if is_first { a } else { b })
            }
            opcode if opcode.is_int_binary() => binary(opcode, operation.flags, &operand(0)?, &operand(1)?),
            _ => None,
        }
    }

    /// The back edges taken. `None` if the loop is not entered, or if it branches on poison.
    fn iterations(&mut self) -> Option<u128> {
        let f = self.f;
        let mut block = self.f.entry();
        let mut visits = 0_u128;
        while f.opcode(f.terminator(block)) != Opcode::Ret && visits <= ITERATION_LIMIT {
            for inst in f.insts(block).filter(|&inst| f.opcode(inst) != Opcode::Phi) {
                self.results[inst] = self.compute(inst);
            }
            let target = match f.branch(block) {
                Some(branch) => branch.target(!self.read(branch.condition)?.is_zero()),
                None => f.jump_target(block)?,
            };
            for phi in f.phis(target) {
                self.results[phi] = self.read(f.incoming_value(phi, block));
            }
            visits += u128::from(f.has_phis(target));
            block = target;
        }
        visits.checked_sub(1)
    }

    fn evaluate(&self, scev: &Evolution, expr: Expr) -> u128 {
        let node = scev.node(expr);
        let mut parts = node.operands.iter().map(|&operand| self.evaluate(scev, operand));
        let signed = |bits: &u128| sign_extend(*bits, scev.width(node.operands[0]));
        let bits = match node.kind {
            Kind::Constant(bits) => Some(bits),
            Kind::Unknown(value) => self.read(value).and_then(|int| int.to_u128()),
            Kind::Trunc | Kind::ZExt => parts.next(),
            Kind::SExt => parts.next().map(|bits| signed(&bits) as u128),
            Kind::Add => parts.reduce(u128::wrapping_add),
            Kind::Mul => parts.reduce(u128::wrapping_mul),
            Kind::UDiv => parts.reduce(|a, b| a / b),
            Kind::UMax => parts.max(),
            Kind::UMin | Kind::SequentialUMin => parts.min(),
            Kind::SMax => parts.max_by_key(signed),
            Kind::SMin => parts.min_by_key(signed),
            _ => None,
        };
        bits.expect("a count is made of invariant integers") & low_mask(scev.width(expr))
    }
}

#[test]
fn counts_match_simulation() {
    let mut exact_runs = 0;
    for seed in 0..LOOPS {
        let mut rng = Rng::with_seed(seed);
        let must_end = rng.bool();
        let source = random_loop(&mut rng, must_end);
        let m = inbounds_text::parse(source.as_bytes(), &Default::default()).expect("a valid module");
        let f = m.definitions().find_map(|id| m.body(id)).expect("one function");
        let dom = DomTree::new(f);
        let loops = Loops::new(f, &dom);
        let mut scev = Evolution::new(&m, f, &dom, &loops);
        let counts = loops.all().find_map(|of| scev.counts(of)).expect("one loop");
        for _ in 0..RUNS {
            let args = [(); 3].map(|_| Int::new(5, rng.u64(..32)));
            let mut run = Run { m: &m, f, args, results: f.inst_map(None) };
            let Some(iterations) = run.iterations().filter(|&iterations| iterations < ITERATION_LIMIT || !must_end)
            else {
                continue;
            };
            let [exact, max] =
                [counts.exact, counts.symbolic_max].map(|count| count.map(|count| run.evaluate(&scev, count)));
            assert!(
                exact.is_none_or(|exact| exact == iterations)
                    && [max, counts.constant_max].into_iter().flatten().all(|max| max >= iterations),
                "{iterations} iterations for {:?}, but counted {exact:?}, at most {max:?} and {:?}:\n{source}",
                run.args,
                counts.constant_max
            );
            exact_runs += usize::from(exact.is_some() && iterations > 0);
        }
    }
    assert!(exact_runs > LOOPS as usize, "only {exact_runs} runs were counted");
}
