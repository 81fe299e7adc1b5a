//! `recover` by AMP and VAMP, which estimate the noise, against basis pursuit that is told it.

use compressed_sensing::generate::gaussian_matrix;
use formats::Array;

use crate::Folder;
use crate::sensing::error;

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// A generated problem, with noise of this share of the measurements' length, and its deviation.
fn noisy_problem(options: &str, share: f64, seed: u64) -> (Folder, f64) {
    let (folder, files) = (Folder::with(&[]), "--matrix A.npy --measurements y.npy --signal x.npy");
    folder.run(&format!("generate sparse-problem {options} --seed {seed} {files}")).succeeds();
    let clean = folder.array("y.npy").to_vec::<f64>();
    let (rows, length) = (clean.len(), share * clean.iter().fold(0.0, |sum, y| y.hypot(sum)));
    // The columns of a Gaussian matrix have about length 1.
    let noise = gaussian_matrix::<f64>(rows, 1, 0.0, !seed).unwrap();
    let noisy = clean.iter().zip(noise.column(0).unwrap()).map(|(y, noise)| y + length * noise);
    folder.write_array("y.npy", &Array::new(&[rows], noisy.collect()).unwrap());
    (folder, length / (rows as f64).sqrt())
}

/// The error of a method, unless it fails.
fn error_by(folder: &Folder, method: &str) -> Option<f64> {
    let files = "--matrix A.npy --measurements y.npy -o found.npy --report r.json";
    let run = folder.run(&format!("recover {files} --method {method}"));
    let values = |name| folder.array(name).to_vec();
    (run.status == 0).then(|| error(&values("found.npy"), &values("x.npy")))
}

fn check(methods: &[&str], options: &str, share: f64, seeds: u64) {
    let problems = Vec::from_iter((0..seeds).map(|seed| noisy_problem(options, share, seed)));
    // The noise of a tall matrix may be more than any signal can bring within the bound.
    let by_pursuit = problems.iter().filter_map(|(folder, deviation)| {
        error_by(folder, &format!("bp --noise-std {deviation} --tolerance 1e-4"))
    });
    let reference = median(by_pursuit.collect());
    for method in methods {
        let case = format!("{method} with {options} and noise {share}");
        let solve = |(folder, deviation): &(Folder, f64)| {
            let (error, report) = (error_by(folder, method).expect(&case), folder.json("r.json"));
            (error, report["noise_std"].as_f64().unwrap() / deviation)
        };
        let (errors, noises) = problems.iter().map(solve).unzip();
        let (error, noise) = (median(errors), median(noises));
        println!("{case}: error {error:.4} against {reference:.4}, {noise:.2} times the noise");
        assert!(error <= 1.5 * reference && (0.7..1.4).contains(&noise));
    }
}

const BOTH: &[&str] = &["amp", "vamp"];
const SMALL: &str = "--rows 50 --columns 100 --sparsity 5";
/// For the small problem, this is a deviation of 0.05.
const SMALL_SHARE: f64 = 0.158;

#[test]
fn amp_and_vamp_settle_and_report_the_noise() {
    check(BOTH, SMALL, SMALL_SHARE, 15);
}

mod in_full {
    use super::*;

    #[test]
    #[ignore = "slow: cargo xtask targets"]
    fn amp_and_vamp_are_near_basis_pursuit() {
        check(BOTH, SMALL, SMALL_SHARE, 41);
        for [rows, columns] in [[250, 500], [300, 300], [400, 200]] {
            let size = format!("--rows {rows} --columns {columns} --sparsity 25");
            check(BOTH, &size, 0.05, 5);
            check(&["vamp"], &format!("{size} --condition 1000"), 0.01, 5);
        }
    }
}
