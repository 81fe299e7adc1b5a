//! `sparsewarp generate`

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use graphalg::generate;
use ptx_launch::Device;

use crate::sensing::{LowRank, PhantomScan, Problem, RadialMask};
use crate::session::{Common, InPrecision, Outcome, Session};
use crate::usage::Usage;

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
    /// Some entries of a random matrix of low rank, as a Matrix Market file
    LowRank(LowRank),
    /// A mask of lines through the constant term, for `sense --fourier-mask`
    RadialMask(RadialMask),
    /// An undersampled MRI scan of the Shepp-Logan phantom, as .npy or .cfl, for `mri`
    Scan(PhantomScan),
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
            Self::LowRank(ref matrix) => matrix.run(common),
            Self::RadialMask(ref mask) => mask.run(common),
            Self::Scan(ref scan) => scan.run(common),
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
            Some(other @ ("json" | "npy" | "mtx" | "png" | "gz" | "cfl" | "hdr")) => bail!(Usage(
                format!("an edge list cannot be written as `.{other}`: use .txt or .csv")
            )),
            _ => " ",
        };
        let edges = session.compute(|_| make())?;
        let weights = generate::weights(if self.weighted { edges.len() } else { 0 }, self.seed)?;
        destination.write(|out| {
            if separator == "," {
                writeln!(out, "source,target{}", if self.weighted { ",weight" } else { "" })?;
            }
            edges.iter().enumerate().try_for_each(|(i, (from, to))| match weights.get(i) {
                Some(weight) => writeln!(out, "{from}{separator}{to}{separator}{weight}"),
                None => writeln!(out, "{from}{separator}{to}"),
            })
        })?;
        session.record("edges", edges.len());
        session.finish(format_args!("made {} edges", edges.len()))
    }
}
