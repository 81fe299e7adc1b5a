//! The soft and the hard threshold of complex values.

use bytemuck::{cast_slice, cast_slice_mut};
use ptx_launch::ptx::Emitter;
use ptx_launch::unstable::faster;
use ptx_launch::unstable::parallel::*;
use ptx_launch::{Buffer, Device, Grid, Kernel, Params, Real, parameters};

use super::check_threshold;
use super::modulus::{emit_hard_pair, emit_soft_pair, hard_pair, soft_pair};
use crate::complex::Complex;
use crate::error::{Result, length};
use crate::memory::{bytes_of, check_memory};
use crate::operator::one_pass;
use crate::vector::LEAST_TASK;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Threshold {
    Soft,
    Hard,
}

#[inline(never)]
pub(crate) fn threshold_pairs<T: Real>(
    device: &Device,
    x: &[Complex<T>],
    kind: Threshold,
    threshold: T,
) -> Result<Vec<Complex<T>>> {
    check_threshold(threshold)?;
    let (n, is_soft) = (length(2 * x.len())? / 2, kind == Threshold::Soft);
    // A GPU's result is downloaded, and then copied into pairs.
    let copies = |count: usize| {
        let bytes = bytes_of::<Complex<T>>(count * x.len());
        check_memory(bytes, format_args!("a result of {n} values"))
    };
    let name = if is_soft { "soft_threshold" } else { "hard_threshold" };
    faster(device, &one_pass::<T>(name, 4 * x.len())).dispatch(
        |gpu| {
            copies(2)?;
            let mut values = gpu.upload::<T>(cast_slice(x))?;
            let kernel = ThresholdPairs { values: &mut values, n, threshold, soft: is_soft.into() };
            // SAFETY: the buffer has `n` pairs.
            unsafe { gpu.launch(Grid::threads(n), kernel) }?;
            Ok(cast_slice(&values.download()?).to_vec())
        },
        || {
            copies(1)?;
            let mut values = x.to_vec();
            cast_slice_mut::<_, [T; 2]>(&mut values).par_chunks_mut(LEAST_TASK).for_each(|pairs| {
                for pair in pairs {
                    *pair = if is_soft {
                        soft_pair(*pair, threshold)
                    } else {
                        hard_pair(*pair, threshold)
                    };
                }
            });
            Ok(values)
        },
    )
}

parameters! {
    pub(super) struct ThresholdPairs<'a, T> {
        values: &'a mut Buffer<T>,
        n: u32,
        threshold: T,
        soft: u32,
    }
}

impl<T: Real> Kernel for ThresholdPairs<'_, T> {
    const NAME: &'static str = "complex_threshold";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.return_if(k.global_thread().ge(p.n));
        let pair = p.values.at(k.global_thread() * 2);
        let value = [0, 1].map(|part| pair.load(part));
        let store = |new: [_; 2]| (0u32..).zip(new).for_each(|(part, new)| pair.store(part, new));
        k.when(p.soft.ne(0), || store(emit_soft_pair(value, p.threshold)));
        k.when(p.soft.eq(0), || store(emit_hard_pair(value, p.threshold)));
    }
}
