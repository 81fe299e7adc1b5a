//! Chooses a rank and a caution by how well they predict entries that their fit has not seen.

use ptx_launch::{Device, Real};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::LowRank;
use super::alternating::Fit;
use super::observed::Observed;
use crate::error::{Result, ensure};
use crate::memory::{bytes_of, check_memory};
use crate::solver::Limits;

/// A fold holds out one entry in so many.
const FOLDS: usize = 10;
/// More folds are fitted until they have held out this many entries, or are half of all.
const ENOUGH: usize = 1000;
/// Full caution suits plentiful entries, but shrinks away real columns where lines are thin.
const CAUTIONS: [f64; 2] = [1.0, 0.7];
/// A simpler choice wins if its squared error is within this factor of the least.
const AS_GOOD: f64 = 1.001;

type Entry<T> = (usize, usize, T);

/// The entries to fit and those held out, which never include the last of a row or a column.
fn split<T: Real>(observed: &Observed<T>, folds: &[u8], fold: usize) -> [Vec<Entry<T>>; 2] {
    let [mut in_row, mut in_column] = observed
        .sides()
        .map(|lines| Vec::from_iter((0..lines.count()).map(|line| lines.range(line).len())));
    let (mut fitted, mut held) = (Vec::with_capacity(folds.len()), Vec::new());
    for (entry @ (row, column, _), &own) in observed.rows.entries().zip(folds) {
        if usize::from(own) == fold && in_row[row] > 1 && in_column[column] > 1 {
            in_row[row] -= 1;
            in_column[column] -= 1;
            held.push(entry);
        } else {
            fitted.push(entry);
        }
    }
    [fitted, held]
}

/// Adds the squared errors of a fit's first singular values, for each number of them from 0. The
/// last sum stands for all greater numbers.
fn add_errors<T: Real>(squares: &mut Vec<f64>, found: &LowRank<T>, held: &[Entry<T>]) {
    let rank = found.rank();
    squares.resize(squares.len().max(rank + 1), squares.last().copied().unwrap_or(0.0));
    for &(row, column, value) in held {
        let (left, right) = (&found.left[row * rank..], &found.right[column * rank..]);
        let mut miss = value.widen();
        for (kept, sum) in squares.iter_mut().enumerate() {
            *sum += miss * miss;
            if kept < rank {
                miss -= (left[kept] * found.singular_values[kept] * right[kept]).widen();
            }
        }
    }
}

/// Fits all the entries with the best choice, of a rank up to `cap`.
pub(super) fn cross_validate<T: Real>(
    device: &Device,
    observed: &Observed<T>,
    limits: &Limits,
    cap: usize,
    seed: u64,
) -> Result<LowRank<T>> {
    let count = observed.rows.values.len();
    check_memory(1.2 * bytes_of::<Entry<T>>(count), "cross-validation")?;
    let mut folds: Vec<u8> = (0..count).map(|entry| (entry % FOLDS) as u8).collect();
    folds.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));

    let (mut squares, mut held_out) = (CAUTIONS.map(|_| Vec::new()), 0);
    for fold in 0..FOLDS {
        if held_out >= ENOUGH.min(count / 2).max(1) {
            break;
        }
        let [fitted, held] = split(observed, &folds, fold);
        if held.is_empty() {
            continue;
        }
        held_out += held.len();
        let part = Observed::new(observed.rows.count(), observed.columns.count(), &fitted)?;
        drop(fitted);
        let mut fit = Fit::new(device, &part, limits)?;
        for (squares, caution) in squares.iter_mut().zip(CAUTIONS) {
            fit.iterations = 0;
            add_errors(squares, &fit.learn(cap, caution)?, &held);
        }
    }
    let complaint = "no entry can be held out, since each is alone in its row or its column";
    ensure(held_out > 0, complaint)?;

    let least = squares.iter().flatten().copied().fold(f64::INFINITY, f64::min);
    let choices = squares.iter().zip(CAUTIONS).flat_map(|(squares, caution)| {
        let rank = squares.iter().position(|&sum| sum <= AS_GOOD * least)?;
        Some((rank, caution, squares[rank]))
    });
    let (rank, caution, squares) = choices.min_by_key(|choice| choice.0).unwrap_or((0, 1.0, least));
    let mut found = Fit::new(device, observed, limits)?.learn_or_match(rank, caution)?;
    found.lambda.get_or_insert(observed.spectral_norm() * observed.unit);
    found.held_out_error = Some((squares / held_out as f64).sqrt() * observed.unit);
    Ok(found)
}
