//! A function with `restrict` parameters, inlined into loops that pass it the same memory in changing roles.
//!
//! Within one call, `a` and `b` are apart, `c` and `d` are only read, and `unused` overlaps `a` or `b` but is touched
//! only on a path that never runs.

use fastrand::Rng;

use super::choice::pick;

/// Each pointer has a window of 16 elements.
fn element(rng: &mut Rng, pointers: &[&str]) -> String {
    format!("{}[{}]", pick(rng, pointers), pick(rng, &["0", "0", "0", "1", "i", "i", "i + 1", "k & 3"]))
}

fn value(rng: &mut Rng) -> String {
    let read = element(rng, &["a", "a", "b", "b", "c", "d"]);
    match rng.u8(..6) {
        0 => pick(rng, &["0", "k", "i", "total"]).to_owned(),
        1 | 2 => read,
        _ => format!("{read} {} {}", pick(rng, &["+", "^", "*"]), pick(rng, &["3", "k", "i", "a[0]", "b[i]"])),
    }
}

fn statement(rng: &mut Rng) -> String {
    match rng.u8(..10) {
        0..4 => format!("{} = {};", element(rng, &["a", "b"]), value(rng)),
        4 | 5 => format!("total = total * 3 + ({});", value(rng)),
        6 => format!("if (({}) & 1) {} += 5;", value(rng), element(rng, &["a", "b"])),
        7 => format!("if (i == never) {} = {};", element(rng, &["unused", "unused", "c"]), value(rng)),
        8 => format!("if (i == never) total += {};", element(rng, &["unused"])),
        _ => format!("if (({}) % 5 == 0) return total;", value(rng)),
    }
}

/// A call whose `a`, `b` and `c` are three different windows, which move on with `round` or stay.
fn call(rng: &mut Rng, name: &str) -> String {
    let mut windows = [0, 1, 2];
    rng.shuffle(&mut windows);
    let moves = rng.bool();
    let [a, b, c] = windows.map(|window| match moves {
        true => format!("block + 16 * ((round + {window}) % 3)"),
        false => format!("window{window}"),
    });
    let unused = if rng.bool() { &a } else { &b };
    format!("{name}_inner({a}, {b}, {c}, {c}, {unused}, n, k + round, never)")
}

pub fn kernel(rng: &mut Rng, name: &str) -> String {
    let head = pick(rng, &["int i = n;", "int i = 0;", "for (int i = 0; i < n; i++)", "for (int i = n; i > 0; i--)"]);
    let body: String = (0..rng.usize(1..5)).map(|_| statement(rng) + " ").collect();
    let inlining = pick(rng, &["inline", "[[gnu::always_inline]]", "[[gnu::always_inline]]", "[[gnu::noinline]]"]);
    let rounds = pick(rng, &["n", "n", "2", "3"]);
    let (first, second) = (call(rng, name), call(rng, name));
    let between = pick(rng, &["", "sum += window0[0];", "window1[0] += sum;", "sum ^= block[32];"]);
    let calls = match rng.u8(..4) {
        0 => format!("for (; round < {rounds}; round++) {{ sum = sum * 5 + {first}; {between} }}"),
        1 => format!("for (; round < {rounds}; round++) {{ sum += {first}; {between} sum ^= {second}; }}"),
        2 => format!("for (; sum += {first}, round < {rounds}; round++) {{ {between} }}"),
        _ => format!("sum += {first}; {between} sum ^= {second};"),
    };
    let (inline, attribute) = if inlining == "inline" { (inlining, "") } else { ("", inlining) };
    format!(
        "{attribute} static {inline} unsigned {name}_inner(unsigned *__restrict a, unsigned *__restrict b, unsigned *__restrict c,
    unsigned *__restrict d, unsigned *__restrict unused, int n, unsigned k, int never) {{
  unsigned total = 1;
  {head} {{ {body}}}
  return total;
}}
unsigned {name}(unsigned *block, int n, unsigned k) {{
  unsigned *window0 = hidden(block), *window1 = hidden(block + 16), *window2 = hidden(block + 32), sum = 0;
  int never = hidden(77), round = 0;
  {calls}
  return sum + window0[0] + 3 * window1[0] + 5 * window2[1];
}}
"
    )
}
