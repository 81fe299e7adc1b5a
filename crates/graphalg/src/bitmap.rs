//! Sets of vertices on the CPU, as 64 bits a word.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::graph::Csr;
use crate::memory::prefetch;

/// The vertices that are listed before their rows are visited.
const LISTED: usize = 1024;
/// How many vertices ahead a row is fetched.
const PREFETCH_DISTANCE: usize = 16;

#[inline]
pub(crate) fn contains(words: &[AtomicU64], vertex: u32) -> bool {
    words[vertex as usize / 64].load(Relaxed) >> (vertex % 64) & 1 != 0
}

pub(crate) fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

/// The vertices of a word whose rows are not empty. Empty rows are common, and masking them is
/// cheaper than branching.
#[inline]
pub(crate) fn with_arcs(rows: &Csr, word: usize) -> u64 {
    let bounds = &rows.offsets[word * 64..rows.offsets.len().min(word * 64 + 65)];
    let mut flags = [0u8; 64];
    for ((flag, start), end) in flags.iter_mut().zip(bounds).zip(&bounds[1..]) {
        *flag = u8::from(start != end);
    }
    packed(flags)
}

/// A bit for each of up to 64 values that passes. With no branch between them, the cache misses of
/// the tests overlap.
#[inline(always)]
pub(crate) fn mask_of<T>(values: impl IntoIterator<Item = T>, passes: impl Fn(T) -> bool) -> u64 {
    values
        .into_iter()
        .enumerate()
        .fold(0, |mask, (bit, value)| mask | u64::from(passes(value)) << bit)
}

/// A bit for each flag, which is 0 or 1.
#[inline]
pub(crate) fn packed(flags: [u8; 64]) -> u64 {
    // The product gathers the low bit of each of eight bytes into its top byte.
    let eight = |bytes| u64::from_le_bytes(bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rfold(0, |mask, &bytes| mask << 8 | eight(bytes))
}

/// Visits, in order, the vertices that `chosen` picks from each word. A visit that reads only the
/// start of its row leaves gaps that the processor cannot foresee, so rows are fetched ahead.
#[inline]
pub(crate) fn for_each_row(
    rows: &Csr,
    mut words: Range<usize>,
    chosen: impl Fn(usize) -> u64,
    mut visit: impl FnMut(usize, &[u32]),
) {
    let mut listed = [0u32; LISTED];
    while !words.is_empty() {
        let mut count = 0;
        while let Some(word) = (count + 64 <= LISTED).then(|| words.next()).flatten() {
            for bit in set_bits(chosen(word)) {
                listed[count] = (word * 64 + bit) as u32;
                count += 1;
            }
        }
        let listed = &listed[..count];
        let fetch = |&vertex: &u32| prefetch(&rows.targets, rows.offsets[vertex as usize] as usize);
        listed.iter().take(PREFETCH_DISTANCE).for_each(fetch);
        for (i, &vertex) in listed.iter().enumerate() {
            listed.get(i + PREFETCH_DISTANCE).into_iter().for_each(fetch);
            visit(vertex as usize, rows.row(vertex as usize));
        }
    }
}
