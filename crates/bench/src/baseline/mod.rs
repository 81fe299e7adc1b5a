//! The kernels of oxicuda-graphalg and oxicuda-cs, with a thread for each row, in the obvious
//! host loops. Each run uploads and compiles before its first launch, where device time starts.

mod graphs;
mod sensing;

use anyhow::Result;
use ptx_launch::ptx::Block;
use ptx_launch::unstable::ForeignKernel;
use ptx_launch::{Device, Gpu};

pub(crate) use graphs::floyd_warshall;

use crate::job::answer;
use crate::{Answer, Job, Task};

fn load(gpu: &Gpu, name: &str, ptx: fn(u32) -> String) -> Result<ForeignKernel> {
    let block = if name == "fw_inner" { Block::new(16, 16) } else { Block::new(256, 1) };
    Ok(ForeignKernel::load(gpu, &ptx(gpu.sm()), &format!("{name}_kernel"), block)?)
}

/// Does a task with the baseline kernels. Some race by design, which a simulator must allow.
pub fn run(gpu: &Gpu, task: &Task) -> Result<Answer> {
    Ok(match task {
        Task::Bfs(graph, source) => answer(graphs::bfs(gpu, graph, *source)?),
        Task::PageRank(graph, iterations) => answer(graphs::pagerank(gpu, graph, *iterations)?),
        Task::FloydWarshall(graph) => answer(floyd_warshall(gpu, graph, graph.vertex_count())?),
        Task::Components(graph) => answer(graphs::components(gpu, graph)?),
        Task::Reach(graph) => answer(graphs::reach(gpu, graph)?),
        Task::Apply(problem, x) => answer(sensing::products(gpu, problem, x, false)?),
        Task::ApplyAdjoint(problem) => {
            answer(sensing::products(gpu, problem, &problem.measurements, true)?)
        }
        Task::Iht(problem, sparsity) => answer(sensing::iht(gpu, problem, *sparsity)?),
        Task::Amp(problem) => answer(sensing::amp(gpu, problem)?),
        Task::SoftThreshold(x, lambda) => answer(sensing::soft_threshold(gpu, x, *lambda)?),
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
