//! `sparsewarp reconstruct`

mod fit;
mod wavelets;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use compressed_sensing::{TvRecover, back_project};
use ptx_launch::Real;

use super::image::{Image, ImageOutput};
use super::iterative::{Limits, all_signals, finish, limited};
use super::run_in;
use super::sensed::Sensed;
use crate::plot::{Plot, PlotOption};
use crate::session::{Common, Outcome, Session};
use crate::usage::Usage;
use fit::{Fit, FitOptions};
use wavelets::{MOST_SHIFTS, Wavelet, Wavelets};

const DAUBECHIES_SHIFTS: usize = 4;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Prior {
    /// The least total variation
    Tv,
    /// The least sum of the magnitudes of Haar wavelet coefficients
    Haar,
    /// The same for Daubechies' wavelets, which are smoother
    Wavelet,
    /// Take the coefficients that were not measured as 0
    None,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Reconstruct {
    /// The measurements, as `sense` writes them
    #[arg(value_name = "FILE.npz")]
    sensed: PathBuf,
    /// Which of the pictures that have these measurements to choose
    #[arg(long, default_value = "tv")]
    prior: Prior,
    /// The wavelets of `--prior wavelet`, by their vanishing moments [default: db2]
    #[arg(long)]
    wavelet: Option<Wavelet>,
    /// Average the recoveries in this many shifted bases, against blocking [default: 4 for wavelet, 1 for haar]
    #[arg(long, value_name = "N")]
    shifts: Option<usize>,
    #[command(flatten)]
    fit: FitOptions,
    /// Report the PSNR against this picture
    #[arg(long, value_name = "PICTURE")]
    reference: Option<PathBuf>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    plot: PlotOption,
}

impl Reconstruct {
    fn wavelets(&self) -> Option<Wavelets> {
        let (wavelet, shifts) = match self.prior {
            Prior::Haar => (None, 1),
            Prior::Wavelet => (self.wavelet.or(Some(Wavelet::Db2)), DAUBECHIES_SHIFTS),
            Prior::Tv | Prior::None => return None,
        };
        Some(Wavelets { wavelet, shifts: self.shifts.unwrap_or(shifts) })
    }

    fn check(&self) -> Result<()> {
        if self.wavelet.is_some() && self.prior != Prior::Wavelet {
            bail!(Usage("--wavelet is only for --prior wavelet".into()));
        }
        if self.shifts.is_some() && self.wavelets().is_none() {
            bail!(Usage("--shifts is only for --prior haar, wavelet".into()));
        }
        if let (Some((option, _)), Prior::None) = (self.fit.given(), self.prior) {
            bail!(Usage(format!("{option} is only for --prior tv, haar, wavelet")));
        }
        if let Some(shifts) = self.shifts.filter(|shifts| !(1..=MOST_SHIFTS).contains(shifts)) {
            bail!("--shifts is {shifts}, but must be from 1 to {MOST_SHIFTS}");
        }
        self.fit.check()
    }

    pub fn run(&self, common: &Common) -> Result<Outcome> {
        self.check()?;
        let (output, plot) = (ImageOutput::new(common)?, self.plot.open()?);
        let session = Session::start(common, common.open_device()?)?;
        let sensed = Sensed::read(&session, &self.sensed)?;
        let reference = self
            .reference
            .as_deref()
            .map(|path| Image::read(&session, "reference", path))
            .transpose()?;
        if let Some(reference) = &reference {
            let (given, wanted) = (
                (&reference.shape, reference.planes().len()),
                (&sensed.shape, sensed.measurements.shape()[1]),
            );
            ensure!(
                given == wanted,
                "the reference is {:?} with {} planes, but the picture measured was {:?} with {}",
                given.0,
                given.1,
                wanted.0,
                wanted.1
            );
        }
        run_in!(
            self,
            common,
            sensed.measurements.is_f32(),
            session,
            &output,
            &plot,
            &sensed,
            reference
        )
    }

    fn run_in<T: Real>(
        &self,
        mut session: Session<'_>,
        output: &ImageOutput,
        plot: &Plot,
        sensed: &Sensed,
        reference: Option<Image>,
    ) -> Result<Outcome> {
        let ((sensor, batch), progress) =
            (sensed.problem::<T>(&self.sensed)?, plot.progress(&session));
        let like = Image::new(sensed.shape.clone(), sensed.white);
        let wavelets = self.wavelets();
        // Coefficients stay beside the planes that they give, and beside the mean of earlier ones.
        let copies = wavelets.as_ref().map_or(1, |wavelets| 1 + wavelets.shifts.min(2));
        output.check_room::<T>(&like, batch.len(), copies * batch.len())?;
        let fit = (self.prior != Prior::None).then(|| self.fit.choose(&mut session, sensed));
        let (found, planes) = session.compute(|device| -> Result<(_, Vec<_>)> {
            let Some(fit) = fit else {
                let planes = batch.iter().map(|y| back_project(device, &sensor, y));
                return Ok((Vec::new(), planes.collect::<Result<_, _>>()?));
            };
            let mut found = if let Some(wavelets) = &wavelets {
                let problem = (&sensed.shape[..], &sensor, &batch[..]);
                wavelets.recover(device, problem, fit, self.limits, progress)?
            } else {
                let solver = limited!(TvRecover::new(&sensed.shape), self.limits, progress);
                let solver = match fit {
                    Fit::Exact => solver,
                    Fit::Within(bound) => solver.noise(bound),
                    Fit::Lambda(lambda) => solver.lambda(lambda),
                };
                all_signals(solver.run_batch(device, &sensor, &batch)?)?
            };
            let planes = found.iter_mut().map(|found| std::mem::take(&mut found.signal)).collect();
            Ok((found, planes))
        })?;
        let planes: Vec<&[T]> = planes.iter().map(Vec::as_slice).collect();
        output.write(session.common, &like, &planes)?;
        plot.write(if wavelets.is_some() { "duality gap" } else { "residual" }, || None)?;
        wavelets.into_iter().for_each(|wavelets| session.record("shifts", wavelets.shifts));

        let is_flat = |plane: &&[T]| plane.iter().all(|&value| value == plane[0]);
        if fit.is_some_and(|fit| fit != Fit::Exact) && planes.iter().all(is_flat) {
            session
                .common
                .say("note: the picture is flat: less noise, or a smaller lambda, keeps more");
        }
        let psnr = reference.map(|reference| reference.psnr(&planes));
        psnr.into_iter().for_each(|psnr| session.record("psnr", psnr));
        let quality = psnr.map_or_else(String::new, |psnr| format!(": PSNR {psnr:.2} dB"));
        match self.prior {
            Prior::None => {
                session.finish(format_args!("took the missing coefficients as 0{quality}"))
            }
            _ => finish(session, &found, &quality),
        }
    }
}
