//! A rule as a formula over bit vectors. Node `n` has the value `vN`, and is poison if `pN`.

use inbounds_ir::{Flags, IntPredicate, Intrinsic, Opcode};
use inbounds_rules::{Kind, MAX_TYPES, Node, Op, Predicate, Rule, STRICT, Test, TypeClass};

pub type Widths = [u32; MAX_TYPES];

/// The choices among `sizes` for which the source is valid IR, narrowest first.
pub fn typings(rule: &Rule, sizes: [u32; 4]) -> Vec<Widths> {
    let count = rule.types.iter().skip(1).filter(|&&class| class != TypeClass::Unused).count();
    let all = (0..1_usize << (2 * count)).map(|number| {
        std::array::from_fn(|index| if (1..=count).contains(&index) { sizes[number >> (2 * index - 2) & 3] } else { 1 })
    });
    let is_valid = |widths: &Widths| {
        rule.nodes.iter().enumerate().all(|(index, node)| {
            let [from, to] = [rule.node(node.args[0]).ty, node.ty].map(|ty| widths[usize::from(ty)]);
            match node.kind {
                Kind::Apply(Op::Call(Intrinsic::Bswap)) => to >= 16,
                Kind::Apply(Op::Inst(opcode)) if index <= rule.source.into() => {
                    Op::for_widths(opcode, from, to) == Some(opcode)
                }
                _ => true,
            }
        })
    };
    let mut valid: Vec<Widths> = all.filter(is_valid).collect();
    valid.sort_by_key(|widths| widths.iter().sum::<u32>());
    valid
}

/// Assertions of which one holds in any model: the values of an amount to shift by, or else of a predicate.
pub fn cases(rule: &Rule, widths: Widths) -> Vec<String> {
    let amount = rule.nodes.iter().find_map(|node| {
        let Kind::Apply(Op::Inst(opcode)) = node.kind else { return None };
        (opcode.is_shift() && rule.node(node.args[1]).kind == Kind::Variable).then_some(node.args[1])
    });
    if let Some(amount) = amount {
        let width = widths[usize::from(rule.node(amount).ty)];
        let exact = (0..width).map(|value| format!("(assert (= in{amount} {}))", number(value.into(), width)));
        return exact.chain([format!("(assert (bvuge in{amount} {}))", number(width.into(), width))]).collect();
    }
    let slot = rule.nodes.iter().find_map(|node| match node.predicate {
        Predicate::Bound { slot, .. } => Some(slot),
        _ => None,
    });
    let Some(slot) = slot else { return Vec::new() };
    (0..IntPredicate::ALL.len()).map(|value| format!("(assert (= predicate{slot} (_ bv{value} 4)))")).collect()
}

fn number(value: u64, width: u32) -> String {
    format!("(_ bv{value} {width})")
}

fn bit(condition: &str) -> String {
    format!("(ite {condition} #b1 #b0)")
}

fn resize(value: &str, from: u32, to: u32, is_signed: bool) -> String {
    match to.checked_sub(from) {
        Some(more) => format!("((_ {}_extend {more}) {value})", if is_signed { "sign" } else { "zero" }),
        None => format!("((_ extract {} 0) {value})", to - 1),
    }
}

fn comparison(predicate: IntPredicate, a: &str, b: &str) -> String {
    match predicate {
        IntPredicate::Eq => format!("(= {a} {b})"),
        IntPredicate::Ne => format!("(distinct {a} {b})"),
        _ => format!("(bv{} {a} {b})", predicate.name()),
    }
}

fn overflows(operator: &str, a: &str, b: &str, width: u32, is_signed: bool) -> String {
    let wide = |value: &str| resize(value, width, if operator == "mul" { 2 * width } else { width + 1 }, is_signed);
    format!("(distinct (bv{operator} {} {}) {})", wide(a), wide(b), wide(&format!("(bv{operator} {a} {b})")))
}

/// One node's value, and when it makes poison or undefined behaviour of its own.
#[derive(Default)]
struct Meaning {
    value: String,
    poison: Vec<String>,
    undefined: Vec<String>,
}

struct Encoder<'a> {
    rule: &'a Rule,
    widths: Widths,
}

impl Encoder<'_> {
    fn width(&self, node: u8) -> u32 {
        self.widths[usize::from(self.rule.node(node).ty)]
    }

    fn meaning(&self, index: u8) -> Option<Meaning> {
        let (node, width) = (self.rule.node(index), self.width(index));
        let [a, b, c, ..] = node.args.map(|arg| format!("v{arg}"));
        let from = self.width(node.args[0]);
        let mut meaning = Meaning::default();
        let at_most_one = format!("(= (bvand {a} (bvsub {a} {})) {})", number(1, from), number(0, from));
        meaning.value = match node.kind {
            Kind::Variable => format!("in{index}"),
            Kind::Literal(literal) => {
                number(literal.to_int(width, |ty| self.widths[usize::from(ty)])?.to_u64()?, width)
            }
            Kind::Test(test) => bit(&match test {
                Test::PowerOfTwo => format!("(and {at_most_one} (distinct {a} {}))", number(0, from)),
                Test::PowerOfTwoOrZero => at_most_one,
                Test::LowMask => format!("(= (bvand {a} (bvadd {a} {})) {})", number(1, from), number(0, from)),
                Test::Disjoint => format!("(= (bvand {a} {b}) {})", number(0, from)),
                Test::NotPoison => format!("(not p{})", node.args[0]),
                Test::Narrower => (from < self.width(node.args[1])).to_string(),
                _ => "true".into(),
            }),
            Kind::Apply(Op::Inst(Opcode::Select)) => format!("(ite (= {a} #b1) {b} {c})"),
            Kind::Apply(Op::Inst(Opcode::Freeze)) => format!("(ite p{} in{index} {a})", node.args[0]),
            Kind::Apply(Op::Inst(opcode)) => self.instruction(node, opcode, [from, width], &mut meaning)?,
            Kind::Apply(Op::Call(intrinsic)) => intrinsic_call(node, intrinsic, [from, width], &mut meaning)?,
            Kind::Apply(Op::Overflow(intrinsic)) => {
                let name = format!("{intrinsic:?}").to_lowercase();
                bit(&overflows(&name[1..4], &a, &b, from, name.starts_with('s')))
            }
        };
        Some(meaning)
    }

    fn instruction(
        &self,
        node: &Node,
        opcode: Opcode,
        [from, width]: [u32; 2],
        meaning: &mut Meaning,
    ) -> Option<String> {
        use Opcode::*;
        let [a, b, ..] = node.args.map(|arg| format!("v{arg}"));
        let (name, zero) = (opcode.name(), number(0, from));
        let value = match opcode {
            ZExt | SExt | Trunc => resize(&a, from, width, opcode == SExt),
            ICmp => {
                let slot = if let Predicate::Bound { slot, .. } = node.predicate { slot } else { 0 };
                let case = |bound| {
                    comparison(IntPredicate::ALL[usize::from(node.predicate.resolve(ICmp, [bound; 2]))], &a, &b)
                };
                let cases = if matches!(node.predicate, Predicate::Fixed(_)) { 0 } else { 9 };
                bit(&(1..=cases).fold(case(0), |rest, bound| {
                    format!("(ite (= predicate{slot} (_ bv{bound} 4)) {} {rest})", case(bound))
                }))
            }
            _ => opcode.is_int_binary().then(|| format!("(bv{name} {a} {b})"))?,
        };
        let mut promise =
            |flag, breach: String| meaning.poison.push(format!("(and {} {breach})", has_flag(node, flag)));
        let differs = |undone: String| format!("(distinct {a} {undone})");
        match opcode {
            Add | Sub | Mul => [Flags::NUW, Flags::NSW]
                .into_iter()
                .for_each(|flag| promise(flag, overflows(name, &a, &b, width, flag == Flags::NSW))),
            Shl => [(Flags::NUW, "lshr"), (Flags::NSW, "ashr")]
                .into_iter()
                .for_each(|(flag, back)| promise(flag, differs(format!("(bv{back} {value} {b})")))),
            LShr | AShr => promise(Flags::EXACT, differs(format!("(bvshl {value} {b})"))),
            UDiv | SDiv => promise(Flags::EXACT, differs(format!("(bvmul {value} {b})"))),
            Or => promise(Flags::DISJOINT, format!("(distinct (bvand {a} {b}) {zero})")),
            Trunc if from > width => [Flags::NUW, Flags::NSW]
                .into_iter()
                .for_each(|flag| promise(flag, differs(resize(&value, width, from, flag == Flags::NSW)))),
            ZExt if from < width => promise(Flags::NNEG, format!("(bvslt {a} {zero})")),
            ICmp => promise(Flags::SAMESIGN, format!("(bvslt (bvxor {a} {b}) {zero})")),
            _ => {}
        }
        meaning.poison.extend(opcode.is_shift().then(|| format!("(bvuge {b} {})", number(width.into(), width))));
        meaning.undefined.extend(opcode.is_int_division().then(|| format!("(or p{} (= {b} {zero}))", node.args[1])));
        if matches!(opcode, SDiv | SRem) {
            meaning.undefined.push(format!(
                "(and (= {b} (bvnot {zero})) (or p{} (= {a} {})))",
                node.args[0],
                number(1 << (width - 1), width)
            ));
        }
        Some(value)
    }
}

fn has_flag(node: &Node, flag: Flags) -> String {
    if node.optional.contains(flag) { format!("flag{}", flag.bits()) } else { node.flags.contains(flag).to_string() }
}

fn intrinsic_call(node: &Node, intrinsic: Intrinsic, [from, width]: [u32; 2], meaning: &mut Meaning) -> Option<String> {
    use Intrinsic::*;
    let [a, b, c, ..] = node.args.map(|arg| format!("v{arg}"));
    let (zero, least) = (number(0, from), number(1 << (from - 1), from));
    let slice = |low: u32, count: u32| format!("((_ extract {} {low}) {a})", low + count - 1);
    let name = format!("{intrinsic:?}").to_lowercase();
    let sign = &name[..1];
    if matches!(intrinsic, Abs | Ctlz | Cttz) {
        meaning.poison.push(format!(
            "(and {} (= {a} {}))",
            has_flag(node, STRICT),
            if intrinsic == Abs { &least } else { &zero }
        ));
    }
    Some(match intrinsic {
        Abs => format!("(ite (bvslt {a} {zero}) (bvneg {a}) {a})"),
        SMin | UMin => format!("(ite (bv{sign}lt {a} {b}) {a} {b})"),
        SMax | UMax => format!("(ite (bv{sign}gt {a} {b}) {a} {b})"),
        SCmp | UCmp => format!(
            "(ite (= {a} {b}) {0} (ite (bv{sign}lt {a} {b}) (bvnot {0}) {1}))",
            number(0, width),
            number(1, width)
        ),
        Ctpop => {
            let sum = (0..width).map(|at| resize(&slice(at, 1), 1, 8, false)).collect::<String>();
            resize(&format!("(bvadd {sum})"), 8, width, false)
        }
        Ctlz | Cttz => (0..width).rev().fold(number(width.into(), width), |rest, count| {
            let at = if intrinsic == Cttz { count } else { width - 1 - count };
            format!("(ite (= {} #b1) {} {rest})", slice(at, 1), number(count.into(), width))
        }),
        Bswap => format!("(concat {})", (0..width / 8).map(|byte| slice(8 * byte, 8)).collect::<String>()),
        BitReverse => format!("(concat {})", (0..width).map(|at| slice(at, 1)).collect::<String>()),
        Fshl | Fshr => {
            let amount = resize(&format!("(bvurem {c} {})", number(width.into(), width)), width, 2 * width, false);
            let (shift, low) = if intrinsic == Fshl { ("shl", width) } else { ("lshr", 0) };
            format!("((_ extract {} {low}) (bv{shift} (concat {a} {b}) {amount}))", low + width - 1)
        }
        UAddSat | USubSat | SAddSat | SSubSat => {
            let limit = match intrinsic {
                UAddSat => format!("(bvnot {zero})"),
                USubSat => zero,
                _ => format!("(ite (bvslt {a} {zero}) {least} (bvnot {least}))"),
            };
            format!("(ite {} {limit} (bv{} {a} {b}))", overflows(&name[1..4], &a, &b, width, sign == "s"), &name[1..4])
        }
        _ => return None,
    })
}

/// The commands of a query, which together are satisfiable exactly if the rule is wrong.
pub struct Query {
    /// The rule applies, and its source is defined.
    pub premises: String,
    /// The target does not refine the source.
    pub breach: String,
}

/// `None` if the rule does not apply at these widths.
pub fn counterexample_query(rule: &Rule, widths: Widths) -> Option<Query> {
    let mut out = String::from("(declare-const predicate0 (_ BitVec 4))(declare-const predicate1 (_ BitVec 4))");
    out.extend((0..6).map(|bit| format!("(declare-const flag{} Bool)", 1 << bit)));
    let (encoder, mut defined) = (Encoder { rule, widths }, 0);
    for index in 0..rule.nodes.len() as u8 {
        define(&encoder, index, &mut defined, &mut out)?;
    }
    // What an analysis says about a value need not hold when that is poison.
    out.extend(rule.guards.iter().map(|guard| format!("(assert (or p{guard} (= v{guard} #b1)))")));
    let (source, target) = (rule.source, rule.target);
    Some(Query {
        premises: out + &format!("(assert (not u{source}))"),
        breach: format!("(assert (or u{target} (and (not p{source}) (or p{target} (distinct v{source} v{target})))))"),
    })
}

/// Defines `vN`, `pN` and `uN`, which says whether the node or one under it has undefined behaviour.
fn define(encoder: &Encoder, index: u8, defined: &mut u64, out: &mut String) -> Option<()> {
    if *defined >> index & 1 != 0 {
        return Some(());
    }
    *defined |= 1 << index;
    let (node, width) = (encoder.rule.node(index), encoder.width(index));
    node.operands().iter().try_for_each(|&operand| define(encoder, operand, defined, out))?;
    let Meaning { value, mut poison, mut undefined } = encoder.meaning(index)?;
    match node.kind {
        Kind::Apply(Op::Inst(Opcode::Select)) if !node.is_constant => {
            poison.push(format!("p{0} (ite (= v{0} #b1) p{1} p{2})", node.args[0], node.args[1], node.args[2]));
        }
        Kind::Apply(Op::Inst(Opcode::Freeze)) | Kind::Test(Test::NotPoison | Test::Narrower) => {}
        _ => poison.extend(node.operands().iter().map(|operand| format!("p{operand}"))),
    }
    // A matched instruction may have flags that the rule does not mention.
    if !node.is_constant && (node.kind == Kind::Variable || encoder.rule.kept >> index & 1 != 0) {
        poison.push(format!("bad{index}"));
    }
    undefined.extend(node.operands().iter().map(|operand| format!("u{operand}")));
    *out += &format!(
        "(declare-const in{index} (_ BitVec {width}))(declare-const bad{index} Bool)(define-fun v{index} () (_ BitVec {width}) {value})\
         (define-fun p{index} () Bool (or false {}))(define-fun u{index} () Bool (or false {}))",
        poison.join(" "),
        undefined.join(" "),
    );
    if node.is_constant {
        *out += &format!("(assert (not (or p{index} u{index})))");
    }
    if let Predicate::Bound { slot, allowed, .. } = node.predicate {
        let choices = (0..10)
            .filter(|number| allowed >> number & 1 != 0)
            .map(|number| format!("(= predicate{slot} (_ bv{number} 4))"));
        *out += &format!("(assert (or {}))", choices.collect::<String>());
    }
    Some(())
}
