//! The inner loops of a dense design. Those that are always inlined are for use within [`vectorize`].

use ptx_launch::Real;

use crate::vector::vectorize;

/// Independent sums for each vector: two SIMD registers.
const LANES: usize = 8;
/// The lines that are added in one pass over a vector.
pub(super) const FUSED: usize = 4;

#[inline(always)]
fn products_with<T: Real, const N: usize>(
    line: &[T],
    centre: f64,
    vectors: [&[f64]; N],
) -> [f64; N] {
    let (runs, tail) = line.as_chunks::<LANES>();
    let mut others = [&[][..]; N];
    for (other, vector) in others.iter_mut().zip(vectors) {
        *other = &vector.as_chunks::<LANES>().0[..runs.len()];
    }
    let mut sums = [[0.0; LANES]; N];
    for (i, run) in runs.iter().enumerate() {
        for (sums, other) in sums.iter_mut().zip(&others) {
            let other: &[f64; LANES] = &other[i];
            for lane in 0..LANES {
                sums[lane] += (run[lane].widen() - centre) * other[lane];
            }
        }
    }
    let mut totals = [0.0; N];
    // Without this the compiler shapes the loop's registers to suit the sums below, and halves them.
    let sums = std::hint::black_box(sums);
    for ((total, [a, b, c, d, e, f, g, h]), vector) in totals.iter_mut().zip(sums).zip(vectors) {
        *total = ((a + e) + (c + g)) + ((b + f) + (d + h));
        for (value, other) in tail.iter().zip(&vector[runs.len() * LANES..]) {
            *total += (value.widen() - centre) * other;
        }
    }
    totals
}

/// Sets each vector's product with a line, less its centre.
#[inline(always)]
pub(super) fn products<T: Real>(line: &[T], centre: f64, vectors: &[&[f64]], totals: &mut [f64]) {
    for (vectors, totals) in vectors.chunks(3).zip(totals.chunks_mut(3)) {
        match *vectors {
            [a, b, c] => totals.copy_from_slice(&products_with(line, centre, [a, b, c])),
            [a, b] => totals.copy_from_slice(&products_with(line, centre, [a, b])),
            _ => totals.copy_from_slice(&products_with(line, centre, [vectors[0]])),
        }
    }
}

/// Adds a line for each (column, multiple). `line` gives it, with its centre and its factor.
pub(in crate::regression) fn add_multiples<'a, T: Real>(
    totals: &mut [f64],
    terms: &[(usize, f64)],
    line: impl Fn((usize, f64)) -> (&'a [T], f64, f64),
) {
    for terms in terms.chunks(FUSED) {
        let lines = [0, 1, 2, 3].map(|i| line(terms.get(i).copied().unwrap_or((terms[0].0, 0.0))));
        let (lines, centres, factors) =
            (lines.map(|l| l.0), lines.map(|l| l.1), lines.map(|l| l.2));
        vectorize(
            #[inline(always)]
            || add_lines(totals, lines, centres, factors),
        );
    }
}

/// Adds multiples of some lines, each less its centre.
#[inline(always)]
pub(super) fn add_lines<T: Real>(
    totals: &mut [f64],
    [a, b, c, d]: [&[T]; FUSED],
    centres: [f64; FUSED],
    factors: [f64; FUSED],
) {
    let len = totals.len();
    let (a, b, c, d) = (&a[..len], &b[..len], &c[..len], &d[..len]);
    for i in 0..len {
        let term = |line: &[T], which: usize| factors[which] * (line[i].widen() - centres[which]);
        totals[i] += (term(a, 0) + term(b, 1)) + (term(c, 2) + term(d, 3));
    }
}
