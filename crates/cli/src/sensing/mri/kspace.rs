//! Makes a scan of a file's values, unless its axes are plainly not what they are taken for.
//!
//! Nearly all the energy of k-space is near its centre, and that of the coils is spread evenly.

use anyhow::{Context, Result, ensure};
use compressed_sensing::complex::Complex;
use compressed_sensing::mri::Scan;
use ptx_launch::Real;

use super::axes::Axes;
use super::input::Input;
use super::widened;
use crate::complex_files::ArrayKind;
use crate::session::Common;

/// An axis's [`concentration`] is above the first if it is surely k-space, and below the second if
/// it is surely not.
const PEAKED: f64 = 0.6;
const FLAT: f64 = 0.25;
/// Up to this many coils, a few may well have most of the energy.
const FEW_COILS: usize = 16;
const MOST_COILS: usize = 64;

pub fn into_scan<T: Real>(common: &Common, input: Input<'_>) -> Result<Scan<T>> {
    let (axes, refusal) = (input.axes, input.refusal());
    let Axes { slices, coils, rows, columns, .. } = axes;
    let (shape, len) = match axes.is_volume() {
        true => ([coils, slices, rows, columns], slices * axes.pixels()),
        false => ([slices, coils, rows, columns], axes.pixels()),
    };
    let samples = input.into_values::<T>(len)?;
    let energies = energies(shape, &samples);
    let place =
        if axes.kind == ArrayKind::Cfl { "on axis 3" } else { "before the rows and columns" };
    ensure!(
        !has_coils_elsewhere(&axes, &energies),
        "{refusal}: it reads as {axes}, so the coils seem to be on the wrong axis: they belong {place}"
    );
    if energies[2..].iter().all(|line| line.len() > FEW_COILS && concentration(line, 0) > PEAKED) {
        common.say("note: the scan's energy is in its corners, but k-space must be centred, as by fftshift");
    }
    let scan = if axes.is_volume() { Scan::from_volume } else { Scan::new };
    scan(shape, samples).context(refusal)
}

/// For each axis, the energy at each of its indices.
fn energies<T: Real>(shape: [usize; 4], samples: &[Complex<T>]) -> [Vec<f64>; 4] {
    let unit = samples.iter().map(|value| widened(value).l1_norm()).fold(0.0, f64::max).recip();
    let mut energies = shape.map(|len| vec![0.0; len]);
    for (number, line) in samples.chunks(shape[3]).enumerate() {
        let mut sum = 0.0;
        for (total, value) in energies[3].iter_mut().zip(line) {
            let energy = (widened(value) * unit).norm_sqr();
            *total += energy;
            sum += energy;
        }
        let picture = number / shape[2];
        energies[2][number % shape[2]] += sum;
        energies[1][picture % shape[1]] += sum;
        energies[0][picture / shape[1]] += sum;
    }
    energies
}

/// 1 if the quarter of an axis around `index` has all its energy, and 0 if it has only its share.
fn concentration(energies: &[f64], index: usize) -> f64 {
    let (len, reach) = (energies.len(), energies.len() / 8);
    let near: f64 = (0..=2 * reach).map(|i| energies[(index + len - reach + i) % len]).sum();
    let even_share = (2 * reach + 1) as f64 / len as f64;
    (near / energies.iter().sum::<f64>() - even_share) / (1.0 - even_share)
}

fn has_coils_elsewhere(axes: &Axes, energies: &[Vec<f64>; 4]) -> bool {
    let central = |line: &[f64]| concentration(line, line.len() / 2);
    let like_kspace = |line: &[f64]| line.len() > FEW_COILS && central(line) > PEAKED;
    let like_coils = |line: &[f64]| (2..=MOST_COILS).contains(&line.len()) && central(line) < FLAT;
    let (coils, mut space) = (&energies[usize::from(!axes.is_volume())], Vec::new());
    space.extend(energies[if axes.is_volume() { 1 } else { 2 }..].iter().map(Vec::as_slice));
    space.sort_by_key(|line| line.len());
    let (shortest, next) = (space[0], space[1]);
    if axes.is_volume() && axes.coils == 1 {
        return like_coils(shortest) && like_kspace(next) && like_kspace(space[2]);
    }
    let is_out_of_proportion =
        coils.len() > MOST_COILS && 2 * shortest.len() < coils.len().min(next.len());
    is_out_of_proportion || (like_coils(shortest) && like_kspace(coils))
}
