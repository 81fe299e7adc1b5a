//! Every solver on complex problems.

use compressed_sensing::complex::{Complex, DenseMatrix, FromReal, Operator};
use compressed_sensing::{
    BasisPursuit, DenseView, Device, Error, Htp, Iht, Lasso, Omp, Real, Recovery, SparseMatrix,
    Stop,
};
use testkit::assert_fails;

use super::{Plain, Value, difference, error, length, narrowed, values, widened};

const ZERO: Value = Complex::new(0.0, 0.0);

/// The simulator is slow enough to go over these once, shuffled.
fn devices() -> [Device; 2] {
    [Device::cpu(), Device::simulated_shuffled(90, 1)]
}

/// A signal with an entry that is real, one that is imaginary, and one that is neither.
fn sparse(len: usize) -> Vec<Value> {
    let mut x = vec![ZERO; len];
    (x[1], x[len / 2], x[len - 1]) = (1.5.into(), Complex::new(0.0, -1.0), Complex::new(-1.0, 0.7));
    x
}

fn by_each_solver<T: Real>(
    device: &Device,
    operator: &dyn Operator<T>,
    batch: &[Vec<Complex<T>>],
) -> [Vec<Result<Recovery<Complex<T>>, Error>>; 4] {
    let all = [
        Iht::new(3).run_complex_batch(device, operator, batch),
        Htp::new(3).run_complex_batch(device, operator, batch),
        Omp::new(3).run_complex_batch(device, operator, batch),
        BasisPursuit::default().run_complex_batch(device, operator, batch),
    ];
    all.map(Result::unwrap)
}

fn check_recovery<T: Real>(
    device: &Device,
    operator: &dyn Operator<T>,
    plain: &Plain,
    x: &[Value],
) {
    for mut found in by_each_solver(device, operator, &[narrowed(&plain.times(x))]) {
        let found = found.remove(0).unwrap();
        assert_eq!(found.stop, Stop::Converged);
        assert!(error(&found.signal, x) < if size_of::<T>() == 4 { 1e-5 } else { 1e-9 });
    }
}

#[test]
fn each_recovers_on_both_devices() {
    let plain = Plain::random(20, 40, 1);
    devices().iter().for_each(|on| check_recovery(on, &plain.dense::<f32>(), &plain, &sparse(40)));
}

#[test]
fn each_recovers_with_any_operator_at_any_scale() {
    let (cpu, mut plain, x) = (Device::cpu(), Plain::random(30, 70, 2), sparse(70));
    check_recovery(&cpu, &plain, &plain, &x);
    plain.entries.iter_mut().for_each(|entry| *entry *= 1e-22);
    check_recovery(&cpu, &plain.dense::<f32>(), &plain, &x);
    plain.entries.iter_mut().for_each(|entry| *entry *= 1e180);
    check_recovery(&cpu, &plain.dense::<f64>(), &plain, &x);

    plain.entries.iter_mut().for_each(|entry| *entry = (entry.re * 1e-158).into());
    let listed: Vec<_> = (0..30 * 70).map(|i| (i / 70, i % 70, plain.entries[i].re)).collect();
    let real = FromReal::new(SparseMatrix::from_entries(30, 70, &listed).unwrap());
    check_recovery(&cpu, &real, &plain, &x);
    let reals: Vec<_> = plain.entries.iter().map(|entry| entry.re).collect();
    check_recovery(&cpu, &FromReal::new(DenseView::from_rows(30, 70, &reals).unwrap()), &plain, &x);
}

#[test]
fn a_batch_is_its_signals_one_by_one() {
    let plain = Plain::random(30, 70, 3);
    let mut truths = [sparse(70), vec![ZERO; 70], sparse(70), sparse(70)];
    truths[2].rotate_left(7);
    truths[3].iter_mut().for_each(|value| *value *= Complex::new(3e5, 1e5));
    let batch = truths.each_ref().map(|x| plain.times(x));
    for outcomes in by_each_solver(&Device::cpu(), &plain.dense::<f64>(), &batch) {
        assert_eq!(outcomes.len(), truths.len());
        for (found, x) in outcomes.into_iter().zip(&truths) {
            assert!(length(&difference(&found.unwrap().signal, x)) <= 1e-9 * length(x));
        }
    }
}

#[test]
fn entries_are_chosen_whole_and_by_modulus() {
    let (one, i) = (Value::from(1.0), Complex::new(0.0, 1.0));
    let identity = DenseMatrix::from_rows(2, 2, &[one, ZERO, ZERO, one]).unwrap();
    // Both correlations start out real, but the fit is not.
    let skewed = Plain { columns: 2, entries: vec![one, i, ZERO, one] };
    let y = [one * 2.0, one + i * 2.0];
    for device in &devices() {
        let unequal = [Complex::new(4.5, 0.0), Complex::new(4.0, 3.0)];
        for found in [
            Iht::new(1).run_complex(device, &identity, &unequal),
            Htp::new(1).run_complex(device, &identity, &unequal),
            Omp::new(1).run_complex(device, &identity, &unequal),
            Omp::within(4.5).run_complex(device, &identity, &unequal),
        ] {
            assert!(error(&found.unwrap().signal, &[ZERO, unequal[1]]) < 1e-12);
        }
        let found = Htp::new(2).run_complex(device, &skewed.dense(), &y).unwrap();
        assert!(found.iterations == 1 && error(&skewed.times(&found.signal), &y) < 1e-9);
    }
}

#[test]
fn lasso_meets_its_conditions() {
    let (plain, y, lambda) = (Plain::random(12, 24, 4), values(12, 5), 1.5);
    let [cpu, simulator] = devices();
    for (device, working_sets) in [(&cpu, true), (&cpu, false), (&simulator, false)] {
        let lasso = Lasso::new(lambda).working_sets(working_sets);
        let found = lasso.run_complex(device, &plain.dense::<f64>(), &y).unwrap();
        assert!(found.stop == Stop::Converged && found.gap.unwrap() <= 1e-8);
        let pulls = plain.adjoint_times(&difference(&y, &plain.times(&found.signal)));
        assert!((2..12).contains(&found.signal.iter().filter(|&&x| x != ZERO).count()));
        for (x, pull) in found.signal.into_iter().zip(pulls) {
            if x == ZERO {
                assert!(length(&[pull]) <= lambda + 1e-4);
            } else {
                assert!(error(&[pull], &[x * lambda / length(&[x])]) < 1e-4);
            }
        }
    }
    let nonnegative = Lasso::new(1.0).nonnegative(true);
    assert_fails(nonnegative.run_complex(&Device::cpu(), &plain, &y), "cannot be nonnegative");

    let found = Lasso::with_ratio(1.0).run_complex(&Device::cpu(), &plain, &y).unwrap();
    let most = plain.adjoint_times(&y).iter().map(|&pull| length(&[pull])).fold(0.0, f64::max);
    assert!(length(&found.signal) == 0.0 && (found.lambda.unwrap() - most).abs() < 1e-12);
}

/// More than 256 complex columns of a sparse matrix are too many for a Gram matrix.
#[test]
fn lasso_solves_a_large_sparse_set() {
    let (len, lambda) = (400, 0.125);
    let listed: Vec<_> = (0..len).flat_map(|j| [(j, j, 1.0), ((j + 1) % len, j, 0.5)]).collect();
    let matrix = FromReal::new(SparseMatrix::from_entries(len, len, &listed).unwrap());
    let [by_sets, by_fista] = [true, false].map(|working_sets| {
        let lasso = Lasso::new(lambda).working_sets(working_sets);
        lasso.run_complex(&Device::cpu(), &matrix, &values(len, 8)).unwrap()
    });
    assert!(by_sets.stop == Stop::Converged && by_sets.iterations < by_fista.iterations);
    assert!(error(&by_sets.signal, &by_fista.signal) < 1e-6);
}

#[test]
fn basis_pursuit_keeps_a_bound() {
    let (plain, x, noise) = (Plain::random(30, 70, 6), sparse(70), values(30, 7));
    let y: Vec<_> = plain.times(&x).iter().zip(&noise).map(|(y, e)| y + e * 0.05).collect();
    let (bound, total) =
        (0.05 * length(&noise), |x: &[Value]| x.chunks(1).map(length).sum::<f64>());
    let solver = BasisPursuit::default().noise(bound);
    let found = solver.run_complex(&Device::cpu(), &plain.dense::<f32>(), &narrowed(&y)).unwrap();
    let signal = widened(&found.signal);
    let misfit = length(&difference(&plain.times(&signal), &y));
    assert!(found.stop == Stop::Converged && (misfit / bound - 1.0).abs() < 1e-2, "{found:?}");
    assert!(total(&signal) <= total(&x) && error(&signal, &x) < 0.05);
}
