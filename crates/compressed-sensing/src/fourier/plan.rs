//! The launches of a complex transform, with their tables.

use std::sync::Arc;

use num_complex::Complex64;
use ptx_launch::{Gpu, Real};

use super::complex::{Table, root};
use super::cpu::CpuPlan;
use super::factors::{fast_len, pieces, radices};
use super::step::{Factor, Step};
use super::tile_plan::TilePlan;
use crate::error::{Result, length};
use crate::operator::Direction;

/// One axis of a signal's array: `lines` lines of `len` points that are `stride` apart.
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    pub lines: u32,
    pub len: u32,
    pub stride: u32,
}

impl Axis {
    /// The axes of a row-major array, last first. An axis of one point is left out, unless it is
    /// the last. The array must have fewer than 2³² values.
    pub fn all_of(lengths: &[usize]) -> Vec<Self> {
        let values = lengths.iter().product::<usize>() as u32;
        let (mut axes, mut stride) = (Vec::new(), 1);
        for len in lengths.iter().rev().map(|&len| len as u32) {
            if len > 1 || axes.is_empty() {
                axes.push(Self { lines: values / len, len, stride });
            }
            stride *= len;
        }
        axes
    }

    pub fn points(self) -> usize {
        self.lines as usize * self.len as usize
    }
}

/// How a transform is scaled, and where its indices start.
#[derive(Clone, Copy, Default)]
struct Convention {
    unitary: bool,
    centred: bool,
}

impl Convention {
    fn scale(self, len: u32) -> f64 {
        if self.unitary { f64::from(len).sqrt().recip() } else { 1.0 }
    }

    fn origin(self, len: u32) -> u32 {
        if self.centred { len / 2 } else { 0 }
    }
}

/// The Fourier transform along some axes of a complex array. It is worth keeping on the device,
/// and a [`Transform`](super::Transform) runs it.
pub(crate) struct Plan<T> {
    pub(super) steps: Vec<Step<T>>,
    /// The real values of one signal, and the most that a step makes of them.
    pub(super) len: usize,
    pub(super) padded_len: usize,
}

impl<T: Real> Plan<T> {
    /// Unnormalised. There must be at least one axis, and all must be of one array.
    pub fn new(gpu: &Gpu, axes: &[Axis]) -> Result<Self> {
        Self::with_convention(gpu, axes, Convention::default())
    }

    /// If it is `centred`, point n / 2 of each axis is the origin of both the signal and its
    /// spectrum. That takes no more launches.
    pub fn unitary(gpu: &Gpu, axes: &[Axis], centred: bool) -> Result<Self> {
        Self::with_convention(gpu, axes, Convention { unitary: true, centred })
    }

    /// The transform, a product with `response`, and the unnormalised inverse: a circular
    /// convolution. Each axis must have a [`fast_len`].
    pub fn filter(gpu: &Gpu, axes: &[Axis], response: Table<T>) -> Result<Self> {
        let mut plan = Self::new(gpu, axes)?;
        let inverses = Vec::from_iter(plan.steps.iter().map(|step| match step {
            Step::Transform { factor, .. } => factor.clone(),
            Step::Modulate { .. } => unreachable!("a fast length needs no chirp"),
        }));
        let axis = Axis { lines: 1, len: axes[0].points() as u32, stride: 1 };
        plan.steps.push(Step::Modulate { axis, output_len: axis.len, factors: Arc::new(response) });
        plan.push_transform(&inverses, true);
        Ok(plan)
    }

    fn with_convention(gpu: &Gpu, axes: &[Axis], convention: Convention) -> Result<Self> {
        let len = 2 * axes[0].points();
        check_addressable(len)?;
        let mut plan = Self { steps: Vec::new(), len, padded_len: len };
        for &axis in axes {
            if radices(axis.len).is_some() {
                plan.push_transform(&factors(gpu, axis, convention)?, false);
            } else {
                plan.push_bluestein(gpu, axis, convention)?;
            }
        }
        Ok(plan)
    }

    fn push_transform(&mut self, factors: &[Arc<Factor<T>>], inverse: bool) {
        self.steps
            .extend(factors.iter().cloned().map(|factor| Step::Transform { factor, inverse }));
    }

    /// Since 2jk = j² + k² − (k − j)², a transform is a convolution with a chirp between two
    /// multiplications by it, and a convolution can be padded to a convenient length.
    fn push_bluestein(&mut self, gpu: &Gpu, axis: Axis, convention: Convention) -> Result<()> {
        let len = axis.len as usize;
        let padded_len = fast_len(2 * len - 1);
        self.padded_len = self.padded_len.max(2 * padded_len * axis.lines as usize);
        check_addressable(self.padded_len)?;
        let padded = Axis { len: padded_len as u32, ..axis };

        let chirp = |j: usize| root(j * j % (2 * len), 2 * len);
        // The inverse transform is not normalised, so the filter is.
        let scale = convention.scale(axis.len) / padded_len as f64;
        let mut filter = vec![Complex64::default(); padded_len];
        for j in 0..len {
            filter[j] = chirp(j).conj() * scale;
            filter[(padded_len - j) % padded_len] = filter[j];
        }
        CpuPlan::new(&[padded_len]).par_run(Direction::Forward, &mut filter);

        let origin = convention.origin(axis.len) as usize;
        let chirp = Arc::new(Table::new(gpu, len, &|j| chirp(j.abs_diff(origin)))?);
        let filter = Arc::new(Table::from_slice(gpu, &filter)?);
        let factors = factors(gpu, padded, Convention::default())?;
        self.steps.push(Step::Modulate { axis, output_len: padded.len, factors: chirp.clone() });
        self.push_transform(&factors, false);
        self.steps.push(Step::Modulate { axis: padded, output_len: padded.len, factors: filter });
        self.push_transform(&factors, true);
        self.steps.push(Step::Modulate { axis: padded, output_len: axis.len, factors: chirp });
        Ok(())
    }
}

/// Kernels find a signal's values by 32-bit positions.
fn check_addressable(values: usize) -> Result<()> {
    let job = || format!("a transform that needs {values} values for each signal");
    length(values).map_err(|_| ptx_launch::Error::CpuOnly(job()))?;
    Ok(())
}

/// The launches for an axis whose length has only small prime factors.
fn factors<T: Real>(gpu: &Gpu, axis: Axis, convention: Convention) -> Result<Vec<Arc<Factor<T>>>> {
    let lengths = match pieces(axis.len, TilePlan::<T>::LONGEST_STRIDED) {
        Some(pieces) if !TilePlan::<T>::suits(axis) => pieces,
        _ => vec![axis.len],
    };

    let (mut factors, mut remaining) = (Vec::new(), axis.len);
    for len in lengths {
        remaining /= len;
        let (lines, strided) = (axis.lines * (axis.len / len), axis.stride > 1 || len < axis.len);
        let tile = TilePlan::new(gpu, len, lines, strided)?;
        let (is_first, is_last) = (factors.is_empty(), remaining == 1);
        let origins = [is_first, is_last].map(|end| u32::from(end) * convention.origin(axis.len));
        let scale = T::of(convention.scale(len));
        factors.push(Arc::new(Factor { axis, len, remaining, tile, scale, origins }));
    }
    Ok(factors)
}
