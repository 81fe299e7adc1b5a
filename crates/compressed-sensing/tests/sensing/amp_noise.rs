//! AMP and VAMP on noisy measurements, against basis pursuit that is told the noise.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use compressed_sensing::generate::{
    conditioned_matrix, gaussian_matrix, random_positions, random_signs, sparse_signal,
};
use compressed_sensing::{
    Amp, BasisPursuit, DenseMatrix, Device, Error, Operator, Real, Recovery, Stop, Subsampled,
    Vamp, back_project, measure,
};

use crate::{changed, dot, error};

testkit::on_every_device!(each_signal_of_a_batch_settles_at_its_own_noise);

#[derive(Clone, Copy, Debug)]
enum Solver {
    Amp,
    Vamp,
}

const BOTH: &[Solver] = &[Solver::Amp, Solver::Vamp];

impl Solver {
    fn run<T: Real>(
        self,
        device: &Device,
        operator: &dyn Operator<T>,
        batch: &[&[T]],
    ) -> Vec<Result<Recovery<T>, Error>> {
        match self {
            Self::Amp => Amp::default().run_batch(device, operator, batch).unwrap(),
            Self::Vamp => Vamp::default().run_batch(device, operator, batch).unwrap(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Mean(f64),
    Condition(f64),
    Cosines,
}

const GAUSSIAN: Kind = Kind::Mean(0.0);

impl Kind {
    fn operator<T: Real>(self, rows: usize, columns: usize, seed: u64) -> Box<dyn Operator<T>> {
        match self {
            Self::Mean(mean) => Box::new(gaussian_matrix(rows, columns, mean, seed).unwrap()),
            Self::Condition(of) => Box::new(conditioned_matrix(rows, columns, of, seed).unwrap()),
            Self::Cosines => {
                let kept = random_positions(columns, rows, seed).unwrap();
                let sensor = Subsampled::dct(&[columns], &kept).unwrap();
                Box::new(sensor.with_signs(&random_signs(columns, seed).unwrap()).unwrap())
            }
        }
    }
}

/// Standard normal values.
pub(crate) fn normal(len: usize, seed: u64) -> Vec<f64> {
    gaussian_matrix::<f64>(len, 1, 0.0, !seed)
        .unwrap()
        .column(0)
        .unwrap()
        .iter()
        .map(|value| value * (len as f64).sqrt())
        .collect()
}

/// A sparse signal, and its measurements with noise of this deviation.
struct Noisy<T> {
    signal: Vec<T>,
    y: Vec<T>,
    deviation: f64,
}

impl<T: Real> Noisy<T> {
    /// The noise is about this share of the measurements' length.
    fn new(operator: &dyn Operator<T>, sparsity: usize, share: f64, seed: u64) -> Self {
        let (rows, columns) = operator.shape();
        let signal = sparse_signal(columns, sparsity, seed).unwrap();
        let clean = measure(&Device::cpu(), operator, &signal).unwrap();
        let deviation = share * (dot(&clean, &clean) / rows as f64).sqrt();
        let y = clean.iter().zip(normal(rows, seed)).map(|(&y, e)| y + T::of(deviation * e));
        Self { signal, y: y.collect(), deviation }
    }
}

pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Every solve must settle, with the median error and the median estimate of the noise in bounds.
fn check<T: Real>(
    solvers: &[Solver],
    (kind, size @ [rows, columns, sparsity], share): (Kind, [usize; 3], f64),
    seeds: u64,
) {
    let cpu = &Device::cpu();
    let problems = Vec::from_iter((0..seeds).map(|seed| {
        let operator = kind.operator::<T>(rows, columns, seed);
        (Noisy::new(&operator, sparsity, share, seed), operator)
    }));
    let by_pursuit = problems.iter().map(|(problem, operator)| {
        let pursuit = BasisPursuit::default().noise(problem.deviation * (rows as f64).sqrt());
        // The noise of a tall matrix may be more than any signal can bring within that bound.
        let found = pursuit.tolerance(1e-4).run(cpu, operator, &problem.y);
        found.map(|found| error(&found.signal, &problem.signal))
    });
    let reference = median(by_pursuit.flatten().collect());
    for solver in solvers {
        let case = format!("{solver:?} in {}, {kind:?}, {size:?}, noise {share}", T::NAME);
        let (mut errors, mut noises) = (Vec::new(), Vec::new());
        for (problem, operator) in &problems {
            let found = solver.run(cpu, operator, &[&problem.y]).remove(0).expect(&case);
            assert_eq!(found.stop, Stop::Settled, "{case}");
            errors.push(error(&found.signal, &problem.signal));
            noises.push(found.noise.unwrap() / problem.deviation);
        }
        let (ratio, noise) = (median(errors) / reference, median(noises));
        println!("{case}: {ratio:.2} times the error of basis pursuit, {noise:.2} times the noise");
        assert!(ratio <= 1.5 && (0.7..1.4).contains(&noise), "{case}: {ratio}, {noise}");
    }
}

const WIDE: [usize; 3] = [50, 100, 5];
const SQUARE: [usize; 3] = [60, 60, 4];
const TALL: [usize; 3] = [100, 50, 4];

#[test]
fn on_gaussian_matrices_both_settle_near_basis_pursuit() {
    // With entries of ±1, the third share is a deviation of 0.05.
    let wide = [1e-3, 0.03, 0.158, 0.3].map(|share| (WIDE, share));
    for (size, share) in wide.into_iter().chain([(SQUARE, 0.05), (TALL, 0.05)]) {
        check::<f64>(BOTH, (GAUSSIAN, size, share), 11);
        check::<f32>(BOTH, (GAUSSIAN, size, share), 11);
    }
}

#[test]
fn on_other_operators_vamp_does() {
    let matrices = [Kind::Condition(1000.0), Kind::Mean(0.5)];
    let cases = matrices.into_iter().flat_map(|kind| [WIDE, SQUARE, TALL].map(|s| (kind, s, 0.01)));
    for case in cases.chain([WIDE, SQUARE].map(|size| (Kind::Cosines, size, 0.05))) {
        check::<f64>(&[Solver::Vamp], case, 7);
        check::<f32>(&[Solver::Vamp], case, 7);
    }
}

fn each_signal_of_a_batch_settles_at_its_own_noise(device: &Device) {
    let matrix = gaussian_matrix::<f32>(32, 48, 0.0, 1).unwrap();
    let problems = [0.1, 0.0, 0.003].map(|share| Noisy::new(&matrix, 2, share, 1));
    let batch = [&problems[0].y[..], &problems[1].y, &problems[2].y, &[0.0; 32]];
    for solver in BOTH {
        let found = Vec::from_iter(solver.run(device, &matrix, &batch).into_iter().flatten());
        let stops = Vec::from_iter(found.iter().map(|found| found.stop));
        assert_eq!(stops, [Stop::Settled, Stop::Converged, Stop::Settled, Stop::Converged]);
        assert!(found[1].noise.unwrap() < 1e-5 && found[3].noise == Some(0.0));
        for i in [0, 2] {
            let noise = found[i].noise.unwrap() / problems[i].deviation;
            assert!((0.5..1.5).contains(&noise), "{solver:?}: {noise}");
            let fitted = measure(&Device::cpu(), &matrix, &found[i].signal).unwrap();
            assert!((found[i].residual - error(&fitted, batch[i])).abs() < 1e-5);
            let alone = solver.run(&Device::cpu(), &matrix, &[batch[i]]).remove(0).unwrap();
            assert!(error(&found[i].signal, &alone.signal) < 0.3 * alone.residual);
        }
    }
}

/// With unit columns, the correlations with the residual are all ±λ on the support, and less off it.
#[test]
fn a_settled_estimate_is_a_lasso_solution() {
    let cpu = &Device::cpu();
    for (solver, kind, rows) in [
        (Solver::Amp, GAUSSIAN, 40),
        (Solver::Vamp, Kind::Condition(100.0), 40),
        (Solver::Vamp, Kind::Mean(1.0), 120),
    ] {
        let operator = kind.operator::<f64>(rows, 80, 1);
        let Noisy { y, .. } = Noisy::new(&operator, 4, 0.02, 1);
        let x = solver.run(cpu, &operator, &[&y]).remove(0).unwrap().signal;
        let fitted = measure(cpu, &operator, &x).unwrap();
        let residual = Vec::from_iter(y.iter().zip(fitted).map(|(y, fitted)| y - fitted));
        let correlations = back_project(cpu, &operator, &residual).unwrap();
        let norms = operator.column_norms().unwrap();
        let slopes = Vec::from_iter(correlations.iter().zip(norms).map(|(c, norm)| c / norm));
        let lambda = slopes.iter().fold(0.0, |most: f64, slope| most.max(slope.abs()));
        let mut on_support = x.iter().zip(slopes).filter(|pair| *pair.0 != 0.0).peekable();
        assert!(on_support.peek().is_some());
        assert!(on_support.all(|(x, slope)| slope * x.signum() > 0.98 * lambda), "{solver:?}");
    }
}

#[test]
fn the_estimate_of_the_noise_follows_the_scale() {
    let matrix = gaussian_matrix::<f64>(40, 80, 0.0, 1).unwrap();
    let Noisy { y, .. } = Noisy::new(&matrix, 4, 0.05, 1);
    for solver in BOTH {
        let noise = |matrix: &DenseMatrix<f64>, scale: f64| {
            let y = Vec::from_iter(y.iter().map(|y| y * scale));
            solver.run(&Device::cpu(), matrix, &[&y]).remove(0).unwrap().noise.unwrap() / scale
        };
        let uneven = changed(&matrix, |column, value| value * 10f64.powi(column as i32 - 40));
        for scale in [1e-200, 1e200] {
            assert!((noise(&uneven, scale) / noise(&matrix, 1.0) - 1.0).abs() < 1e-3);
        }
    }
}

#[test]
fn an_exact_square_system_keeps_its_dense_solution() {
    for kind in [GAUSSIAN, Kind::Condition(1000.0), Kind::Cosines] {
        for (len, seed) in
            [5, 12, 100].into_iter().flat_map(|len| (0..5).map(move |seed| (len, seed)))
        {
            let (operator, x) = (kind.operator::<f64>(len, len, seed), normal(len, seed));
            let y = measure(&Device::cpu(), &operator, &x).unwrap();
            let found = Vamp::default().run(&Device::cpu(), &operator, &y).unwrap();
            assert!(error(&found.signal, &x) < 1e-8, "{kind:?}, {len}, {seed}");
            assert_eq!(found.stop, Stop::Converged);
        }
    }
}

#[test]
fn both_of_vamps_solves_share_its_limit_and_its_progress() {
    let matrix = gaussian_matrix::<f64>(40, 80, 0.0, 1).unwrap();
    let batch = [1, 2, 3].map(|seed| Noisy::new(&matrix, 4, 0.05, seed).y);
    for limit in (1..200).step_by(7) {
        let vamp = Vamp::default().tolerance(0.0).max_iterations(limit);
        for found in vamp.run_batch(&Device::cpu(), &matrix, &batch).unwrap() {
            let Recovery { iterations, stop, .. } = found.unwrap();
            assert!(iterations <= limit && iterations + 8 > limit, "{iterations} of {limit}");
            assert_eq!(stop, Stop::IterationLimit);
        }
    }
    let steps = Arc::new(Mutex::new(Vec::new()));
    let seen = steps.clone();
    let vamp = Vamp::default().on_progress(move |progress| {
        seen.lock().unwrap().push(progress.step);
        ControlFlow::Continue(())
    });
    let found = vamp.run(&Device::cpu(), &matrix, &batch[0]).unwrap();
    assert_eq!(*steps.lock().unwrap(), Vec::from_iter(1..=found.iterations));
}
