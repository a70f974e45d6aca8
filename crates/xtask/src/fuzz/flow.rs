//! Small functions whose loops and branches compare their own variables. With eight bits, the edge cases are common.

use std::fmt::Write;
use std::fs;

use anyhow::Result;
use fastrand::Rng;

use super::fuzzer::{Fuzzer, describe};

const FUNCTIONS: usize = 40;
const VARIABLES: usize = 3;
const NUMBERS: [i8; 16] = [0, 0, 1, 1, 2, 3, 4, 7, 10, 25, 48, 127, -128, -1, -2, -48];
const PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
/// The passes that reason along paths and about loops.
const PASSES: [&str; 24] = [
    "correlated-propagation",
    "correlated-propagation",
    "jump-threading",
    "constraint-elimination",
    "sccp",
    "indvars",
    "indvars",
    "instcombine",
    "instcombine",
    "simplifycfg",
    "simplifycfg<switch-to-lookup;hoist-common-insts;sink-common-insts;forward-switch-cond;switch-range-to-icmp>",
    "gvn",
    "early-cse",
    "dse",
    "licm",
    "loop-rotate",
    "loop-rotate",
    "loop-peel",
    "loop-deletion",
    "loop-idiom",
    "loop-unroll",
    "simple-loop-unswitch<nontrivial>",
    "reassociate",
    "bdce",
];

struct Generator<'a> {
    rng: &'a mut Rng,
    text: String,
    names: usize,
    /// Where `continue` and `break` go, for each open loop.
    loops: Vec<[String; 2]>,
}

impl Generator<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%n{}", self.names)
    }

    fn line(&mut self, line: String) {
        let _ = writeln!(self.text, "  {line}");
    }

    fn value(&mut self, instruction: String) -> String {
        let name = self.name();
        self.line(format!("{name} = {instruction}"));
        name
    }

    fn start_block(&mut self, label: &str) {
        let _ = writeln!(self.text, "{}:", &label[1..]);
    }

    fn jump_and_start(&mut self, target: &str, next: &str) {
        self.line(format!("br label {target}"));
        self.start_block(next);
    }

    fn variable(&mut self) -> String {
        format!("%v{}", self.rng.usize(..VARIABLES))
    }

    fn place(&mut self) -> String {
        if self.rng.u8(..6) > 0 {
            return self.variable();
        }
        let index = self.operand();
        let index = self.value(format!("and i8 {index}, 3"));
        self.value(format!("getelementptr inbounds i8, ptr @array, i8 {index}"))
    }

    fn read(&mut self) -> String {
        let place = self.place();
        self.value(format!("load i8, ptr {place}"))
    }

    fn operand(&mut self) -> String {
        if self.rng.u8(..5) < 2 { self.pick(&NUMBERS).to_string() } else { self.read() }
    }

    fn wrap_flags(&mut self) -> &'static str {
        self.pick(&["", "", "", "", "", "nsw", "nuw"])
    }

    fn expression(&mut self, depth: u32) -> String {
        if depth == 0 {
            return self.read();
        }
        let deeper = self.rng.u32(..depth);
        let left = self.expression(deeper);
        let right = self.operand();
        let instruction = match self.rng.u8(..16) {
            0..8 => format!("{} {} i8 {left}, {right}", self.pick(&["add", "add", "sub", "mul"]), self.wrap_flags()),
            8 | 9 => format!("{} i8 {left}, {right}", self.pick(&["and", "or", "xor"])),
            10 | 11 => {
                let opcode = self.pick(&["shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem"]);
                format!("{opcode} i8 {left}, {}", self.rng.u8(1..8))
            }
            12 => {
                let name = self.pick(&["umin", "umax", "smin", "smax", "usub.sat", "sadd.sat"]);
                format!("call i8 @llvm.{name}.i8(i8 {left}, i8 {right})")
            }
            13 => format!("{} i1 {} to i8", self.pick(&["zext", "sext"]), self.condition()),
            _ => format!("select i1 {}, i8 {left}, i8 {right}", self.condition()),
        };
        self.value(instruction)
    }

    fn condition(&mut self) -> String {
        let depth = u32::from(self.rng.u8(..4) == 0);
        let mut sides = [self.expression(depth), self.operand()];
        let mut ty = "i8";
        if self.rng.u8(..6) == 0 {
            ty = "i32";
            for side in &mut sides {
                let extension = self.pick(&["zext", "sext"]);
                *side = self.value(format!("{extension} i8 {side} to i32"));
            }
        }
        let predicate = self.pick(&PREDICATES);
        let test = self.value(format!("icmp {predicate} {ty} {}, {}", sides[0], sides[1]));
        let instruction = match self.rng.u8(..12) {
            0 => format!("select i1 {test}, i1 {}, i1 false", self.condition()),
            1 => format!("or i1 {test}, {}", self.condition()),
            _ => return test,
        };
        self.value(instruction)
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u8(1..4) {
            match self.rng.u8(..if depth == 0 { 7 } else { 13 }) {
                0..4 => {
                    let value = self.expression(2);
                    let place = self.place();
                    self.line(format!("store i8 {value}, ptr {place}"));
                }
                4 | 5 => {
                    let condition = self.condition();
                    self.exit_if(&condition);
                }
                6 => self.checked_update(),
                7 | 8 => self.choice(depth - 1),
                9 => self.switch(depth - 1),
                _ => self.repetition(depth - 1),
            }
        }
    }

    /// A variable's next value is compared with its last.
    fn checked_update(&mut self) {
        let variable = self.variable();
        let old = self.value(format!("load i8, ptr {variable}"));
        let opcode = self.pick(&["add", "add", "sub", "mul", "xor"]);
        let amount = self.operand();
        let new = self.value(format!("{opcode} i8 {old}, {amount}"));
        let predicate = self.pick(&PREDICATES);
        let condition = self.value(format!("icmp {predicate} i8 {new}, {old}"));
        self.exit_if(&condition);
        self.line(format!("store i8 {new}, ptr {variable}"));
    }

    fn exit_if(&mut self, condition: &str) {
        let [exit, rest] = [self.name(), self.name()];
        self.line(format!("br i1 {condition}, label {exit}, label {rest}"));
        self.start_block(&exit);
        let end = match self.loops.last() {
            Some(targets) if self.rng.bool() => format!("br label {}", targets[self.rng.usize(..2)]),
            _ => format!("ret i8 {}", self.operand()),
        };
        self.line(end);
        self.start_block(&rest);
    }

    fn choice(&mut self, depth: u32) {
        let condition = self.condition();
        let [first, second, join] = [self.name(), self.name(), self.name()];
        self.line(format!("br i1 {condition}, label {first}, label {second}"));
        self.start_block(&first);
        self.statements(depth);
        self.jump_and_start(&join, &second);
        if self.rng.bool() {
            self.statements(depth);
        }
        self.jump_and_start(&join, &join);
    }

    fn switch(&mut self, depth: u32) {
        let tested = self.expression(1);
        let labels = [self.name(), self.name(), self.name(), self.name()];
        let first = self.pick(&NUMBERS);
        let case = |step| format!("i8 {}, label {} ", first.wrapping_add(step), labels[self.rng.usize(..3)]);
        let cases: String = [0, 1, 2, 4].map(case).concat();
        self.line(format!("switch i8 {tested}, label {} [{cases}]", labels[2]));
        self.start_block(&labels[0]);
        for next in &labels[1..] {
            self.statements(depth.saturating_sub(1));
            let target = if self.rng.u8(..4) == 0 { next } else { &labels[3] };
            self.jump_and_start(target, next);
        }
    }

    /// A loop over a counter of its own or over a variable, with its test at the top, at the bottom or only inside.
    fn repetition(&mut self, depth: u32) {
        let [head, body, latch, end] = [self.name(), self.name(), self.name(), self.name()];
        let counter = if self.rng.bool() { self.variable() } else { format!("%counter{}", self.loops.len()) };
        if self.rng.u8(..4) > 0 {
            let start = self.operand();
            self.line(format!("store i8 {start}, ptr {counter}"));
        }
        let step = self.pick(&[1, 1, 1, 2, 3, 16, -1, -1, -2]);
        let predicate =
            self.pick(if step > 0 { &["ult", "slt", "ule", "sle", "ne"] } else { &["ugt", "sgt", "uge", "sge", "ne"] });
        let test = |this: &mut Self, onward: &str| {
            let count = this.value(format!("load i8, ptr {counter}"));
            let bound = this.operand();
            let goes_on = this.value(format!("icmp {predicate} i8 {count}, {bound}"));
            this.line(format!("br i1 {goes_on}, label {onward}, label {end}"));
        };
        let tests_first = self.rng.bool();
        self.jump_and_start(&head, &head);
        if tests_first {
            test(self, &body);
            self.start_block(&body);
        }
        self.loops.push([latch.clone(), end.clone()]);
        self.statements(depth);
        self.loops.pop();
        self.jump_and_start(&latch, &latch);
        if self.rng.u8(..4) == 0 {
            self.checked_update();
            return self.jump_and_start(&head, &end);
        }
        let count = self.value(format!("load i8, ptr {counter}"));
        let flags = self.wrap_flags();
        let next = self.value(format!("add {flags} i8 {count}, {step}"));
        self.line(format!("store i8 {next}, ptr {counter}"));
        if tests_first {
            self.line(format!("br label {head}"))
        } else {
            test(self, &head)
        }
        self.start_block(&end);
    }

    fn function(&mut self, number: usize) {
        const DEPTH: u32 = 2;
        let _ = writeln!(self.text, "define i8 @f{number}(i8 noundef %a, i8 noundef %b) {{");
        let variables = (0..VARIABLES).map(|index| format!("%v{index}"));
        for (index, name) in variables.chain((0..DEPTH).map(|index| format!("%counter{index}"))).enumerate() {
            let start =
                ["%a", "%b"].get(index).map_or_else(|| self.pick(&NUMBERS).to_string(), |&name| name.to_owned());
            self.line(format!("{name} = alloca i8\n  store i8 {start}, ptr {name}"));
        }
        self.statements(DEPTH);
        self.repetition(DEPTH - 1);
        let result = self.expression(2);
        self.line(format!("ret i8 {result}\n}}"));
    }
}

pub fn try_seed(fuzzer: &mut Fuzzer, seed: u64) -> Result<()> {
    let rng = &mut Rng::with_seed(seed);
    let text =
        "target triple = \"x86_64-unknown-linux-gnu\"\n@array = global [4 x i8] c\"\\01\\80\\FF\\30\"\n".to_owned();
    let mut generator = Generator { rng, text, names: 0, loops: Vec::new() };
    (0..FUNCTIONS).for_each(|number| generator.function(number));
    let passes: Vec<&str> = (0..8).map(|_| generator.pick(&PASSES)).collect();
    let chosen = format!("function(sroa,{})", passes.join(","));
    let pipeline = format!("-passes={}", generator.pick(&[&chosen, &chosen, "default<O2>", "default<O3>"]));
    fs::write(fuzzer.scratch.join("flow.ll"), generator.text)?;
    let optimized = fuzzer.opt(&[&pipeline, "flow.ll", "-o", "optimized.ll"])?;
    let is_optimized = optimized.status.success();
    let validate = ["validate", "--threads=1", "--samples=100", "flow.ll", "optimized.ll"];
    let verdict = if is_optimized { fuzzer.command(&fuzzer.inbounds, 60, &validate)? } else { optimized };
    if !verdict.status.success() {
        let printed = String::from_utf8_lossy(&verdict.stdout);
        let wrong: Vec<&str> = printed.lines().filter(|line| line.contains("counterexample")).collect();
        let fault = format!("{}\n{}", wrong.join("\n"), describe(&verdict));
        fuzzer.report(&format!("flow-{seed}"), "flow.ll", &[&pipeline, "--validate"], &fault)?;
    }
    Ok(())
}
