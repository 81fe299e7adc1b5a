//! Checks scores from their definitions, on the graph as it was given.

use std::collections::BTreeSet;

use ptx_launch::unstable::parallel::*;

use super::Measure;
use crate::Graph;
use crate::error::{Result, ensure, verified};

/// The relative error of a worth in fixed point, at the highest degree that a graph can have.
const ROUNDING: f64 = 1e-8;

fn neighbours(graph: &Graph, vertex: u32) -> BTreeSet<u32> {
    graph.neighbours(vertex).iter().chain(graph.incoming().row(vertex as usize)).copied().collect()
}

pub(super) fn verify(
    graph: &Graph,
    measure: Measure,
    pairs: &[(u32, u32)],
    scores: &[f64],
) -> Result<()> {
    let (have, need) = (scores.len(), pairs.len());
    ensure(have == need, format_args!("there are {have} scores for {need} pairs"))?;
    // Made here once, rather than by every thread that first needs it.
    graph.incoming();
    let degree = |vertex| {
        let around = neighbours(graph, vertex);
        (around.len() + usize::from(around.contains(&vertex))) as f64
    };
    let degrees: Vec<f64> = match measure {
        Measure::Jaccard => Vec::new(),
        Measure::AdamicAdar => {
            (0..graph.vertex_count() as u32).into_par_iter().map(degree).collect()
        }
    };
    let check = |(a, b): (u32, u32), score: f64| {
        graph.check_vertex(a.max(b))?;
        let [of_a, of_b] = [a, b].map(|vertex| neighbours(graph, vertex));
        let common = of_a.intersection(&of_b).filter(|&&vertex| vertex != a && vertex != b);
        let right: f64 = match measure {
            Measure::Jaccard => common.count() as f64 / of_a.union(&of_b).count().max(1) as f64,
            Measure::AdamicAdar => {
                common.map(|&vertex| degrees[vertex as usize].ln().recip()).sum()
            }
        };
        verified(
            score == right || (score / right - 1.0).abs() <= ROUNDING,
            format_args!("vertices {a} and {b} score {}, not {score}", right.abs()),
        )
    };
    let fault =
        pairs.par_iter().zip(scores).find_map_first(|(&pair, &score)| check(pair, score).err());
    fault.map_or(Ok(()), Err)
}
