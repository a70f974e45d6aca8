//! LLVM brings the layout of bitcode up to date with its targets, though not that of text.

use inbounds_ir::Release;
use inbounds_ir::triple::Triple;

/// From here on, x86 aligns `i128` to 16 bytes. A module for an older release keeps the layout that it states.
pub const LAYOUT_UPGRADED_FROM: Release = Release::v(18);

const MIXED_POINTERS: [&str; 3] = ["p270:32:32", "p271:32:32", "p272:64:64"];
const WIDE_INT: &str = "i128:128";

pub fn upgraded(layout: &str, triple: Triple) -> String {
    let mut items: Vec<&str> = layout.split('-').collect();
    let is_x86 = triple.is_x86_32() || triple.is_x86_64();
    let is_one_of = |prefixes: &[&str]| prefixes.iter().any(|prefix| triple.arch.starts_with(prefix));
    if (is_x86 || triple.is_aarch64()) && !layout.contains(&MIXED_POINTERS.join("-")) {
        let place = if items.get(2) == Some(&"p:32:32") && items.len() > 3 { 3 } else { 2 };
        if matches!(*items, ["e" | "E", mangling, _, ..] if mangling.starts_with("m:")) {
            items.splice(place..place, MIXED_POINTERS);
        }
    }
    if triple.is_aarch64() && !layout.is_empty() && !items.contains(&"Fn32") {
        items.push("Fn32");
    }
    if !items.contains(&WIDE_INT) {
        let is_early = |item: &&str| item.starts_with(['m', 'p', 'i']);
        let place = if is_x86 && triple.os != "elfiamcu" && items[0] == "e" {
            let end = 1 + items[1..].iter().copied().take_while(is_early).count();
            Some(end).filter(|_| !items[end..].iter().any(is_early))
        } else {
            let applies = is_one_of(&["sparc", "mips64", "powerpc64", "ppc64", "wasm"]) && !items.contains(&"m:m");
            items.iter().position(|&item| applies && item == "i64:64").map(|place| place + 1)
        };
        place.into_iter().for_each(|place| items.insert(place, WIDE_INT));
    }
    for item in &mut items {
        *item = match *item {
            "f80:32" if triple.is_x86_32() && triple.is_msvc() => "f80:128",
            "n64" if is_one_of(&["riscv64", "loongarch64"]) => "n32:64",
            same => same,
        };
    }
    items.join("-")
}

/// The producer may have counted on its own alignment of `i128`, so that stays in effect. The writer pads the types on
/// which the upgraded layout disagrees.
pub fn with_old_offsets(upgraded: &str, stated: &str) -> String {
    let is_kept = |item: &&str| *item != WIDE_INT || stated.contains(WIDE_INT);
    upgraded.split('-').filter(is_kept).collect::<Vec<_>>().join("-")
}

#[test]
fn only_what_is_missing_is_added() {
    let x86 = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";
    for (triple, old, new) in [
        ("x86_64-unknown-linux-gnu", "e-m:e-i64:64-f80:128-n8:16:32:64-S128", x86),
        ("x86_64-unknown-linux-gnu", x86, x86),
        ("x86_64-unknown-linux-gnu", "", ""),
        ("wasm32", "e-m:e-p:32:32-i64:64-n32:64", "e-m:e-p:32:32-i64:64-i128:128-n32:64"),
        ("", "e-m:e-i64:64", "e-m:e-i64:64"),
    ] {
        assert_eq!(upgraded(old, Triple::new(triple)), new);
    }
}
