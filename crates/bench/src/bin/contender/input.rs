//! The command line, and the files of raw little-endian values that it names.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{ArgAction, Parser, ValueEnum};
use graphalg::Real;

#[derive(Clone, Copy, ValueEnum)]
pub enum Job {
    Load,
    Bfs,
    Sssp,
    Components,
    Pagerank,
    Triangles,
    FloydWarshall,
    MinPlusPeak,
    ReadGigabyte,
    Betweenness,
    Harmonic,
    Katz,
    Eigenvector,
    Hits,
    Degrees,
    Leiden,
    Louvain,
    Cores,
    Strong,
    Order,
    Spanning,
    Routes,
    Personalized,
    PersonalizedSingly,
    Jaccard,
    MostSimilar,
    Lasso,
    Iht,
    Htp,
    Omp,
    Denoise,
    LoadMatrix,
    Regression,
    CrossValidation,
    Completion,
    Sense,
    Espirit,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Precision {
    F32,
    F64,
}

/// Does one job whenever `cargo xtask bench` asks
#[derive(Parser)]
pub struct Input {
    pub job: Job,
    #[arg(long, default_value = "f64")]
    pub precision: Precision,
    /// An edge list to load
    #[arg(long)]
    pub text: Option<PathBuf>,
    /// A .npy file to load
    #[arg(long)]
    pub array: Option<PathBuf>,
    /// Pairs of u32
    #[arg(long)]
    pub edges: Option<PathBuf>,
    #[arg(long, default_value_t = false, action = ArgAction::Set)]
    pub directed: bool,
    /// An f64 for each edge or cell
    #[arg(long)]
    pub weights: Option<PathBuf>,
    #[arg(long, default_value_t = 0)]
    pub source: u32,
    /// A u32 for each
    #[arg(long)]
    pub sources: Option<PathBuf>,
    /// Pairs of u32: the ends of routes, vertices to compare, or a matrix's known cells
    #[arg(long)]
    pub pairs: Option<PathBuf>,
    /// Katz's
    #[arg(long, default_value_t = 0.0)]
    pub alpha: f64,
    /// Rows of f64: weights, a sensing matrix, a picture or coil maps
    #[arg(long)]
    pub matrix: Option<PathBuf>,
    /// The rows of the matrix
    #[arg(long, default_value = "1")]
    pub rows: NonZeroUsize,
    /// Those of a sparse matrix, or of a scan
    #[arg(long, default_value_t = 1)]
    pub columns: usize,
    /// Pairs of u32: the cells to predict
    #[arg(long)]
    pub asked: Option<PathBuf>,
    /// f64 measurements, one signal's after another
    #[arg(long)]
    pub measured: Option<PathBuf>,
    #[arg(long, default_value_t = 0.0)]
    pub penalty: f64,
    #[arg(long, default_value_t = 1)]
    pub sparsity: usize,
    #[arg(long, default_value_t = 1)]
    pub rank: usize,
    #[arg(long, default_value_t = 5)]
    pub folds: usize,
    #[arg(long, default_value_t = 100)]
    pub alphas: usize,
}

fn values<const SIZE: usize, T>(path: Option<&Path>, read: fn([u8; SIZE]) -> T) -> Result<Vec<T>> {
    let path = path.context("this job needs another file: see --help")?;
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes.as_chunks().0.iter().copied().map(read).collect())
}

/// A file of `f64`s, rounded to `T`.
pub fn reals<T: Real>(path: Option<&Path>) -> Result<Vec<T>> {
    values(path, |bytes| T::of(f64::from_le_bytes(bytes)))
}

/// A file of `u32`s.
pub fn vertices(path: Option<&Path>) -> Result<Vec<u32>> {
    values(path, u32::from_le_bytes)
}

/// A file of pairs of `u32`s.
pub fn pairs(path: Option<&Path>) -> Result<Vec<(u32, u32)>> {
    let both = values(path, u64::from_le_bytes)?;
    Ok(both.into_iter().map(|both| (both as u32, (both >> 32) as u32)).collect())
}
