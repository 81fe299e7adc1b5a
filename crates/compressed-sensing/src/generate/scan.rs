//! An MRI scan of the head phantom of Shepp and Logan (1974), with Toft's contrast.

use std::f64::consts::TAU;

use num_complex::Complex64;
use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;
use rand::RngExt;
use rand_distr::Exp1;

use super::{Stream, generator};
use crate::complex::Complex;
use crate::error::{Result, ensure, length};
use crate::fourier::CpuPlan;
use crate::memory::{at_once, bytes_of, check_memory};
use crate::mri::Scan;
use crate::operator::Direction;

/// For each ellipse: the tenths that it adds, its half-axes, its centre, and its tilt in degrees.
const ELLIPSES: [(i32, [f64; 2], [f64; 2], f64); 10] = [
    (10, [0.69, 0.92], [0.0, 0.0], 0.0),
    (-8, [0.6624, 0.874], [0.0, -0.0184], 0.0),
    (-2, [0.11, 0.31], [0.22, 0.0], -18.0),
    (-2, [0.16, 0.41], [-0.22, 0.0], 18.0),
    (1, [0.21, 0.25], [0.0, 0.35], 0.0),
    (1, [0.046, 0.046], [0.0, 0.1], 0.0),
    (1, [0.046, 0.046], [0.0, -0.1], 0.0),
    (1, [0.046, 0.023], [-0.08, -0.605], 0.0),
    (1, [0.023, 0.023], [0.0, -0.606], 0.0),
    (1, [0.023, 0.046], [0.06, -0.605], 0.0),
];
const CALIBRATION_SIDE: usize = 24;
/// The coils lie on a circle of this radius, just outside the picture's corners.
const COIL_CIRCLE: f64 = 1.5;
/// At this share of the highest frequency, a sample has half the weight of one at the centre.
const DENSE_RADIUS: f64 = 0.2;

/// A phantom, the coils that see it, and their exact samples of k-space.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScanProblem<T> {
    /// One slice: the centred unitary Fourier transform of each map times the image, or 0 where no
    /// sample is taken.
    pub scan: Scan<T>,
    /// Smooth sensitivities, as coils × rows × columns. Their squared magnitudes sum to 1.
    pub maps: Vec<Complex<T>>,
    /// The Shepp-Logan phantom, from 0 to 1, times a smooth phase, as rows × columns.
    pub image: Vec<Complex<T>>,
}

/// Where a pixel lies, from −1 to 1 rightwards and upwards.
fn place(pixel: usize, [rows, columns]: [usize; 2]) -> Complex64 {
    let along = |index: usize, len: usize| (2 * index + 1) as f64 / len as f64 - 1.0;
    Complex64::new(along(pixel % columns, columns), -along(pixel / columns, rows))
}

fn phantom(place: Complex64) -> Complex64 {
    let inside = ELLIPSES.iter().filter(|&&(_, [wide, high], [x, y], tilt)| {
        let offset = (place - Complex64::new(x, y)) * Complex64::cis(-tilt.to_radians());
        (offset.re / wide).powi(2) + (offset.im / high).powi(2) <= 1.0
    });
    let Complex64 { re: x, im: y } = place;
    let tenths: i32 = inside.map(|ellipse| ellipse.0).sum();
    Complex64::from_polar(f64::from(tenths) / 10.0, 0.6 * x + 0.4 * y + 0.8 * x * y)
}

/// Before the coils are scaled together. It fades with distance, and its phase turns across the coil.
fn sensitivity(coil: usize, coils: usize, place: Complex64) -> Complex64 {
    if coils == 1 {
        return Complex64::ONE;
    }
    let angle = TAU * coil as f64 / coils as f64;
    let offset = place * Complex64::cis(-angle) - COIL_CIRCLE;
    Complex64::from_polar((offset.norm_sqr() + 0.25).recip(), angle / 2.0 + 0.8 * offset.im)
}

/// The central square, and then positions drawn by weight (Efraimidis and Spirakis, 2006).
fn mask([rows, columns]: [usize; 2], acceleration: f64, seed: u64) -> Vec<bool> {
    let is_central = |index: usize, len: usize| {
        (len / 2..len / 2 + CALIBRATION_SIDE).contains(&(index + CALIBRATION_SIDE / 2))
    };
    let frequency = |index: usize, len: usize| index.abs_diff(len / 2) as f64 * 2.0 / len as f64;
    let mut generator = generator(Stream::Positions, seed);
    let (mut taken, mut queue) = (vec![true; rows * columns], Vec::with_capacity(rows * columns));
    for position in 0..rows * columns {
        let (row, column) = (position / columns, position % columns);
        if !(is_central(row, rows) && is_central(column, columns)) {
            let radius = frequency(row, rows).hypot(frequency(column, columns)) / DENSE_RADIUS;
            queue.push((generator.sample::<f64, _>(Exp1) * (1.0 + radius * radius), position));
        }
    }
    queue.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let left_out = taken.len() - (taken.len() as f64 / acceleration).round() as usize;
    queue.iter().take(left_out).for_each(|&(_, position)| taken[position] = false);
    taken
}

/// The centred unitary Fourier transform, in place.
fn transform<T: Real>(plan: &CpuPlan<T>, [rows, columns]: [usize; 2], picture: &mut [Complex<T>]) {
    picture.rotate_left(rows / 2 * columns);
    picture.chunks_mut(columns).for_each(|row| row.rotate_left(columns / 2));
    plan.run(Direction::Forward, picture, &mut vec![Complex::default(); plan.scratch_len()]);
    picture.rotate_right(rows / 2 * columns);
    picture.chunks_mut(columns).for_each(|row| row.rotate_right(columns / 2));
    let scale = T::of((picture.len() as f64).sqrt().recip());
    picture.iter_mut().for_each(|value| *value *= scale);
}

impl<T: Real> ScanProblem<T> {
    /// A scan that takes one sample in `acceleration`, at random and more densely towards the
    /// centre. It always takes the central 24×24, even if that alone is more.
    #[inline(never)]
    pub fn new(
        rows: usize,
        columns: usize,
        coils: usize,
        acceleration: f64,
        seed: u64,
    ) -> Result<Self> {
        let (shape, pixels) = ([rows, columns], rows.saturating_mul(columns));
        let complaint = format_args!("a scan of {rows}×{columns} with {coils} coils is empty");
        ensure(pixels > 0 && coils > 0, complaint)?;
        let complaint =
            format_args!("the acceleration is {acceleration}, but must be finite and at least 1");
        ensure(acceleration >= 1.0 && acceleration.is_finite(), complaint)?;
        length(pixels)?;
        let pictures = bytes_of::<Complex<T>>(pixels) * (2.0 * coils as f64 + 1.0 + at_once(coils));
        let bytes = pictures + bytes_of::<[f64; 3]>(pixels) + CpuPlan::<T>::bytes(&shape);
        check_memory(bytes, format_args!("a scan of {rows}×{columns} with {coils} coils"))?;

        let rounded = |value: Complex64| Complex::new(T::of(value.re), T::of(value.im));
        let image: Vec<_> =
            (0..pixels).map(|pixel| rounded(phantom(place(pixel, shape)))).collect();
        let (mut maps, mut seen) = (vec![Complex::default(); coils * pixels], Vec::new());
        for pixel in 0..pixels {
            seen.clear();
            seen.extend((0..coils).map(|coil| sensitivity(coil, coils, place(pixel, shape))));
            let length = seen.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt();
            let places = maps[pixel..].iter_mut().step_by(pixels);
            places.zip(&seen).for_each(|(map, value)| *map = rounded(value / length));
        }

        let (plan, taken) = (CpuPlan::new(&shape), mask(shape, acceleration, seed));
        let mut samples = maps.clone();
        samples.par_chunks_mut(pixels).for_each(|coil| {
            coil.iter_mut().zip(&image).for_each(|(value, pixel)| *value *= pixel);
            transform(&plan, shape, coil);
            let left_out = coil.iter_mut().zip(&taken).filter(|(_, is_taken)| !**is_taken);
            left_out.for_each(|(value, _)| *value = Complex::default());
        });
        Ok(Self { scan: Scan::new([1, coils, rows, columns], samples)?, maps, image })
    }
}
