//! Complex products, thresholds and solvers.

use anyhow::{Result, ensure};
use compressed_sensing::complex::{
    Complex, DenseMatrix, FromReal, Operator, back_project, hard_threshold, keep_largest, measure,
    soft_threshold,
};
use compressed_sensing::generate::{gaussian_matrix, sparse_signal};
use compressed_sensing::{Device, Htp, Iht, Lasso, Omp, Real, Recovery, SparseMatrix};

use crate::costs::{Cost, Profile, Row};
use crate::inputs::problems::STOPPED_EARLY;
use crate::inputs::recoveries::spread;
use crate::inputs::signals::{parts, values};
use crate::{Check, Entry, Job, Precision, Size, Workload, answer};

pub(super) const ENTRY: Entry = Entry {
    name: "complex",
    checks: || [checks_in::<f32>(), checks_in::<f64>()].concat(),
    workloads: &[
        Workload { name: "iht/complex", prepare: |size| job(size, iht) },
        Workload { name: "lasso/complex", prepare: |size| job(size, lasso) },
    ],
    costs: &[Cost::Own("waits", waits)],
};

fn paired<T: Real>(parts: &[T]) -> Vec<Complex<T>> {
    parts.as_chunks().0.iter().map(|&[re, im]| Complex::new(re, im)).collect()
}

pub(super) fn complex_values<T: Real>(len: usize, step: usize) -> Vec<Complex<T>> {
    paired(&values(2 * len, step))
}

pub(super) fn gaussian<T: Real>(rows: usize, columns: usize) -> Result<DenseMatrix<T>> {
    let real = gaussian_matrix::<T>(2 * rows, columns, 0.0, 1)?;
    let entries: Vec<_> = (0..columns).filter_map(|j| real.column(j)).flat_map(paired).collect();
    Ok(DenseMatrix::from_columns(rows, columns, &entries)?)
}

/// Each of a signal's blocks of threads has entries in all its warps.
fn thin<T: Precision>() -> Result<FromReal<SparseMatrix<T>>> {
    Ok(FromReal::new(spread::<T>([300, 530, 1])?.0))
}

/// The signal, and the two figures that the kernels' sums give.
fn figures<T: Real>(found: Recovery<Complex<T>>) -> Vec<T> {
    let sums = [found.residual, found.gap.unwrap_or(0.0)].map(T::of);
    parts(&found.signal).into_iter().chain(sums).collect()
}

fn both_products<T: Real>(device: &Device, operator: &dyn Operator<T>) -> Result<Vec<T>> {
    let (rows, columns) = operator.shape();
    let forward = measure(device, operator, &complex_values(columns, 37))?;
    Ok(parts(&[forward, back_project(device, operator, &complex_values(rows, 11))?].concat()))
}

/// Each threshold, at scales where a plain square would underflow, be sound, and overflow.
fn thresholds<T: Real>(device: &Device, x: &[Complex<T>]) -> Result<Vec<T>> {
    let (tiny, mut all) = (T::min_positive_value() * T::of(1024.0), Vec::new());
    for scale in [tiny, T::one(), tiny.recip()] {
        let (x, level): (Vec<_>, _) = (x.iter().map(|x| x * scale).collect(), T::of(1.5) * scale);
        let found = [
            soft_threshold(device, &x, level)?,
            hard_threshold(device, &x, level)?,
            keep_largest(device, &x, 100)?,
        ];
        all.extend(parts(&found.concat()).into_iter().map(|part| part / scale));
    }
    Ok(all)
}

fn checks_in<T: Precision>() -> Vec<Check> {
    // Conjugate gradients stop once the gradient is a millionth of the residual.
    let fitted = (2e-6 / T::epsilon().widen()).max(500.0);
    let (small, many) = (|| gaussian::<T>(17, 30), || Ok(complex_values::<T>(301, 37)));
    vec![
        Check::rounded("complex thresholds", 0.0, many, |device, x| thresholds(device, x)),
        Check::rounded(
            "complex products",
            64.0,
            || gaussian::<T>(131, 9),
            |device, matrix| both_products(device, matrix),
        ),
        Check::rounded("complex products of parts", 64.0, thin::<T>, |device, operator| {
            both_products(device, operator)
        }),
        Check::rounded("complex iht", STOPPED_EARLY, small, |device, matrix| {
            let iht = Iht::new(3).max_iterations(2);
            Ok(figures(iht.run_complex(device, matrix, &complex_values(17, 37))?))
        }),
        // The second column's correlation is real, and yet both its parts must be fitted.
        Check::rounded(
            "complex htp",
            fitted,
            || Ok(()),
            |device, ()| {
                let entries = paired(&[1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0].map(T::of));
                let (matrix, y) =
                    (DenseMatrix::from_columns(2, 2, &entries)?, [2.0, 0.0, 1.0, 2.0]);
                let htp = Htp::new(2).max_iterations(1);
                let found = htp.run_complex(device, &matrix, &paired(&y.map(T::of)))?;
                Ok(parts(&found.signal))
            },
        ),
        Check::rounded("complex omp", fitted, small, |device, matrix| {
            let omp = Omp::new(2).max_iterations(2);
            Ok(figures(omp.run_complex(device, matrix, &complex_values(17, 101))?))
        }),
        // Below half of λ_max, FISTA lowers λ in stages, which a GPU changes less often.
        Check::rounded("complex fista", STOPPED_EARLY, thin::<T>, |device, operator| {
            let fista =
                Lasso::with_ratio(0.51).working_sets(false).tolerance(0.0).max_iterations(8);
            let (batch, mut all) = ([37, 101].map(|step| complex_values(300, step)), Vec::new());
            for found in fista.run_complex_batch(device, operator, &batch)? {
                all.extend(figures(found?));
            }
            Ok(all)
        }),
    ]
}

/// A sparse signal behind a complex Gaussian matrix.
struct Problem {
    matrix: DenseMatrix<f32>,
    y: Vec<Complex<f32>>,
    sparsity: usize,
}

type Solve = fn(&Device, &Problem) -> Result<Recovery<Complex<f32>>>;

impl Problem {
    fn new(size: Size) -> Result<Self> {
        let [rows, columns, sparsity] =
            size.pick([[30, 80, 3], [1000, 4000, 100], [4000, 16000, 400]]);
        let turned = |(j, sign): (usize, f32)| Complex::cis(j as f32) * sign;
        let signs = sparse_signal::<f32>(columns, sparsity, 1)?;
        let x: Vec<_> = signs.into_iter().enumerate().map(turned).collect();
        let matrix = gaussian(rows, columns)?;
        Ok(Self { y: measure(&Device::cpu(), &matrix, &x)?, matrix, sparsity })
    }
}

fn iht(device: &Device, problem: &Problem) -> Result<Recovery<Complex<f32>>> {
    Ok(Iht::new(problem.sparsity).run_complex(device, &problem.matrix, &problem.y)?)
}

fn lasso(device: &Device, problem: &Problem) -> Result<Recovery<Complex<f32>>> {
    Ok(Lasso::with_ratio(0.05).run_complex(device, &problem.matrix, &problem.y)?)
}

fn job(size: Size, solve: Solve) -> Result<Job> {
    let problem = Problem::new(size)?;
    let (rows, columns) = problem.matrix.shape();
    let input = format!("complex {rows}×{columns}, {} nonzeros", problem.sparsity);
    Ok(Job::new(input, (1, "solves"), 1e-3, move |device| {
        let found = solve(device, &problem)?;
        ensure!(found.stop.is_converged(), "the solver {}", found.stop);
        Ok(answer(parts(&found.signal)))
    }))
}

fn waits() -> Result<Vec<Row>> {
    let problem = Problem::new(Size::Tiny)?;
    // LASSO also fetches Aᴴy, for λ_max.
    let jobs: [(&str, Solve, u64); 2] = [("IHT", iht, 1), ("LASSO", lasso, 2)];
    let row = |(name, solve, results): (&str, Solve, u64)| {
        let name = format!("Complex {name}, 30×80");
        let (found, profile) = Profile::of(&name, |device| solve(device, &problem))?;
        Ok(profile.waits_in_loop(results, found.iterations, "iterations"))
    };
    jobs.into_iter().map(row).collect()
}
