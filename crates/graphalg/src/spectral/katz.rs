//! Katz centrality.
//!
//! Iteration k adds the term t = (αAᵀ)ᵏ1, and what is still missing is at most max(t) times each
//! true score. So the greatest change bounds every relative error, and one below 1 proves that the
//! series converges.

use std::sync::{Mutex, PoisonError};

use ptx_launch::{Device, Observer};

use super::power::{Measure, Power, to_unit_length};
use super::radius::Radius;
use super::{power_options, verify};
use crate::error::{Result, ensure};
use crate::progress::proceed;
use crate::{Error, Graph, Ranks};

/// From this iteration on, terms that are no smaller than half as many iterations ago are suspect.
const FIRST_SUSPICION: usize = 32;

/// Katz centrality: the walks that end at each vertex, where one of k edges counts αᵏ. Scores have
/// a Euclidean length of 1.
///
/// ```
/// use graphalg::{Device, Graph, Katz};
///
/// let graph = Graph::from_edges(&[(0, 1), (1, 2)])?;
/// let scores = Katz::default().alpha(0.5).run(&Device::auto(), &graph)?.scores;
/// assert!((scores[2] / scores[0] - 1.75).abs() < 1e-12);
/// # Ok::<(), graphalg::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Katz {
    alpha: f64,
    power: Power,
    observer: Observer,
}

impl Default for Katz {
    fn default() -> Self {
        Self { alpha: 0.1, power: Power::default(), observer: Observer::default() }
    }
}

impl Katz {
    /// Sets how much each edge of a walk weakens it. The default is 0.1.
    ///
    /// The scores exist only if it is below one over the greatest eigenvalue. Past that, the job
    /// ends with [`Error::Invalid`], whose text says what alpha would do.
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha, ..self }
    }

    power_options!("The residual bounds each score's relative error.");

    /// Finds the scores.
    pub fn run(&self, device: &Device, graph: &Graph) -> Result<Ranks> {
        let alpha = self.checked_alpha()?;
        let radius = |iterations| Radius::probe(device, graph, self.power.weighted, iterations);
        let earlier = Mutex::new(f64::INFINITY);
        let watch = |done: usize, residual: f64| {
            proceed(self.observer.report(done, None, Some(residual)))?;
            if !done.is_power_of_two() || residual.is_infinite() {
                return Ok(());
            }
            let before = std::mem::replace(
                &mut *earlier.lock().unwrap_or_else(PoisonError::into_inner),
                residual,
            );
            let is_suspect = done >= FIRST_SUSPICION && residual >= before.max(1.0);
            if is_suspect { radius(done)?.admit(alpha) } else { Ok(()) }
        };
        let (mut ranks, _) = self.power.run(device, graph, Measure::Katz { alpha }, &watch)?;
        if ranks.residual >= 1.0 {
            let radius = radius(ranks.iterations)?;
            radius.admit(alpha)?;
            if ranks.residual.is_infinite() {
                let complaint = "the Katz scores grow past what f64 can hold";
                return Err(Error::Invalid(format!("{complaint}; {}", radius.advice())));
            }
        }
        to_unit_length(&mut ranks.scores);
        Ok(ranks)
    }

    /// Checks that the scores meet Katz's equation, as nearly as their residual says.
    pub fn verify(&self, graph: &Graph, ranks: &Ranks) -> Result<()> {
        verify::katz(graph, self.power.weighted, self.checked_alpha()?, ranks)
    }

    fn checked_alpha(&self) -> Result<f64> {
        let alpha = self.alpha;
        let complaint = format_args!("alpha is {alpha}, but must be finite and 0 or more");
        ensure(alpha.is_finite() && alpha >= 0.0, complaint).map(|()| alpha)
    }
}
