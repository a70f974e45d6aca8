//! On random graphs, a block dominates another exactly if removing it cuts that one off.

use inbounds_ir::{Block, DomTree, Function, GlobalId, Opcode, Operation, Value};

fn reached_without(f: &Function, removed: Option<Block>) -> Vec<Block> {
    let mut reached = Vec::new();
    let mut pending = vec![f.entry()];
    while let Some(block) = pending.pop() {
        if Some(block) != removed && !reached.contains(&block) {
            reached.push(block);
            pending.extend(f.successors(block));
        }
    }
    reached
}

#[test]
fn dominance_matches_its_definition() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let mut f = Function::new(GlobalId::from_index(0), &[]);
        let blocks: Vec<Block> = (0..rng.usize(2..16)).map(|_| f.add_block(None)).collect();
        for &block in &blocks {
            let targets = (0..rng.usize(..4)).map(|_| blocks[rng.usize(1..blocks.len())].into());
            f.append(
                block,
                Operation::void(Opcode::IndirectBr),
                &[Value::FALSE].into_iter().chain(targets).collect::<Vec<_>>(),
            );
        }
        let dom = DomTree::new(&f);
        let reachable = reached_without(&f, None);
        assert_eq!(dom.preorder().len(), reachable.len());
        for &a in &reachable {
            let left = reached_without(&f, Some(a));
            for &b in &reachable {
                assert_eq!(dom.dominates(a, b), !left.contains(&b));
            }
        }
    }
}
