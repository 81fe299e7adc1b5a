//! Convolution against its matrix, and deconvolution.

use compressed_sensing::{
    Convolution, DenseMatrix, Device, Lasso, Omp, Operator, Real, back_project, measure,
};
use testkit::assert_fails;

use crate::{eighths, error};

testkit::on_every_device!(
    both_products_match_the_matrix,
    an_even_or_long_kernel_is_centred_as_in_scipy,
    a_batch_of_blurred_spikes_comes_back,
);

/// A picture's shape and its kernel's: short and long, even and odd, and longer than the picture.
const SHAPES: [[[usize; 2]; 2]; 13] = [
    [[1, 1], [4, 3]],
    [[1, 5], [1, 300]],
    [[1, 90], [1, 128]],
    [[1, 91], [1, 129]],
    [[1, 70], [3, 400]],
    [[80, 1], [130, 2]],
    [[9, 1], [4, 3]],
    [[70, 2], [128, 1]],
    [[70, 2], [133, 1]],
    [[3, 40], [6, 7]],
    [[7, 8], [20, 21]],
    [[17, 15], [12, 11]],
    [[17, 15], [2, 1]],
];

fn as_matrix(
    [[rows, columns], [height, width]]: [[usize; 2]; 2],
    taps: &[f64],
) -> DenseMatrix<f64> {
    let len = rows * columns;
    let entry = |output: usize, input: usize| {
        let row = (output / columns + (height - 1) / 2).checked_sub(input / columns)?;
        let column = (output % columns + (width - 1) / 2).checked_sub(input % columns)?;
        (row < height && column < width).then(|| taps[row * width + column])
    };
    let entries = Vec::from_iter((0..len * len).map(|i| entry(i / len, i % len).unwrap_or(0.0)));
    DenseMatrix::from_rows(len, len, &entries).unwrap()
}

fn both_products_match_the_matrix(device: &Device) {
    fn check<T: Real>(device: &Device, shapes @ [shape, kernel_shape]: [[usize; 2]; 2]) {
        let (len, taps) = (shape[0] * shape[1], kernel_shape[0] * kernel_shape[1]);
        let blur = Convolution::<T>::new(&shape, &kernel_shape, &eighths(taps, 1)).unwrap();
        let matrix = as_matrix(shapes, &eighths(taps, 1));
        let close = |found: Vec<T>, expected: Vec<f64>| {
            let found = Vec::from_iter(found.into_iter().map(T::widen));
            assert!(error(&found, &expected) < 6.0 * T::epsilon().widen(), "{shapes:?}");
        };
        let (cpu, x, wide) = (&Device::cpu(), eighths::<T>(len, 2), eighths::<f64>(len, 2));
        close(measure(device, &blur, &x).unwrap(), measure(cpu, &matrix, &wide).unwrap());
        close(back_project(device, &blur, &x).unwrap(), back_project(cpu, &matrix, &wide).unwrap());
        assert!(error(&blur.column_norms().unwrap(), &matrix.column_norms().unwrap()) < 1e-14);
    }
    for shapes in SHAPES {
        check::<f32>(device, shapes);
        check::<f64>(device, shapes);
    }
}

fn an_even_or_long_kernel_is_centred_as_in_scipy(device: &Device) {
    let convolve = |x: &[f64], kernel: &[f64]| {
        measure(device, &Convolution::new(&[x.len()], &[kernel.len()], kernel).unwrap(), x).unwrap()
    };
    assert_eq!(convolve(&[1.0, 2.0, 3.0], &[1.0, 10.0]), [1.0, 12.0, 23.0]);
    assert_eq!(convolve(&[1.0, 10.0], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]), [23.0, 34.0]);
}

/// exp(−i²/8), out to a radius.
fn gaussian(radius: i32) -> Vec<f64> {
    (-radius..=radius).map(|i| (-f64::from(i * i) / 8.0).exp()).collect()
}

fn spikes(len: usize, first: usize) -> Vec<f64> {
    let mut x = vec![0.0; len];
    (x[first], x[first + 25], x[len - 1]) = (1.0, -1.5, 2.0);
    x
}

fn a_batch_of_blurred_spikes_comes_back(device: &Device) {
    for kernel in [gaussian(8), gaussian(70)] {
        let blur = Convolution::new(&[80], &[kernel.len()], &kernel).unwrap();
        let signals = [spikes(80, 10), spikes(80, 31)];
        let batch = signals.each_ref().map(|x| measure(&Device::cpu(), &blur, x).unwrap());
        let outcomes = Omp::new(3).run_batch(device, &blur, &batch).unwrap();
        for (found, x) in outcomes.into_iter().zip(signals) {
            assert!(error(&found.unwrap().signal, &x) < 1e-8);
        }
    }
}

#[test]
fn lasso_finds_blurred_spikes() {
    let (cpu, x) = (&Device::cpu(), spikes(500, 200));
    let blur = Convolution::new(&[500], &[25], &gaussian(12)).unwrap();
    let found = Lasso::with_ratio(0.01).run(cpu, &blur, &measure(cpu, &blur, &x).unwrap()).unwrap();
    assert!(found.stop.is_converged() && error(&found.signal, &x) < 0.03);
}

#[test]
fn rows_that_span_several_tasks_are_summed_alike() {
    let (rows, columns, cpu) = (50, 1001, &Device::cpu());
    let mut kernel = [0.0; 9];
    kernel[8] = 2.0;
    let (shift, x) =
        (Convolution::new(&[rows, columns], &[3, 3], &kernel), eighths(rows * columns, 1));
    let moved = |i: usize| {
        if i < columns || i.is_multiple_of(columns) { 0.0 } else { 2.0 * x[i - columns - 1] }
    };
    assert_eq!(measure(cpu, &shift.unwrap(), &x).unwrap(), Vec::from_iter((0..x.len()).map(moved)));
}

#[test]
fn column_lengths_hold_at_any_scale() {
    let norms =
        |kernel: &[f64]| Convolution::new(&[3], &[3], kernel).unwrap().column_norms().unwrap();
    for scale in [1e-300, 1.0, 1e300] {
        let found =
            Vec::from_iter(norms(&[3.0 * scale, 0.0, 4.0 * scale]).iter().map(|norm| norm / scale));
        assert!(error(&found, &[4.0, 5.0, 3.0]) < 1e-15);
    }
    assert_eq!(norms(&[1.0, 1e-12, 0.0])[0], 1e-12);
    assert_eq!(norms(&[1.0, 1e-30, 0.0])[0], 0.0);
    assert_eq!(norms(&[0.0; 3]), [0.0; 3]);
}

#[test]
fn bad_kernels_are_refused() {
    assert_fails(Convolution::new(&[4, 4], &[2], &[1.0; 2]), "for each axis of [4, 4]");
    assert_fails(Convolution::<f32>::new(&[4], &[0], &[]), "the kernel's shape is [0]");
    assert_fails(Convolution::new(&[4], &[3], &[1.0; 2]), "the kernel should have 3 values, not 2");
    assert_fails(Convolution::new(&[4], &[2], &[1.0, f64::NAN]), "NaN at position 1 of the kernel");
    assert_fails(Convolution::new(&[2, 2, 2], &[1, 1, 1], &[1.0]), "one or two lengths");
    assert_fails(Convolution::new(&[0], &[1], &[1.0]), "the shape is [0]");
}
