//! Completion given a rank, a λ, or entries to hold out.

use std::ops::ControlFlow;

use compressed_sensing::generate::{LowRankProblem, random_signs};
use compressed_sensing::{Completion, Device, Error, LowRank, Real, Stop};
use testkit::assert_fails;

use crate::{dot, error};

testkit::on_every_device!(
    a_rank_matches_exact_entries_at_any_scale,
    a_lambda_shrinks_each_singular_value,
    held_out_entries_choose_the_rank,
);

type Entries<T> = Vec<(usize, usize, T)>;

/// left·rightᵀ. All three are stored row by row.
pub fn product(left: &[f64], right: &[f64], rank: usize) -> Vec<f64> {
    left.chunks(rank).flat_map(|a| right.chunks(rank).map(move |b| dot(a, b))).collect()
}

/// A whole matrix whose singular values fall by `condition`, and some noisy entries of it.
fn problem(
    [rows, columns, rank, count]: [usize; 4],
    condition: f64,
    noise: f64,
    seed: u64,
) -> (Vec<f64>, Entries<f64>) {
    let LowRankProblem { mut left, right, observed, .. } =
        LowRankProblem::<f64>::new(rows, columns, rank, count, seed).unwrap();
    for (i, value) in left.iter_mut().enumerate() {
        *value /= condition.powf((i % rank) as f64 / (rank - 1).max(1) as f64);
    }
    let whole = product(&left, &right, rank);
    let noisy = observed.into_iter().zip(random_signs::<f64>(count, seed).unwrap());
    let entries =
        noisy.map(|((i, j, _), sign)| (i, j, whole[i * columns + j] + noise * sign)).collect();
    (whole, entries)
}

pub fn cells<T: Real>(found: &LowRank<T>) -> Vec<f64> {
    let (rows, columns) = found.shape();
    (0..rows * columns).map(|i| found.get(i / columns, i % columns).unwrap().widen()).collect()
}

fn a_rank_matches_exact_entries_at_any_scale(device: &Device) {
    for scale in [1e-30f32, 1e30] {
        let products = (0..9)
            .filter(|&i| i != 1)
            .map(|i| (i / 3, i % 3, scale * ((i / 3 + 1) * (i % 3 + 1)) as f32));
        let found =
            Completion::default().rank(1).run(device, 4, 5, &Vec::from_iter(products)).unwrap();
        assert_eq!((found.stop, found.rank(), found.lambda), (Stop::Converged, 1, None));
        assert!((found.get(0, 1).unwrap() / scale - 2.0).abs() < 1e-3);
        assert_eq!((found.get(3, 0), found.get(0, 4)), (Some(0.0), Some(0.0)));
        assert!((dot(&found.left, &found.left) - 1.0).abs() < 1e-5);
    }
}

/// With every entry known, the answer is the matrix's own SVD, less λ.
fn a_lambda_shrinks_each_singular_value(device: &Device) {
    let diagonal = [9.0, 7.0, 5.0, 4.0, 3.0, 1.0];
    let cell = |i, j| (i, j, if i == j { diagonal[j] } else { 0.0 });
    let entries: Entries<f64> = (0..42).map(|i| cell(i / 6, i % 6)).collect();
    let run = |solver: Completion| solver.run(device, 7, 6, &entries).unwrap();
    let found = run(Completion::default().lambda(2.0));
    assert_eq!((found.stop, found.lambda, found.rank()), (Stop::Settled, Some(2.0), 5));
    assert!(error(&found.singular_values, &[7.0, 5.0, 3.0, 2.0, 1.0]) < 1e-4);
    assert!(
        error(&run(Completion::default().lambda(2.0).rank(2)).singular_values, &[7.0, 5.0]) < 1e-4
    );
    for lambda in [10.0, 1e300] {
        let found = run(Completion::default().lambda(lambda));
        assert_eq!((found.stop, found.rank(), found.residual), (Stop::Settled, 0, 1.0));
    }
}

fn held_out_entries_choose_the_rank(device: &Device) {
    let (whole, entries) = problem([30, 4, 1, 110], 1.0, 0.05, 2);
    let found = Completion::default()
        .cross_validated(1)
        .max_iterations(8)
        .run(device, 30, 4, &entries)
        .unwrap();
    assert!(found.rank() == 1 && error(&cells(&found), &whole) < 0.1, "{found:?}");
    assert!((0.04..0.2).contains(&found.held_out_error.unwrap()) && found.lambda.unwrap() > 0.0);
}

/// At the least objective, the misses R have RV = λU, and no singular value above λ.
#[test]
fn a_lambda_meets_the_conditions_for_a_minimum() {
    for (noise, offset, lambda) in
        [(0.5, 0.0, 8.0), (0.5, 3.5, 2.0), (0.5, 1e3, 6.0), (0.0, 0.0, 0.01)]
    {
        let (_, mut entries) = problem([80, 70, 3, 2200], 1.0, noise, 1);
        entries.iter_mut().for_each(|entry| entry.2 += offset);
        let found =
            Completion::default().lambda(lambda).run(&Device::cpu(), 80, 70, &entries).unwrap();
        assert_eq!(found.stop, Stop::Settled);
        assert!(noise > 0.0 || found.rank() == 3);
        let misses = Vec::from_iter(
            entries
                .iter()
                .map(|&(i, j, value)| (i, j, (value - found.get(i, j).unwrap()) / lambda)),
        );
        let (rank, mut image) = (found.rank(), vec![0.0; found.left.len()]);
        for &(i, j, miss) in &misses {
            (0..rank).for_each(|k| image[i * rank + k] += miss * found.right[j * rank + k]);
        }
        assert!(error(&image, &found.left) < 0.01, "{lambda}: {}", error(&image, &found.left));

        let mut vector = random_signs::<f64>(70, 1).unwrap();
        for _ in 0..200 {
            let (length, mut image) = (dot(&vector, &vector).sqrt(), [0.0; 80]);
            misses.iter().for_each(|&(i, j, miss)| image[i] += miss * vector[j] / length);
            vector.fill(0.0);
            misses.iter().for_each(|&(i, j, miss)| vector[j] += miss * image[i]);
        }
        assert!(dot(&vector, &vector) < 1.02, "{lambda}: {}", dot(&vector, &vector));
    }
}

#[test]
fn noise_is_averaged_as_well_as_by_least_squares() {
    let (whole, entries) = problem([300, 300, 5, 27_000], 1.0, 0.5, 1);
    let plain = Completion::default;
    for (solver, most) in
        [(plain().rank(5), 5), (plain().cross_validated(1), 5), (plain().rank(12), 8)]
    {
        let found = solver.run(&Device::cpu(), 300, 300, &entries).unwrap();
        let error = error(&cells(&found), &whole) * dot(&whole, &whole).sqrt() / 300.0;
        assert!(found.stop == Stop::Settled && (5..=most).contains(&found.rank()), "{found:?}");
        assert!(error < 1.1 * 0.177, "{error}");
    }
}

#[test]
fn three_entries_for_each_degree_of_freedom_are_enough() {
    for (rank, condition) in [(2, 1.0), (5, 1.0), (5, 10.0), (5, 1000.0)] {
        let recovers = |&seed: &u64| {
            let (whole, entries) =
                problem([120, 100, rank, 3 * rank * (220 - rank)], condition, 0.0, seed);
            let found =
                Completion::default().rank(rank).run(&Device::cpu(), 120, 100, &entries).unwrap();
            (found.stop, found.rank()) == (Stop::Converged, rank)
                && error(&cells(&found), &whole) < 1e-3
        };
        let successes = (0..20).filter(recovers).count();
        assert!(successes >= 19, "rank {rank}, condition {condition}: {successes}");
    }
}

#[test]
fn exact_entries_get_their_own_rank() {
    for (size, asked) in
        [([60, 50, 3, 1800], 8), ([10, 10, 4, 90], 4), ([5, 4, 2, 18], 2), ([60, 50, 20, 2900], 20)]
    {
        let (whole, entries) = problem(size, 1.0, 0.0, 1);
        let found = Completion::default()
            .rank(asked)
            .run(&Device::cpu(), size[0], size[1], &entries)
            .unwrap();
        assert_eq!((found.stop, found.rank()), (Stop::Converged, size[2]));
        assert!(error(&cells(&found), &whole) < 1e-3);
    }
    for value in [0.0, -7.0] {
        let entries = Vec::from_iter((1..30).map(|i| (i / 6, i % 6, value)));
        for solver in [Completion::default().rank(3), Completion::default().cross_validated(0)] {
            let found = solver.run(&Device::cpu(), 5, 6, &entries).unwrap();
            assert!(
                found.stop == Stop::Converged
                    && found.rank() <= 1
                    && f64::abs(found.get(0, 0).unwrap() - value) < 1e-6,
                "{found:?}"
            );
        }
    }
}

#[test]
fn a_row_with_one_entry_is_near_the_typical_row() {
    let (_, mut entries) = problem([200, 40, 2, 4000], 1.0, 0.5, 1);
    entries.iter_mut().for_each(|entry| entry.2 = 3.5 + 0.4 * entry.2);
    entries.extend((0..40).map(|j| (200 + j, j, [3.0, 4.0][j % 2])));
    let found = Completion::default().rank(6).run(&Device::cpu(), 240, 40, &entries).unwrap();
    let thin = &cells(&found)[200 * 40..];
    assert!(
        error(thin, &[3.5; 1600]) < 0.15 && thin.iter().all(|value| (1.0..6.0).contains(value))
    );
}

#[test]
fn threads_change_nothing() {
    let (_, entries) = problem([900, 60, 3, 20_000], 1.0, 0.5, 1);
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            Completion::default().rank(3).run(&Device::cpu(), 900, 60, &entries).unwrap()
        })
    });
    assert_eq!((one.left, one.right), (three.left, three.right));
}

#[test]
fn unusable_options_and_limits_are_named() {
    let (_, entries) = problem([20, 10, 2, 150], 1.0, 0.1, 1);
    let (plain, run) =
        (Completion::default, |solver: Completion| solver.run(&Device::cpu(), 20, 10, &entries));
    assert_fails(run(plain().rank(0)), "from 1 to 10");
    assert_fails(run(plain().rank(11)), "the rank is 11");
    assert_fails(run(plain().lambda(f64::NAN)), "lambda is NaN");
    assert_fails(run(plain().lambda(0.0)), "above 0");
    assert_fails(run(plain().lambda(1.0).cross_validated(0)), "takes no lambda");
    let alone = [(0, 0, 1.0), (1, 1, 2.0)];
    assert_fails(
        plain().cross_validated(0).run(&Device::cpu(), 2, 2, &alone),
        "no entry can be held out",
    );
    for solver in [plain().rank(2), plain().lambda(0.5).rank(2), plain().cross_validated(0).rank(2)]
    {
        let cancelled = run(solver.clone().on_progress(|_| ControlFlow::Break(())));
        assert_eq!(cancelled.unwrap_err(), Error::Cancelled);
        assert_eq!(run(solver.clone().max_iterations(1)).unwrap().stop, Stop::IterationLimit);
        for most in 1..30 {
            let found = run(solver.clone().max_iterations(most)).unwrap();
            assert!(found.rank() <= 2 && found.iterations <= most && found.residual <= 1.0);
        }
    }
}
