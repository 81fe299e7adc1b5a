//! One launch of a complex transform.

use std::sync::Arc;

use ptx_launch::{Buffer, Gpu, Grid, Real};

use super::complex::Table;
use super::kernels::{Modulate, TransformLines};
use super::plan::Axis;
use super::tile_plan::TilePlan;
use crate::error::Result;

/// The transforms of one factor of an axis's length.
pub(super) struct Factor<T> {
    pub axis: Axis,
    pub len: u32,
    /// The product of the factors that come after it.
    pub remaining: u32,
    pub tile: TilePlan<T>,
    pub scale: T,
    /// The point of the whole axis that counts as the first, in the input and in the output.
    pub origins: [u32; 2],
}

pub(super) enum Step<T> {
    /// `inverse` turns the opposite way to the whole transform.
    Transform { factor: Arc<Factor<T>>, inverse: bool },
    /// Takes the lines of `axis` to lines of `output_len`.
    Modulate { axis: Axis, output_len: u32, factors: Arc<Table<T>> },
}

impl<T: Real> Step<T> {
    /// # Safety
    /// The buffers must hold, for each signal, as many values as this step reads and writes.
    pub unsafe fn launch(
        &self,
        gpu: &Gpu,
        signals: u32,
        conjugate: bool,
        input: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<()> {
        match self {
            Self::Transform { factor, inverse } => {
                let Factor { axis, len, remaining, ref tile, scale, origins } = **factor;
                // As in Stockham's FFT, each launch moves its digit of the index to the top, which
                // leaves the spectrum in order.
                let kernel = TransformLines {
                    input,
                    output,
                    tile: tile.view(),
                    lines: 2 * axis.lines * (axis.len / len),
                    input_stride: 2 * axis.stride * remaining,
                    output_stride: 2 * axis.stride * (axis.len / len),
                    remaining,
                    axis_stride: axis.stride,
                    slab: 2 * axis.stride * axis.len,
                    input_shift: 2 * axis.stride * origins[0],
                    output_shift: 2 * axis.stride * origins[1],
                    scale,
                    conjugate: u32::from(conjugate != *inverse),
                };
                // SAFETY: the tables were made for these lines, and the caller vouches for them.
                Ok(unsafe { gpu.launch(tile.grid(signals), kernel) }?)
            }
            &Self::Modulate { axis, output_len, ref factors } => {
                let points = Axis { len: output_len, ..axis }.points();
                let grid = Grid::blocks(gpu.blocks::<Modulate<T>>(Grid::strided(points)), signals);
                let kernel = Modulate {
                    input,
                    output,
                    lines: axis.lines,
                    stride: axis.stride,
                    input_len: axis.len,
                    output_len,
                    factors: factors.view(),
                    conjugate: u32::from(conjugate),
                };
                // SAFETY: the table covers the shorter length, and the caller vouches for the lines.
                Ok(unsafe { gpu.launch(grid, kernel) }?)
            }
        }
    }
}
