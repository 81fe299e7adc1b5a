//! Daubechies wavelets and shifts, against PyWavelets' values and the definition of a basis.

use compressed_sensing::{Basis, Device, Iht, back_project, measure};
use testkit::{assert_fails, on_every_device};

use crate::{dot, eighths, error};

on_every_device!(
    coefficients_are_those_of_pywavelets,
    any_size_is_orthonormal,
    a_shift_rolls_the_picture,
    a_picture_is_split_along_both_axes,
);

fn basis(shape: &[usize], moments: usize, levels: usize) -> Basis<f64> {
    let basis = match moments {
        1 => Basis::haar(shape, levels),
        _ => Basis::daubechies(shape, moments, levels),
    };
    basis.unwrap()
}

fn coefficients_are_those_of_pywavelets(device: &Device) {
    let signal = [1.0, 2.0, 4.0, 8.0, 3.0, -1.0, 0.0, 5.0];
    let expected = [
        [3.1819805, 5.7169134, 6.1491083, 0.5083469, -1.1300105, 4.0878472, -2.5442241, 3.8290281],
        [2.8766100, 1.5799247, 8.6240892, 2.4757252, 2.7999876, -2.1074070, 4.0269474, -0.4768874],
        [8.6034920, 0.5420217, 3.2211583, 3.1896772, -1.2477224, 3.9802757, -1.0610853, 2.5711727],
    ];
    for (moments, expected) in [2, 4, 8].into_iter().zip(expected) {
        let found = back_project(device, &basis(&[8], moments, 1), &signal).unwrap();
        assert!(error(&found, &expected) < 1e-7, "{moments} moments: {found:?}");
    }
}

fn any_size_is_orthonormal(device: &Device) {
    let shapes = [&[1][..], &[2], &[3], &[601], &[5, 1], &[2, 3], &[13, 22], &[3, 270]];
    for (shape, moments) in shapes.into_iter().flat_map(|shape| [1, 2, 4, 8].map(|m| (shape, m))) {
        let basis = basis(shape, moments, 20).shifted(&[7, 100][..shape.len()]).unwrap();
        let [x, y] = [1, 2].map(|seed| eighths::<f64>(shape.iter().product(), seed));
        let coefficients = back_project(device, &basis, &y).unwrap();
        assert!(error(&measure(device, &basis, &coefficients).unwrap(), &y) < 1e-14);
        let misfit = dot(&measure(device, &basis, &x).unwrap(), &y) - dot(&x, &coefficients);
        assert!(misfit.abs() < 1e-14 * dot(&y, &y).max(1.0), "{shape:?}, {moments}: {misfit}");
        assert_eq!(coefficients, back_project(&Device::cpu(), &basis, &y).unwrap());
    }
    let (basis, signal) = (basis(&[3], 2, 1), [1.0, 2.0, 3.0]);
    let coefficients = back_project(device, &basis, &signal).unwrap();
    assert_eq!(coefficients[1], 3.0);
    assert!(error(&measure(device, &basis, &coefficients).unwrap(), &signal) < 1e-15);
}

fn a_shift_rolls_the_picture(device: &Device) {
    for ([rows, columns], moments, levels) in [([9, 14], 1, 2), ([9, 1], 4, 3), ([4, 5], 2, 0)] {
        let (plain, x) = (basis(&[rows, columns], moments, levels), eighths(rows * columns, 1));
        let shifted = plain.clone().shifted(&[1, 30]).unwrap().shifted(&[2, 1]).unwrap();
        let [plain, shifted] = [plain, shifted].map(|basis| measure(device, &basis, &x).unwrap());
        for (i, &value) in plain.iter().enumerate() {
            assert_eq!(shifted[(i / columns + 3) % rows * columns + (i + 31) % columns], value);
        }
    }
}

fn a_picture_is_split_along_both_axes(device: &Device) {
    let outer = |down: &[f64], across: &[f64]| {
        Vec::from_iter(down.iter().flat_map(|a| across.iter().map(move |b| a * b)))
    };
    let split = |shape: &[usize], x: &[f64]| back_project(device, &basis(shape, 4, 1), x).unwrap();
    let (down, across) = (eighths(11, 1), eighths(6, 2));
    let expected = outer(&split(&[11], &down), &split(&[6], &across));
    assert!(error(&split(&[11, 6], &outer(&down, &across)), &expected) < 1e-14);
}

#[test]
fn the_pictures_of_a_batch_do_not_mix() {
    let (basis, solver) = (basis(&[11, 18], 2, 3), Iht::new(9).max_iterations(1));
    let batch = [1, 2, 3].map(|seed| eighths::<f64>(11 * 18, seed));
    let together = solver.run_batch(&Device::simulated(90), &basis, &batch).unwrap();
    for (found, y) in together.into_iter().zip(&batch) {
        let alone = solver.run(&Device::cpu(), &basis, y).unwrap();
        assert!(error(&found.unwrap().signal, &alone.signal) < 1e-12);
    }
}

#[test]
fn unusable_options_are_named() {
    assert_fails(Basis::<f32>::daubechies(&[8], 3, 1), "2, 4 or 8 vanishing moments, not 3");
    assert_fails(basis(&[8], 2, 1).shifted(&[1, 2]), "do not match the shape [8]");
    assert_fails(Basis::<f32>::dct(&[8]).unwrap().shifted(&[1]), "only wavelets");
}
