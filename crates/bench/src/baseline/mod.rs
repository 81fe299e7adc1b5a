//! The kernels of oxicuda-graphalg and oxicuda-cs, with a thread for each row, in the obvious
//! host loops. Each run uploads and compiles before its first launch, where device time starts.

mod graphs;
mod sensing;

use anyhow::{Context, Result, bail};
use jobs::costs::{BaselineCounts, Measure, Profile};
use jobs::{Answer, Job, Task, answer};
use ptx_launch::ptx::Block;
use ptx_launch::unstable::ForeignKernel;
use ptx_launch::{Device, Gpu};

fn load(gpu: &Gpu, name: &str, ptx: fn(u32) -> String) -> Result<ForeignKernel> {
    let block = if name == "fw_inner" { Block::new(16, 16) } else { Block::new(256, 1) };
    Ok(ForeignKernel::load(gpu, &ptx(gpu.sm()), &format!("{name}_kernel"), block)?)
}

/// Does a task with the baseline kernels. Some race by design, which a simulator must allow.
pub fn run(gpu: &Gpu, task: &Task) -> Result<Answer> {
    Ok(match task {
        Task::Bfs(graph, source) => answer(graphs::bfs(gpu, graph, *source)?),
        Task::PageRank(graph, iterations) => answer(graphs::pagerank(gpu, graph, *iterations)?),
        Task::FloydWarshall(graph) => {
            answer(graphs::floyd_warshall(gpu, graph, graph.vertex_count())?)
        }
        Task::Components(graph) => answer(graphs::components(gpu, graph)?),
        Task::Reach(graph) => answer(graphs::reach(gpu, graph)?),
        Task::Apply(problem, x) => answer(sensing::products(gpu, problem, x, false)?),
        Task::ApplyAdjoint(problem) => {
            answer(sensing::products(gpu, problem, &problem.measurements, true)?)
        }
        Task::Iht(problem, sparsity) => answer(sensing::iht(gpu, problem, *sparsity)?),
        Task::Amp(problem) => answer(sensing::amp(gpu, problem)?),
        Task::SoftThreshold(x, lambda) => answer(sensing::soft_threshold(gpu, x, *lambda)?),
        _ => bail!("the baseline has no kernel for this job"),
    })
}

/// Whether the baseline has kernels for a task.
pub fn can_do(task: &Task) -> bool {
    use Task::{AdjointBatch, ApplyBatch, Dct, Denoise, Fourier, Mri};
    !matches!(
        task,
        ApplyBatch(..) | AdjointBatch(..) | Dct(..) | Fourier(..) | Denoise(..) | Mri(..)
    )
}

/// What a job costs the baseline on the simulator.
pub fn count(job: &Job) -> Result<BaselineCounts> {
    // Floyd-Warshall never branches on the data, so each pivot costs the same.
    const PIVOTS: usize = 4;
    let task = job.task.as_ref().context("the job has no baseline")?;
    let (scale, profile) = Profile::of("baseline", |device| {
        let gpu = device.gpu().context("the simulator is a GPU")?;
        if let Task::FloydWarshall(graph) = task {
            graphs::floyd_warshall(gpu, graph, PIVOTS)?;
            return Ok((graph.vertex_count() / PIVOTS) as u64);
        }
        check(job, &run(gpu, task)?()).map(|()| 1)
    })?;
    Ok(BaselineCounts {
        sectors: scale * profile.count(Measure::Sectors),
        busiest_warp: scale * profile.count(Measure::BusiestWarp),
    })
}

/// Fails unless `found` is the right answer for the baseline: the CPU's, except that its
/// PageRank has no term for vertices without edges.
pub fn check(job: &Job, found: &[f64]) -> Result<()> {
    let expected = match &job.task {
        Some(Task::PageRank(graph, iterations)) => {
            answer(graphs::leaking_pagerank_on_cpu(graph, *iterations))
        }
        _ => job.run(&Device::cpu())?,
    };
    job.compare(&expected(), found)
}
