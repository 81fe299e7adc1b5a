//! A quick reader for the lines that large files are made of: two whole numbers, perhaps a weight,
//! and nothing else. It gives up on anything unusual, and the general reader takes that piece.

#[cfg(target_arch = "x86_64")]
mod avx2;

/// The numbers of some lines, as they were written.
#[derive(Default)]
pub(crate) struct PlainEdges {
    pub ends: Vec<(u32, u32)>,
    pub weights: Vec<f64>,
}

const POWERS_OF_TEN: [u64; 9] =
    [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// The value and the count of the digits that open the next eight bytes. It has no branch on the
/// count, which would be mispredicted for every few numbers.
#[inline(always)]
fn eight_digits(bytes: &[u8]) -> (u64, usize) {
    let word = bytes
        .first_chunk()
        .copied()
        .unwrap_or_else(|| std::array::from_fn(|i| bytes.get(i).copied().unwrap_or_default()));
    let values = u64::from_le_bytes(word) ^ 0x3030_3030_3030_3030;
    let above_nine = (values | values.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080;
    let count = above_nine.trailing_zeros() / 8;
    // Neighbouring digits join into pairs, then into fours, then into one number.
    let ones = values.unbounded_shl(64 - 8 * count);
    let pairs = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32, count as usize)
}

/// A number that prints as it was written, and what follows it.
#[inline(always)]
fn whole_number(bytes: &[u8]) -> Option<(u32, &[u8])> {
    let (mut value, mut count) = eight_digits(bytes);
    if count == 8 {
        let (low, more) = eight_digits(&bytes[8..]);
        (value, count) = (value * POWERS_OF_TEN[more] + low, 8 + more);
    }
    let is_plain = count > 0 && (bytes[0] != b'0' || count == 1);
    Some((u32::try_from(value).ok().filter(|_| is_plain)?, &bytes[count..]))
}

impl PlainEdges {
    /// Reads whole lines that have one of `separators` between their fields.
    pub fn read(text: &str, separators: [u8; 2], weighted: bool) -> Option<Self> {
        let mut edges = Self::default();
        let lines = memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1;
        edges.ends.reserve(lines);
        edges.weights.reserve(if weighted { lines } else { 0 });
        let is_separator = |byte: &&u8| separators.contains(byte);
        let mut rest = text.as_bytes();
        #[cfg(target_arch = "x86_64")]
        {
            rest = edges.add_short_lines(rest, separators, weighted);
        }
        while !rest.is_empty() {
            let (from, to);
            (from, rest) = whole_number(rest)?;
            rest.split_off_first().filter(is_separator)?;
            (to, rest) = whole_number(rest)?;
            edges.ends.push((from, to));
            if weighted {
                rest.split_off_first().filter(is_separator)?;
                let (weight, len) = fast_float2::parse_partial::<f64, _>(rest).ok()?;
                edges.weights.push(Some(weight).filter(|weight| weight.is_finite())?);
                rest = &rest[len..];
            }
            rest = match rest {
                [b'\n', next @ ..] | [b'\r', b'\n', next @ ..] | next @ [] => next,
                _ => return None,
            };
        }
        Some(edges)
    }
}
