//! Matrix completion.

use std::ops::ControlFlow;

use approx::assert_abs_diff_eq;
use compressed_sensing::generate::LowRankProblem;
use compressed_sensing::{Completion, Device, Error, LowRank, Stop};
use testkit::assert_fails;

use crate::{dot, error};

testkit::on_every_device!(a_missing_product_is_found_at_any_scale, a_random_matrix_is_completed);

fn a_missing_product_is_found_at_any_scale(device: &Device) {
    for scale in [1.0f32, 1e-30, 1e30] {
        let entries = (0..9)
            .filter(|&i| i != 1)
            .map(|i| (i / 3, i % 3, scale * ((i / 3 + 1) * (i % 3 + 1)) as f32));
        let found = Completion::default().run(device, 4, 5, &entries.collect::<Vec<_>>()).unwrap();
        assert_eq!((found.stop, found.rank()), (Stop::Converged, 1));
        assert_abs_diff_eq!(found.get(0, 1).unwrap() / scale, 2.0, epsilon = 1e-3);
        assert_eq!(
            (found.get(3, 0), found.get(0, 4), found.get(4, 0)),
            (Some(0.0), Some(0.0), None)
        );
        assert_eq!((found.unobserved_rows, found.unobserved_columns), (vec![3], vec![3, 4]));
    }
}

fn check(
    device: &Device,
    [rows, columns, rank, entries]: [usize; 4],
    accuracy: f64,
) -> LowRank<f64> {
    let LowRankProblem { left, right, observed, .. } =
        LowRankProblem::new(rows, columns, rank, entries, 1).unwrap();
    let found = Completion::default()
        .tolerance(accuracy / 10.0)
        .run(device, rows, columns, &observed)
        .unwrap();
    let cells = (0..rows * columns).map(|i| (i / columns, i % columns));
    let pairs = cells.map(|(i, j)| {
        (found.get(i, j).unwrap(), dot(&left[i * rank..][..rank], &right[j * rank..][..rank]))
    });
    let (completed, truth): (Vec<f64>, Vec<f64>) = pairs.unzip();
    assert!(
        found.stop == Stop::Converged && error(&completed, &truth) < accuracy,
        "{:?} {}",
        found.stop,
        error(&completed, &truth)
    );
    found
}

/// The rank makes the basis grow.
fn a_random_matrix_is_completed(device: &Device) {
    let found = check(device, [40, 30, 5, 1050], 1e-2);
    assert_eq!(found.rank(), 5);
    for factor in [&found.left, &found.right] {
        let column = |i: usize| Vec::from_iter(factor[i..].iter().step_by(5).copied());
        assert_abs_diff_eq!(
            [dot(&column(0), &column(0)), dot(&column(0), &column(4))][..],
            [1.0, 0.0],
            epsilon = 1e-9
        );
    }
}

#[test]
fn few_entries_and_high_ranks_work_too() {
    check(&Device::cpu(), [300, 300, 5, 16_000], 1e-3);
    check(&Device::cpu(), [90, 400, 20, 26_000], 1e-4);
    check(&Device::cpu(), [3, 20, 3, 60], 1e-6);
}

#[test]
fn what_cannot_be_done_is_said() {
    let (device, solver) = (&Device::cpu(), Completion::default());
    let observed = LowRankProblem::<f32>::new(30, 30, 1, 600, 1).unwrap().observed;
    let run = |solver: Completion| solver.run(device, 30, 30, &observed);
    assert_eq!(run(solver.clone().tolerance(1e-12)).unwrap().stop, Stop::Stalled);
    assert_eq!(run(solver.clone().max_iterations(3)).unwrap().stop, Stop::IterationLimit);
    assert_eq!(
        run(solver.clone().on_progress(|_| ControlFlow::Break(()))).unwrap_err(),
        Error::Cancelled
    );

    assert_eq!(solver.run(device, 2, 2, &[(0, 0, 0.0)]).unwrap().get(1, 1), Some(0.0));
    assert_fails(solver.run::<f64>(device, 2, 2, &[]), "no entry");
    assert_fails(
        solver.run(device, 2, 2, &[(0, 1, 1.0), (1, 1, 1.0), (0, 1, 2.0)]),
        "row 0, column 1 is observed twice",
    );
    assert_fails(solver.run(device, 2, 2, &[(0, 2, 1.0)]), "outside a 2×2 matrix");
    assert_fails(solver.run(device, 2, 2, &[(1, 0, f64::INFINITY)]), "inf at row 1, column 0");
}
