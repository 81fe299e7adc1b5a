//! Robust PCA by principal component pursuit (Candès, Li, Ma and Wright, 2011), solved by the
//! inexact augmented Lagrangian method (Lin, Chen and Ma, 2010).
//!
//! With a multiplier Y and a growing penalty μ, an iteration shrinks the entries of μ(M − L) + Y by
//! λ to give μS, and the singular values of Z = μ(M − S) + Y by 1 to give μL. What that takes from
//! Z is the next Y. So only M, S and Z are stored, one pass takes Z from one SVD to the next, and a
//! gross error reaches the [`PartialSvd`] only as ±λ.

mod cpu;
mod gpu;
mod kernels;

use ptx_launch::unstable::{Estimate, faster};
use ptx_launch::{Device, Real, Stop};

pub(crate) use kernels::kernels;

use crate::error::{Result, check_len, check_shape, ensure};
use crate::memory::{bytes_of, check_memory};
use crate::partial_svd::{PartialSvd, Sweeps};
use crate::solver::{Limits, Patience, limit_options};
use crate::vector::norm;
use crate::{Error, LowRank};

/// The paper's 1.5 takes half the iterations, but freezes short of the minimum on tall matrices
/// and on harder ones, with errors of 1e-2 where this gives 1e-8.
const GROWTH: f64 = 1.2;
/// For as long as L is 0, nothing can freeze.
const EARLY_GROWTH: f64 = 2.0;
/// μ stops growing when Z's greatest singular value would hide those near 1, in `f32` or `f64`.
/// A sweep squares it, so it must stay below 1/√ε: at 4,000, noisy data stall in `f32`.
const GREATEST_VALUES: [f64; 2] = [2e3, 3e6];
const PATIENCE: usize = 50;

/// Robust PCA: splits a matrix M into L of low rank and sparse S, however large S's entries are.
///
/// It minimises ‖L‖_* + λ‖S‖₁ with L + S = M, where the first norm is the sum of the singular values.
///
/// ```
/// use compressed_sensing::{Device, RobustPca};
///
/// let mut values = vec![1.0f64; 400];
/// values[7] = 50.0;
/// let found = RobustPca::default().run(&Device::auto(), 20, 20, &values)?;
/// assert_eq!(found.low_rank.rank(), 1);
/// assert!((found.sparse[7] - 49.0).abs() < 1e-3);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct RobustPca {
    limits: Limits,
    lambda: Option<f64>,
}

/// The two parts of a matrix.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Separation<T> {
    /// L, with the iterations and the stop. Its residual is ‖M − L − S‖ / ‖L‖.
    pub low_rank: LowRank<T>,
    /// S, row by row.
    pub sparse: Vec<T>,
    /// The λ that was used.
    pub lambda: f64,
}

impl Default for RobustPca {
    fn default() -> Self {
        Self { limits: Limits::new(1000), lambda: None }
    }
}

/// One pass over the matrix. The factors hold μL for the last μ, and `growth` leads to this one.
#[derive(Clone, Copy)]
struct Pass<T> {
    penalty: T,
    growth: T,
    lambda: T,
}

/// What robust PCA adds to the sweeps of one device, whose matrix is Z.
trait Steps<T>: Sweeps<T> {
    /// Works out S, and the next Z.
    fn update(&mut self, rank: usize, pass: Pass<T>) -> Result<()>;
    /// The sum of the squares of μ(M − L − S), which is known once the next SVD has begun.
    fn misfit(&self) -> f64;
    fn take_sparse(&mut self) -> Result<Vec<T>>;
}

/// M, times a power of two that brings its greatest entry near 1.
#[derive(Clone, Copy)]
struct Scaled<'a, T> {
    shape: [usize; 2],
    values: &'a [T],
    scale: f64,
}

impl<T: Real> Scaled<'_, T> {
    fn value(&self, position: usize) -> T {
        T::of(self.values[position].widen() * self.scale)
    }
}

impl RobustPca {
    limit_options! {
        /// Stops once ‖M − L − S‖ / ‖L‖ is at most this. The default is 1e-7 in `f64` and 1e-5 in `f32`.
        iterations: "1,000"
    }

    /// The price of S. A greater one leaves more in L. The default is 1 / √max(rows, columns).
    pub fn lambda(mut self, lambda: f64) -> Self {
        self.lambda = Some(lambda);
        self
    }

    /// Separates a matrix whose values are given row by row.
    #[inline(never)]
    pub fn run<T: Real>(
        &self,
        device: &Device,
        rows: usize,
        columns: usize,
        values: &[T],
    ) -> Result<Separation<T>> {
        self.limits.check()?;
        check_shape(rows, columns)?;
        check_len("the matrix", values, rows.saturating_mul(columns))?;
        let lambda = self.lambda.unwrap_or((rows.max(columns) as f64).sqrt().recip());
        let complaint = format_args!("lambda is {lambda}, but must be finite and above 0");
        ensure(lambda > 0.0 && lambda.is_finite(), complaint)?;
        if let Some(i) = values.iter().position(|value| !value.is_finite()) {
            return Err(Error::not_finite(values[i], i / columns, i % columns));
        }
        let check_room =
            |copies: f64| check_memory(copies * bytes_of::<T>(values.len()), "robust PCA");
        check_room(1.0)?;

        let greatest = values.iter().fold(T::zero(), |most, value| most.max(value.abs())).widen();
        // Below this λ, the signs of M prove that L = 0.
        if greatest == 0.0 || lambda * (values.len() as f64).sqrt() < 1.0 {
            let mut low_rank = LowRank::of_rank_zero((rows, columns), Stop::Converged);
            low_rank.residual = 0.0;
            return Ok(Separation { low_rank, sparse: values.to_vec(), lambda });
        }
        let scale = (-greatest.log2().ceil().clamp(-1020.0, 1020.0)).exp2();
        let matrix = Scaled { shape: [rows, columns], values, scale };
        faster(device, &self.estimate::<T>(values.len())).dispatch(
            |gpu| self.solve(gpu::start(gpu, matrix)?, matrix, lambda),
            || check_room(2.0).and_then(|()| self.solve(cpu::start(matrix), matrix, lambda)),
        )
    }

    /// The rank is not known yet, so this is for a typical one.
    fn estimate<T>(&self, cells: usize) -> Estimate {
        const WIDTH: f64 = 24.0;
        /// Two sweeps of two products, and the update.
        const PRODUCTS: f64 = 5.0;
        const SECONDS_FOR_A_BYTE: f64 = 1.5e-9;
        let (iterations, bytes) = (self.limits.max_iterations.min(45) as f64, bytes_of::<T>(cells));
        Estimate {
            job: "robust PCA",
            cpu_seconds: iterations * bytes * SECONDS_FOR_A_BYTE,
            device_bytes: iterations * (PRODUCTS + 3.0) * bytes,
            device_operations: iterations * PRODUCTS * WIDTH * bytes / 4.0,
            launches: 17.0 * iterations,
            waits: 2.0 * iterations,
            bus_bytes: 2.0 * bytes,
            ..Estimate::default()
        }
    }

    fn solve<T: Real>(
        &self,
        steps: impl Steps<T>,
        matrix: Scaled<'_, T>,
        lambda: f64,
    ) -> Result<Separation<T>> {
        let (limits, [rows, columns]) = (&self.limits, matrix.shape);
        let (tolerance, greatest) =
            (limits.tolerance_or::<T>([1e-5, 1e-7]), GREATEST_VALUES[size_of::<T>() / 8]);
        let mut svd = PartialSvd::new(steps, columns)?;
        // No entry of Y exceeds 1, so any greater λ gives S = 0 too.
        let pass = |penalty, growth| Pass {
            penalty: T::of(penalty),
            growth: T::of(growth),
            lambda: T::of(lambda.min(2.0)),
        };
        let length = (norm(matrix.values) * matrix.scale).min((matrix.values.len() as f64).sqrt());
        let (mut penalty, mut growth) = (length.recip(), 1.0);
        svd.sweeps.update(0, pass(penalty, growth))?;

        let (mut values, mut patience, mut iterations) = (Vec::new(), Patience::new(PATIENCE), 0);
        let (stop, residual) = loop {
            let grams = svd.begin()?;
            let (misfit, size) = (svd.sweeps.misfit().sqrt(), growth * norm::<f64>(&values));
            let residual = if misfit == 0.0 { 0.0 } else { misfit / size.max(misfit) };
            limits.report(iterations, residual)?;
            if residual <= tolerance && iterations > 0 {
                break (Stop::Converged, residual);
            } else if iterations == limits.max_iterations {
                break (Stop::IterationLimit, residual);
            } else if patience.has_run_out(iterations, [residual, penalty.recip()]) {
                break (Stop::Stalled, residual);
            }
            let ritz = svd.finish(&grams)?;
            svd.sweeps.shrink(&ritz)?;
            growth = match ritz.shrunk_values.first() {
                _ if !T::of(8.0 * penalty).is_finite() => 1.0,
                None => EARLY_GROWTH,
                Some(first) => (greatest / first).clamp(1.0, GROWTH),
            };
            // The pass must see the very ratio of the two penalties that it is given.
            growth = T::of(growth).widen();
            penalty *= growth;
            svd.sweeps.update(ritz.rank(), pass(penalty, growth))?;
            (values, iterations) = (ritz.shrunk_values, iterations + 1);
        };

        let mut sparse = svd.sweeps.take_sparse()?;
        sparse.iter_mut().for_each(|value| *value = T::of(value.widen() / penalty / matrix.scale));
        ensure(
            sparse.iter().all(|value| value.is_finite()),
            format_args!("the sparse part is too large for {}", T::NAME),
        )?;
        let (zero, unit) =
            (LowRank::of_rank_zero((rows, columns), stop), growth / penalty / matrix.scale);
        let mut low_rank = zero.with_factors(svd.sweeps.into_factors()?, &values, unit)?;
        (low_rank.iterations, low_rank.residual) = (iterations, residual);
        Ok(Separation { low_rank, sparse, lambda })
    }
}
