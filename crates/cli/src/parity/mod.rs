//! `sparsewarp parity`: every algorithm on the CPU and on another device, compared.

mod graph;
mod sensing;

use std::time::Instant;

use anyhow::{Result, bail, ensure};
use clap::Args;
use ptx_launch::{Device, Real};
use serde_json::json;

use crate::machine::kernels;
use crate::session::{Common, Outcome, Session, Usage};

#[derive(Args)]
pub struct Parity {
    /// Run only the checks whose names contain this
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    only: String,
    /// On the simulator, take blocks and warps in an order drawn from this seed
    #[arg(long, value_name = "SEED")]
    shuffle: Option<u64>,
}

type Job = dyn Fn(&Device) -> Result<Vec<f64>>;

/// One job on fixed inputs.
struct Check {
    name: String,
    /// The difference allowed, relative to the greatest magnitude in the CPU's result.
    tolerance: f64,
    job: Box<Job>,
}

impl Check {
    fn new<T: Copy + Into<f64>>(
        name: &str,
        tolerance: f64,
        job: impl Fn(&Device) -> Result<Vec<T>> + 'static,
    ) -> Self {
        let job =
            Box::new(move |device: &Device| Ok(job(device)?.into_iter().map(Into::into).collect()));
        Self { name: name.to_owned(), tolerance, job }
    }

    /// A check in the precision `T`, which may differ by this many roundings.
    fn rounded<T: Real + Into<f64>>(
        name: &str,
        roundings: f64,
        job: impl Fn(&Device) -> Result<Vec<T>> + 'static,
    ) -> Self {
        Self::new(&format!("{name} {}", T::NAME), roundings * T::epsilon().widen(), job)
    }

    /// The difference, and the seconds on the CPU and on the device.
    fn run(&self, device: &Device) -> Result<[f64; 3]> {
        let timed = |device| {
            let started = Instant::now();
            (self.job)(device).map(|values| (values, started.elapsed().as_secs_f64()))
        };
        let cpu = Device::cpu();
        let ((expected, cpu_seconds), (found, device_seconds)) = (timed(&cpu)?, timed(device)?);
        ensure!(
            expected.len() == found.len(),
            "{} values instead of {}",
            found.len(),
            expected.len()
        );
        Ok([difference(&expected, &found), cpu_seconds, device_seconds])
    }
}

fn difference(expected: &[f64], found: &[f64]) -> f64 {
    let scale = expected
        .iter()
        .filter(|value| value.is_finite())
        .fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
    let gaps = expected.iter().zip(found).filter(|(a, b)| a != b && !(a.is_nan() && b.is_nan()));
    gaps.map(|(a, b)| (a - b).abs() / scale)
        .fold(0.0, |most, gap| if gap.is_nan() { f64::INFINITY } else { most.max(gap) })
}

impl Parity {
    fn device(&self, common: &Common) -> Result<Device> {
        let mut device = common.open_device()?;
        // An automatic device could fall back to the CPU, and then agree with it.
        if common.device == "auto" {
            device = match device.gpu() {
                Some(_) => (0..Device::cuda_count()?)
                    .find_map(|ordinal| Device::cuda(ordinal).ok())
                    .unwrap_or(device),
                None => {
                    device.fallback().into_iter().for_each(|reason| {
                        common.say(format_args!("note: using the simulator: {reason}"))
                    });
                    "sim".parse()?
                }
            };
        }
        match (self.shuffle, device.gpu()) {
            (_, None) => {
                bail!(Usage("parity compares the CPU with another device: use cuda or sim".into()))
            }
            (None, _) => Ok(device),
            (Some(seed), Some(gpu)) if gpu.cuda_version().is_none() => {
                Ok(Device::simulated_shuffled(gpu.sm(), seed))
            }
            (Some(_), _) => bail!(Usage("--shuffle is only for the simulator".into())),
        }
    }

    pub fn run(&self, common: &Common) -> Result<Outcome> {
        let (destination, mut session) =
            (common.destination()?.for_text()?, Session::start(common, self.device(common)?)?);
        let gpu = session.device.gpu().expect("parity needs a GPU").clone();
        gpu.poison_allocations();
        let mut checks: Vec<Check> =
            graph::checks()?.into_iter().chain(sensing::checks()?).collect();
        checks.retain(|check| check.name.contains(&self.only));
        ensure!(!checks.is_empty(), Usage(format!("no check has `{}` in its name", self.only)));
        let results: Vec<_> =
            session.compute(|device| checks.iter().map(|check| check.run(device)).collect());

        let label = if gpu.is_simulated() { "simulator ms" } else { "first call ms" };
        let mut text = format!(
            "cpu against {gpu}\n{:<28}{:>11}{:>11}{:>9}{label:>15}\n",
            "check", "difference", "allowed", "cpu ms"
        );
        let (mut records, mut failures) = (Vec::new(), 0);
        for (Check { name, tolerance, .. }, result) in checks.iter().zip(results) {
            let passed = result.as_ref().is_ok_and(|[difference, ..]| difference <= tolerance);
            failures += usize::from(!passed);
            text += &match &result {
                Ok([difference, cpu, device]) => {
                    let verdict = if passed { "ok" } else { "MISMATCH" };
                    format!(
                        "{name:<28}{difference:>11.1e}{tolerance:>11.1e}{:>9.2}{:>15.2}  {verdict}\n",
                        cpu * 1e3,
                        device * 1e3
                    )
                }
                Err(error) => format!("{name:<28}FAILED: {error:#}\n"),
            };
            records.push(json!({"name": name, "passed": passed, "difference": result.ok().map(|result| result[0])}));
        }
        // A closed pipe must not hide a mismatch from the exit status.
        let written = destination.write(|out| out.write_all(text.as_bytes()));

        let activity = gpu.activity();
        let idle = kernels()
            .into_iter()
            .map(|kernel| kernel.name())
            .filter(|name| !activity.kernels.contains(&format!("{name}_kernel")));
        session.record("kernels_not_run", idle.collect::<Vec<_>>());
        session.record("simulated_instructions", activity.counts().thread_instructions);
        session.record("passed", failures == 0);
        session.record("checks", records);
        session.finish(format_args!(
            "ran {} checks on {} kernels",
            checks.len(),
            activity.kernels.len()
        ))?;
        ensure!(failures == 0, "{failures} of {} checks failed", checks.len());
        written.map(|()| Outcome::Done)
    }
}

#[cfg(test)]
mod tests {
    use super::difference;

    #[test]
    fn nan_and_infinity_match_only_themselves() {
        let (nan, inf) = (f64::NAN, f64::INFINITY);
        assert_eq!(difference(&[nan, inf, 4.0], &[nan, inf, 3.0]), 0.25);
        for (expected, found) in [(1.0, nan), (nan, 1.0), (inf, 1.0), (1.0, inf)] {
            assert_eq!(difference(&[expected, 1.0], &[found, 1.0]), inf);
        }
    }
}
