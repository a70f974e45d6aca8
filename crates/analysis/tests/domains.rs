//! Ranges, known bits and intervals must contain every result, which four bits are few enough to try.

use inbounds_analysis::fold::int_binary;
use inbounds_analysis::interval::Interval;
use inbounds_analysis::known_bits::KnownBits;
use inbounds_analysis::range::Range;
use inbounds_ir::{Flags, Int, IntPredicate, Opcode};

const WIDTH: u32 = 4;
const TRIALS: usize = 3000;

fn int(bits: u128) -> Int {
    Int::from_u128(WIDTH, bits)
}

fn members(contains: impl Fn(u128) -> bool) -> Vec<u128> {
    (0..1 << WIDTH).filter(|&bits| contains(bits)).collect()
}

fn allows(known: KnownBits, bits: u128) -> bool {
    bits & known.zeros == 0 && bits & known.ones == known.ones
}

fn pairs(left: Vec<u128>, right: Vec<u128>) -> impl Iterator<Item = (u128, u128)> {
    left.into_iter().flat_map(move |a| right.clone().into_iter().map(move |b| (a, b)))
}

fn random_range(rng: &mut fastrand::Rng) -> Range {
    Range::wrapping(rng.u128(..16), rng.u128(..16), WIDTH)
}

#[test]
fn ranges_hold_every_result() {
    let rng = &mut fastrand::Rng::with_seed(1);
    for _ in 0..TRIALS {
        let left = random_range(rng);
        let right = random_range(rng);
        let flags = Flags::from_bits_truncate(rng.u16(..16));
        for (a, b) in pairs(members(|bits| left.contains(bits)), members(|bits| right.contains(bits))) {
            for &opcode in Opcode::ALL.iter().filter(|opcode| opcode.is_int_binary()) {
                if let Some(result) = int_binary(opcode, flags, &int(a), &int(b)) {
                    assert!(
                        left.binary(opcode, flags, right).contains(result.low_word().into()),
                        "{left:?} {opcode:?} {flags:?} {right:?} at {a}, {b}"
                    );
                }
            }
            for opcode in [Opcode::Add, Opcode::Sub, Opcode::Mul] {
                assert!(int_binary(opcode, left.no_wrap(opcode, right), &int(a), &int(b)).is_some());
            }
            for &predicate in IntPredicate::ALL {
                let holds = predicate.evaluate(&int(a), &int(b));
                assert_ne!(left.compare(predicate, right), Some(!holds));
                assert!(!holds || left.assuming(predicate, right).is_some_and(|narrowed| narrowed.contains(a)));
            }
            assert!(
                left.trunc(2).contains(a & 3)
                    && left.sext(6).contains(int(a).sext(6).low_word().into())
                    && allows(left.to_bits(), a)
            );
        }
    }
}

#[test]
fn known_bits_hold_in_every_result() {
    let rng = &mut fastrand::Rng::with_seed(2);
    for _ in 0..TRIALS {
        let [left, right] = [(); 2].map(|()| KnownBits::exactly(rng.u128(..16), WIDTH).only(rng.u128(..16)));
        let shifts = [Opcode::Shl, Opcode::LShr, Opcode::AShr]
            .map(|opcode| (opcode, left.shifted(opcode, Flags::empty(), right)));
        let others = [
            (Opcode::Add, left.plus(right)),
            (Opcode::Sub, left.minus(right)),
            (Opcode::Mul, left.times(right)),
            (Opcode::Xor, left.xor(right)),
        ];
        for (a, b) in pairs(members(|bits| allows(left, bits)), members(|bits| allows(right, bits))) {
            for &(opcode, known) in shifts.iter().chain(&others) {
                let result = int_binary(opcode, Flags::empty(), &int(a), &int(b));
                assert!(
                    result.is_none_or(|result| allows(known, result.low_word().into())),
                    "{left:?} {opcode:?} {right:?} at {a}, {b}"
                );
            }
        }
    }
}

#[test]
fn intervals_are_exact() {
    let comparisons =
        || IntPredicate::ALL.iter().flat_map(|&predicate| (0..16).map(move |bound| (predicate, int(bound))));
    let sets: Vec<_> = comparisons()
        .map(|(predicate, bound)| {
            (Interval::of_comparison(predicate, &bound), members(|bits| predicate.evaluate(&int(bits), &bound)))
        })
        .collect();
    for (interval, set) in &sets {
        assert_eq!(members(|bits| interval.is_some_and(|interval| interval.contains(bits))), *set);
        for (a, b, other_set) in sets.iter().filter_map(|other| Some(((*interval)?, other.0?, &other.1))) {
            assert_eq!(a.includes(b), other_set.iter().all(|bits| set.contains(bits)));
            assert_eq!(a.overlaps(b), other_set.iter().any(|bits| set.contains(bits)));
        }
    }
}
