//! Splits a three-dimensional scan into slices.

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::Scan;
use super::scan::check_samples;
use crate::Error;
use crate::complex::Complex;
use crate::error::{Result, ensure};
use crate::fourier::CpuPlan;
use crate::memory::{bytes_of, check_memory};
use crate::operator::Direction;

impl<T: Real> Scan<T> {
    /// The slices of a Cartesian scan of coils × readout × rows × columns: one for each point of
    /// the readout, by its centred unitary inverse transform. That is done on the CPU.
    ///
    /// Every line that was taken must cover the same unbroken part of the readout. If that is not
    /// all of it, as in a partial echo, the rest counts as 0, which blurs across the slices.
    #[inline(never)]
    pub fn from_volume(shape: [usize; 4], mut samples: Vec<Complex<T>>) -> Result<Self> {
        check_samples("the scan", shape, &samples)?;
        let [coils, readout, rows, columns] = shape;
        let pixels = rows * columns;
        let bytes = bytes_of::<Complex<T>>(samples.len()) + CpuPlan::<T>::bytes(&[readout, pixels]);
        check_memory(bytes, format_args!("splitting a scan of {} samples", samples.len()))?;
        check_readout(shape, &samples)?;

        // Scaling comes first, so that a sum overflows only if its result must.
        let scale = T::of((readout as f64).sqrt().recip());
        samples.par_chunks_mut(readout * pixels).for_each(|coil| {
            coil.rotate_left(readout / 2 * pixels);
            coil.iter_mut().for_each(|sample| *sample *= scale);
        });
        CpuPlan::new(&[readout, pixels]).par_run_axis(0, Direction::Adjoint, &mut samples);

        let mut slices = Vec::with_capacity(samples.len());
        for slice in 0..readout {
            let start = (slice + readout - readout / 2) % readout * pixels;
            for coil in samples.chunks(readout * pixels) {
                slices.extend_from_slice(&coil[start..][..pixels]);
            }
        }
        let overflow = |_| Error::Invalid(format!("the scan's slices overflow {}", T::NAME));
        Self::new([readout, coils, rows, columns], slices).map_err(overflow)
    }
}

fn check_readout<T: Real>(shape: [usize; 4], samples: &[Complex<T>]) -> Result<()> {
    let [_, readout, rows, columns] = shape;
    let mut is_taken = vec![false; readout * rows * columns];
    for coil in samples.chunks(is_taken.len()) {
        for (is_taken, &sample) in is_taken.iter_mut().zip(coil) {
            *is_taken |= sample != Complex::default();
        }
    }
    let planes: Vec<&[bool]> = is_taken.chunks(rows * columns).collect();
    let has_samples = |plane: &&[bool]| plane.contains(&true);
    let Some(first) = planes.iter().position(has_samples) else { return Ok(()) };
    let last = planes.iter().rposition(has_samples).unwrap_or(first);
    for point in first + 1..=last {
        if let Some(line) = planes[first].iter().zip(planes[point]).position(|(a, b)| a != b) {
            let [has, lacks] = if planes[first][line] { [first, point] } else { [point, first] };
            return Err(Error::Invalid(format!(
                "the readout is not sampled alike throughout, so the scan cannot be split along it: \
                 the line at {:?} has point {has} but not point {lacks}",
                [line / columns, line % columns]
            )));
        }
    }
    let complaint =
        format_args!("the readout has only points {first} to {last}, which miss its centre");
    ensure((first..=last).contains(&(readout / 2)), complaint)
}
