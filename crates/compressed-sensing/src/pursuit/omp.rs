//! The options of orthogonal matching pursuit.

use ptx_launch::{Device, Real};

use super::{Choice, Pursuit, cholesky, descent_kernels};
use crate::Operator;
use crate::error::{Result, ensure};
use crate::operator::Width;
use crate::solver::{
    Demand, Judge, Limits, Outcomes, limit_options, run_complex_methods, run_methods,
};

/// The atoms to expect of a solve that has only a bound on its residual.
const TYPICAL_ATOMS: usize = 16;

/// Orthogonal matching pursuit: adds the column that best matches the residual, one an iteration,
/// until it has k, or Ax ≈ y, or the residual is within a bound. Columns may have any length.
///
/// ```
/// use compressed_sensing::{DenseMatrix, Device, Omp};
///
/// let matrix = DenseMatrix::from_rows(2, 2, &[1.0, 6.0, 0.0, 8.0])?;
/// assert_eq!(Omp::new(1).run(&Device::auto(), &matrix, &[1.0, 0.0])?.signal, [1.0, 0.0]);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Omp {
    sparsity: Option<usize>,
    noise: Option<f64>,
    limits: Limits,
}

impl Omp {
    /// A solver for signals with at most `sparsity` nonzero entries.
    pub fn new(sparsity: usize) -> Self {
        let limits = Limits::new(sparsity.saturating_add(1000));
        Self { sparsity: Some(sparsity), noise: None, limits }
    }

    /// A solver that adds as many columns as it takes to bring ‖y − Ax‖ within `bound`: see
    /// [`noise`](Self::noise).
    ///
    /// ```
    /// use compressed_sensing::{DenseMatrix, Device, Omp};
    ///
    /// let identity = DenseMatrix::from_rows(2, 2, &[1.0, 0.0, 0.0, 1.0])?;
    /// let found = Omp::within(0.5).run(&Device::auto(), &identity, &[0.25, 2.0])?;
    /// assert!(found.stop.is_converged() && found.signal[0] == 0.0);
    /// # Ok::<(), compressed_sensing::Error>(())
    /// ```
    pub fn within(bound: f64) -> Self {
        Self { sparsity: None, noise: Some(bound), limits: Limits::new(usize::MAX) }
    }

    /// Stops each signal, as converged, as soon as its ‖y − Ax‖ is at most `bound`, in the units of
    /// y. Measurements within the bound give x = 0, and a signal that runs out of columns first
    /// settles. scikit-learn's `tol` is the bound's square.
    pub fn noise(self, bound: f64) -> Self {
        Self { noise: Some(bound), ..self }
    }

    limit_options!(iterations for an exact fit: "1,000 more than the sparsity, if there is one");
    run_methods!();
    run_complex_methods!();

    fn demand<T: Real>(&self) -> Demand {
        let atoms = self.sparsity.unwrap_or(TYPICAL_ATOMS);
        let demand = Demand::new("OMP", cholesky::kernels::<T>(), atoms);
        Demand { products: 1.2, launches: 5, stride: 1, vectors: 3, ..demand }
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
        let bound = self.noise.unwrap_or(0.0);
        ensure(bound >= 0.0, format_args!("the noise is {bound}, but must be 0 or more"))?;
        let ((rows, columns), tolerance) = (operator.shape(), self.limits.fit_tolerance::<T>());
        let sparsity = self.sparsity.unwrap_or(operator.width().entries(rows.min(columns)));
        let pursuit = Pursuit { choice: Choice::OneMore, sparsity, tolerance, noise: self.noise };
        // One column may gain too little to count as progress, yet all k are owed.
        let judge = Judge::new::<T>(tolerance, sparsity.saturating_add(8), 0);
        pursuit.solve(&self.limits, judge, device, operator, batch)
    }
}
