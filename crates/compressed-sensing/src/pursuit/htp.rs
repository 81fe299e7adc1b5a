//! The options of hard thresholding pursuit.

use ptx_launch::{Device, Real};

use super::{Choice, Pursuit, descent_kernels};
use crate::Operator;
use crate::error::Result;
use crate::operator::Width;
use crate::solver::{
    Demand, Judge, Limits, Outcomes, limit_options, run_complex_methods, run_methods,
};

/// Hard thresholding pursuit: finds an x with at most k nonzero entries and Ax ≈ y, usually in a
/// handful of passes over the matrix. Columns may have any length. Of all its iterates, it gives
/// the one with the least residual.
///
/// ```
/// use compressed_sensing::generate::SparseProblem;
/// use compressed_sensing::{Device, Htp};
///
/// let problem = SparseProblem::<f64>::gaussian(100, 400, 10, 1)?;
/// let found = Htp::new(10).run(&Device::auto(), &problem.matrix, &problem.measurements)?;
/// assert!(found.iterations < 10);
/// assert!(found.signal.iter().zip(&problem.signal).all(|(a, b)| (a - b).abs() < 1e-8));
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Htp {
    sparsity: usize,
    limits: Limits,
}

impl Htp {
    /// A solver for signals with at most `sparsity` nonzero entries.
    pub fn new(sparsity: usize) -> Self {
        Self { sparsity, limits: Limits::new(1000) }
    }

    limit_options!(iterations for an exact fit: "1,000");
    run_methods!();
    run_complex_methods!();

    fn demand<T: Real>(&self) -> Demand {
        let demand = Demand::new("HTP", descent_kernels::<T>(Width::Real), 6);
        Demand { products: 1.5, launches: 110, stride: 1, vectors: 4, ..demand }
    }

    fn complex_demand<T: Real>(&self) -> Demand {
        let kernels = descent_kernels::<T>(Width::Complex);
        Demand { kernels, launches: 210, ..self.demand::<T>() }
    }

    #[inline(never)]
    pub(crate) fn solve<T: Real>(
        &self,
        device: &Device,
        operator: &dyn Operator<T>,
        batch: &[&[T]],
    ) -> Outcomes<T> {
        let tolerance = self.limits.fit_tolerance::<T>();
        let pursuit =
            Pursuit { choice: Choice::Largest, sparsity: self.sparsity, tolerance, noise: None };
        pursuit.solve(&self.limits, Judge::new::<T>(tolerance, 8, 5), device, operator, batch)
    }
}
