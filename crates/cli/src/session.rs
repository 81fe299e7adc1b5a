//! What every job has: its options, device, timings, messages and report.

use std::fmt::{self, Display};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use ptx_launch::{Device, Progress, Real, Stop};
use serde_json::{Map, Value};

use crate::input::TextOptions;
use crate::output::Destination;
use crate::table::Results;
use crate::terminal::{Bar, tell};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Precision {
    F32,
    F64,
}

#[derive(Args)]
#[command(next_help_heading = "Options for every job")]
pub struct Common {
    /// auto, cpu, cuda[:N], or sim[:SM] for the PTX simulator
    #[arg(long, global = true, default_value = "auto")]
    pub device: String,
    /// [default: f64 for graphs; for arrays, the input's own]
    #[arg(long, global = true)]
    pub precision: Option<Precision>,
    /// CPU threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    /// Print no summary, notes or progress
    #[arg(long, short, global = true)]
    pub quiet: bool,
    /// Write the result here, in the format of its extension [default: CSV on standard output]
    #[arg(long, short, global = true, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Write the device, timings and the job's own figures here, as JSON
    #[arg(long, global = true, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// In CSV, write names as they are, even those that a spreadsheet would run as formulas
    #[arg(long, global = true)]
    pub raw_names: bool,
    #[arg(skip)]
    pub text: TextOptions,
}

pub enum Outcome {
    Done,
    NotConverged,
}

/// A mistake on the command line that clap cannot see.
#[derive(Debug)]
pub struct Usage(pub String);

impl Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

impl Common {
    pub fn destination(&self) -> Result<Destination> {
        Destination::new(self.output.as_deref())
    }

    pub fn results(&self) -> Result<Results> {
        self.results_at(self.output.as_deref())
    }

    pub fn results_at(&self, path: Option<&Path>) -> Result<Results> {
        Ok(Results::new(path)?.with_names(self.raw_names, self.quiet))
    }

    pub fn open_device(&self) -> Result<Device> {
        self.device.parse().map_err(|error| match error {
            ptx_launch::Error::UnknownDevice(_) => Usage(error.to_string()).into(),
            _ => anyhow::Error::new(error).context(format!("cannot use --device {}", self.device)),
        })
    }

    pub fn say(&self, message: impl Display) {
        if !self.quiet {
            tell(message);
        }
    }
}

/// Applies an option to a builder only if it was given, so that the library's default stands.
pub trait With: Sized {
    fn with<V>(self, value: Option<V>, set: impl FnOnce(Self, V) -> Self) -> Self {
        match value {
            Some(value) => set(self, value),
            None => self,
        }
    }
}

impl<B> With for B {}

/// A job that can run in either precision. By default it is `f64`.
pub trait InPrecision {
    fn run_in<T: Real>(&self, common: &Common) -> Result<Outcome>;

    fn run(&self, common: &Common) -> Result<Outcome> {
        match common.precision {
            Some(Precision::F32) => self.run_in::<f32>(common),
            Some(Precision::F64) | None => self.run_in::<f64>(common),
        }
    }
}

/// One run of one job.
pub struct Session<'c> {
    pub common: &'c Common,
    pub device: Device,
    report_to: Option<Destination>,
    report: Map<String, Value>,
    started: Instant,
    compute_seconds: f64,
    bar: Bar,
}

impl<'c> Session<'c> {
    /// Finds any fault in the options before the work starts.
    pub fn start(common: &'c Common, device: Device) -> Result<Self> {
        let report_to =
            common.report.as_deref().map(|path| Destination::new(Some(path))).transpose()?;
        if common.report.is_some() && common.report == common.output {
            bail!(Usage("-o and --report name the same file".into()));
        }
        let mut report = Map::new();
        report.extend(
            ["device", "load_seconds", "compute_seconds"].map(|key| (key.to_owned(), 0.0.into())),
        );
        Ok(Self {
            common,
            device,
            report_to,
            report,
            started: Instant::now(),
            compute_seconds: 0.0,
            bar: Bar::new(common.quiet),
        })
    }

    pub fn record(&mut self, key: &str, value: impl Into<Value>) {
        self.report.insert(key.to_owned(), value.into());
    }

    /// Records how an iterative job ended, and describes that.
    pub fn record_stop(&mut self, stop: Stop, iterations: usize, residual: f64) -> String {
        self.record("iterations", iterations);
        self.record("converged", stop.is_converged());
        self.record("residual", residual);
        self.record("stop", stop.to_string());
        format!("{stop} after {iterations} iterations, with residual {residual:.1e}")
    }

    /// A callback that draws a progress bar, if there is a terminal to draw it on.
    pub fn progress(&self) -> Option<impl Fn(Progress) -> ControlFlow<()> + Send + Sync + use<>> {
        self.bar.callback()
    }

    /// Runs and times the job itself. Everything before counts as loading.
    pub fn compute<R>(&mut self, job: impl FnOnce(&Device) -> R) -> R {
        self.record("load_seconds", self.started.elapsed().as_secs_f64());
        let started = Instant::now();
        let result = self.bar.running(|| job(&self.device));
        self.compute_seconds = started.elapsed().as_secs_f64();
        result
    }

    /// Writes the report, and prints the summary.
    pub fn finish(mut self, summary: impl Display) -> Result<Outcome> {
        let mut device = self.device.to_string();
        if let (Some(reason), Some(_)) = (self.device.fallback(), self.device.gpu()) {
            self.common.say(format_args!("note: the CPU was used instead of {device}: {reason}"));
            device = Device::cpu().to_string();
        }
        self.common.say(format_args!("{summary}, in {:.3} s on {device}", self.compute_seconds));
        self.record("device", device);
        self.record("compute_seconds", self.compute_seconds);
        if let Some(destination) = &self.report_to {
            destination.write(|out| writeln!(out, "{:#}", Value::Object(self.report)))?;
        }
        Ok(Outcome::Done)
    }
}
