//! One pass of reachability on the CPU.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use crate::Graph;
use crate::memory::filled;

/// The vertices that a thread takes at a time.
const BATCH: usize = 512;

pub(super) fn spread(graph: &Graph, sources: &[u32], max_hops: u32) -> Vec<u32> {
    // What each vertex has passed on, and what has arrived since.
    let (mut words, arrived) =
        (vec![0; graph.vertex_count()], filled(graph.vertex_count(), AtomicU32::default));
    let is_first_news = |vertex: u32, bits: u32| {
        let arrived = &arrived[vertex as usize];
        bits & !arrived.load(Relaxed) != 0 && arrived.fetch_or(bits, Relaxed) == 0
    };
    let mut changed: Vec<u32> = (0..)
        .zip(sources)
        .filter(|&(bit, &source)| is_first_news(source, 1 << bit))
        .map(|seed| *seed.1)
        .collect();
    for hop in 0..=max_hops {
        let frontier: Vec<(u32, u32)> = changed
            .iter()
            .map(|&vertex| (vertex, arrived[vertex as usize].swap(0, Relaxed)))
            .collect();
        frontier.iter().for_each(|&(vertex, bits)| words[vertex as usize] |= bits);
        if frontier.is_empty() || hop == max_hops {
            break;
        }
        let words = &words;
        let told = frontier.par_chunks(BATCH).flat_map_iter(|batch| {
            let arcs = batch.iter().flat_map(|&(vertex, bits)| {
                graph.neighbours(vertex).iter().map(move |&next| (next, bits))
            });
            arcs.filter(|&(next, bits)| is_first_news(next, bits & !words[next as usize]))
                .map(|arc| arc.0)
        });
        changed = told.collect();
    }
    words
}
