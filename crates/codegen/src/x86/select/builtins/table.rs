//! Reads `table.txt`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::x86::instruction::{Condition, Mnemonic};

/// How the arguments of an intrinsic become the operands of its instruction. A last number is an immediate.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Pattern {
    Binary,
    /// Its form with memory reads less than a register, or another lane.
    BinaryOnLowestLane,
    BinaryWithoutVex,
    /// The indices come first in the instruction.
    Permutation,
    ShiftByNumber,
    Unary,
    UnaryOnLowestLane,
    ToHalves,
    Blend,
    Fused,
    Flag(Condition),
    Strings,
    /// Holds only for ordered operands, or with `NotEqual` also for unordered ones.
    Comparison(Condition),
    SwappedComparison(Condition),
    Load,
    Store,
    StoreBytes,
    Gather,
    Bits,
    Checksum,
    WithCarry,
    Random,
    Counter,
    Plain,
    ClearVectors,
}

#[derive(Clone, Copy, Debug)]
pub struct Builtin {
    pub feature: Option<&'static str>,
    pub pattern: Pattern,
    pub mnemonic: Mnemonic,
}

fn pattern_named(heading: &str) -> Pattern {
    use Pattern::*;
    match heading {
        "binary" => Binary,
        "binary-on-lowest-lane" => BinaryOnLowestLane,
        "binary-without-vex" => BinaryWithoutVex,
        "permutation" => Permutation,
        "shift-by-number" => ShiftByNumber,
        "unary" => Unary,
        "unary-on-lowest-lane" => UnaryOnLowestLane,
        "to-halves" => ToHalves,
        "blend" => Blend,
        "fused" => Fused,
        "zero-flag" => Flag(Condition::Equal),
        "carry-flag" => Flag(Condition::Below),
        "neither-flag" => Flag(Condition::Above),
        "overflow-flag" => Flag(Condition::Overflow),
        "sign-flag" => Flag(Condition::Sign),
        "strings" => Strings,
        "equal" => Comparison(Condition::Equal),
        "unequal" => Comparison(Condition::NotEqual),
        "greater" => Comparison(Condition::Above),
        "at-least" => Comparison(Condition::AboveOrEqual),
        "less" => SwappedComparison(Condition::Above),
        "at-most" => SwappedComparison(Condition::AboveOrEqual),
        "load" => Load,
        "store" => Store,
        "store-bytes" => StoreBytes,
        "gather" => Gather,
        "bits" => Bits,
        "checksum" => Checksum,
        "with-carry" => WithCarry,
        "random" => Random,
        "counter" => Counter,
        "plain" => Plain,
        "clear-vectors" => ClearVectors,
        _ => unreachable!("the heading {heading}"),
    }
}

static BY_NAME: LazyLock<FxHashMap<Vec<u8>, Builtin>> = LazyLock::new(|| {
    let mut builtins = FxHashMap::default();
    let mut pattern = Pattern::Plain;
    for line in include_str!("table.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(heading) = line.strip_prefix('[') {
            pattern = pattern_named(heading.trim_end_matches(']'));
            continue;
        }
        let mut words = line.split(' ');
        let feature = words.next().filter(|&word| word != "-");
        let start = words.next().filter(|&word| word != "-").unwrap_or("");
        for word in words {
            let (rest, instruction) = match word.split_once('=') {
                Some((rest, instruction)) => (rest, instruction.to_owned()),
                None => (word, word.trim_end_matches(".128").trim_end_matches(".256").replace('.', "")),
            };
            let mnemonic = Mnemonic::from_name(&instruction).unwrap_or_else(|| panic!("the instruction {instruction}"));
            builtins.insert(format!("llvm.x86.{start}{rest}").into_bytes(), Builtin { feature, pattern, mnemonic });
        }
    }
    builtins
});

pub fn find(name: &[u8]) -> Option<Builtin> {
    BY_NAME.get(name).copied()
}
