//! `sparsewarp generate`

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use compressed_sensing::generate::SparseProblem;
use graphalg::generate;
use ptx_launch::{Device, Real};

use crate::session::{Common, InPrecision, Outcome, Session, Usage};
use crate::table::{Results, write_array};

#[derive(Subcommand)]
pub enum Generate {
    /// A Graph500 Kronecker graph, as an edge list with repeats and self-loops
    Kronecker {
        /// There are 2^SCALE ids
        #[arg(long)]
        scale: u32,
        /// The edges for each id
        #[arg(long, default_value_t = 16)]
        edge_factor: usize,
        #[command(flatten)]
        edges: EdgeList,
    },
    /// A grid, as an edge list with each edge once
    Grid {
        /// The grid's height
        #[arg(long)]
        rows: u32,
        /// The grid's width
        #[arg(long)]
        columns: u32,
        #[command(flatten)]
        edges: EdgeList,
    },
    /// A Gaussian matrix, a sparse signal of ±1, and its measurements
    SparseProblem(Problem),
}

#[derive(Args)]
pub struct EdgeList {
    /// Give each edge a whole weight from 1 to 255
    #[arg(long)]
    weighted: bool,
    /// The same seed gives the same file
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

#[derive(Args)]
pub struct Problem {
    /// The number of measurements
    #[arg(long)]
    rows: usize,
    /// The length of the signal
    #[arg(long)]
    columns: usize,
    /// The nonzero entries in the signal
    #[arg(long, value_name = "K")]
    sparsity: usize,
    /// The same seed gives the same files
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Write the matrix here
    #[arg(long, value_name = "FILE")]
    matrix: PathBuf,
    /// Write the measurements here
    #[arg(long, value_name = "FILE")]
    measurements: PathBuf,
    /// Write the signal here
    #[arg(long, value_name = "FILE")]
    signal: Option<PathBuf>,
}

impl Generate {
    pub fn run(&self, common: &Common) -> Result<Outcome> {
        match *self {
            Self::Kronecker { scale, edge_factor, ref edges } => {
                edges.write(common, || generate::kronecker(scale, edge_factor, edges.seed))
            }
            Self::Grid { rows, columns, ref edges } => {
                edges.write(common, || generate::grid(rows, columns))
            }
            Self::SparseProblem(ref problem) => problem.run(common),
        }
    }
}

impl EdgeList {
    fn write(
        &self,
        common: &Common,
        make: impl FnOnce() -> Result<Vec<(u32, u32)>, graphalg::Error>,
    ) -> Result<Outcome> {
        let (destination, mut session) =
            (common.destination()?, Session::start(common, Device::cpu())?);
        let separator = match destination.extension().as_deref() {
            Some("csv") => ",",
            Some(other @ ("json" | "npy" | "mtx" | "png" | "gz")) => bail!(Usage(format!(
                "an edge list cannot be written as `.{other}`: use .txt or .csv"
            ))),
            _ => " ",
        };
        let edges = session.compute(|_| make())?;
        destination.write(|out| {
            if separator == "," {
                writeln!(out, "source,target{}", if self.weighted { ",weight" } else { "" })?;
            }
            edges.iter().zip(generate::weights(edges.len(), self.seed)).try_for_each(
                |((from, to), weight)| match self.weighted {
                    true => writeln!(out, "{from}{separator}{to}{separator}{weight}"),
                    false => writeln!(out, "{from}{separator}{to}"),
                },
            )
        })?;
        session.record("edges", edges.len());
        session.finish(format_args!("made {} edges", edges.len()))
    }
}

impl InPrecision for Problem {
    fn run_in<T: Real>(&self, common: &Common) -> Result<Outcome> {
        if common.output.is_some() {
            bail!(Usage("this makes several files: name them with --matrix, --measurements and --signal, not -o".into()));
        }
        let Self { rows, columns, sparsity, seed, .. } = *self;
        let (matrix, measurements) =
            (Results::new(Some(&self.matrix))?, Results::new(Some(&self.measurements))?);
        let signal = self.signal.as_deref().map(|path| Results::new(Some(path))).transpose()?;
        let mut session = Session::start(common, Device::cpu())?;
        let problem =
            session.compute(|_| SparseProblem::<T>::gaussian(rows, columns, sparsity, seed))?;

        let by_column: Vec<&[T]> =
            (0..columns).filter_map(|column| problem.matrix.column(column)).collect();
        let by_row: Vec<T> =
            (0..rows).flat_map(|row| by_column.iter().map(move |column| column[row])).collect();
        write_array(&matrix, &[rows, columns], &by_row)?;
        write_array(&measurements, &[rows], &problem.measurements)?;
        signal.map(|signal| write_array(&signal, &[columns], &problem.signal)).transpose()?;
        session.finish(format_args!("made a {rows}×{columns} problem with {sparsity} nonzeros"))
    }
}
