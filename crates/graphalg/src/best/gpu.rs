//! A warp shortlists the best of a tile of cells, and the host merges a run's shortlists.

use ptx_launch::ptx::{Emitter, Val, Var, WARP};
use ptx_launch::unstable::parallel::*;
use ptx_launch::{Buffer, Error, Gpu, Grid, Kernel, KernelInfo, Params, parameters};

use super::{Best, Scored};
use crate::NONE;

/// A warp's lanes can read all the cells of one lane at once.
const TILE: u32 = WARP * WARP;

parameters! {
    struct Shortlist<'a> {
        scores: &'a Buffer<f64>,
        /// Unless this is 0, `vertices` has each cell's vertex. Otherwise the cell stands for it.
        named: u32,
        vertices: &'a Buffer<u32>,
        tiles: u32,
        /// Where each tile's cells start, and where the last's end.
        tile_starts: &'a Buffer<u32>,
        /// The same for the shortlists.
        list_starts: &'a Buffer<u32>,
        best_scores: &'a mut Buffer<f64>,
        best_vertices: &'a mut Buffer<u32>,
    }
}

#[derive(Clone, Copy)]
struct Candidate<'k> {
    score: Val<'k, f64>,
    vertex: Val<'k, u32>,
}

impl<'k> Candidate<'k> {
    fn beats(self, other: Self) -> Val<'k, bool> {
        self.score.gt(other.score) | (self.score.eq(other.score) & self.vertex.lt(other.vertex))
    }

    fn best_in_warp(self, k: &'k Emitter) -> Self {
        let score = k.warp_reduce(WARP, self.score, |a, b| a.max(b));
        let holder = self.score.eq(score).select(self.vertex, NONE);
        Self { score, vertex: k.warp_reduce(WARP, holder, |a, b| a.min(b)) }
    }
}

/// The best of a lane's cells that is not listed yet.
struct Held<'k> {
    score: Var<'k, f64>,
    vertex: Var<'k, u32>,
}

impl<'k> Held<'k> {
    fn get(&self) -> Candidate<'k> {
        Candidate { score: self.score.get(), vertex: self.vertex.get() }
    }

    fn replace_if(&self, condition: Val<'k, bool>, new: Candidate<'k>) {
        self.score.update(|old| condition.select(new.score, old));
        self.vertex.update(|old| condition.select(new.vertex, old));
    }
}

impl Kernel for Shortlist<'_> {
    const NAME: &'static str = "best_shortlist";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (lane, named) = (k.lane(), p.named.ne(0));
        k.range(k.global_thread() / WARP, p.tiles, k.thread_count() / WARP, |tile| {
            let (bounds, list) = (p.tile_starts.at(tile), p.list_starts.at(tile));
            let start = bounds.load(0);
            let len = bounds.load(1) - start;
            let candidate = |i: Val<'k, u32>| {
                let (real, cell) = (i.lt(len), start + i);
                let score = p.scores.load_if(real, cell, 0.0);
                Candidate { score, vertex: p.vertices.load_if(real & named, cell, cell) }
            };
            let held = Held { score: k.var(0.0), vertex: k.var(NONE) };
            k.range(lane, len, WARP, |i| {
                let next = candidate(i);
                held.replace_if(next.beats(held.get()), next);
            });

            let (slot, list_end) = (k.var(list.load(0)), list.load(1));
            k.repeat(|| {
                let winner = held.get().best_in_warp(k);
                k.when(lane.eq(0), || {
                    p.best_scores.store(slot.get(), winner.score);
                    p.best_vertices.store(slot.get(), winner.vertex);
                });
                let owner = k.ballot(!winner.beats(held.get())).trailing_zeros();
                let owned = candidate(lane.mul_add(WARP, owner));
                let unlisted =
                    Candidate { score: winner.beats(owned).select(owned.score, 0.0), ..owned };
                held.replace_if(lane.eq(owner), unlisted.best_in_warp(k));
                slot.update(|slot| slot + 1);
                slot.get().lt(list_end) & winner.score.gt(0.0)
            });
        });
    }
}

/// The best `top` of each run of cells between `bounds`. Without `vertices`, a run has a cell for
/// each vertex in order. With them, no vertex may be twice in a run. No score is negative.
///
/// # Panics
/// Unless the bounds rise, and lie within the buffers.
pub(crate) fn best_of_runs(
    gpu: &Gpu,
    scores: &Buffer<f64>,
    vertices: Option<&Buffer<u32>>,
    bounds: &[u32],
    top: usize,
) -> Result<Vec<Vec<Scored>>, Error> {
    let cells = vertices.map_or(scores.len(), |vertices| vertices.len().min(scores.len()));
    let end = *bounds.last().expect("there is a bound more than there are runs");
    assert!(bounds.is_sorted() && end as usize <= cells, "the runs must lie within the cells");
    // The kernel always lists one.
    let longest_list = top.clamp(1, TILE as usize) as u32;
    let (mut tile_starts, mut list_starts, mut listed) = (Vec::new(), vec![0], 0);
    let mut lists_of_runs = Vec::new();
    for run in bounds.windows(2) {
        let first = listed as usize;
        for start in (run[0]..run[1]).step_by(TILE as usize) {
            listed += longest_list.min(run[1] - start);
            tile_starts.push(start);
            list_starts.push(listed);
        }
        lists_of_runs.push(first..listed as usize);
    }
    let tiles = tile_starts.len();
    tile_starts.push(end);

    let (best_scores, best_vertices) =
        (&mut gpu.zeros(listed as usize)?, &mut gpu.zeros(listed as usize)?);
    let unread = gpu.allocate(0)?;
    let kernel = Shortlist {
        scores,
        named: vertices.is_some().into(),
        vertices: vertices.unwrap_or(&unread),
        tiles: tiles as u32,
        tile_starts: &gpu.upload(&tile_starts)?,
        list_starts: &gpu.upload(&list_starts)?,
        best_scores,
        best_vertices,
    };
    // SAFETY: the tiles lie within the cells, and no shortlist is empty.
    unsafe { gpu.launch(Grid::strided(tiles * WARP as usize), kernel) }?;
    let (best_scores, best_vertices) = (best_scores.download()?, best_vertices.download()?);
    let merged = lists_of_runs.into_par_iter().zip(bounds).map(|(lists, &start)| {
        let (mut best, first) = (Best::new(top), if vertices.is_some() { 0 } else { start });
        for slot in lists.filter(|&slot| best_scores[slot] > 0.0) {
            best.offer(best_vertices[slot] - first, best_scores[slot]);
        }
        best.sorted()
    });
    Ok(merged.collect())
}

/// What [`best_of_runs`] downloads for a run of this many cells.
pub(crate) fn shortlist_bytes(cells: usize, top: usize) -> usize {
    let listed = cells.div_ceil(TILE as usize).saturating_mul(top).min(cells);
    listed * (size_of::<f64>() + size_of::<u32>())
}

pub(crate) fn kernels() -> Vec<KernelInfo> {
    vec![KernelInfo::of::<Shortlist>()]
}
