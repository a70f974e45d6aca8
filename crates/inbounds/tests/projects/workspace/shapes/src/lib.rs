use std::arch::x86_64::{__m512i, _mm512_add_epi32, _mm512_conflict_epi32};

/// ```
/// assert_eq!(shapes::areas(&[2, 3]), 13);
/// ```
#[inline(never)]
pub fn areas(sides: &[u64]) -> u128 {
    assert!(!sides.is_empty(), "no sides");
    sides.iter().map(|&side| u128::from(side) * u128::from(side)).sum()
}

/// The code generator refuses this function.
#[target_feature(enable = "avx512f,avx512cd")]
pub fn conflicts(lanes: &mut __m512i) -> u128 {
    *lanes = _mm512_add_epi32(*lanes, _mm512_conflict_epi32(*lanes));
    areas(&[1])
}
