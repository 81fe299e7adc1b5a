//! Complex AMP.

use compressed_sensing::complex::{Complex, FromReal, measure};
use compressed_sensing::generate::{gaussian_matrix, random_positions};
use compressed_sensing::{Amp, BasisPursuit, Device, Real, Stop};
use testkit::assert_fails;

use super::{Plain, Value, difference, error, length, narrowed};
use crate::amp_noise::{median, normal};

testkit::on_every_device!(early_iterations_match_the_paper, a_batch_converges_or_settles);

/// Circular normal values, whose mean square is 1.
fn circular(len: usize, seed: u64) -> Vec<Value> {
    let parts = normal(2 * len, seed);
    parts.chunks(2).map(|pair| Complex::new(pair[0], pair[1]) / 2f64.sqrt()).collect()
}

fn gaussian(rows: usize, columns: usize, seed: u64) -> Plain {
    Plain { columns, entries: circular(rows * columns, seed + 1000) }
}

/// Entries of modulus 1, at any phase.
fn sparse(len: usize, sparsity: usize, seed: u64) -> Vec<Value> {
    let mut x = vec![Value::ZERO; len];
    let places = random_positions(len, sparsity, seed).unwrap();
    for (place, value) in places.into_iter().zip(circular(sparsity, seed + 2000)) {
        x[place] = value / length(&[value]);
    }
    x
}

fn with_noise(y: &[Value], deviation: f64, seed: u64) -> Vec<Value> {
    y.iter().zip(circular(y.len(), seed)).map(|(y, noise)| y + noise * deviation).collect()
}

fn early_iterations_match_the_paper(device: &Device) {
    /// The best threshold with half as many measurements as unknowns.
    const ALPHA: f64 = 0.78916;
    let mut plain = gaussian(30, 60, 1);
    let norms = Vec::from_iter((0..60).map(|j| length(&plain.column(j))));
    plain.entries.iter_mut().zip(norms.iter().cycle()).for_each(|(entry, norm)| *entry /= norm);
    let y = plain.times(&sparse(60, 5, 1));
    let (mut x, mut z) = (vec![Value::ZERO; 60], y.clone());
    for _ in 0..4 {
        let (threshold, mut onsager) = (ALPHA * length(&z) / 30f64.sqrt(), 0.0);
        for (x, correlation) in x.iter_mut().zip(plain.adjoint_times(&z)) {
            let noisy = *x + correlation;
            let cut = threshold / length(&[noisy]);
            *x = noisy * (1.0 - cut).max(0.0);
            onsager += if cut < 1.0 { (1.0 - cut / 2.0) / 30.0 } else { 0.0 };
        }
        let residual = difference(&y, &plain.times(&x));
        z = residual.iter().zip(z).map(|(residual, z)| residual + z * onsager).collect();
    }
    let amp = Amp::default().damping(0.0).max_iterations(4);
    let found = amp.run_complex(device, &plain.dense::<f64>(), &y).unwrap();
    assert!(error(&found.signal, &x) < 1e-4);
}

fn a_batch_converges_or_settles(device: &Device) {
    fn check<T: Real>(device: &Device, scale: f64) {
        let plain = gaussian(24, 40, 1);
        let x = Vec::from_iter(sparse(40, 2, 1).into_iter().map(|x| x * scale));
        let y = plain.times(&x);
        let batch = [narrowed::<T>(&y), narrowed(&with_noise(&y, 0.05 * scale, 1))];
        let found = Amp::default().run_complex_batch(device, &plain.dense(), &batch).unwrap();
        let [exact, noisy] = [0, 1].map(|i| found[i].as_ref().unwrap());
        assert_eq!((exact.stop, noisy.stop), (Stop::Converged, Stop::Settled));
        assert!(error(&exact.signal, &x) < 1e-5 && error(&noisy.signal, &x) < 0.05);
        assert!((0.03..0.07).contains(&(noisy.noise.unwrap() / scale)));
    }
    check::<f32>(device, 1e30);
    if device.gpu().is_none() {
        check::<f64>(device, 1e-200);
    }
}

/// With half as many measurements as unknowns, the limit is 0.458 nonzeros for each, and for real
/// signals 0.386.
#[test]
fn it_recovers_more_than_real_amp_can() {
    let recovers = |sparsity: usize, seed: u64| {
        let (plain, x) = (gaussian(200, 400, seed), sparse(400, sparsity, seed));
        let amp = Amp::default().tolerance(1e-5).max_iterations(500);
        let found =
            amp.run_complex(&Device::cpu(), &plain.dense::<f32>(), &narrowed(&plain.times(&x)));
        error(&found.unwrap().signal, &x) < 1e-3
    };
    let successes = |sparsity| (0..5).filter(|&seed| recovers(sparsity, seed)).count();
    assert!(successes(80) >= 4 && successes(105) == 0);
}

#[test]
fn with_noise_it_is_near_basis_pursuit() {
    for (rows, columns, deviation) in
        [(50, 100, 0.003), (50, 100, 0.6), (60, 60, 0.1), (100, 50, 0.1)]
    {
        let (mut by_amp, mut by_pursuit, mut noises) = (Vec::new(), Vec::new(), Vec::new());
        for seed in 0..7 {
            let (plain, x) = (gaussian(rows, columns, seed), sparse(columns, 5, seed));
            let (matrix, y) = (plain.dense::<f64>(), with_noise(&plain.times(&x), deviation, seed));
            let found = Amp::default().run_complex(&Device::cpu(), &matrix, &y).unwrap();
            assert_eq!(found.stop, Stop::Settled);
            by_amp.push(error(&found.signal, &x));
            noises.push(found.noise.unwrap() / deviation);
            let pursuit = BasisPursuit::default().noise(deviation * (rows as f64).sqrt());
            let found = pursuit.tolerance(1e-4).run_complex(&Device::cpu(), &matrix, &y);
            by_pursuit.push(error(&found.unwrap().signal, &x));
        }
        let (ratio, noise) = (median(by_amp) / median(by_pursuit), median(noises));
        println!("{rows}×{columns}: {ratio:.2} times the error, {noise:.2} times the noise");
        assert!(ratio <= 1.5 && (0.7..1.4).contains(&noise));
    }
}

/// A real matrix keeps the parts apart, so the noise that AMP thresholds is not circular.
#[test]
fn a_real_matrix_makes_it_diverge() {
    let operator = FromReal::new(gaussian_matrix::<f64>(200, 400, 0.0, 1).unwrap());
    let y = measure(&Device::cpu(), &operator, &sparse(400, 30, 1)).unwrap();
    assert_fails(Amp::default().run_complex(&Device::cpu(), &operator, &y), "use basis pursuit");
}
