//! Total variation with a bound or a λ, at the edges of what it can be asked.

use std::ops::ControlFlow;

use approx::assert_abs_diff_eq;
use compressed_sensing::generate::gaussian_matrix;
use compressed_sensing::{DenseMatrix, Device, Error, Stop, TvDenoise, TvRecover};
use testkit::assert_fails;

use super::oracle::{Fit, norm};
use super::{SHAPE, half_of_the_dct, noisy, scene};
use crate::{changed, eighths, error, matrix};

testkit::on_every_device!(a_constant_picture_comes_at_once, each_signal_of_a_batch_is_on_its_own);

fn identity(len: usize) -> DenseMatrix<f64> {
    matrix(len, &Vec::from_iter((0..len * len).map(|i| f64::from(i / len == i % len))))
}

fn a_constant_picture_comes_at_once(device: &Device) {
    let (identity, y) = (identity(4), [1.0, 2.0, 3.0, 6.0]);
    let bounds = [3.75, 8.0, f64::INFINITY].map(Fit::Bound);
    for fit in bounds.into_iter().chain([3.0, 1e300, f64::INFINITY].map(Fit::Lambda)) {
        let found = fit.tv(&[2, 2]).run(device, &identity, &y).unwrap();
        assert_eq!((found.stop, found.iterations), (Stop::Converged, 0), "{fit:?}");
        assert_abs_diff_eq!(found.signal[..], [3.0; 4], epsilon = 1e-12);
        assert_abs_diff_eq!(found.residual, (14.0f64 / 50.0).sqrt(), epsilon = 1e-12);
    }
    for fit in [Fit::Bound(0.1), Fit::Lambda(0.1)] {
        let one_pixel = fit.tv(&[1]).run(device, &matrix(1, &[2.0]), &[3.0]).unwrap();
        assert_eq!(one_pixel.signal, [1.5]);
    }
}

fn each_signal_of_a_batch_is_on_its_own(device: &Device) {
    let sensor = half_of_the_dct(SHAPE);
    let y = noisy(&sensor, &scene(SHAPE), 0.2);
    let batch = [0.01, 1.0, 0.0, 3.0].map(|factor| Vec::from_iter(y.iter().map(|y| factor * y)));
    for fit in [Fit::Bound(0.2), Fit::Lambda(0.1)] {
        let solver = fit.tv(&SHAPE).max_iterations(8);
        for (found, y) in solver.run_batch(device, &sensor, &batch).unwrap().into_iter().zip(&batch)
        {
            let (found, alone) = (found.unwrap(), solver.run(&Device::cpu(), &sensor, y).unwrap());
            assert_abs_diff_eq!(found.signal[..], alone.signal[..], epsilon = 1e-12);
            assert_abs_diff_eq!(found.residual, alone.residual, epsilon = 1e-12);
        }
    }
}

/// The larger values of λ straddle the least that makes the picture flat.
#[test]
fn the_identity_denoises() {
    let (device, identity, f) = (&Device::cpu(), identity(48), eighths::<f64>(48, 1));
    for shape in [SHAPE, [1, 48]] {
        for lambda in [1e-6, 0.5, 2.0, 3.0, 4.0, 6.0, 9.0, 14.0, 30.0] {
            let expected = TvDenoise::new(lambda).tolerance(1e-10).run(device, &shape, &f).unwrap();
            let found = TvRecover::new(&shape).lambda(lambda).run(device, &identity, &f).unwrap();
            assert_eq!(found.stop, Stop::Converged, "{shape:?}, {lambda}");
            assert_abs_diff_eq!(found.signal[..], expected.signal[..], epsilon = 0.02);
        }
    }
}

#[test]
fn scale_and_offset_change_nothing() {
    let (device, matrix) = (&Device::cpu(), gaussian_matrix::<f64>(24, 48, 0.0, 1).unwrap());
    let narrow = gaussian_matrix::<f32>(24, 48, 0.0, 1).unwrap();
    let fits = |gain: f64, scale: f64| {
        [Fit::Bound(0.2 * gain * scale), Fit::Lambda(0.02 * gain * gain * scale)]
    };
    let y = noisy(&matrix, &scene(SHAPE), 0.2);
    let expected =
        fits(1.0, 1.0).map(|fit| fit.tv(&SHAPE).run(device, &matrix, &y).unwrap().signal);
    for (gain, scale, offset) in [(1.0, 1e25, 0.0), (1e-15, 1e-10, 0.0), (1e15, 1.0, 1000.0)] {
        let raised = Vec::from_iter(scene(SHAPE).iter().map(|x| x + offset));
        let y =
            Vec::from_iter(noisy(&matrix, &raised, 0.2).iter().map(|y| (y * gain * scale) as f32));
        let narrow = changed(&narrow, |_, value| value * gain as f32);
        for (fit, expected) in fits(gain, scale).into_iter().zip(&expected) {
            let found = fit.tv(&SHAPE).run(device, &narrow, &y).unwrap();
            let x = Vec::from_iter(found.signal.iter().map(|&x| f64::from(x) / scale - offset));
            assert!(found.stop == Stop::Converged && error(&x, expected) < 2e-3, "{fit:?}");
        }
    }
}

#[test]
fn no_noise_is_an_exact_fit_and_hardly_any_is_near_one() {
    let (device, matrix) = (&Device::cpu(), gaussian_matrix::<f64>(24, 48, 0.0, 1).unwrap());
    let y = noisy(&matrix, &scene(SHAPE), 0.0);
    let run = |solver: TvRecover| solver.run(device, &matrix, &y).unwrap();
    let exact = run(TvRecover::new(&SHAPE)).signal;
    assert_eq!(run(TvRecover::new(&SHAPE).lambda(1.0).noise(0.0)).signal, exact);
    assert_eq!(run(TvRecover::new(&SHAPE).noise(1.0).lambda(0.0)).signal, exact);
    for fit in [Fit::Bound(1e-300), Fit::Bound(1e-3), Fit::Lambda(1e-300)] {
        let found = run(fit.tv(&SHAPE));
        assert!(found.stop == Stop::Converged && error(&found.signal, &exact) < 5e-3, "{fit:?}");
    }
}

#[test]
fn what_cannot_be_done_is_said() {
    let (device, tall) = (&Device::cpu(), gaussian_matrix::<f64>(100, 48, 0.0, 1).unwrap());
    let y = noisy(&tall, &scene(SHAPE), 1.0);
    let run = |solver: TvRecover| solver.run(device, &tall, &y);
    assert_fails(run(Fit::Bound(0.3).tv(&SHAPE)), "no picture was found that comes within");
    assert_fails(run(Fit::Bound(-1.0).tv(&SHAPE)), "the noise is -1");
    assert_fails(run(Fit::Lambda(f64::NAN).tv(&SHAPE)), "lambda is NaN");
    let cancelled = Fit::Bound(1.0).tv(&SHAPE).on_progress(|_| ControlFlow::Break(()));
    assert_eq!(run(cancelled).unwrap_err(), Error::Cancelled);

    let zero = changed(&tall, |_, _| 0.0);
    assert_fails(Fit::Bound(norm(&y) / 2.0).tv(&SHAPE).run(device, &zero, &y), "no picture");
    assert_eq!(Fit::Lambda(1.0).tv(&SHAPE).run(device, &zero, &y).unwrap().signal, [0.0; 48]);
}
