//! The `.npz` file that `sense` writes and `reconstruct` reads. It describes its own operator.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use compressed_sensing::{Operator, Subsampled, check_memory};
use formats::{Array, read_npz};
use ptx_launch::Real;

use super::archive::write_archive;
use super::{bytes_of, checked_values, columns_of, finite_values, room_for};
use crate::output::Destination;
use crate::session::Session;

/// Version 2 adds `noise_std`. A file without noise is version 1, which older releases read too.
const NOISELESS_VERSION: usize = 1;
const NOISY_VERSION: usize = 2;

pub enum Sampling {
    /// Coefficients of the DCT, after flipping signs.
    Dct {
        positions: Vec<usize>,
        signs: Vec<f32>,
    },
    Fourier {
        positions: Vec<usize>,
    },
}

impl Sampling {
    pub fn operator<T: Real>(&self, shape: &[usize]) -> Result<Subsampled<T>> {
        Ok(match self {
            Self::Dct { positions, signs } => {
                let mut converted = room_for(signs.len())?;
                converted.extend(signs.iter().map(|&sign| T::of(sign.into())));
                Subsampled::dct(shape, positions)?.with_signs(&converted)?
            }
            Self::Fourier { positions } => Subsampled::fourier(shape, positions)?,
        })
    }
}

pub struct Sensed {
    pub shape: Vec<usize>,
    pub white: f64,
    pub sampling: Sampling,
    /// A column for each plane.
    pub measurements: Array,
    /// The deviation of the noise in each of those, if there is any.
    pub noise_std: Option<f64>,
}

/// The most pixels for each measurement. A file that claims more asks for memory out of all
/// proportion to its size, for a picture that could not be recovered.
pub const MOST_PIXELS_FOR_A_MEASUREMENT: usize = 10_000;

fn indices(values: &[usize]) -> Result<Array> {
    let mut indices = room_for(values.len())?;
    indices.extend(values.iter().map(|&value| value as u32));
    Ok(Array::from_indices(indices))
}

impl Sensed {
    pub fn write(self, destination: &Destination) -> Result<()> {
        let version = if self.noise_std.is_some() { NOISY_VERSION } else { NOISELESS_VERSION };
        let mut arrays = vec![
            ("version", indices(&[version])?),
            ("shape", indices(&self.shape)?),
            ("white", Array::new(&[1], vec![self.white])?),
        ];
        if let Some(deviation) = self.noise_std {
            arrays.push(("noise_std", Array::new(&[1], vec![deviation])?));
        }
        match self.sampling {
            Sampling::Dct { positions, signs } => {
                arrays.extend([
                    ("dct_positions", indices(&positions)?),
                    ("signs", Array::new(&self.shape, signs)?),
                ]);
            }
            Sampling::Fourier { positions } => {
                arrays.push(("fourier_positions", indices(&positions)?))
            }
        }
        let arrays: Vec<_> = arrays
            .iter()
            .map(|(name, array)| (*name, array))
            .chain([("measurements", &self.measurements)])
            .collect();
        write_archive(destination, &arrays)
    }

    pub fn read(session: &Session<'_>, path: &Path) -> Result<Self> {
        let mut arrays = session.open(path, |file| Ok(read_npz(file)?))?;
        let mut parse = || {
            let array = |name: &str| {
                arrays
                    .get(name)
                    .with_context(|| format!("it has no `{name}`, so `sense` did not write it"))
            };
            let whole_numbers = |name: &str| -> Result<Vec<usize>> {
                let len = array(name)?.shape().iter().product();
                // The narrow copy grows by doubling.
                let bytes = 2.0 * bytes_of::<u32>(len) + bytes_of::<usize>(len);
                check_memory(bytes, format_args!("its `{name}`"))?;
                let values = array(name)?
                    .to_indices()
                    .with_context(|| format!("its `{name}` is not whole numbers"))?;
                Ok(values.into_iter().map(|value| value as usize).collect())
            };
            let noise_std = match whole_numbers("version")?[..] {
                [NOISELESS_VERSION] => None,
                [NOISY_VERSION] => match checked_values(array("noise_std")?)?[..] {
                    [deviation @ 0.0..=f64::MAX] => Some(deviation),
                    _ => bail!("its `noise_std` is not one number of 0 or more"),
                },
                ref version => bail!(
                    "its version is {version:?}, and this release reads {NOISELESS_VERSION} and {NOISY_VERSION}"
                ),
            };
            let (shape, measurements) = (whole_numbers("shape")?, array("measurements")?);
            let &[count, 1 | 3] = measurements.shape() else {
                bail!(
                    "its measurements have the shape {:?}, but need one column or three",
                    measurements.shape()
                );
            };
            let pixels = shape.iter().fold(1usize, |pixels, &len| pixels.saturating_mul(len));
            ensure!(
                pixels / MOST_PIXELS_FOR_A_MEASUREMENT <= count,
                "it claims the shape {shape:?} from {count} measurements"
            );
            let [white @ 1.0..=f64::MAX] = checked_values(array("white")?)?[..] else {
                bail!("its `white` is not one number of 1 or more")
            };
            let sampling = match arrays.contains_key("fourier_positions") {
                true => Sampling::Fourier { positions: whole_numbers("fourier_positions")? },
                false => Sampling::Dct {
                    positions: whole_numbers("dct_positions")?,
                    signs: checked_values(array("signs")?)?,
                },
            };
            let measurements = arrays.remove("measurements").context("it has no measurements")?;
            Ok(Self { shape, white, sampling, measurements, noise_std })
        };
        parse().with_context(|| format!("cannot use {}", path.display()))
    }

    /// The operator, and each plane's measurements.
    pub fn problem<T: Real>(&self, path: &Path) -> Result<(Subsampled<T>, Vec<Vec<T>>)> {
        let operator = self
            .sampling
            .operator(&self.shape)
            .with_context(|| format!("cannot use {}", path.display()))?;
        let (expected, shape) = (operator.shape().0, self.measurements.shape());
        ensure!(
            shape[0] == expected,
            "{} has {} measurements, but its positions give {expected}",
            path.display(),
            shape[0]
        );
        Ok((
            operator,
            columns_of(&finite_values(&self.measurements, "measurements in", path)?, shape[1])?,
        ))
    }
}
