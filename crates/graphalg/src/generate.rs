//! Seeded graphs for tests and benchmarks. A seed gives the same edges on any number of threads,
//! but perhaps not in another release: store the graph, not its seed.

use ptx_launch::unstable::parallel::*;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::Error;
use crate::error::{Result, check_limit};
use crate::graph::MAX_VERTICES;
use crate::memory::reserve;

/// Edges drawn from one random stream.
const BATCH: usize = 1 << 16;

/// A Graph500 Kronecker graph: `edge_factor` × 2^`scale` edges on 2^`scale` vertices.
///
/// Vertices are shuffled. Some edges are self-loops or repeats, and many vertices have no edge.
///
/// ```
/// let edges = graphalg::generate::kronecker(8, 16, 1)?;
/// let graph = graphalg::Graph::builder().vertices(256).undirected(true).edges(&edges)?;
/// assert_eq!(graph.edge_count() + graph.merged_edges(), 4096);
/// # Ok::<(), graphalg::Error>(())
/// ```
pub fn kronecker(scale: u32, edge_factor: usize, seed: u64) -> Result<Vec<(u32, u32)>> {
    if scale > MAX_VERTICES.ilog2() {
        return Err(Error::TooLarge(format!("the scale is {scale}, but at most 30 is possible")));
    }
    let count = edge_factor.saturating_mul(1 << scale);
    let mut edges = reserve(count, format_args!("{count} edges"))?;
    edges.resize(count, (0, 0));
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut names = reserve(1 << scale, format_args!("2^{scale} vertices"))?;
    names.extend(0..1u32 << scale);
    names.shuffle(&mut rng);
    let seeds: Vec<u64> = (0..count.div_ceil(BATCH)).map(|_| rng.random()).collect();

    edges.par_chunks_mut(BATCH).zip(seeds).for_each(|(batch, seed)| {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        batch.fill_with(|| {
            let (from, to) = (0..scale).fold((0, 0), |(from, to), _| {
                // The four quadrants have odds 0.57, 0.19, 0.19 and 0.05.
                let draw: f32 = rng.random();
                let quadrant: usize =
                    [0.57, 0.76, 0.95].map(|edge| usize::from(draw >= edge)).iter().sum();
                (2 * from + quadrant / 2, 2 * to + quadrant % 2)
            });
            (names[from], names[to])
        });
    });
    Ok(edges)
}

/// A grid in which vertex `row * columns + column` has an edge to its right and one downwards.
pub fn grid(rows: u32, columns: u32) -> Result<Vec<(u32, u32)>> {
    let count = (rows as usize).saturating_mul(columns as usize);
    check_limit(count, MAX_VERTICES, "vertices")?;
    let mut edges = reserve(2 * count, format_args!("a {rows}×{columns} grid"))?;
    for vertex in 0..rows * columns {
        edges.extend((vertex % columns + 1 < columns).then_some((vertex, vertex + 1)));
        edges.extend((vertex / columns + 1 < rows).then_some((vertex, vertex + columns)));
    }
    Ok(edges)
}

/// `count` whole weights from 1 to 255, as the GAP benchmark uses.
pub fn weights(count: usize, seed: u64) -> Result<Vec<f64>> {
    let mut weights = reserve(count, format_args!("{count} weights"))?;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(!seed);
    weights.resize_with(count, || rng.random_range(1..=255u8).into());
    Ok(weights)
}
