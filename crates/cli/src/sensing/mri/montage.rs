//! The magnitude of some slices, as one picture.

use anyhow::Result;
use compressed_sensing::check_memory;
use compressed_sensing::complex::Complex;
use formats::Picture;
use ptx_launch::Real;

use super::axes::Axes;
use super::widened;
use crate::output::Destination;
use crate::sensing::image::BYTES_TO_ENCODE;

/// One pixel in so many is cut off at white, so that a few bright ones do not darken the rest.
const PIXELS_FOR_ONE_CUT_OFF: usize = 500;

/// The slices fill a square row by row, and share one white.
pub fn write<T: Real>(png: &Destination, axes: &Axes, image: &[Complex<T>]) -> Result<()> {
    let across = (axes.slices - 1).isqrt() + 1;
    let (height, width) = (axes.slices.div_ceil(across) * axes.rows, across * axes.columns);
    let bytes = BYTES_TO_ENCODE * (height * width) as f64;
    check_memory(bytes, format_args!("a picture of {height}×{width}"))?;

    let magnitudes =
        |values: &[Complex<T>]| Vec::from_iter(values.iter().map(|z| widened(z).norm()));
    let white = white(magnitudes(image));
    let mut plane = vec![0.0; height * width];
    for (number, line) in image.chunks(axes.columns).enumerate() {
        let (slice, row) = (number / axes.rows, number % axes.rows);
        let start = (slice / across * axes.rows + row) * width + slice % across * axes.columns;
        for (pixel, magnitude) in plane[start..].iter_mut().zip(magnitudes(line)) {
            *pixel = (magnitude / white).min(1.0);
        }
    }
    let picture = Picture::new(height, width, vec![plane])?;
    png.write(|out| picture.write_png(out))
}

/// If the pixels to be cut off are all that there is to see, as in a scan of a point, none is.
fn white(mut magnitudes: Vec<f64>) -> f64 {
    const FAINT: f64 = 0.05;
    let greatest = magnitudes.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let cut_off = magnitudes.len() / PIXELS_FOR_ONE_CUT_OFF;
    let bright = *magnitudes.select_nth_unstable_by(cut_off, |a, b| b.total_cmp(a)).1;
    if bright > FAINT * greatest { bright } else { greatest }
}
