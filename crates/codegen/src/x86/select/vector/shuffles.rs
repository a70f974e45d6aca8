//! `shufflevector`. Each 16 bytes of the result are a list of the bytes that they come from, and the cheapest
//! instructions that fit the list are taken.

use inbounds_ir::{Inst, Value};
use smallvec::SmallVec;

use super::casts::{UNPACK_HIGH, UNPACK_LOW};
use super::integers::by_size;
use super::{Form, Shape, form, splat_of};
use crate::machine::{Class, Var};
use crate::x86::instruction::Mnemonic::*;
use crate::x86::select::{Selector, Vars};

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Pick {
    chunk: Var,
    byte: usize,
}

impl Pick {
    pub fn new(chunk: Var, byte: usize) -> Pick {
        Pick { chunk, byte }
    }
}

/// `None` where any byte will do.
pub type Picks = [Option<Pick>; 16];
/// The same from one chunk.
type Order = [Option<usize>; 16];

fn fits(order: &[Option<usize>], wanted: impl Fn(usize) -> usize) -> bool {
    order.iter().enumerate().all(|(place, own)| own.is_none_or(|own| own == wanted(place)))
}

/// The order of lanes of `size` bytes, if those move whole.
fn in_lanes(order: &[Option<usize>], size: usize) -> Option<SmallVec<[Option<usize>; 8]>> {
    let lane = |bytes: &[Option<usize>]| match bytes.iter().flatten().next() {
        Some(first) => fits(bytes, |place| first / size * size + place).then_some(Some(first / size)),
        None => Some(None),
    };
    order.chunks(size).map(lane).collect()
}

/// The immediate that picks four lanes out of four.
fn selector(lanes: &[Option<usize>]) -> i64 {
    lanes.iter().enumerate().map(|(place, lane)| (lane.unwrap_or(place) as i64 % 4) << (2 * place)).sum()
}

/// Where an unpacking of `size` bytes takes a byte from. The second operand's bytes count from 16.
fn unpacked(size: usize, start: usize, place: usize) -> usize {
    start + place / (2 * size) * size + place % size + place / size % 2 * 16
}

impl Selector<'_> {
    pub(super) fn shuffle(&mut self, inst: Inst) {
        let m = self.m;
        let operands = self.f.operands(inst);
        let to = self.shape_of(inst.into());
        let from = self.shape_of(operands[0]).with_size(to.size);
        let is_mask = form(m, self.f.result_type(inst)) == Form::Mask;
        if let Some(scalar) = splat_of(m, self.f, inst.into()) {
            return self.broadcast(scalar, to);
        }
        let lane =
            |index| m.member(operands[2], index as u64).and_then(|lane| m.as_u64(lane)).map(|lane| lane as usize);
        let is_defined = |lane: &usize| !operands[lane / from.count].is_undef_or_poison();
        let lanes: Vec<Option<usize>> = (0..to.count).map(|index| lane(index).filter(is_defined)).collect();
        let widest = self.cpu.vector_width();
        let sources = [0, 1].map(|side| match lanes.iter().flatten().any(|lane| lane / from.count == side) {
            false => Vars::new(),
            true if is_mask => self.mask(operands[side], to.size, widest),
            true => self.vars(operands[side]),
        });
        // For each byte, its operand and its place there.
        let origin = |byte: usize| {
            lanes[byte / to.size].map(|lane| (lane / from.count, lane % from.count * to.size + byte % to.size))
        };
        let origins: Vec<Option<(usize, usize)>> = (0..to.bytes()).map(origin).collect();
        let mut known = SmallVec::<[((usize, usize), Var); 4]>::new();
        let mut results = Vars::new();
        for own in origins.chunks(widest.into()) {
            if own.len() > 16
                && let Some(result) = self.shuffle_whole(own, &sources)
            {
                results.push(result);
                continue;
            }
            let mut halves = Vars::new();
            for half in own.chunks(16) {
                let mut picks: Picks = [None; 16];
                for (pick, &(side, byte)) in
                    picks.iter_mut().zip(half).filter_map(|(pick, origin)| Some((pick, origin.as_ref()?)))
                {
                    let key = (side, if operands[side].is_zero() { 0 } else { byte / 16 });
                    let chunk = known.iter().find(|entry| entry.0 == key).map(|entry| entry.1).unwrap_or_else(|| {
                        let chunk = self.chunk_at(&sources[side], key.1);
                        known.push((key, chunk));
                        chunk
                    });
                    *pick = Some(Pick::new(chunk, byte % 16));
                }
                halves.push(self.pick_bytes(picks));
            }
            results.push(if let [low, high] = halves[..] { self.join_halves(low, high) } else { halves[0] });
        }
        self.define_parts(&results);
    }

    fn broadcast(&mut self, scalar: Value, shape: Shape) {
        let widest = self.integer_width();
        let first = self.first_lane(scalar, shape.size);
        let width = shape.widths(widest).next().expect("a chunk");
        let chunk = if self.cpu.avx2 {
            let mnemonic = by_size(shape.size, [Vpbroadcastb, Vpbroadcastw, Vpbroadcastd, Vpbroadcastq]);
            self.op(mnemonic).def(Class::Vector, width).read(first, 16).emit()
        } else {
            self.reorder(first, std::array::from_fn(|byte| Some(byte % shape.size)))
        };
        self.define_chunks(shape.widths(widest).map(|_| chunk).collect(), shape, widest);
    }

    /// A result of 32 bytes in one instruction.
    fn shuffle_whole(&mut self, origins: &[Option<(usize, usize)>], sources: &[Vars; 2]) -> Option<Var> {
        let register = |&(side, byte): &(usize, usize)| sources[side][byte / 32];
        let first = register(origins.iter().flatten().next()?);
        let second = origins.iter().flatten().map(register).find(|&other| other != first);
        let place = |origin: &(usize, usize)| match register(origin) {
            own if own == first => Some(origin.1 % 32),
            own => (Some(own) == second).then_some(32 + origin.1 % 32),
        };
        let mut order = origins
            .iter()
            .map(|origin| origin.as_ref().map_or(Some(None), |origin| place(origin).map(Some)))
            .collect::<Option<Vec<_>>>()?;
        order.resize(32, None);
        if fits(&order, |place| place) {
            return Some(first);
        }
        let dwords = in_lanes(&order, 4);
        if let Some(second) = second {
            if let Some(halves) = in_lanes(&order, 16) {
                let choice = halves[0].unwrap_or(0) | halves[1].unwrap_or(0) << 4;
                return Some(
                    self.op(Vperm2f128)
                        .def(Class::Vector, 32)
                        .read(first, 32)
                        .source(second, 32)
                        .immediate(choice as i64)
                        .emit(),
                );
            }
            let dwords = dwords.filter(|dwords| {
                dwords.iter().enumerate().all(|(place, lane)| lane.is_none_or(|lane| lane % 8 == place))
            })?;
            let choice: usize = dwords.iter().enumerate().map(|(place, lane)| (lane.unwrap_or(0) / 8) << place).sum();
            return Some(self.sse_update(Blendps, first, 32).source(second, 32).immediate(choice as i64).emit());
        } else if !self.cpu.avx2 {
            return None;
        } else if let Some(quads) = in_lanes(&order, 8) {
            return Some(self.pack_unary(Vpermq, 32, first, Some(selector(&quads))));
        } else if order.iter().enumerate().all(|(place, byte)| byte.is_none_or(|byte| byte / 16 == place / 16)) {
            let control = self.vector_bytes(&order.iter().map(|byte| byte.unwrap_or(0) as u8 % 16).collect::<Vec<_>>());
            return Some(self.pack_op(Pshufb, 32, first, control));
        }
        let control: Vec<u8> = dwords?.iter().flat_map(|lane| (lane.unwrap_or(0) as u32).to_le_bytes()).collect();
        let control = self.vector_bytes(&control);
        Some(self.op(Vpermd).def(Class::Vector, 32).read(control, 32).source(first, 32).emit())
    }

    pub(super) fn pick_bytes(&mut self, picks: Picks) -> Var {
        let mut chunks = SmallVec::<[Var; 4]>::new();
        for pick in picks.iter().flatten() {
            if !chunks.contains(&pick.chunk) {
                chunks.push(pick.chunk);
            }
        }
        let order_in = |chunks: &[Var]| {
            picks.map(|pick| {
                pick.and_then(|pick| Some(16 * chunks.iter().position(|&chunk| chunk == pick.chunk)? + pick.byte))
            })
        };
        match chunks[..] {
            [] => return self.lanes_of(0, 1, 16),
            [only] => return self.reorder(only, order_in(&[only])),
            [first, second] => {
                for pair in [[first, second], [second, first]] {
                    if let Some(result) = self.merge_at_once(pair, order_in(&pair)) {
                        return result;
                    }
                }
                if let Some(result) = self.unpack_reordered([first, second], order_in(&chunks)) {
                    return result;
                }
            }
            _ => {}
        }
        // Each half of the sources brings its bytes into place.
        let (early, _) = chunks.split_at(chunks.len().div_ceil(2));
        let is_early = picks.map(|pick| pick.map(|pick| early.contains(&pick.chunk)));
        let [first, second] = [true, false].map(|side| {
            self.pick_bytes(std::array::from_fn(|place| picks[place].filter(|_| is_early[place] == Some(side))))
        });
        let order =
            std::array::from_fn(|place| is_early[place].map(|is_early| if is_early { place } else { 16 + place }));
        self.merge_at_once([first, second], order).unwrap_or_else(|| {
            let mask = self.vector_bytes(&is_early.map(|is_early| if is_early == Some(true) { 0xff } else { 0 }));
            self.blend(16, mask, first, second)
        })
    }

    /// With one instruction, or two.
    fn merge_at_once(&mut self, [first, second]: [Var; 2], order: Order) -> Option<Var> {
        for size in [8, 4, 2, 1] {
            for (start, forms) in [(0, UNPACK_LOW), (8, UNPACK_HIGH)] {
                if fits(&order, |place| unpacked(size, start, place)) {
                    return Some(self.pack_op(by_size(size, forms), 16, first, second));
                }
            }
        }
        let is_in_place = order.iter().enumerate().all(|(place, byte)| byte.is_none_or(|byte| byte % 16 == place));
        if is_in_place
            && self.cpu.sse41
            && let Some(words) = in_lanes(&order, 2)
        {
            let choice: usize = words.iter().enumerate().map(|(place, word)| (word.unwrap_or(0) / 8) << place).sum();
            return Some(self.sse_update(Pblendw, first, 16).source(second, 16).immediate(choice as i64).emit());
        } else if fits(&order, |place| if place < 4 { 16 + place } else { place }) {
            return Some(self.sse_update(Movss, first, 16).read(second, 16).emit());
        } else if let Some(dwords) = in_lanes(&order, 4)
            && dwords.iter().enumerate().all(|(place, lane)| lane.is_none_or(|lane| lane / 4 == place / 2))
        {
            return Some(self.sse_update(Shufps, first, 16).source(second, 16).immediate(selector(&dwords)).emit());
        } else if let Some(distance) = (1..16).find(|distance| fits(&order, |place| place + distance)) {
            if self.cpu.ssse3 {
                return Some(self.sse_update(Palignr, second, 16).source(first, 16).immediate(distance as i64).emit());
            }
            let low = self.pack_op(Psrldq, 16, first, distance as i64);
            let high = self.pack_op(Pslldq, 16, second, 16 - distance as i64);
            return Some(self.pack_op(Por, 16, low, high));
        }
        self.every_other([first, second], order)
    }

    /// The even or the odd bytes or words of two chunks.
    fn every_other(&mut self, pair: [Var; 2], order: Order) -> Option<Var> {
        let cases = [(1, 0), (1, 1), (2, 0), (2, 1)];
        let (size, parity) = cases
            .into_iter()
            .find(|&(size, parity)| fits(&order, |place| (2 * (place / size) + parity) * size + place % size))?;
        let mut lower = |chunk: Var| match (size, parity) {
            (1, 0) => {
                let low_bytes = self.lanes_of(0xff, 2, 16);
                self.pack_op(Pand, 16, chunk, low_bytes)
            }
            (1, _) => self.pack_op(Psrlw, 16, chunk, 8),
            _ => {
                let raised = if parity == 0 { self.pack_op(Pslld, 16, chunk, 16) } else { chunk };
                self.pack_op(Psrad, 16, raised, 16)
            }
        };
        let first = lower(pair[0]);
        let second = if pair[0] == pair[1] { first } else { lower(pair[1]) };
        Some(self.pack_op(if size == 1 { Packuswb } else { Packssdw }, 16, first, second))
    }

    /// For two sources that take turns, or that give two lanes of 32 bits each.
    fn unpack_reordered(&mut self, pair: [Var; 2], order: Order) -> Option<Var> {
        if let Some(dwords) = in_lanes(&order, 4) {
            let of_side = |side: usize| {
                dwords.iter().flatten().copied().filter(|lane| lane / 4 == side).collect::<SmallVec<[usize; 4]>>()
            };
            let [first, second] = [of_side(0), of_side(1)];
            if first.len() <= 2 && second.len() <= 2 {
                let taken = [first.first(), first.last(), second.first(), second.last()].map(|lane| lane.copied());
                let both = self.sse_update(Shufps, pair[0], 16).source(pair[1], 16).immediate(selector(&taken)).emit();
                let place_of =
                    |byte: usize| taken.iter().position(|&lane| lane == Some(byte / 4)).map(|lane| 4 * lane + byte % 4);
                return Some(self.reorder(both, order.map(|byte| byte.and_then(place_of))));
            }
        }
        let takes_turns = |size: usize| {
            order.iter().enumerate().all(|(place, byte)| byte.is_none_or(|byte| byte / 16 == place / size % 2))
        };
        let size = [8, 4, 2, 1].into_iter().find(|&size| takes_turns(size))?;
        let mut orders = [[None; 16]; 2];
        for (place, byte) in order.into_iter().enumerate() {
            orders[place / size % 2][unpacked(size, 0, place) % 16] = byte.map(|byte| byte % 16);
        }
        let [first, second] = [0, 1].map(|side| self.reorder(pair[side], orders[side]));
        Some(self.pack_op(by_size(size, UNPACK_LOW), 16, first, second))
    }

    /// The bytes of one chunk in another order.
    fn reorder(&mut self, chunk: Var, order: Order) -> Var {
        if fits(&order, |place| place) {
            return chunk;
        } else if let Some(dwords) = in_lanes(&order, 4) {
            return self.pack_unary(Pshufd, 16, chunk, Some(selector(&dwords)));
        }
        let mut distances: SmallVec<[i64; 16]> =
            (0..).zip(order).filter_map(|(place, byte)| Some(byte? as i64 - place)).collect();
        distances.sort_unstable();
        distances.dedup();
        if let [distance] = distances[..] {
            return self.move_bytes(chunk, distance);
        }
        for size in [2, 1] {
            for (start, forms) in [(0, UNPACK_LOW), (8, UNPACK_HIGH)] {
                if fits(&order, |place| unpacked(size, start, place) % 16) {
                    return self.pack_op(by_size(size, forms), 16, chunk, chunk);
                }
            }
        }
        if self.cpu.ssse3 {
            let control = self.vector_bytes(&order.map(|byte| byte.unwrap_or(0) as u8));
            return self.pack_op(Pshufb, 16, chunk, control);
        } else if let Some(result) = self.reorder_words(chunk, order).or_else(|| self.every_other([chunk; 2], order)) {
            return result;
        }
        let swapped: Order = std::array::from_fn(|place| order[place ^ 1]);
        if in_lanes(&swapped, 2).is_some()
            && let Some(words) = self.reorder_words(chunk, swapped)
        {
            let [down, up] = [Psrlw, Psllw].map(|mnemonic| self.pack_op(mnemonic, 16, words, 8));
            return self.pack_op(Por, 16, down, up);
        }
        // Bytes of the lower half that come twice are words of an unpacking.
        let doubled: Order = std::array::from_fn(|place| order[place].map(|byte| 2 * byte + place % 2));
        if doubled.iter().flatten().all(|&byte| byte < 16) && in_lanes(&doubled, 2).is_some() {
            let words = self.pack_op(Punpcklbw, 16, chunk, chunk);
            return self.reorder(words, doubled);
        }
        let mut result = None;
        for distance in distances {
            let moved = self.move_bytes(chunk, distance);
            let mask: [u8; 16] = std::array::from_fn(|place| {
                if order[place].is_some_and(|byte| byte as i64 - place as i64 == distance) { 0xff } else { 0 }
            });
            let mask = self.vector_bytes(&mask);
            let own = self.pack_op(Pand, 16, moved, mask);
            result = Some(result.map_or(own, |earlier| self.pack_op(Por, 16, earlier, own)));
        }
        result.expect("a byte")
    }

    /// Towards the low end, for a positive distance.
    fn move_bytes(&mut self, chunk: Var, distance: i64) -> Var {
        if distance == 0 {
            chunk
        } else {
            self.pack_op(if distance > 0 { Psrldq } else { Pslldq }, 16, chunk, distance.abs())
        }
    }

    /// If each half of the result takes its words from two lanes of 32 bits.
    fn reorder_words(&mut self, chunk: Var, order: Order) -> Option<Var> {
        let words = in_lanes(&order, 2)?;
        let mut dwords = [None; 4];
        let mut within = [None; 8];
        for (place, word) in words.iter().enumerate() {
            let Some(word) = *word else { continue };
            let own = &mut dwords[place / 4 * 2..][..2];
            // A lane that is in its half already stays where it is.
            let candidates = [word / 2 % 2, 1 - word / 2 % 2];
            let slot = own
                .iter()
                .position(|&lane| lane == Some(word / 2))
                .or(candidates.into_iter().find(|&slot| own[slot].is_none()))?;
            own[slot] = Some(word / 2);
            within[place] = Some(2 * slot + word % 2);
        }
        let mut result = chunk;
        for (mnemonic, lanes) in [(Pshufd, &dwords[..]), (Pshuflw, &within[..4]), (Pshufhw, &within[4..])] {
            if !fits(lanes, |place| place) {
                result = self.pack_unary(mnemonic, 16, result, Some(selector(lanes)));
            }
        }
        Some(result)
    }
}
