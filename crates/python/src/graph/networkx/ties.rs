//! Puts a job's answer in NetworkX's order, which depends on the order of each row's arcs.
//!
//! The rows are those of [`list_arcs`](super::list_arcs). A graph's own are sorted.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use pyo3::prelude::*;

use crate::arrays::{Array, Numpy};

/// Walks from the sources along the tight arcs, whose weight is the rise in distance. Gives the
/// vertices in the order in which they settle, and each one's parent; a source is its own.
///
/// A vertex is queued by its first tight arc, or with `waits_for_all` by its last. The nearest
/// leaves the queue first, and of those the earliest. Negative distances come in no useful order.
#[pyfunction]
pub fn settle(
    offsets: Array<usize>,
    heads: Array<u32>,
    weights: Option<Array<f64>>,
    distances: Array<f64>,
    sources: Vec<u32>,
    waits_for_all: bool,
) -> (Numpy<u32>, Numpy<u32>) {
    let (heads, weights, distances) = (&*heads, weights.as_deref(), &*distances);
    let tight_heads = |tail: usize| {
        let offer = move |arc: usize| distances[tail] + weights.map_or(1.0, |weights| weights[arc]);
        let arcs = offsets[tail]..offsets[tail + 1];
        let tight = arcs.filter(move |&arc| offer(arc) == distances[heads[arc] as usize]);
        tight.map(|arc| heads[arc] as usize)
    };

    let count = distances.len();
    let mut awaited = vec![u32::from(!waits_for_all); count];
    if waits_for_all {
        (0..count).flat_map(tight_heads).for_each(|head| awaited[head] += 1);
    }
    let mut queue = BinaryHeap::new();
    // The bits of floats that are not negative sort as the floats do.
    let entry = |vertex: usize, turn: usize| Reverse((distances[vertex].to_bits(), turn, vertex));
    let mut turns = 0..;
    for (&source, turn) in sources.iter().zip(&mut turns) {
        awaited[source as usize] = 0;
        queue.push(entry(source as usize, turn));
    }

    let (mut order, mut parents) = (Vec::new(), Vec::from_iter(0..count as u32));
    while let Some(Reverse((.., tail))) = queue.pop() {
        order.push(tail as u32);
        for (head, turn) in tight_heads(tail).zip(&mut turns) {
            if awaited[head] == 1 {
                parents[head] = tail as u32;
                queue.push(entry(head, turn));
            }
            awaited[head] = awaited[head].saturating_sub(1);
        }
    }
    (Numpy(order), Numpy(parents))
}

/// For each vertex, how many others a depth-first walk of the whole graph leaves before it.
#[pyfunction]
pub fn finishing_times(offsets: Array<usize>, heads: Array<u32>) -> Numpy<u32> {
    let count = offsets.len() - 1;
    let (mut times, mut is_entered, mut clock) = (vec![0; count], vec![false; count], 0);
    let row = |vertex: usize| heads[offsets[vertex]..offsets[vertex + 1]].iter();
    let mut path = Vec::new();
    for root in 0..count {
        if !is_entered[root] {
            is_entered[root] = true;
            path.push((root, row(root)));
        }
        while let Some((vertex, rest)) = path.last_mut() {
            if let Some(next) = rest.map(|&head| head as usize).find(|&head| !is_entered[head]) {
                is_entered[next] = true;
                path.push((next, row(next)));
            } else {
                times[*vertex] = clock;
                clock += 1;
                path.pop();
            }
        }
    }
    Numpy(times)
}
