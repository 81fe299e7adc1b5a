//! Penalised regression.

use compressed_sensing::{Fit, Real, Regression};
use pyo3::prelude::*;

use super::numbers::{Numbers, Reals, in_precision, indices};
use super::operator::Operator;
use super::{Limits, limited};
use crate::arrays::{Array, Numpy};
use crate::call::Call;
use crate::options::{Ending, With, stop_word};

#[derive(FromPyObject)]
pub struct Model {
    l1_ratio: f64,
    intercept: bool,
    nonnegative: bool,
    standardize: bool,
    sample_weights: Option<Array<f64>>,
    penalty_weights: Option<Array<f64>>,
    groups: Option<Array<usize>>,
    limits: Limits,
}

#[derive(FromPyObject)]
enum Folds {
    Count(usize),
    Splits(Vec<(Array<usize>, Array<usize>)>),
}

#[derive(FromPyObject)]
enum Alphas {
    List(Array<f64>),
    Count(usize),
}

#[derive(FromPyObject)]
pub struct Search {
    folds: Folds,
    seed: Option<u64>,
    alphas: Alphas,
    span: f64,
}

#[derive(FromPyObject)]
pub enum Strength {
    Given(f64),
    Searched(Search),
}

/// The alphas, each one's errors, and the alpha's place, the feature and the value of each term.
type Path = (Numpy<f64>, Numpy<f64>, (Numpy<i64>, Numpy<i64>, Numbers));
/// The coefficients, the intercept and alpha. The ending has the gap for a residual.
type Fitted = (Numbers, f64, f64, Ending, Path);

impl Strength {
    fn regression(&self) -> Regression {
        let search = match self {
            Self::Given(alpha) => return Regression::new(*alpha),
            Self::Searched(search) => search,
        };
        let regression = match &search.folds {
            Folds::Count(count) => Regression::cross_validated(*count),
            Folds::Splits(splits) => {
                let copies = splits.iter().map(|(fitted, held)| (fitted.to_vec(), held.to_vec()));
                Regression::on_splits(&copies.collect::<Vec<_>>())
            }
        };
        let regression = regression.with(search.seed, Regression::shuffled).alpha_span(search.span);
        match &search.alphas {
            Alphas::List(alphas) => regression.alpha_list(alphas),
            Alphas::Count(count) => regression.alphas(*count),
        }
    }
}

fn fitted<T: Real>(fit: Fit<T>) -> Fitted
where
    Vec<T>: Into<Numbers>,
{
    let alphas = fit.path.iter().map(|point| point.alpha).collect();
    let errors = fit.path.iter().flat_map(|point| point.fold_errors.clone()).collect();
    let (places, features, values): (Vec<_>, Vec<_>, Vec<T>) = (fit.path.iter().enumerate())
        .flat_map(|(i, point)| point.coefficients.iter().map(move |&(j, value)| (i, j, value)))
        .collect();
    let path = (Numpy(alphas), Numpy(errors), (indices(places), indices(features), values.into()));
    let ending = (fit.iterations, fit.gap, stop_word(fit.stop));
    (fit.coefficients.into(), fit.intercept.widen(), fit.alpha, ending, path)
}

#[pyfunction]
pub fn regress(
    call: Call<'_>,
    design: Operator,
    y: Reals,
    strength: Strength,
    model: Model,
) -> PyResult<Fitted> {
    design.run(call, move |job, design, calls| {
        let regression = (strength.regression())
            .l1_ratio(model.l1_ratio)
            .intercept(model.intercept)
            .nonnegative(model.nonnegative)
            .standardize(model.standardize)
            .with(model.sample_weights.as_deref(), Regression::sample_weights)
            .with(model.penalty_weights.as_deref(), Regression::penalty_weights)
            .with(model.groups.as_deref(), Regression::groups);
        let regression = limited!(regression, model.limits, job);
        in_precision!(Reals(y) => Ok(fitted(regression.run(&job.device, &*design.real(calls)?, &y)?)))
    })
}
