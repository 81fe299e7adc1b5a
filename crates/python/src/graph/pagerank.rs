//! PageRank, for one set of seeds or for each of many sources.

use graphalg::{PageRank, PersonalizedPageRank, Ranks, Stop};
use pyo3::prelude::*;

use super::{Edges, Graph, shortlist_columns};
use crate::arrays::{Array, Floats, Numpy};
use crate::call::Call;
use crate::failure::Result;
use crate::options::{Ending, With, stop_word};

/// The options that these jobs share.
#[derive(FromPyObject)]
pub struct Walk {
    damping: f64,
    weighted: bool,
    tolerance: Option<f64>,
    max_iterations: usize,
    iterations: Option<usize>,
}

impl Walk {
    fn for_each_of(&self, sources: &[u32]) -> PersonalizedPageRank {
        PersonalizedPageRank::from_sources(sources.iter().copied())
            .damping(self.damping)
            .weighted(self.weighted)
            .with(self.tolerance, PersonalizedPageRank::tolerance)
            .max_iterations(self.max_iterations)
            .with(self.iterations, PersonalizedPageRank::iterations)
    }
}

pub(super) fn scores_and_ending<T>(ranks: Ranks<T>) -> (Floats, Ending)
where
    Vec<T>: Into<Floats>,
{
    (ranks.scores.into(), (ranks.iterations, ranks.residual, stop_word(ranks.stop)))
}

/// Why the first source that did not converge stopped, if there is one.
fn worst_stop(mut stops: impl Iterator<Item = Stop>) -> &'static str {
    stop_word(stops.find(|stop| !stop.is_converged()).unwrap_or(Stop::Converged))
}

fn rows_and_worst_ending<T>(all: Vec<Ranks<T>>) -> Result<(Floats, Ending)>
where
    Vec<T>: Into<Floats>,
{
    let ending = (
        all.iter().map(|ranks| ranks.iterations).max().unwrap_or(0),
        all.iter().map(|ranks| ranks.residual).fold(0.0, f64::max),
        worst_stop(all.iter().map(|ranks| ranks.stop)),
    );
    let len = all.iter().map(|ranks| ranks.scores.len()).sum();
    Ok((Numpy::of(len, all.into_iter().flat_map(|ranks| ranks.scores))?.0.into(), ending))
}

#[pyfunction]
pub fn pagerank(
    call: Call<'_>,
    graph: Graph,
    walk: Walk,
    seeds: Option<(Array<u32>, Array<f64>)>,
    single: bool,
) -> PyResult<(Floats, Ending)> {
    call.run(move |job| {
        let ranking = PageRank::default()
            .damping(walk.damping)
            .weighted(walk.weighted)
            .with(walk.tolerance, PageRank::tolerance)
            .max_iterations(walk.max_iterations)
            .with(walk.iterations, PageRank::iterations)
            .with(seeds, |ranking, (vertices, shares)| {
                ranking.personalize(vertices.iter().copied().zip(shares.iter().copied()))
            })
            .on_progress(job.observer());
        Ok(match single {
            true => scores_and_ending(ranking.run_in::<f32>(&job.device, &graph)?),
            false => scores_and_ending(ranking.run(&job.device, &graph)?),
        })
    })
}

#[pyfunction]
pub fn personalized_pagerank(
    call: Call<'_>,
    graph: Graph,
    sources: Array<u32>,
    walk: Walk,
    single: bool,
) -> PyResult<(Floats, Ending)> {
    call.run(move |job| {
        let ranking = walk.for_each_of(&sources).on_progress(job.observer());
        match single {
            true => rows_and_worst_ending(ranking.run_in::<f32>(&job.device, &graph)?),
            false => rows_and_worst_ending(ranking.run(&job.device, &graph)?),
        }
    })
}

#[pyfunction]
pub fn recommend(
    call: Call<'_>,
    graph: Graph,
    sources: Array<u32>,
    top: usize,
    walk: Walk,
) -> PyResult<(Edges, &'static str)> {
    call.run(move |job| {
        let ranking = walk.for_each_of(&sources).on_progress(job.observer());
        let found = ranking.recommend(&job.device, &graph, top)?;
        let stop = worst_stop(found.iter().map(|one| one.stop));
        Ok((shortlist_columns(&sources, found.into_iter().map(|one| one.best)), stop))
    })
}
