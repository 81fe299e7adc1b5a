//! Wavelets on the CPU. Along either axis, a run of outputs is a weighted sum of runs of inputs.

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::filter::LONGEST;
use super::{Line, Wavelets};
use crate::operator::Direction;
use crate::vector::{LEAST_TASK, vectorize};

/// The outputs that are summed in registers.
const LANES: usize = 32;
/// The pairs of a row that are filtered at a time, so that their copies fit on the stack.
const SEGMENT: usize = 128;

/// The first and the second of each of some pairs of pixels.
type Phases<T, const PARTS: usize> = [[[T; PARTS]; SEGMENT + LONGEST / 2]; 2];

struct Pass<T> {
    direction: Direction,
    reach: usize,
    weights: [[T; LONGEST]; 2],
}

impl Wavelets {
    /// Replaces a picture with its product. `scratch` is as long.
    pub fn multiply<T: Real, const PARTS: usize>(
        &self,
        direction: Direction,
        values: &mut [T],
        scratch: &mut [T],
    ) {
        let weights = [0, 1].map(|output| self.filter.weights(direction, output));
        let pass = Pass { direction, reach: self.filter.reach(), weights };
        let width = self.shape.columns * PARTS;
        for [down, across] in self.levels(direction).map(|level| self.level(level)) {
            let len = across.len * PARTS;
            let (band, corner) = ((LEAST_TASK / 2).div_ceil(len), down.len * len);
            let scratch = &mut scratch[..corner];
            scratch.par_chunks_mut(band * len).enumerate().for_each(|(number, rows)| {
                let sources = values[number * band * width..].chunks(width);
                pass.along_rows::<PARTS>(across, sources, rows);
            });
            let bands = values[..down.len * width].par_chunks_mut(band * width).enumerate();
            bands.for_each(|(number, rows)| {
                for (row, output) in (number * band..).zip(rows.chunks_mut(width)) {
                    pass.down_columns(down, scratch, row, &mut output[..len]);
                }
            });
        }
    }
}

impl<T: Real> Pass<T> {
    /// Sets `output` to the first or the second of the weighted sums of `input(0)`, `input(1)`, ….
    fn combine<'a>(&self, which: usize, input: impl Fn(usize) -> &'a [T], output: &mut [T]) {
        let mut inputs = [&[][..]; LONGEST];
        let inputs = &mut inputs[..2 * self.reach];
        inputs.iter_mut().enumerate().for_each(|(i, run)| *run = input(i));
        weighted_sum(&self.weights[which], inputs, output);
    }

    /// Makes one row from whole rows of `corner`.
    fn down_columns(&self, line: Line, corner: &[T], row: usize, output: &mut [T]) {
        let len = output.len();
        let source = |row: usize| &corner[row * len..][..len];
        if self.direction == Direction::Adjoint {
            if (line.pairs..line.sums()).contains(&row) {
                return output.copy_from_slice(source(line.shifted(line.pairs + row)));
            }
            let (which, pair) = (row / line.sums(), row % line.sums());
            return self.combine(which, |i| source(line.sample(2 * pair + i)), output);
        }
        let (unshifted, period) = ((row + line.len - line.shift) % line.len, 2 * line.pairs);
        if unshifted >= period {
            return output.copy_from_slice(source(unshifted - line.pairs));
        }
        let sample = (unshifted + period - line.lag) % period;
        let first = sample / 2 + line.first_merged();
        let coefficients = |i: usize| source((first + i / 2) % line.pairs + i % 2 * line.sums());
        self.combine(sample % 2, coefficients, output);
    }

    fn along_rows<'a, const PARTS: usize>(
        &self,
        line: Line,
        sources: impl Iterator<Item = &'a [T]>,
        rows: &mut [T],
    ) {
        let mut phases = [[[[T::zero(); PARTS]; _]; 2]; 2];
        for (source, row) in sources.zip(rows.chunks_mut(line.len * PARTS)) {
            let (source, row) = (source.as_chunks::<PARTS>().0, row.as_chunks_mut().0);
            for first in (0..line.pairs).step_by(SEGMENT) {
                let pairs = (first, SEGMENT.min(line.pairs - first));
                match self.direction {
                    Direction::Forward => self.merge(line, pairs, source, row, &mut phases),
                    Direction::Adjoint => self.split(line, pairs, source, row, &mut phases[0]),
                }
            }
            for sum in line.pairs..line.sums() {
                let sample = line.shifted(line.pairs + sum);
                let (from, to) = self.direction.pick([(sum, sample), (sample, sum)]);
                row[to] = source[from];
            }
        }
    }

    fn split<const PARTS: usize>(
        &self,
        line: Line,
        (first, count): (usize, usize),
        samples: &[[T; PARTS]],
        coefficients: &mut [[T; PARTS]],
        phases: &mut Phases<T, PARTS>,
    ) {
        for (pair, run, [even, odd]) in runs(line, first, count + self.reach - 1) {
            let [evens, odds] = phases.each_mut().map(|phase| &mut phase[pair..][..run]);
            (evens[0], odds[0]) = (samples[even], samples[odd]);
            let rest = samples[odd + 1..].as_chunks::<2>().0;
            for ((even, odd), pair) in evens[1..].iter_mut().zip(&mut odds[1..]).zip(rest) {
                [*even, *odd] = *pair;
            }
        }
        for band in 0..2 {
            let output = coefficients[band * line.sums() + first..][..count].as_flattened_mut();
            self.combine(band, |i| phases[i % 2][i / 2..].as_flattened(), output);
        }
    }

    fn merge<const PARTS: usize>(
        &self,
        line: Line,
        (first, count): (usize, usize),
        coefficients: &[[T; PARTS]],
        samples: &mut [[T; PARTS]],
        [bands, phases]: &mut [Phases<T, PARTS>; 2],
    ) {
        let (mut copied, needed) = (0, count + self.reach - 1);
        while copied < needed {
            let start = (first + line.first_merged() + copied) % line.pairs;
            let run = (needed - copied).min(line.pairs - start);
            for (band, offset) in bands.iter_mut().zip([0, line.sums()]) {
                band[copied..][..run].copy_from_slice(&coefficients[offset + start..][..run]);
            }
            copied += run;
        }
        for (which, phase) in phases.iter_mut().enumerate() {
            let output = phase[..count].as_flattened_mut();
            self.combine(which, |i| bands[i % 2][i / 2..].as_flattened(), output);
        }
        for (pair, run, [even, odd]) in runs(line, first, count) {
            let [evens, odds] = phases.each_ref().map(|phase| &phase[pair..][..run]);
            (samples[even], samples[odd]) = (evens[0], odds[0]);
            let rest = samples[odd + 1..].as_chunks_mut::<2>().0;
            for ((even, odd), pair) in evens[1..].iter().zip(&odds[1..]).zip(rest) {
                *pair = [*even, *odd];
            }
        }
    }
}

/// Cuts `count` pairs of samples, from `first`, into runs that lie in one piece but for their very
/// first sample. Gives each run's start among those pairs, its length, and where its first pair is.
fn runs(
    line: Line,
    first: usize,
    count: usize,
) -> impl Iterator<Item = (usize, usize, [usize; 2])> {
    let run_from = move |pair: usize| {
        let (even, period) = (2 * (first + pair), 2 * line.pairs);
        let places = [line.sample(even), line.sample(even + 1)];
        let following = (period - 1 - (even + 1 + line.lag) % period).min(line.len - 1 - places[1]);
        (pair < count).then(|| (pair, (1 + following / 2).min(count - pair), places))
    };
    std::iter::successors(run_from(0), move |&(pair, run, _)| run_from(pair + run))
}

/// Each input is at least as long as the output.
fn weighted_sum<T: Real>(weights: &[T], inputs: &[&[T]], output: &mut [T]) {
    #[inline(always)]
    fn in_lanes<T: Real, const N: usize>(weights: &[T], inputs: &[&[T]], output: &mut [T]) {
        for chunk in 0..output.len().div_ceil(N) {
            // The last chunk overlaps the one before, and so is whole.
            let (start, mut sums) = ((chunk * N).min(output.len() - N), [T::zero(); N]);
            for (&weight, input) in weights.iter().zip(inputs) {
                let input = &input[start..][..N];
                for lane in 0..N {
                    sums[lane] += weight * input[lane];
                }
            }
            output[start..][..N].copy_from_slice(&sums);
        }
    }
    vectorize(
        #[inline(always)]
        || match output.len() {
            LANES.. => in_lanes::<T, LANES>(weights, inputs, output),
            _ => in_lanes::<T, 1>(weights, inputs, output),
        },
    );
}
