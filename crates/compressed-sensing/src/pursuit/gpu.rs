//! HTP and OMP iterations on a GPU.

use ptx_launch::unstable::load_together;
use ptx_launch::{Buffer, Gpu, Real};

use super::cholesky::Cholesky;
use super::kernels::{Adopt, Advance, Fit, Gradient, KeepBest, Score, Show, Turn};
use super::{Choice, Pursuit, descent_kernels};
use crate::error::Result;
use crate::operator::{Support, Width};
use crate::solver::{Batch, DeviceBatch, Problem, Status, Steps, Sum};
use crate::top_k::Selector;

/// The conjugate gradient steps between looks at the fit: enough for most fits.
const FITTING_STRIDE: usize = 16;
/// The atoms that a factor has room for at first, if a bound may end the solve at any time.
const FIRST_ROOM: usize = 8;

/// What both ways of fitting keep up, so that one can take over from the other.
pub(super) struct FitState<T> {
    /// 1 on the support, and 0 elsewhere.
    pub mask: Buffer<T>,
    pub support: Support,
    pub direction: Buffer<T>,
    /// The estimate as this iteration found it.
    pub before: Buffer<T>,
}

pub(super) struct Iteration<'p, T> {
    gpu: &'p Gpu,
    pursuit: Pursuit,
    iterations: usize,
    batch: DeviceBatch<T>,
    state: FitState<T>,
    width: Width,
    selector: Selector<T>,
    /// Real OMP has this until it runs out of room, or meets a column that is nearly dependent.
    cholesky: Option<Cholesky<T>>,
}

impl<'p, T: Real> Iteration<'p, T> {
    pub fn new(gpu: &'p Gpu, problem: &Problem<'_, T>, pursuit: Pursuit) -> Result<Self> {
        let ((rows, columns), signals) = (problem.operator.shape(), problem.ys.len());
        let batch = DeviceBatch::new(gpu, problem)?;
        let state = FitState {
            mask: batch.like_estimate()?,
            support: Support::new(gpu, pursuit.sparsity, signals)?,
            direction: batch.like_estimate()?,
            before: batch.like_estimate()?,
        };
        let width = problem.operator.width();
        let (cholesky, batch) = match (pursuit.choice, width) {
            (Choice::Largest, _) => (None, batch.keeping_best()?),
            (Choice::OneMore, Width::Complex) => (None, batch),
            (Choice::OneMore, Width::Real) => {
                let most = pursuit.sparsity.min(rows);
                let expected = if pursuit.noise.is_some() { FIRST_ROOM } else { most };
                (Some(Cholesky::new(&batch, [expected, most], signals)?), batch)
            }
        };
        let selector = Selector::new(gpu, columns, width, signals)?;
        Ok(Self { gpu, pursuit, iterations: 0, batch, state, width, selector, cholesky })
    }

    fn choose(&mut self) -> Result<()> {
        let Self { gpu, pursuit, batch, width, selector, .. } = self;
        let FitState { mask, support, direction, before } = &mut self.state;
        let grow = pursuit.choice == Choice::OneMore;
        batch.correlate()?;
        before.copy_from(&batch.estimate)?;
        // SAFETY: each kernel gets the vectors on their own grid, and others like the estimate.
        unsafe {
            gpu.launch(batch.grid, Score { v: batch.all(), mask, grow: grow.into() })?;
            selector.keep_largest(&mut batch.candidate, support.len)?;
            let (grid, complex) = (batch.grid, (*width == Width::Complex).into());
            gpu.launch(grid, Adopt { fit: Fit { v: batch.all(), mask, direction }, complex })?;
        }
        if batch.operator.reads_supports() {
            selector.list(mask, support)?;
        }
        batch.measure_on(support)?;
        batch.subtract_product()
    }

    /// Takes some conjugate gradient steps, and leaves the status of the estimate.
    fn descend(&mut self, steps: usize) -> Result<()> {
        let (gpu, grid, batch) = (self.gpu, self.batch.grid, &mut self.batch);
        let FitState { mask, support, direction, before } = &mut self.state;
        // SAFETY: each kernel gets the vectors on their own grid, and others like the estimate.
        unsafe {
            for _ in 0..steps {
                batch.correlate_on(support)?;
                gpu.launch(grid, Gradient { fit: Fit { v: batch.all(), mask, direction } })?;
                gpu.launch(grid, Turn { fit: Fit { v: batch.all(), mask, direction } })?;
                batch.measure_on(support)?;
                batch.sum_curvature()?;
                gpu.launch(grid, Advance { fit: Fit { v: batch.all(), mask, direction } })?;
            }
            gpu.launch(grid, Show { v: batch.all(), before })?;
        }
        batch.measure_on(support)?;
        batch.subtract_product()
    }

    /// Descends until every running signal is fitted.
    fn fit(&mut self) -> Result<()> {
        let (pursuit, chosen) = (self.pursuit, self.state.support.len as usize);
        let steps = FITTING_STRIDE.min(2 * chosen + 1);
        let is_fitted = |status: &Status| {
            pursuit.is_fitted::<T>(status[Sum::Gradient], status[Sum::Residual], false)
        };
        for _ in 0..pursuit.most_fitting_steps(chosen).div_ceil(FITTING_STRIDE) {
            self.descend(steps)?;
            let mut signals = self.batch.status()?.into_iter().zip(self.batch.running());
            if signals.all(|(status, running)| !running || is_fitted(&status)) {
                break;
            }
        }
        Ok(())
    }
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    const STRIDE: usize = 1;

    fn step(&mut self) -> Result<()> {
        self.iterations += 1;
        if self.pursuit.choice == Choice::OneMore {
            self.state.support.len = self.pursuit.sparsity.min(self.iterations) as u32;
        } else if self.iterations > 1 {
            let (grid, (v, best)) = (self.batch.grid, self.batch.all_and_best());
            // SAFETY: the kernel gets the vectors on their own grid, and `best` is like the estimate.
            unsafe { self.gpu.launch(grid, KeepBest { v, best }) }?;
        }
        let Some(cholesky) = &mut self.cholesky else {
            self.choose()?;
            return self.fit();
        };
        let has_room = cholesky.has_room_for(self.state.support.len);
        if has_room && cholesky.step(&mut self.batch, &mut self.state)? {
            return Ok(());
        }
        self.cholesky = None;
        load_together(self.gpu, &descent_kernels::<T>(self.width))?;
        if !has_room {
            self.choose()?;
        }
        self.fit()
    }

    fn batch(&mut self) -> &mut dyn Batch<T> {
        &mut self.batch
    }
}
