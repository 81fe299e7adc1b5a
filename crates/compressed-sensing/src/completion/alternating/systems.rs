//! The lines' small systems on the CPU. Each is summed in tiles that stay in registers, and eight
//! are then solved at once, a SIMD lane for each, since most are too small to fill a register.

use std::array::from_fn;

use ptx_launch::Real;

use super::{FIGURES, Figure, Pass, Prior, QUAD, TINY, damping, width_of};
use crate::operator::Lines;

pub(super) const LANES: usize = 8;
/// The entries whose rows of the other factor are gathered at a time.
const CHUNK: usize = 128;

type Quad<T> = [T; QUAD];
type Lanes<T> = [T; LANES];

/// What a pass reads. The means and the variances are the other factor's.
pub(super) struct Context<'a, T> {
    pub lines: &'a Lines<T>,
    pub means: &'a [Quad<T>],
    pub variances: &'a [Quad<T>],
    pub priors: &'a [Prior],
    pub noise: f64,
    pub pass: Pass,
}

/// Sums over the lines that have entries.
pub(super) struct Totals {
    pub lines: usize,
    pub figures: [f64; FIGURES],
    /// For each column, its distance from its prior's centre, and the expected square of that.
    pub moments: Vec<[f64; 2]>,
}

impl Totals {
    pub fn new(rank: usize) -> Self {
        Self { lines: 0, figures: [0.0; FIGURES], moments: vec![[0.0; 2]; rank] }
    }

    pub fn add(&mut self, part: &Self) {
        self.lines += part.lines;
        let sums = self.figures.iter_mut().chain(self.moments.as_flattened_mut());
        sums.zip(part.figures.iter().chain(part.moments.as_flattened())).for_each(|(a, b)| *a += b);
    }
}

/// sums += a · b
#[inline(always)]
fn add_products<T: Real, const N: usize>(sums: &mut [T; N], a: [T; N], b: [T; N]) {
    *sums = from_fn(|i| sums[i] + a[i] * b[i]);
}

pub(super) struct Systems<T> {
    rank: usize,
    /// For each four columns, their values at each entry of a chunk.
    gathered: Vec<[Quad<T>; CHUNK]>,
    misses: [T; CHUNK],
    /// The sum of the other factor's variances over one line.
    doubts: Vec<Quad<T>>,
    /// Square, by rows, of which the lower half is used; and then the gradient as one more row.
    matrix: Vec<Lanes<T>>,
    /// For each column, its doubt, then its variance.
    spreads: Vec<Lanes<T>>,
    coefficients: Vec<Lanes<T>>,
    figures: [Lanes<T>; FIGURES],
}

impl<T: Real> Systems<T> {
    pub fn new(rank: usize) -> Self {
        let (width, zeros) = (width_of(rank), [T::zero(); LANES]);
        Self {
            rank,
            gathered: vec![[[T::zero(); QUAD]; CHUNK]; width / QUAD],
            misses: [T::zero(); CHUNK],
            doubts: vec![[T::zero(); QUAD]; width / QUAD],
            matrix: vec![zeros; width * (width + 1)],
            spreads: vec![zeros; width],
            coefficients: vec![zeros; width],
            figures: [zeros; FIGURES],
        }
    }

    /// Fits the lines from `first` on, whose rows of the factor are given.
    #[inline(always)]
    pub fn refit(
        &mut self,
        context: &Context<'_, T>,
        first: usize,
        means: &mut [T],
        variances: &mut [T],
    ) -> Totals {
        let (width, mut totals) = (width_of(self.rank), Totals::new(self.rank));
        let relaxation = T::of(context.pass.relaxation);
        let groups = means.chunks_mut(LANES * width).zip(variances.chunks_mut(LANES * width));
        for (first, (means, variances)) in (first..).step_by(LANES).zip(groups) {
            self.matrix.fill([T::zero(); LANES]);
            self.figures = [[T::zero(); LANES]; FIGURES];
            for (lane, own) in means.chunks(width).enumerate() {
                self.sum_line(context, first + lane, lane, own);
            }
            self.add_priors(context);
            self.solve();
            let rows = means.chunks_mut(width).zip(variances.chunks_mut(width)).enumerate();
            for (lane, (means, variances)) in rows {
                if context.lines.range(first + lane).is_empty() {
                    continue;
                }
                totals.lines += 1;
                (0..FIGURES).for_each(|i| totals.figures[i] += self.figures[i][lane].widen());
                let steps = &self.matrix[width * width..];
                for (i, (moments, prior)) in
                    totals.moments.iter_mut().zip(context.priors).enumerate()
                {
                    means[i] += relaxation * steps[i][lane];
                    variances[i] = self.spreads[i][lane];
                    let distance = means[i].widen() - prior.centre;
                    moments[0] += distance;
                    moments[1] += distance * distance + variances[i].widen();
                }
            }
        }
        totals
    }

    /// Sums one line's normal equations for a step from `own`.
    #[inline(always)]
    fn sum_line(&mut self, context: &Context<'_, T>, line: usize, lane: usize, own: &[T]) {
        let (Context { lines, means, variances, .. }, zeros) = (context, [T::zero(); QUAD]);
        let (width, quads, own_quads) = (own.len(), own.len() / QUAD, own.as_chunks().0);
        let (indices, values) =
            (&lines.indices[lines.range(line)], &lines.values[lines.range(line)]);
        self.doubts.fill(zeros);
        for (indices, values) in indices.chunks(CHUNK).zip(values.chunks(CHUNK)) {
            let count = indices.len();
            for (quad, (gathered, doubts)) in
                self.gathered.iter_mut().zip(&mut self.doubts).enumerate()
            {
                let mut sums = *doubts;
                for (slot, &index) in gathered.iter_mut().zip(indices) {
                    let place = index as usize * quads + quad;
                    *slot = means[place];
                    let variances = variances[place];
                    sums = from_fn(|i| sums[i] + variances[i]);
                }
                *doubts = sums;
            }
            for (entry, (miss, &value)) in self.misses.iter_mut().zip(values).enumerate() {
                let mut fitted = zeros;
                for (gathered, &own) in self.gathered.iter().zip(own_quads) {
                    add_products(&mut fitted, own, gathered[entry]);
                }
                *miss = value - ((fitted[0] + fitted[2]) + (fitted[1] + fitted[3]));
            }
            let misses = &self.misses[..count];
            self.figures[Figure::Squares as usize][lane] +=
                misses.iter().map(|&miss| miss * miss).sum();

            for (across, columns) in self.gathered.iter().enumerate() {
                let mut add_row = |row: usize, sums: Quad<T>| {
                    let cells = &mut self.matrix[row * width + QUAD * across..][..QUAD];
                    (0..QUAD).for_each(|i| cells[i][lane] += sums[i]);
                };
                let mut gradient = zeros;
                for (&column, &miss) in columns.iter().zip(misses) {
                    add_products(&mut gradient, [miss; QUAD], column);
                }
                add_row(width, gradient);
                for (down, rows) in self.gathered.iter().enumerate().skip(across) {
                    let mut tile = [zeros; QUAD];
                    for (row, &column) in rows[..count].iter().zip(columns) {
                        for i in 0..QUAD {
                            add_products(&mut tile[i], [row[i]; QUAD], column);
                        }
                    }
                    (0..QUAD).for_each(|i| add_row(QUAD * down + i, tile[i]));
                }
            }
        }
        for (i, (&own, &doubt)) in own.iter().zip(self.doubts.as_flattened()).enumerate() {
            (self.coefficients[i][lane], self.spreads[i][lane]) = (own, doubt);
        }
    }

    #[inline(always)]
    fn add_priors(&mut self, Context { priors, noise, pass, .. }: &Context<'_, T>) {
        let (width, damped) = (width_of(self.rank), T::one() + damping());
        let [ridge, caution, noise, tiny] = [pass.ridge, pass.caution, *noise, TINY].map(T::of);
        let (matrix, gradient) = self.matrix.split_at_mut(width * width);
        for (i, prior) in priors.iter().enumerate() {
            let (centre, stiffness) = (T::of(prior.centre), noise / T::of(prior.spread));
            let (diagonal, gradient) = (&mut matrix[i * width + i], &mut gradient[i]);
            let (own, spreads) = (self.coefficients[i], &mut self.spreads[i]);
            for lane in 0..LANES {
                let (own, doubt) = (own[lane], caution * spreads[lane]);
                let (weight, pull) =
                    (diagonal[lane] + doubt, (doubt + ridge) * own + stiffness * (own - centre));
                let whole = weight + (ridge + stiffness + tiny);
                (diagonal[lane], spreads[lane]) = (damped * whole, noise / whole);
                gradient[lane] -= pull;
                self.figures[Figure::Doubt as usize][lane] +=
                    own * own * doubt + spreads[lane] * weight;
                self.figures[Figure::Pull as usize][lane] += own * pull;
            }
        }
    }

    /// Replaces the gradient with the step, by Cholesky's method. The diagonal is kept inverted,
    /// and a column that rounding has left with no pivot takes no step.
    #[inline(always)]
    fn solve(&mut self) {
        let (rank, width) = (self.rank, width_of(self.rank));
        let dot = |a: &[Lanes<T>], b: &[Lanes<T>]| {
            let mut sums = [T::zero(); LANES];
            a.iter().zip(b).for_each(|(&a, &b)| add_products(&mut sums, a, b));
            sums
        };
        for i in (0..rank).chain([width]) {
            let (above, row) = self.matrix.split_at_mut(i * width);
            for (j, earlier) in above.chunks_exact(width).take(rank).enumerate() {
                let (known, cell, inverse) = (dot(&row[..j], earlier), row[j], earlier[j]);
                row[j] = from_fn(|lane| (cell[lane] - known[lane]) * inverse[lane]);
            }
            let known = dot(&row[..i.min(rank)], row);
            if i == width {
                self.figures[Figure::Step as usize] = known;
            } else {
                let pivots: Lanes<T> = from_fn(|lane| row[i][lane] - known[lane]);
                let pivots: Lanes<T> =
                    from_fn(
                        |lane| if pivots[lane] > T::zero() { pivots[lane] } else { T::infinity() },
                    );
                row[i] = from_fn(|lane| pivots[lane].sqrt().recip());
            }
        }
        let (matrix, steps) = self.matrix.split_at_mut(width * width);
        for (i, row) in matrix.chunks_exact(width).take(rank).enumerate().rev() {
            let step: Lanes<T> = from_fn(|lane| steps[i][lane] * row[i][lane]);
            steps[i] = step;
            for (earlier, &cell) in steps[..i].iter_mut().zip(row) {
                add_products(earlier, cell, from_fn(|lane| -step[lane]));
            }
        }
    }
}
