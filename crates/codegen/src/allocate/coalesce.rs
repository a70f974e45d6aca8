//! Makes one variable of the two ends of a copy, if they are never live at once. The copy then needs no code, wherever
//! the variable is kept. Hot copies come first.

use std::collections::VecDeque;

use inbounds_ir::HandleMap;

use super::liveness::{Liveness, retain_copies};
use crate::machine::{Function, Role, Var, span};

/// An instruction reads at twice its index, and writes just after that. The end is excluded. Along a chain of copies,
/// ranges join at either end.
type Life = VecDeque<(u32, u32)>;

const UNRELATED: u32 = u32::MAX;

pub fn run(f: &mut Function, live: &mut Liveness) {
    let mut copies = Vec::new();
    let mut numbers = HandleMap::filled(f.var_count(), UNRELATED);
    let mut related = Vec::new();
    for block in f.order.iter().map(|&block| &f.blocks[block]) {
        for edge in &block.edges {
            for copy in f.copies_of(edge).iter().filter(|copy| !f.has_recipe(copy.from)) {
                for var in [copy.to, copy.from] {
                    if numbers[var] == UNRELATED {
                        numbers[var] = related.len() as u32;
                        related.push(var);
                    }
                }
                copies.push((block.frequency * edge.probability, numbers[copy.to], numbers[copy.from]));
            }
        }
    }
    copies.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut lives = find_lives(f, live, &numbers, related.len());
    let mut leaders: Vec<u32> = (0..related.len() as u32).collect();
    for (_, to, from) in copies {
        let mut pair = [to, from].map(|number| leader(&mut leaders, number));
        pair.sort_by_key(|&number| lives[number].len());
        let [small, large] = pair;
        if small != large && !overlap(&lives[small], &lives[large]) {
            for range in std::mem::take(&mut lives[small]) {
                let place = lives[large].partition_point(|other| other.0 < range.0);
                lives[large].insert(place, range);
            }
            leaders[small] = large as u32;
            f.vars[related[large]].width = f.vars[related[large]].width.max(f.vars[related[small]].width);
        }
    }
    let joined: Vec<Var> = (0..related.len() as u32).map(|number| related[leader(&mut leaders, number)]).collect();
    let rename = |var: &mut Var| *var = joined.get(numbers[*var] as usize).copied().unwrap_or(*var);
    f.operands.iter_mut().for_each(|operand| rename(&mut operand.var));
    f.copies.iter_mut().flat_map(|copy| [&mut copy.to, &mut copy.from]).for_each(rename);
    live.live_in.items.iter_mut().for_each(|(var, _)| rename(var));
    for &block in &f.order {
        let range = live.live_in.range(block);
        live.live_in.items[range].sort_unstable();
    }
    retain_copies(f, |copy| copy.to != copy.from);
}

fn leader(leaders: &mut [u32], number: u32) -> usize {
    let mut number = number as usize;
    while leaders[number] as usize != number {
        leaders[number] = leaders[leaders[number] as usize];
        number = leaders[number] as usize;
    }
    number
}

fn overlap(small: &Life, large: &Life) -> bool {
    small.iter().any(|&(start, end)| {
        large.get(large.partition_point(|other| other.1 <= start)).is_some_and(|other| other.0 < end)
    })
}

fn find_lives(f: &Function, live: &mut Liveness, numbers: &HandleMap<Var, u32>, count: usize) -> Vec<Life> {
    let mut lives = vec![Life::new(); count];
    // Where each life ends in the block at hand, or 0.
    let mut ends = vec![0; count];
    let number_of = |var: Var| (numbers[var] != UNRELATED).then(|| numbers[var] as usize);
    let mut blocks = f.order.clone();
    blocks.sort_unstable_by_key(|&block| f.blocks[block].insts.start);
    for block in blocks {
        let insts = &f.blocks[block].insts;
        live.for_each_out(f, block, |var, _, _| {
            number_of(var).into_iter().for_each(|number| ends[number] = 2 * insts.end)
        });
        for (position, inst) in insts.clone().zip(&f.insts[span(insts)]).rev() {
            for operand in f.operands_of(inst) {
                let Some(number) = number_of(operand.var) else { continue };
                if operand.is_use() {
                    ends[number] = ends[number].max(2 * position + 1);
                } else {
                    let start = 2 * position + u32::from(operand.role != Role::EarlyDef);
                    lives[number].push_back((start, std::mem::take(&mut ends[number]).max(2 * position + 2)));
                }
            }
        }
        for number in live.incoming(block).iter().filter_map(|&(var, _)| number_of(var)) {
            // One that only a dropped copy used still takes its place at the start.
            let end = std::mem::take(&mut ends[number]).max(2 * insts.start + 1);
            match lives[number].back_mut() {
                Some(last) if last.1 == 2 * insts.start => last.1 = end,
                _ => lives[number].push_back((2 * insts.start, end)),
            }
        }
    }
    lives
}
