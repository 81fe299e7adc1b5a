//! The vertices that a batch's rank may have reached, on the CPU.
//!
//! Rank spreads by one hop in an iteration, so on a mesh or a road map most vertices stay at exactly
//! 0 for long, and need no visit. A breadth-first search from the sources keeps in step with the
//! iterations, until so much is reached that skipping the rest gains nothing.

use std::mem::take;
use std::ops::Range;

use crate::Graph;
use crate::advance::pull::Layout;

/// The places that are visited or skipped together.
const BLOCK: usize = u16::BITS as usize;
/// One thread searches, so it gives up at a level that has more than one arc in this many.
const WIDEST_LEVEL: usize = 32;

pub(super) struct Reached {
    /// A bit for each place.
    blocks: Vec<u16>,
    /// The blocks that have a bit set.
    live_blocks: usize,
    /// The vertices of the latest level.
    frontier: Vec<u32>,
    is_everything: bool,
}

impl Reached {
    /// Only the sources.
    pub fn new(layout: &Layout, sources: &[u32]) -> Self {
        let blocks = vec![0; layout.vertex_count().div_ceil(BLOCK)];
        let mut reached =
            Self { blocks, live_blocks: 0, frontier: Vec::new(), is_everything: false };
        sources.iter().for_each(|&source| reached.insert(layout, source));
        reached
    }

    fn insert(&mut self, layout: &Layout, vertex: u32) {
        let place = layout.place(vertex);
        let (block, bit) = (&mut self.blocks[place / BLOCK], 1 << (place % BLOCK));
        if *block & bit == 0 {
            self.live_blocks += usize::from(*block == 0);
            *block |= bit;
            self.frontier.push(vertex);
        }
    }

    /// Goes one hop further.
    pub fn spread(&mut self, graph: &Graph, layout: &Layout) {
        let frontier = take(&mut self.frontier);
        let rows = || frontier.iter().map(|&vertex| graph.neighbours(vertex));
        self.is_everything |= 2 * self.live_blocks > self.blocks.len()
            || rows().map(<[u32]>::len).sum::<usize>()
                > graph.outgoing.targets.len() / WIDEST_LEVEL;
        if !self.is_everything {
            rows().flatten().for_each(|&next| self.insert(layout, next));
        }
    }

    #[inline]
    pub fn contains(&self, place: usize) -> bool {
        self.is_everything || self.blocks[place / BLOCK] != 0
    }

    /// Rising ranges that cover what is reached of these places.
    #[inline]
    pub fn runs(&self, mut places: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let first_block = |from: usize, is_live: bool| {
                let mut blocks = from / BLOCK..places.end.div_ceil(BLOCK);
                let found = blocks.find(|&block| (self.blocks[block] != 0) == is_live);
                found.map_or(places.end, |block| from.max(block * BLOCK))
            };
            let mut run = places.clone();
            if !self.is_everything {
                run.start = first_block(run.start, true);
                run.end = first_block(run.start, false);
            }
            places.start = run.end;
            Some(run).filter(|run| !run.is_empty())
        })
    }
}
