//! Cross-validation, against separate fits to copies of each fold's rows.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use compressed_sensing::{Device, Fit, Regression};

use crate::dot;
use crate::regression::{Table, converged, noise};

type Options<'a> = &'a dyn Fn(Regression) -> Regression;

#[track_caller]
fn assert_follows_its_folds(table: &Table, weights: &[f64], options: Options, fit: &Fit<f64>) {
    let (rows, folds) = (table.y.len(), fit.path[0].fold_errors.len());
    let alone = |alpha: f64, kept: &[usize]| {
        let weights: Vec<f64> = kept.iter().map(|&row| weights[row]).collect();
        let part = table.with_rows(kept.iter().copied());
        let regression = options(Regression::new(alpha)).sample_weights(&weights);
        converged(regression.run(&Device::cpu(), &part.designs()[0], &part.y))
    };
    let (all, start) =
        (Vec::from_iter(0..rows), |fold: usize| rows / folds * fold + fold.min(rows % folds));
    for point in &fit.path {
        for (fold, &error) in point.fold_errors.iter().enumerate() {
            let held = start(fold)..start(fold + 1);
            let residuals = table
                .residuals(&alone(point.alpha, &[&all[..held.start], &all[held.end..]].concat()));
            let squares: Vec<f64> = residuals[held.clone()].iter().map(|r| r * r).collect();
            let expected =
                dot(&squares, &weights[held.clone()]) / weights[held].iter().sum::<f64>();
            assert_relative_eq!(error, expected, max_relative = 1e-4);
        }
        assert_relative_eq!(
            point.error,
            point.fold_errors.iter().sum::<f64>() / folds as f64,
            max_relative = 1e-12
        );
        let mut coefficients = vec![0.0; table.columns()];
        point.coefficients.iter().for_each(|&(j, value)| coefficients[j] = value);
        assert_abs_diff_eq!(
            coefficients[..],
            alone(point.alpha, &all).coefficients[..],
            epsilon = 1e-4
        );
    }
    let best = fit.path.iter().min_by(|a, b| a.error.total_cmp(&b.error)).unwrap();
    let expected = alone(best.alpha, &all);
    assert_eq!(fit.alpha, best.alpha);
    assert_abs_diff_eq!(fit.coefficients[..], expected.coefficients[..], epsilon = 1e-5);
    assert_abs_diff_eq!(fit.intercept, expected.intercept, epsilon = 1e-5);

    let count = |alpha| alone(alpha, &all).coefficients.iter().filter(|&&x| x != 0.0).count();
    let (first, last) = (fit.path[0].alpha, fit.path[fit.path.len() - 1].alpha);
    assert!(
        count(first * 0.999) > count(first * 1.001) && count(first * 1.001) == count(first * 1e6)
    );
    assert_relative_eq!(last, first / 1000.0, max_relative = 1e-12);
}

fn uneven_weights(rows: usize) -> Vec<f64> {
    noise(rows, 8).into_iter().map(|value| (value + 0.8).max(0.0)).collect()
}

#[test]
fn each_fold_is_a_fit_to_its_own_rows() {
    let labels = |columns: usize| Vec::from_iter((0..columns).map(|j| j % (columns / 2)));
    for (rows, columns, folds) in [(62, 10, 4), (40, 50, 3), (45, 6, 14)] {
        let (table, weights) = (Table::seeded(rows, columns, 0.5), uneven_weights(rows));
        let free = Vec::from_iter((0..columns).map(|j| (j % 7) as f64));
        let options: [Options; 4] = [
            &|regression| regression,
            &|regression| regression.l1_ratio(0.5).intercept(false).nonnegative(true),
            &|regression| regression.groups(&labels(columns)),
            &|regression| regression.penalty_weights(&free),
        ];
        for options in options {
            let regression = options(Regression::cross_validated(folds)).alphas(6).tolerance(1e-9);
            for fit in table.cpu_fits(&regression.sample_weights(&weights)) {
                assert_follows_its_folds(&table, &weights, options, &fit);
            }
        }
    }
}

#[test]
fn the_caller_may_give_the_splits_and_the_alphas() {
    let (table, all) = (Table::seeded(36, 6, 0.8), Vec::from_iter(0..36));
    let in_turns = |fold| all.iter().copied().partition(|row| row % 3 != fold);
    let growing = vec![
        (all[..18].to_vec(), all[18..24].to_vec()),
        (all.repeat(2)[9..60].to_vec(), vec![35, 2, 2]),
    ];
    let options: [Options; 2] = [&|regression| regression.l1_ratio(0.0), &|regression| {
        regression.groups(&[0, 1, 0, 1, 2, 2])
    }];
    for splits in [Vec::from_iter((0..3).map(in_turns)), growing] {
        for (options, least) in options.into_iter().zip([0.01, 0.0]) {
            let regression = options(Regression::on_splits(&splits)).alpha_list(&[0.1, least, 0.5]);
            for fit in table.fits(&regression.tolerance(1e-10)) {
                assert_eq!(
                    Vec::from_iter(fit.path.iter().map(|point| point.alpha)),
                    [0.5, 0.1, least]
                );
                for (point, (fold, (fitted, held_out))) in
                    fit.path.iter().zip(splits.iter().enumerate().cycle())
                {
                    let [fitted, held_out] =
                        [fitted, held_out].map(|rows| table.with_rows(rows.iter().copied()));
                    let residuals = held_out
                        .residuals(&fitted.cpu_fits(&options(Regression::new(point.alpha)))[0]);
                    let expected = dot(&residuals, &residuals) / residuals.len() as f64;
                    assert_relative_eq!(point.fold_errors[fold], expected, max_relative = 1e-4);
                }
            }
        }
    }
    let path = &table.cpu_fits(&Regression::cross_validated(3).alphas(3).alpha_span(0.25))[0].path;
    assert_relative_eq!(path[1].alpha, path[0].alpha / 2.0, max_relative = 1e-12);
}

#[test]
fn folds_share_a_gpus_passes() {
    let (table, weights) = (Table::seeded(50, 8, 0.5), uneven_weights(50));
    let options: Options = &|regression| regression.l1_ratio(0.9);
    let regression = options(Regression::cross_validated(3)).alphas(3).sample_weights(&weights);
    for (design, device) in
        table.designs()[1..].iter().zip([Device::simulated(90), Device::simulated_shuffled(75, 1)])
    {
        let fit = converged(regression.clone().tolerance(1e-8).run(&device, design, &table.y));
        assert_follows_its_folds(&table, &weights, options, &fit);
    }
}

#[test]
fn long_paths_agree_between_layouts_and_any_number_of_threads() {
    let regression = Regression::cross_validated(3).alphas(25).shuffled(5);
    let errors = |fit: &Fit<f64>| Vec::from_iter(fit.path.iter().map(|point| point.error));
    for table in [Table::seeded(120, 1100, 0.2), Table::seeded(1100, 90, 0.2)] {
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| table.cpu_fits(&regression))
        };
        let (alone, shared) = (on(1), on(3));
        for (fit, other) in alone.iter().zip(&shared) {
            assert_eq!((errors(fit), &fit.coefficients), (errors(other), &other.coefficients));
            assert_relative_eq!(errors(fit)[..], errors(&alone[0])[..], max_relative = 1e-4);
        }
        assert_ne!(errors(&table.cpu_fits(&regression.clone().shuffled(6))[0]), errors(&alone[0]));
    }
}

#[test]
fn an_offset_and_a_column_that_one_fold_lacks_cost_no_accuracy() {
    let mut plain = Table::seeded(40, 5, 1.0)
        .changed(|row, j| if j < 4 { (row[j] * 1024.0).round() / 1024.0 } else { 0.0 });
    plain.cells[4] = 5.0;
    let regression = Regression::cross_validated(4).alphas(3);
    let expected = &plain.cpu_fits(&regression)[0];
    assert_follows_its_folds(&plain, &[1.0; 40], &|regression| regression, expected);
    for fit in plain.changed(|row, j| row[j] + 1e9).fits(&regression) {
        for (point, expected) in fit.path.iter().zip(&expected.path) {
            assert_relative_eq!(point.error, expected.error, max_relative = 1e-4);
        }
    }
}
