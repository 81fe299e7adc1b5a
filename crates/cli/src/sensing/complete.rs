//! `sparsewarp complete`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use compressed_sensing::{Completion, LowRank};
use formats::{Array, StoredArray, write_npz};
use ptx_launch::{Real, Stop};
use rayon::prelude::*;

use super::iterative::{Limits, limited, outcome};
use super::{finite_entries, listed_entries, matrix_shape, run_in};
use crate::output::Destination;
use crate::plot::{Plot, PlotOption};
use crate::session::{Common, Outcome, Session};
use crate::table::{Results, write_array};

/// Of the file of factors.
const VERSION: u32 = 1;
const LINES_NAMED: usize = 5;

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Complete {
    /// A matrix with empty or NaN cells, or a sparse Matrix Market file of the known ones. With -o FILE.npz, its factors are written
    #[arg(value_name = "M")]
    matrix: PathBuf,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    plot: PlotOption,
}

enum Output {
    Factors(Destination),
    Matrix(Results),
}

impl Complete {
    pub fn run(&self, common: &Common) -> Result<Outcome> {
        let (destination, plot) = (common.destination()?, self.plot.open()?);
        let output = match destination.extension().as_deref() {
            Some("npz") => Output::Factors(destination),
            _ => Output::Matrix(common.results()?),
        };
        let session = Session::start(common, common.open_device()?)?;
        let stored = session.read_incomplete(&self.matrix)?;
        run_in!(
            self,
            common,
            matches!(&stored, StoredArray::Dense(array) if array.is_f32()),
            session,
            &output,
            &plot,
            stored
        )
    }

    fn run_in<T: Real>(
        &self,
        mut session: Session<'_>,
        output: &Output,
        plot: &Plot,
        stored: StoredArray,
    ) -> Result<Outcome> {
        let is_known = |entry: &(usize, usize, f64)| !entry.2.is_nan();
        let ([rows, columns], entries) = match stored {
            StoredArray::Sparse(matrix) => (
                [matrix.rows, matrix.columns],
                finite_entries::<T>(
                    listed_entries(&matrix, &self.matrix)?.filter(is_known),
                    &self.matrix,
                )?,
            ),
            StoredArray::Dense(array) => {
                let shape @ [_, columns] = matrix_shape(&array, &self.matrix)?;
                let cells =
                    array.values().enumerate().map(|(i, value)| (i / columns, i % columns, value));
                (shape, finite_entries(cells.filter(is_known), &self.matrix)?)
            }
        };
        let solver = limited!(Completion::default(), self.limits, plot.progress(&session));
        let found = session.compute(|device| solver.run(device, rows, columns, &entries))?;
        match output {
            Output::Factors(destination) => write_factors(destination, &found)?,
            Output::Matrix(results) => {
                write_array(results, &[rows, columns], &filled(&found, &entries)?)?
            }
        }
        plot.write("residual", || None)?;

        for (kind, lines) in
            [("rows", &found.unobserved_rows), ("columns", &found.unobserved_columns)]
        {
            session.record(&format!("unobserved_{kind}"), &lines[..]);
            if !lines.is_empty() {
                let (count, first) = (lines.len(), &lines[..lines.len().min(LINES_NAMED)]);
                session.common.say(format_args!("warning: {kind} with no observation are given as 0: {count}, starting with {first:?}, counting from 0"));
            }
        }
        if found.stop == Stop::Stalled {
            session.common.say("note: no low rank fits: there are too few entries, or they are noisy and need a larger --tolerance");
        }
        session.record("rank", found.rank());
        let summary = session.record_stop(found.stop, found.iterations, found.residual);
        session
            .finish(format_args!("{summary}: rank {}", found.rank()))
            .map(|_| outcome(found.stop))
    }
}

/// The whole matrix. Known entries stay as they were given.
fn filled<T: Real>(found: &LowRank<T>, entries: &[(usize, usize, T)]) -> Result<Vec<T>> {
    let ((rows, columns), mut values) = (found.shape(), Vec::new());
    let too_large = || {
        format!(
            "a {rows}×{columns} matrix does not fit in memory: write its factors, with -o FILE.npz"
        )
    };
    values.try_reserve_exact(rows * columns).ok().with_context(too_large)?;
    values.par_extend(
        (0..rows * columns)
            .into_par_iter()
            .map(|i| found.get(i / columns, i % columns).unwrap_or(T::nan())),
    );
    entries.iter().for_each(|&(row, column, value)| values[row * columns + column] = value);
    Ok(values)
}

fn write_factors<T: Real>(destination: &Destination, found: &LowRank<T>) -> Result<()> {
    let (rows, columns) = found.shape();
    let arrays = [
        ("version", &Array::from_indices(vec![VERSION])),
        ("left", &Array::new(&[rows, found.rank()], found.left.clone())?),
        ("singular_values", &Array::new(&[found.rank()], found.singular_values.clone())?),
        ("right", &Array::new(&[columns, found.rank()], found.right.clone())?),
    ];
    destination.write(|out| write_npz(out, &arrays))
}
