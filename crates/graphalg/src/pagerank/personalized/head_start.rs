//! Most of a run in `f64`, at the memory traffic of `f32`: iterative refinement.
//!
//! An iteration is x ← Lx + b, with L linear. If one in `f64` would change x by r, the answer is
//! x + c, where c = Lc + r. A *phase* finds that correction in `f32`, and so gains about six digits.
//! Plain iterations in `f64` come last, so nothing here decides whether a result has converged.

use ptx_launch::Real;

use super::conjugate::Conjugate;
use super::lines::{Line, add, each, halves, joined, subtract, zero_lines};
use super::ranking::{Constant, Ranking};
use super::walks::Walks;
use super::{LANES, greatest};
use crate::error::Result;
use crate::pagerank::cpu::parts;

/// Closer to 1, an iteration gains less than `f32` can show.
pub(super) const MOST_DAMPING: f64 = 0.999;
/// How far the residual can fall in one phase.
const PHASE_GAIN: f64 = 2e-6;
const MOST_PHASES: usize = 4;
/// Below this, `f64` rounds too.
const LEAST_RESIDUAL: f64 = 1e-14;

/// When to stop iterating.
pub(super) struct Goal<'a> {
    pub most_iterations: usize,
    /// For the residual of the iteration that comes next.
    pub tolerance: f64,
    /// Hears each residual, and may cancel.
    pub report: &'a dyn Fn(f64) -> Result<()>,
}

/// How a phase finds its correction.
#[allow(clippy::large_enum_variant, reason = "a batch has only one")]
enum Method {
    Power(Ranking<f32>),
    Conjugate(Conjugate),
}

pub(super) struct HeadStart {
    method: Method,
    /// The r above. Like the ranks, it is cut into the parts that a vertex sends.
    change: Vec<Line<f32>>,
}

impl HeadStart {
    pub fn new(count: usize, is_symmetric: bool) -> Result<Self> {
        let method = match is_symmetric {
            true => Method::Conjugate(Conjugate::new(count)?),
            false => Method::Power(Ranking::new(count)?),
        };
        Ok(Self { method, change: zero_lines(count)? })
    }

    pub fn clear(&mut self, walks: &Walks) {
        walks.clear(&mut self.change);
        match &mut self.method {
            Method::Power(correction) => correction.clear(walks),
            Method::Conjugate(method) => method.clear(walks),
        }
    }

    /// Brings `ranks` to about one iteration short of the tolerance. Gives the iterations taken.
    pub fn run<T: Real>(
        &mut self,
        walks: &mut Walks,
        ranks: &mut Ranking<T>,
        goal: &Goal,
    ) -> Result<usize> {
        let (enough, mut spent) = (goal.tolerance.max(LEAST_RESIDUAL), 0);
        for _ in 0..MOST_PHASES {
            if spent == goal.most_iterations {
                break;
            }
            let dangling_before = ranks.dangling;
            ranks.step(walks, Constant::Restart);
            spent += 1;
            let residual = greatest(&ranks.residuals);
            (goal.report)(residual)?;
            if residual <= enough {
                break;
            }
            self.undo_and_keep_change(walks, ranks);
            let tolerance = enough.max(PHASE_GAIN * residual);
            let phase = Goal { most_iterations: goal.most_iterations - spent, tolerance, ..*goal };
            let (correction, iterations) = match &mut self.method {
                Method::Conjugate(method) => method.solve(walks, &mut self.change, &phase)?,
                Method::Power(correction) => {
                    correction.dangling = subtract(ranks.dangling, dangling_before);
                    correction.residuals = ranks.residuals;
                    power_iteration(correction, walks, &self.change, &phase)?
                }
            };
            spent += iterations;
            apply(walks, correction, ranks);
            if tolerance == enough {
                break;
            }
        }
        Ok(spent)
    }

    fn undo_and_keep_change<T: Real>(&mut self, walks: &Walks, ranks: &mut Ranking<T>) {
        walks.in_batches(&mut self.change, |vertices, lines| {
            for (vertex, line) in vertices.zip(lines) {
                let change = subtract(ranks.sent[vertex].0, ranks.before[vertex].0);
                line.0 = each(change, |change| change.widen() as f32);
            }
            []
        });
        std::mem::swap(&mut ranks.sent, &mut ranks.before);
    }
}

/// Iterates c ← Lc + r from r, whose dangling rank and size `correction` already has. Gives c, and
/// the iterations taken.
fn power_iteration<'c>(
    correction: &'c mut Ranking<f32>,
    walks: &mut Walks,
    change: &[Line<f32>],
    goal: &Goal,
) -> Result<(&'c [Line<f32>], usize)> {
    walks.in_batches(&mut correction.sent, |vertices, lines| {
        lines.copy_from_slice(&change[vertices]);
        []
    });
    let (mut residual, mut fall, mut spent) = (greatest(&correction.residuals), walks.damping, 0);
    // Without rounding, the residual would fall by the damping at least.
    let least_fall = (1.0 + walks.damping) / 2.0;
    while spent < goal.most_iterations && residual * fall > goal.tolerance && fall < least_fall {
        correction.step(walks, Constant::Lines(change));
        spent += 1;
        let latest = greatest(&correction.residuals);
        (goal.report)(latest)?;
        (residual, fall) = (latest, latest / residual);
    }
    Ok((&correction.sent, spent))
}

fn apply<T: Real>(walks: &Walks, correction: &[Line<f32>], ranks: &mut Ranking<T>) {
    let [total, dangling] = halves(walks.in_batches(&mut ranks.sent, |vertices, lines| {
        let (mut total, mut dangling) = ([0.0; LANES], [0.0; LANES]);
        for (vertex, line) in vertices.zip(lines) {
            let corrected = add(line.0, each(correction[vertex].0, |part| T::of(part.into())));
            line.0 = each(corrected, |part| if part > T::zero() { part } else { T::zero() });
            let divisor = walks.shares.divisor(vertex);
            let rank = each(line.0, |part| part.widen() * parts::<f64>(divisor));
            total = add(total, rank);
            if divisor == 0 {
                dangling = add(dangling, rank);
            }
        }
        joined(total, dangling)
    }));
    ranks.dangling = dangling;
    // An error in the total would fade more slowly than any other.
    ranks.add_at_sources(walks, each(total, |total| 1.0 - total));
}
