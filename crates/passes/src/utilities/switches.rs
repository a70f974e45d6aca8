//! `lower-switch`: replaces each `switch` by a balanced tree of comparisons.
//!
//! ```text
//! switch i8 %x, label %other [            %low = icmp slt i8 %x, 7
//!   i8 1, label %a                  =>    br i1 %low, label %test.1.to.2, label %test.7
//!   i8 2, label %a
//!   i8 7, label %b ]
//! ```
//!
//! Neighbouring cases with one target are tested as a range, and a test that the ones above it have decided is left out.

use inbounds_ir::{Block, Function, Inst, Int, IntPredicate, Md, Module, Opcode, Operation, Value};
use rustc_hash::FxHashMap;

use crate::context::PassContext;
use crate::edit::{Build, Builder, Position};

/// The cases from `low` to `high`, as signed numbers.
struct Cluster {
    low: Int,
    high: Int,
    target: Block,
}

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let switches: Vec<Inst> = f.all_insts().filter(|&inst| f.opcode(inst) == Opcode::Switch).collect();
    switches.iter().for_each(|&switch| lower(cx.m, f, switch));
    cx.count("switches lowered", switches.len());
}

fn clusters(m: &Module, f: &Function, switch: Inst) -> Vec<Cluster> {
    let cases = f.cases(switch).filter(|&(_, target)| target != f.default_target(switch));
    let mut cases: Vec<(Int, Block)> = cases.filter_map(|(case, target)| Some((m.as_int(case)?, target))).collect();
    cases.sort_by(|a, b| a.0.scmp(&b.0));
    let mut clusters = Vec::<Cluster>::new();
    for (case, target) in cases {
        match clusters.last_mut() {
            Some(last) if last.target == target && case.sub(&last.high).is_one() => last.high = case,
            _ => clusters.push(Cluster { low: case.clone(), high: case, target }),
        }
    }
    clusters
}

fn lower(m: &Module, f: &mut Function, switch: Inst) {
    let head = f.block_of(switch);
    let clusters = clusters(m, f, switch);
    let value = f.tested_value(switch);
    let width = f.type_of(m, value).int_width().expect("an integer");
    let default = f.default_target(switch);
    let targets: Vec<Block> = f.successors(head).collect();
    let location = f.location(switch);
    let below = f.next_block(head);
    let mut tree = Tree { m, f, value, default, location, below, sources: FxHashMap::default() };
    let root = tree.build(&clusters, Int::signed_min(width), Int::signed_max(width));
    let mut sources = tree.sources;
    sources.entry(root).or_default().push(head);
    f.rewrite(switch, Operation::void(Opcode::Br), &[root.into()]);
    f.set_attachments(switch, Default::default());

    let mut seen = f.block_set();
    for target in targets.into_iter().filter(|&target| seen.insert(target)) {
        let sources = sources.remove(&target).unwrap_or_default();
        f.edit_phis(target, |f, phi| {
            let passed = f.incoming_value(phi, head);
            let others = f.incoming(phi).filter(|&(_, from)| from != head);
            let incoming = others.chain(sources.iter().map(|&source| (passed, source)));
            let operands: Vec<Value> = incoming.flat_map(|(value, from)| [value, from.into()]).collect();
            if operands.is_empty() {
                f.replace_and_erase(phi, m.poison(f.result_type(phi)));
            } else {
                f.set_operands(phi, &operands);
            }
        });
    }
}

struct Tree<'a> {
    m: &'a Module,
    f: &'a mut Function,
    value: Value,
    default: Block,
    location: Option<Md>,
    /// The new blocks go above this one.
    below: Option<Block>,
    /// The new blocks that lead to each block.
    sources: FxHashMap<Block, Vec<Block>>,
}

impl Tree<'_> {
    /// Where to go with a value that is known to lie from `least` to `most`.
    fn build(&mut self, clusters: &[Cluster], least: Int, most: Int) -> Block {
        let m = self.m;
        let value = self.value;
        match clusters {
            [] => return self.default,
            [only] if only.low == least && only.high == most => return only.target,
            _ => {}
        }
        let block = self.f.add_block(self.below);
        self.f.set_name(block.into(), if clusters.len() == 1 { b"LeafBlock" } else { b"NodeBlock" });
        let mut builder = Builder { m, f: self.f, position: Position::End(block), location: self.location };
        let (condition, targets) = if let [Cluster { low, high, target }] = clusters {
            let condition = if low == high {
                builder.compare(IntPredicate::Eq, value, m.const_int(low.clone()))
            } else if *low == least {
                builder.compare(IntPredicate::Sle, value, m.const_int(high.clone()))
            } else if *high == most {
                builder.compare(IntPredicate::Sge, value, m.const_int(low.clone()))
            } else {
                let offset = builder.binary(Opcode::Sub, value, m.const_int(low.clone()));
                builder.compare(IntPredicate::Ule, offset, m.const_int(high.sub(low)))
            };
            (condition, [*target, self.default])
        } else {
            let (lower, upper) = clusters.split_at(clusters.len() / 2);
            let pivot = upper[0].low.clone();
            let condition = builder.compare(IntPredicate::Slt, value, m.const_int(pivot.clone()));
            let below_pivot = pivot.sub(&Int::one(pivot.width()));
            (condition, [self.build(lower, least, below_pivot), self.build(upper, pivot, most)])
        };
        let branch =
            self.f.append(block, Operation::void(Opcode::CondBr), &[condition, targets[0].into(), targets[1].into()]);
        self.f.set_location(branch, self.location);
        targets.iter().for_each(|&target| self.sources.entry(target).or_default().push(block));
        block
    }
}
