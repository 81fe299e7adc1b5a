//! `sparsewarp mri`

mod axes;
mod input;
mod kspace;
mod montage;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use compressed_sensing::complex::Complex;
use compressed_sensing::mri::{self, CoilMaps, Espirit, Scan, Sense};
use ptx_launch::{Device, Real};

use super::iterative::{Limits, limited, outcome};
use super::run_in;
use crate::complex_files::ComplexOutput;
use crate::files::OutputPath;
use crate::output::Destination;
use crate::plot::{Plot, PlotOption};
use crate::session::{Common, Outcome, Session, With};
use crate::usage::Usage;
use input::{Input, Role};

/// Noise leaves a relative residual of a few hundredths in a good scan.
const POOR_FIT: f64 = 0.3;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Prior {
    /// The sum of the moduli of wavelet coefficients, at several shifts
    Wavelet,
    /// Total variation
    Tv,
    /// Half the squared norm
    L2,
    /// Take the samples that are missing as 0
    None,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Mri {
    /// Centred k-space, with 0 where no sample was taken: a .npy of [slices ×] coils × rows × columns, or a .cfl with BART's axes
    kspace: PathBuf,
    /// The coils' sensitivities, shaped like the scan [default: estimated by ESPIRiT]
    #[arg(long, value_name = "FILE")]
    maps: Option<PathBuf>,
    /// Write the maps here, as .npy or .cfl
    #[arg(long, value_name = "FILE")]
    save_maps: Option<OutputPath>,
    /// What the picture is expected to be like
    #[arg(long, default_value = "wavelet")]
    prior: Prior,
    /// The prior's weight, in the data's own units [default: chosen from the data, and reported]
    #[arg(long, value_name = "L")]
    lambda: Option<f64>,
    /// Report the NRMSE against this .npy or .cfl image
    #[arg(long, value_name = "FILE")]
    reference: Option<PathBuf>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    plot: PlotOption,
}

enum ImageOutput {
    Magnitude(Destination),
    Values(ComplexOutput),
}

struct Outputs {
    image: ImageOutput,
    maps: Option<ComplexOutput>,
    plot: Plot,
}

impl Mri {
    pub fn run(&self, common: &Common) -> Result<Outcome> {
        let is_unused = self.prior == Prior::None && self.lambda.is_some();
        ensure!(!is_unused, Usage("--prior none has no --lambda".into()));
        let destination = common.destination()?;
        let image = match destination.extension().as_deref() {
            Some("png") => ImageOutput::Magnitude(destination),
            Some("npy" | "cfl" | "hdr") | None => {
                ImageOutput::Values(ComplexOutput::new(common.output.as_deref())?)
            }
            Some(other) => bail!(Usage(format!(
                "an image cannot be written as `.{other}`: use .png, .npy or .cfl"
            ))),
        };
        let maps = self.save_maps.as_deref().map(|path| ComplexOutput::new(Some(path)));
        let outputs = Outputs { image, maps: maps.transpose()?, plot: self.plot.open()? };
        let session = Session::start(common, common.open_device()?)?;
        let kspace = Input::read(&session, Role::Scan, &self.kspace)?;
        run_in!(self, common, kspace.is_f32(), session, &outputs, kspace)
    }

    fn run_in<T: Real>(
        &self,
        mut session: Session<'_>,
        outputs: &Outputs,
        kspace: Input<'_>,
    ) -> Result<Outcome> {
        let (common, axes) = (session.common, kspace.axes);
        let scan = kspace::into_scan::<T>(common, kspace)?;
        let read = |role, path: &Option<PathBuf>| {
            let values = |path| Input::read(&session, role, path)?.matching::<T>(&axes);
            path.as_deref().map(values).transpose()
        };
        let (maps, reference) =
            (read(Role::Maps, &self.maps)?, read(Role::Reference, &self.reference)?);

        let solver = Sense::default().prior(self.prior.into()).with(self.lambda, Sense::lambda);
        let solver = limited!(solver, self.limits, outputs.plot.progress(&session));
        let (maps, found) = session.compute(|device| -> Result<_> {
            let maps = maps.map_or_else(|| estimate_maps(common, device, &scan), Ok)?;
            let found = solver.run(device, &scan, &maps)?;
            Ok((maps, found))
        })?;
        drop(scan);

        match &outputs.image {
            ImageOutput::Magnitude(png) => montage::write(png, &axes, &found.image)?,
            ImageOutput::Values(output) => axes.write_image(output, &found.image)?,
        }
        outputs.maps.iter().try_for_each(|output| axes.write_maps(output, &maps))?;
        outputs.plot.write("change", || None)?;

        if self.prior != Prior::None && found.residual > POOR_FIT {
            common.say(
                "note: the image explains little of the scan: the maps may not be its own, λ may be too high, or it may be mostly noise",
            );
        }
        let ending = session.record_stop(found.stop, found.iterations, found.residual);
        session.record("lambda", found.lambda);
        session.record("slices", axes.slices);
        session.record("coils", axes.coils);
        let mut summary = match self.prior {
            Prior::None => format!("{axes}: took the missing samples as 0"),
            _ => format!("{axes}: {ending}, at λ {:.3e}", found.lambda),
        };
        if let Some(reference) = reference {
            let [nrmse, of_magnitude] = errors(&found.image, &reference);
            session.record("nrmse", nrmse);
            session.record("magnitude_nrmse", of_magnitude);
            // Estimated maps give the image a phase of their own.
            summary += &match self.maps {
                Some(_) => format!("; NRMSE {nrmse:.4}, or {of_magnitude:.4} in magnitude"),
                None => format!("; NRMSE {of_magnitude:.4} in magnitude"),
            };
        }
        session.finish(summary).map(|_| outcome(found.stop))
    }
}

impl From<Prior> for mri::Prior {
    fn from(prior: Prior) -> Self {
        match prior {
            Prior::Wavelet => Self::Wavelet,
            Prior::Tv => Self::TotalVariation,
            Prior::L2 => Self::L2,
            Prior::None => Self::None,
        }
    }
}

fn estimate_maps<T: Real>(
    common: &Common,
    device: &Device,
    scan: &Scan<T>,
) -> Result<Vec<Complex<T>>> {
    const GOOD_SIDE: usize = 16;
    const REFUSAL: &str = "cannot estimate the coils' maps, which --maps can give";
    let CoilMaps { values, calibration: [rows, columns], .. } =
        Espirit::default().run(device, scan).context(REFUSAL)?;
    ensure!(
        values.iter().any(|&value| value != Complex::default()),
        "{REFUSAL}: the centre of k-space shows only noise, so it may not be centred, or not be k-space"
    );
    if (1..GOOD_SIDE).contains(&rows.min(columns)) {
        common.say(format_args!(
            "note: only {rows}×{columns} is fully sampled at the centre of k-space, so the maps may be poor"
        ));
    }
    Ok(values)
}

fn widened<T: Real>(value: &Complex<T>) -> Complex<f64> {
    Complex::new(value.re.widen(), value.im.widen())
}

/// ‖x − reference‖ / ‖reference‖, for the complex values and for their moduli.
fn errors<T: Real>(image: &[Complex<T>], reference: &[Complex<T>]) -> [f64; 2] {
    let unit = reference.iter().map(|value| widened(value).l1_norm()).fold(0.0, f64::max);
    let (mut misses, mut length) = ([0.0; 2], 0.0);
    for (found, truth) in image.iter().zip(reference) {
        let [found, truth] = [found, truth].map(|value| widened(value) / unit);
        misses[0] += (found - truth).norm_sqr();
        misses[1] += (found.norm() - truth.norm()).powi(2);
        length += truth.norm_sqr();
    }
    misses.map(|miss| (miss / length).sqrt())
}
