//! Checks both measures against one search from each vertex, along the arcs.

use ptx_launch::Device;

use super::{Proximity, closeness};
use crate::error::{Result, verified};
use crate::{Bfs, Graph, NONE, ShortestPaths};

fn distances_from(graph: &Graph, source: u32, weighted: bool) -> Result<Vec<f64>> {
    if weighted {
        return Ok(ShortestPaths::from_source(source).run(&Device::cpu(), graph)?.distances);
    }
    let levels = Bfs::from_source(source).run(&Device::cpu(), graph)?.levels;
    let distance = |level| if level == NONE { f64::INFINITY } else { f64::from(level) };
    Ok(levels.into_iter().map(distance).collect())
}

pub(super) fn verify(graph: &Graph, weighted: bool, found: &Proximity) -> Result<()> {
    graph.check_per_vertex("closeness", &found.closeness)?;
    graph.check_per_vertex("harmonic", &found.harmonic)?;
    if weighted {
        graph.heaviest()?;
    }
    let count = graph.vertex_count();
    let mut sums = vec![(0, 0.0, 0.0); count];
    for source in 0..count as u32 {
        let distances = distances_from(graph, source, weighted)?;
        for ((reaching, total, harmonic), distance) in sums.iter_mut().zip(distances) {
            if distance.is_finite() {
                *reaching += 1;
                *total += distance;
                *harmonic += if distance > 0.0 { distance.recip() } else { 0.0 };
            }
        }
    }
    // Both a path and a sum have fewer terms than there are vertices.
    let rounding = 4.0 * (count + 2) as f64 * f64::EPSILON;
    let agree = |found: f64, expected: f64| (found - expected).abs() <= rounding * expected;
    sums.into_iter().enumerate().try_for_each(|(vertex, (reaching, total, harmonic))| {
        let closeness = closeness(reaching - 1, total, count);
        verified(
            agree(found.closeness[vertex], closeness) && agree(found.harmonic[vertex], harmonic),
            format_args!("vertex {vertex} has closeness {closeness} and harmonic {harmonic}"),
        )
    })
}
