//! Which rows each fold is fitted to, and which it is tested on.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::error::{Result, ensure};

/// One fold's rows, in ascending order.
#[derive(Clone, Debug)]
pub(in crate::regression) struct Holdout {
    pub held_out: Vec<usize>,
    /// With none, it is fitted to every row that it does not hold out.
    pub fitted: Option<Vec<usize>>,
}

fn sorted(rows: &[usize]) -> Vec<usize> {
    let mut rows = rows.to_vec();
    rows.sort_unstable();
    rows
}

/// Whether the lists together have each row once.
fn is_partition<'a>(lists: impl Iterator<Item = &'a Vec<usize>>, rows: usize) -> bool {
    let mut counts = vec![0usize; rows];
    lists.flatten().for_each(|&row| counts[row] += 1);
    counts.iter().all(|&count| count == 1)
}

impl Holdout {
    pub fn new(fitted: &[usize], held_out: &[usize]) -> Self {
        Self { held_out: sorted(held_out), fitted: Some(sorted(fitted)) }
    }

    /// As in scikit-learn, the first folds take the remainder.
    pub fn deal(weights: &[f64], folds: usize, seed: Option<u64>) -> Result<Vec<Self>> {
        let (rows, mut start) = (weights.len(), 0);
        ensure(folds >= 2, format_args!("cross-validation needs 2 folds, not {folds}"))?;
        ensure(folds <= rows, format_args!("there are {folds} folds, but only {rows} rows"))?;
        let mut order: Vec<usize> = (0..rows).collect();
        if let Some(seed) = seed {
            order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        }
        let take = |fold: usize| {
            let len = rows / folds + usize::from(fold < rows % folds);
            let held_out = sorted(&order[start..][..len]);
            start += len;
            let complaint = format_args!(
                "fold {} of {folds} has only rows of weight 0: use fewer folds, or shuffle the rows",
                fold + 1
            );
            ensure(held_out.iter().any(|&row| weights[row] > 0.0), complaint)?;
            Ok(Self { held_out, fitted: None })
        };
        (0..folds).map(take).collect()
    }

    /// The caller's own, once they are known to be usable.
    pub fn checked(weights: &[f64], given: &[Self]) -> Result<Vec<Self>> {
        ensure(!given.is_empty(), "cross-validation needs a split")?;
        let rows = weights.len();
        let check = |(index, Self { held_out, fitted }): (usize, &Self)| {
            let lists = || fitted.iter().chain([held_out]);
            for (list, job) in lists().zip(["fit", "test"]) {
                let (split, last) = (index + 1, list.last().copied().unwrap_or(0));
                let complaint =
                    format_args!("split {split} has row {last}, but there are only {rows}");
                ensure(last < rows, complaint)?;
                let complaint = format_args!("split {split} has no row of weight above 0 to {job}");
                ensure(list.iter().any(|&row| weights[row] > 0.0), complaint)?;
            }
            let fitted = fitted.as_ref().filter(|_| !is_partition(lists(), rows));
            Ok(Self { held_out: held_out.clone(), fitted: fitted.cloned() })
        };
        given.iter().enumerate().map(check).collect()
    }

    /// Whether each row is held out by one fold, and fitted by all the others.
    pub fn take_turns(all: &[Self], rows: usize) -> bool {
        all.iter().all(|fold| fold.fitted.is_none())
            && is_partition(all.iter().map(|fold| &fold.held_out), rows)
    }

    /// The weights of all rows, as this fold fits them.
    pub fn fitted_weights(&self, weights: &[f64]) -> Vec<f64> {
        let mut own = weights.to_vec();
        if let Some(fitted) = &self.fitted {
            own.fill(0.0);
            fitted.iter().for_each(|&row| own[row] += weights[row]);
        } else {
            self.held_out.iter().for_each(|&row| own[row] = 0.0);
        }
        own
    }
}
