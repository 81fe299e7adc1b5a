//! The complex Fourier transform, against its sums.

use std::f64::consts::TAU;

use compressed_sensing::complex::{Complex, Fourier, Operator, back_project, measure};
use compressed_sensing::generate::random_positions;
use compressed_sensing::{Device, Iht, Real};
use testkit::assert_fails;

use crate::eighths;

testkit::on_every_device!(
    both_products_match_their_sums,
    an_odd_length_is_centred_as_in_numpy,
    a_batch_of_spikes_comes_back_from_a_third_of_the_spectrum,
);

/// The index on each axis of a row-major position.
pub fn indices(position: usize, shape: &[usize]) -> Vec<f64> {
    let stride = |axis: usize| shape[axis + 1..].iter().product::<usize>();
    (0..shape.len()).map(|axis| (position / stride(axis) % shape[axis]) as f64).collect()
}

fn signal<T: Real>(len: usize, seed: u64) -> Vec<Complex<T>> {
    eighths(2 * len, seed).chunks(2).map(|parts| Complex::new(parts[0], parts[1])).collect()
}

fn error<T: Real>(found: &[Complex<T>], truth: &[Complex<f64>]) -> f64 {
    assert_eq!(found.len(), truth.len());
    let found = found.iter().flat_map(|value| [value.re.widen(), value.im.widen()]);
    let truth = truth.iter().flat_map(|value| [value.re, value.im]);
    crate::error(&Vec::from_iter(found), &Vec::from_iter(truth))
}

/// The matrix's row for a coefficient.
fn wave(shape: &[usize], is_centred: bool, coefficient: usize) -> Vec<Complex<f64>> {
    let (len, frequencies) = (shape.iter().product(), indices(coefficient, shape));
    let turns = |((k, i), &n): ((&f64, f64), &usize)| {
        let origin = if is_centred { (n / 2) as f64 } else { 0.0 };
        (k - origin) * (i - origin) % n as f64 / n as f64
    };
    let angle =
        |i| -TAU * frequencies.iter().zip(indices(i, shape)).zip(shape).map(turns).sum::<f64>();
    (0..len).map(|i| Complex::cis(angle(i)) / (len as f64).sqrt()).collect()
}

fn both_products_match_their_sums(device: &Device) {
    fn check<T: Real>(device: &Device, shape: &[usize], is_centred: bool) {
        let len = shape.iter().product::<usize>();
        let positions = random_positions(len, len.min(9), 1).unwrap();
        let rows = Vec::from_iter(positions.iter().map(|&k| wave(shape, is_centred, k)));
        let (x, y) = (signal::<f64>(len, 1), signal::<f64>(rows.len(), 2));
        let image = rows.iter().map(|row| row.iter().zip(&x).map(|(a, x)| a * x).sum());
        let back = (0..len).map(|i| rows.iter().zip(&y).map(|(row, y)| row[i].conj() * y).sum());
        let (image, back) = (Vec::from_iter(image), Vec::from_iter(back));

        let close = |found: &[Complex<T>], truth: &[Complex<f64>]| {
            let roundings = error(found, truth) / T::epsilon().widen();
            assert!(roundings < 24.0, "{shape:?} in {}, {is_centred}: {roundings}", T::NAME);
        };
        let plain = Fourier::<T>::new(shape).unwrap();
        let whole = if is_centred { plain.centred() } else { plain };
        let spectrum = measure(device, &whole, &signal(len, 1)).unwrap();
        close(&Vec::from_iter(positions.iter().map(|&k| spectrum[k])), &image);
        close(&back_project(device, &whole, &spectrum).unwrap(), &x);
        let sampled = whole.sampled(&positions).unwrap();
        close(&measure(device, &sampled, &signal(len, 1)).unwrap(), &image);
        close(&back_project(device, &sampled, &signal(rows.len(), 2)).unwrap(), &back);
    }
    for shape in [&[1][..], &[8], &[67], &[23, 18], &[5, 1], &[3, 71, 2], &[4, 5, 7]] {
        check::<f32>(device, shape, false);
        check::<f64>(device, shape, true);
    }
    check::<f32>(device, &[4375], true);
    check::<f64>(device, &[2, 1050, 2], true);
}

fn an_odd_length_is_centred_as_in_numpy(device: &Device) {
    let transform = Fourier::<f64>::new(&[3]).unwrap().centred();
    let found = measure(device, &transform, &[1.0, 2.0, 3.0].map(Complex::from)).unwrap();
    assert!(error(&found, &[Complex::I, Complex::from(12f64.sqrt()), -Complex::I]) < 1e-15);
}

fn a_batch_of_spikes_comes_back_from_a_third_of_the_spectrum(device: &Device) {
    let positions = random_positions(150, 50, 1).unwrap();
    let sensor = Fourier::<f32>::new(&[10, 15]).unwrap().sampled(&positions).unwrap().centred();
    let spikes = [[3, 77], [40, 149]].map(|[first, second]| {
        let mut x = vec![Complex::ZERO; 150];
        (x[first], x[second]) = (Complex::new(3.0, -4.0), Complex::new(0.0, 2.0));
        x
    });
    let batch = spikes.each_ref().map(|x| measure(&Device::cpu(), &sensor, x).unwrap());
    let outcomes = Iht::new(2).run_complex_batch(device, &sensor, &batch).unwrap();
    for (found, x) in outcomes.into_iter().map(Result::unwrap).zip(spikes) {
        assert!(found.stop.is_converged());
        assert!(found.signal.iter().zip(x).all(|(found, x)| (found - x).norm() < 1e-4));
    }
}

#[test]
fn column_lengths_are_exact() {
    let sensor = Fourier::<f64>::new(&[4, 5]).unwrap().sampled(&[7, 0, 3, 19, 8]).unwrap();
    assert_eq!((sensor.shape(), sensor.column_norms().unwrap()), ((5, 20), vec![0.5; 20]));
}

#[test]
fn bad_transforms_are_refused() {
    assert_fails(Fourier::<f32>::new(&[]), "one, two or three lengths");
    assert_fails(Fourier::<f32>::new(&[2, 2, 2, 2]), "one, two or three lengths");
    assert_fails(Fourier::<f32>::new(&[2, 0, 2]), "the shape is [2, 0, 2]");
    assert_fails(Fourier::<f32>::new(&[1 << 15, 1 << 15]), "exceeds the limit");
    let whole = || Fourier::<f32>::new(&[2, 3]).unwrap();
    assert_fails(whole().sampled(&[]), "no position");
    assert_fails(whole().sampled(&[6]), "position 6 is past the 6");
    assert_fails(whole().sampled(&[4, 4]), "position 4 is sampled twice");
    assert_fails(whole().apply(&signal(5, 1), &mut signal(6, 1)), "x should have 6 values, not 5");
}
