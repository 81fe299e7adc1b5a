//! HTP and OMP iterations on the CPU.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use ptx_launch::Real;

use super::lookahead::{Lookahead, Plan};
use super::{Choice, Pursuit};
use crate::Operator;
use crate::error::Result;
use crate::operator::{Restricted, Width};
use crate::solver::{Batch, HostBatch, HostVectors, Problem, Steps};
use crate::top_k::{keep_largest_on_cpu, largest_entry};
use crate::vector::{add_multiple, squared_norm};

pub(super) struct Iteration<'p, T: Real> {
    pursuit: Pursuit,
    batch: HostBatch<'p, T, State<'p, T>>,
    /// Whether every running signal has a lookahead. Once one has ended, none is used again.
    looks_ahead: bool,
}

/// What is kept beside each signal's vectors.
struct State<'p, T: Real> {
    /// Its entries, in ascending order.
    support: Vec<usize>,
    lookahead: Option<Lookahead<'p, T>>,
}

impl<'p, T: Real> Iteration<'p, T> {
    pub fn new(problem: &'p Problem<'p, T>, pursuit: Pursuit) -> Self {
        let plan = Plan::new(problem, pursuit);
        let batch = HostBatch::new(problem, |place, v| {
            let goal = pursuit.goal(problem.origins[place].1);
            State { support: Vec::new(), lookahead: plan.map(|plan| Lookahead::new(plan, v, goal)) }
        });
        Self { pursuit, batch, looks_ahead: plan.is_some() }
    }

    /// Takes each signal's next step from its lookahead, if all have one. Says whether it did.
    fn step_ahead(&mut self) -> Result<bool> {
        let has_ended = AtomicBool::new(false);
        self.batch.try_each(&|_, state| {
            if !state.lookahead.as_mut().map_or(Ok(false), Lookahead::prepare)? {
                has_ended.store(true, Relaxed);
            }
            Ok(())
        })?;
        self.looks_ahead = !has_ended.into_inner();
        self.batch.each(|v, State { support, lookahead }| match lookahead {
            Some(lookahead) if self.looks_ahead => lookahead.step(v, support),
            _ => *lookahead = None,
        });
        Ok(self.looks_ahead)
    }
}

/// HTP's next support, given the gradient in the candidate, which is left zero outside it.
fn largest<T: Real>(count: usize, width: Width, v: &mut HostVectors<'_, T>) -> Vec<usize> {
    let (step, values) = (T::of(v.control), v.candidate.iter_mut().zip(&v.estimate));
    values.for_each(|(gradient, &value)| *gradient = value + step * *gradient);
    keep_largest_on_cpu(&mut v.candidate, width, count);
    let kept = (0..v.candidate.len()).filter(|&j| v.candidate[j] != T::zero());
    let mut entries: Vec<_> = kept.map(|j| width.entries(j)).collect();
    entries.dedup();
    entries
}

/// OMP's next support, of at most `most` entries. The gradient is left zero.
fn one_more<T: Real>(
    most: usize,
    width: Width,
    gradient: &mut [T],
    support: &[usize],
) -> Vec<usize> {
    let mut entries = support.to_vec();
    width.positions(support).for_each(|j| gradient[j] = T::zero());
    if let Some(new) = largest_entry(gradient, width).filter(|_| support.len() < most) {
        entries.insert(support.partition_point(|&entry| entry < new), new);
    }
    gradient.fill(T::zero());
    entries
}

/// Puts the least-squares fit on `support` into the candidate, which is zero elsewhere.
fn fit<T: Real>(
    pursuit: &Pursuit,
    operator: &dyn Operator<T>,
    v: &mut HostVectors<'_, T>,
    support: &[usize],
    repeated: bool,
) -> Result<()> {
    let (scales, columns) = (v.scales, Restricted::new(operator, support));
    let positions: Vec<_> = operator.width().positions(support).collect();
    let scaled = |values: &[T]| -> Vec<T> {
        values.iter().zip(&positions).map(|(&value, &j)| value * scales[j]).collect()
    };
    let mut x: Vec<T> = positions.iter().map(|&j| v.estimate[j]).collect();
    columns.apply(&scaled(&x), &mut v.product)?;
    v.subtract_product();

    let (mut direction, mut last_length) = (vec![T::zero(); x.len()], f64::INFINITY);
    let mut correlation = direction.clone();
    for _ in 0..pursuit.most_fitting_steps(support.len()) {
        columns.apply_adjoint(&v.residual, &mut correlation)?;
        let mut gradient = scaled(&correlation);
        let length = squared_norm(&gradient);
        if pursuit.is_fitted::<T>(length, squared_norm(&v.residual), repeated) {
            break;
        }
        add_multiple(&mut gradient, T::of(length / last_length), &direction);
        (direction, last_length) = (gradient, length);
        columns.apply(&scaled(&direction), &mut v.product)?;
        let step = T::of(length / squared_norm(&v.product));
        if !step.is_finite() {
            break;
        }
        add_multiple(&mut x, step, &direction);
        add_multiple(&mut v.residual, -step, &v.product);
    }
    positions.iter().zip(x).for_each(|(&j, value)| v.candidate[j] = value);
    Ok(())
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    const STRIDE: usize = 1;

    fn step(&mut self) -> Result<()> {
        if self.looks_ahead && self.step_ahead()? {
            return Ok(());
        }
        let (pursuit, operator) = (&self.pursuit, self.batch.problem.operator);
        self.batch.correlate()?;
        self.batch.try_each(&|v, State { support, .. }| {
            v.scale_candidate();
            let (count, width) = (pursuit.sparsity, operator.width());
            let chosen = match pursuit.choice {
                Choice::Largest => largest(count, width, v),
                Choice::OneMore => one_more(count, width, &mut v.candidate, support),
            };
            fit(pursuit, operator, v, &chosen, chosen == *support)?;
            *support = chosen;
            v.commit();
            Ok(())
        })?;
        self.batch.find_residual()?;
        if pursuit.choice == Choice::Largest {
            self.batch.keep_best();
        }
        Ok(())
    }

    fn batch(&mut self) -> &mut dyn Batch<T> {
        &mut self.batch
    }
}
