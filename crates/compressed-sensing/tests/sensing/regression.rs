//! Regression at one alpha, against known answers and the conditions for an optimum.

use std::ops::ControlFlow;

use approx::assert_abs_diff_eq;
use compressed_sensing::{
    Basis, DenseMatrix, DenseView, Device, Error, Fit, Operator, Regression, SparseMatrix, Stop,
};
use testkit::{assert_fails, scattered};

use crate::{dot, error};

/// Values from −1 to 1.
pub fn noise(len: usize, seed: u64) -> Vec<f64> {
    scattered(len, 1 << 20, seed)
        .into_iter()
        .map(|v| f64::from(v) / f64::from(1 << 19) - 1.0)
        .collect()
}

pub fn devices() -> [Device; 2] {
    [Device::cpu(), Device::simulated(90)]
}

/// A design by rows, and its target.
#[derive(Clone)]
pub struct Table {
    pub cells: Vec<f64>,
    pub y: Vec<f64>,
}

impl Table {
    pub fn new(cells: &[f64], y: &[f64]) -> Self {
        Self { cells: cells.to_vec(), y: y.to_vec() }
    }

    /// This share of its cells are not 0. Columns differ in mean and in length.
    pub fn seeded(rows: usize, columns: usize, density: f64) -> Self {
        let draws = noise(rows * columns, 1).into_iter().zip(noise(rows * columns, 2)).enumerate();
        let cell = |(i, (chance, value)): (usize, (f64, f64))| match chance.abs() < density {
            true => {
                (value + 0.2 * (i % columns % 3) as f64) * (1.0 + (i % columns % 4) as f64 / 2.0)
            }
            false => 0.0,
        };
        let (cells, truth): (Vec<f64>, _) =
            (draws.map(cell).collect(), noise(columns.div_ceil(4), 3));
        let value = |(row, noise): (&[f64], f64)| 3.0 + dot(&truth, row) + 0.4 * noise;
        Self { y: cells.chunks(columns).zip(noise(rows, 4)).map(value).collect(), cells }
    }

    pub fn columns(&self) -> usize {
        self.cells.len() / self.y.len()
    }

    pub fn row(&self, i: usize) -> &[f64] {
        &self.cells[i * self.columns()..][..self.columns()]
    }

    pub fn with_rows(&self, rows: impl Iterator<Item = usize> + Clone) -> Self {
        let cells = rows.clone().flat_map(|i| self.row(i)).copied().collect();
        Self { cells, y: rows.map(|i| self.y[i]).collect() }
    }

    pub fn changed(&self, change: impl Fn(&[f64], usize) -> f64) -> Self {
        let cells =
            (0..self.cells.len()).map(|i| change(self.row(i / self.columns()), i % self.columns()));
        Self { cells: cells.collect(), y: self.y.clone() }
    }

    /// By columns, by rows, and sparse.
    pub fn designs(&self) -> [Box<dyn Operator<f64> + '_>; 3] {
        let (rows, columns) = (self.y.len(), self.columns());
        let stored = self.cells.iter().enumerate().filter(|cell| *cell.1 != 0.0);
        let entries: Vec<_> = stored.map(|(i, &value)| (i / columns, i % columns, value)).collect();
        [
            Box::new(DenseMatrix::from_rows(rows, columns, &self.cells).unwrap()),
            Box::new(DenseView::from_rows(rows, columns, &self.cells).unwrap()),
            Box::new(SparseMatrix::from_entries(rows, columns, &entries).unwrap()),
        ]
    }

    /// The fit on the CPU, to each design.
    #[track_caller]
    pub fn cpu_fits(&self, regression: &Regression) -> [Fit<f64>; 3] {
        self.designs().map(|design| converged(regression.run(&Device::cpu(), &design, &self.y)))
    }

    /// Those, and one on the simulator, which is much the quickest at a sparse one.
    #[track_caller]
    pub fn fits(&self, regression: &Regression) -> Vec<Fit<f64>> {
        let simulated = regression.run(&Device::simulated(90), &self.designs()[2], &self.y);
        self.cpu_fits(regression).into_iter().chain([converged(simulated)]).collect()
    }

    pub fn residuals(&self, fit: &Fit<f64>) -> Vec<f64> {
        let residual = |i| self.y[i] - fit.intercept - dot(self.row(i), &fit.coefficients);
        (0..self.y.len()).map(residual).collect()
    }
}

#[track_caller]
pub fn converged<T>(fit: Result<Fit<T>, Error>) -> Fit<T> {
    let fit = fit.unwrap();
    assert_eq!(fit.stop, Stop::Converged, "gap {} after {}", fit.gap, fit.iterations);
    fit
}

/// A regression's options, and the conditions that its optimum meets.
#[derive(Clone)]
struct Model {
    alpha: f64,
    l1_ratio: f64,
    weights: Vec<f64>,
    labels: Vec<usize>,
    nonnegative: bool,
}

impl Model {
    fn lasso(alpha: f64, columns: usize) -> Self {
        let (weights, labels) = (vec![1.0; columns], (0..columns).collect());
        Self { alpha, l1_ratio: 1.0, weights, labels, nonnegative: false }
    }

    fn regression(&self) -> Regression {
        let regression =
            Regression::new(self.alpha).l1_ratio(self.l1_ratio).nonnegative(self.nonnegative);
        regression.penalty_weights(&self.weights).groups(&self.labels)
    }

    fn length(&self, vector: &[f64], j: usize) -> f64 {
        let members = vector.iter().zip(&self.labels).filter(|member| *member.1 == self.labels[j]);
        members.map(|member| member.0 * member.0).sum::<f64>().sqrt()
    }

    fn objective(&self, table: &Table, fit: &Fit<f64>) -> f64 {
        let (residuals, x) = (table.residuals(fit), &fit.coefficients);
        let share = |j: usize| self.l1_ratio / self.length(x, j) + (1.0 - self.l1_ratio) / 2.0;
        let terms =
            (0..x.len()).filter(|&j| x[j] != 0.0).map(|j| self.weights[j] * x[j] * x[j] * share(j));
        dot(&residuals, &residuals) / 2.0 / residuals.len() as f64 + self.alpha * terms.sum::<f64>()
    }

    #[track_caller]
    fn assert_optimal(&self, table: &Table, fit: &Fit<f64>) {
        let (residuals, x, slack) =
            (table.residuals(fit), &fit.coefficients, 1e-6 * self.alpha + 1e-10);
        assert_abs_diff_eq!(residuals.iter().sum::<f64>(), 0.0, epsilon = 1e-8);
        let correlation = |j: usize| {
            let sum: f64 = residuals.iter().enumerate().map(|(i, r)| r * table.row(i)[j]).sum();
            let net = sum / residuals.len() as f64
                - self.alpha * self.weights[j] * (1.0 - self.l1_ratio) * x[j];
            if self.nonnegative && x[j] == 0.0 { net.max(0.0) } else { net }
        };
        let correlations: Vec<f64> = (0..x.len()).map(correlation).collect();
        for j in 0..x.len() {
            let (threshold, length) =
                (self.alpha * self.l1_ratio * self.weights[j], self.length(x, j));
            assert!(!self.nonnegative || x[j] >= 0.0);
            match length {
                0.0 => assert!(self.length(&correlations, j) <= threshold + slack, "feature {j}"),
                _ => assert_abs_diff_eq!(
                    correlations[j],
                    threshold * x[j] / length,
                    epsilon = 100.0 * slack
                ),
            }
        }
    }
}

#[test]
fn small_cases_have_their_known_answers() {
    let line = Table::new(&[0.0, 1.0, 3.0], &[1.0, 2.0, 6.0]);
    let weighted = |regression: Regression| regression.sample_weights(&[2.0, 1.0, 1.0]);
    let two = Table::new(&[1.0, 0.0, 0.0, 1.0], &[3.0, 3.0]);
    let three = Table::new(&[1., 0., 0., 0., 1., 0., 0., 0., 1.], &[3.0, 0.5, 4.0]);
    let through_zero = |alpha| Regression::new(alpha).intercept(false);
    for (table, regression, coefficients, intercept) in [
        (&line, weighted(Regression::new(0.5)), &[4.0 / 3.0][..], 7.0 / 6.0),
        (&line, weighted(Regression::new(1.0).l1_ratio(0.5)), &[1.0], 1.5),
        (&line, weighted(Regression::new(1.0).l1_ratio(0.0)), &[1.0], 1.5),
        (&line, weighted(Regression::new(0.0)), &[5.0 / 3.0], 5.0 / 6.0),
        (&line, weighted(Regression::new(2.5)), &[0.0], 2.5),
        (&two, through_zero(0.5).penalty_weights(&[0.0, 1.0]), &[3.0, 2.0], 0.0),
        (&three, through_zero(1.0 / 3.0).groups(&[7, 2, 7]), &[2.4, 0.0, 3.2], 0.0),
    ] {
        for (device, design) in
            devices().iter().flat_map(|d| table.designs().map(|design| (d, design)))
        {
            let fit = converged(regression.run(device, &design, &table.y));
            assert_abs_diff_eq!(fit.coefficients[..], coefficients, epsilon = 1e-6);
            assert_abs_diff_eq!(fit.intercept, intercept, epsilon = 1e-6);
            assert!(fit.gap <= 1e-8 && fit.path.is_empty());
        }
    }
    for fit in line.fits(&weighted(Regression::cross_validated(3).alphas(2))) {
        assert_abs_diff_eq!(fit.path[0].alpha, 2.5, epsilon = 1e-12);
    }
}

fn models(alpha: f64, columns: usize) -> Vec<Model> {
    let lasso = Model::lasso(alpha, columns);
    let labels: Vec<usize> = (0..columns).map(|j| j % (columns / 3)).collect();
    let weights = |least: f64| {
        labels
            .iter()
            .map(|&label| if label == 1 { least } else { 1.0 + (label % 3) as f64 })
            .collect()
    };
    vec![
        Model { l1_ratio: 0.3, weights: weights(0.5), ..lasso.clone() },
        Model { l1_ratio: 0.0, ..lasso.clone() },
        Model { nonnegative: true, weights: weights(0.0), ..lasso.clone() },
        Model { labels: labels.clone(), weights: weights(0.0), ..lasso.clone() },
        Model { labels: labels.clone(), l1_ratio: 0.8, nonnegative: true, ..lasso.clone() },
        lasso,
    ]
}

#[test]
fn every_penalty_reaches_its_optimum_on_every_device() {
    let table = Table::seeded(40, 18, 0.5);
    for model in models(0.02, 18).into_iter().chain([Model::lasso(0.0, 18)]) {
        table.fits(&model.regression()).iter().for_each(|fit| model.assert_optimal(&table, fit));
    }
}

#[test]
fn so_it_does_on_sets_too_large_to_factorise_at_once() {
    for table in [Table::seeded(150, 420, 1.0), Table::seeded(400, 600, 0.02)] {
        for model in models(2e-3, table.columns()) {
            let fits = table.cpu_fits(&model.regression().tolerance(1e-9));
            fits.iter().for_each(|fit| model.assert_optimal(&table, fit));
        }
    }
}

#[test]
fn nearly_parallel_columns_and_exact_fits_are_solved() {
    let alike = Table::seeded(30, 12, 1.0).changed(|row, j| row[0] + 1e-3 * row[j]);
    let model = Model::lasso(1e-6, 12);
    alike.fits(&model.regression()).iter().for_each(|fit| model.assert_optimal(&alike, fit));
    let wide = Table::seeded(12, 40, 1.0);
    for alpha in [0.0, 1e-7] {
        let model = Model::lasso(alpha, 40);
        wide.cpu_fits(&model.regression()).iter().for_each(|fit| model.assert_optimal(&wide, fit));
    }
}

#[test]
fn the_gap_of_an_unfinished_fit_bounds_its_excess() {
    let table = Table::seeded(30, 60, 0.5);
    for model in models(2e-3, 60) {
        let least = model.objective(&table, &table.cpu_fits(&model.regression())[0]);
        for (device, limit) in devices().iter().flat_map(|device| [(device, 1), (device, 3)]) {
            let fit = model
                .regression()
                .max_iterations(limit)
                .run(device, &table.designs()[2], &table.y)
                .unwrap();
            let excess = 1.0 - least / model.objective(&table, &fit);
            assert!(
                excess <= fit.gap + 1e-12 && fit.iterations <= limit,
                "{excess} and {}",
                fit.gap
            );
        }
    }
}

#[test]
fn sample_weights_equal_repeated_rows() {
    let (table, counts) = (Table::seeded(15, 30, 0.7), scattered(15, 4, 9));
    let repeated =
        table.with_rows((0..15).flat_map(|i| std::iter::repeat_n(i, counts[i] as usize)));
    let weights: Vec<f64> = counts.iter().map(|&count| count.into()).collect();
    for (model, standardize) in models(0.01, 30).into_iter().zip([false, true].into_iter().cycle())
    {
        let regression = model.regression().standardize(standardize);
        let expected = &repeated.cpu_fits(&regression)[0];
        for fit in table.cpu_fits(&regression.sample_weights(&weights)) {
            assert_abs_diff_eq!(fit.coefficients[..], expected.coefficients[..], epsilon = 1e-8);
            assert_abs_diff_eq!(fit.intercept, expected.intercept, epsilon = 1e-8);
        }
    }
}

#[test]
fn standardising_is_a_fit_to_columns_of_unit_variance() {
    let table = Table::seeded(40, 9, 0.6);
    let deviation = |j: usize| {
        let column: Vec<f64> = (0..40).map(|i| table.row(i)[j]).collect();
        (dot(&column, &column) / 40.0 - (column.iter().sum::<f64>() / 40.0).powi(2)).sqrt()
    };
    let standard = table.changed(|row, j| row[j] / deviation(j));
    for intercept in [true, false] {
        let regression = Regression::new(0.05)
            .l1_ratio(0.7)
            .intercept(intercept)
            .groups(&[0, 1, 0, 2, 3, 3, 4, 5, 6]);
        let expected = &standard.cpu_fits(&regression)[0];
        for fit in table.fits(&regression.standardize(true)) {
            let rescaled: Vec<f64> = (0..9).map(|j| fit.coefficients[j] * deviation(j)).collect();
            assert_abs_diff_eq!(rescaled[..], expected.coefficients[..], epsilon = 1e-5);
        }
    }
}

#[test]
fn offsets_scales_constants_and_copies_change_nothing() {
    // These stay exact beside an offset of 1e9.
    let plain = Table::seeded(30, 8, 0.7)
        .changed(|row, j| if j < 6 { (row[j] * 1024.0).round() / 1024.0 } else { 0.0 });
    let expected = &plain.cpu_fits(&Regression::new(0.01))[0];
    let mut odd = plain.changed(|row, j| match j {
        6 => 0.1,
        7 => row[1],
        _ => row[j] + if j % 2 == 0 { 1e9 } else { 0.0 },
    });
    odd.y.iter_mut().for_each(|y| *y += 1e6);
    for mut fit in odd.fits(&Regression::new(0.01)) {
        assert_abs_diff_eq!(odd.residuals(&fit)[..], plain.residuals(expected)[..], epsilon = 1e-5);
        fit.coefficients[1] += std::mem::take(&mut fit.coefficients[7]);
        assert!(
            error(&fit.coefficients, &expected.coefficients) < 1e-6 && fit.coefficients[6] == 0.0
        );
    }
    for (across, along) in [(1e170, 1e-20), (1e-170, 1e100)] {
        let mut scaled = plain.changed(|row, j| row[j] * across);
        scaled.y.iter_mut().for_each(|y| *y *= along);
        for fit in scaled.fits(&Regression::new(0.01 * across * along)) {
            let restored: Vec<f64> = fit.coefficients.iter().map(|x| x * across / along).collect();
            assert!(error(&restored, &expected.coefficients) < 1e-6);
        }
    }
    let flat = Table { y: vec![0.1; 30], ..odd };
    for regression in [Regression::new(0.0), Regression::new(1.0), Regression::cross_validated(3)] {
        for fit in flat.fits(&regression) {
            assert_eq!((fit.coefficients, fit.intercept, fit.gap), (vec![0.0; 8], 0.1, 0.0));
        }
    }
}

#[test]
fn single_precision_agrees_with_double() {
    let table =
        Table::seeded(40, 12, 1.0).changed(|row, j| f64::from((row[j] + 100.0 * j as f64) as f32));
    let [cells, y] =
        [&table.cells, &table.y].map(|all| all.iter().map(|&v| v as f32).collect::<Vec<_>>());
    let design = DenseView::from_rows(40, 12, &cells).unwrap();
    for model in models(0.02, 12) {
        let expected = &table.cpu_fits(&model.regression())[0].coefficients;
        for device in devices() {
            let fit = converged(model.regression().run(&device, &design, &y));
            let widened: Vec<f64> = fit.coefficients.into_iter().map(f64::from).collect();
            assert!(error(&widened, expected) < 2e-3, "{}", error(&widened, expected));
        }
    }
}

#[test]
fn unusable_input_is_named() {
    let table = Table::new(&[0.0, 1.0, 3.0, 1.0, 2.0, 5.0], &[1.0, 2.0, 6.0]);
    let (design, one, by_folds) =
        (&table.designs()[0], || Regression::new(1.0), Regression::cross_validated);
    for (regression, complaint) in [
        (Regression::new(-1.0), "alpha is -1"),
        (Regression::new(f64::NAN), "alpha is NaN"),
        (one().l1_ratio(1.5), "the L1 ratio is 1.5"),
        (one().sample_weights(&[1.0]), "the sample weights should have 3 values, not 1"),
        (one().sample_weights(&[1.0, -2.0, 1.0]), "-2 at position 1 of the sample weights"),
        (one().sample_weights(&[0.0; 3]), "all 0"),
        (one().penalty_weights(&[1.0, f64::INFINITY]), "inf at position 1 of the penalty weights"),
        (one().groups(&[0]), "the groups should have 2 values"),
        (one().groups(&[4, 4]).penalty_weights(&[1.0, 2.0]), "features 0 and 1"),
        (one().max_iterations(0), "at least one iteration"),
        (by_folds(1), "needs 2 folds"),
        (by_folds(4), "4 folds, but only 3 rows"),
        (by_folds(2).alphas(0), "0 alphas"),
        (by_folds(2).alpha_list(&[]), "0 alphas"),
        (by_folds(2).alpha_list(&[1.0, -1.0]), "alpha is -1"),
        (by_folds(2).alpha_span(2.0), "span is 2"),
        (Regression::on_splits(&[]), "needs a split"),
        (Regression::on_splits(&[(vec![0, 3], vec![1])]), "split 1 has row 3"),
        (Regression::on_splits(&[(vec![], vec![1])]), "no row of weight above 0 to fit"),
        (Regression::on_splits(&[(vec![1], vec![])]), "no row of weight above 0 to test"),
        (by_folds(2).l1_ratio(0.0), "an L1 ratio above 0"),
        (by_folds(2).sample_weights(&[1.0, 1.0, 0.0]), "fold 2 of 2 has only rows of weight 0"),
    ] {
        assert_fails(regression.run(&Device::cpu(), design, &table.y), complaint);
    }
    assert_fails(one().run(&Device::cpu(), design, &[1.0]), "the target should have 3 values");
    assert_fails(one().run(&Device::cpu(), design, &[1.0, f64::NAN, 0.0]), "NaN at position 1");
    assert_fails(one().run(&Device::cpu(), &Basis::dct(&[3]).unwrap(), &table.y), "a DenseMatrix");
    for device in devices() {
        let cancelled = Regression::new(0.1).on_progress(|_| ControlFlow::Break(()));
        assert_eq!(cancelled.run(&device, design, &table.y).unwrap_err(), Error::Cancelled);
    }
}
