//! `sparsewarp separate`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};
use compressed_sensing::{RobustPca, Separation};
use formats::{Array, Labels, StoredArray};
use ptx_launch::Real;

use super::iterative::{Limits, limited, outcome};
use super::low_rank::{every_cell, write_factors};
use super::{finite_values, matrix_shape, run_in};
use crate::files::OutputPath;
use crate::output::Destination;
use crate::plot::{Plot, PlotOption};
use crate::session::{Common, Outcome, Session, With};
use crate::table::{Results, write_labelled};
use crate::usage::Usage;

#[derive(Args)]
#[command(allow_negative_numbers = true, group = ArgGroup::new("parts").required(true).multiple(true))]
pub struct Separate {
    /// A matrix of low rank, but for some cells that are wrong by any amount
    #[arg(value_name = "M")]
    matrix: PathBuf,
    /// Write the part of low rank here; to FILE.npz, its factors
    #[arg(long, value_name = "FILE", group = "parts")]
    low_rank: Option<OutputPath>,
    /// Write the sparse part here
    #[arg(long, value_name = "FILE", group = "parts")]
    sparse: Option<OutputPath>,
    /// The price of the sparse part: a greater one leaves less in it [default: 1/√max(rows, columns)]
    #[arg(long, value_name = "L")]
    lambda: Option<f64>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    plot: PlotOption,
}

#[derive(Default)]
struct Outputs {
    factors: Option<Destination>,
    low_rank: Option<Results>,
    sparse: Option<Results>,
}

impl Separate {
    fn outputs(&self, common: &Common) -> Result<Outputs> {
        let complaint = "this job has two results: name them with --low-rank and --sparse, not -o";
        ensure!(common.output.is_none(), Usage(complaint.into()));
        let results = |path: &Path| common.results_at(Some(path));
        let mut outputs = Outputs {
            sparse: self.sparse.as_deref().map(results).transpose()?,
            ..Outputs::default()
        };
        if let Some(path) = self.low_rank.as_deref() {
            let destination = Destination::new(Some(path))?;
            match destination.extension().as_deref() {
                Some("npz") => outputs.factors = Some(destination),
                _ => outputs.low_rank = Some(results(path)?),
            }
        }
        Ok(outputs)
    }

    pub fn run(&self, common: &Common) -> Result<Outcome> {
        let (outputs, plot) = (self.outputs(common)?, self.plot.open()?);
        let session = Session::start(common, common.open_device()?)?;
        let (stored, labels) = session.read_labelled(&self.matrix, false)?;
        let array = match stored {
            StoredArray::Dense(array) => array,
            StoredArray::Sparse(sparse) => sparse.filled(0.0)?,
        };
        run_in!(self, common, array.is_f32(), session, &outputs, &plot, array, &labels)
    }

    fn run_in<T: Real>(
        &self,
        mut session: Session<'_>,
        outputs: &Outputs,
        plot: &Plot,
        array: Array,
        labels: &Labels,
    ) -> Result<Outcome> {
        let shape @ [rows, columns] = matrix_shape(&array, &self.matrix)?;
        let values = finite_values::<T>(&array, "matrix", &self.matrix)?;
        drop(array);
        let solver = limited!(RobustPca::default(), self.limits, plot.progress(&session))
            .with(self.lambda, RobustPca::lambda);
        let Separation { low_rank, sparse, lambda, .. } =
            session.compute(|device| solver.run(device, rows, columns, &values))?;
        drop(values);

        if let Some(destination) = &outputs.factors {
            write_factors(destination, &low_rank)?;
        }
        if let Some(results) = &outputs.low_rank {
            write_labelled(results, labels, shape, &every_cell(&low_rank)?)?;
        }
        if let Some(results) = &outputs.sparse {
            write_labelled(results, labels, shape, &sparse)?;
        }
        plot.write("residual", || None)?;

        let (rank, nonzeros) =
            (low_rank.rank(), sparse.iter().filter(|value| !value.is_zero()).count());
        if 2 * nonzeros > sparse.len() {
            session.common.say("note: most cells of the sparse part are not 0, since the two parts share any noise; a larger --tolerance or --lambda leaves fewer");
        }
        session.record("rank", rank);
        session.record("nonzeros", nonzeros);
        session.record("lambda", lambda);
        let summary = session.record_stop(low_rank.stop, low_rank.iterations, low_rank.residual);
        session
            .finish(format_args!("{summary}: rank {rank}, and {nonzeros} nonzeros"))
            .map(|_| outcome(low_rank.stop))
    }
}
