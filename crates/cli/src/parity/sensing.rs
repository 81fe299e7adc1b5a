//! The compressed sensing checks, on sizes that are multiples of nothing.

use std::rc::Rc;

use anyhow::Result;
use compressed_sensing::generate::{LowRankProblem, SparseProblem, random_positions, random_signs};
use compressed_sensing::{
    self as sensing, Amp, Basis, BasisPursuit, Completion, Htp, Iht, Lasso, Omp, Operator, Real,
    SparseMatrix, Subsampled, TvDenoise, TvRecover, Vamp, back_project, measure,
};

use super::Check;

/// Values from −2 to 2, with many ties.
fn values<T: Real>(len: usize, step: usize) -> Vec<T> {
    (0..len).map(|i| T::of((i * step % 1001) as f64 / 250.0 - 2.0)).collect()
}

fn named_kernels<T: Real + Into<f64>>() -> Vec<Check> {
    let (x, other, level) = (|| values::<T>(3001, 37), || values::<T>(3001, 101), T::of(0.7));
    vec![
        Check::rounded("correlate", 256.0, |device| {
            Ok(sensing::correlate(device, &values::<T>(150 * 301, 37), &values(150, 11), 301)?)
        }),
        Check::rounded("hard_threshold", 0.0, move |device| {
            Ok(sensing::hard_threshold(device, &x(), level)?)
        }),
        Check::rounded("soft_threshold", 0.0, move |device| {
            Ok(sensing::soft_threshold(device, &x(), level)?)
        }),
        Check::rounded("svt_threshold", 0.0, move |device| {
            Ok(sensing::svt_threshold(device, &x(), level)?)
        }),
        Check::rounded("iht_step", 0.0, move |device| {
            let mut x = x();
            sensing::iht_step(device, &mut x, &other(), level)?;
            Ok(x)
        }),
        Check::rounded("amp_onsager", 0.0, move |device| {
            Ok(sensing::amp_onsager(device, &x(), &other(), level)?)
        }),
        Check::rounded("tv_grad", 0.0, move |device| Ok(sensing::tv_grad(device, &x())?)),
        Check::rounded("keep largest", 0.0, move |device| {
            Ok(sensing::keep_largest(device, &x(), 1000)?)
        }),
    ]
}

fn operators<T: Real + Into<f64>>() -> Result<Vec<Check>> {
    let check = |name: &str, operator: Box<dyn Operator<T>>| {
        Check::rounded(name, 64.0, move |device| {
            let (rows, columns) = operator.shape();
            let forward = measure(device, &operator, &values(columns, 37))?;
            Ok([forward, back_project(device, &operator, &values(rows, 11))?].concat())
        })
    };
    // Some rows are short, and some long.
    let entries = values::<T>(3001, 37)
        .into_iter()
        .enumerate()
        .map(|(i, value)| (i * i % 263 % (1 + i % 263), i * 7 % 523, value));
    let positions = random_positions(16 * 128, 700, 1)?;
    Ok(vec![
        check(
            "sparse matrix",
            Box::new(SparseMatrix::from_entries(263, 523, &entries.collect::<Vec<_>>())?),
        ),
        check(
            "subsampled dct",
            Box::new(
                Subsampled::dct(&[16, 128], &positions)?.with_signs(&random_signs(16 * 128, 1)?)?,
            ),
        ),
        check("subsampled fourier", Box::new(Subsampled::fourier(&[16, 128], &positions)?)),
        check("haar basis", Box::new(Basis::haar(&[37, 21], 4)?)),
    ])
}

/// Most are stopped early, since a solver with a faulty step may still converge to the right answer.
fn sparse_solvers<T: Real + Into<f64>>() -> Result<Vec<Check>> {
    let SparseProblem { matrix, measurements, .. } = SparseProblem::<T>::gaussian(71, 263, 5, 1)?;
    let problem = Rc::new((matrix, [measurements, values(71, 37), values(71, 101)]));
    macro_rules! check {
        ($name:expr, $roundings:expr, $signals:expr, $solver:expr) => {{
            let problem = problem.clone();
            Check::rounded($name, $roundings, move |device| {
                let found = $solver.run_batch(device, &problem.0, &problem.1[..$signals])?;
                Ok(found
                    .into_iter()
                    .map(|found| Ok(found?.signal))
                    .collect::<Result<Vec<_>>>()?
                    .concat())
            })
        }};
    }
    // Those that are run to their end agree to their tolerance, not to the rounding.
    let solved = if size_of::<T>() == 4 { 1e3 } else { 1e8 };
    Ok(vec![
        check!("iht", 256.0, 1, Iht::new(5).max_iterations(4)),
        check!("iht fixed step", 256.0, 1, Iht::new(5).step(0.5).max_iterations(4)),
        check!("iht batch", 256.0, 3, Iht::new(5).max_iterations(4)),
        check!("amp", 256.0, 1, Amp::default().max_iterations(6)),
        check!("vamp", 256.0, 1, Vamp::default().max_iterations(6)),
        check!("htp", solved, 1, Htp::new(5)),
        check!("omp", solved, 2, Omp::new(3)),
        check!("fista", 256.0, 1, Lasso::with_ratio(0.5).working_sets(false).max_iterations(6)),
        check!("lasso", solved, 1, Lasso::with_ratio(0.1)),
        check!("basis pursuit", solved, 1, BasisPursuit::default()),
    ])
}

fn picture_and_matrix_solvers<T: Real + Into<f64>>() -> Vec<Check> {
    vec![
        Check::rounded("tv denoise", 256.0, |device| {
            Ok(TvDenoise::new(0.3)
                .max_iterations(12)
                .run(device, &[37, 21], &values::<T>(37 * 21, 37))?
                .signal)
        }),
        Check::rounded("tv recover", 256.0, |device| {
            let sensor = Subsampled::dct(&[16, 32], &random_positions(512, 200, 1)?)?;
            Ok(TvRecover::new(&[16, 32])
                .max_iterations(6)
                .run(device, &sensor, &values::<T>(200, 37))?
                .signal)
        }),
        Check::rounded("completion", 4096.0, |device| {
            let observed = LowRankProblem::<T>::new(133, 41, 2, 2500, 1)?.observed;
            let found = Completion::default().max_iterations(10).run(device, 133, 41, &observed)?;
            Ok((0..133 * 41).filter_map(|i| found.get(i / 41, i % 41)).collect())
        }),
    ]
}

fn in_precision<T: Real + Into<f64>>() -> Result<impl Iterator<Item = Check>> {
    let groups = [
        named_kernels::<T>(),
        operators::<T>()?,
        sparse_solvers::<T>()?,
        picture_and_matrix_solvers::<T>(),
    ];
    Ok(groups.into_iter().flatten())
}

pub(super) fn checks() -> Result<Vec<Check>> {
    Ok(in_precision::<f32>()?.chain(in_precision::<f64>()?).collect())
}
