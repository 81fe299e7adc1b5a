//! Afforest on the CPU.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::SAMPLED;
use crate::{Graph, NONE};

/// Each vertex points to a lower one of its component, or to itself.
struct Forest(Vec<AtomicU32>);

impl Forest {
    /// Halves the path on the way. Any ancestor is a valid parent, so racing stores do no harm.
    fn root(&self, mut vertex: u32) -> u32 {
        loop {
            let parent = self.0[vertex as usize].load(Relaxed);
            let grandparent = self.0[parent as usize].load(Relaxed);
            if parent == grandparent {
                return parent;
            }
            self.0[vertex as usize].store(grandparent, Relaxed);
            vertex = grandparent;
        }
    }

    fn link(&self, mut a: u32, mut b: u32) {
        loop {
            (a, b) = (self.root(a), self.root(b));
            let (low, high) = (a.min(b), a.max(b));
            if low == high
                || self.0[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok()
            {
                return;
            }
        }
    }
}

pub(super) fn label(graph: &Graph, giant: u32) -> Vec<u32> {
    let vertices = || (0..graph.vertex_count() as u32).into_par_iter().with_min_len(1024);
    let forest = Forest(vertices().map(AtomicU32::new).collect());
    vertices().for_each(|vertex| {
        graph
            .neighbours(vertex)
            .iter()
            .take(SAMPLED as usize)
            .for_each(|&next| forest.link(vertex, next))
    });
    let skipped = if giant == NONE { NONE } else { forest.root(giant) };
    vertices().filter(|&vertex| forest.root(vertex) != skipped).for_each(|vertex| {
        graph
            .neighbours(vertex)
            .iter()
            .skip(SAMPLED as usize)
            .for_each(|&next| forest.link(vertex, next));
    });
    vertices().map(|vertex| forest.root(vertex)).collect()
}
