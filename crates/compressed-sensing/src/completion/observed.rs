//! The observed entries, checked and scaled.

use ptx_launch::Real;

use crate::Error;
use crate::error::{Result, check_entries, ensure};
use crate::memory::{bytes_of, check_memory};
use crate::operator::{Lines, power_iteration};
use crate::solver::{Limits, rounding};
use crate::vector::norm;

/// τ, for each unit of the greatest singular value that the observations suggest. The paper's 5n
/// comes to about this. A smaller τ is faster, but needs more entries to find the low rank.
const THRESHOLD: f64 = 4.0;
const POWER_ITERATIONS: usize = 8;
const TOLERANCE: f64 = 1e-5;
/// A large offset alone would meet that, so by default a solve aims at this fraction of the
/// entries' spread about their mean, but no lower than the least aim.
const SPREAD_AIM: f64 = 1e-3;
const LEAST_AIM: f64 = 3e-10;

/// The residual that will do, if the aim proves out of reach.
pub(super) fn tolerance(limits: &Limits) -> f64 {
    limits.tolerance.unwrap_or(TOLERANCE)
}

pub(super) struct Observed<T> {
    pub rows: Lines<T>,
    pub columns: Lines<T>,
    /// The share of the entries that are observed, in rows and columns that have any.
    pub share: f64,
    /// The number of those rows, and of those columns.
    extents: [f64; 2],
    /// What the values were divided by, and their norm since.
    pub unit: f64,
    pub length: f64,
    pub mean: f64,
    /// How much the values vary about that, as a fraction of their norm.
    pub spread: f64,
}

/// The lines with no entry.
pub(super) fn empty_lines<T: Real>(lines: &Lines<T>) -> Vec<usize> {
    (0..lines.count()).filter(|&line| lines.range(line).is_empty()).collect()
}

/// Roughly. It works on the transpose, whose null space cannot hold the longest column.
fn spectral_norm<T: Real>(rows: &Lines<T>, columns: &Lines<T>) -> Result<f64> {
    let lengths = (0..columns.count()).map(|j| (norm(&columns.values[columns.range(j)]), j));
    let (_, longest) = lengths.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
    let mut start = vec![T::zero(); rows.count()];
    columns.add_to(&mut start, T::one(), longest);
    power_iteration(start, columns.count(), POWER_ITERATIONS, |direction, input, output| {
        direction.pick([columns, rows]).multiply(input, output);
        Ok(())
    })
}

impl<T: Real> Observed<T> {
    pub fn new(
        row_count: usize,
        column_count: usize,
        entries: &[(usize, usize, T)],
    ) -> Result<Self> {
        check_entries(row_count, column_count, entries)?;
        ensure(!entries.is_empty(), "no entry of the matrix is observed")?;
        // By rows and by columns: an index, a value, Y and its velocity. Then each line's start,
        // its place among the empty ones, and its share of the first tall matrices.
        let for_entries = 2.0 * (bytes_of::<u32>(1) + bytes_of::<T>(3)) * entries.len() as f64;
        let for_lines = (row_count + column_count) as f64 * (32.0 + bytes_of::<T>(4 * 8));
        check_memory(for_entries + for_lines, "completion")?;
        let by_columns = entries.iter().map(|&(row, column, value)| (column, row, value));
        let mut rows = Lines::group(column_count, by_columns)?.transposed(row_count)?;
        let mut pairs = rows.entries().zip(rows.entries().skip(1));
        if let Some(((row, column, _), _)) = pairs.find(|(a, b)| (a.0, a.1) == (b.0, b.1)) {
            return Err(Error::Invalid(format!("row {row}, column {column} is observed twice")));
        }
        drop(pairs);

        let mut columns = rows.transposed(column_count)?;
        let [height, width] =
            [&rows, &columns].map(|lines| (lines.count() - empty_lines(lines).len()) as f64);
        let share = entries.len() as f64 / (height * width);
        let unit = THRESHOLD * spectral_norm(&rows, &columns)? / share;
        ensure(unit.is_finite(), "the norm of the matrix overflows")?;
        if unit > 0.0 {
            for value in rows.values.iter_mut().chain(&mut columns.values) {
                *value = T::of(value.widen() / unit);
            }
        }
        let (values, length) = (rows.values.iter().map(|value| value.widen()), norm(&rows.values));
        let mean = values.clone().sum::<f64>() / entries.len() as f64;
        let spread = values.map(|value| (value - mean).powi(2)).sum::<f64>().sqrt() / length;
        Ok(Self { rows, columns, share, extents: [height, width], unit, length, mean, spread })
    }

    pub fn sides(&self) -> [&Lines<T>; 2] {
        [&self.rows, &self.columns]
    }

    pub fn count(&self) -> f64 {
        self.rows.values.len() as f64
    }

    /// Roughly, of the scaled values with zeros between them.
    pub fn spectral_norm(&self) -> f64 {
        self.share / THRESHOLD
    }

    /// The residual of a fit that counts as exact.
    pub fn default_aim(&self) -> f64 {
        (SPREAD_AIM * self.spread).clamp(LEAST_AIM.max(rounding::<T>()), TOLERANCE)
    }

    /// The residual to stop at.
    pub fn aim(&self, limits: &Limits) -> f64 {
        limits.tolerance.unwrap_or_else(|| self.default_aim())
    }

    /// The rows that have entries, or the columns if those are fewer.
    pub fn shorter_side(&self) -> usize {
        self.extents[0].min(self.extents[1]) as usize
    }

    /// Those of two factors of this rank.
    pub fn coefficients(&self, rank: usize) -> f64 {
        rank as f64 * (self.extents[0] + self.extents[1])
    }

    /// The greatest rank that has no more degrees of freedom than there are entries.
    pub fn determined_rank(&self) -> usize {
        let fits = |&rank: &usize| self.coefficients(rank) - (rank * rank) as f64 <= self.count();
        (1..=self.shorter_side()).take_while(fits).count()
    }

    /// Twice the rank whose degrees of freedom use up the observations, to allow for a passing excess.
    /// A fit that needs more has found no low rank, and would only grow costlier.
    pub fn greatest_rank(&self) -> usize {
        let entries = self.rows.values.len() as f64;
        let sides = (self.rows.count() + self.columns.count()) as f64;
        // Rank r has r (sides − r) degrees of freedom.
        let twice_the_rank = sides - (sides * sides - 4.0 * entries).max(0.0).sqrt();
        twice_the_rank as usize + 16
    }
}
