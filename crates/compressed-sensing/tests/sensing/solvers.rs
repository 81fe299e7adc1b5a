use std::ops::ControlFlow;

use approx::assert_abs_diff_eq;
use compressed_sensing::generate::SparseProblem;
use compressed_sensing::{
    Amp, DenseMatrix, Device, Error, Iht, Operator, Real, Recovery, Stop, keep_largest,
};
use testkit::assert_fails;

use crate::{changed, eighths, error};

testkit::on_every_device!(
    recovers_20_of_600_from_200,
    early_iterations_match_the_textbook,
    scale_does_not_matter,
    small_known_answers,
    divergence_is_an_error,
    says_why_it_stopped,
    data_stays_on_the_device,
);

fn both<T: Real>(
    device: &Device,
    sparsity: usize,
    matrix: &DenseMatrix<T>,
    y: &[T],
) -> [Recovery<T>; 2] {
    [
        Iht::new(sparsity).run(device, matrix, y).unwrap(),
        Amp::default().run(device, matrix, y).unwrap(),
    ]
}

fn small<T: Real>() -> SparseProblem<T> {
    SparseProblem::gaussian(90, 270, 6, 2).unwrap()
}

fn recovers<T: Real>(device: &Device, [rows, columns, sparsity]: [usize; 3]) {
    let problem = SparseProblem::<T>::gaussian(rows, columns, sparsity, 1).unwrap();
    for found in both(device, sparsity, &problem.matrix, &problem.measurements) {
        assert_eq!(found.stop, Stop::Converged);
        assert!(error(&found.signal, &problem.signal) < 1e-4);
    }
}

fn recovers_20_of_600_from_200(device: &Device) {
    recovers::<f64>(device, [200, 600, 20]);
    recovers::<f32>(device, [200, 600, 20]);
}

#[test]
fn recovers_50_of_2000_from_500() {
    for device in [Device::cpu(), Device::simulated(90)] {
        recovers::<f64>(&device, [500, 2000, 50]);
        recovers::<f32>(&device, [500, 2000, 50]);
    }
}

/// A faulty step may still converge, so the steps themselves are checked.
fn early_iterations_match_the_textbook(device: &Device) {
    let problem = SparseProblem::<f64>::gaussian(150, 300, 12, 3).unwrap();
    let (norms, y) = (problem.matrix.column_norms().unwrap(), &problem.measurements);
    let unit = changed(&problem.matrix, |column, value| value / norms[column]);
    let times = |x: &[f64]| {
        (0..150)
            .map(|i| (0..300).map(|j| unit.column(j).unwrap()[i] * x[j]).sum())
            .collect::<Vec<f64>>()
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let transposed_times =
        |r: &[f64]| (0..300).map(|j| dot(unit.column(j).unwrap(), r)).collect::<Vec<_>>();
    let blend = |p: f64, a: &[f64], q: f64, b: &[f64]| {
        a.iter().zip(b).map(|(a, b)| p * a + q * b).collect::<Vec<_>>()
    };
    let unscaled = |x: &[f64]| x.iter().zip(&norms).map(|(x, norm)| x / norm).collect::<Vec<_>>();

    let mut x = keep_largest(&Device::cpu(), &transposed_times(y), 12).unwrap();
    for _ in 1..4 {
        let gradient = transposed_times(&blend(1.0, y, -1.0, &times(&x)));
        let on_support: Vec<f64> =
            gradient.iter().zip(&x).map(|(&g, &x)| if x == 0.0 { 0.0 } else { g }).collect();
        let step = dot(&on_support, &on_support) / dot(&times(&on_support), &times(&on_support));
        x = keep_largest(&Device::cpu(), &blend(1.0, &x, step, &gradient), 12).unwrap();
    }
    let found = Iht::new(12).max_iterations(4).run(device, &problem.matrix, y).unwrap();
    assert_abs_diff_eq!(found.signal[..], unscaled(&x)[..], epsilon = 1e-12);

    let (mut carried, mut z) = (vec![0.0; 300], y.clone());
    for _ in 0..4 {
        let threshold = 0.87690 * (dot(&z, &z) / 150.0).sqrt();
        x = blend(1.0, &carried, 1.0, &transposed_times(&z))
            .iter()
            .map(|v| v.signum() * (v.abs() - threshold).max(0.0))
            .collect();
        let onsager = x.iter().filter(|&&value| value != 0.0).count() as f64 / 150.0;
        let corrected = blend(1.0, &blend(1.0, y, -1.0, &times(&x)), onsager, &z);
        (carried, z) = (blend(0.3, &carried, 0.7, &x), blend(0.3, &z, 0.7, &corrected));
    }
    let found =
        Amp::default().damping(0.3).max_iterations(4).run(device, &problem.matrix, y).unwrap();
    assert_abs_diff_eq!(found.signal[..], unscaled(&x)[..], epsilon = 1e-5);
}

fn scale_does_not_matter(device: &Device) {
    let SparseProblem { matrix, signal, measurements, .. } = small::<f32>();
    for (of_matrix, of_y) in [(1e-22, 1e-30), (1e20, 1e30)] {
        let length = |column: usize| of_matrix * (1 + column % 7 * 10) as f32;
        let y: Vec<f32> = measurements.iter().map(|y| y * of_y).collect();
        let truth: Vec<f32> =
            signal.iter().enumerate().map(|(column, x)| x * of_y / length(column)).collect();
        for found in both(device, 6, &changed(&matrix, |column, value| value * length(column)), &y)
        {
            assert!(found.stop == Stop::Converged && error(&found.signal, &truth) < 1e-4);
        }
    }
}

fn small_known_answers(device: &Device) {
    let iht = |rows: usize, a: &[f64], y: &[f64], sparsity| {
        let found = Iht::new(sparsity)
            .run(device, &DenseMatrix::from_rows(rows, a.len() / rows, a).unwrap(), y)
            .unwrap();
        assert!(found.stop.is_converged());
        found.signal
    };
    assert_abs_diff_eq!(
        iht(2, &[1.0, 6.0, 0.0, 8.0], &[1.0, 0.0], 1)[..],
        [1.0, 0.0],
        epsilon = 1e-9
    );
    assert_abs_diff_eq!(
        iht(2, &[1.0, 0.0, 0.0, 0.0, 0.0, 2.0], &[3.0, 4.0], 2)[..],
        [3.0, 0.0, 2.0],
        epsilon = 1e-9
    );
    assert_abs_diff_eq!(
        iht(2, &[10.0, 0.0, 0.0, 1.0], &[10.0, 3.0], 2)[..],
        [1.0, 3.0],
        epsilon = 1e-9
    );
    assert_abs_diff_eq!(
        iht(3, &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0], &[2.0, -2.0, 1.0], 1)[..],
        [2.0, 0.0, 0.0],
        epsilon = 1e-9
    );
    let repeated = iht(2, &[1.0, 1.0, 0.0, 0.0, 0.0, 1.0], &[3.0, 2.0], 3);
    assert_abs_diff_eq!([repeated[0] + repeated[1], repeated[2]][..], [3.0, 2.0], epsilon = 1e-8);

    for found in both(device, 1, &DenseMatrix::from_rows(2, 3, &[0.0; 6]).unwrap(), &[3.0, 4.0]) {
        assert_eq!((found.signal, found.stop), (vec![0.0; 3], Stop::Settled));
    }
    for found in both(device, 1, &small::<f64>().matrix, &[0.0; 90]) {
        assert_eq!(
            (found.signal, found.stop, found.residual),
            (vec![0.0; 270], Stop::Converged, 0.0)
        );
    }
}

fn divergence_is_an_error(device: &Device) {
    let diverged = |result: Result<Recovery<f32>, Error>| {
        assert!(matches!(result, Err(Error::Diverged { .. })), "{result:?}")
    };
    let SparseProblem { matrix, measurements, .. } =
        SparseProblem::<f32>::gaussian(500, 2000, 80, 1).unwrap();
    diverged(Iht::new(80).step(1.0).run(device, &matrix, &measurements));

    let SparseProblem { matrix, measurements, .. } = small();
    diverged(Iht::new(6).step(1e30).run(device, &matrix, &measurements));
    diverged(Iht::new(6).step(30.0).max_iterations(1).run(device, &matrix, &measurements));
    diverged(Amp::default().run(device, &changed(&matrix, |_, value| value + 0.1), &measurements));
}

fn says_why_it_stopped(device: &Device) {
    let SparseProblem { matrix, signal, measurements, .. } = small::<f32>();
    let noisy: Vec<f32> = measurements
        .iter()
        .zip(eighths::<f32>(90, 1))
        .map(|(y, noise)| y + noise / 500.0)
        .collect();
    for found in both(device, 6, &matrix, &noisy) {
        assert!(
            found.stop == Stop::Settled
                && found.residual > 1e-3
                && error(&found.signal, &signal) < 0.05
        );
    }
    let run = |iht: Iht| iht.run(device, &matrix, &measurements);
    assert_eq!(
        run(Iht::new(6).max_iterations(3)).map(|found| (found.stop, found.iterations)),
        Ok((Stop::IterationLimit, 3))
    );
    assert_eq!(run(Iht::new(6).tolerance(1e-12)).unwrap().stop, Stop::Stalled);
    assert_eq!(
        run(Iht::new(6).on_progress(|_| ControlFlow::Break(()))).unwrap_err(),
        Error::Cancelled
    );
}

fn data_stays_on_the_device(device: &Device) {
    let SparseProblem { matrix, measurements, .. } = small::<f32>();
    let run = || {
        let found = Iht::new(6)
            .tolerance(0.0)
            .max_iterations(16)
            .run(device, &matrix, &measurements)
            .unwrap();
        (found.signal, device.gpu().map(|gpu| gpu.activity()))
    };
    let ((first, before), (second, after)) = (run(), run());
    assert_eq!(first, second);
    if let Some((before, after)) = before.zip(after) {
        // The column scales, y and the caution; then two looks at the status, and the answer.
        assert_eq!(after.bytes_uploaded - before.bytes_uploaded, 4 * (270 + 90 + 1));
        assert_eq!(
            (after.synchronisations - before.synchronisations, after.kernels),
            (3, before.kernels)
        );
    }
}

/// A matrix that hides that it is one.
struct Opaque(DenseMatrix<f64>);

impl Operator<f64> for Opaque {
    fn shape(&self) -> (usize, usize) {
        self.0.shape()
    }

    fn apply(&self, x: &[f64], y: &mut [f64]) -> Result<(), Error> {
        self.0.apply(x, y)
    }

    fn apply_adjoint(&self, y: &[f64], x: &mut [f64]) -> Result<(), Error> {
        self.0.apply_adjoint(y, x)
    }
}

#[test]
fn an_operator_of_ones_own_runs_on_the_cpu_only() {
    let SparseProblem { matrix, signal, measurements, .. } = small();
    let run = |device| Amp::default().run(&device, &Opaque(matrix.clone()), &measurements);
    assert!(error(&run(Device::cpu()).unwrap().signal, &signal) < 1e-8);
    assert_fails(run(Device::simulated(90)), "runs only on the CPU");
}

#[test]
fn bad_input_is_refused() {
    let (device, matrix) =
        (&Device::cpu(), &DenseMatrix::from_rows(2, 2, &[1.0, 0.0, 0.0, 1e-30f32]).unwrap());
    assert_fails(Iht::new(1).run(device, matrix, &[1.0]), "1 measurements for a matrix of 2 rows");
    assert_fails(
        Iht::new(1).run(device, matrix, &[1.0, f32::INFINITY]),
        "inf at position 1 of the measurements",
    );
    assert_fails(Iht::new(1).run(device, matrix, &[0.0, 1e30]), "too large for f32");
    for (iht, message) in [
        (Iht::new(0), "sparsity is 0"),
        (Iht::new(3), "sparsity is 3"),
        (Iht::new(1).step(f64::NAN), "step is NaN"),
        (Iht::new(1).tolerance(f64::NAN), "tolerance is NaN"),
        (Iht::new(1).max_iterations(0), "at least one iteration"),
    ] {
        assert_fails(iht.run(device, matrix, &[1.0, 1.0]), message);
    }
    assert_fails(Amp::default().damping(1.0).run(device, matrix, &[1.0, 1.0]), "damping is 1");
}
