//! How often each block runs, by branch weights and otherwise by what branches usually do.

use inbounds_analysis::loops::{Loop, Loops};
use inbounds_ir::{
    AttrKind, Block, DomTree, FloatPredicate, Function, HandleMap, HandleSet, IntPredicate, Module, Opcode, Value,
};
use inbounds_passes::edit::branches::weights;

/// The weight of an ordinary edge, and of those that leave a loop, reach a cold call, or never return.
const PLAIN: f32 = 1.0;
const LEAVES_LOOP: f32 = 1.0 / 31.0;
const COLD: f32 = 1.0 / 64.0;
const DOOMED: f32 = 1.0 / 4096.0;
/// Of an edge that needs two things to be equal, or a number to be negative.
const SPECIAL_CASE: f32 = 0.6;
/// The most iterations that a loop is taken to have.
const TRIP_LIMIT: f32 = 256.0;
/// A loop with more levels inside is taken to run once.
pub const HEIGHT_LIMIT: u32 = 8;

pub struct Frequencies {
    /// The entry has 1.
    pub of_blocks: HandleMap<Block, f32>,
    pub heights: HandleMap<Loop, u32>,
    first_edges: HandleMap<Block, u32>,
    probabilities: Vec<f32>,
}

impl Frequencies {
    pub fn new(m: &Module, f: &Function, dom: &DomTree, loops: &Loops) -> Frequencies {
        let mut heights = HandleMap::filled(loops.count(), 1);
        for of in loops.all().rev() {
            if let Some(parent) = loops.parent(of) {
                heights[parent] = heights[parent].max(heights[of] + 1);
            }
        }
        let mut found = Frequencies {
            of_blocks: f.block_map(0.0),
            heights,
            first_edges: f.block_map(0),
            probabilities: Vec::new(),
        };
        let rarity = Rarity::new(m, f, dom);
        for &block in dom.reverse_postorder() {
            found.first_edges[block] = found.probabilities.len() as u32;
            add_probabilities(m, f, loops, &rarity, block, &mut found.probabilities);
        }
        // A loop's header runs as often as it is entered, times a factor that follows from the loop alone.
        let mut trips = f.block_map(1.0);
        for of in loops.all().rev() {
            if found.heights[of] <= HEIGHT_LIMIT {
                let mut blocks = loops.blocks(of).to_vec();
                blocks.sort_unstable_by_key(|&block| dom.rpo_index(block));
                let returning = found.spread(f, dom, &blocks, &trips, |block| loops.contains(of, block));
                trips[blocks[0]] = 1.0 / (1.0 - returning).max(1.0 / TRIP_LIMIT);
            }
        }
        found.spread(f, dom, dom.reverse_postorder(), &trips, |_| true);
        found
    }

    /// One for each successor.
    pub fn probabilities(&self, block: Block) -> &[f32] {
        &self.probabilities[self.first_edges[block] as usize..]
    }

    /// Lets the first of `blocks` run once. Returns how often the edges back to it are taken.
    fn spread(
        &mut self,
        f: &Function,
        dom: &DomTree,
        blocks: &[Block],
        trips: &HandleMap<Block, f32>,
        is_inside: impl Fn(Block) -> bool,
    ) -> f32 {
        blocks.iter().for_each(|&block| self.of_blocks[block] = 0.0);
        self.of_blocks[blocks[0]] = 1.0;
        let mut returning = 0.0;
        for &block in blocks {
            let frequency = (self.of_blocks[block] * trips[block]).clamp(1e-12, 1e12);
            self.of_blocks[block] = frequency;
            for (index, to) in f.successors(block).enumerate() {
                let share = frequency * self.probabilities(block)[index];
                if to == blocks[0] {
                    returning += share;
                } else if dom.rpo_index(to) > dom.rpo_index(block) && is_inside(to) {
                    self.of_blocks[to] += share;
                }
            }
        }
        returning
    }
}

/// The blocks from which every path is an unusual one.
struct Rarity {
    doomed: HandleSet<Block>,
    cold: HandleSet<Block>,
}

impl Rarity {
    fn new(m: &Module, f: &Function, dom: &DomTree) -> Rarity {
        let mut rarity = Rarity { doomed: f.block_set(), cold: f.block_set() };
        for &block in dom.reverse_postorder().iter().rev() {
            let end = f.opcode(f.terminator(block));
            let all_in = |set: &HandleSet<Block>| end != Opcode::Ret && f.successors(block).all(|to| set.contains(to));
            let is_cold = |inst| {
                f.opcode(inst).is_call_like()
                    && f.as_call(m, inst).is_some_and(|call| call.intrinsic.is_none() && call.has(AttrKind::Cold))
            };
            if f.is_eh_pad(block) || all_in(&rarity.doomed) {
                rarity.doomed.insert(block);
                rarity.cold.insert(block);
            } else if all_in(&rarity.cold) || f.insts(block).any(is_cold) {
                rarity.cold.insert(block);
            }
        }
        rarity
    }
}

fn add_probabilities(m: &Module, f: &Function, loops: &Loops, rarity: &Rarity, block: Block, out: &mut Vec<f32>) {
    let first = out.len();
    let count = f.successors(block).count();
    let given =
        if count > 1 { weights(m, f, f.terminator(block)).filter(|weights| weights.len() == count) } else { None };
    let weigh = |to: Block| match () {
        _ if rarity.doomed.contains(to) => DOOMED,
        _ if rarity.cold.contains(to) => COLD,
        _ if loops.of(block).is_some_and(|of| !loops.contains(of, to)) => LEAVES_LOOP,
        _ => PLAIN,
    };
    match given {
        Some(given) => out.extend(given.iter().map(|&weight| weight.max(1) as f32)),
        None => out.extend(f.successors(block).map(weigh)),
    }
    if let [if_true, if_false] = &mut out[first..]
        && (*if_true, *if_false) == (PLAIN, PLAIN)
        && let Some(is_special) = f.branch(block).and_then(|branch| holds_seldom(m, f, branch.condition))
    {
        *(if is_special { if_true } else { if_false }) = SPECIAL_CASE;
    }
    let total: f32 = out[first..].iter().sum();
    out[first..].iter_mut().for_each(|weight| *weight /= total);
}

/// Whether a comparison holds less often than not, or more often. `None` if its form says nothing.
fn holds_seldom(m: &Module, f: &Function, condition: Value) -> Option<bool> {
    if let Some(test) = f.defined_by(condition, Opcode::FCmp) {
        return match f.operation(test).float_predicate() {
            FloatPredicate::Oeq | FloatPredicate::Ueq | FloatPredicate::Uno => Some(true),
            FloatPredicate::One | FloatPredicate::Une | FloatPredicate::Ord => Some(false),
            _ => None,
        };
    }
    let (predicate, left, right) = f.as_icmp(condition)?;
    let is_flag =
        f.matching(left, Opcode::And).is_some_and(|[_, mask]| m.as_u64(mask).is_some_and(u64::is_power_of_two));
    match (predicate, m.as_i64(right)) {
        _ if is_flag => None,
        (IntPredicate::Eq | IntPredicate::Ne, bound)
            if matches!(bound, Some(0 | -1)) || f.type_of(m, left).is_ptr() =>
        {
            Some(predicate == IntPredicate::Eq)
        }
        (IntPredicate::Slt, Some(0 | 1)) => Some(true),
        (IntPredicate::Sgt, Some(0 | -1)) => Some(false),
        _ => None,
    }
}
