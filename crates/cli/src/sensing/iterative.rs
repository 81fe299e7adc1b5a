//! What the iterative commands share: their limits, and how they end.

use anyhow::{Context, Result};
use clap::Args;
use compressed_sensing::{Error, Recovery};
use ptx_launch::Stop;

use crate::session::{Outcome, Session};

#[derive(Args, Clone, Copy)]
pub struct Limits {
    /// Stop when the relative residual, duality gap or change is at most this [default: the solver's own]
    #[arg(long, value_name = "T")]
    pub tolerance: Option<f64>,
    /// Give up after this many iterations [default: the solver's own]
    #[arg(long, value_name = "N")]
    pub max_iterations: Option<usize>,
}

/// Applies the [`Limits`], and a progress callback if there is one, to any solver.
macro_rules! limited {
    ($solver:expr, $options:expr, $progress:expr) => {{
        use $crate::session::With as _;
        $solver
            .with($options.tolerance, |solver, tolerance| solver.tolerance(tolerance))
            .with($options.max_iterations, |solver, most| solver.max_iterations(most))
            .with($progress, |solver, progress| solver.on_progress(progress))
    }};
}
pub(super) use limited;

/// Fails if any signal did, and names it.
pub fn all_signals<T>(outcomes: Vec<Result<Recovery<T>, Error>>) -> Result<Vec<Recovery<T>>> {
    let alone = outcomes.len() == 1;
    let named = outcomes.into_iter().enumerate().map(|(signal, outcome)| match alone {
        true => Ok(outcome?),
        false => outcome.with_context(|| format!("signal {signal}, counting from 0")),
    });
    named.collect()
}

pub fn outcome(stop: Stop) -> Outcome {
    if stop.is_converged() { Outcome::Done } else { Outcome::NotConverged }
}

/// Records and describes the worst figures among `shown`, and the worst stop among all the solves,
/// which come with the word for them. Gives that stop too.
pub fn summarise<T>(
    session: &mut Session<'_>,
    shown: &[Recovery<T>],
    (all, kind): (&[Recovery<T>], &str),
) -> (String, Stop) {
    let stops = || all.iter().map(|found| found.stop);
    let worst =
        stops().find(|stop| !stop.is_converged()).or(stops().find(|&stop| stop == Stop::Settled));
    let (stop, iterations) =
        (worst.unwrap_or(Stop::Converged), shown.iter().map(|found| found.iterations).max());
    let residual = shown.iter().map(|found| found.residual).fold(0.0, f64::max);
    let mut summary = session.record_stop(stop, iterations.unwrap_or(0), residual);
    if let Some(gap) = shown.iter().filter_map(|found| found.gap).reduce(f64::max) {
        session.record("gap", gap);
        summary += &format!(" and gap {gap:.1e}");
    }
    if let Some(noise) = shown.iter().filter_map(|found| found.noise).reduce(f64::max) {
        session.record("noise_std", noise);
        if stop == Stop::Settled {
            summary += &format!(" and noise of deviation {noise:.2e}");
        }
    }
    let unfinished = stops().filter(|stop| !stop.is_converged()).count();
    if unfinished > 0 && all.len() > 1 {
        let count = all.len();
        session.common.say(format_args!("note: {unfinished} of {count} {kind} did not converge"));
    }
    if stop == Stop::Settled {
        session.common.say(
            "note: a residual remains: if it is more than the noise in the measurements, the recovery has failed",
        );
    }
    if stop == Stop::IterationLimit && residual == 1.0 {
        session
            .common
            .say("note: a residual of 1 is that of x = 0: the solver stopped on nothing better");
    }
    (summary, stop)
}

/// Reports the worst of a picture's planes, and ends the job. `more` is added to the summary.
pub fn finish<T>(mut session: Session<'_>, found: &[Recovery<T>], more: &str) -> Result<Outcome> {
    let (summary, stop) = summarise(&mut session, found, (found, "signals"));
    session.finish(summary + more).map(|_| outcome(stop))
}
