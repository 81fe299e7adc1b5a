//! The costs of graph jobs.

use anyhow::{Context, Result, bail};
use graphalg::{Bfs, Device, LabelPropagation, NONE, PageRank, Reach, ShortestPaths};
use ptx_launch::Activity;

use super::{Row, Target, profile, sectors};
use crate::workloads::graphs::{self as jobs, NamedGraph};
use crate::{Job, Task, baseline};

const BUSIEST_WARP_FACTOR: f64 = 20.0;

/// Our profile, once the answer is checked.
fn ours(job: &Job) -> Result<Activity> {
    Ok(profile(|device, _| job.check_parity(device))?.1)
}

fn against_baseline(name: &str, job: &Job, sector_factor: f64) -> Result<Vec<Row>> {
    let task = job.task.as_ref().context("the job has no baseline")?;
    let ((), theirs) = profile(|_, gpu| baseline::check(job, &baseline::run(gpu, task)?()))?;
    let ours = ours(job)?;
    let row = |measure, count: fn(&Activity) -> u64, factor| {
        Row::new(
            name,
            measure,
            count(&ours),
            Target::Fewer { baseline: count(&theirs), factor },
            &ours,
        )
    };
    Ok(vec![
        row("sectors", sectors, sector_factor),
        row("busiest warp", |activity| activity.counts().busiest_warp, BUSIEST_WARP_FACTOR),
    ])
}

/// Whole searches of a Kronecker graph: from its largest hub, from a vertex of median degree, and
/// from a leaf.
pub fn bfs(scale: u32, seed: u64) -> Result<Vec<Row>> {
    let input = NamedGraph::kronecker(scale, seed)?;
    let levels = Bfs::from_source(input.source).run(&Device::cpu(), &input.graph)?.levels;
    let mut reached: Vec<u32> = (0..1 << scale).filter(|&v| levels[v as usize] != NONE).collect();
    reached.sort_by_key(|&vertex| input.graph.neighbours(vertex).len());
    let sources = [
        ("hub", input.source),
        ("median vertex", reached[reached.len() / 2]),
        ("leaf", reached[0]),
    ];
    let rows = sources.into_iter().map(|(kind, source)| {
        let job = jobs::bfs(NamedGraph { source, ..input.clone() })?;
        against_baseline(&format!("BFS, {}, from a {kind}", input.name), &job, 5.0)
    });
    Ok(rows.collect::<Result<Vec<_>>>()?.concat())
}

/// PageRank on a Kronecker graph, with the launch that starts it.
pub fn pagerank(scale: u32, seed: u64) -> Result<Vec<Row>> {
    let job = jobs::pagerank::<f32>(NamedGraph::kronecker(scale, seed)?);
    against_baseline(&format!("PageRank, {}", job.input), &job, 2.5)
}

/// Floyd-Warshall on this many vertices.
pub fn floyd_warshall(vertices: u32) -> Result<Vec<Row>> {
    // The baseline never branches on the data, so each pivot costs it the same.
    const PIVOTS: usize = 4;
    let job = jobs::floyd_warshall::<f32>(vertices)?;
    let Some(Task::FloydWarshall(graph)) = &job.task else { bail!("the job has no baseline") };
    let (_, theirs) = profile(|_, gpu| baseline::floyd_warshall(gpu, graph, PIVOTS))?;
    let baseline = sectors(&theirs) * u64::from(vertices) / PIVOTS as u64;
    let (name, ours) = (format!("Floyd-Warshall, {}", job.input), ours(&job)?);
    Ok(vec![
        Row::new(&name, "sectors", sectors(&ours), Target::Fewer { baseline, factor: 20.0 }, &ours),
        Row::new(&name, "bank conflicts", ours.counts().bank_conflicts, Target::Zero, &ours),
    ])
}

/// How often graph jobs with many steps make the host wait.
pub fn graph_synchronisations() -> Result<Vec<Row>> {
    let NamedGraph { name, graph, source } = NamedGraph::grid(100)?.weighted()?;
    let (tree, bfs) = profile(|device, _| Ok(Bfs::from_source(source).run(device, &graph)?))?;
    let levels = tree.levels.into_iter().max().unwrap_or(0) as usize;
    let paths = ShortestPaths::from_source(source);
    let (_, paths) = profile(|device, _| Ok(paths.run_in::<f32>(device, &graph)?))?;
    let (_, reach) = profile(|device, _| Ok(Reach::from_sources([source]).run(device, &graph)?))?;
    let (ranks, pagerank) =
        profile(|device, _| Ok(PageRank::default().run_in::<f32>(device, &graph)?))?;
    let propagation = LabelPropagation::default().synchronous(24);
    let (found, communities) = profile(|device, _| Ok(propagation.run(device, &graph)?))?;
    let named = |job: &str| format!("{job}, {name}");
    Ok(vec![
        Row::looks(&named("BFS"), &bfs, 2, levels, "levels"),
        Row::looks(&named("Shortest paths"), &paths, 2, levels, "levels"),
        Row::looks(&named("Reachability"), &reach, 1, levels, "levels"),
        Row::looks(&named("PageRank"), &pagerank, 1, ranks.iterations, "iterations"),
        Row::looks(&named("Label propagation"), &communities, 1, found.iterations, "rounds"),
    ])
}
