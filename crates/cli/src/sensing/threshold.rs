//! `sparsewarp threshold`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};
use compressed_sensing::{hard_threshold, keep_largest, soft_threshold};
use formats::Array;
use ptx_launch::Real;

use super::{finite_values, run_in};
use crate::session::{Common, Outcome, Session};
use crate::table::{Results, write_array};

#[derive(Args)]
#[command(allow_negative_numbers = true, group = ArgGroup::new("rule").required(true))]
pub struct Threshold {
    /// A .npy or delimited text file, or - for standard input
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
        let (results, session) =
            (common.results()?, Session::start(common, common.open_device()?)?);
        let array = session.read_array(&self.array, &common.text)?;
        ensure!(!array.shape().contains(&0), "the array {} is empty", self.array.display());
        run_in!(self, common, array.is_f32(), session, &results, &array)
    }

    fn run_in<T: Real>(
        &self,
        mut session: Session<'_>,
        results: &Results,
        array: &Array,
    ) -> Result<Outcome> {
        let x = finite_values::<T>(array, "array", &self.array)?;
        let kept = session.compute(|device| match (self.soft, self.hard) {
            (Some(lambda), _) => soft_threshold(device, &x, T::of(lambda)),
            (_, Some(threshold)) => hard_threshold(device, &x, T::of(threshold)),
            _ => keep_largest(device, &x, self.keep.unwrap_or_default()),
        })?;
        write_array(results, array.shape(), &kept)?;
        let nonzeros = kept.iter().filter(|&&value| value != T::zero()).count();
        session.record("nonzeros", nonzeros);
        session.finish(format_args!("{nonzeros} of {} values are left", kept.len()))
    }
}
