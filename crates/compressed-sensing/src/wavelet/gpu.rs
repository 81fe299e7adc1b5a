//! Wavelets on a GPU, for a batch of pictures.

use ptx_launch::{Buffer, Gpu, Grid, Real};

use super::kernels::{Level, LineView, MATRIX, Merge, Split};
use super::{Line, Wavelets};
use crate::error::{Result, ensure, length};
use crate::operator::{Direction, GpuOperator};

pub(crate) struct DeviceWavelets<T> {
    gpu: Gpu,
    wavelets: Wavelets,
    parts: u32,
    signals: u32,
    /// Forward and adjoint.
    matrices: [Buffer<T>; 2],
    /// The sums of the even and of the odd levels, but for the coarsest.
    sums: [Buffer<T>; 2],
}

impl<T: Real> DeviceWavelets<T> {
    pub fn new(gpu: &Gpu, wavelets: &Wavelets, parts: u32, signals: u32) -> Result<Self> {
        length(wavelets.shape.len() * parts as usize)?;
        let matrices = |direction| {
            let [first, second] = [0, 1].map(|i| wavelets.filter.weights::<T>(direction, i));
            let steps = first.chunks(2).zip(second.chunks(2)).take(wavelets.filter.reach());
            let mut entries: Vec<T> = steps.flat_map(|(a, b)| [a[0], a[1], b[0], b[1]]).collect();
            entries.extend((0..MATRIX).map(|i| if i == 0 { T::one() } else { T::zero() }));
            gpu.upload(&entries)
        };
        let sums = |level: usize| {
            let [down, across] = wavelets.level(level);
            let len = down.sums() * across.sums() * parts as usize * signals as usize;
            gpu.allocate(if level + 1 < wavelets.depth { len } else { 0 })
        };
        Ok(Self {
            matrices: [matrices(Direction::Forward)?, matrices(Direction::Adjoint)?],
            sums: [sums(0)?, sums(1)?],
            gpu: gpu.clone(),
            wavelets: wavelets.clone(),
            parts,
            signals,
        })
    }

    pub fn set_shift(&mut self, shift: [usize; 2]) {
        self.wavelets.set_shift(shift);
    }
}

impl<T: Real> GpuOperator<T> for DeviceWavelets<T> {
    fn multiply(
        &mut self,
        direction: Direction,
        input: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<()> {
        let Self { ref gpu, ref wavelets, parts, signals, ref matrices, ref mut sums } = *self;
        let picture_len = wavelets.shape.len() * parts as usize;
        let fits = [input.len(), output.len()] == [picture_len * signals as usize; 2];
        ensure(fits, "a vector does not match the operator")?;
        let view = |line: Line| LineView {
            len: line.len as u32,
            pairs: line.pairs as u32,
            lag: line.lag as u32,
            shift: line.shift as u32,
            first: direction.pick([line.first_merged() as u32, 0]),
            matrices: direction.pick(matrices.each_ref()),
            reach: wavelets.filter.reach() as u32,
        };
        for number in wavelets.levels(direction) {
            let [down, across] = wavelets.level(number);
            let level = Level {
                down: view(down),
                across: view(across),
                parts,
                width: wavelets.shape.columns as u32,
                picture_len: picture_len as u32,
                is_coarsest: u32::from(number + 1 == wavelets.level_count()),
            };
            let items = Grid::strided(down.sums() * across.sums() * parts as usize);
            let grid = Grid::blocks(gpu.blocks::<Split<T>>(items), signals);
            let [even, odd] = sums.each_mut();
            let (sums, finer) = if number % 2 == 0 { (even, odd) } else { (odd, even) };
            if direction == Direction::Forward {
                let samples = if number == 0 { &mut *output } else { finer };
                // SAFETY: the operands hold every picture, and each level's sums fit in its buffer.
                unsafe { gpu.launch(grid, Merge { level, samples, sums, coefficients: input }) }?;
            } else {
                let samples = if number == 0 { input } else { &*finer };
                // SAFETY: as above.
                unsafe { gpu.launch(grid, Split { level, samples, sums, coefficients: output }) }?;
            }
        }
        Ok(())
    }
}
