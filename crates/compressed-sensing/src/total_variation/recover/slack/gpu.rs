//! The multiplier's step on a GPU. Each kernel leaves a sum that the next one needs whole.

use ptx_launch::ptx::Emitter;
use ptx_launch::{Buffer, Kernel, KernelInfo, Params, Real, parameters};

use super::{GATHERED, MISS, Slack};
use crate::error::Result;
use crate::solver::{DeviceBatch, Sum, Tally, Vectors, enter, own, total};

parameters! {
    /// Sums the product's part along the direction.
    struct Overlap<'a, T> {
        v: Vectors<'a, T>,
        direction: &'a Buffer<T>,
    }
}

impl<T: Real> Kernel for Overlap<'_, T> {
    const NAME: &'static str = "tv_recover_overlap";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (v, overlap) = (enter(k, p.v), Tally::new(k, Sum::Overlap));
        k.grid_range(v.m, |i| overlap.add(p.direction.load(i) * v.product.load(i)));
        overlap.finish(k, v);
    }
}

parameters! {
    /// Sets the residual to z.
    struct Gather<'a, T> {
        v: Vectors<'a, T>,
        direction: &'a Buffer<T>,
        multiplier: &'a Buffer<T>,
    }
}

impl<T: Real> Kernel for Gather<'_, T> {
    const NAME: &'static str = "tv_recover_gather";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let v = enter(k, p.v);
        let (multiplier, overlap) = (own(k, p.multiplier, v.m), total(k, v, Sum::Overlap));
        let [misfits, sums] = [Sum::Residual, GATHERED].map(|sum| Tally::new(k, sum));
        k.grid_range(v.m, |i| {
            let misfit = overlap.mul_add(p.direction.load(i), v.y.load(i) - v.product.load(i));
            let sum = multiplier.load(i) + misfit;
            misfits.add_square(misfit);
            sums.add_square(sum);
            v.residual.store(i, sum);
        });
        misfits.finish(k, v);
        sums.finish(k, v);
    }
}

parameters! {
    /// Sets the residual to s⁺ − s, and the multiplier to s⁺.
    struct Shrink<'a, T> {
        v: Vectors<'a, T>,
        multiplier: &'a mut Buffer<T>,
        is_bounded: u32,
    }
}

impl<T: Real> Kernel for Shrink<'_, T> {
    const NAME: &'static str = "tv_recover_shrink";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let v = enter(k, p.v);
        let (multiplier, control) = (own(k, p.multiplier, v.m), v.control.load(0));
        let length = total(k, v, GATHERED).sqrt().max(control);
        let share = p.is_bounded.ne(0).select((length - control) / length, control);
        let miss = Tally::new(k, MISS);
        k.grid_range(v.m, |i| {
            let next = share * v.residual.load(i);
            let step = next - multiplier.load(i);
            miss.add_square(step);
            v.residual.store(i, step);
            multiplier.store(i, next);
        });
        miss.finish(k, v);
    }
}

pub(crate) struct DeviceSlack<T> {
    direction: Buffer<T>,
    multiplier: Buffer<T>,
    is_bounded: bool,
}

impl<T: Real> DeviceSlack<T> {
    pub(in crate::total_variation::recover) fn new(
        batch: &DeviceBatch<T>,
        slack: Slack<'_, T>,
    ) -> Result<Self> {
        Ok(Self {
            direction: batch.gpu.upload(slack.direction)?,
            multiplier: batch.gpu.zeros(batch.residual.len())?,
            is_bounded: slack.is_bounded,
        })
    }

    /// Measures the signal of the batch that this was made for, and sets its residual to s⁺ − s.
    pub fn step(&mut self, batch: &mut DeviceBatch<T>) -> Result<()> {
        let (gpu, grid, is_bounded) = (batch.gpu.clone(), batch.grid, self.is_bounded.into());
        let Self { direction, multiplier, .. } = self;
        batch.measure()?;
        // SAFETY: each kernel gets the vectors on their own grid, a direction like one signal's
        // residual, and a multiplier like them all.
        unsafe {
            gpu.launch(grid, Overlap { v: batch.all(), direction })?;
            gpu.launch(grid, Gather { v: batch.all(), direction, multiplier })?;
            Ok(gpu.launch(grid, Shrink { v: batch.all(), multiplier, is_bounded })?)
        }
    }
}

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![
        KernelInfo::of::<Overlap<T>>(),
        KernelInfo::of::<Gather<T>>(),
        KernelInfo::of::<Shrink<T>>(),
    ]
}
