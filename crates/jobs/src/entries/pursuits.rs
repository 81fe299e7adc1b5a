//! Hard thresholding pursuit and orthogonal matching pursuit.

use anyhow::Result;
use compressed_sensing::{DenseMatrix, Htp, Omp, Subsampled, generate};

use crate::costs::{Cost, Measure, Profile, Row, Target};
use crate::inputs::cycles::cycling;
use crate::inputs::problems::{Gaussian, converged, solved, solver_check};
use crate::inputs::recoveries::{early_stop_check, noisy_check, reported, spread};
use crate::inputs::signals::values;
use crate::{Check, Entry, Job, Precision, Size, Workload};

pub(super) const ENTRY: Entry = Entry {
    name: "pursuits",
    checks: || [checks_in::<f32>(), checks_in::<f64>()].concat(),
    workloads: &[
        Workload { name: "htp/gaussian", prepare: htp },
        Workload { name: "omp/gaussian", prepare: omp },
    ],
    costs: &[Cost::Own("launches", launches)],
};

/// The roundings allowed to a fit that leaves a residual. Conjugate gradients stop once the gradient
/// is a millionth of that.
fn fitted<T: Precision>() -> f64 {
    (2e-6 / T::epsilon().widen()).max(500.0)
}

/// The first signal needs two columns that are too alike for a Cholesky factor. A GPU then changes
/// its method, and the second signal goes on choosing atoms by that one.
fn nearly_dependent<T: Precision>() -> Result<(DenseMatrix<T>, [Vec<T>; 2])> {
    let angle = T::epsilon().widen().powf(0.25) / 2.0;
    let rows = [
        [1.0, 1.0, 0.5, 0.0, 0.0, 0.0, 0.0],
        [0.0, angle, 0.0, 0.0, 0.0, 0.0, 0.0],
        [0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0],
        [0.0, 0.0, 0.0, 2.0, 0.3, 0.0, 0.1],
        [0.0, 0.0, 0.0, 0.0, 1.0, 0.4, 0.0],
        [0.0, 0.0, 0.0, 0.2, 0.0, 3.0, 0.2],
        [0.0, 0.0, 0.0, 0.0, 0.1, 0.0, 0.5],
    ];
    let entries: Vec<T> = rows.concat().into_iter().map(T::of).collect();
    let batch = [[3.0, 2.0 * angle, 1.0, 0.0, 0.0, 0.0, 0.0], [0.1, 0.0, 0.3, 4.0, 3.0, 2.0, 1.0]];
    Ok((DenseMatrix::from_rows(7, 7, &entries)?, batch.map(|y| y.map(T::of).to_vec())))
}

fn transform<T: Precision>() -> Result<Subsampled<T>> {
    Ok(Subsampled::dct(&[64], &generate::random_positions(64, 20, 1)?)?)
}

fn checks_in<T: Precision>() -> Vec<Check> {
    vec![
        solver_check::<T>("htp", solved::<T>(), 1, |device, matrix, batch| {
            Htp::new(5).run_batch(device, matrix, batch)
        }),
        solver_check::<T>("omp", solved::<T>(), 2, |device, matrix, batch| {
            Omp::new(3).run_batch(device, matrix, batch)
        }),
        // The CPU leaves a first fit rough, so this is a check of the support.
        noisy_check::<T>(
            "htp wide",
            0.02 / T::epsilon().widen(),
            [120, 4200, 3, 1],
            |device, matrix, batch| Htp::new(20).max_iterations(1).run_batch(device, matrix, batch),
        ),
        noisy_check::<T>("htp tall", fitted::<T>(), [600, 40, 4, 2], |device, matrix, batch| {
            Htp::new(4).run_batch(device, matrix, batch)
        }),
        early_stop_check::<T>(
            "htp early stop",
            fitted::<T>(),
            [30, 70, 3, 1],
            |device, matrix, batch| Htp::new(3).run_batch(device, matrix, batch),
        ),
        early_stop_check::<T>(
            "omp early stop",
            fitted::<T>(),
            [30, 70, 3, 1],
            |device, matrix, batch| Omp::new(3).run_batch(device, matrix, batch),
        ),
        // So many columns fit exactly, and both sides find the shortest such fit.
        noisy_check::<T>("htp crowded", fitted::<T>(), [6, 4200, 3, 1], |device, matrix, batch| {
            Htp::new(300).max_iterations(1).run_batch(device, matrix, batch)
        }),
        Check::rounded(
            "htp spread",
            fitted::<T>(),
            || spread::<T>([2200, 2100, 500]),
            |device, (matrix, batch)| reported(Htp::new(500).run_batch(device, matrix, batch)),
        ),
        Check::rounded(
            "htp best",
            fitted::<T>(),
            || cycling::<T>(700),
            |device, (matrix, batch)| {
                reported(Htp::new(700).max_iterations(4).run_batch(device, matrix, batch))
            },
        ),
        // More atoms than a warp has lanes. It ends on the last, before a later fit can mend one.
        noisy_check::<T>("omp atoms", fitted::<T>(), [150, 60, 35, 1], |device, matrix, batch| {
            Omp::new(35).max_iterations(35).run_batch(device, matrix, batch)
        }),
        // The factor grows three times, after one signal has stopped.
        early_stop_check::<T>(
            "omp bound",
            fitted::<T>(),
            [120, 45, 38, 1],
            |device, matrix, batch| Omp::within(0.9).run_batch(device, matrix, batch),
        ),
        noisy_check::<T>("omp wide", fitted::<T>(), [30, 4200, 3, 2], |device, matrix, batch| {
            Omp::new(5).max_iterations(5).run_batch(device, matrix, batch)
        }),
        noisy_check::<T>("omp tall", fitted::<T>(), [600, 40, 4, 2], |device, matrix, batch| {
            Omp::new(4).run_batch(device, matrix, batch)
        }),
        Check::rounded(
            "omp dependent",
            fitted::<T>(),
            nearly_dependent::<T>,
            |device, (matrix, batch)| {
                reported(Omp::new(5).max_iterations(5).run_batch(device, matrix, batch))
            },
        ),
        Check::rounded("omp transform", fitted::<T>(), transform::<T>, |device, operator| {
            reported(Omp::new(4).max_iterations(4).run_batch(device, operator, &[values(20, 37)]))
        }),
    ]
}

fn htp(size: Size) -> Result<Job> {
    let input = Gaussian::usual(size)?;
    let htp = Htp::new(input.sparsity);
    Ok(input.job(1e-3, move |device, matrix, y| converged(htp.run(device, matrix, y)?)))
}

fn omp(size: Size) -> Result<Job> {
    let input = Gaussian::smaller(size)?;
    let omp = Omp::new(input.sparsity);
    Ok(input.job(1e-3, move |device, matrix, y| converged(omp.run(device, matrix, y)?)))
}

fn launches() -> Result<Vec<Row>> {
    let Gaussian { problem, sparsity } = Gaussian::new([200, 800, 20])?;
    let (_, profile) = Profile::of("OMP, 200×800", |device| {
        converged(Omp::new(sparsity).run(device, &problem.matrix, &problem.measurements)?)
    })?;
    let each = Target::AtMostEach { most: 6, steps: sparsity, unit: "atoms" };
    Ok(vec![profile.row(Measure::Launches, each)])
}
