//! The signals of `recover`, each of which may fail without harm to the others.

use std::path::Path;

use anyhow::{Error, Result, anyhow, bail};
use compressed_sensing::Recovery;
use compressed_sensing::complex::Complex;
use formats::Array;
use ptx_launch::Real;

use crate::sensing::number::{Number, unusable_part};
use crate::sensing::{columns_of, index_of};
use crate::terminal::tell;

/// The report lists every signal that failed, and the terminal gives the reason for so many.
const FAILURES_EXPLAINED: usize = 10;

pub struct Batch<N> {
    /// Each signal's. Zeros, which cost a solver nothing, stand in for those that are unusable.
    pub measurements: Vec<Vec<N>>,
    faults: Vec<(usize, Error)>,
}

/// Whether the values are finite, but their Euclidean length is not.
fn overflows<T: Real>(values: &[impl Number<T>]) -> bool {
    let huge = values.iter().map(|value| value.modulus()).filter(|&size| size > 1e150);
    huge.fold(0.0, f64::hypot).is_infinite()
}

impl<N> Batch<N> {
    /// The values of the signals alternate in `y`.
    pub fn new<T: Real>(y: &Array, signals: usize, path: &Path) -> Result<Self>
    where
        N: Number<T>,
    {
        let name = path.display();
        let mut measurements = columns_of(&N::values_of(y)?, signals)?;
        // Rounding may have made a value infinite, so a complaint is about the value as given.
        let is_finite = |y: &Vec<N>| y.iter().all(|value| value.has_finite_parts());
        let given = match measurements.iter().all(is_finite) {
            true => Vec::new(),
            false => <Complex<f64> as Number<f64>>::values_of(y)?,
        };
        let mut faults = Vec::new();
        for (signal, values) in measurements.iter_mut().enumerate() {
            let fault = if let Some(row) = values.iter().position(|value| !value.has_finite_parts())
            {
                let position = row * signals + signal;
                let index = index_of(position, y.shape());
                unusable_part::<T>(given[position], &index, "measurements", path)
            } else if overflows(values) {
                anyhow!("cannot use the measurements {name}: their norm overflows")
            } else {
                continue;
            };
            values.fill(N::zero());
            faults.push((signal, fault));
        }
        Ok(Self { measurements, faults })
    }

    /// The measurements of a batch of one.
    pub fn into_only(mut self) -> Result<Vec<N>> {
        match self.faults.pop() {
            Some((_, fault)) => Err(fault),
            None => Ok(self.measurements.swap_remove(0)),
        }
    }

    /// Parts a solver's outcomes into results and failures. It is an error if none is a result.
    pub fn sort<E: Into<Error>>(
        self,
        outcomes: Vec<Result<Recovery<N>, E>>,
    ) -> Result<(Vec<Recovery<N>>, Failures)> {
        let (signals, mut faults) = (outcomes.len(), self.faults.into_iter().peekable());
        let (mut found, mut failed) = (Vec::with_capacity(signals), Vec::new());
        for (signal, outcome) in outcomes.into_iter().enumerate() {
            match (faults.next_if(|fault| fault.0 == signal), outcome) {
                (Some(fault), _) => failed.push(fault),
                (None, Err(error)) => failed.push((signal, error.into())),
                (None, Ok(result)) => found.push(result),
            }
        }
        if !found.is_empty() {
            return Ok((found, Failures { signals, failed }));
        }
        let (_, first) = failed.swap_remove(0);
        Err(match signals {
            1 => first,
            _ => first.context(format!("all {signals} signals failed, starting with signal 0")),
        })
    }
}

pub struct Failures {
    /// Failed or not.
    pub signals: usize,
    /// In ascending order.
    failed: Vec<(usize, Error)>,
}

impl Failures {
    pub fn none_among(signals: usize) -> Self {
        Self { signals, failed: Vec::new() }
    }

    pub fn places(&self) -> Vec<usize> {
        self.failed.iter().map(|failure| failure.0).collect()
    }

    /// Each signal's result, or none, given the results alone.
    pub fn among<'a, R>(&self, results: &'a [R]) -> impl Iterator<Item = Option<&'a R>> {
        let mut results = results.iter();
        (0..self.signals).map(move |signal| {
            let has_failed = self.failed.binary_search_by_key(&signal, |failure| failure.0).is_ok();
            if has_failed { None } else { results.next() }
        })
    }

    /// Names the signals that failed, even under `--quiet`, and then fails too.
    pub fn raise(self) -> Result<()> {
        for (signal, error) in self.failed.iter().take(FAILURES_EXPLAINED) {
            tell(format_args!("error: signal {signal}, counting from 0: {error:#}"));
        }
        match self.failed.len() {
            0 => Ok(()),
            count => bail!(
                "{count} of {} signals failed, and NaN is written in their place",
                self.signals
            ),
        }
    }
}
