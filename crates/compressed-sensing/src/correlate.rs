//! The named kernel `correlate`: Φᵀr for a row-major matrix.

use ptx_launch::ptx::Emitter;
use ptx_launch::unstable::faster;
use ptx_launch::unstable::parallel::*;
use ptx_launch::{Buffer, Device, Grid, Kernel, KernelInfo, Params, Real, parameters};

use crate::error::{Result, check_len, length};
use crate::operator::one_pass;

/// The rows summed before they join the total, to keep `f32` accurate.
const BLOCK_ROWS: u32 = 128;
/// The columns that a CPU thread takes at a time.
const BAND: usize = 512;

parameters! {
    struct Correlate<'a, T> {
        c: &'a mut Buffer<T>,
        phi: &'a Buffer<T>,
        r: &'a Buffer<T>,
        m: u32,
        n: u32,
    }
}

impl<T: Real> Kernel for Correlate<'_, T> {
    const NAME: &'static str = "correlate";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let index = k.global_thread();
        k.return_if(index.ge(p.n));
        let (column, total) = (p.phi.at(index), k.var(T::zero()));
        k.range(0, p.m, BLOCK_ROWS, |first| {
            let sum = k.var(T::zero());
            k.range(first, first + (p.m - first).min(BLOCK_ROWS), 1, |row| {
                sum.update(|sum| column.load(row.mul_wide(p.n)).mul_add(p.r.load(row), sum));
            });
            total.update(|total| total + sum.get());
        });
        p.c.store(index, total.get());
    }
}

/// PTX for `correlate_kernel(c, phi, r, m: u32, n: u32)`, which does what [`correlate`] does.
/// `m * n` may exceed 2³², and `c` must not overlap the inputs.
pub fn correlate_ptx(sm: u32) -> String {
    KernelInfo::of::<Correlate<f32>>().ptx(sm)
}

/// Φᵀr, for a row-major Φ of `r.len()` rows and `columns` columns.
///
/// This uploads Φ on every call. For many products, use a [`DenseMatrix`](crate::DenseMatrix).
pub fn correlate<T: Real>(device: &Device, phi: &[T], r: &[T], columns: usize) -> Result<Vec<T>> {
    let (m, n) = (length(r.len())?, length(columns)?);
    check_len(&format!("a {m}×{n} matrix"), phi, r.len() * columns)?;
    let estimate = one_pass::<T>("correlate", phi.len() + r.len() + columns);
    faster(device, &estimate).dispatch(
        |gpu| {
            let mut c = gpu.allocate(columns)?;
            let kernel = Correlate { c: &mut c, phi: &gpu.upload(phi)?, r: &gpu.upload(r)?, m, n };
            // SAFETY: the lengths are `n`, `m * n` and `m`.
            unsafe { gpu.launch(Grid::threads(n), kernel) }?;
            Ok(c.download()?)
        },
        || Ok(on_cpu(phi, r, columns)),
    )
}

fn on_cpu<T: Real>(phi: &[T], r: &[T], columns: usize) -> Vec<T> {
    let mut c = vec![T::zero(); columns];
    c.par_chunks_mut(BAND).enumerate().for_each(|(band, c)| {
        let mut sums = [0.0; BAND];
        for (row, factor) in phi.chunks(columns).zip(r) {
            for (sum, value) in sums.iter_mut().zip(&row[band * BAND..]) {
                *sum += value.widen() * factor.widen();
            }
        }
        c.iter_mut().zip(sums).for_each(|(c, sum)| *c = T::of(sum));
    });
    c
}

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![KernelInfo::of::<Correlate<T>>()]
}
