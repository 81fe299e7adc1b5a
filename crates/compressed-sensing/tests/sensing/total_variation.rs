//! Denoising and recovery by total variation.

use approx::assert_abs_diff_eq;
use compressed_sensing::generate::{gaussian_matrix, radial_positions};
use compressed_sensing::{Device, Stop, Subsampled, TvDenoise, TvRecover, measure};
use testkit::assert_fails;

use crate::{eighths, error};

testkit::on_every_device!(
    small_known_answers,
    the_gap_bounds_the_objective,
    a_drawing_is_recovered,
    residuals_are_those_of_the_answers,
);

fn small_known_answers(device: &Device) {
    let check = |shape: &[usize], f: &[f64], lambda, x: &[f64]| {
        let found = TvDenoise::new(lambda).tolerance(1e-13).run(device, shape, f).unwrap();
        assert_eq!(found.stop, Stop::Converged);
        assert_abs_diff_eq!(found.signal[..], x, epsilon = 1e-6);
    };
    check(&[1, 2], &[0.0, 1.0], 0.1, &[0.1, 0.9]);
    check(&[2, 1], &[0.0, 1.0], 0.1, &[0.1, 0.9]);
    check(&[4, 4], &[0.0, 0.0, 1.0, 1.0].repeat(4), 0.2, &[0.1, 0.1, 0.9, 0.9].repeat(4));
    check(&[2, 2], &[0.0, 0.0, 1.0, 1.0], 0.2, &[0.2, 0.2, 0.8, 0.8]);
    check(&[2, 2], &[1.0, 2.0, 3.0, 6.0], f64::INFINITY, &[3.0; 4]);
    check(&[2, 2], &[1.0, 2.0, 3.0, 6.0], 0.0, &[1.0, 2.0, 3.0, 6.0]);
    check(&[3], &[7.0; 3], 1.0, &[7.0; 3]);
    let f = [1.0, 3.0, 2.0, 8.0, 9.0, 7.0, 8.0, -2.0, 0.0, 4.0];
    check(&[10], &f, 1.0, &[2.0, 2.5, 2.5, 7.5, 7.5, 7.5, 7.5, 0.0, 0.0, 3.0]);
    check(&[10], &f, 3.0, &[3.0, 3.0, 3.0, 6.5, 6.5, 6.5, 6.5, 5.0 / 3.0, 5.0 / 3.0, 5.0 / 3.0]);
    check(&[10], &f, 20.0, &[4.0; 10]);
}

fn objective(x: &[f64], f: &[f64], width: usize, lambda: f64) -> f64 {
    let term = |i: usize| {
        let down = x.get(i + width).map_or(0.0, |below| below - x[i]);
        let across = if (i + 1).is_multiple_of(width) { 0.0 } else { x[i + 1] - x[i] };
        (x[i] - f[i]).powi(2) / 2.0 + lambda * down.hypot(across)
    };
    (0..x.len()).map(term).sum()
}

fn the_gap_bounds_the_objective(device: &Device) {
    let shape = if device.gpu().is_some() { [13, 23] } else { [70, 601] };
    let f = eighths::<f64>(shape[0] * shape[1], 1);
    let best = TvDenoise::new(0.7).tolerance(1e-6).run(&Device::cpu(), &shape, &f).unwrap().signal;
    let least = objective(&best, &f, shape[1], 0.7);
    for i in (0..f.len()).step_by(f.len() / 7) {
        for nudge in [-0.5, 0.5] {
            let mut nudged = best.clone();
            nudged[i] += nudge;
            assert!(objective(&nudged, &f, shape[1], 0.7) > least);
        }
    }
    // In f32, far from 0 and at a scale whose squares overflow.
    let far: Vec<f32> = f.iter().map(|f| ((f + 100.0) * 1e25) as f32).collect();
    let found = TvDenoise::new(0.7e25).tolerance(1e-3).run(device, &shape, &far).unwrap();
    let x: Vec<f64> = found.signal.iter().map(|&x| f64::from(x) / 1e25 - 100.0).collect();
    let excess = objective(&x, &f, shape[1], 0.7) / least - 1.0;
    assert!(
        found.stop == Stop::Converged
            && excess <= found.gap.unwrap() + 1e-5
            && found.gap <= Some(1e-3)
    );
}

/// Fast gradient projection as it is written, without restarts.
fn plain_denoise(f: &[f64], width: usize, lambda: f64, iterations: usize) -> Vec<f64> {
    let picture = |p: &[[f64; 2]]| -> Vec<f64> {
        let before = |i: usize, by, axis: usize| i.checked_sub(by).map_or(0.0, |j| p[j][axis]);
        let pixel = |i: usize| f[i] + p[i][0] - before(i, width, 0) + p[i][1] - before(i, 1, 1);
        (0..f.len()).map(pixel).collect()
    };
    let mut field = vec![[0.0; 2]; f.len()];
    let (mut ahead, mut age) = (field.clone(), 1.0f64);
    for _ in 0..iterations {
        let (x, next_age) = (picture(&ahead), 0.5 + (0.25 + age * age).sqrt());
        for i in 0..f.len() {
            let down = x.get(i + width).map_or(0.0, |below| below - x[i]);
            let across = if (i + 1).is_multiple_of(width) { 0.0 } else { x[i + 1] - x[i] };
            let moved = [ahead[i][0] + down / 8.0, ahead[i][1] + across / 8.0];
            let new = moved.map(|part| part / (moved[0].hypot(moved[1]) / lambda).max(1.0));
            ahead[i] = [0, 1].map(|k| new[k] + (age - 1.0) / next_age * (new[k] - field[i][k]));
            field[i] = new;
        }
        age = next_age;
    }
    picture(&field)
}

/// The CPU gives each thread a band of rows, and takes several steps in one sweep.
#[test]
fn bands_and_sweeps_leave_no_trace() {
    for shape @ [rows, columns] in [[203, 500], [33_000, 3], [2, 128], [5, 2]] {
        let f = eighths::<f64>(rows * columns, 1);
        let solver =
            TvDenoise::new(0.7).tolerance(0.0).max_iterations(if rows > 5 { 19 } else { 7 });
        let [whole, banded] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| solver.run(&Device::cpu(), &shape, &f).unwrap())
        });
        assert!(error(&whole.signal, &plain_denoise(&f, columns, 0.7, whole.iterations)) < 1e-13);
        assert!(whole.signal == banded.signal);
        assert_eq!((whole.gap, whole.residual), (banded.gap, banded.residual));
    }
}

/// The running sum of f − x stays within λ, and touches it wherever x jumps.
#[test]
fn a_signal_is_solved_exactly() {
    for (len, lambda) in [(1, 1.0), (2, 9.0), (500, 0.01), (500, 1.5), (5000, 40.0)] {
        let f = eighths::<f64>(len, 1);
        let (x, mut sum) =
            (TvDenoise::new(lambda).run(&Device::cpu(), &[len], &f).unwrap().signal, 0.0f64);
        for i in 0..len {
            sum += x[i] - f[i];
            match x.get(i + 1).map(|next| next - x[i]) {
                Some(jump) if jump.abs() > 1e-9 => {
                    assert_abs_diff_eq!(sum, lambda.copysign(jump), epsilon = 1e-9)
                }
                Some(_) => assert!(sum.abs() <= lambda + 1e-9),
                None => assert_abs_diff_eq!(sum, 0.0, epsilon = 1e-9),
            }
        }
    }
}

fn a_drawing_is_recovered(device: &Device) {
    let drawing: Vec<f32> = (0..256)
        .map(|i| if (3..9).contains(&(i / 16)) && i % 16 > 6 { 3e20 } else { 1e20 })
        .collect();
    let sensor = Subsampled::fourier(&[16, 16], &radial_positions(&[16, 16], 6).unwrap()).unwrap();
    let solver = TvRecover::new(&[16, 16]).max_iterations(160);
    let found = solver.run(device, &sensor, &measure(device, &sensor, &drawing).unwrap()).unwrap();
    assert!(error(&found.signal, &drawing) < 0.01 && found.residual < 1e-5, "{found:?}");
}

fn residuals_are_those_of_the_answers(device: &Device) {
    let f = Vec::from_iter(eighths::<f64>(77, 1).into_iter().map(|value| value + 3.0));
    for (shape, lambda) in [([7, 11], 0.5), ([1, 77], 0.5), ([7, 11], 1e3)] {
        let found = TvDenoise::new(lambda).max_iterations(16).run(device, &shape, &f).unwrap();
        assert_abs_diff_eq!(found.residual, error(&found.signal, &f), epsilon = 1e-12);
    }
    let (matrix, batch) = (gaussian_matrix(9, 20, 0.0, 1).unwrap(), [eighths(9, 1), eighths(9, 2)]);
    let found = TvRecover::new(&[4, 5]).max_iterations(5).run_batch(device, &matrix, &batch);
    for (found, y) in found.unwrap().into_iter().map(Result::unwrap).zip(&batch) {
        let fitted: Vec<f64> = measure(&Device::cpu(), &matrix, &found.signal).unwrap();
        assert_abs_diff_eq!(found.residual, error(&fitted, y), epsilon = 1e-12);
    }
}

#[test]
fn any_operator_will_do() {
    let (device, steps) = (&Device::cpu(), Vec::from_iter((0..100).map(|i| f64::from(i / 30))));
    let matrix = gaussian_matrix(30, 100, 0.0, 1).unwrap();
    let found = TvRecover::new(&[100])
        .tolerance(1e-8)
        .run(device, &matrix, &measure(device, &matrix, &steps).unwrap())
        .unwrap();
    assert!(found.stop == Stop::Converged && error(&found.signal, &steps) < 1e-5, "{found:?}");
}

#[test]
fn what_cannot_be_done_is_said() {
    let device = &Device::cpu();
    assert_eq!(
        TvDenoise::new(0.7)
            .tolerance(1e-12)
            .run(device, &[9, 9], &eighths::<f32>(81, 1))
            .unwrap()
            .stop,
        Stop::Stalled
    );
    assert_fails(TvDenoise::new(-1.0).run(device, &[1], &[1.0]), "lambda is -1");
    assert_fails(TvDenoise::new(1.0).run(device, &[2, 2], &[1.0]), "should have 4 values");
    for device in [device, &Device::simulated(90)] {
        let run = |values: &[f64]| TvDenoise::new(1.0).run(device, &[values.len()], values);
        assert_fails(run(&[1.0, f64::NAN]), "NaN at position 1");
        assert_fails(run(&[vec![1.0; 40], vec![f64::INFINITY; 30]].concat()), "inf at position 40");
        assert_fails(run(&[f64::MAX, f64::MAX, f64::MIN]), "range of the input overflows");
    }
    assert_fails(
        TvRecover::new(&[3]).run(device, &crate::matrix(1, &[1.0, 1.0]), &[1.0]),
        "operator of 2 columns",
    );
}
