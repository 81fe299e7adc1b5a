//! Some coefficients of a complex Fourier transform, on alternating real and imaginary parts.

use std::fmt;

use bytemuck::{cast_slice, cast_slice_mut};
use ptx_launch::unstable::parallel::*;
use ptx_launch::{Device, Gpu, KernelInfo, Real, Resident};

use super::{check_positions, gpu, mark_once};
use crate::complex::Complex;
use crate::error::{Result, length};
use crate::fourier::{Axis, CpuPlan};
use crate::memory::{at_once, bytes_of, check_memory};
use crate::operator::{Direction, GpuOperator, Operator, ProductCost, Structure, check_operands};
use crate::shape::Volume;
use crate::vector::LEAST_TASK;

#[derive(Clone)]
pub(crate) struct InterleavedFourier<T> {
    pub(super) shape: Volume,
    plan: CpuPlan<T>,
    pub(super) centred: bool,
    /// None for the whole spectrum.
    pub(super) positions: Option<Vec<u32>>,
    pub(super) resident: Resident,
}

impl<T: Real> InterleavedFourier<T> {
    pub fn new(shape: &[usize]) -> Result<Self> {
        let shape = Volume::new(shape)?;
        let (len, bytes) = (shape.len(), CpuPlan::<T>::bytes(&shape.lengths));
        length(2 * len)?;
        check_memory(bytes, format_args!("a transform of {len} values"))?;
        let plan = CpuPlan::new(&shape.lengths);
        Ok(Self { shape, plan, centred: false, positions: None, resident: Resident::default() })
    }

    pub fn centred(self) -> Self {
        Self { centred: true, resident: Resident::default(), ..self }
    }

    pub fn sampled(self, positions: &[usize]) -> Result<Self> {
        let len = check_positions(&self.shape.lengths, positions)?.len();
        let bytes = bytes_of::<bool>(len) + bytes_of::<u32>(positions.len());
        check_memory(bytes, format_args!("a transform of {len} values"))?;
        let mut taken = vec![false; len];
        positions.iter().try_for_each(|&position| mark_once(&mut taken, position))?;
        let positions = Some(positions.iter().map(|&position| position as u32).collect());
        Ok(Self { positions, resident: Resident::default(), ..self })
    }

    /// It comes before the transform, so that only a result that is too large overflows.
    fn scale(&self) -> T {
        T::of((self.shape.len() as f64).sqrt().recip())
    }

    fn transform(&self, direction: Direction, values: &mut [Complex<T>]) {
        self.roll(values, <[_]>::rotate_left);
        self.plan.par_run(direction, values);
        self.roll(values, <[_]>::rotate_right);
    }

    /// Moves a centred array by half of each axis.
    fn roll(&self, values: &mut [Complex<T>], rotate: fn(&mut [Complex<T>], usize)) {
        let axes = if self.centred { Axis::all_of(&self.shape.lengths) } else { Vec::new() };
        for Axis { len, stride, .. } in axes {
            let (slab, shift) = ((len * stride) as usize, (len / 2 * stride) as usize);
            let slabs = values.par_chunks_mut(slab).with_min_len(LEAST_TASK / slab);
            slabs.for_each(|slab| rotate(slab, shift));
        }
    }

    fn whole(&self, direction: Direction, input: &[T], output: &mut [T]) {
        let scale = self.scale();
        output.iter_mut().zip(input).for_each(|(output, &value)| *output = value * scale);
        self.transform(direction, cast_slice_mut(output));
    }
}

impl<T: Real> Operator<T> for InterleavedFourier<T> {
    fn shape(&self) -> (usize, usize) {
        let len = self.shape.len();
        (2 * self.positions.as_ref().map_or(len, Vec::len), 2 * len)
    }

    #[inline(never)]
    fn apply(&self, x: &[T], y: &mut [T]) -> Result<()> {
        check_operands(self.shape(), x, y)?;
        if let Some(positions) = &self.positions {
            let mut spectrum = vec![T::zero(); x.len()];
            self.whole(Direction::Forward, x, &mut spectrum);
            let (spectrum, y): (&[Complex<T>], _) = (cast_slice(&spectrum), cast_slice_mut(y));
            y.iter_mut().zip(positions).for_each(|(y, &at)| *y = spectrum[at as usize]);
        } else {
            self.whole(Direction::Forward, x, y);
        }
        Ok(())
    }

    #[inline(never)]
    fn apply_adjoint(&self, y: &[T], x: &mut [T]) -> Result<()> {
        check_operands(self.shape(), x, y)?;
        if let Some(positions) = &self.positions {
            x.fill(T::zero());
            let (y, x): (&[Complex<T>], _) = (cast_slice(y), cast_slice_mut(x));
            let scale = self.scale();
            y.iter().zip(positions).for_each(|(y, &at)| x[at as usize] = y * scale);
            self.transform(Direction::Adjoint, x);
        } else {
            self.whole(Direction::Adjoint, y, x);
        }
        Ok(())
    }

    /// Every entry of the complex matrix has the same modulus.
    fn column_norms(&self) -> Result<Vec<f64>> {
        let (rows, columns) = self.shape();
        Ok(vec![(rows as f64 / columns as f64).sqrt(); columns])
    }

    fn kernels(&self, _signals: usize) -> Vec<KernelInfo> {
        gpu::complex::kernels::<T>()
    }

    fn cost(&self, _: &Device, signals: usize) -> ProductCost {
        ProductCost::of_transform::<T>(self.shape().1, signals)
    }

    fn scratch_bytes(&self, signals: usize) -> f64 {
        let len = self.shape.len();
        let spectrum = bytes_of::<Complex<T>>(if self.positions.is_some() { len } else { 0 });
        at_once(signals) * (spectrum + self.plan.scratch_bytes(len))
    }

    fn structure(&self) -> Structure<'_, T> {
        Structure::OrthonormalRows
    }

    #[inline(never)]
    fn on_gpu(&self, gpu: &Gpu, signals: u32) -> Result<Box<dyn GpuOperator<T>>> {
        Ok(Box::new(gpu::complex::Products::new(gpu, self, signals)?))
    }
}

impl<T> fmt::Debug for InterleavedFourier<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_map();
        fields.entry(&"shape", &self.shape.lengths).entry(&"centred", &self.centred);
        fields.entry(&"samples", &self.positions.as_ref().map(Vec::len)).finish()
    }
}
