//! Plain lines whose ids have up to eight digits, read with AVX2.
//!
//! The line ends are found first, so that no line waits for the length of the one before it, and
//! both ids of a line are converted in one vector. That takes 5 ns a line, and one id at a time 12.

use std::arch::x86_64::__m256i;

use pulp::cast;
use pulp::x86::V3;

use super::{POWERS_OF_TEN, PlainEdges, eight_digits};

/// The bytes that are searched for line ends at once.
const BLOCK: usize = 64;
/// The start of a line, with room to read a word from wherever its first vector has a field.
type Line = [u8; 48];

/// A bit for each line feed.
#[inline(always)]
fn line_feeds(V3 { avx, avx2, .. }: V3, block: &[u8; BLOCK]) -> u64 {
    let [low, high]: [__m256i; 2] = cast(*block);
    let feed = avx._mm256_set1_epi8(b'\n' as i8);
    let low = avx2._mm256_movemask_epi8(avx2._mm256_cmpeq_epi8(low, feed)) as u32;
    let high = avx2._mm256_movemask_epi8(avx2._mm256_cmpeq_epi8(high, feed)) as u32;
    u64::from(high) << 32 | u64::from(low)
}

/// A bit for each of the first 32 bytes that is not a digit.
#[inline(always)]
fn non_digits(V3 { avx, avx2, .. }: V3, line: &Line) -> u32 {
    let bytes: __m256i = cast(line.as_chunks::<32>().0[0]);
    // This makes the digits the ten lowest of signed bytes.
    let moved = avx2._mm256_add_epi8(bytes, avx._mm256_set1_epi8((0x80 - b'0') as i8));
    let others = avx2._mm256_cmpgt_epi8(moved, avx._mm256_set1_epi8(i8::MIN + 9));
    avx2._mm256_movemask_epi8(others) as u32
}

/// The values of two words, each of which ends in the digits of a number and starts with zeros.
#[inline(always)]
fn values(V3 { sse2, ssse3, .. }: V3, words: [u64; 2]) -> (u32, u32) {
    let ones = sse2._mm_and_si128(cast(words), sse2._mm_set1_epi8(0x0F));
    let pairs = ssse3._mm_maddubs_epi16(ones, cast([[10u8, 1]; 8]));
    let fours = sse2._mm_madd_epi16(pairs, cast([[100u16, 1]; 4]));
    let eights = sse2._mm_madd_epi16(sse2._mm_packs_epi32(fours, fours), cast([[10_000u16, 1]; 4]));
    let [first, second, ..]: [u32; 4] = cast(eights);
    (first, second)
}

/// The two ids that open a line, if they print as they were written, and the bytes that they take.
#[inline(always)]
fn ids(simd: V3, line: &Line, [first, second]: [u8; 2]) -> Option<((u32, u32), usize)> {
    let stops = non_digits(simd, line);
    let middle = stops.trailing_zeros() as usize;
    let end = (stops & stops.wrapping_sub(1)).trailing_zeros() as usize;
    // The digits of each id after its first. If it has none at all, this wraps round.
    let further = [middle.wrapping_sub(1), end.wrapping_sub(middle + 2)];
    if further[0] | further[1] >= 8 || (line[middle] != first && line[middle] != second) {
        return None;
    }
    if (line[0] == b'0' && further[0] > 0) || (line[middle + 1] == b'0' && further[1] > 0) {
        return None;
    }
    let from = u64::from_le_bytes(*line.first_chunk()?) << (56 - 8 * further[0]);
    let to = u64::from_le_bytes(*line[middle + 1..].first_chunk()?) << (56 - 8 * further[1]);
    Some((values(simd, [from, to]), end))
}

/// The weight in the first `len` bytes of some text.
#[inline(always)]
fn weight(text: &[u8], len: usize) -> Option<f64> {
    let (whole, count) = eight_digits(text);
    if count > 0 && count == len {
        return Some(whole as f64);
    }
    if (1..8).contains(&count) && text[count] == b'.' {
        let (fraction, places) = eight_digits(&text[count + 1..]);
        if count + 1 + places == len {
            // Fifteen digits are exact, so the one division rounds as a full parser would.
            let scale = POWERS_OF_TEN[places];
            return Some((whole * scale + fraction) as f64 / scale as f64);
        }
    }
    let (weight, taken) = fast_float2::parse_partial::<f64, _>(text).ok()?;
    (taken == len && weight.is_finite()).then_some(weight)
}

impl PlainEdges {
    /// Adds lines until one is not of this kind or the text nearly ends, and gives what is left.
    pub(super) fn add_short_lines<'t>(
        &mut self,
        text: &'t [u8],
        separators: [u8; 2],
        weighted: bool,
    ) -> &'t [u8] {
        let Some(simd) = V3::try_new() else { return text };
        simd.vectorize(
            #[inline(always)]
            move || {
                let mut start = 0;
                for (index, block) in text.as_chunks().0.iter().enumerate() {
                    let mut feeds = line_feeds(simd, block);
                    while feeds != 0 {
                        let end = index * BLOCK + feeds.trailing_zeros() as usize;
                        let rest = &text[start..];
                        if self.add_line(simd, rest, end - start, separators, weighted).is_none() {
                            return rest;
                        }
                        (start, feeds) = (end + 1, feeds & (feeds - 1));
                    }
                }
                &text[start..]
            },
        )
    }

    /// Adds the line that has `len` bytes before its line feed, or else nothing.
    #[inline(always)]
    fn add_line(
        &mut self,
        simd: V3,
        text: &[u8],
        len: usize,
        [first, second]: [u8; 2],
        weighted: bool,
    ) -> Option<()> {
        let (ends, taken) = ids(simd, text.first_chunk()?, [first, second])?;
        if weighted {
            if text[taken] != first && text[taken] != second {
                return None;
            }
            let field = len - usize::from(text[len - 1] == b'\r') - (taken + 1);
            self.weights.push(weight(&text[taken + 1..], field)?);
        } else if taken != len && (taken + 1 != len || text[taken] != b'\r') {
            return None;
        }
        self.ends.push(ends);
        Some(())
    }
}
