//! No result is blown up or worse than x = 0, and a solver that is still improving has not stalled.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use compressed_sensing::generate::{SparseProblem, gaussian_matrix, random_positions};
use compressed_sensing::{
    Amp, DenseMatrix, Device, Error, Htp, Iht, Omp, Operator, Real, Recovery, Stop, TvRecover,
    Vamp, measure,
};
use testkit::assert_fails;

use crate::{eighths, error, matrix};

testkit::on_every_device!(
    iht_gives_its_best_iterate,
    each_signal_of_a_batch_has_its_own_best,
    vamp_refuses_magnified_noise,
    vamp_keeps_a_sparse_signal_whose_terms_cancel,
    a_pursuit_refuses_a_blown_up_fit,
    an_overshoot_that_is_cut_short_gives_zero,
    slow_progress_is_no_stall,
    vamp_settles_where_y_is_not_fitted,
    an_overflow_in_vamp_spares_the_rest,
);

/// exp(−(i − j)² / width), whose rows may be only every few.
fn blur<T: Real>((rows, columns): (usize, usize), width: f64) -> DenseMatrix<T> {
    let offset = |cell: usize| (cell / columns * columns / rows) as f64 - (cell % columns) as f64;
    let values = (0..rows * columns).map(|cell| T::of((-offset(cell).powi(2) / width).exp()));
    DenseMatrix::from_rows(rows, columns, &Vec::from_iter(values)).unwrap()
}

/// The measurements of some (position, value) spikes, with noise of about this deviation.
fn blurred<T: Real>(matrix: &DenseMatrix<T>, spikes: &[(usize, f64)], noise: f64) -> Vec<T> {
    let (rows, columns) = matrix.shape();
    let mut x = vec![T::zero(); columns];
    spikes.iter().for_each(|&(position, value)| x[position] = T::of(value));
    let clean = measure(&Device::cpu(), matrix, &x).unwrap();
    clean.into_iter().zip(eighths::<T>(rows, 1)).map(|(y, e)| y + e * T::of(noise / 2.3)).collect()
}

fn true_residual<T: Real>(matrix: &DenseMatrix<T>, y: &[T], found: &Recovery<T>) -> f64 {
    error(&measure(&Device::cpu(), matrix, &found.signal).unwrap(), y)
}

fn iht_gives_its_best_iterate(device: &Device) {
    let matrix = blur::<f64>((60, 60), 32.0);
    let y = blurred(&matrix, &[(10, 1.0), (30, -1.5), (50, 1.0)], 0.0);
    let mut least = 1.0;
    for iterations in [1, 2, 3, 4, 5, 7, 8, 9, 12, 19, 20] {
        let found = Iht::new(3).max_iterations(iterations).run(device, &matrix, &y).unwrap();
        assert_relative_eq!(found.residual, true_residual(&matrix, &y, &found), epsilon = 1e-12);
        assert!(found.residual <= least + 1e-12, "{} after {iterations}", found.residual);
        least = found.residual;
    }
    assert!(least < 0.9, "{least}");
}

/// From the first measurements, both solvers take columns 0, 1, 2 and 1, of which 0 fits best.
fn each_signal_of_a_batch_has_its_own_best(device: &Device) {
    let matrix = matrix(3, &[1.0, -0.4, 0.0, 0.0, -0.7, 1.0, 0.0, 0.6, 0.0]);
    let batch = [[1.0, 0.9, 3.05], [0.0, 2.0, 0.0]];
    for outcomes in [
        Iht::new(1).max_iterations(4).run_batch(device, &matrix, &batch),
        Htp::new(1).max_iterations(4).run_batch(device, &matrix, &batch),
    ] {
        let found: Vec<_> = outcomes.unwrap().into_iter().map(Result::unwrap).collect();
        assert_eq!((found[0].stop, found[1].stop), (Stop::IterationLimit, Stop::Converged));
        assert_abs_diff_eq!(found[0].signal[..], [1.0, 0.0, 0.0], epsilon = 1e-12);
        assert_abs_diff_eq!(found[1].signal[..], [0.0, 0.0, 2.0], epsilon = 1e-12);
        assert_relative_eq!(
            found[0].residual,
            true_residual(&matrix, &batch[0], &found[0]),
            epsilon = 1e-12
        );
    }
}

fn vamp_refuses_magnified_noise(device: &Device) {
    fn check<T: Real>(device: &Device, shape: (usize, usize), width: f64) {
        let matrix = blur::<T>(shape, width);
        let y = blurred(&matrix, &[(15, 1.0)], 0.01);
        assert_fails(
            Vamp::default().max_iterations(16).run(device, &matrix, &y),
            "magnifies noise",
        );
    }
    check::<f64>(device, (30, 30), 18.0);
    check::<f32>(device, (30, 30), 18.0);
    check::<f64>(device, (30, 30), 7.0);
    check::<f64>(device, (20, 40), 60.0);

    let matrix = blur::<f64>((30, 30), 7.0);
    let exact = Vamp::default().run(device, &matrix, &blurred(&matrix, &[(15, 1.0)], 0.0));
    assert_abs_diff_eq!(exact.unwrap().signal[15], 1.0, epsilon = 1e-6);
}

#[test]
fn given_time_vamp_finds_a_blurred_spike_in_noise_or_says_that_it_cannot() {
    let (matrix, mut recovered) = (blur::<f64>((30, 30), 18.0), 0);
    for place in 10..20 {
        let y = blurred(&matrix, &[(place, 1.0)], 0.01);
        match Vamp::default().run(&Device::cpu(), &matrix, &y) {
            Ok(Recovery { signal, .. }) => {
                let near: f64 = signal[place - 1..=place + 1].iter().sum();
                assert_abs_diff_eq!(near, 1.0, epsilon = 0.25);
                assert!(signal.iter().all(|x| x.abs() < 2.0), "{signal:?}");
                recovered += 1;
            }
            refused => assert_fails(refused, "magnifies noise"),
        }
    }
    assert!(recovered >= 3, "{recovered}");
}

fn vamp_keeps_a_sparse_signal_whose_terms_cancel(device: &Device) {
    let matrix = gaussian_matrix::<f64>(30, 50, 1000.0, 1).unwrap();
    let y = blurred(&matrix, &[(3, 1.0), (20, -1.0)], 0.0);
    let found = Vamp::default().tolerance(1e-6).run(device, &matrix, &y).unwrap();
    assert_abs_diff_eq!([found.signal[3], found.signal[20]][..], [1.0, -1.0], epsilon = 1e-4);
}

fn a_pursuit_refuses_a_blown_up_fit(device: &Device) {
    let (matrix, y) =
        (matrix(3, &[1.0, 1.0, 0.0, 0.0, 1e-3, 0.0, 0.0, 0.0, 1.0]), [1.0, 1.0, 1e-4]);
    assert_fails(Htp::new(2).run(device, &matrix, &y), "too alike");
    assert_fails(Omp::new(2).max_iterations(2).run(device, &matrix, &y), "too alike");
    // An exact fit is believed.
    for found in [Htp::new(3).run(device, &matrix, &y), Omp::new(3).run(device, &matrix, &y)] {
        assert_abs_diff_eq!(found.unwrap().signal[..], [-999.0, 1000.0, 1e-4], epsilon = 1e-5);
    }
}

fn an_overshoot_that_is_cut_short_gives_zero(device: &Device) {
    let SparseProblem { matrix, measurements: y, .. } =
        SparseProblem::<f64>::gaussian(38, 40, 20, 1).unwrap();
    for found in [
        Amp::default().max_iterations(1).run(device, &matrix, &y),
        Iht::new(40).step(2.0).max_iterations(1).run(device, &matrix, &y),
    ] {
        let Recovery { signal, residual, stop, .. } = found.unwrap();
        assert_eq!((signal, residual, stop), (vec![0.0; 40], 1.0, Stop::IterationLimit));
    }
    // This one grows too slowly to blow up, but will not come back.
    let growing = Iht::new(1).step(2.001).run(device, &crate::matrix(1, &[1.0]), &[1.0]);
    assert!(matches!(growing, Err(Error::Diverged { .. })), "{growing:?}");
}

fn slow_progress_is_no_stall(device: &Device) {
    let (matrix, y) = (matrix(2, &[1.0, 0.0, 0.0, 0.005]), [1.0, 1.0]);
    let run =
        |iterations| Iht::new(2).step(1.0).max_iterations(iterations).run(device, &matrix, &y);
    let (sooner, later) = (run(200).unwrap(), run(300).unwrap());
    assert_eq!((later.stop, later.iterations), (Stop::IterationLimit, 300));
    assert!(later.residual < sooner.residual);
}

fn vamp_settles_where_y_is_not_fitted(device: &Device) {
    let found = Vamp::default().run(device, &matrix(2, &[1.0, 1.0]), &[1.0, 1.000001]).unwrap();
    assert_eq!(found.stop, Stop::Settled);
}

fn an_overflow_in_vamp_spares_the_rest(device: &Device) {
    let matrix = DenseMatrix::from_rows(2, 2, &[1.0f32, 1.0, 0.0, 0.1]).unwrap();
    let mut found = Vamp::default().run_batch(device, &matrix, &[[0.0, 3e38], [2.0, 0.0]]).unwrap();
    assert_abs_diff_eq!(found.pop().unwrap().unwrap().signal[..], [2.0, 0.0], epsilon = 1e-4);
    assert_fails(found.remove(0), "too large for f32");
}

#[test]
fn whatever_the_blur_a_result_is_sound() {
    let device = &Device::cpu();
    for (shape, width) in [((40, 40), 4.0), ((40, 40), 50.0), ((20, 60), 30.0), ((60, 30), 18.0)] {
        let matrix = blur::<f64>(shape, width);
        let places = random_positions(shape.1, 3, 1).unwrap();
        let y = blurred(&matrix, &Vec::from_iter(places.into_iter().zip([1.0, -1.5, 1.0])), 0.01);
        for limit in [1, 2, 3, 5, 20, 1000] {
            let outcomes = [
                Iht::new(6).max_iterations(limit).run(device, &matrix, &y),
                Htp::new(6).max_iterations(limit).run(device, &matrix, &y),
                Omp::new(6).max_iterations(limit).run(device, &matrix, &y),
                Amp::default().max_iterations(limit).run(device, &matrix, &y),
                Vamp::default().max_iterations(limit).run(device, &matrix, &y),
                TvRecover::new(&[shape.1]).max_iterations(limit).run(device, &matrix, &y),
            ];
            for (solver, outcome) in outcomes.into_iter().enumerate() {
                let case = format!("solver {solver}, {shape:?}, width {width}, limit {limit}");
                let Ok(found) = outcome else {
                    assert!(matches!(outcome, Err(Error::Diverged { .. })), "{case}");
                    continue;
                };
                let residual = true_residual(&matrix, &y, &found);
                assert!(residual <= 1.0 && (residual - found.residual).abs() < 1e-9, "{case}");
                assert!(found.signal.iter().all(|value| value.abs() < 1e3), "{case}");
            }
        }
    }
}
