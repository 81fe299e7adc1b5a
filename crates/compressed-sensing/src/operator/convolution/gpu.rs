//! Convolution on a GPU.

use std::sync::Arc;

use num_complex::Complex64;
use ptx_launch::{Buffer, Gpu, Grid, Real, Resident};

use super::Convolution;
use super::kernels::{Halves, SumTaps, TILE, TILE_ROWS, WINDOW};
use super::spectral::Spectral;
use crate::error::{Error, Result};
use crate::fourier::{Axis, Plan, Table, Transform};
use crate::operator::{Direction, GpuOperator, check_buffers};
use crate::shape::Shape;

fn sides(shape: Shape) -> [u32; 2] {
    [shape.rows as u32, shape.columns as u32]
}

/// The forward product's taps on the device, in the order of its sums.
struct DeviceTaps<T>(Buffer<T>);

/// The products with a short kernel, in one launch.
pub(super) struct Sums<T> {
    gpu: Gpu,
    signals: u32,
    size: [u32; 2],
    tile: [u32; 2],
    taps: Arc<DeviceTaps<T>>,
    tap_size: [u32; 2],
    centre: [u32; 2],
}

impl<T: Real> Sums<T> {
    pub fn new(gpu: &Gpu, operator: &Convolution<T>, signals: u32) -> Result<Self> {
        let taps = operator.taps.for_sums(Direction::Forward);
        let (size, tap_size) = (sides(operator.shape), sides(taps.shape));
        let tile_rows = size[0].next_power_of_two().min(TILE_ROWS);
        let tile = [tile_rows, TILE / tile_rows];
        let window = (tile[0] + tap_size[0] - 1) * (tile[1] + tap_size[1] - 1);
        assert!(window <= WINDOW, "a tile of {tile:?} with {tap_size:?} taps is too large");
        let upload = || gpu.upload(&taps.values).map(DeviceTaps);
        Ok(Self {
            gpu: gpu.clone(),
            signals,
            size,
            tile,
            taps: operator.resident.get_or_upload(gpu, upload)?,
            tap_size,
            centre: taps.centre.map(|index| index as u32),
        })
    }
}

impl<T: Real> GpuOperator<T> for Sums<T> {
    fn multiply(
        &mut self,
        direction: Direction,
        input: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<()> {
        let Self { size: [rows, columns], tile: [tile_rows, tile_columns], signals, .. } = *self;
        check_buffers(signals, &[(input, rows * columns), (output, rows * columns)])?;
        let kernel = SumTaps {
            input,
            output,
            rows,
            columns,
            taps: &self.taps.0,
            tap_rows: self.tap_size[0],
            tap_columns: self.tap_size[1],
            centre_row: self.centre[0],
            centre_column: self.centre[1],
            tile_columns,
            reversed: direction.pick([0, 1]),
        };
        let tiles = rows.div_ceil(tile_rows) * columns.div_ceil(tile_columns);
        // SAFETY: the arrays were checked, and so was the window that a tile needs.
        Ok(unsafe { self.gpu.launch(Grid::blocks(tiles, signals), kernel) }?)
    }
}

/// The products with a long kernel: a copy to a complex array, a filter, and a copy back.
pub(super) struct Spectra<T> {
    padding: Padding<T>,
    filter: Transform<T>,
    padded: Buffer<T>,
    filtered: Buffer<T>,
}

/// The sizes of a [`Spectral`].
struct Padding<T> {
    gpu: Gpu,
    signals: u32,
    size: [u32; 2],
    padded_size: [u32; 2],
    half: u32,
    margin: u32,
    headroom: T,
}

struct Filter<T>(Arc<Plan<T>>);

impl<T: Real> Spectra<T> {
    pub fn new(
        gpu: &Gpu,
        spectral: &Spectral<T>,
        resident: &Resident,
        signals: u32,
    ) -> Result<Self> {
        let &Spectral { signal, padded, half, margin, headroom, ref response, .. } = spectral;
        let filter = resident.get_or_upload(gpu, || {
            let entry = |i: usize| Complex64::new(response[i].re.widen(), response[i].im.widen());
            let axes = Axis::all_of(&[padded.rows, padded.columns]);
            let plan = Plan::<T>::filter(gpu, &axes, Table::new(gpu, response.len(), &entry)?)?;
            Ok::<_, Error>(Filter(Arc::new(plan)))
        })?;
        let len = 2 * padded.len() * signals as usize;
        Ok(Self {
            padding: Padding {
                gpu: gpu.clone(),
                signals,
                size: sides(signal),
                padded_size: sides(padded),
                half: half as u32,
                margin: margin as u32,
                headroom,
            },
            filter: Transform::new(gpu, filter.0.clone(), signals)?,
            padded: gpu.allocate(len)?,
            filtered: gpu.allocate(len)?,
        })
    }
}

impl<T: Real> Padding<T> {
    fn copy(
        &self,
        (direction, to_complex): (Direction, bool),
        input: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<()> {
        let Self { size: [rows, columns], padded_size: [padded_rows, padded_columns], .. } = *self;
        let (len, padded_len) = (rows * columns, 2 * padded_rows * padded_columns);
        let (real, complex) = if to_complex { (input, &*output) } else { (&*output, input) };
        check_buffers(self.signals, &[(real, len), (complex, padded_len)])?;
        let kernel = Halves {
            input,
            output,
            rows,
            columns,
            padded_rows,
            padded_columns,
            half: self.half,
            margin: self.margin,
            scale: if to_complex { self.headroom } else { T::one() },
            to_complex: u32::from(to_complex),
            reversed: direction.pick([0, 1]),
        };
        let blocks = self.gpu.blocks::<Halves<T>>(Grid::strided(padded_len as usize));
        // SAFETY: both arrays were checked.
        Ok(unsafe { self.gpu.launch(Grid::blocks(blocks, self.signals), kernel) }?)
    }
}

impl<T: Real> GpuOperator<T> for Spectra<T> {
    fn multiply(
        &mut self,
        direction: Direction,
        input: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<()> {
        self.padding.copy((direction, true), input, &mut self.padded)?;
        self.filter.run(Direction::Forward, &self.padded, &mut self.filtered)?;
        self.padding.copy((direction, false), &self.filtered, output)
    }
}
