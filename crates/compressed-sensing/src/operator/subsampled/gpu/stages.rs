//! The stages that take a real signal to its whole spectrum, and back.

use std::sync::Arc;

use ptx_launch::{Buffer, Gpu, Real};

use crate::error::Result;
use crate::fourier::{Axis, Plan, Table, TilePlan, Transform, root};
use crate::shape::Volume;

/// What a stage keeps on the device. Each axis is one of the real array.
pub(super) enum Stage<T> {
    /// The DCT of lines that fit a tile: those of an axis, or the `columns` that each is folded into.
    Cosines { axis: Axis, columns: u32, tile: TilePlan<T>, rotations: Table<T> },
    /// From the DCTs of those columns to that of the axis.
    Merge { axis: Axis, columns: u32, tile: TilePlan<T> },
    /// The DCT along any other axis.
    PairedCosines { axis: Axis, plan: Arc<Plan<T>>, rotations: Table<T> },
    /// The Fourier transform along every axis. To be made complex, the signal is taken as one
    /// line, which is paired with zeros.
    Fourier { whole: Axis, plan: Arc<Plan<T>> },
}

/// What a stage with a complex transform needs for a batch.
pub(super) struct Workspace<T> {
    pub transform: Transform<T>,
    pub pairs: Buffer<T>,
    /// Empty if the spectrum is the stage's result.
    pub transformed: Buffer<T>,
}

/// The complex lines that pair those of an axis. Strided ones all lie side by side.
fn paired(axis: Axis) -> Axis {
    let lines = axis.lines.div_ceil(2);
    Axis { lines, len: axis.len, stride: if axis.stride == 1 { 1 } else { lines } }
}

/// The columns to fold an axis's lines into, so that both halves of the work fit tiles, if any do.
fn columns_for<T: Real>(axis: Axis) -> Option<u32> {
    if TilePlan::<T>::suits(axis) {
        return Some(1);
    }
    let fits = |&columns: &u32| {
        axis.len.is_multiple_of(columns)
            && [columns, axis.len / columns].into_iter().all(TilePlan::<T>::takes)
    };
    let uses_whole_sectors = |columns: u32| {
        columns <= TilePlan::<T>::LONGEST_WIDE
            && axis.len / columns <= TilePlan::<T>::LONGEST_STRIDED
    };
    let choices = (2..=axis.len.isqrt()).filter(fits);
    choices.max_by_key(|&columns| (uses_whole_sectors(columns), columns))
}

/// For each frequency up to the middle, its rotation and the factor that makes the DCT orthonormal.
fn rotations<T: Real>(gpu: &Gpu, len: u32) -> Result<Table<T>> {
    let len = len as usize;
    let scale = (0.5 / len as f64).sqrt();
    // Frequency 0 is its own mirror, as the middle is. The middle's eighth of a turn gives it the
    // same value from either part, and its smaller weight too.
    let rotation = |frequency| if frequency == 0 { root(1, 8) } else { root(frequency, 4 * len) };
    Table::new(gpu, len / 2 + 1, &|frequency| rotation(frequency) * scale)
}

impl<T: Real> Stage<T> {
    /// The orthonormal DCT.
    pub fn cosines(gpu: &Gpu, shape: Volume) -> Result<Vec<Self>> {
        let mut stages = Vec::new();
        for axis in Axis::all_of(&shape.lengths) {
            let Some(columns) = columns_for::<T>(axis) else {
                let plan = Arc::new(Plan::new(gpu, &[paired(axis)])?);
                stages.push(Self::PairedCosines {
                    axis,
                    plan,
                    rotations: rotations(gpu, axis.len)?,
                });
                continue;
            };
            let (rows, pairs) = (axis.len / columns, (axis.lines * columns).div_ceil(2));
            let tile = TilePlan::new(gpu, rows, pairs, axis.stride * columns > 1)?;
            stages.push(Self::Cosines { axis, columns, tile, rotations: rotations(gpu, rows)? });
            if columns > 1 {
                let tile = TilePlan::wide(gpu, columns, axis.lines * (rows / 2 + 1))?;
                stages.push(Self::Merge { axis, columns, tile });
            }
        }
        Ok(stages)
    }

    /// The unnormalised Fourier transform.
    pub fn fourier(gpu: &Gpu, shape: Volume) -> Result<Vec<Self>> {
        let plan = Arc::new(Plan::new(gpu, &Axis::all_of(&shape.lengths))?);
        let whole = Axis { lines: 1, len: shape.len() as u32, stride: 1 };
        Ok(vec![Self::Fourier { whole, plan }])
    }

    pub fn workspace(&self, gpu: &Gpu, signals: u32) -> Result<Option<Workspace<T>>> {
        let (axis, plan, transformed) = match self {
            Self::Cosines { .. } | Self::Merge { .. } => return Ok(None),
            Self::PairedCosines { axis, plan, .. } => (axis, plan, true),
            Self::Fourier { whole, plan } => (whole, plan, false),
        };
        let len = 2 * paired(*axis).points() * signals as usize;
        Ok(Some(Workspace {
            transform: Transform::new(gpu, plan.clone(), signals)?,
            pairs: gpu.allocate(len)?,
            transformed: gpu.allocate(if transformed { len } else { 0 })?,
        }))
    }
}
