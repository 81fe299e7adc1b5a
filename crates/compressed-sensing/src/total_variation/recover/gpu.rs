//! TV recovery on a GPU, with a kernel for each of the three steps.

use ptx_launch::ptx::Emitter;
use ptx_launch::{Buffer, Gpu, Kernel, KernelInfo, Params, Real, parameters};

use super::Tuning;
use super::slack::{DeviceSlack, Slack};
use crate::error::Result;
use crate::solver::{
    Batch, DeviceBatch, GPU_STRIDE, Problem, Steps, Sum, Vectors, emit_commit, enter, own,
};
use crate::total_variation::stencil::{Picture, project};

parameters! {
    struct State<'a, T> {
        v: Vectors<'a, T>,
        width: u32,
        /// x̄, and then u.
        ahead: &'a mut Buffer<T>,
        /// w.
        drift: &'a mut Buffer<T>,
        field: &'a mut Buffer<T>,
    }
}

fn enter_state<'k, 'a, T: Real>(
    k: &'k Emitter,
    mut s: Params<'k, State<'a, T>>,
) -> (Params<'k, State<'a, T>>, Picture<'k>) {
    s.v = enter(k, s.v);
    s.ahead = own(k, s.ahead, s.v.n);
    s.drift = own(k, s.drift, s.v.n);
    s.field = own(k, s.field, s.v.n * 2);
    (s, Picture { pixels: s.v.n, width: s.width })
}

parameters! {
    struct Raise<'a, T> {
        state: State<'a, T>,
        step: T,
    }
}

impl<T: Real> Kernel for Raise<'_, T> {
    const NAME: &'static str = "tv_recover_raise";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (s, picture) = enter_state(k, p.state);
        k.grid_range(s.v.n, |i| {
            let (_, slopes) = picture.gradient(i, |i| s.ahead.load(i));
            let field = picture.planes(s.field);
            let stepped = [0, 1].map(|axis| p.step.mul_add(slopes[axis], field[axis].load(i)));
            let projected = project(stepped, k.constant(T::one()));
            for (plane, new) in field.into_iter().zip(projected) {
                plane.store(i, new);
            }
        });
    }
}

parameters! {
    struct Descend<'a, T> {
        state: State<'a, T>,
        step: T,
    }
}

impl<T: Real> Kernel for Descend<'_, T> {
    const NAME: &'static str = "tv_recover_descend";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (s, picture) = enter_state(k, p.state);
        let scale = s.v.scales.load(0);
        k.grid_range(s.v.n, |i| {
            let descended = p.step.mul_add(picture.divergence(s.field, i), s.v.estimate.load(i));
            let trial = descended - s.drift.load(i);
            s.ahead.store(i, trial);
            s.v.signal.store(i, scale * trial);
        });
    }
}

parameters! {
    struct Correct<'a, T> {
        state: State<'a, T>,
    }
}

impl<T: Real> Kernel for Correct<'_, T> {
    const NAME: &'static str = "tv_recover_correct";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.resident_blocks(4);
        let (s, _) = enter_state(k, p.state);
        let scale = s.v.scales.load(0);
        emit_commit(k, s.v, |i| {
            let correction = scale * s.v.candidate.load(i);
            let next = s.ahead.load(i) + correction;
            s.ahead.store(i, next + (next - s.v.estimate.load(i)));
            s.drift.store(i, s.drift.load(i) - correction);
            next
        });
    }
}

pub(super) struct Iteration<'p, T> {
    gpu: &'p Gpu,
    tuning: Tuning<T>,
    batch: DeviceBatch<T>,
    ahead: Buffer<T>,
    drift: Buffer<T>,
    field: Buffer<T>,
    slack: Option<DeviceSlack<T>>,
}

impl<'p, T: Real> Iteration<'p, T> {
    pub fn new(
        gpu: &'p Gpu,
        problem: &Problem<'_, T>,
        tuning: Tuning<T>,
        slack: Option<Slack<'_, T>>,
    ) -> Result<Self> {
        let batch = DeviceBatch::new(gpu, problem)?;
        let (ahead, drift) = (batch.like_estimate()?, batch.like_estimate()?);
        let slack = slack.map(|slack| DeviceSlack::new(&batch, slack)).transpose()?;
        Ok(Self { gpu, tuning, field: gpu.zeros(2 * ahead.len())?, batch, ahead, drift, slack })
    }

    /// ‖y − Ax‖ / ‖y‖ for each signal, once all have stopped.
    pub fn residuals(mut self) -> Result<Vec<f64>> {
        // Kernels pass over a signal that has stopped.
        let all_running = vec![Some(0.0); self.batch.running().count()];
        self.batch.steer(&all_running)?;
        self.batch.find_residual()?;
        Ok(self.batch.status()?.iter().map(|status| status[Sum::Residual].sqrt()).collect())
    }

    fn state(&mut self) -> State<'_, T> {
        let Self { tuning, batch, ahead, drift, field, .. } = self;
        State { v: batch.all(), width: tuning.shape.columns as u32, ahead, drift, field }
    }
}

/// The loop only borrows it, because the residuals are asked for afterwards.
impl<T: Real> Steps<T> for &mut Iteration<'_, T> {
    const STRIDE: usize = GPU_STRIDE;

    fn step(&mut self) -> Result<()> {
        let (gpu, grid, tuning) = (self.gpu, self.batch.grid, self.tuning);
        // SAFETY: each kernel gets the vectors on their own grid, two more like the estimate, and a
        // field of twice that.
        unsafe {
            gpu.launch(grid, Raise { state: self.state(), step: tuning.dual_step })?;
            gpu.launch(grid, Descend { state: self.state(), step: tuning.primal_step })?;
            match &mut self.slack {
                Some(slack) => slack.step(&mut self.batch)?,
                None => self.batch.find_residual()?,
            }
            self.batch.correlate()?;
            Ok(gpu.launch(grid, Correct { state: self.state() })?)
        }
    }

    fn batch(&mut self) -> &mut dyn Batch<T> {
        &mut self.batch
    }
}

pub(super) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![
        KernelInfo::of::<Raise<T>>(),
        KernelInfo::of::<Descend<T>>(),
        KernelInfo::of::<Correct<T>>(),
    ]
}
