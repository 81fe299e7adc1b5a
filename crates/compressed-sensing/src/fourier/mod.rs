//! Fourier transforms of any size, along any axes, in batches. Those of the CPU are in [`cpu`].
//!
//! On a GPU, a block copies a few whole lines into shared memory, transforms them there and copies
//! them back, so an axis costs one read and one write of the array. That is a [`Tile`], and a
//! client may put steps of its own around it in one kernel, as the DCT does.
//!
//! A [`Plan`] covers the other lengths too. A line too long for a tile is split into factors, with
//! a launch for each. A length with a large prime factor becomes a convolution of a better length
//! (Bluestein, 1970). Real and imaginary parts alternate in every array.

mod butterfly;
mod complex;
mod cpu;
mod factors;
mod kernels;
mod layout;
mod passes;
mod plan;
mod roots;
mod step;
#[cfg(test)]
mod tests;
mod tile;
mod tile_plan;

use std::sync::Arc;

use ptx_launch::{Buffer, Gpu, Real};

pub(crate) use complex::{Complex, Table, TableView, look_up, root};
pub(crate) use cpu::{CosinePlan, CpuPlan, headroom};
pub(crate) use factors::fast_len;
pub(crate) use kernels::kernels;
pub(crate) use layout::{Layout, Placement};
pub(crate) use plan::{Axis, Plan};
pub(crate) use roots::Roots;
pub(crate) use tile::Tile;
pub(crate) use tile_plan::{TilePlan, TileView};

use crate::error::{Result, ensure};
use crate::operator::Direction;

/// A plan, with room to run it on a fixed number of signals that lie one after another.
pub(crate) struct Transform<T> {
    gpu: Gpu,
    plan: Arc<Plan<T>>,
    signals: u32,
    /// Steps before the last write these in turn.
    scratch: [Buffer<T>; 2],
}

impl<T: Real> Transform<T> {
    pub fn new(gpu: &Gpu, plan: Arc<Plan<T>>, signals: u32) -> Result<Self> {
        let scratch = |step: usize| {
            let is_used = step + 1 < plan.steps.len();
            gpu.allocate(if is_used { plan.padded_len * signals as usize } else { 0 })
        };
        Ok(Self { gpu: gpu.clone(), scratch: [scratch(0)?, scratch(1)?], plan, signals })
    }

    /// Forward, the exponent is negative. The adjoint is the conjugate transform.
    pub fn run(
        &mut self,
        direction: Direction,
        input: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<()> {
        let Self { gpu, plan, signals, scratch: [first, second] } = self;
        let len = plan.len * *signals as usize;
        ensure(input.len() == len && output.len() == len, "an array does not match its transform")?;

        let (mut written, mut free) = (second, first);
        for (number, step) in plan.steps.iter().enumerate() {
            let source = if number == 0 { input } else { &*written };
            let target = if number + 1 == plan.steps.len() { &mut *output } else { &mut *free };
            // SAFETY: the first step reads, and the last writes, the plan's length. No other needs
            // more than the padded length.
            unsafe { step.launch(gpu, *signals, direction == Direction::Adjoint, source, target) }?;
            std::mem::swap(&mut written, &mut free);
        }
        Ok(())
    }
}
