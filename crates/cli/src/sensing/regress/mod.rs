//! `sparsewarp regress`

mod charts;
mod columns;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgGroup, Args};
use compressed_sensing::{Fit, Regression};
use formats::{ArrayReader, StoredArray, Table};
use ptx_launch::Real;
use serde_json::json;

use super::iterative::{Limits, limited, outcome};
use super::run_in;
use crate::plot::{Plot, PlotOption};
use crate::session::{Common, Outcome, Session, With};
use crate::table::{Cell, Results, write_table};
use crate::usage::Usage;
use columns::Columns;

#[derive(Args)]
#[command(allow_negative_numbers = true, group = ArgGroup::new("strength").required(true))]
pub struct Regress {
    /// A column for each feature: delimited text with a header, svmlight, or any other matrix
    table: PathBuf,
    /// The column to predict, or its number if there is no header. An svmlight file has its own
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    /// The strength of the penalty, on scikit-learn's scale
    #[arg(long, value_name = "A", group = "strength")]
    alpha: Option<f64>,
    /// Choose alpha by cross-validation, with K folds of neighbouring rows
    #[arg(long, value_name = "K", group = "strength")]
    cv: Option<usize>,
    /// With --cv, shuffle the rows by this seed first
    #[arg(long, value_name = "S", conflicts_with = "alpha")]
    seed: Option<u64>,
    /// With --cv, try this many alphas [default: 100]
    #[arg(long, value_name = "N", conflicts_with = "alpha")]
    alphas: Option<usize>,
    /// The share of the penalty that is L1; the rest is a ridge
    #[arg(long, value_name = "R", default_value_t = 1.0)]
    l1_ratio: f64,
    /// Allow no negative coefficient
    #[arg(long)]
    nonnegative: bool,
    /// Fit no intercept
    #[arg(long)]
    no_intercept: bool,
    /// Penalise features as if each had variance 1. Coefficients stay in the data's units
    #[arg(long)]
    standardize: bool,
    /// The column that weights the rows
    #[arg(long, value_name = "NAME")]
    sample_weights: Option<String>,
    /// A factor for each feature's penalty, which may be 0: in order, or beside their names
    #[arg(long, value_name = "FILE")]
    penalty_weights: Option<PathBuf>,
    /// A label for each feature, in order or beside their names. A group enters the model as a whole
    #[arg(long, value_name = "FILE")]
    groups: Option<PathBuf>,
    /// Write a prediction for each row of this table, instead of the coefficients
    #[arg(long, value_name = "TABLE")]
    predict: Option<PathBuf>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    plot: PlotOption,
}

impl Regress {
    pub fn run(&self, common: &Common) -> Result<Outcome> {
        let is_one = self.target.is_some() && self.target == self.sample_weights;
        ensure!(!is_one, Usage("--target and --sample-weights name the same column".into()));
        let (results, plot) = (common.results()?, self.plot.open()?);
        let session = Session::start(common, common.open_device()?)?;
        let needed: Vec<&str> =
            self.target.iter().chain(&self.sample_weights).map(String::as_str).collect();
        let table =
            columns::read(&session, &self.table, &common.text.array_reader(), &needed, true)?;
        let is_f32 = matches!(&table.values, StoredArray::Dense(array) if array.is_f32());
        run_in!(self, common, is_f32, session, &results, &plot, table)
    }

    fn run_in<T: Real>(
        &self,
        mut session: Session<'_>,
        results: &Results,
        plot: &Plot,
        table: Table,
    ) -> Result<Outcome> {
        let columns = Columns::new(&table, &self.table)?;
        let place =
            |name: &Option<String>| name.as_deref().map(|name| columns.place(name)).transpose();
        let (y, target) = match (&table.targets, &self.target) {
            (Some(targets), name) => {
                if name.is_some() {
                    session
                        .common
                        .say("note: --target is not used, since an svmlight file has its own");
                }
                (targets.clone(), None)
            }
            (None, Some(name)) => {
                columns.place(name).map(|place| (columns.values(place), Some(place)))?
            }
            (None, None) => bail!(Usage("--target must name the column to predict".into())),
        };
        let y = columns.finite::<T>(y, "the target")?;
        let weights = place(&self.sample_weights)?;
        let features = columns.others(&[target, weights])?;
        let names: Vec<String> = features.iter().map(|&j| table.name(j).into_owned()).collect();
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        session.common.say(format_args!("{} rows, and {} features", y.len(), names.len()));

        let weights = weights.map(|place| columns.weights(place)).transpose()?;
        let regression =
            self.regression(&session, &names)?.with(weights, |r, w| r.sample_weights(&w));
        let new_rows = self
            .predict
            .as_deref()
            .map(|path| columns::NewRows::read(&session, path, &table, &names));
        let (new_rows, design) = (new_rows.transpose()?, columns.design::<T>(&features)?);
        drop(table);
        let regression = limited!(regression, self.limits, plot.progress(&session));
        let fit = session.compute(|device| regression.run(device, &design, &y))?;

        if let Some(new_rows) = new_rows {
            let rows = new_rows.predictions(&fit)?.into_iter().map(|value| [Cell::Number(value)]);
            write_table(results, &["prediction"], rows)?;
        } else {
            let terms = [("(intercept)", fit.intercept)]
                .into_iter()
                .chain(names.iter().copied().zip(fit.coefficients.iter().copied()));
            let rows =
                terms.map(|(name, value)| [Cell::Text(Some(name.into())), Cell::Number(value)]);
            write_table(results, &["feature", "coefficient"], rows)?;
        }
        match self.cv {
            Some(_) => plot.write_only(|| charts::of_path(&fit, &names))?,
            None => plot.write("duality gap", || Some(charts::of_coefficients(&fit)))?,
        }
        finish(session, &fit)
    }

    fn regression(&self, session: &Session<'_>, names: &[&str]) -> Result<Regression> {
        let mut regression = match self.cv {
            Some(folds) => Regression::cross_validated(folds),
            None => Regression::new(self.alpha.context("there is no --alpha")?),
        };
        // The options for text describe the table, which these lists need not resemble.
        let reader = ArrayReader::default();
        if let Some(path) = &self.penalty_weights {
            let weights = session.open(path, |file| Ok(reader.read_numbers_for(file, names)?))?;
            regression = regression.penalty_weights(&weights);
        }
        if let Some(path) = &self.groups {
            let labels = session.open(path, |file| Ok(reader.read_labels_for(file, names)?))?;
            let numbers: HashMap<&String, usize> = labels.iter().zip(0..).collect();
            regression =
                regression.groups(&Vec::from_iter(labels.iter().map(|label| numbers[label])));
        }
        Ok(regression
            .l1_ratio(self.l1_ratio)
            .intercept(!self.no_intercept)
            .nonnegative(self.nonnegative)
            .standardize(self.standardize)
            .with(self.seed, Regression::shuffled)
            .with(self.alphas, Regression::alphas))
    }
}

/// To four digits.
fn brief(value: f64) -> String {
    crate::table::shown(format!("{value:.3e}").parse().unwrap_or(value))
}

fn finish<T: Real>(mut session: Session<'_>, fit: &Fit<T>) -> Result<Outcome> {
    let &Fit { alpha, gap, iterations, stop, ref path, .. } = fit;
    let nonzeros = fit.coefficients.iter().filter(|&&value| value != T::zero()).count();
    session.record("alpha", alpha);
    session.record("gap", gap);
    session.record("nonzeros", nonzeros);
    session.record("intercept", fit.intercept.widen());
    session.record("iterations", iterations);
    session.record("converged", stop.is_converged());
    session.record_reason(stop);
    let mut summary = format!(
        "{stop} after {iterations} iterations, with gap {gap:.1e}: {nonzeros} nonzeros at alpha {}",
        brief(alpha)
    );
    if let Some(place) = path.iter().position(|point| point.alpha == alpha) {
        session.record("cv_error", path[place].error);
        let points = path.iter().map(|point| {
            json!({ "alpha": point.alpha, "cv_error": point.error, "nonzeros": point.coefficients.len() })
        });
        session.record("path", Vec::from_iter(points));
        summary += &format!(", whose held-out error is {}", brief(path[place].error));
        if place > 0 && place == path.len() - 1 {
            session.common.say("note: the least alpha that was tried is the best, so a smaller --alpha may be better still; if the features differ in scale, try --standardize");
        }
    }
    session.finish(summary).map(|_| outcome(stop))
}
