//! Keeps exactly the k values of greatest magnitude, by selection rather than sorting.
//!
//! Magnitudes are compared by their bits, which puts NaN above infinity: a solver that blows up
//! keeps the evidence.

mod gpu;
mod in_block;
mod kernels;
mod list;
mod pairs;

use ptx_launch::unstable::{Estimate, faster, load_together};
use ptx_launch::{Device, KernelInfo, Real};

pub(crate) use gpu::Selector;
pub(crate) use in_block::{Cut, Stretch, WIDE_BLOCK, wide_reduce, wide_sum};

use crate::error::{Result, check_finite, ensure, length};
use crate::memory::{bytes_of, check_memory};
use crate::operator::{Width, one_pass};
use crate::threshold::modulus;
use crate::vector::{tabulate_result, vectorize};

/// What selection takes on the CPU, where it has one thread.
const CPU_SECONDS_FOR_A_VALUE: f64 = 6e-9;

/// Keeps the `count` values of greatest magnitude, and zeroes the rest. Ties go to the lowest index.
///
/// ```
/// use compressed_sensing::{Device, keep_largest};
///
/// assert_eq!(keep_largest(&Device::auto(), &[2.0, -2.0, 1.0], 1)?, [2.0, 0.0, 0.0]);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[inline(never)]
pub fn keep_largest<T: Real>(device: &Device, x: &[T], count: usize) -> Result<Vec<T>> {
    keep_largest_entries(device, x, Width::Real, count)
}

#[inline(never)]
pub(crate) fn keep_largest_entries<T: Real>(
    device: &Device,
    x: &[T],
    width: Width,
    count: usize,
) -> Result<Vec<T>> {
    let len = width.entries(length(x.len())? as usize);
    ensure(count <= len, format_args!("cannot keep {count} of {len} values"))?;
    check_finite("the values", x)?;
    if count == 0 {
        return tabulate_result(x.len(), |_| T::zero());
    }
    let factor = if width == Width::Complex { pairs::safe_factor(x) } else { T::one() };
    let estimate = Estimate {
        serial_cpu_seconds: x.len() as f64 * CPU_SECONDS_FOR_A_VALUE,
        launches: f64::from(kernels::digits::<T>() + 1),
        ..one_pass::<T>("keep largest", 2 * x.len())
    };
    faster(device, &estimate).dispatch(
        |gpu| {
            load_together(gpu, &kernels_for::<T>(width))?;
            let mut values = gpu.upload(x)?;
            let mut selector = Selector::new(gpu, x.len(), width, 1)?;
            selector.keep_largest_times(factor, &mut values, count as u32)?;
            Ok(values.download()?)
        },
        || {
            let bytes = bytes_of::<T>(x.len()) + bytes_of::<u64>(x.len());
            check_memory(bytes, format_args!("selecting from {len} values"))?;
            let mut values = x.to_vec();
            match width {
                Width::Real => keep_largest_values(&mut values, count),
                Width::Complex => pairs::keep_largest_pairs(&mut values, count, factor),
            }
            Ok(values)
        },
    )
}

/// `count` is from 1 to the number of entries.
pub(crate) fn keep_largest_on_cpu<T: Real>(values: &mut [T], width: Width, count: usize) {
    match width {
        Width::Real => keep_largest_values(values, count),
        Width::Complex => pairs::keep_largest_pairs(values, count, T::one()),
    }
}

/// The first entry of greatest magnitude, unless all are 0.
pub(crate) fn largest_entry<T: Real>(values: &[T], width: Width) -> Option<usize> {
    if width == Width::Complex {
        let moduli: Vec<T> = values.as_chunks().0.iter().map(|&pair| modulus(pair)).collect();
        return largest_entry(&moduli, Width::Real);
    }
    let greatest = vectorize(
        #[inline(always)]
        || values.iter().map(key).fold(0, u64::max),
    );
    values.iter().position(|value| key(value) == greatest).filter(|_| greatest > 0)
}

#[inline(always)]
fn key<T: Real>(value: &T) -> u64 {
    value.widen().abs().to_bits()
}

fn keep_largest_values<T: Real>(values: &mut [T], count: usize) {
    let mut keys: Vec<u64> = values.iter().map(key).collect();
    let (_, &mut cut, larger) = keys.select_nth_unstable(values.len() - count);
    let mut ties = count - larger.iter().filter(|&&key| key > cut).count();
    for value in values {
        if key(value) == cut && ties > 0 {
            ties -= 1;
        } else if key(value) <= cut {
            *value = T::zero();
        }
    }
}

pub(crate) fn kernels_for<T: Real>(width: Width) -> Vec<KernelInfo> {
    let for_values = vec![
        KernelInfo::of::<kernels::Count<T>>(),
        KernelInfo::of::<kernels::Keep<T>>(),
        KernelInfo::of::<list::List<T>>(),
    ];
    if width == Width::Real { for_values } else { [for_values, pairs::kernels::<T>()].concat() }
}

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    kernels_for::<T>(Width::Complex)
}
