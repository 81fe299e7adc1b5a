//! A complex FFT for powers of two, as Stockham passes, which need no bit reversal.

use std::f64::consts::TAU;
use std::sync::Arc;

use ptx_launch::ptx::{Emitter, Val};
use ptx_launch::{Buffer, Gpu, Grid, Kernel, KernelInfo, Params, Real, parameters};

use crate::error::Result;
use crate::operator::{Direction, GpuOperator, check_buffers};
use crate::shape::Shape;

parameters! {
    /// Merges transforms of `2^done_bits` points along one axis. Real and imaginary parts alternate.
    struct Pass<'a, T> {
        input: &'a Buffer<T>,
        output: &'a mut Buffer<T>,
        /// The complex values in all.
        points: u32,
        /// The logarithms of the axis's length, and of the distance between its neighbours.
        length_bits: u32,
        stride_bits: u32,
        done_bits: u32,
        /// The `2^twiddle_bits` roots of unity, clockwise.
        twiddles: &'a Buffer<T>,
        twiddle_bits: u32,
        /// −1 conjugates on the way in and out, which gives the adjoint.
        turn: T,
    }
}

type Complex<'k, T> = [Val<'k, T>; 2];

fn times<'k, T: Real>([a, b]: Complex<'k, T>, [c, d]: Complex<'k, T>) -> Complex<'k, T> {
    [a.mul_add(c, -(b * d)), a.mul_add(d, b * c)]
}

fn root(index: usize, len: usize) -> [f64; 2] {
    let (sine, cosine) = (-TAU * index as f64 / len as f64).sin_cos();
    [cosine, sine]
}

/// A whole transform in registers.
fn butterflies<'k, T: Real>(k: &'k Emitter, values: Vec<Complex<'k, T>>) -> Vec<Complex<'k, T>> {
    let len = values.len();
    if len == 1 {
        return values;
    }
    let [even, odd] =
        [0, 1].map(|first| butterflies(k, values[first..].iter().step_by(2).copied().collect()));
    let pairs = even.into_iter().zip(odd).enumerate().map(|(i, (even, odd))| {
        let odd = match i {
            0 => odd,
            _ if 4 * i == len => [odd[1], -odd[0]],
            _ => times(odd, root(i, len).map(|part| k.constant(T::of(part)))),
        };
        ([even[0] + odd[0], even[1] + odd[1]], [even[0] - odd[0], even[1] - odd[1]])
    });
    let (low, high): (Vec<_>, Vec<_>) = pairs.unzip();
    [low, high].concat()
}

fn emit_pass<'k, T: Real>(k: &'k Emitter, p: Params<'k, Pass<'_, T>>, radix_bits: u32) {
    let low_bits = |value: Val<'k, u32>, bits| value & ((k.constant(1u32) << bits) - 1);
    let group_bits = p.length_bits - radix_bits;
    k.grid_range(p.points >> radix_bits, |thread| {
        let (across, rest) = (low_bits(thread, p.stride_bits), thread >> p.stride_bits);
        let (group, line) = (low_bits(rest, group_bits), rest >> group_bits);
        let place =
            |index: Val<'k, u32>| (((line << p.length_bits) + index) << p.stride_bits | across) * 2;
        let phase = low_bits(group, p.done_bits);
        let angle = phase << (p.twiddle_bits - p.done_bits - radix_bits);

        let inputs = (0..1u32 << radix_bits).map(|i| {
            let input = p.input.at(place(group + (k.constant(i) << group_bits)));
            let value = [input.load(0), input.load(1) * p.turn];
            if i == 0 {
                return value;
            }
            let twiddle = p.twiddles.at(angle * (2 * i));
            times(value, [twiddle.load(0), twiddle.load(1)])
        });
        let first = ((group - phase) << radix_bits) + phase;
        for (i, [real, imaginary]) in (0u32..).zip(butterflies(k, inputs.collect())) {
            let output = p.output.at(place(first + (k.constant(i) << p.done_bits)));
            output.store(0, real);
            output.store(1, imaginary * p.turn);
        }
    });
}

parameters! {
    struct Radix2<'a, T> {
        pass: Pass<'a, T>,
    }
}

impl<T: Real> Kernel for Radix2<'_, T> {
    const NAME: &'static str = "fft_radix_2";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        emit_pass(k, p.pass, 1);
    }
}

parameters! {
    struct Radix8<'a, T> {
        pass: Pass<'a, T>,
    }
}

impl<T: Real> Kernel for Radix8<'_, T> {
    const NAME: &'static str = "fft_radix_8";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        emit_pass(k, p.pass, 3);
    }
}

pub(super) struct Twiddles<T>(Buffer<T>);

impl<T: Real> Twiddles<T> {
    pub fn new(gpu: &Gpu, shape: Shape) -> Result<Self> {
        let len = shape.rows.max(shape.columns);
        let roots: Vec<T> = (0..len).flat_map(|i| root(i, len).map(T::of)).collect();
        Ok(Self(gpu.upload(&roots)?))
    }
}

/// The unnormalised transform along both axes, as a real operator.
pub(super) struct Fft<T> {
    gpu: Gpu,
    /// The length, stride, done and radix bits of each pass.
    passes: Vec<[u32; 4]>,
    twiddles: Arc<Twiddles<T>>,
    scratch: Buffer<T>,
}

impl<T: Real> Fft<T> {
    /// The twiddles must be for this shape, whose sides are powers of two.
    pub fn new(gpu: &Gpu, shape: Shape, twiddles: Arc<Twiddles<T>>, signals: u32) -> Result<Self> {
        let (row_bits, column_bits, mut passes) =
            (shape.rows.ilog2(), shape.columns.ilog2(), Vec::new());
        for (length_bits, stride_bits) in [(column_bits, 0), (row_bits, column_bits)] {
            let mut done_bits = 0;
            while done_bits < length_bits {
                let radix_bits = if length_bits - done_bits >= 3 { 3 } else { 1 };
                passes.push([length_bits, stride_bits, done_bits, radix_bits]);
                done_bits += radix_bits;
            }
        }
        let scratch = gpu.allocate(2 * shape.len() * signals as usize)?;
        Ok(Self { gpu: gpu.clone(), passes, twiddles, scratch })
    }
}

impl<T: Real> GpuOperator<T> for Fft<T> {
    fn multiply(
        &mut self,
        direction: Direction,
        input: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<()> {
        let Self { gpu, passes, twiddles, scratch } = self;
        let points = (scratch.len() / 2) as u32;
        check_buffers(2, &[(input, points), (output, points)])?;
        if passes.is_empty() {
            return Ok(output.copy_from(input)?);
        }
        let (mut written, mut next) =
            if passes.len().is_multiple_of(2) { (output, scratch) } else { (scratch, output) };
        for (i, &[length_bits, stride_bits, done_bits, radix_bits]) in passes.iter().enumerate() {
            let pass = Pass {
                input: if i == 0 { input } else { written },
                output: next,
                points,
                length_bits,
                stride_bits,
                done_bits,
                twiddles: &twiddles.0,
                twiddle_bits: (twiddles.0.len() / 2).ilog2(),
                turn: T::of(direction.pick([1.0, -1.0])),
            };
            let grid = Grid::strided((points >> radix_bits) as usize);
            // SAFETY: the buffers hold whole pictures, and the twiddles cover the longer axis.
            unsafe {
                if radix_bits == 3 {
                    gpu.launch(grid, Radix8 { pass })
                } else {
                    gpu.launch(grid, Radix2 { pass })
                }
            }?;
            std::mem::swap(&mut written, &mut next);
        }
        Ok(())
    }
}

pub(in crate::operator) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![KernelInfo::of::<Radix2<T>>(), KernelInfo::of::<Radix8<T>>()]
}
