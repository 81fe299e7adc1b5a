//! The order of the sources, for searches that take a batch of them at once.
//!
//! A batch visits a vertex once for each distinct distance from its sources, so they should lie
//! close together. On a grid, 512 sources in a ball have about 32 distances to any vertex.

use std::mem::take;
use std::slice::from_ref;

use crate::Part;
use crate::graph::Csr;

/// A batch's search may take this many detours for each source, and some more, through vertices of
/// up to this degree. So ordering takes linear time.
const DETOURS: usize = 4;
const LEAST_DETOURS: usize = 512;
const DETOUR_DEGREE: u32 = 16;
/// With degrees up to 50, hep-th still gains from the ways that suit a mesh.
const HUB_DEGREE: u32 = 64;

/// Whether all rows are as short as a mesh's, so that fronts are likely to travel as a band.
pub(crate) fn has_no_hubs(rows: &Csr) -> bool {
    rows.offsets.windows(2).all(|row| row[1] - row[0] <= HUB_DEGREE)
}

/// A part of the vertices that have arcs, so that each run of `batch` is a ball, or a few
/// neighbouring ones.
pub(crate) fn in_balls(rows: &Csr, part: Part, batch: usize) -> Vec<u32> {
    let with_arcs = (0..rows.rows() as u32).filter(|&vertex| rows.degree(vertex as usize) > 0);
    let by_search = grow(rows, &with_arcs.collect::<Vec<_>>(), usize::MAX, 0);
    // Around hubs, all the vertices lie close together in any case.
    let detours = if has_no_hubs(rows) { detours(batch) } else { 0 };
    grow(rows, &by_search[part.of(by_search.len())], batch, detours)
}

/// The same for all of some distinct vertices.
pub(crate) fn all_in_balls(rows: &Csr, vertices: &[u32], batch: usize) -> Vec<u32> {
    grow(rows, &grow(rows, vertices, usize::MAX, 0), batch, detours(batch))
}

fn detours(batch: usize) -> usize {
    LEAST_DETOURS + DETOURS * batch
}

/// Lists the seeds breadth first from each in turn. A search ends when it fills a batch, which may
/// pass through as many as `detours` vertices that are not free. Without those, the scraps between
/// balls would make batches of sources that lie far apart.
fn grow(rows: &Csr, seeds: &[u32], batch: usize, detours: usize) -> Vec<u32> {
    let (mut is_free, mut is_queued) = (vec![false; rows.rows()], vec![false; rows.rows()]);
    seeds.iter().for_each(|&seed| is_free[seed as usize] = true);
    let (mut order, mut queue, mut upcoming) = (Vec::new(), Vec::new(), seeds.iter());
    while order.len() < seeds.len() {
        let (full, mut head) = (seeds.len().min(order.len().saturating_add(batch)), 0);
        let mut detours_left = detours;
        while order.len() < full {
            let neighbours = match queue.get(head) {
                Some(&vertex) => rows.row(vertex as usize),
                None => upcoming.find(|&&seed| is_free[seed as usize]).map_or(&[][..], from_ref),
            };
            head = queue.len().min(head + 1);
            for &vertex in neighbours {
                let at = vertex as usize;
                if take(&mut is_free[at]) {
                    order.push(vertex);
                } else if detours_left > 0 && !is_queued[at] && rows.degree(at) <= DETOUR_DEGREE {
                    detours_left -= 1;
                } else {
                    continue;
                }
                queue.push(vertex);
                is_queued[at] = true;
                if order.len() == full {
                    break;
                }
            }
        }
        queue.drain(..).for_each(|vertex| is_queued[vertex as usize] = false);
    }
    order
}
