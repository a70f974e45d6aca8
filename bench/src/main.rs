//! Writes a web server's log, then finds the slowest requests of each page in it.

use std::collections::{BTreeMap, BinaryHeap};
use std::fmt::Write;

fn main() {
    let (mut log, mut seed) = (String::new(), 1_u32);
    for line in 0..250_000 {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let method = ["GET", "POST", "HEAD"][line % 3];
        writeln!(log, "10.0.{}.{} {method} /page/{} took {:.2}ms", seed >> 24, line % 251, seed % 997, f64::from(seed >> 12) / 64.0).unwrap();
    }
    let request = regex::Regex::new(r"(GET|POST) (/\S+) took ([\d.]+)ms").unwrap();
    let mut times = BTreeMap::<&str, BinaryHeap<u64>>::new();
    for found in request.captures_iter(&log) {
        let (_, [_, page, time]) = found.extract();
        times.entry(page).or_default().push((time.parse::<f64>().unwrap() * 100.0) as u64);
    }
    let mut slowest: Vec<(u64, &str)> = times.into_iter().map(|(page, heap)| (heap.into_sorted_vec().iter().rev().take(9).sum(), page)).collect();
    slowest.sort();
    println!("{} pages, {:?}", slowest.len(), slowest.last());
}
