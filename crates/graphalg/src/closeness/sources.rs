//! The order of the sources.
//!
//! A batch visits a vertex once for each distinct distance from its sources, so they should lie
//! close together. On a grid, 512 sources in a ball have about 32 distances to any vertex.

use crate::Part;
use crate::graph::Csr;

/// A part of the vertices that have arcs, so that each run of `batch` is a ball, or a few
/// neighbouring ones.
pub(super) fn in_balls(rows: &Csr, part: Part, batch: usize) -> Vec<u32> {
    let with_arcs = (0..rows.rows() as u32).filter(|&vertex| rows.degree(vertex as usize) > 0);
    let by_search = grow(rows, &with_arcs.collect::<Vec<_>>(), usize::MAX);
    grow(rows, &by_search[part.of(by_search.len())], batch)
}

/// Lists the seeds breadth first from each in turn. A search ends when it fills a batch.
fn grow(rows: &Csr, seeds: &[u32], batch: usize) -> Vec<u32> {
    let mut free = vec![false; rows.rows()];
    seeds.iter().for_each(|&seed| free[seed as usize] = true);
    let mut take = |vertex: &u32| std::mem::take(&mut free[*vertex as usize]);
    let mut order = Vec::new();
    for &seed in seeds {
        let (mut head, full) = (order.len(), (order.len() / batch + 1).saturating_mul(batch));
        order.extend(Some(seed).filter(&mut take));
        while head < order.len() && order.len() < full {
            let neighbours = rows.row(order[head] as usize).iter().copied();
            order.extend(neighbours.filter(&mut take).take(full - order.len()));
            head += 1;
        }
    }
    order
}
