//! Every method with a regulariser of groups, which regression gives only to FISTA's kernels.

use approx::assert_abs_diff_eq;
use ptx_launch::{Device, Stop};
use testkit::scattered;

use super::Lasso;
use crate::vector::norm;
use crate::{DenseMatrix, Operator, Recovery, SparseMatrix, back_project, measure};

struct Groups {
    members: Vec<Vec<usize>>,
    weights: Vec<f64>,
    ridge: f64,
}

/// Values from −1 to 1.
fn noise(len: usize, seed: u64) -> Vec<f64> {
    scattered(len, 2001, seed).into_iter().map(|value| f64::from(value) / 1000.0 - 1.0).collect()
}

/// About a fifth of its entries are stored, and those are mostly positive.
fn sparse_entries(rows: usize, columns: usize) -> Vec<(usize, usize, f64)> {
    let cells = noise(rows * columns, 1).into_iter().zip(noise(rows * columns, 2)).enumerate();
    let stored = cells.filter(|(_, (chance, _))| *chance > 0.6);
    stored.map(|(i, (_, value))| (i / columns, i % columns, value + 0.5)).collect()
}

fn solve(
    lasso: &Lasso,
    device: &Device,
    operator: &dyn Operator<f64>,
    y: &[f64],
    groups: &Groups,
) -> Recovery<f64> {
    let mut regulariser = super::Groups::new(false);
    regulariser.ridge = groups.ridge;
    for (members, &weight) in groups.members.iter().zip(&groups.weights) {
        regulariser.push(members, weight);
    }
    let groups = &regulariser;
    let scaled = lasso.scaled(operator, groups).unwrap();
    lasso.solve_regularised(device, &scaled, &[lasso.task(y)], groups).unwrap().remove(0).unwrap()
}

/// By working sets, by FISTA on the CPU, and by FISTA's kernels.
fn every_way(lasso: Lasso) -> [(Lasso, Device); 3] {
    let fista = lasso.clone().working_sets(false);
    [(lasso, Device::cpu()), (fista.clone(), Device::cpu()), (fista, Device::simulated(90))]
}

#[test]
fn groups_weights_and_a_ridge_have_their_known_answers() {
    let identity = DenseMatrix::from_rows(3, 3, &[1., 0., 0., 0., 1., 0., 0., 0., 1.]).unwrap();
    let (apart, alone) = (vec![vec![0, 2], vec![1]], vec![vec![0], vec![1], vec![2]]);
    for (members, weights, ridge, expected) in [
        (&apart, vec![1.0, 1.0], 0.0, [2.4, 0.0, 3.2]),
        (&apart, vec![2.5, 0.25], 1.0, [0.75, 0.125, 1.0]),
        (&alone, vec![4.0, 0.1, 1.0], 0.0, [0.0, 0.4, 3.0]),
        (&alone, vec![1.0; 3], 3.0, [0.5, 0.0, 0.75]),
    ] {
        let groups = Groups { members: members.clone(), weights, ridge };
        for (lasso, device) in every_way(Lasso::new(1.0).tolerance(1e-13)) {
            let found = solve(&lasso, &device, &identity, &[3.0, 0.5, 4.0], &groups);
            assert_abs_diff_eq!(found.signal[..], expected[..], epsilon = 1e-5);
        }
    }
}

/// Groups of this size, whose members lie far apart.
fn strided_groups(columns: usize, size: usize, ridge: f64) -> Groups {
    let count = columns / size;
    let members = (0..count).map(|first| (first..columns).step_by(count).collect()).collect();
    Groups { members, weights: noise(count, 3).iter().map(|w| 1.0 + w / 2.0).collect(), ridge }
}

fn residual(operator: &dyn Operator<f64>, y: &[f64], x: &[f64]) -> Vec<f64> {
    let product = measure(&Device::cpu(), operator, x).unwrap();
    y.iter().zip(product).map(|(y, product)| y - product).collect()
}

fn gather(vector: &[f64], members: &[usize]) -> Vec<f64> {
    members.iter().map(|&j| vector[j]).collect()
}

/// Less the ridge's pull, a group's correlation is within its penalty, and balances it unless the
/// group is 0. Gives the number of groups that are not.
fn assert_optimal(
    operator: &dyn Operator<f64>,
    y: &[f64],
    groups: &Groups,
    found: &Recovery<f64>,
) -> usize {
    assert_eq!(found.stop, Stop::Converged);
    let residual = residual(operator, y, &found.signal);
    let correlation = back_project(&Device::cpu(), operator, &residual).unwrap();
    let mut nonzero = 0;
    for (members, weight) in groups.members.iter().zip(&groups.weights) {
        let (x, pull) = (gather(&found.signal, members), gather(&correlation, members));
        let penalty = found.lambda.unwrap() * weight;
        if norm(&x) == 0.0 {
            assert!(norm(&pull) < penalty * (1.0 + 1e-3));
            continue;
        }
        let balance: Vec<f64> = x.iter().map(|v| v * (penalty / norm(&x) + groups.ridge)).collect();
        assert_abs_diff_eq!(pull[..], balance[..], epsilon = 1e-3 * penalty);
        nonzero += 1;
    }
    nonzero
}

#[test]
fn every_method_finds_the_optimum_of_another_regulariser() {
    let uneven = (0..).zip(noise(24 * 60, 1)).map(|(i, value)| value * f64::from(1 + i % 60 / 20));
    let (matrix, y) =
        (DenseMatrix::from_rows(24, 60, &uneven.collect::<Vec<_>>()).unwrap(), noise(24, 2));
    for (size, ridge) in [(1, 2.0), (2, 0.0), (5, 2.0)] {
        let groups = strided_groups(60, size, ridge);
        for (lasso, device) in every_way(Lasso::with_ratio(0.2).tolerance(1e-10)) {
            let nonzero =
                assert_optimal(&matrix, &y, &groups, &solve(&lasso, &device, &matrix, &y, &groups));
            assert!(1 < nonzero && nonzero < 60 / size, "{nonzero} groups of {size}");
        }
    }
}

#[test]
fn groups_too_many_for_a_gram_matrix_are_solved_on_the_residual() {
    let matrix = SparseMatrix::from_entries(100, 900, &sparse_entries(100, 900)).unwrap();
    let (groups, y) = (strided_groups(900, 3, 20.0), noise(100, 4));
    let found =
        solve(&Lasso::with_ratio(0.05).tolerance(1e-10), &Device::cpu(), &matrix, &y, &groups);
    assert!(3 * assert_optimal(&matrix, &y, &groups, &found) > 512);
}

#[test]
fn the_gap_of_an_unfinished_solve_bounds_its_distance_from_the_least_objective() {
    let (matrix, y) = (DenseMatrix::from_rows(24, 60, &noise(24 * 60, 1)).unwrap(), noise(24, 2));
    let (groups, lambda) = (strided_groups(60, 3, 5.0), 0.5);
    let objective = |x: &[f64]| {
        let lengths = groups.members.iter().map(|members| norm(&gather(x, members)));
        let penalty: f64 =
            lengths.zip(&groups.weights).map(|(length, weight)| length * weight).sum();
        (norm(&residual(&matrix, &y, x)).powi(2) + groups.ridge * norm(x).powi(2)) / 2.0
            + lambda * penalty
    };
    let finished =
        solve(&Lasso::new(lambda).tolerance(1e-12), &Device::cpu(), &matrix, &y, &groups);
    let least = objective(&finished.signal);
    for iterations in [1, 8, 24] {
        for (lasso, device) in every_way(Lasso::new(lambda).max_iterations(iterations)) {
            let found = solve(&lasso, &device, &matrix, &y, &groups);
            let excess = 1.0 - least / objective(&found.signal);
            assert!(excess <= found.gap.unwrap() + 1e-12, "{excess} against {:?}", found.gap);
        }
    }
}
