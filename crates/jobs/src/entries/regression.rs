//! Penalised regression.

use anyhow::{Result, ensure};
use compressed_sensing::{Fit, Regression, SparseMatrix};

use crate::costs::{Cost, Profile, Row};
use crate::inputs::problems::Gaussian;
use crate::inputs::signals::values;
use crate::{Check, Entry, Job, Precision, Size, Workload};

pub(super) const ENTRY: Entry = Entry {
    name: "regression",
    checks: || [checks_in::<f32>(), checks_in::<f64>()].concat(),
    workloads: &[Workload { name: "regression/gaussian", prepare: job }],
    costs: &[Cost::Own("waits", waits)],
};

/// Every warp of several blocks has rows, and groups.
const SHAPE: (usize, usize) = (2069, 1039);
/// FISTA cannot stall within so few, so no work of the host's can make up for a kernel's.
const TOO_FEW_TO_STALL: usize = 96;

/// Two entries in each row, so that products cost the simulator little. Columns differ in length,
/// and have means for an intercept to take out.
fn design<T: Precision>() -> Result<SparseMatrix<T>> {
    let (rows, columns) = SHAPE;
    let entry = |(i, value): (usize, f64)| {
        let (row, column) = (i / 2, (i / 2 * [1, 5][i % 2] + 317 * (i % 2)) % columns);
        (
            row,
            column,
            T::of([1.5 + value / 8.0, value / 8.0][i % 2] * (1.0 + (column % 5) as f64 / 8.0)),
        )
    };
    let entries: Vec<_> = values(2 * rows, 389).into_iter().enumerate().map(entry).collect();
    Ok(SparseMatrix::from_entries(rows, columns, &entries)?)
}

fn figures<T: Precision>(fit: Fit<T>) -> Result<Vec<T>> {
    ensure!(fit.stop.is_converged(), "the regression {}", fit.stop);
    let errors = fit.path.iter().flat_map(|point| &point.fold_errors).map(|&error| T::of(error));
    Ok(fit.coefficients.iter().copied().chain([fit.intercept]).chain(errors).collect())
}

fn check<T: Precision>(name: &str, regression: Regression) -> Check {
    let weights: Vec<f64> =
        values::<f64>(SHAPE.0, 211).iter().map(|value| 1.0 + value / 8.0).collect();
    let regression =
        regression.sample_weights(&weights).tolerance(1e-5).max_iterations(TOO_FEW_TO_STALL);
    Check::within(&format!("{name} {}", T::NAME), 1e-3, design::<T>, move |device, design| {
        let y: Vec<T> = values::<T>(SHAPE.0, 37).into_iter().map(|y| y + T::one()).collect();
        figures(regression.run(device, design, &y)?)
    })
}

fn checks_in<T: Precision>() -> Vec<Check> {
    let labels: Vec<usize> = (0..SHAPE.1).map(|j| j % 641).collect();
    let weights: Vec<f64> = labels.iter().map(|label| 1.0 + (label % 3) as f64 / 4.0).collect();
    let groups = Regression::new(1.25e-3).l1_ratio(0.5).groups(&labels).penalty_weights(&weights);
    vec![
        check::<T>("regression groups", groups),
        check::<T>(
            "regression nonnegative",
            Regression::new(6e-4).nonnegative(true).intercept(false),
        ),
        // The one alpha is the greatest for all rows. Half of the rows have some features past it.
        check::<T>("regression folds", Regression::cross_validated(2).alphas(1).l1_ratio(0.3)),
    ]
}

fn job(size: Size) -> Result<Job> {
    let (input, rows) = (Gaussian::usual(size)?, size.pick([100.0, 2000.0, 8000.0]));
    let regression = Regression::new(0.05 / rows).l1_ratio(0.9);
    Ok(input.job(1e-3, move |device, matrix, y| figures(regression.run(device, matrix, y)?)))
}

fn waits() -> Result<Vec<Row>> {
    let problem = Gaussian::new([100, 400, 8])?.problem;
    let (fit, profile) = Profile::of("Regression, 100×400", |device| {
        Ok(Regression::new(5e-4).run(device, &problem.matrix, &problem.measurements)?)
    })?;
    // It also fetches Aᵀy.
    Ok(vec![profile.waits_in_loop(2, fit.iterations, "iterations")])
}
