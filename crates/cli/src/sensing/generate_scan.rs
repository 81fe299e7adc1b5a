//! `sparsewarp generate scan`

use anyhow::{Result, ensure};
use clap::Args;
use compressed_sensing::complex::Complex;
use compressed_sensing::generate::{ScanProblem, gaussian_matrix};
use ptx_launch::{Device, Real};

use super::room_for;
use crate::complex_files::{ArrayKind, ComplexOutput};
use crate::files::OutputPath;
use crate::session::{Common, Outcome, Session};

/// Those of the calibration region, which is always taken.
const CENTRE_SAMPLES: usize = 24 * 24;

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct PhantomScan {
    /// The picture's height and width
    #[arg(long, value_name = "N")]
    size: usize,
    /// The coils, which lie in a ring
    #[arg(long, value_name = "C", default_value_t = 8)]
    coils: usize,
    /// Take one sample in R, at random around the central 24×24
    #[arg(long, value_name = "R", default_value_t = 4.0)]
    acceleration: f64,
    /// Add complex normal noise of this deviation to each sample; the phantom is at most 1
    #[arg(long, value_name = "SIGMA", default_value_t = 0.0)]
    noise_std: f64,
    /// The same seed gives the same files
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Write the true image here, as .npy or .cfl, for `mri --reference`
    #[arg(long, value_name = "FILE")]
    image: Option<OutputPath>,
}

impl PhantomScan {
    /// Scanners give single precision, so that is the default.
    pub fn run(&self, common: &Common) -> Result<Outcome> {
        super::run_in!(self, common, true, common)
    }

    fn run_in<T: Real>(&self, common: &Common) -> Result<Outcome> {
        let Self { size, coils, acceleration, noise_std, seed, .. } = *self;
        let output = ComplexOutput::new(common.output.as_deref())?;
        let image = self.image.as_deref().map(|path| ComplexOutput::new(Some(path))).transpose()?;
        ensure!(
            noise_std >= 0.0 && noise_std.is_finite(),
            "the noise's deviation is {noise_std}, but must be finite and at least 0"
        );
        let mut session = Session::start(common, Device::cpu())?;
        let problem =
            session.compute(|_| ScanProblem::<T>::new(size, size, coils, acceleration, seed))?;

        let (exact, pixels) = (problem.scan.samples(), size * size);
        let is_taken = |&position: &usize| {
            exact[position..].iter().step_by(pixels).any(|&value| value != Complex::default())
        };
        let (mut taken, mut samples) = (room_for(pixels)?, room_for(exact.len())?);
        taken.extend((0..pixels).filter(is_taken));
        if taken.len() <= CENTRE_SAMPLES && taken.len() < pixels {
            common.say("note: only the centre is sampled, so no detail can be recovered: raise --size or lower --acceleration");
        }
        samples.extend_from_slice(exact);
        self.add_noise(&mut samples, &taken)?;

        match output.kind() {
            ArrayKind::Other => output.write(&[coils, size, size], &samples)?,
            ArrayKind::Cfl => {
                let mut by_pixel = room_for(samples.len())?;
                by_pixel.extend((0..pixels).flat_map(|i| samples[i..].iter().step_by(pixels)));
                output.write(&[1, size, size, coils], &by_pixel)?;
            }
        }
        if let Some(image) = image {
            let readout = usize::from(image.kind() == ArrayKind::Other);
            image.write(&[1, size, size][readout..], &problem.image)?;
        }
        session.record("samples", taken.len());
        session.finish(format_args!(
            "made a {size}×{size} scan with {coils} coils, which takes 1 sample in {:.2}",
            pixels as f64 / taken.len().max(1) as f64
        ))
    }

    fn add_noise<T: Real>(&self, samples: &mut [Complex<T>], taken: &[usize]) -> Result<()> {
        if self.noise_std == 0.0 || taken.is_empty() {
            return Ok(());
        }
        // Each pair of rows has a variance of 1 / `taken.len()` in all.
        let noise = gaussian_matrix::<T>(2 * taken.len(), self.coils, 0.0, self.seed)?;
        let scale = T::of(self.noise_std * (taken.len() as f64).sqrt());
        for (coil, samples) in samples.chunks_mut(self.size * self.size).enumerate() {
            let (parts, _) = noise.column(coil).unwrap_or_default().as_chunks();
            for (&position, &[re, im]) in taken.iter().zip(parts) {
                let noisy = samples[position] + Complex::new(re, im) * scale;
                ensure!(noisy.norm().is_finite(), "the noise overflows {}", T::NAME);
                samples[position] = noisy;
            }
        }
        Ok(())
    }
}
