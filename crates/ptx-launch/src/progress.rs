//! What long jobs share: progress reports, cancelling, and reasons to stop.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

/// How far a job has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// Steps done: iterations, levels or rounds.
    pub step: usize,
    /// The steps in all, if that is known.
    pub total: Option<usize>,
    /// An iterative job's latest residual.
    pub residual: Option<f64>,
}

type Callback = dyn Fn(Progress) -> ControlFlow<()> + Send + Sync;

/// Holds a job's progress callback, if it has one.
#[derive(Clone, Default)]
pub struct Observer(Option<Arc<Callback>>);

impl Observer {
    /// Calls `callback` with each report. It cancels the job by returning `Break`.
    pub fn new(callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(callback)))
    }

    /// Whether anyone listens. If not, a GPU job need not wait just to report.
    pub fn is_listening(&self) -> bool {
        self.0.is_some()
    }

    /// Reports, and says whether to go on.
    pub fn report(
        &self,
        step: usize,
        total: Option<usize>,
        residual: Option<f64>,
    ) -> ControlFlow<()> {
        match &self.0 {
            Some(callback) => callback(Progress { step, total, residual }),
            None => ControlFlow::Continue(()),
        }
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Observer").field("is_listening", &self.is_listening()).finish()
    }
}

/// Why an iterative job stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The residual reached the tolerance.
    Converged,
    /// The answer stopped changing, to within the tolerance, although it leaves a residual.
    /// This is how a fit to noisy data ends.
    Settled,
    /// It stopped improving short of the tolerance: it cycles, or the precision is too low.
    Stalled,
    /// It ran as many iterations as it was allowed or told to.
    IterationLimit,
}

impl Stop {
    /// Whether more iterations would give the same answer, to within the tolerance.
    pub fn is_converged(self) -> bool {
        matches!(self, Self::Converged | Self::Settled)
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Converged => "converged",
            Self::Settled => "settled",
            Self::Stalled => "stalled",
            Self::IterationLimit => "reached the iteration limit",
        })
    }
}
