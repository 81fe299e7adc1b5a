//! `sparsewarp complete`

mod notes;
mod triplets;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::BoolishValueParser;
use compressed_sensing::{Completion, LowRank};
use formats::{Labels, StoredArray, Triplets};
use ptx_launch::Real;

use super::iterative::{Limits, limited, outcome};
use super::low_rank::{check_room_for_all, every_cell, write_factors};
use super::{finite_entries, listed_entries, matrix_shape, run_in};
use crate::output::Destination;
use crate::plot::{Plot, PlotOption};
use crate::session::{Common, Outcome, Session, With};
use crate::table::{Format, Results, write_labelled};
use notes::tell_of_gaps;
use triplets::{Named, keep_known};

/// Of a result that lists every cell by its ids.
const MOST_LINES: usize = 100_000_000;
/// Triplets are mostly ratings, whose noise must not be fitted. So many are enough to hold some out.
const MANY_TRIPLETS: usize = 1000;

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Complete {
    /// A matrix with empty or NaN cells, or a sparse Matrix Market file of the known ones. With -o FILE.npz, its factors are written
    #[arg(value_name = "M")]
    matrix: PathBuf,
    /// M has a row's id, a column's id and a value on each line, and so has the result. From 1,000 values on, --cv is the default
    #[arg(long)]
    triplets: bool,
    /// Write only these cells: a row's id and a column's id on each line
    #[arg(long, value_name = "PAIRS", requires = "triplets")]
    predict: Option<PathBuf>,
    /// For noisy cells: fit at most this rank, in which an offset counts as one
    #[arg(long, value_name = "R", group = "noisy")]
    rank: Option<usize>,
    /// For noisy cells: minimise ½‖misses‖² + L × the sum of the singular values
    #[arg(long, value_name = "L", group = "noisy")]
    lambda: Option<f64>,
    /// For noisy cells: choose a rank and a shrinkage on some that are held out
    #[arg(long, group = "noisy")]
    cv: bool,
    /// Chooses the cells that are held out [default: 0]
    #[arg(long, value_name = "S", requires = "cv", conflicts_with_all = ["rank", "lambda"])]
    seed: Option<u64>,
    /// Whether CSV output keeps M's header and its columns of labels [default: with --rank, --lambda or --cv]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true, conflicts_with = "triplets")]
    labels: Option<bool>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    plot: PlotOption,
}

enum Input {
    Matrix(StoredArray, Labels),
    Triplets(Triplets),
}

enum Output {
    Factors(Destination),
    Matrix(Results),
    /// These pairs, or else every cell.
    Triplets(Results, Option<Triplets>),
}

/// A matrix's shape and its known entries.
type Known<T> = ([usize; 2], Vec<(usize, usize, T)>);

impl Complete {
    pub fn run(&self, common: &Common) -> Result<Outcome> {
        let (destination, plot) = (common.destination()?, self.plot.open()?);
        let output = match destination.extension().as_deref() {
            Some("npz") if self.predict.is_none() => Output::Factors(destination),
            _ => Output::Matrix(common.results()?),
        };
        let session = Session::start(common, common.open_device()?)?;
        let input = if self.triplets {
            let mut known = session.read_triplets(&self.matrix, true)?;
            keep_known(&mut known, &self.matrix)?;
            Input::Triplets(known)
        } else {
            let (stored, labels) = session.read_labelled(&self.matrix, true)?;
            Input::Matrix(stored, self.kept_labels(common, &output, labels))
        };
        let output = match (output, &self.predict) {
            (Output::Matrix(results), Some(pairs)) => {
                Output::Triplets(results, Some(session.read_triplets(pairs, false)?))
            }
            (Output::Matrix(results), None) if self.triplets && results.format != Format::Npy => {
                Output::Triplets(results, None)
            }
            (output, _) => output,
        };
        let is_f32 =
            matches!(&input, Input::Matrix(StoredArray::Dense(array), _) if array.is_f32());
        run_in!(self, common, is_f32, session, &output, &plot, input)
    }

    fn expects_noise(&self) -> bool {
        self.rank.is_some() || self.lambda.is_some() || self.cv
    }

    /// Scripts rely on bare numbers from a command line that has none of the options for noise.
    fn kept_labels(&self, common: &Common, output: &Output, labels: Labels) -> Labels {
        if self.labels.unwrap_or(self.expects_noise()) {
            return labels;
        }
        let is_csv = matches!(output, Output::Matrix(results) if results.format == Format::Csv);
        if is_csv && self.labels.is_none() && labels != Labels::default() {
            common.say("note: only numbers are written; --labels yes keeps the table's labels");
        }
        Labels::default()
    }

    fn known<T: Real>(&self, input: &Input) -> Result<Known<T>> {
        let (path, is_known) = (&self.matrix, |entry: &(usize, usize, f64)| !entry.2.is_nan());
        Ok(match input {
            Input::Triplets(Triplets { row_ids, column_ids, entries, .. }) => {
                ([row_ids.len(), column_ids.len()], finite_entries(entries.iter().copied(), path)?)
            }
            Input::Matrix(StoredArray::Sparse(matrix), _) => {
                let entries = listed_entries(matrix, path)?.filter(is_known);
                ([matrix.rows, matrix.columns], finite_entries(entries, path)?)
            }
            Input::Matrix(StoredArray::Dense(array), _) => {
                let shape @ [_, columns] = matrix_shape(array, path)?;
                let cells =
                    array.values().enumerate().map(|(i, value)| (i / columns, i % columns, value));
                (shape, finite_entries(cells.filter(is_known), path)?)
            }
        })
    }

    fn run_in<T: Real>(
        &self,
        mut session: Session<'_>,
        output: &Output,
        plot: &Plot,
        input: Input,
    ) -> Result<Outcome> {
        let ([rows, columns], entries) = self.known::<T>(&input)?;
        let (triplets, labels) = match input {
            Input::Triplets(known) => (Some(known), Labels::default()),
            Input::Matrix(stored, labels) => {
                drop(stored);
                (None, labels)
            }
        };
        match output {
            Output::Matrix(_) => check_room_for_all::<T>(rows, columns)?,
            Output::Triplets(_, None) => check_lines(rows, columns)?,
            _ => {}
        }
        if !entries.is_empty() && rows.checked_mul(columns) == Some(entries.len()) {
            let advice = "; if each line is a row's id, a column's id and a value, give --triplets";
            let (path, advice) = (self.matrix.display(), if self.triplets { "" } else { advice });
            session.common.say(format_args!("note: nothing is missing from {path}{advice}"));
        }

        let implies_cv = self.triplets && !self.expects_noise() && entries.len() >= MANY_TRIPLETS;
        let solver = limited!(Completion::default(), self.limits, plot.progress(&session))
            .with(self.rank, Completion::rank)
            .with(self.lambda, Completion::lambda)
            .with(
                (self.cv || implies_cv).then(|| self.seed.unwrap_or(0)),
                Completion::cross_validated,
            );
        let found = session.compute(|device| solver.run(device, rows, columns, &entries))?;
        match (output, &triplets) {
            (Output::Triplets(results, Some(pairs)), Some(known)) => {
                Named { known, found: &found }.write_pairs(&session, results, pairs)?
            }
            (Output::Triplets(results, None), Some(known)) => {
                Named { known, found: &found }.write_every_cell(results)?
            }
            (Output::Factors(destination), _) => write_factors(destination, &found)?,
            (Output::Matrix(results) | Output::Triplets(results, _), _) => {
                write_labelled(results, &labels, [rows, columns], &filled(&found, &entries)?)?
            }
        }
        plot.write("residual", || None)?;

        if self.triplets && !matches!(output, Output::Triplets(..)) {
            session.common.say(
                "note: an array has no ids: rows and columns are in order of first appearance",
            );
        }
        tell_of_gaps(&mut session, &found, self.predict.is_some());
        self.advise(session.common, &found, entries.len());
        session.record("rank", found.rank());
        let mut summary = session.record_stop(found.stop, found.iterations, found.residual);
        summary += &format!(": rank {}", found.rank());
        if let Some(lambda) = found.lambda {
            session.record("lambda", lambda);
        }
        if let Some(error) = found.held_out_error {
            session.record("cv_error", error);
            summary += &format!(", with an error of {error:.3e} on held-out cells");
        }
        session.finish(summary).map(|_| outcome(found.stop))
    }
}

/// Every cell of many ratings would be a file that nobody meant to ask for.
fn check_lines(rows: usize, columns: usize) -> Result<()> {
    ensure!(
        rows.saturating_mul(columns) <= MOST_LINES,
        "all {rows}×{columns} cells are too many to list: choose some with --predict, or write the factors with -o FILE.npz"
    );
    Ok(())
}

/// The whole matrix. Known entries stay as they were given.
fn filled<T: Real>(found: &LowRank<T>, entries: &[(usize, usize, T)]) -> Result<Vec<T>> {
    let (mut values, columns) = (every_cell(found)?, found.shape().1);
    entries.iter().for_each(|&(row, column, value)| values[row * columns + column] = value);
    Ok(values)
}
