//! Every operator against its formula, and against its own adjoint.

use std::f64::consts::{PI, SQRT_2, TAU};

use approx::assert_abs_diff_eq;
use compressed_sensing::generate::{gaussian_matrix, random_positions, random_signs};
use compressed_sensing::{
    Basis, Composed, Convolution, DenseView, Device, Operator, Real, SparseMatrix, Subsampled,
    back_project, measure,
};
use testkit::{assert_fails, scattered};

use crate::{dot, eighths};

testkit::on_every_device!(
    every_adjoint_is_the_transpose,
    transforms_match_their_formulas,
    haar_splits_into_sums_and_differences,
    a_sparse_matrix_adds_repeated_entries,
);

/// They take every radix, an odd line out on each axis, and a large prime on each.
const SHAPES: [[usize; 2]; 11] =
    [[1, 1], [1, 2], [1, 64], [4, 1], [2, 16], [32, 8], [1, 7], [5, 6], [19, 35], [3, 67], [71, 3]];

fn half_of(len: usize) -> Vec<usize> {
    random_positions(len, len.div_ceil(2), 1).unwrap()
}

fn every_adjoint_is_the_transpose(device: &Device) {
    fn check<T: Real>(device: &Device, operator: &dyn Operator<T>) {
        let (x, y) = (eighths::<T>(operator.shape().1, 1), eighths::<T>(operator.shape().0, 2));
        let (image, back) =
            (measure(device, operator, &x).unwrap(), back_project(device, operator, &y).unwrap());
        let scale = (dot(&image, &image) * dot(&y, &y)).sqrt() + 1.0;
        assert_abs_diff_eq!(
            dot(&image, &y),
            dot(&x, &back),
            epsilon = 16.0 * T::epsilon().widen() * scale
        );
    }
    fn check_all<T: Real>(device: &Device) {
        for shape @ [rows, columns] in SHAPES {
            let len = rows * columns;
            let dct = Subsampled::dct(&shape, &half_of(len))
                .unwrap()
                .with_signs(&random_signs(len, 1).unwrap())
                .unwrap();
            let haar = Basis::haar(&shape, 3).unwrap();
            check::<T>(device, &dct);
            check::<T>(device, &Subsampled::fourier(&shape, &half_of(len)).unwrap());
            check::<T>(device, &haar);
            check::<T>(device, &Basis::dct(&shape).unwrap());
            check::<T>(device, &Composed::new(&dct, &haar).unwrap());
            check::<T>(
                device,
                &Composed::new(gaussian_matrix(5, len, 0.0, 1).unwrap(), haar).unwrap(),
            );
        }
        check::<T>(device, &Basis::haar(&[19, 35], 9).unwrap());
        check::<T>(device, &Basis::daubechies(&[19, 35], 4, 2).unwrap());
        check::<T>(device, &Convolution::new(&[19, 35], &[2, 5], &eighths(10, 3)).unwrap());
        check::<T>(device, &DenseView::from_rows(19, 35, &eighths(19 * 35, 3)).unwrap());
        let places = scattered(2000, 40, 1).into_iter().zip(scattered(2000, 300, 2));
        let entries: Vec<_> = places
            .zip(eighths(2000, 3))
            .map(|((i, j), value)| (i as usize, j as usize, value))
            .collect();
        check::<T>(device, &SparseMatrix::from_entries(41, 300, &entries).unwrap());
    }
    check_all::<f32>(device);
    check_all::<f64>(device);
}

fn transforms_match_their_formulas(device: &Device) {
    for shape @ [rows, columns] in SHAPES {
        let (len, split) =
            (rows * columns, |i: usize| [i / columns, i % columns].map(|index| index as f64));
        let (x, signs, positions) =
            (eighths::<f64>(len, 1), random_signs::<f64>(len, 2).unwrap(), half_of(len));
        let against = |wave: &dyn Fn([f64; 2]) -> f64| {
            (0..len).map(|i| signs[i] * x[i] * wave(split(i))).sum::<f64>()
        };
        let found = |operator: Result<Subsampled<f64>, _>| {
            measure(
                device,
                &operator.and_then(|it: Subsampled<f64>| it.with_signs(&signs)).unwrap(),
                &x,
            )
            .unwrap()
        };

        let cosine = |k: f64, i: f64, n: usize| {
            (k.min(1.0) + 1.0).sqrt() / (n as f64).sqrt() * (PI * k * (i + 0.5) / n as f64).cos()
        };
        let expected = positions.iter().map(|&k| {
            against(&|[i, j]| cosine(split(k)[0], i, rows) * cosine(split(k)[1], j, columns))
        });
        assert_abs_diff_eq!(
            found(Subsampled::dct(&shape, &positions))[..],
            expected.collect::<Vec<_>>()[..],
            epsilon = 1e-11
        );

        let mut expected = Vec::new();
        for (place, &k) in positions.iter().enumerate() {
            let mirror = (rows - k / columns) % rows * columns + (columns - k % columns) % columns;
            let angle = |[i, j]: [f64; 2]| {
                -TAU * (split(k)[0] * i / rows as f64 + split(k)[1] * j / columns as f64)
            };
            let [real, imaginary] = [f64::cos, f64::sin]
                .map(|part| against(&|at| part(angle(at))) / (len as f64).sqrt());
            if mirror == k {
                expected.push(real);
            } else if !positions[..place].contains(&mirror) {
                expected.extend([SQRT_2 * real, SQRT_2 * imaginary]);
            }
        }
        assert_abs_diff_eq!(
            found(Subsampled::fourier(&shape, &positions))[..],
            expected[..],
            epsilon = 1e-11
        );
    }
}

fn haar_splits_into_sums_and_differences(device: &Device) {
    let analyse = |shape: &[usize], levels, x: &[f64]| {
        back_project(device, &Basis::haar(shape, levels).unwrap(), x).unwrap()
    };
    assert_abs_diff_eq!(
        analyse(&[4], 2, &[4.0, 2.0, 5.0, 9.0])[..],
        [10.0, -4.0, SQRT_2, -2.0 * SQRT_2],
        epsilon = 1e-14
    );
    assert_abs_diff_eq!(
        analyse(&[3], 1, &[4.0, 2.0, 5.0])[..],
        [3.0 * SQRT_2, 5.0, SQRT_2],
        epsilon = 1e-14
    );
    assert_abs_diff_eq!(
        analyse(&[2, 2], 9, &[4.0, 2.0, 5.0, 9.0])[..],
        [10.0, -1.0, -4.0, 3.0],
        epsilon = 1e-14
    );

    let (basis, x) = (Basis::haar(&[19, 35], 9).unwrap(), eighths::<f64>(19 * 35, 1));
    assert_abs_diff_eq!(
        measure(device, &basis, &analyse(&[19, 35], 9, &x)).unwrap()[..],
        x[..],
        epsilon = 1e-13
    );
}

fn a_sparse_matrix_adds_repeated_entries(device: &Device) {
    let entries: Vec<_> =
        (0..100).map(|j| (2, j, 1.0)).chain([(0, 7, 1.0), (0, 3, 4.0), (0, 7, 2.0)]).collect();
    let (matrix, x) = (
        SparseMatrix::from_entries(3, 100, &entries).unwrap(),
        Vec::from_iter((0..100).map(f64::from)),
    );
    assert_eq!(measure(device, &matrix, &x).unwrap(), [33.0, 0.0, 4950.0]);
    assert_eq!(matrix.column_norms().unwrap()[7], 10f64.sqrt());
}

#[test]
fn column_lengths_are_exact_when_small_and_typical_when_large() {
    let matrix = gaussian_matrix::<f64>(9, 16, 0.0, 1).unwrap();
    let hidden = Composed::new(&matrix, Basis::haar(&[16], 0).unwrap()).unwrap();
    assert_abs_diff_eq!(
        hidden.column_norms().unwrap()[..],
        matrix.column_norms().unwrap()[..],
        epsilon = 1e-14
    );
    let large = Subsampled::<f64>::dct(&[8192], &random_positions(8192, 2048, 1).unwrap()).unwrap();
    assert!(large.column_norms().unwrap().iter().all(|norm| (norm - 0.5).abs() < 0.02));
}

#[test]
fn bad_operators_are_refused() {
    assert_fails(Subsampled::<f32>::dct(&[4], &[1, 1]), "position 1 is sampled twice");
    assert_fails(Subsampled::<f32>::fourier(&[2, 2], &[4]), "position 4 is past the 4");
    assert_fails(Subsampled::<f32>::dct(&[4], &[]), "no position");
    assert_fails(Subsampled::dct(&[2], &[0]).unwrap().with_signs(&[1.0, 0.5]), "sign 1 is 0.5");
    assert_fails(Basis::<f32>::haar(&[2, 0], 1), "the shape is [2, 0]");
    assert_fails(Basis::<f32>::dct(&[usize::MAX, 2]), "exceeds the limit");
    assert_fails(SparseMatrix::from_entries(2, 2, &[(2, 0, 1.0)]), "row 2, column 0 is outside");
    assert_fails(
        SparseMatrix::from_entries(2, 2, &[(1, 0, f32::MAX); 2]),
        "inf at row 1, column 0",
    );
    let basis = |len| Basis::<f64>::haar(&[len], 1).unwrap();
    assert_fails(Composed::new(basis(2), basis(3)), "takes 2 values, but the inner gives 3");
    assert_fails(measure(&Device::cpu(), &basis(2), &[1.0]), "the signal should have 2 values");
    assert_fails(basis(2).apply_adjoint(&[1.0; 2], &mut [0.0]), "x should have 2 values");
}
