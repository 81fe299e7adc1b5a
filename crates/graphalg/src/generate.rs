//! Seeded graphs for tests and benchmarks. A seed gives the same edges on any number of threads.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::error::{Result, ensure};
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
    ensure(scale <= 30, format_args!("the scale is {scale}, but at most 30 is possible"))?;
    let count = edge_factor.saturating_mul(1 << scale);
    let mut edges = reserve(count, format_args!("{count} edges"))?;
    edges.resize(count, (0, 0));
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut names: Vec<u32> = (0..1 << scale).collect();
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
    let count = u64::from(rows) * u64::from(columns);
    ensure(
        count <= i32::MAX as u64,
        format_args!("a {rows}×{columns} grid has too many vertices"),
    )?;
    let mut edges = reserve(2 * count as usize, format_args!("a {rows}×{columns} grid"))?;
    for vertex in 0..rows * columns {
        edges.extend((vertex % columns + 1 < columns).then_some((vertex, vertex + 1)));
        edges.extend((vertex / columns + 1 < rows).then_some((vertex, vertex + columns)));
    }
    Ok(edges)
}

/// `count` whole weights from 1 to 255, as the GAP benchmark uses.
pub fn weights(count: usize, seed: u64) -> impl Iterator<Item = f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(!seed);
    (0..count).map(move |_| rng.random_range(1..=255u8).into())
}
