//! Two's complement integers of any width.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use num_bigint::{BigInt, BigUint, Sign};
use num_traits::{One, ToPrimitive, Zero};

/// An integer of `width` bits, with no sign of its own. Binary operations take operands of equal width.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Int {
    width: u32,
    /// The low 64 bits. Bits beyond the width are zero.
    word: u64,
    /// The whole value, present exactly when the width exceeds 64.
    wide: Option<Arc<BigUint>>,
}

#[inline]
fn word_mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

fn big_mask(width: u32) -> BigUint {
    (BigUint::one() << width) - 1u32
}

impl Int {
    pub const MAX_WIDTH: u32 = 1 << 23;

    /// The low `width` bits of `value`.
    #[inline]
    pub fn new(width: u32, value: u64) -> Int {
        debug_assert!(width > 0);
        if width <= 64 { Int { width, word: value & word_mask(width), wide: None } } else { Int::widened(width, value) }
    }

    #[cold]
    fn widened(width: u32, value: u64) -> Int {
        Int::from_big(width, value.into())
    }

    /// `value`, sign-extended or truncated to `width` bits.
    #[inline]
    pub fn from_i64(width: u32, value: i64) -> Int {
        if width <= 64 { Int::new(width, value as u64) } else { Int::from_signed_big(width, value.into()) }
    }

    pub fn from_u128(width: u32, value: u128) -> Int {
        if width <= 64 { Int::new(width, value as u64) } else { Int::from_big(width, value.into()) }
    }

    pub fn from_i128(width: u32, value: i128) -> Int {
        if width <= 64 { Int::new(width, value as u64) } else { Int::from_signed_big(width, value.into()) }
    }

    #[inline]
    pub fn from_bool(value: bool) -> Int {
        Int::new(1, value.into())
    }

    fn from_big(width: u32, mut value: BigUint) -> Int {
        let word = value.iter_u64_digits().next().unwrap_or(0);
        if width <= 64 {
            return Int::new(width, word);
        }
        if value.bits() > width.into() {
            value &= big_mask(width);
        }
        Int { width, word, wide: Some(Arc::new(value)) }
    }

    fn from_signed_big(width: u32, value: BigInt) -> Int {
        let (sign, magnitude) = value.into_parts();
        let magnitude = Int::from_big(width, magnitude);
        if sign == Sign::Minus { magnitude.neg() } else { magnitude }
    }

    fn big(&self) -> Arc<BigUint> {
        self.wide.clone().unwrap_or_else(|| Arc::new(self.word.into()))
    }

    fn signed_big(&self) -> BigInt {
        BigInt::from_biguint(if self.is_negative() { Sign::Minus } else { Sign::Plus }, (*self.abs().big()).clone())
    }

    /// The sign-extended value of an integer of at most 64 bits.
    #[inline]
    fn signed_word(&self) -> i64 {
        let unused = 64 - self.width;
        ((self.word << unused) as i64) >> unused
    }

    #[inline]
    fn is_narrow(&self) -> bool {
        self.width <= 64
    }

    #[inline]
    pub fn zero(width: u32) -> Int {
        Int::new(width, 0)
    }

    #[inline]
    pub fn one(width: u32) -> Int {
        Int::new(width, 1)
    }

    #[inline]
    pub fn all_ones(width: u32) -> Int {
        Int::low_bits(width, width)
    }

    #[inline]
    pub fn signed_min(width: u32) -> Int {
        Int::bit(width, width - 1)
    }

    #[inline]
    pub fn signed_max(width: u32) -> Int {
        Int::low_bits(width, width - 1)
    }

    /// Only bit `index` is set.
    #[inline]
    pub fn bit(width: u32, index: u32) -> Int {
        Int::one(width).shl(index)
    }

    /// The lowest `count` bits are set.
    #[inline]
    pub fn low_bits(width: u32, count: u32) -> Int {
        match count.min(width) {
            0 => Int::zero(width),
            count @ ..=64 => Int::new(width, word_mask(count)),
            count => Int::from_big(width, big_mask(count)),
        }
    }

    /// The highest `count` bits are set.
    #[inline]
    pub fn high_bits(width: u32, count: u32) -> Int {
        Int::low_bits(width, width.saturating_sub(count)).not()
    }

    #[inline]
    pub fn width(&self) -> u32 {
        self.width
    }

    #[inline]
    pub fn low_word(&self) -> u64 {
        self.word
    }

    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        self.wide.as_ref().map_or(Some(self.word), |wide| wide.to_u64())
    }

    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        if self.is_narrow() {
            return Some(self.signed_word());
        }
        (self.width - self.sign_bits() < 64).then_some(self.word as i64)
    }

    pub fn to_u128(&self) -> Option<u128> {
        self.wide.as_ref().map_or(Some(self.word.into()), |wide| wide.to_u128())
    }

    pub fn to_i128(&self) -> Option<i128> {
        if self.is_narrow() { Some(self.signed_word().into()) } else { self.signed_big().to_i128() }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.to_u64() == Some(0)
    }

    #[inline]
    pub fn is_one(&self) -> bool {
        self.to_u64() == Some(1)
    }

    #[inline]
    pub fn is_all_ones(&self) -> bool {
        self.trailing_ones() == self.width
    }

    #[inline]
    pub fn is_negative(&self) -> bool {
        self.get_bit(self.width - 1)
    }

    #[inline]
    pub fn is_signed_min(&self) -> bool {
        self.trailing_zeros() == self.width - 1
    }

    #[inline]
    pub fn is_signed_max(&self) -> bool {
        self.trailing_ones() == self.width - 1
    }

    #[inline]
    pub fn is_power_of_two(&self) -> bool {
        self.count_ones() == 1
    }

    #[inline]
    pub fn get_bit(&self, index: u32) -> bool {
        if index < 64 { self.word >> index & 1 != 0 } else { self.wide.as_ref().is_some_and(|w| w.bit(index.into())) }
    }

    #[inline]
    fn combine(
        &self,
        other: &Int,
        narrow: impl FnOnce(u64, u64) -> u64,
        wide: fn(&BigUint, &BigUint) -> BigUint,
    ) -> Int {
        debug_assert_eq!(self.width, other.width);
        if self.is_narrow() {
            Int { width: self.width, word: narrow(self.word, other.word) & word_mask(self.width), wide: None }
        } else {
            self.combine_wide(other, wide)
        }
    }

    #[cold]
    fn combine_wide(&self, other: &Int, operation: fn(&BigUint, &BigUint) -> BigUint) -> Int {
        Int::from_big(self.width, operation(&self.big(), &other.big()))
    }

    #[inline]
    pub fn add(&self, other: &Int) -> Int {
        self.combine(other, u64::wrapping_add, |a, b| a + b)
    }

    #[inline]
    pub fn sub(&self, other: &Int) -> Int {
        self.add(&other.neg())
    }

    #[inline]
    pub fn mul(&self, other: &Int) -> Int {
        self.combine(other, u64::wrapping_mul, |a, b| a * b)
    }

    #[inline]
    pub fn neg(&self) -> Int {
        match &self.wide {
            None => Int::new(self.width, self.word.wrapping_neg()),
            Some(wide) if wide.is_zero() => self.clone(),
            Some(wide) => Int::from_big(self.width, (BigUint::one() << self.width) - &**wide),
        }
    }

    #[inline]
    pub fn and(&self, other: &Int) -> Int {
        self.combine(other, |a, b| a & b, |a, b| a & b)
    }

    #[inline]
    pub fn or(&self, other: &Int) -> Int {
        self.combine(other, |a, b| a | b, |a, b| a | b)
    }

    #[inline]
    pub fn xor(&self, other: &Int) -> Int {
        self.combine(other, |a, b| a ^ b, |a, b| a ^ b)
    }

    #[inline]
    pub fn not(&self) -> Int {
        self.xor(&Int::all_ones(self.width))
    }

    /// The magnitude. The signed minimum is its own.
    #[inline]
    pub fn abs(&self) -> Int {
        if self.is_negative() { self.neg() } else { self.clone() }
    }

    pub fn udiv(&self, other: &Int) -> Option<Int> {
        (!other.is_zero()).then(|| self.combine(other, |a, b| a / b, |a, b| a / b))
    }

    pub fn urem(&self, other: &Int) -> Option<Int> {
        (!other.is_zero()).then(|| self.combine(other, |a, b| a % b, |a, b| a % b))
    }

    /// `None` for a zero divisor, or for the signed minimum over -1.
    pub fn sdiv(&self, other: &Int) -> Option<Int> {
        if self.is_signed_min() && other.is_all_ones() {
            return None;
        }
        let magnitude = self.abs().udiv(&other.abs())?;
        Some(if self.is_negative() != other.is_negative() { magnitude.neg() } else { magnitude })
    }

    /// `None` whenever `sdiv` is.
    pub fn srem(&self, other: &Int) -> Option<Int> {
        if self.is_signed_min() && other.is_all_ones() {
            return None;
        }
        let magnitude = self.abs().urem(&other.abs())?;
        Some(if self.is_negative() { magnitude.neg() } else { magnitude })
    }

    #[inline]
    pub fn shl(&self, amount: u32) -> Int {
        match &self.wide {
            _ if amount >= self.width => Int::zero(self.width),
            None => Int::new(self.width, self.word << amount),
            Some(wide) => Int::from_big(self.width, &**wide << amount),
        }
    }

    #[inline]
    pub fn lshr(&self, amount: u32) -> Int {
        match &self.wide {
            _ if amount >= self.width => Int::zero(self.width),
            None => Int::new(self.width, self.word >> amount),
            Some(wide) => Int::from_big(self.width, &**wide >> amount),
        }
    }

    #[inline]
    pub fn ashr(&self, amount: u32) -> Int {
        if self.is_narrow() {
            Int::new(self.width, (self.signed_word() >> amount.min(63)) as u64)
        } else if self.is_negative() {
            self.not().lshr(amount).not()
        } else {
            self.lshr(amount)
        }
    }

    /// Rotates by `amount` modulo the width.
    pub fn rotl(&self, amount: u32) -> Int {
        let amount = amount % self.width;
        self.shl(amount).or(&self.lshr(self.width - amount))
    }

    pub fn rotr(&self, amount: u32) -> Int {
        self.rotl(self.width - amount % self.width)
    }

    #[inline]
    pub fn ucmp(&self, other: &Int) -> Ordering {
        debug_assert_eq!(self.width, other.width);
        if self.is_narrow() { self.word.cmp(&other.word) } else { self.wide.cmp(&other.wide) }
    }

    #[inline]
    pub fn scmp(&self, other: &Int) -> Ordering {
        other.is_negative().cmp(&self.is_negative()).then_with(|| self.ucmp(other))
    }

    #[inline]
    pub fn ult(&self, other: &Int) -> bool {
        self.ucmp(other).is_lt()
    }

    #[inline]
    pub fn ule(&self, other: &Int) -> bool {
        self.ucmp(other).is_le()
    }

    #[inline]
    pub fn ugt(&self, other: &Int) -> bool {
        self.ucmp(other).is_gt()
    }

    #[inline]
    pub fn uge(&self, other: &Int) -> bool {
        self.ucmp(other).is_ge()
    }

    #[inline]
    pub fn slt(&self, other: &Int) -> bool {
        self.scmp(other).is_lt()
    }

    #[inline]
    pub fn sle(&self, other: &Int) -> bool {
        self.scmp(other).is_le()
    }

    #[inline]
    pub fn sgt(&self, other: &Int) -> bool {
        self.scmp(other).is_gt()
    }

    #[inline]
    pub fn sge(&self, other: &Int) -> bool {
        self.scmp(other).is_ge()
    }

    pub fn uadd_overflows(&self, other: &Int) -> bool {
        self.add(other).ult(self)
    }

    pub fn sadd_overflows(&self, other: &Int) -> bool {
        self.is_negative() == other.is_negative() && self.add(other).is_negative() != self.is_negative()
    }

    pub fn usub_overflows(&self, other: &Int) -> bool {
        self.ult(other)
    }

    pub fn ssub_overflows(&self, other: &Int) -> bool {
        self.is_negative() != other.is_negative() && self.sub(other).is_negative() != self.is_negative()
    }

    pub fn umul_overflows(&self, other: &Int) -> bool {
        if self.is_narrow() {
            return (u128::from(self.word) * u128::from(other.word)) >> self.width != 0;
        }
        (&*self.big() * &*other.big()).bits() > self.width.into()
    }

    pub fn smul_overflows(&self, other: &Int) -> bool {
        if self.is_narrow() {
            let exact = i128::from(self.signed_word()) * i128::from(other.signed_word());
            return exact != self.mul(other).signed_word().into();
        }
        let exact = self.signed_big() * other.signed_big();
        Int::from_signed_big(self.width, exact.clone()).signed_big() != exact
    }

    #[inline]
    pub fn trunc(&self, width: u32) -> Int {
        debug_assert!(width <= self.width);
        self.zext_or_trunc(width)
    }

    #[inline]
    pub fn zext(&self, width: u32) -> Int {
        debug_assert!(width >= self.width);
        self.zext_or_trunc(width)
    }

    #[inline]
    pub fn sext(&self, width: u32) -> Int {
        debug_assert!(width >= self.width);
        self.sext_or_trunc(width)
    }

    #[inline]
    pub fn zext_or_trunc(&self, width: u32) -> Int {
        if width <= 64 { Int::new(width, self.word) } else { Int::from_big(width, (*self.big()).clone()) }
    }

    #[inline]
    pub fn sext_or_trunc(&self, width: u32) -> Int {
        if self.is_narrow() {
            Int::from_i64(width, self.signed_word())
        } else {
            Int::from_signed_big(width, self.signed_big())
        }
    }

    #[inline]
    pub fn leading_zeros(&self) -> u32 {
        self.width - self.wide.as_ref().map_or(64 - self.word.leading_zeros(), |wide| wide.bits() as u32)
    }

    #[inline]
    pub fn leading_ones(&self) -> u32 {
        self.not().leading_zeros()
    }

    #[inline]
    pub fn trailing_zeros(&self) -> u32 {
        match &self.wide {
            None => self.word.trailing_zeros().min(self.width),
            Some(wide) => wide.trailing_zeros().map_or(self.width, |count| count as u32),
        }
    }

    #[inline]
    pub fn trailing_ones(&self) -> u32 {
        self.wide.as_ref().map_or(self.word.trailing_ones(), |wide| wide.trailing_ones() as u32)
    }

    #[inline]
    pub fn count_ones(&self) -> u32 {
        self.wide.as_ref().map_or(self.word.count_ones(), |wide| wide.count_ones() as u32)
    }

    /// How many of the highest bits equal the sign bit: at least one.
    #[inline]
    pub fn sign_bits(&self) -> u32 {
        if self.is_negative() { self.leading_ones() } else { self.leading_zeros() }
    }

    /// The width must be a multiple of 8.
    pub fn swap_bytes(&self) -> Int {
        if self.is_narrow() {
            return Int::new(self.width, self.word.swap_bytes() >> (64 - self.width));
        }
        Int::from_big(self.width, BigUint::from_bytes_be(&self.to_le_bytes()))
    }

    pub fn reverse_bits(&self) -> Int {
        if self.is_narrow() {
            return Int::new(self.width, self.word.reverse_bits() >> (64 - self.width));
        }
        let bytes: Vec<u8> = self.to_le_bytes().iter().map(|byte| byte.reverse_bits()).collect();
        Int::from_big(self.width, BigUint::from_bytes_be(&bytes) >> (bytes.len() * 8 - self.width as usize))
    }

    /// As many bytes as the width needs, lowest first.
    pub fn to_le_bytes(&self) -> Vec<u8> {
        let mut bytes = self.wide.as_ref().map_or_else(|| self.word.to_le_bytes().to_vec(), |wide| wide.to_bytes_le());
        bytes.resize(self.width.div_ceil(8) as usize, 0);
        bytes
    }

    /// The number in `bytes`, zero-extended or truncated to `width` bits.
    pub fn from_le_bytes(width: u32, bytes: &[u8]) -> Int {
        if width <= 64 {
            return Int::new(width, bytes.iter().take(8).rev().fold(0, |word, &byte| word << 8 | u64::from(byte)));
        }
        Int::from_big(width, BigUint::from_bytes_le(bytes))
    }

    /// Reads decimal digits with an optional `-`, and keeps the low `width` bits.
    pub fn parse_decimal(width: u32, text: &[u8]) -> Option<Int> {
        let digits = text.strip_prefix(b"-").unwrap_or(text);
        if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
            return None;
        }
        // 10^width is a multiple of 2^width, so earlier digits cannot reach the result.
        let significant = &digits[digits.len().saturating_sub(width as usize)..];
        let magnitude = Int::from_big(width, decimal_value(significant));
        Some(if digits.len() < text.len() { magnitude.neg() } else { magnitude })
    }

    /// Reads hexadecimal digits, and keeps the low `width` bits.
    pub fn parse_hex(width: u32, digits: &[u8]) -> Option<Int> {
        BigUint::parse_bytes(digits, 16).map(|value| Int::from_big(width, value))
    }

    pub fn to_unsigned_string(&self) -> String {
        self.big().to_string()
    }

    pub fn to_signed_string(&self) -> String {
        self.signed_big().to_string()
    }
}

/// Halves the digits, since reading them one word at a time takes quadratic time.
fn decimal_value(digits: &[u8]) -> BigUint {
    if digits.len() <= 19 {
        return digits.iter().fold(0u64, |value, digit| value * 10 + u64::from(digit - b'0')).into();
    }
    let (high, low) = digits.split_at(digits.len() / 2);
    decimal_value(high) * BigUint::from(10u32).pow(low.len() as u32) + decimal_value(low)
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {}", self.width, self.to_signed_string())
    }
}
