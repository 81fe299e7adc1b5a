//! OMP that stops at a bound on the residual.

use compressed_sensing::generate::SparseProblem;
use compressed_sensing::{DenseMatrix, Device, Omp, Operator, Real, Stop};
use testkit::assert_fails;

use crate::{dot, eighths, matrix};

testkit::on_every_device!(the_bound_itself_is_within);

/// The atoms that plain OMP takes, by Gram-Schmidt, and the length of y and of each residual.
pub fn plain_omp<T: Real>(matrix: &DenseMatrix<T>, y: &[T], bound: f64) -> (Vec<usize>, Vec<f64>) {
    let widened = |values: &[T]| values.iter().map(|value| value.widen()).collect::<Vec<_>>();
    let remove = |vector: &mut [f64], along: &[f64]| {
        let share = dot(vector, along) / dot(along, along);
        vector.iter_mut().zip(along).for_each(|(value, along)| *value -= share * along);
    };
    let columns: Vec<_> =
        (0..matrix.shape().1).map(|j| widened(matrix.column(j).unwrap())).collect();
    let (mut residual, mut atoms, mut basis) = (widened(y), Vec::new(), Vec::<Vec<f64>>::new());
    let mut lengths = vec![dot(y, y).sqrt()];
    while lengths[atoms.len()] > bound {
        let fit = |j: usize| dot(&columns[j], &residual).powi(2) / dot(&columns[j], &columns[j]);
        let atom = (0..columns.len()).max_by(|&a, &b| fit(a).total_cmp(&fit(b))).unwrap();
        let mut new = columns[atom].clone();
        basis.iter().for_each(|earlier| remove(&mut new, earlier));
        remove(&mut residual, &new);
        atoms.push(atom);
        basis.push(new);
        lengths.push(dot(&residual, &residual).sqrt());
    }
    atoms.sort_unstable();
    (atoms, lengths)
}

fn check_batch<T: Real>(device: &Device, solver: &Omp) {
    let matrix = SparseProblem::<T>::gaussian(24, 48, 1, 1).unwrap().matrix;
    let signal = |(seed, size): (u64, f64)| -> Vec<T> {
        eighths::<T>(24, seed).into_iter().map(|value| value * T::of(size)).collect()
    };
    let batch: Vec<_> = (1..).zip([0.12, 0.01, 1.5, 0.0, 0.3]).map(signal).collect();
    let outcomes = solver.run_batch(device, &matrix, &batch).unwrap();
    let mut counts = Vec::new();
    for (found, y) in outcomes.into_iter().zip(&batch) {
        let (found, (atoms, left)) = (found.unwrap(), plain_omp(&matrix, y, 1.0));
        let chosen: Vec<_> = (0..48).filter(|&j| found.signal[j] != T::zero()).collect();
        assert_eq!((&chosen, found.iterations, found.stop), (&atoms, atoms.len(), Stop::Converged));
        assert!((found.residual * dot(y, y).sqrt() - left[atoms.len()]).abs() < 1e-4);
        counts.push(atoms.len());
    }
    // A GPU's factors start with room for eight.
    assert!(counts[0] > 0 && counts[1] == 0 && counts[2] > 8, "{counts:?}");
}

#[test]
fn each_signal_stops_at_its_own_atom() {
    check_batch::<f64>(&Device::cpu(), &Omp::within(1.0));
    check_batch::<f32>(&Device::cpu(), &Omp::new(20).noise(1.0));
    check_batch::<f32>(&Device::simulated_shuffled(90, 1), &Omp::within(1.0));
}

fn the_bound_itself_is_within(device: &Device) {
    let identity = matrix(3, &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
    let run = |solver: Omp| {
        let found = solver.run(device, &identity, &[3.0, 4.0, 12.0]).unwrap();
        (found.signal.iter().filter(|&&x| x != 0.0).count(), found.stop)
    };
    assert_eq!(run(Omp::within(13.0)), (0, Stop::Converged));
    assert_eq!(run(Omp::within(5.0)), (1, Stop::Converged));
    assert_eq!(run(Omp::within(4.999)), (2, Stop::Converged));
    assert_eq!(run(Omp::new(1).noise(3.0)), (1, Stop::Settled));
}

#[test]
fn a_bound_that_is_unusable_or_out_of_reach() {
    let (cpu, tall) = (Device::cpu(), matrix(2, &[1.0, 1.0]));
    for bound in [-1.0, f64::NAN] {
        assert_fails(Omp::within(bound).run(&cpu, &tall, &[1.0, 3.0]), "must be 0 or more");
    }
    let found = Omp::within(0.5).run(&cpu, &tall, &[1.0, 3.0]).unwrap();
    assert!(found.stop == Stop::Settled && (found.signal[0] - 2.0).abs() < 1e-12);
}
