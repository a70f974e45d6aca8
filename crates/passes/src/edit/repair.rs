//! Restoring SSA form for a value that has got a second definition, without a dominator tree.

use inbounds_ir::{Block, Function, Inst, Module, Use, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// `original` now has a counterpart at the end of another block. Gives each use outside the original's block the one
/// that reaches it. Returns how many blocks that looked at.
pub fn join_definitions(m: &Module, f: &mut Function, original: Inst, (other, counterpart): (Block, Value)) -> usize {
    let home = f.block_of(original);
    let ty = f.result_type(original);
    let uses: SmallVec<[Use; 4]> = f.uses(original).filter(|&entry| f.use_block(entry) != home).collect();
    if uses.is_empty() {
        return 0;
    }
    let mut at_end: FxHashMap<Block, Value> = [(home, original.into()), (other, counterpart)].into_iter().collect();
    let mut phis = Vec::<Inst>::new();
    let mut chain = Vec::new();
    let mut value_at_end = |f: &mut Function, phis: &mut Vec<Inst>, mut block: Block| {
        let value = loop {
            if let Some(&value) = at_end.get(&block) {
                break value;
            }
            // This stands if the chain closes on itself, which only unreachable blocks do.
            at_end.insert(block, m.poison(ty));
            chain.push(block);
            match f.single_predecessor(block) {
                Some(above) => block = above,
                None if !f.is_used(block) => break m.poison(ty),
                None => {
                    phis.push(f.insert_phi(block, ty, &[]));
                    break phis[phis.len() - 1].into();
                }
            }
        };
        at_end.extend(chain.drain(..).map(|block| (block, value)));
        value
    };
    for entry in uses {
        let block = f.use_block(entry);
        let value = value_at_end(f, &mut phis, block);
        f.set_use(entry, value);
    }
    let mut filled = 0;
    let mut steps = 0;
    while let Some(&phi) = phis.get(filled) {
        filled += 1;
        for above in f.predecessors(f.block_of(phi)).collect::<SmallVec<[Block; 4]>>() {
            let value = value_at_end(f, &mut phis, above);
            f.add_incoming(phi, value, above);
            steps += 1;
        }
    }
    let first_new = phis.first().map_or(usize::MAX, |phi| phi.index());
    phis.iter().for_each(|&phi| f.derive_name(phi.into(), original.into(), ""));
    while let Some(phi) = phis.pop() {
        let mut values = f.incoming(phi).map(|entry| entry.0).filter(|&value| value != phi);
        if let Some(only) = values.next().filter(|&first| f.is_live(phi) && values.all(|value| value == first)) {
            drop(values);
            phis.extend(f.users(phi).filter(|user| user.index() >= first_new && *user != phi));
            f.replace_and_erase(phi, only);
        }
    }
    steps + at_end.len()
}
