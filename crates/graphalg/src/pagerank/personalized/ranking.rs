//! The power iteration of all lanes, on the CPU.

use std::ops::Range;

use ptx_launch::Real;

use super::LANES;
use super::lines::{Line, add, each, halves, joined, subtract, zero_lines};
use super::walks::Walks;
use crate::error::Result;
use crate::pagerank::cpu::parts;

/// What an iteration adds to the rank that walks on.
#[derive(Clone, Copy)]
pub(super) enum Constant<'a, T> {
    /// The undamped share, at the source.
    Restart,
    /// This, to what each vertex sends.
    Lines(&'a [Line<T>]),
}

/// The ranks of all lanes.
pub(super) struct Ranking<T> {
    /// What each vertex sends along an arc, now and before the latest iteration.
    pub sent: Vec<Line<T>>,
    pub before: Vec<Line<T>>,
    pub dangling: [f64; LANES],
    pub residuals: [f64; LANES],
}

impl<T: Real> Ranking<T> {
    pub fn new(count: usize) -> Result<Self> {
        let (sent, before) = (zero_lines(count)?, zero_lines(count)?);
        Ok(Self { sent, before, dangling: [0.0; LANES], residuals: [0.0; LANES] })
    }

    /// Gives each lane's source this much more rank.
    pub fn add_at_sources(&mut self, walks: &Walks, ranks: [f64; LANES]) {
        for (lane, source) in walks.sources.into_iter().enumerate() {
            let divisor = walks.shares.divisor(source);
            self.sent[source].0[lane] += T::of(ranks[lane]) / parts(divisor);
            self.dangling[lane] += if divisor == 0 { ranks[lane] } else { 0.0 };
        }
    }

    pub fn clear(&mut self, walks: &Walks) {
        walks.clear(&mut self.sent);
        walks.clear(&mut self.before);
        self.dangling = [0.0; LANES];
    }

    pub fn step(&mut self, walks: &mut Walks, constant: Constant<T>) {
        walks.spread();
        std::mem::swap(&mut self.sent, &mut self.before);
        let (restart, added) = match constant {
            Constant::Restart => (1.0 - walks.damping, &[][..]),
            Constant::Lines(lines) => (0.0, lines),
        };
        let teleporting = each(self.dangling, |rank| T::of(restart + walks.damping * rank));
        let step = Step { walks, old: &self.before, added, teleporting };
        [self.residuals, self.dangling] = halves(walks.pull(
            step.old,
            &mut self.sent,
            #[inline(always)]
            |vertices, new| step.finish(vertices, new),
        ));
    }
}

struct Step<'a, T> {
    walks: &'a Walks<'a>,
    old: &'a [Line<T>],
    added: &'a [Line<T>],
    teleporting: [T; LANES],
}

impl<T: Real> Step<'_, T> {
    /// Turns what some vertices pulled into what they send. Gives the change in their ranks, and the
    /// rank that dangles among them.
    #[inline(always)]
    fn finish(&self, vertices: Range<usize>, new: &mut [Line<T>]) -> [f64; 2 * LANES] {
        for (lane, source) in self.walks.sources.iter().enumerate() {
            if vertices.contains(source) {
                new[source - vertices.start].0[lane] += self.teleporting[lane];
            }
        }
        let (mut changes, mut dangling) = ([T::zero(); LANES], [0.0; LANES]);
        for (vertex, line) in vertices.zip(new) {
            let divisor = self.walks.shares.divisor(vertex);
            let parts = parts::<T>(divisor);
            let part = parts.recip();
            let mut sent = each(line.0, |rank| rank * part);
            if let Some(added) = self.added.get(vertex) {
                sent = add(sent, added.0);
            }
            if divisor == 0 {
                dangling = add(dangling, each(sent, T::widen));
            }
            let difference = subtract(sent, self.old[vertex].0);
            changes = add(changes, each(difference, |of_part| of_part.abs() * parts));
            line.0 = sent;
        }
        joined(each(changes, T::widen), dangling)
    }
}
