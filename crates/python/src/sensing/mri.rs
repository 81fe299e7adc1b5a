//! Magnetic resonance images, and the coils' maps.

use compressed_sensing::Real;
use compressed_sensing::complex::Complex;
use compressed_sensing::mri::{Espirit, Prior, Scan, Sense};
use pyo3::prelude::*;

use super::numbers::{Complexes, Numbers, in_precision};
use super::{Limits, limited};
use crate::arrays::Numpy;
use crate::call::Call;
use crate::failure::Result;
use crate::options::{Ending, With, choose, stop_word};

/// A scan's shape, and whether it is a volume.
type Axes = ([usize; 4], bool);

const PRIORS: [(&str, Prior); 4] = [
    ("wavelet", Prior::Wavelet),
    ("tv", Prior::TotalVariation),
    ("l2", Prior::L2),
    ("none", Prior::None),
];

fn scan<T: Real>((shape, is_volume): Axes, samples: &[Complex<T>]) -> Result<Scan<T>> {
    let Numpy(copy) = Numpy::of(samples.len(), samples.iter().copied())?;
    Ok(if is_volume { Scan::from_volume(shape, copy) } else { Scan::new(shape, copy) }?)
}

/// The maps, and the rows and columns of the region that was used.
#[pyfunction]
pub fn espirit(
    call: Call<'_>,
    axes: Axes,
    kspace: Complexes,
    calibration: usize,
    crop: f64,
) -> PyResult<(Numbers, (usize, usize))> {
    call.run(move |job| {
        let espirit = Espirit::default().calibration(calibration).crop(crop);
        let espirit = espirit.on_progress(job.observer());
        in_precision!(Complexes(kspace) => {
            let maps = espirit.run(&job.device, &scan(axes, &kspace)?)?;
            Ok((maps.values.into(), maps.calibration.into()))
        })
    })
}

/// The image and λ.
#[pyfunction]
pub fn sense(
    call: Call<'_>,
    axes: Axes,
    kspace: Complexes,
    maps: Complexes,
    prior: &str,
    lam: Option<f64>,
    limits: Limits,
) -> PyResult<(Numbers, f64, Ending)> {
    let sense = Sense::default().prior(choose("prior", prior, &PRIORS)?).with(lam, Sense::lambda);
    call.run(move |job| {
        let sense = limited!(sense, limits, job);
        in_precision!(Complexes(kspace, maps) => {
            let found = sense.run(&job.device, &scan(axes, &kspace)?, &maps)?;
            let ending = (found.iterations, found.residual, stop_word(found.stop));
            Ok((found.image.into(), found.lambda, ending))
        })
    })
}
