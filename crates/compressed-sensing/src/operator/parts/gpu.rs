//! Splits a complex batch into two real ones, and joins their products, on a GPU. Both real
//! batches have the complex one's supports.

use ptx_launch::ptx::Emitter;
use ptx_launch::{Buffer, Gpu, Grid, Kernel, KernelInfo, Params, Real, parameters};

use super::{Entries, Parts};
use crate::error::{Result, ensure, length};
use crate::operator::{Direction, GpuOperator, Operator, Support};

struct Products<T> {
    gpu: Gpu,
    real: Box<dyn GpuOperator<T>>,
    entries: Entries,
    signal_parts: [Buffer<T>; 2],
    measurement_parts: [Buffer<T>; 2],
}

#[inline(never)]
pub(super) fn products<T: Real>(
    gpu: &Gpu,
    parts: Parts<'_, T>,
    signals: u32,
) -> Result<Box<dyn GpuOperator<T>>> {
    let (rows, columns) = parts.shape();
    length(rows.max(columns).saturating_mul(signals as usize))?;
    let (real, (rows, columns)) = (parts.operator.on_gpu(gpu, signals)?, parts.operator.shape());
    // A product on a support leaves the rest of its output as it was.
    let zeros = |len: usize| gpu.zeros(len * signals as usize);
    Ok(Box::new(Products {
        gpu: gpu.clone(),
        real,
        entries: parts.entries,
        signal_parts: [zeros(columns)?, zeros(columns)?],
        measurement_parts: [zeros(rows)?, zeros(rows)?],
    }))
}

impl<T: Real> Products<T> {
    fn run(
        &mut self,
        direction: Direction,
        support: Option<&Support>,
        input: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<()> {
        let Self { gpu, real, entries, signal_parts, measurement_parts } = self;
        let (inputs, outputs) = match direction {
            Direction::Forward => (signal_parts, measurement_parts),
            Direction::Adjoint => (measurement_parts, signal_parts),
        };
        let [given, wanted] = entries.of_operands(direction);
        let fits = |vector: &Buffer<T>, entries: Entries, part: &Buffer<T>| {
            vector.len().is_multiple_of(2) && entries.part_len(vector.len()) == part.len()
        };
        let both_fit = fits(input, given, &inputs[0]) && fits(output, wanted, &outputs[0]);
        ensure(both_fit, "a vector does not match the operator")?;

        let ([first, second], len) = (inputs.each_mut(), input.len() as u32);
        let complex = (given == Entries::Complex).into();
        // SAFETY: the input has `len` values, and the parts are as long as their kind asks.
        unsafe { gpu.launch(Grid::threads(len), Split { input, len, first, second, complex }) }?;
        for (input, output) in inputs.iter().zip(outputs.iter_mut()) {
            match (support, direction) {
                (None, _) => real.multiply(direction, input, output),
                (Some(lists), Direction::Forward) => real.apply_on_support(lists, input, output),
                (Some(lists), Direction::Adjoint) => real.adjoint_on_support(lists, input, output),
            }?;
        }
        let ([first, second], len) = (outputs.each_ref(), output.len() as u32);
        let complex = (wanted == Entries::Complex).into();
        // SAFETY: the same holds for the output.
        Ok(unsafe { gpu.launch(Grid::threads(len), Join { output, len, first, second, complex }) }?)
    }
}

impl<T: Real> GpuOperator<T> for Products<T> {
    fn multiply(
        &mut self,
        direction: Direction,
        input: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<()> {
        self.run(direction, None, input, output)
    }

    fn reads_supports(&self) -> bool {
        self.real.reads_supports()
    }

    fn apply_on_support(
        &mut self,
        support: &Support,
        x: &Buffer<T>,
        y: &mut Buffer<T>,
    ) -> Result<()> {
        self.run(Direction::Forward, Some(support), x, y)
    }

    fn adjoint_on_support(
        &mut self,
        support: &Support,
        y: &Buffer<T>,
        x: &mut Buffer<T>,
    ) -> Result<()> {
        self.run(Direction::Adjoint, Some(support), y, x)
    }
}

parameters! {
    /// Sets the parts to Re v and Im v, or if they are complex, to v and −i·v.
    struct Split<'a, T> {
        input: &'a Buffer<T>,
        len: u32,
        first: &'a mut Buffer<T>,
        second: &'a mut Buffer<T>,
        complex: u32,
    }
}

impl<T: Real> Kernel for Split<'_, T> {
    const NAME: &'static str = "complex_split";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let i = k.global_thread();
        k.return_if(i.ge(p.len));
        let (value, is_real, complex) = (p.input.load(i), (i % 2).eq(0), p.complex.ne(0));
        k.when(complex | is_real, || p.first.store(complex.select(i, i / 2), value));
        k.when(complex | !is_real, || {
            p.second.store(complex.select(i ^ 1, i / 2), is_real.select(-value, value));
        });
    }
}

parameters! {
    /// Sets the output to the first part plus i times the second.
    struct Join<'a, T> {
        output: &'a mut Buffer<T>,
        len: u32,
        first: &'a Buffer<T>,
        second: &'a Buffer<T>,
        complex: u32,
    }
}

impl<T: Real> Kernel for Join<'_, T> {
    const NAME: &'static str = "complex_join";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let i = k.global_thread();
        k.return_if(i.ge(p.len));
        let (is_real, complex) = ((i % 2).eq(0), p.complex.ne(0));
        let first = p.first.load_if(complex | is_real, complex.select(i, i / 2), T::zero());
        let second = p.second.load_if(complex | !is_real, complex.select(i ^ 1, i / 2), T::zero());
        p.output.store(i, first + is_real.select(-second, second));
    }
}

pub(in crate::operator) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![KernelInfo::of::<Split<T>>(), KernelInfo::of::<Join<T>>()]
}
