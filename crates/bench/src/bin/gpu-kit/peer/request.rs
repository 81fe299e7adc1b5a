//! A task as the scripts take it: raw arrays in files, and a line of JSON that names them.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use bench::arrays::{columns, compressed_rows};
use compressed_sensing::generate::SparseProblem;
use graphalg::Graph;
use jobs::Task;
use ptx_launch::Element;
use serde_json::{Value, json};

/// A file appears whole or not at all, because a later worker may use it.
fn save<T: Element>(folder: &Path, name: &str, values: &[T]) -> Result<()> {
    let draft = folder.join("draft");
    fs::write(&draft, bytemuck::cast_slice(values))?;
    Ok(fs::rename(draft, folder.join(name))?)
}

/// Jobs share the files of a graph or a matrix, which go by its size. If two inputs of one size
/// ever differed, the check of the answer would fail.
fn graph_arrays(folder: &Path, graph: &Graph) -> Result<Value> {
    let stem = format!("graph-{}-{}", graph.vertex_count(), graph.edge_count());
    let (offsets, targets) = (format!("{stem}-offsets.int32"), format!("{stem}-targets.int32"));
    if !folder.join(&targets).exists() {
        let rows = compressed_rows(graph, |vertex| graph.neighbours(vertex).iter().copied());
        save(folder, &offsets, &rows[0])?;
        save(folder, &targets, &rows[1])?;
    }
    Ok(json!({"offsets": offsets, "targets": targets}))
}

fn weighted_graph_arrays(folder: &Path, graph: &Graph) -> Result<Value> {
    let edges = (0..graph.vertex_count() as u32).flat_map(|vertex| graph.edges_from(vertex));
    save(folder, "weights.float32", &edges.map(|(_, weight)| weight as f32).collect::<Vec<_>>())?;
    let mut arrays = graph_arrays(folder, graph)?;
    arrays["weights"] = "weights.float32".into();
    Ok(arrays)
}

fn matrix_arrays(folder: &Path, problem: &SparseProblem<f32>) -> Result<Value> {
    let name = format!("matrix-{}-{}.float32", problem.measurements.len(), problem.signal.len());
    if !folder.join(&name).exists() {
        save(folder, &name, &columns(problem))?;
    }
    Ok(json!({"values": name}))
}

fn position_arrays(folder: &Path, positions: &[usize]) -> Result<Value> {
    let positions: Vec<u32> = positions.iter().map(|&position| position as u32).collect();
    save(folder, "positions.int32", &positions)?;
    Ok(json!({"positions": "positions.int32"}))
}

/// The `arrays` stay on the GPU between calls, and the `input` is uploaded for each.
pub fn for_task(folder: &Path, task: &Task) -> Result<Value> {
    let request = |job: &str, arrays: Value, input: &[f32], settings: Value| {
        save(folder, "input.float32", input)?;
        Ok(json!({"job": job, "arrays": arrays, "input": "input.float32", "settings": settings}))
    };
    let on_matrix = |job, problem: &SparseProblem<f32>, input, mut settings: Value| {
        settings["rows"] = problem.measurements.len().into();
        request(job, matrix_arrays(folder, problem)?, input, settings)
    };
    let transform = |job, picture: &[f32], positions| {
        let settings = json!({"side": picture.len().isqrt(), "repeats": Task::PRODUCTS});
        request(job, position_arrays(folder, positions)?, picture, settings)
    };
    let (once, repeated) = (json!({"repeats": 1}), json!({"repeats": Task::PRODUCTS}));
    match task {
        Task::Bfs(graph, source) => {
            request("bfs", graph_arrays(folder, graph)?, &[], json!({"source": source}))
        }
        Task::PageRank(graph, iterations) => {
            let settings = json!({"iterations": iterations, "damping": Task::DAMPING});
            request("pagerank", graph_arrays(folder, graph)?, &[], settings)
        }
        Task::FloydWarshall(graph) => {
            request("floyd_warshall", weighted_graph_arrays(folder, graph)?, &[], json!({}))
        }
        Task::Apply(problem, x) => on_matrix("apply", problem, x, repeated),
        Task::ApplyBatch(problem, batch) => on_matrix("apply", problem, batch, once),
        Task::ApplyAdjoint(problem) => {
            on_matrix("apply_adjoint", problem, &problem.measurements, repeated)
        }
        Task::AdjointBatch(problem, batch) => on_matrix("apply_adjoint", problem, batch, once),
        Task::Iht(problem, sparsity) => {
            let settings = json!({"sparsity": sparsity, "residual": Task::RESIDUAL});
            on_matrix("iht", problem, &problem.measurements, settings)
        }
        Task::Amp(problem) => {
            let settings = json!({"threshold": Task::AMP_THRESHOLD, "residual": Task::RESIDUAL});
            on_matrix("amp", problem, &problem.measurements, settings)
        }
        Task::Dct(picture, positions) => transform("dct", picture, positions),
        Task::Fourier(picture, positions) => transform("fourier", picture, positions),
        Task::SoftThreshold(x, level) => {
            request("soft_threshold", json!({}), x, json!({"level": level}))
        }
        Task::Denoise(picture, iterations, weight) => {
            let side = picture.len().isqrt();
            let settings = json!({"side": side, "iterations": iterations, "weight": weight});
            request("denoise", json!({}), picture, settings)
        }
        Task::Mri(problem, iterations, weight) => {
            // Sparsewarp uploads the maps for each call too.
            let input = [problem.scan.samples(), &problem.maps].concat();
            let side = problem.image.len().isqrt();
            let settings = json!({"side": side, "iterations": iterations, "weight": weight});
            request("mri", json!({}), bytemuck::cast_slice(&input), settings)
        }
        Task::Components(_) | Task::Reach(_) => bail!("PyTorch has no such job"),
    }
}
