//! Sparse products on a GPU.

use std::sync::Arc;

use ptx_launch::ptx::{Emitter, WARP};
use ptx_launch::{Buffer, Gpu, Grid, Kernel, KernelInfo, Params, Real, parameters};

use super::Lines;
use crate::error::Result;
use crate::operator::{Direction, GpuOperator, check_buffers};

/// A line with more entries than this is shared by a warp.
const LONGEST_FOR_A_THREAD: u32 = 16;

parameters! {
    pub(crate) struct LinesView<'a, T> {
        count: u32,
        starts: &'a Buffer<u32>,
        indices: &'a Buffer<u32>,
        values: &'a Buffer<T>,
    }
}

pub(crate) struct DeviceLines<T> {
    starts: Buffer<u32>,
    indices: Buffer<u32>,
    values: Buffer<T>,
}

impl<T: Real> DeviceLines<T> {
    pub fn new(gpu: &Gpu, lines: &Lines<T>) -> Result<Self> {
        Ok(Self {
            starts: gpu.upload(&lines.starts)?,
            indices: gpu.upload(&lines.indices)?,
            values: gpu.upload(&lines.values)?,
        })
    }

    pub fn view(&self) -> LinesView<'_, T> {
        let Self { starts, indices, values } = self;
        LinesView { count: starts.len() as u32 - 1, starts, indices, values }
    }
}

parameters! {
    /// A thread sums a short line, and its warp a long one. A block's y is its signal.
    struct Multiply<'a, T> {
        lines: LinesView<'a, T>,
        input: &'a Buffer<T>,
        input_len: u32,
        output: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Multiply<'_, T> {
    const NAME: &'static str = "sparse_multiply";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (lines, line, signal) = (p.lines, k.global_thread(), k.block_xy()[1]);
        let (input, exists) = (p.input.at(signal.mul_wide(p.input_len)), line.lt(lines.count));
        let sum_over = |start, end, step: u32| {
            let sum = k.var(T::zero());
            k.range(start, end, step, |entry| {
                let factor = input.load(lines.indices.load(entry));
                sum.update(|sum| lines.values.load(entry).mul_add(factor, sum));
            });
            sum
        };
        let [start, end] = [0, 1].map(|offset| lines.starts.at(line).load_if(exists, offset, 0));
        let long = (end - start).gt(LONGEST_FOR_A_THREAD);
        let sum = sum_over(start, long.select(start, end), 1);
        k.for_each_lane(long, |owner| {
            let share = sum_over(start.shuffle(owner) + k.lane(), end.shuffle(owner), WARP);
            let whole = k.warp_reduce(WARP, share.get(), |a, b| a + b);
            sum.update(|sum| k.lane().eq(owner).select(whole, sum));
        });
        k.when(exists, || p.output.at(signal.mul_wide(lines.count)).store(line, sum.get()));
    }
}

pub(in crate::operator) struct Products<T> {
    gpu: Gpu,
    /// The rows and the columns.
    matrix: Arc<[DeviceLines<T>; 2]>,
    signals: u32,
}

impl<T: Real> Products<T> {
    pub fn boxed(
        gpu: &Gpu,
        matrix: Arc<[DeviceLines<T>; 2]>,
        signals: u32,
    ) -> Box<dyn GpuOperator<T>> {
        Box::new(Self { gpu: gpu.clone(), matrix, signals })
    }
}

impl<T: Real> GpuOperator<T> for Products<T> {
    fn multiply(
        &mut self,
        direction: Direction,
        input: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<()> {
        let lines = direction.pick(self.matrix.each_ref()).view();
        let input_len = direction.reversed().pick(self.matrix.each_ref()).view().count;
        check_buffers(self.signals, &[(input, input_len), (output, lines.count)])?;
        let grid = Grid::blocks(lines.count.div_ceil(Multiply::<T>::BLOCK.threads()), self.signals);
        // SAFETY: the vectors match the matrix, whose indices were checked when it was made.
        Ok(unsafe { self.gpu.launch(grid, Multiply { lines, input, input_len, output }) }?)
    }
}

pub(in crate::operator) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![KernelInfo::of::<Multiply<T>>()]
}
