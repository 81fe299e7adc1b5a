//! A scan's slices, in the units and the order that both devices work in.
//!
//! Centring a transform turns the phase of each sample and moves it. That is done to y once, so the
//! iterations use a plain transform, and neither the maps nor the picture move.

use std::ops::Range;

use bytemuck::cast_slice;
use ptx_launch::Real;
use ptx_launch::unstable::Estimate;
use ptx_launch::unstable::parallel::*;

use super::Prior;
use crate::Error;
use crate::complex::Complex;
use crate::error::{Result, ensure, length};
use crate::fourier::root;
use crate::memory::{at_once, bytes_of, check_memory};
use crate::mri::Scan;
use crate::mri::scan::{check_samples, is_finite};
use crate::shape::Shape;
use crate::vector::norm;

/// A greater λ does no more, and its square might overflow.
const GREATEST_LAMBDA: f64 = 1e15;

/// A slice whose picture has values near 1, and whose A has a norm of at most 1.
pub(super) struct Slice<T> {
    /// Of length 1, with the constant term first.
    pub samples: Vec<Complex<T>>,
    /// One over the pixels where a sample was taken, which also normalises the transforms.
    pub mask: Vec<T>,
    pub maps: Vec<Complex<T>>,
    pub lambda: T,
}

/// The sizes of a slice's data. A pixel's gain is its sum of |S|².
#[derive(Clone, Copy)]
struct Units {
    samples: f64,
    maps: f64,
    /// The root of the greatest gain.
    peak: f64,
    /// The pixels whose gain is not 0.
    seen: usize,
}

impl Units {
    fn of<T: Real>(samples: &[Complex<T>], maps: &[Complex<T>], pixels: usize) -> Self {
        let (samples, length) = (norm::<T>(cast_slice(samples)), norm::<T>(cast_slice(maps)));
        let (mut gains, shrink) = (vec![0.0; pixels], inverse(length));
        for map in maps.chunks(pixels) {
            for (gain, &value) in gains.iter_mut().zip(map) {
                *gain += (widened(value) * shrink).norm_sqr();
            }
        }
        let peak = length * gains.iter().copied().fold(0.0, f64::max).sqrt();
        Self { samples, maps: length, peak, seen: gains.iter().filter(|&&gain| gain > 0.0).count() }
    }
}

/// An empty slice stays 0.
fn inverse(unit: f64) -> f64 {
    if unit.is_normal() { unit.recip() } else { 0.0 }
}

fn widened<T: Real>(value: Complex<T>) -> Complex<f64> {
    Complex::new(value.re.widen(), value.im.widen())
}

fn narrowed<T: Real>(value: Complex<f64>) -> Complex<T> {
    Complex::new(T::of(value.re), T::of(value.im))
}

pub(super) struct Problem<'a, T> {
    samples: &'a [Complex<T>],
    maps: &'a [Complex<T>],
    units: Vec<Units>,
    /// ‖y‖ over all the slices.
    length: f64,
    pub coils: usize,
    pub shape: Shape,
    pub prior: Prior,
    /// In the data's own units.
    pub lambda: f64,
}

impl<'a, T: Real> Problem<'a, T> {
    pub fn new(
        scan: &'a Scan<T>,
        maps: &'a [Complex<T>],
        prior: Prior,
        lambda: Option<f64>,
    ) -> Result<Self> {
        let ([slices, coils, rows, columns], samples) = (scan.shape(), scan.samples());
        check_samples("the maps", scan.shape(), maps)?;
        let (shape, pixels) = (Shape { rows, columns }, rows * columns);
        length(4 * pixels)?;
        let bytes = at_once(slices) * bytes_of::<f64>(pixels) + 2.0 * bytes_of::<Units>(slices);
        check_memory(bytes, "measuring the maps")?;
        let pairs = samples.par_chunks(coils * pixels).zip(maps.par_chunks(coils * pixels));
        let units: Vec<_> = pairs.map(|(samples, maps)| Units::of(samples, maps, pixels)).collect();

        let total = |part: fn(&Units) -> f64| norm(&Vec::from_iter(units.iter().map(part)));
        let (length, maps_length) = (total(|units| units.samples), total(|units| units.maps));
        ensure(length > 0.0, "the scan is all zeros, so no sample was taken")?;
        ensure(maps_length > 0.0, "the maps are all zeros, so no coil sees anything")?;
        let is_in_range = length.is_normal() && maps_length.is_normal();
        ensure(is_in_range, "the norm of the scan or of the maps is beyond the range of f64")?;

        let seen: usize = units.iter().map(|units| units.seen).sum();
        let typical_map = maps_length / (seen as f64).sqrt();
        let typical_sample = length / ((slices * pixels) as f64).sqrt();
        let unit = typical_map * if prior == Prior::L2 { typical_map } else { typical_sample };
        let lambda = match lambda {
            _ if prior == Prior::None => 0.0,
            Some(lambda) => lambda,
            None => {
                ensure(
                    unit.is_normal(),
                    "at this scale of the data, λ is beyond the range of f64",
                )?;
                prior.default_lambda() * unit
            }
        };
        Ok(Self { samples, maps, units, length, coils, shape, prior, lambda })
    }

    pub fn slices(&self) -> usize {
        self.units.len()
    }

    /// The bytes of so many arrays like a slice's samples, and so many like its picture.
    pub fn bytes(&self, like_samples: usize, like_picture: usize) -> f64 {
        bytes_of::<Complex<T>>(self.shape.len()) * (like_samples * self.coils + like_picture) as f64
    }

    fn typical_sample(&self, slice: usize) -> f64 {
        self.units[slice].samples / (self.shape.len() as f64).sqrt()
    }

    /// λ in a slice's units.
    pub fn lambda_of(&self, slice: usize) -> f64 {
        let peak = self.units[slice].peak;
        let other = if self.prior == Prior::L2 { peak } else { self.typical_sample(slice) };
        // That of an empty slice is infinite or NaN, and so becomes the greatest.
        (self.lambda / peak / other).min(GREATEST_LAMBDA)
    }

    /// A slice's part of ‖y‖².
    pub fn share_of(&self, slice: usize) -> f64 {
        (self.units[slice].samples / self.length).powi(2)
    }

    pub fn prepare(&self, slices: Range<usize>) -> Vec<Slice<T>> {
        slices.into_par_iter().map(|slice| self.slice(slice)).collect()
    }

    fn slice(&self, number: usize) -> Slice<T> {
        let (Shape { rows, columns }, units) = (self.shape, self.units[number]);
        let (pixels, len) = (rows * columns, self.coils * rows * columns);
        let (centred, maps) = (&self.samples[number * len..][..len], &self.maps[number * len..]);
        let phases = |len: usize| Vec::from_iter((0..len).map(|k| root(k * (len / 2) % len, len)));
        let (down, across) = (phases(rows), phases(columns));

        let (mut samples, mut mask) = (vec![Complex::default(); len], vec![T::zero(); pixels]);
        for (coil, centred) in samples.chunks_mut(pixels).zip(centred.chunks(pixels)) {
            let lines = coil.chunks_mut(columns).zip(mask.chunks_mut(columns)).enumerate();
            for (row, (line, mask)) in lines {
                let source = &centred[(row + rows / 2) % rows * columns..][..columns];
                let (before, from_centre) = source.split_at(columns / 2);
                let factor = down[row] * inverse(units.samples);
                for (column, &sample) in from_centre.iter().chain(before).enumerate() {
                    if sample != Complex::default() {
                        line[column] = narrowed(widened(sample) * (factor * across[column]));
                        mask[column] = T::of(1.0 / pixels as f64);
                    }
                }
            }
        }
        let shrink = inverse(units.peak);
        let maps = maps[..len].iter().map(|&value| narrowed(widened(value) * shrink)).collect();
        Slice { samples, mask, maps, lambda: T::of(self.lambda_of(number)) }
    }

    /// Appends a slice's picture to `image`, in the data's own units.
    pub fn restore(
        &self,
        slice: usize,
        picture: &[Complex<T>],
        image: &mut Vec<Complex<T>>,
    ) -> Result<()> {
        let (start, unit) =
            (image.len(), self.typical_sample(slice) * inverse(self.units[slice].peak));
        image.extend(picture.iter().map(|&value| narrowed::<T>(widened(value) * unit)));
        match image[start..].iter().all(is_finite) {
            true => Ok(()),
            false => Err(Error::Invalid(format!("slice {slice} is too bright for {}", T::NAME))),
        }
    }

    pub fn estimate(&self, max_iterations: usize) -> Estimate {
        const USUAL_ITERATIONS: usize = 48;
        const CPU_SECONDS_FOR_A_BYTE: f64 = 1.2e-9;
        const PASSES: f64 = 8.0;
        const LAUNCHES: f64 = 14.0;
        let rounds = if self.prior == Prior::None { 0 } else { USUAL_ITERATIONS };
        // The start and the residual make one more.
        let iterations = (rounds.min(max_iterations) + 1) as f64;
        let bytes = self.slices() as f64 * self.bytes(1, 1);
        Estimate {
            job: "SENSE",
            cpu_seconds: iterations * bytes * CPU_SECONDS_FOR_A_BYTE,
            device_bytes: iterations * bytes * PASSES,
            launches: iterations * LAUNCHES,
            waits: iterations / 8.0,
            bus_bytes: 2.0 * bytes,
            ..Estimate::default()
        }
    }
}
