//! Work that threads take a batch at a time, as each becomes free.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// The batches of `len` items below `end` that this thread wins from the shared counter `next`.
pub(crate) fn claim(
    next: &AtomicUsize,
    len: usize,
    end: usize,
) -> impl Iterator<Item = Range<usize>> {
    let firsts = std::iter::repeat_with(move || next.fetch_add(len, Relaxed));
    firsts.take_while(move |&first| first < end).map(move |first| first..end.min(first + len))
}
