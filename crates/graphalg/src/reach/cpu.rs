//! One pass of reachability on the CPU.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::Graph;
use crate::advance::levels::cpu::{self as levels, Frontier, Rule};
use crate::error::Result;
use crate::memory::{filled, zeros};

struct Spread {
    /// The bits that each vertex had when the running hop began.
    words: Vec<u32>,
    /// Those that it has heard since. They wait here, so that none travels two arcs in one hop.
    news: Vec<AtomicU32>,
}

impl Spread {
    /// Passes `bits` to `vertex`, and says whether they are its first news in this hop.
    #[inline(always)]
    fn tell<const CONTESTED: bool>(&self, vertex: u32, bits: u32) -> bool {
        let unheard = bits & !self.words[vertex as usize];
        if unheard == 0 {
            return false;
        }
        let news = &self.news[vertex as usize];
        let before = news.load(Relaxed);
        if CONTESTED {
            unheard & !before != 0 && news.fetch_or(unheard, Relaxed) == 0
        } else {
            news.store(before | unheard, Relaxed);
            before == 0
        }
    }
}

impl Rule for Spread {
    #[inline(always)]
    fn follow<const CONTESTED: bool>(&self, parent: u32, targets: &[u32], next: &mut Vec<u32>) {
        let bits = self.words[parent as usize];
        for &vertex in targets {
            if self.tell::<CONTESTED>(vertex, bits) {
                next.push(vertex);
            }
        }
    }

    fn close(&mut self, frontier: &Frontier, _: u32) -> Result<()> {
        frontier.vertices().for_each(|vertex| {
            self.words[vertex as usize] |= std::mem::take(self.news[vertex as usize].get_mut());
        });
        Ok(())
    }
}

pub(super) fn spread(graph: &Graph, sources: &[u32], max_hops: u32) -> Result<Vec<u32>> {
    let count = graph.vertex_count();
    let mut spread = Spread { words: zeros(count), news: filled(count, AtomicU32::default) };
    let mut first = Vec::new();
    for (bit, &vertex) in sources.iter().enumerate() {
        if spread.tell::<false>(vertex, 1 << bit) {
            first.push(vertex);
        }
    }
    levels::search(&graph.outgoing, &mut spread, first, max_hops)?;
    Ok(spread.words)
}
