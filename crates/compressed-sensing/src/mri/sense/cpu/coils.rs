//! A = PFS for one slice. Each coil has room of its own, and their sum has a fixed order.

use bytemuck::cast_slice;
use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use crate::complex::Complex;
use crate::fourier::CpuPlan;
use crate::mri::sense::Slice;
use crate::operator::Direction;
use crate::vector::{squared_distance, vectorize};

/// The pixels whose sums over the coils stay in the nearest cache.
const BAND: usize = 1024;

pub(super) struct Coils<T> {
    plan: CpuPlan<T>,
    slice: Slice<T>,
    /// Each coil's picture or spectrum, and then the scratch of its transforms.
    rooms: Vec<Vec<Complex<T>>>,
}

/// Calls `change` with each value and its partner.
#[inline(always)]
fn update<V, P: Copy>(
    values: &mut [V],
    partners: impl Iterator<Item = P>,
    change: impl Fn(&mut V, P),
) {
    vectorize(
        #[inline(always)]
        || values.iter_mut().zip(partners).for_each(|(value, partner)| change(value, partner)),
    );
}

impl<T: Real> Coils<T> {
    pub fn new(plan: &CpuPlan<T>, slice: Slice<T>) -> Self {
        let room = |samples: &[Complex<T>]| {
            let mut room = vec![Complex::default(); samples.len() + plan.scratch_len()];
            room[..samples.len()].copy_from_slice(samples);
            room
        };
        let rooms = slice.samples.chunks(slice.mask.len()).map(room).collect();
        Self { plan: plan.clone(), slice, rooms }
    }

    pub fn gains(&self) -> Vec<T> {
        let mut gains = vec![T::zero(); self.slice.mask.len()];
        for map in self.slice.maps.chunks(gains.len()) {
            update(&mut gains, map.iter(), |gain, value| *gain += value.norm_sqr());
        }
        gains
    }

    /// Aᴴy. It must come first, while the rooms still hold y.
    pub fn back_project(&mut self) -> Vec<Complex<T>> {
        let mut picture = vec![Complex::default(); self.slice.mask.len()];
        self.rooms.par_iter_mut().for_each(|room| {
            let (values, scratch) = room.split_at_mut(picture.len());
            self.plan.run(Direction::Adjoint, values, scratch);
        });
        self.gather(&mut picture, &|_, band, sums| band.copy_from_slice(sums));
        picture
    }

    /// Moves x to x + step · (target − AᴴAx).
    pub fn descend(&mut self, x: &mut [Complex<T>], target: &[Complex<T>], step: T) {
        self.sample(x, true);
        self.gather(x, &|start, band, sums| {
            let slopes = target[start..].iter().zip(sums);
            update(band, slopes, |pixel, (target, sum)| *pixel += (target - sum) * step);
        });
    }

    /// ‖Ax − y‖².
    pub fn misfit(&mut self, x: &[Complex<T>]) -> f64 {
        self.sample(x, false);
        let coils = self.slice.samples.chunks(x.len()).zip(&self.rooms);
        coils
            .map(|(y, room)| squared_distance::<T>(cast_slice(y), cast_slice(&room[..x.len()])))
            .sum()
    }

    /// Leaves Ax in the rooms, or with `returns` its inverse transform.
    fn sample(&mut self, x: &[Complex<T>], returns: bool) {
        let Self { plan, slice, rooms } = self;
        rooms.par_iter_mut().zip(slice.maps.par_chunks(x.len())).for_each(|(room, map)| {
            let (values, scratch) = room.split_at_mut(x.len());
            update(values, map.iter().zip(x), |value, (map, x)| *value = map * x);
            plan.run(Direction::Forward, values, scratch);
            update(values, slice.mask.iter(), |value, &kept| *value *= kept);
            if returns {
                plan.run(Direction::Adjoint, values, scratch);
            }
        });
    }

    /// Gives `finish` each band of `picture`, with its start and Sᴴ times the rooms there.
    fn gather(&self, picture: &mut [Complex<T>], finish: &Finish<'_, T>) {
        let pixels = picture.len();
        picture.par_chunks_mut(BAND).enumerate().for_each(|(number, band)| {
            let (start, mut sums) = (number * BAND, [Complex::default(); BAND]);
            let sums = &mut sums[..band.len()];
            for (map, room) in self.slice.maps.chunks(pixels).zip(&self.rooms) {
                let terms = map[start..].iter().zip(&room[start..]);
                update(sums, terms, |sum, (map, value)| *sum += map.conj() * value);
            }
            finish(start, band, sums);
        });
    }
}

type Finish<'f, T> = dyn Fn(usize, &mut [Complex<T>], &[Complex<T>]) + Sync + 'f;
