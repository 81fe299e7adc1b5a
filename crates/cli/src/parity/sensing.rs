//! The compressed sensing checks, on sizes that are multiples of nothing.

use std::rc::Rc;

use anyhow::Result;
use compressed_sensing::generate::SparseProblem;
use compressed_sensing::{self as sensing, Amp, Iht, Real};

use super::Check;

/// Values from −2 to 2, with many ties.
fn values<T: Real>(len: usize, step: usize) -> Vec<T> {
    (0..len).map(|i| T::of((i * step % 1001) as f64 / 250.0 - 2.0)).collect()
}

fn in_precision<T: Real + Into<f64>>() -> Result<Vec<Check>> {
    let (x, other, level) = (|| values::<T>(3001, 37), || values::<T>(3001, 101), T::of(0.7));
    let problem = Rc::new(SparseProblem::<T>::gaussian(141, 523, 9, 1)?);
    let iht = |name: &str, iht: Iht| {
        let problem = problem.clone();
        Check::rounded(name, 256.0, move |device| {
            Ok(iht.run(device, &problem.matrix, &problem.measurements)?.signal)
        })
    };
    Ok(vec![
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
        // Stopped early, since a solver with a faulty step may still converge to the right answer.
        iht("iht", Iht::new(9).max_iterations(4)),
        iht("iht fixed step", Iht::new(9).step(0.5).max_iterations(4)),
        Check::rounded("amp", 256.0, move |device| {
            Ok(Amp::default()
                .max_iterations(6)
                .run(device, &problem.matrix, &problem.measurements)?
                .signal)
        }),
    ])
}

pub(super) fn checks() -> Result<Vec<Check>> {
    Ok(in_precision::<f32>()?.into_iter().chain(in_precision::<f64>()?).collect())
}
