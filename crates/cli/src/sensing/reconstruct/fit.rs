//! How closely the picture is to fit its measurements.

use anyhow::{Result, ensure};
use clap::Args;

use crate::sensing::sensed::Sensed;
use crate::session::Session;

#[derive(Args)]
#[group(multiple = false)]
pub struct FitOptions {
    /// Allow ‖y − Ax‖ up to this, over all colours; 0 fits exactly [default: from the file's noise level]
    #[arg(long, value_name = "NORM")]
    noise: Option<f64>,
    /// The same from each measurement's deviation: SIGMA·√measurements
    #[arg(long, value_name = "SIGMA")]
    noise_std: Option<f64>,
    /// Minimise ½‖y − Ax‖² + L·prior(x) instead
    #[arg(long, value_name = "L")]
    lambda: Option<f64>,
}

/// What is asked of each plane.
#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    Exact,
    Within(f64),
    Lambda(f64),
}

impl FitOptions {
    /// The option that was given, and its value.
    pub fn given(&self) -> Option<(&'static str, f64)> {
        let options =
            [("--noise", self.noise), ("--noise-std", self.noise_std), ("--lambda", self.lambda)];
        options.into_iter().find_map(|(name, value)| Some((name, value?)))
    }

    pub fn check(&self) -> Result<()> {
        if let Some((name, value)) = self.given() {
            ensure!(
                value >= 0.0 && value.is_finite(),
                "{name} is {value}, but must be finite and 0 or more"
            );
        }
        Ok(())
    }

    /// Falls back on the file's own noise level, and reports what it chose.
    pub fn choose(&self, session: &mut Session<'_>, sensed: &Sensed) -> Fit {
        if let Some(lambda) = self.lambda {
            session.record("lambda", lambda);
            return if lambda > 0.0 { Fit::Lambda(lambda) } else { Fit::Exact };
        }
        let [count, planes] = [0, 1].map(|axis| sensed.measurements.shape()[axis] as f64);
        let stored = sensed.noise_std.filter(|_| self.given().is_none());
        if let Some(deviation) = stored {
            session.common.say(format_args!(
                "note: allowing for the file's noise, of deviation {deviation:?}; --noise 0 fits exactly"
            ));
        }
        let deviation = self.noise_std.or(stored).unwrap_or(0.0);
        let bound = self.noise.unwrap_or(deviation * (count * planes).sqrt());
        session.record("noise", bound);
        if bound > 0.0 { Fit::Within(bound / planes.sqrt()) } else { Fit::Exact }
    }
}
