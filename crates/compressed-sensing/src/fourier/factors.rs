//! How a length is divided: among launches, and among the passes of each.

use super::butterfly::UNROLLED_RADICES;

/// A prime factor costs each point as many products. Past this one, Bluestein's method is cheaper.
pub(super) const GREATEST_RADIX: u32 = 61;

/// Divides `len` by each of `divisors` as often as it can. Gives those used, unless more is left.
fn divide_by(mut len: u32, divisors: impl Iterator<Item = u32>) -> Option<Vec<u32>> {
    let mut used = Vec::new();
    for divisor in divisors {
        while len.is_multiple_of(divisor) {
            used.push(divisor);
            len /= divisor;
        }
    }
    (len == 1).then_some(used)
}

/// The radix of each pass over a line, unless its length has too large a prime factor.
pub(super) fn radices(len: u32) -> Option<Vec<u32>> {
    divide_by(len, UNROLLED_RADICES.into_iter().chain(7..=GREATEST_RADIX))
}

/// The fewest factors of `len`, about equal and at most `longest`, that have [`radices`].
pub(super) fn pieces(len: u32, longest: u32) -> Option<Vec<u32>> {
    let primes = divide_by(len, 2..=GREATEST_RADIX)?;
    let deal_out = |count: usize| {
        let mut pieces = vec![1; count];
        for prime in primes.iter().rev() {
            pieces[0] *= prime;
            pieces.sort_unstable();
        }
        pieces
    };
    (1..=primes.len()).map(deal_out).find(|pieces| pieces.iter().all(|&piece| piece <= longest))
}

/// The shortest length from `least` on that needs only unrolled radices.
pub(crate) fn fast_len(least: usize) -> usize {
    let powers = |base: usize| {
        std::iter::successors(Some(1), move |&power| (power < least).then_some(power * base))
    };
    let odd_parts = powers(3).flat_map(|threes| powers(5).map(move |fives| threes * fives));
    let lengths = odd_parts.map(|odd| odd * least.div_ceil(odd).next_power_of_two());
    lengths.fold(least.next_power_of_two(), usize::min)
}
