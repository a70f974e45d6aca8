//! The time from a small function's IR in memory to a pointer that can be called, and the memory after many of them.
//!
//! `cargo run --release --manifest-path bench/jit/Cargo.toml [-- TIMED_ROUNDS MEMORY_ROUNDS]`

mod cranelift;
mod orc;

use std::time::{Duration, Instant};

use inbounds::{CodeOptions, Jit, Module};

type Function = extern "C" fn(i64) -> i64;

/// Each round's function has another `start`. `cranelift.rs` builds the same one.
fn text(start: i64) -> String {
    format!(
        "target triple = \"x86_64-unknown-linux-gnu\"
        define i64 @f(i64 %n) {{
        entry:
          br label %loop
        loop:
          %i = phi i64 [ 0, %entry ], [ %next, %loop ]
          %sum = phi i64 [ {start}, %entry ], [ %total, %loop ]
          %square = mul i64 %i, %i
          %mixed = xor i64 %square, %n
          %total = add i64 %sum, %mixed
          %next = add i64 %i, 1
          %more = icmp ult i64 %next, %n
          br i1 %more, label %loop, label %done
        done:
          ret i64 %total
        }}"
    )
}

fn check(function: Function, start: i64) {
    assert_eq!(function(10), start + (0..10).map(|i| (i * i) ^ 10).sum::<i64>());
}

/// Like the rounds of the others, it makes the IR before the clock starts, and frees the code after it stops.
fn own_round(jit: &Jit, start: i64) -> Duration {
    let module = Module::read("f.ll", text(start)).unwrap();
    let clock = Instant::now();
    let code = jit.add(&module).unwrap();
    // SAFETY: the function has this type.
    let function = unsafe { jit.function("f") }.unwrap();
    let time = clock.elapsed();
    check(function, start);
    jit.remove(code).unwrap();
    time
}

fn report(name: &str, rounds: i64, mut round: impl FnMut(i64) -> Duration) {
    let first = round(0);
    let mut times: Vec<Duration> = (1..=rounds).map(round).collect();
    times.sort();
    let [first, median, slow] = [first, times[times.len() / 2], times[times.len() * 99 / 100]].map(|time| time.as_micros());
    println!("| {name} | {median} | {slow} | {first} |");
}

fn resident_kib() -> usize {
    let statm = std::fs::read_to_string("/proc/self/statm").unwrap();
    4 * statm.split(' ').nth(1).unwrap().parse::<usize>().unwrap()
}

fn main() {
    let argument = |index| std::env::args().nth(index).map(|text| text.parse::<i64>().expect("a number of rounds"));
    let (rounds, memory_rounds) = (argument(1).unwrap_or(2000), argument(2).unwrap_or(100_000));
    println!("| JIT | Median, µs | 99th percentile, µs | First, µs |\n|---|--:|--:|--:|");
    let (tuned, quick) = (Jit::new(), Jit::with_options(CodeOptions::new().optimize(false)));
    report("inbounds", rounds, |start| own_round(&tuned, start));
    report("inbounds, not optimizing", rounds, |start| own_round(&quick, start));
    for level in ["speed", "none"] {
        let isa = cranelift::isa(level);
        report(&format!("Cranelift, `opt_level={level}`"), rounds, |start| cranelift::round(&isa, start));
    }
    for level in [2, 0] {
        let orc = orc::Orc::new(level);
        report(&format!("ORC, `-O{level}`"), rounds, |start| orc.round(start));
    }

    println!("\n| Functions compiled and freed | Resident KiB |\n|--:|--:|");
    for start in 1..=memory_rounds {
        own_round(&tuned, start);
        if [memory_rounds / 100, memory_rounds / 10, memory_rounds].contains(&start) {
            println!("| {start} | {} |", resident_kib());
        }
    }
}
