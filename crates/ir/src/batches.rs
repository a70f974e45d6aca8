//! Cuts a list of jobs into runs of about equal work.

use std::ops::Range;

/// Consecutive ranges that cover all items. Each ends as soon as its weight reaches `target`.
pub fn by_weight(weights: impl Iterator<Item = usize>, target: usize) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let mut weight_so_far = target;
    for (index, weight) in weights.enumerate() {
        match ranges.last_mut() {
            Some(range) if weight_so_far < target => {
                range.end += 1;
                weight_so_far += weight;
            }
            _ => {
                ranges.push(index..index + 1);
                weight_so_far = weight;
            }
        }
    }
    ranges
}

/// Enough batches to keep the pool's threads busy, but none lighter than `least`: each starts with cold caches.
pub fn for_threads(weights: impl Iterator<Item = usize> + Clone, least: usize) -> Vec<Range<usize>> {
    let total: usize = weights.clone().sum();
    let threads = rayon::current_num_threads();
    by_weight(weights, if threads == 1 { usize::MAX } else { least.max(total / (threads * 8)) })
}
