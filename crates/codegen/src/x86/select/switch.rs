//! `switch`: dense runs of cases become jump tables, short ones with few targets become tests of bits, and a tree of
//! comparisons that is balanced by probability leads to those and to the rest.

use inbounds_ir::{AttrKind, Block, Inst, Opcode};
use smallvec::SmallVec;

use super::build::Source;
use super::constants::Scope;
use super::control::Destination;
use super::extend::{Sign, bits_of};
use super::{Selected, Selector};
use crate::Refusal;
use crate::listing::{Modifier, Target};
use crate::machine::{Address, BlockId, Class, Op, Recipe, Var};
use crate::x86::instruction::{Condition, Mnemonic};

const FEWEST_TABLE_RANGES: usize = 4;
/// A table has at most this many entries for each value with a case, or where code must be small.
const SPARSENESS: u128 = 10;
const TIGHT_SPARSENESS: u128 = 3;
/// How far ahead the end of a table is looked for, past the last place where it was dense.
const LOOKAHEAD: usize = 64;
const TABLE_LIMIT: u128 = 1 << 16;
/// This many clusters are tested one after another.
const ROW_LIMIT: usize = 3;

/// Values in a row with one target.
#[derive(Clone, Copy)]
struct Range {
    low: i64,
    high: i64,
    target: Block,
    probability: f32,
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Compare,
    Bits,
    Table,
}

#[derive(Clone, Copy)]
struct Cluster<'a> {
    ranges: &'a [Range],
    method: Method,
    probability: f32,
}

impl Cluster<'_> {
    fn low(&self) -> i64 {
        self.ranges[0].low
    }

    fn high(&self) -> i64 {
        self.ranges[self.ranges.len() - 1].high
    }
}

fn extent(ranges: &[Range]) -> u128 {
    u128::from(ranges[ranges.len() - 1].high.abs_diff(ranges[0].low)) + 1
}

/// The value that is tested, as a signed number of `width` bytes.
#[derive(Clone, Copy)]
struct Subject {
    var: Var,
    width: u8,
    default: Block,
    /// False if the default cannot be reached.
    has_default: bool,
}

/// Some clusters, the block that picks among them, and what is known there.
struct Task<'a> {
    block: BlockId,
    clusters: &'a [Cluster<'a>],
    bounds: (i64, i64),
    default_probability: f32,
}

fn targets_of(ranges: &[Range]) -> SmallVec<[Block; 4]> {
    let mut targets = SmallVec::new();
    for range in ranges {
        if !targets.contains(&range.target) {
            targets.push(range.target);
        }
    }
    targets
}

/// The longest start of `ranges` that one method takes.
fn first_cluster(ranges: &[Range], sparseness: Option<u128>) -> Cluster<'_> {
    let mut values = 0;
    let mut dense = 0;
    for (index, range) in ranges.iter().enumerate() {
        values += extent(std::slice::from_ref(range));
        let size = extent(&ranges[..=index]);
        if size > TABLE_LIMIT || index > dense + LOOKAHEAD {
            break;
        } else if sparseness.is_some_and(|sparseness| size <= sparseness * values) {
            dense = index + 1;
        }
    }
    let near = (1..=ranges.len().min(64))
        .take_while(|&count| extent(&ranges[..count]) <= 64 && targets_of(&ranges[..count]).len() <= 3)
        .count();
    let comparisons: usize = ranges[..near].iter().map(|range| if range.low == range.high { 1 } else { 2 }).sum();
    let (count, method) = match targets_of(&ranges[..near]).len() {
        targets if near >= dense && near > 1 && comparisons >= [0, 3, 5, 6][targets] => (near, Method::Bits),
        _ if dense >= FEWEST_TABLE_RANGES => (dense, Method::Table),
        _ => (1, Method::Compare),
    };
    Cluster {
        ranges: &ranges[..count],
        method,
        probability: ranges[..count].iter().map(|range| range.probability).sum(),
    }
}

impl Selector<'_> {
    fn case_ranges(&self, inst: Inst) -> Vec<Range> {
        let is_extended = !matches!(bits_of(self.ty(self.f.tested_value(inst))), 32 | 64);
        let mut ranges = Vec::new();
        for (index, (case, target)) in self.f.cases(inst).enumerate() {
            let number =
                if is_extended { self.m.as_u64(case).map(|number| number as i64) } else { self.m.as_i64(case) };
            let number = number.expect("a constant of up to 64 bits");
            ranges.push(Range { low: number, high: number, target, probability: self.probability(index + 1) });
        }
        ranges.sort_unstable_by_key(|range| range.low);
        ranges.dedup_by(|next, range| {
            let joins = next.target == range.target && range.high + 1 == next.low;
            if joins {
                range.high = next.high;
                range.probability += next.probability;
            }
            joins
        });
        ranges
    }

    pub(super) fn switch(&mut self, inst: Inst) -> Selected {
        let f = self.f;
        let value = f.tested_value(inst);
        let bits = bits_of(self.ty(value));
        if bits > 64 {
            return Err(Refusal::new("a switch of more than 64 bits"));
        }
        let default = f.default_target(inst);
        let ranges = self.case_ranges(inst);
        let is_small = self.attrs.has(AttrKind::OptSize) || self.attrs.has(AttrKind::MinSize);
        let allows_tables = self.m.string_attr(self.attrs, "no-jump-tables") != Some(b"true");
        let sparseness = allows_tables.then_some(if is_small { TIGHT_SPARSENESS } else { SPARSENESS });
        let mut clusters = Vec::new();
        let mut rest = &ranges[..];
        while !rest.is_empty() {
            clusters.push(first_cluster(rest, sparseness));
            rest = &rest[clusters[clusters.len() - 1].ranges.len()..];
        }
        let width = if bits <= 32 { 4 } else { 8 };
        let is_dead_end = f.opcode(f.first_non_phi(default)) == Opcode::Unreachable && !f.has_phis(default);
        let subject = Subject {
            var: self.extended(value, Sign::Unsigned, width),
            width,
            default,
            has_default: !is_dead_end || clusters.is_empty(),
        };
        let bounds = match bits {
            32 => (i32::MIN.into(), i32::MAX.into()),
            64 => (i64::MIN, i64::MAX),
            _ => (0, i64::MAX >> (63 - bits)),
        };
        let mut tasks =
            vec![Task { block: self.current, clusters: &clusters, bounds, default_probability: self.probability(0) }];
        while let Some(task) = tasks.pop() {
            self.current = task.block;
            if task.clusters.len() <= ROW_LIMIT {
                self.test_in_row(subject, &task);
            } else {
                tasks.extend(self.split(subject, &task));
            }
        }
        Ok(())
    }

    fn compare_with(&mut self, var: Var, width: u8, number: i64) {
        if number == 0 {
            self.op(Mnemonic::Test).read(var, width).read(var, width).emit();
        } else {
            let second = self.number(width, number);
            self.op(Mnemonic::Cmp).source(var, width).source(second, width).emit();
        }
    }

    fn number(&mut self, width: u8, number: i64) -> Source {
        if width == 4 || i32::try_from(number).is_ok() {
            Source::Immediate((number as i32).into())
        } else {
            self.integer(number).into()
        }
    }

    fn split<'c>(&mut self, subject: Subject, task: &Task<'c>) -> [Task<'c>; 2] {
        let total: f32 = task.clusters.iter().map(|cluster| cluster.probability).sum();
        let mut sum = 0.0;
        let middle = task.clusters.iter().position(|cluster| {
            sum += cluster.probability;
            2.0 * sum - cluster.probability >= total
        });
        // However skewed the weights are, the tree stays shallow.
        let least = task.clusters.len().div_ceil(8);
        let (below, above) = task.clusters.split_at(middle.unwrap_or(0).clamp(least, task.clusters.len() - least));
        let pivot = above[0].low();
        let default_probability = task.default_probability / 2.0;
        let share = (below.iter().map(|cluster| cluster.probability).sum::<f32>() + default_probability)
            / (total + task.default_probability);
        let blocks = [self.add_block(share), self.add_block(1.0 - share)];
        self.compare_with(subject.var, subject.width, pivot);
        self.branch(Condition::Less.into(), blocks.map(Destination::Added), share);
        [
            Task { block: blocks[1], clusters: above, bounds: (pivot, task.bounds.1), default_probability },
            Task { block: blocks[0], clusters: below, bounds: (task.bounds.0, pivot - 1), default_probability },
        ]
    }

    /// Tests the clusters one by one, the likeliest first.
    fn test_in_row(&mut self, subject: Subject, task: &Task) {
        let mut clusters: SmallVec<[Cluster; ROW_LIMIT]> = task.clusters.into();
        clusters.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        let mut left = task.default_probability + clusters.iter().map(|cluster| cluster.probability).sum::<f32>();
        if clusters.is_empty() {
            return self.jump(Destination::Successor(subject.default));
        }
        for (index, cluster) in clusters.iter().enumerate() {
            let is_last = index + 1 == clusters.len();
            let share = (cluster.probability / left).clamp(0.0, 1.0);
            left = (left - cluster.probability).max(f32::MIN_POSITIVE);
            let is_certain = is_last && (!subject.has_default || task.bounds == (cluster.low(), cluster.high()));
            let otherwise = if is_last {
                Destination::Successor(subject.default)
            } else {
                Destination::Added(self.add_block(1.0 - share))
            };
            self.test_cluster(subject, cluster, (!is_certain).then_some((otherwise, share)), task.bounds.0);
            if let Destination::Added(block) = otherwise {
                self.current = block;
            }
        }
    }

    /// `miss` is where values outside the cluster go, with the probability of those inside. No value is below `least`.
    fn test_cluster(&mut self, subject: Subject, cluster: &Cluster, miss: Option<(Destination, f32)>, least: i64) {
        let Subject { var, width, .. } = subject;
        let own = Destination::Successor(cluster.ranges[0].target);
        // A small start is cheaper to keep than to subtract.
        let starts_at_zero = match cluster.method {
            Method::Compare => cluster.low() == 0,
            Method::Bits => cluster.low() >= 0 && cluster.high() < 64,
            Method::Table => (0..4).contains(&cluster.low()),
        } && (cluster.method == Method::Compare
            || miss.is_none_or(|(to, _)| to == Destination::Successor(subject.default))
            || least >= cluster.low());
        let start = if starts_at_zero || cluster.low() == 0 { 0 } else { cluster.low() };
        match (cluster.method, miss) {
            (Method::Compare, None) => return self.jump(own),
            (Method::Compare, Some((otherwise, share))) if cluster.low() == cluster.high() => {
                self.compare_with(var, width, cluster.low());
                return self.branch(Condition::Equal.into(), [own, otherwise], share);
            }
            _ => {}
        }
        let offset = match start {
            0 if width == 4 && cluster.method == Method::Table => {
                self.extended(self.f.tested_value(self.root), Sign::Unsigned, 8)
            }
            0 => var,
            _ => {
                let amount = self.number(width, start.wrapping_neg());
                self.alu(Mnemonic::Add, width, var, amount)
            }
        };
        if let Some((otherwise, share)) = miss {
            let inside =
                if cluster.method == Method::Compare { own } else { Destination::Added(self.add_block(share)) };
            self.compare_with(offset, width, cluster.high().wrapping_sub(start));
            self.branch(Condition::BelowOrEqual.into(), [inside, otherwise], share);
            let Destination::Added(block) = inside else { return };
            self.current = block;
        }
        if cluster.method == Method::Table {
            self.jump_through_table(subject, cluster, offset, start)
        } else {
            self.test_bits(subject, cluster, offset, start)
        }
    }

    fn test_bits(&mut self, subject: Subject, cluster: &Cluster, offset: Var, start: i64) {
        let targets = targets_of(cluster.ranges);
        for (index, &target) in targets.iter().enumerate() {
            let own = cluster.ranges.iter().filter(|range| range.target == target);
            let mask = own
                .flat_map(|range| range.low..=range.high)
                .fold(0_u64, |mask, value| mask | 1 << value.wrapping_sub(start));
            let is_last = index + 1 == targets.len();
            if is_last && !subject.has_default {
                return self.jump(Destination::Successor(target));
            }
            let otherwise =
                if is_last { Destination::Successor(subject.default) } else { Destination::Added(self.add_block(0.5)) };
            let mask = self.integer(mask as i64);
            let width = if cluster.high().wrapping_sub(start) < 32 { 4 } else { 8 };
            self.op(Mnemonic::Bt).read(mask, width).read(offset, width).emit();
            self.branch(Condition::Below.into(), [Destination::Successor(target), otherwise], 0.5);
            if let Destination::Added(block) = otherwise {
                self.current = block;
            }
        }
    }

    fn jump_through_table(&mut self, subject: Subject, cluster: &Cluster, offset: Var, start: i64) {
        let mut edges = Vec::<(Destination, f32)>::new();
        let mut indices = rustc_hash::FxHashMap::default();
        let mut edge_to = |target: Block, probability: f32| {
            let index = *indices.entry(target).or_insert_with(|| {
                edges.push((Destination::Successor(target), 0.0));
                edges.len() - 1
            });
            edges[index].1 += (probability / cluster.probability).max(f32::MIN_POSITIVE);
            index as u32
        };
        let mut entries = Vec::new();
        for range in cluster.ranges {
            let first = range.low.wrapping_sub(start) as usize;
            if entries.len() < first {
                entries.resize(first, edge_to(if subject.has_default { subject.default } else { range.target }, 0.0));
            }
            entries.resize(range.high.wrapping_sub(start) as usize + 1, edge_to(range.target, range.probability));
        }
        let table = Address::symbol(Target::Table(self.out.tables.len() as u32), Modifier::None);
        self.out.tables.push((self.current, entries));
        let base = self.recipe(Recipe::Address(table), Class::General, 8, Scope::Loop);
        let distance = self
            .op(Mnemonic::Movsxd)
            .def(Class::General, 8)
            .memory(Address { index: offset, scale: 4, ..Address::of(base) }, 4)
            .emit();
        let address = self.alu(Mnemonic::Add, 8, distance, base);
        self.build(Op::TableJump).read(address, 8).emit();
        self.end_block(&edges);
    }
}
