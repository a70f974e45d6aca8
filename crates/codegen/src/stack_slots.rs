//! Gives each fixed `alloca` a slot of the frame. Those whose lifetimes do not overlap share one.

use inbounds_analysis::pointer::{alloca_size, is_static_alloca};
use inbounds_ir::{DomTree, Function, HandleMap, Inst, Intrinsic, Module, Opcode};

use crate::machine::{self, SlotId, SlotKind};

/// How many slots an `alloca` is tried in.
const TRIAL_LIMIT: usize = 48;
/// Lifetimes are ignored where following them would take more bits.
const BIT_LIMIT: usize = 1 << 26;

/// Ranges of the positions that markers and the starts of blocks have, in order.
type Lifetime = Vec<(u32, u32)>;

#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    None,
    ByLifetime,
}

pub fn assign(
    m: &Module,
    f: &Function,
    dom: &DomTree,
    sharing: Sharing,
    out: &mut machine::Function,
) -> HandleMap<Inst, Option<SlotId>> {
    let mut slots = HandleMap::default();
    let mut marked = Vec::new();
    let size_of = |alloca| alloca_size(m, f, alloca).unwrap_or(0).max(1);
    let kind_of = |alloca: Inst| {
        let is_array = f.operation(alloca).element_type().is_aggregate() || m.as_u64(f.operand(alloca, 0)) != Some(1);
        if is_array { SlotKind::Array } else { SlotKind::Scalar }
    };
    for alloca in f.insts(f.entry()).filter(|&inst| f.opcode(inst) == Opcode::Alloca && is_static_alloca(m, f, inst)) {
        slots.grow(alloca.index() + 1, None);
        if sharing == Sharing::ByLifetime
            && f.users(alloca).any(|user| f.intrinsic(m, user) == Some(Intrinsic::LifetimeStart))
        {
            marked.push(alloca);
        } else if f.is_used(alloca) || sharing == Sharing::None {
            slots[alloca] = Some(out.add_slot(size_of(alloca), f.operation(alloca).align(), kind_of(alloca)));
        }
    }
    marked.sort_by_key(|&alloca| std::cmp::Reverse(size_of(alloca)));
    let is_followed = marked.len() > 1 && marked.len() * f.block_capacity() <= BIT_LIMIT;
    let lifetimes =
        if is_followed { find_lifetimes(m, f, dom, &marked) } else { vec![vec![(0, u32::MAX)]; marked.len()] };
    let mut shared = Vec::<(SlotId, Lifetime)>::new();
    for (alloca, lifetime) in marked.into_iter().zip(lifetimes) {
        let align = f.operation(alloca).align();
        let is_apart = |taken: &Lifetime| {
            lifetime.iter().all(|&(start, end)| {
                taken.get(taken.partition_point(|other| other.1 <= start)).is_none_or(|other| other.0 >= end)
            })
        };
        // The smaller slots come last. They lie nearer to the stack pointer, and so have shorter offsets.
        let slot = match shared.iter_mut().rev().take(TRIAL_LIMIT).find(|(_, taken)| is_apart(taken)) {
            Some((slot, taken)) => {
                taken.extend(lifetime);
                taken.sort();
                out.slots[*slot].align = out.slots[*slot].align.max(align);
                out.slots[*slot].kind = out.slots[*slot].kind.max(kind_of(alloca));
                *slot
            }
            None => {
                let slot = out.add_slot(size_of(alloca), align, kind_of(alloca));
                shared.push((slot, lifetime));
                slot
            }
        };
        slots[alloca] = Some(slot);
    }
    slots
}

/// Where each `alloca` may be alive on some path.
fn find_lifetimes(m: &Module, f: &Function, dom: &DomTree, allocas: &[Inst]) -> Vec<Lifetime> {
    let order = dom.reverse_postorder();
    let mut markers = vec![Vec::new(); order.len()];
    for (number, &alloca) in allocas.iter().enumerate() {
        for user in f.users(alloca).filter(|&user| dom.is_reachable(f.block_of(user))) {
            if let Some(marker @ (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)) = f.intrinsic(m, user) {
                markers[dom.rpo_index(f.block_of(user))].push((
                    f.rank(user),
                    number,
                    marker == Intrinsic::LifetimeStart,
                ));
            }
        }
    }
    markers.iter_mut().for_each(|own| own.sort_unstable());
    let words = allocas.len().div_ceil(64);
    let mut entering = vec![0_u64; words * order.len()];
    let mut alive = vec![0; words];
    let mut pending: std::collections::BTreeSet<usize> = (0..order.len()).collect();
    while let Some(index) = pending.pop_first() {
        alive.copy_from_slice(&entering[index * words..][..words]);
        for &(_, number, starts) in &markers[index] {
            alive[number / 64] = alive[number / 64] & !(1 << (number % 64)) | u64::from(starts) << (number % 64);
        }
        for next in f.successors(order[index]).map(|to| dom.rpo_index(to)) {
            for (known, &bits) in
                entering[next * words..][..words].iter_mut().zip(&alive).filter(|(known, bits)| **bits & !**known != 0)
            {
                *known |= bits;
                pending.insert(next);
            }
        }
    }
    let mut lifetimes = vec![Lifetime::new(); allocas.len()];
    let mut position = 0;
    let mut set = |alive: &mut [u64], number: usize, starts: bool, position: u32| {
        if (alive[number / 64] >> (number % 64) & 1 == 1) == starts {
            return;
        }
        alive[number / 64] ^= 1 << (number % 64);
        match lifetimes[number].last_mut() {
            Some(last) if !starts => last.1 = position,
            _ => lifetimes[number].push((position, u32::MAX)),
        }
    };
    alive.fill(0);
    for (markers, entering) in markers.iter().zip(entering.chunks(words)) {
        position += 1;
        for (word, &bits) in entering.iter().enumerate() {
            while alive[word] != bits {
                let bit = (alive[word] ^ bits).trailing_zeros() as usize;
                set(&mut alive, 64 * word + bit, bits >> bit & 1 == 1, position);
            }
        }
        for &(_, number, starts) in markers {
            position += 1;
            set(&mut alive, number, starts, position);
        }
    }
    lifetimes
}
