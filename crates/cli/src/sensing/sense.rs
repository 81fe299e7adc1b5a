//! `sparsewarp sense`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{ArgGroup, Args};
use compressed_sensing::generate::{gaussian_matrix, random_positions, random_signs};
use compressed_sensing::measure;
use formats::Array;
use ptx_launch::Real;

use super::image::Image;
use super::sensed::{MOST_PIXELS_FOR_A_MEASUREMENT, Sampling, Sensed};
use super::{room_for, rows_of, run_in};
use crate::output::Destination;
use crate::session::{Common, Outcome, Session};
use crate::usage::Usage;

#[derive(Args)]
#[command(allow_negative_numbers = true, group = ArgGroup::new("sampling").required(true))]
pub struct Sense {
    /// A grey or colour picture, or a signal: .png, .npy or delimited text
    picture: PathBuf,
    /// Take this share of the DCT's coefficients, at random, after flipping signs at random
    #[arg(long, value_name = "R", group = "sampling")]
    ratio: Option<f64>,
    /// The same seed gives the same coefficients, signs and noise [default: 0]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Take the Fourier coefficients where this picture or array is not 0; the constant term is its first cell
    #[arg(long, value_name = "MASK", group = "sampling")]
    fourier_mask: Option<PathBuf>,
    /// The mask has the constant term at its centre, as after fftshift
    #[arg(long, alias = "centered", conflicts_with = "ratio")]
    centred: bool,
    /// Add normal noise of this deviation to each measurement, and store its level for `reconstruct`
    #[arg(long, value_name = "SIGMA")]
    noise_std: Option<f64>,
}

/// Adds normal noise to each plane's measurements.
fn add_noise<T: Real>(planes: &mut [Vec<T>], deviation: f64, seed: u64) -> Result<()> {
    let count = planes[0].len();
    // Its entries have the variance 1 / count.
    let noise = gaussian_matrix::<T>(count, planes.len(), 0.0, seed)?;
    for (number, plane) in planes.iter_mut().enumerate() {
        for (value, noise) in plane.iter_mut().zip(noise.column(number).into_iter().flatten()) {
            *value += T::of(noise.widen() * (count as f64).sqrt() * deviation);
            ensure!(value.is_finite(), "noise of deviation {deviation:e} overflows {}", T::NAME);
        }
    }
    Ok(())
}

impl Sense {
    pub fn run(&self, common: &Common) -> Result<Outcome> {
        if let Some(ratio) = self.ratio.filter(|&ratio| !(ratio > 0.0 && ratio <= 1.0)) {
            bail!("--ratio is {ratio}, but must be above 0 and at most 1");
        }
        if let Some(deviation) = self.noise_std.filter(|value| !(0.0..=f64::MAX).contains(value)) {
            bail!("--noise-std is {deviation}, but must be finite and 0 or more");
        }
        if self.seed.is_some() && self.fourier_mask.is_some() && self.noise_std.is_none() {
            bail!(Usage("with --fourier-mask, --seed is only for --noise-std".into()));
        }
        let destination = Destination::of_kind(common.output.as_deref(), "npz")?;
        let session = Session::start(common, common.open_device()?)?;
        let image = Image::read(&session, "picture", &self.picture)?;
        let (pixels, seed) = (image.pixels(), self.seed.unwrap_or(0));
        let sampling = match &self.fourier_mask {
            Some(path) => Sampling::Fourier { positions: self.masked(&session, &image, path)? },
            None => {
                let count = (self.ratio.unwrap_or(1.0) * pixels as f64).round().max(1.0) as usize;
                Sampling::Dct {
                    positions: random_positions(pixels, count, seed)?,
                    signs: random_signs(pixels, seed)?,
                }
            }
        };
        run_in!(self, common, image.is_f32, session, &destination, &image, sampling)
    }

    fn masked(&self, session: &Session<'_>, image: &Image, path: &Path) -> Result<Vec<usize>> {
        let (mask, name) = (Image::read(session, "mask", path)?, path.display());
        ensure!(
            mask.shape == image.shape,
            "the mask {name} has the shape {:?}, but the picture {:?}",
            mask.shape,
            image.shape
        );
        let (pixels, columns) = (mask.pixels(), mask.shape[mask.shape.len() - 1]);
        let rows = pixels / columns;
        let from_centre = |i: usize| {
            (i / columns + rows / 2) % rows * columns + (i % columns + columns / 2) % columns
        };
        let is_set = |cell: usize| mask.planes().iter().any(|plane| plane[cell] != 0.0);
        let is_taken = |i: usize| is_set(if self.centred { from_centre(i) } else { i });
        if !is_taken(0) {
            ensure!(
                !is_set(from_centre(0)),
                "the mask {name} takes its centre but not its first cell: if the centre is the constant term, add --centred"
            );
            session
                .common
                .say("note: the mask leaves out the constant term, so the picture's mean is lost");
        }
        let taken = || (0..pixels).filter(|&i| is_taken(i));
        let mut positions = room_for(taken().count())?;
        positions.extend(taken());
        Ok(positions)
    }

    fn run_in<T: Real>(
        &self,
        mut session: Session<'_>,
        destination: &Destination,
        image: &Image,
        sampling: Sampling,
    ) -> Result<Outcome> {
        let planes = image.planes_in::<T>()?;
        let mut measured = session.compute(|device| {
            let operator = sampling.operator(&image.shape)?;
            planes
                .iter()
                .map(|plane| Ok(measure(device, &operator, plane)?))
                .collect::<Result<Vec<_>>>()
        })?;
        drop(planes);
        let (count, pixels) = (measured[0].len(), image.pixels());
        ensure!(
            pixels / MOST_PIXELS_FOR_A_MEASUREMENT <= count,
            "{count} measurements are too few for {pixels} pixels"
        );
        let noise_std = self.noise_std.filter(|&deviation| deviation > 0.0);
        if let Some(deviation) = noise_std {
            add_noise(&mut measured, deviation, self.seed.unwrap_or(0))?;
            session.record("noise_std", deviation);
        }
        let measurements = Array::new(&[count, measured.len()], rows_of(&measured)?)?;
        Sensed {
            shape: image.shape.clone(),
            white: image.white,
            sampling,
            measurements,
            noise_std,
        }
        .write(destination)?;
        session.record("measurements", count);
        session.record("pixels", pixels);
        let noise = noise_std.map_or_else(String::new, |deviation| {
            format!(", with noise of deviation {deviation:?}")
        });
        session.finish(format_args!("took {count} measurements of {pixels} pixels{noise}"))
    }
}
