//! `sparsewarp threshold`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};
use compressed_sensing::{Error, complex, hard_threshold, keep_largest, soft_threshold};
use formats::Array;
use ptx_launch::{Device, Real};

use super::number::{ArrayOutput, Number};
use super::run_in;
use crate::session::{Common, Outcome, Session};

/// A threshold, or a selection, of values of the kind `N`.
type Rule<N, Level> = fn(&Device, &[N], Level) -> Result<Vec<N>, Error>;

#[derive(Args)]
#[command(allow_negative_numbers = true, group = ArgGroup::new("rule").required(true))]
pub struct Threshold {
    /// Real or complex values: a .npy, .cfl or delimited text file, or - for standard input
    array: PathBuf,
    /// Move each value towards zero by L, stopping there
    #[arg(long, value_name = "L", group = "rule")]
    soft: Option<f64>,
    /// Keep the values whose magnitude exceeds T
    #[arg(long, value_name = "T", group = "rule")]
    hard: Option<f64>,
    /// Keep exactly the K values of greatest magnitude; ties go to the earliest
    #[arg(long, value_name = "K", group = "rule")]
    keep: Option<usize>,
}

impl Threshold {
    pub fn run(&self, common: &Common) -> Result<Outcome> {
        let (output, session) =
            (ArrayOutput::new(common)?, Session::start(common, common.open_device()?)?);
        let (array, _) = session.read_complex(&self.array)?;
        ensure!(!array.shape().contains(&0), "the array {} is empty", self.array.display());
        run_in!(self, common, array.is_f32(), session, &output, &array)
    }

    fn run_in<T: Real>(
        &self,
        session: Session<'_>,
        output: &ArrayOutput,
        array: &Array,
    ) -> Result<Outcome> {
        if array.is_complex() {
            let thresholds = [complex::soft_threshold::<T>, complex::hard_threshold];
            return self.apply(session, output, array, thresholds, complex::keep_largest);
        }
        self.apply(session, output, array, [soft_threshold::<T>, hard_threshold], keep_largest)
    }

    fn apply<T: Real, N: Number<T>>(
        &self,
        mut session: Session<'_>,
        output: &ArrayOutput,
        array: &Array,
        [soft, hard]: [Rule<N, T>; 2],
        keep: Rule<N, usize>,
    ) -> Result<Outcome> {
        let x = N::finite_values_of(array, "array", &self.array)?;
        let kept = session.compute(|device| match (self.soft, self.hard) {
            (Some(lambda), _) => soft(device, &x, T::of(lambda)),
            (_, Some(threshold)) => hard(device, &x, T::of(threshold)),
            _ => keep(device, &x, self.keep.unwrap_or_default()),
        })?;
        output.write(array.shape(), &kept)?;
        let nonzeros = kept.iter().filter(|&&value| value != N::zero()).count();
        session.record("nonzeros", nonzeros);
        session.finish(format_args!("{nonzeros} of {} values are left", kept.len()))
    }
}
