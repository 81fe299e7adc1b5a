//! Large arrays on the host.

use std::fmt::Display;

use ptx_launch::unstable::parallel::*;
use ptx_launch::unstable::prefer_huge_pages;
pub(crate) use ptx_launch::unstable::zeros;

use crate::Error;
use crate::error::Result;

/// Room for `len` values, or an error where a plain `Vec` would abort the program.
pub(crate) fn reserve<T>(len: usize, what: impl Display) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(len).map_err(|_| {
        let gigabytes = len as f64 * size_of::<T>() as f64 / 1e9;
        Error::TooLarge(format!("{what} would need {gigabytes:.1} GB of memory"))
    })?;
    prefer_huge_pages(&mut values);
    Ok(values)
}

/// Fails now if `len` values would not fit, because failing to allocate later would abort.
pub(crate) fn check_room<T>(len: usize, what: impl Display) -> Result<()> {
    // An allocation that is never used could be optimised away.
    std::hint::black_box(reserve::<T>(len, what)).map(drop)
}

/// `len` values from `make`.
pub(crate) fn filled<T>(len: usize, make: impl FnMut() -> T) -> Vec<T> {
    let mut values = Vec::with_capacity(len);
    prefer_huge_pages(&mut values);
    values.resize_with(len, make);
    values
}

/// The values of a parallel iterator.
pub(crate) fn collected<T: Send>(source: impl IndexedParallelIterator<Item = T>) -> Vec<T> {
    let mut values = Vec::with_capacity(source.len());
    prefer_huge_pages(&mut values);
    source.collect_into_vec(&mut values);
    values
}

/// Starts fetching `values[index]` into the cache. The index need not be valid.
#[inline]
pub(crate) fn prefetch<T>(values: &[T], index: usize) {
    let _address = values.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 processor has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_address.cast());
    }
}
