//! A solver's vectors on a GPU, and the sums that pass between its kernels.
//!
//! All of a solver's kernels have the same grid. Each block leaves its part of a sum, and a later
//! kernel or the host adds the parts up, so scalars never leave the device and their order is fixed.

use ptx_launch::ptx::{Emitter, Ptr, Val, Var};
use ptx_launch::{Buffer, Gpu, Grid, Kernel, Params, Real, parameters};

use super::{Problem, Status};
use crate::error::Result;
use crate::operator::GpuOperator;

/// The sums that solvers keep. Each starts at 0.
#[derive(Clone, Copy)]
pub(crate) enum Sum {
    Residual,
    Change,
    Estimate,
    /// IHT: the squared gradient on the support, and its squared image.
    Gradient,
    Curvature,
    /// AMP: the entries that survive the threshold, and the squared corrected residual.
    Survivors,
    Noise,
}

const SUMS: usize = Sum::Noise as usize + 1;

parameters! {
    pub(crate) struct Vectors<'a, T> {
        /// The length of the next four.
        n: u32,
        scales: &'a Buffer<T>,
        estimate: &'a mut Buffer<T>,
        signal: &'a mut Buffer<T>,
        candidate: &'a mut Buffer<T>,
        /// The length of the next three.
        m: u32,
        y: &'a Buffer<T>,
        product: &'a mut Buffer<T>,
        residual: &'a mut Buffer<T>,
        /// For each [`Sum`], a part for each block.
        sums: &'a mut Buffer<T>,
    }
}

fn parts<'k, T: Real>(k: &'k Emitter, v: Params<'k, Vectors<'_, T>>, sum: Sum) -> Ptr<'k, T> {
    v.sums.at(k.block_count() * sum as u32)
}

/// A sum that an earlier kernel left. Every thread of the block must take part.
pub(crate) fn total<'k, T: Real>(
    k: &'k Emitter,
    v: Params<'k, Vectors<'_, T>>,
    sum: Sum,
) -> Val<'k, T> {
    let (parts, own) = (parts(k, v, sum), k.var(T::zero()));
    k.block_range(k.block_count(), |block| own.update(|own| own + parts.load(block)));
    k.block_sum(own.get())
}

/// One thread's share of a sum.
#[derive(Clone, Copy)]
pub(crate) struct Tally<'k, T>(Var<'k, T>);

impl<'k, T: Real> Tally<'k, T> {
    pub fn new(k: &'k Emitter) -> Self {
        Self(k.var(T::zero()))
    }

    pub fn add_square(self, value: Val<'k, T>) {
        self.0.update(|sum| value.mul_add(value, sum));
    }

    /// Leaves this block's part. Every thread of the block must take part.
    pub fn finish(self, k: &'k Emitter, v: Params<'k, Vectors<'_, T>>, sum: Sum) {
        let part = k.block_sum(self.0.get());
        k.when(k.thread().eq(0), || parts(k, v, sum).store(k.block_index(), part));
    }
}

/// Makes `next(i)` the estimate at each position, and sets the signal to match.
pub(crate) fn emit_commit<'k, T: Real>(
    k: &'k Emitter,
    v: Params<'k, Vectors<'_, T>>,
    next: impl FnOnce(Val<'k, u32>) -> Val<'k, T>,
) {
    let (change, estimate) = (Tally::new(k), Tally::new(k));
    k.grid_range(v.n, |i| {
        let next = next(i);
        change.add_square(next - v.estimate.load(i));
        estimate.add_square(next);
        v.estimate.store(i, next);
        v.signal.store(i, v.scales.load(i) * next);
    });
    change.finish(k, v, Sum::Change);
    estimate.finish(k, v, Sum::Estimate);
}

pub(crate) struct DeviceVectors<T> {
    pub grid: Grid,
    operator: Box<dyn GpuOperator<T>>,
    scales: Buffer<T>,
    estimate: Buffer<T>,
    signal: Buffer<T>,
    pub candidate: Buffer<T>,
    y: Buffer<T>,
    product: Buffer<T>,
    residual: Buffer<T>,
    sums: Buffer<T>,
}

impl<T: Real> DeviceVectors<T> {
    /// The state at x = 0, for kernels with the block of `K`.
    pub fn new<K: Kernel>(gpu: &Gpu, problem: &Problem<'_, T>) -> Result<Self> {
        let (m, n) = (problem.y.len(), problem.scales.len());
        let blocks = gpu.blocks::<K>(Grid::strided(m.max(n)));
        Ok(Self {
            grid: Grid::blocks(blocks, 1),
            operator: problem.operator.on_gpu(gpu)?,
            scales: gpu.upload(&problem.scales)?,
            estimate: gpu.zeros(n)?,
            signal: gpu.allocate(n)?,
            candidate: gpu.allocate(n)?,
            y: gpu.upload(&problem.y)?,
            product: gpu.zeros(m)?,
            residual: gpu.upload(&problem.y)?,
            sums: gpu.zeros(SUMS * blocks as usize)?,
        })
    }

    /// The kernels' view. They stay within it on `grid`.
    pub fn all(&mut self) -> Vectors<'_, T> {
        let Self { scales, estimate, signal, candidate, y, product, residual, sums, .. } = self;
        Vectors {
            n: scales.len() as u32,
            m: y.len() as u32,
            scales,
            estimate,
            signal,
            candidate,
            y,
            product,
            residual,
            sums,
        }
    }

    /// candidate = Aᵀ residual
    pub fn correlate(&mut self) -> Result<()> {
        self.operator.apply_adjoint(&self.residual, &mut self.candidate)
    }

    /// product = A signal
    pub fn measure(&mut self) -> Result<()> {
        self.operator.apply(&self.signal, &mut self.product)
    }

    pub fn status(&self) -> Result<Status> {
        let sums = self.sums.download()?;
        let blocks = sums.len() / SUMS;
        let total = |sum: Sum| {
            sums[sum as usize * blocks..][..blocks].iter().map(|part| part.widen()).sum()
        };
        Ok(Status {
            residual: total(Sum::Residual),
            change: total(Sum::Change),
            estimate: total(Sum::Estimate),
        })
    }

    pub fn into_signal(self) -> Result<Vec<T>> {
        Ok(self.signal.download()?)
    }
}
