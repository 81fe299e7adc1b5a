//! sparsewarp's side of `cargo xtask bench`.
//!
//! It builds one job's input and prints the seconds that took. It then answers each line of its
//! standard input with the seconds taken: `run SETTING` does the job, and `save PATH` writes the
//! latest answer as little-endian `f64`s.

mod analysis;
mod fitting;
mod graphs;
mod input;
mod matrix_file;
mod mri;
mod peak;
mod sensing;

use std::fs;
use std::io::stdin;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use clap::Parser;
use graphalg::Real;

use input::{Input, Job, Precision};

/// The result of some work, and the seconds that it took.
type Timed<R> = (R, f64);

fn timed<R, E>(work: impl FnOnce() -> Result<R, E>) -> Result<Timed<R>>
where
    anyhow::Error: From<E>,
{
    let started = Instant::now();
    Ok((work()?, started.elapsed().as_secs_f64()))
}

/// Answers requests until there are no more. `answer` is not timed.
fn serve<I, R>(
    (built, build_seconds): Timed<I>,
    run: impl Fn(&I, f64) -> Result<Timed<R>>,
    answer: impl Fn(&R) -> Vec<f64>,
) -> Result<()> {
    println!("{build_seconds}");
    let mut latest = None;
    for line in stdin().lines() {
        let line = line?;
        let seconds = match line.split_once(' ') {
            Some(("run", setting)) => {
                // Two results at once would inflate the peak memory.
                drop(latest.take());
                latest.insert(run(&built, setting.parse()?)?).1
            }
            Some(("save", path)) => {
                let values = answer(&latest.as_ref().context("nothing has run yet")?.0);
                let bytes: Vec<u8> = values.into_iter().flat_map(f64::to_le_bytes).collect();
                timed(|| fs::write(path, bytes))?.1
            }
            _ => bail!("`{line}` is not a request"),
        };
        println!("{seconds}");
    }
    Ok(())
}

fn widened<T: Real>(values: &[T]) -> Vec<f64> {
    values.iter().map(|value| value.widen()).collect()
}

fn serve_in<T: Real>(input: &Input) -> Result<()> {
    match input.job {
        Job::Load => graphs::load(input),
        Job::Bfs => graphs::bfs(input),
        Job::Sssp => graphs::shortest_paths::<T>(input),
        Job::Components => graphs::components(input),
        Job::Pagerank => graphs::pagerank::<T>(input),
        Job::Triangles => graphs::triangles(input),
        Job::FloydWarshall => graphs::floyd_warshall::<T>(input),
        Job::MinPlusPeak => peak::min_plus::<T>(input),
        Job::ReadGigabyte => peak::read_gigabyte(),
        Job::Betweenness => analysis::betweenness(input),
        Job::Harmonic => analysis::harmonic(input),
        Job::Katz => analysis::katz(input),
        Job::Eigenvector => analysis::eigenvector(input),
        Job::Hits => analysis::hits(input),
        Job::Degrees => analysis::degrees(input),
        Job::Leiden => analysis::leiden(input),
        Job::Louvain => analysis::louvain(input),
        Job::Cores => analysis::cores(input),
        Job::Strong => analysis::strong_components(input),
        Job::Order => analysis::order(input),
        Job::Spanning => analysis::spanning_forest(input),
        Job::Routes => analysis::routes(input),
        Job::Personalized => analysis::personalized(input),
        Job::PersonalizedSingly => analysis::personalized_singly(input),
        Job::Jaccard => analysis::jaccard(input),
        Job::MostSimilar => analysis::most_similar(input),
        Job::Lasso => sensing::lasso::<T>(input),
        Job::Iht => sensing::iht::<T>(input),
        Job::Htp => sensing::htp::<T>(input),
        Job::Omp => sensing::omp::<T>(input),
        Job::Denoise => sensing::denoise::<T>(input),
        Job::LoadMatrix => matrix_file::load::<T>(input),
        Job::Regression => fitting::regression::<T>(input),
        Job::CrossValidation => fitting::cross_validation::<T>(input),
        Job::Completion => fitting::completion::<T>(input),
        Job::Sense => mri::sense::<T>(input),
        Job::Espirit => mri::espirit::<T>(input),
    }
}

fn main() -> Result<()> {
    let input = Input::parse();
    match input.precision {
        Precision::F32 => serve_in::<f32>(&input),
        Precision::F64 => serve_in::<f64>(&input),
    }
}
