//! Matrix completion: by [`thresholding`] if the entries are exact and the rank is unknown, and by
//! [`alternating`] least squares given a rank, a λ, or entries to hold out.

mod alternating;
mod cpu;
mod gpu;
mod kernels;
mod low_rank;
mod motion;
mod observed;
mod thresholding;
mod validation;

use ptx_launch::unstable::{Estimate, faster};
use ptx_launch::{Device, KernelInfo, Real, Stop};

pub use low_rank::LowRank;

use crate::error::{Result, ensure};
use crate::solver::{GPU_STRIDE, Limits, Method, limit_options};
use alternating::Fit;
use observed::Observed;

const METHOD: Method = Method {
    name: "completion",
    divergence_advice: "the observed entries are too few or too uneven",
};

/// Matrix completion: the matrix of low rank that has the observed entries.
///
/// It needs a few times r (rows + columns) entries for rank r, spread at random. By default it fits
/// them all. For noisy entries, give it a [`rank`](Self::rank) or a [`lambda`](Self::lambda), or have
/// it [`cross_validated`](Self::cross_validated).
///
/// ```
/// use compressed_sensing::{Completion, Device};
///
/// let all = (0..9).map(|i| (i / 3, i % 3, ((i / 3 + 1) * (i % 3 + 1)) as f64));
/// let observed: Vec<_> = all.filter(|&(row, column, _)| (row, column) != (0, 1)).collect();
/// let found = Completion::default().run(&Device::auto(), 3, 3, &observed)?;
/// assert_eq!(found.rank(), 1);
/// assert!(found.get(0, 1).is_some_and(|value| (value - 2.0).abs() < 1e-3));
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Completion {
    limits: Limits,
    rank: Option<usize>,
    lambda: Option<f64>,
    seed: Option<u64>,
}

impl Default for Completion {
    fn default() -> Self {
        Self { limits: Limits::new(2000), rank: None, lambda: None, seed: None }
    }
}

impl Completion {
    limit_options! {
        /// Stops once the observed entries are matched to within this fraction of their norm. The
        /// default is 1e-5, though beside a large offset it goes on while it finds more than noise.
        /// A fit to noisy entries settles instead. With a [`lambda`](Self::lambda), this bounds the
        /// last step as a fraction of the residual, and the default is 1e-4.
        iterations: "2,000"
    }

    /// Fits a matrix of at most this rank, in which an offset counts as one.
    ///
    /// It estimates the noise, and shrinks each row and column towards the typical one by as much as
    /// its entries leave in doubt. Exact entries are thus matched, and a rank that would only fit
    /// noise is left out. With either option below, this is only a cap.
    pub fn rank(mut self, rank: usize) -> Self {
        self.rank = Some(rank);
        self
    }

    /// Minimises ½‖P(X − M)‖² + λ‖X‖_*, where P keeps the observed entries and the last norm is the
    /// sum of the singular values. This shrinks towards 0, so centre the entries first.
    pub fn lambda(mut self, lambda: f64) -> Self {
        self.lambda = Some(lambda);
        self
    }

    /// Chooses the [`rank`](Self::rank), and how much to shrink, by the error on a random tenth of
    /// the entries that is held out; then fits them all. The limit on iterations is for each fit.
    pub fn cross_validated(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// Completes a matrix from (row, column, value) entries at distinct positions.
    #[inline(never)]
    pub fn run<T: Real>(
        &self,
        device: &Device,
        rows: usize,
        columns: usize,
        entries: &[(usize, usize, T)],
    ) -> Result<LowRank<T>> {
        let limits = &self.limits;
        limits.check()?;
        let observed = &Observed::new(rows, columns, entries)?;
        self.check(rows.min(columns))?;
        let mut found = if observed.length == 0.0 {
            let mut zero = LowRank::zero(observed, Stop::Converged);
            (zero.residual, zero.lambda) = (0.0, Some(0.0));
            zero.held_out_error = self.seed.map(|_| 0.0);
            zero
        } else if self.rank.is_none() && self.lambda.is_none() && self.seed.is_none() {
            faster(device, &self.estimate::<T>(entries.len())).dispatch(
                |gpu| {
                    thresholding::solve(&gpu.clone().into(), observed, limits, || {
                        gpu::start(gpu, observed)
                    })
                },
                || {
                    thresholding::solve(&Device::cpu(), observed, limits, || {
                        Ok(cpu::start(observed))
                    })
                },
            )?
        } else {
            faster(device, &self.estimate_alternating::<T>(entries.len(), rows + columns))
                .dispatch(
                    |gpu| self.alternate(&gpu.clone().into(), observed),
                    || self.alternate(&Device::cpu(), observed),
                )?
        };
        if self.seed.is_none() {
            found.lambda = self.lambda;
        }
        Ok(found)
    }

    fn check(&self, most: usize) -> Result<()> {
        let (rank, lambda) = (self.rank.unwrap_or(1), self.lambda.unwrap_or(1.0));
        let complaint = format_args!("the rank is {rank}, but must be from 1 to {most}");
        ensure((1..=most).contains(&rank), complaint)?;
        let complaint = format_args!("lambda is {lambda}, but must be finite and above 0");
        ensure(lambda > 0.0 && lambda.is_finite(), complaint)?;
        let complaint = "cross-validation chooses the shrinkage, and so takes no lambda";
        ensure(self.lambda.is_none() || self.seed.is_none(), complaint)
    }

    fn alternate<T: Real>(&self, device: &Device, observed: &Observed<T>) -> Result<LowRank<T>> {
        let (limits, cap) = (&self.limits, self.rank.unwrap_or(usize::MAX));
        match (self.seed, self.lambda) {
            (Some(seed), _) => validation::cross_validate(device, observed, limits, cap, seed),
            (_, Some(lambda)) => {
                Fit::new(device, observed, limits)?.shrink_by(lambda / observed.unit, cap)
            }
            _ => Fit::new(device, observed, limits)?.learn_or_match(cap, 1.0),
        }
    }

    /// The rank is not known yet, so this is for a typical one, of about 10.
    fn estimate<T>(&self, entries: usize) -> Estimate {
        const WIDTH: usize = 16;
        /// Two sweeps of two products, and an update of both copies of Y.
        const PASSES: f64 = 6.0;
        const SECONDS_FOR_AN_ENTRY: f64 = 8e-9;
        let iterations = self.limits.max_iterations.min(100) as f64;
        let visits = iterations * PASSES * entries as f64;
        let entry_bytes = (size_of::<u32>() + size_of::<T>()) as f64;
        Estimate {
            job: METHOD.name,
            cpu_seconds: visits * SECONDS_FOR_AN_ENTRY,
            device_bytes: visits * (entry_bytes + (WIDTH * size_of::<T>()) as f64),
            launches: 11.0 * iterations,
            waits: iterations,
            bus_bytes: 2.0 * entry_bytes * entries as f64,
            ..Estimate::default()
        }
    }

    fn estimate_alternating<T>(&self, entries: usize, lines: usize) -> Estimate {
        const SECONDS_FOR_A_CELL: f64 = 1e-10;
        /// A line's own system costs as much as this many entries.
        const ENTRIES_FOR_A_LINE: f64 = 10.0;
        let width = self.rank.unwrap_or(12).clamp(8, 32) as f64;
        let fits = if self.seed.is_some() { 3.0 } else { 1.0 };
        let iterations = fits * self.limits.max_iterations.min(64) as f64;
        let visits = iterations * (2.0 * entries as f64 + ENTRIES_FOR_A_LINE * lines as f64);
        Estimate {
            job: "alternating least squares",
            cpu_seconds: visits * width * width * SECONDS_FOR_A_CELL,
            device_bytes: visits * 4.0 * width * size_of::<T>() as f64,
            device_operations: visits * width * width * (size_of::<T>() / 4) as f64,
            launches: 8.0 * iterations,
            waits: iterations / GPU_STRIDE as f64,
            bus_bytes: 2.0 * fits * (entries * (size_of::<u32>() + size_of::<T>())) as f64,
            ..Estimate::default()
        }
    }
}

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    [kernels::kernels::<T>(), alternating::kernels::<T>()].concat()
}
