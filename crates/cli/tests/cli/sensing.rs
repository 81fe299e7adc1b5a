use approx::assert_abs_diff_eq;

use crate::{DEVICES, Folder};

pub const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples");

pub fn error(found: &[f64], truth: &[f64]) -> f64 {
    assert_eq!(found.len(), truth.len());
    let missed: f64 = found.iter().zip(truth).map(|(a, b)| (a - b).powi(2)).sum();
    (missed / truth.iter().map(|value| value * value).sum::<f64>()).sqrt()
}

#[test]
fn a_generated_problem_is_recovered_in_its_own_precision() {
    let folder = Folder::with(&[]);
    for precision in ["f32", "f64"] {
        let files = "--matrix A.npy --measurements y.npy";
        folder.run(&format!("generate sparse-problem --rows 80 --columns 200 --sparsity 5 {files} --signal x.csv --precision {precision}")).succeeds();
        let methods =
            ["iht --sparsity 5", "htp --sparsity 5", "omp --sparsity 5", "amp", "vamp", "bp"];
        for (device, method) in
            methods.map(|method| ("cpu", method)).into_iter().chain([("sim", methods[1])])
        {
            folder
                .run(&format!("recover {files} --method {method} --device {device} -o found.npy"))
                .ends(0, "converged");
            let found = folder.array("found.npy");
            assert_eq!((found.shape(), found.is_f32()), (&[200][..], precision == "f32"));
            assert_abs_diff_eq!(
                found.to_vec::<f64>()[..],
                folder.array("x.csv").to_vec()[..],
                epsilon = 1e-4
            );
        }
        folder
            .run(&format!("recover {files} --method amp --max-iterations 2 --report r.json"))
            .ends(3, "iteration limit");
        let report = folder.json("r.json");
        assert_eq!(
            (&report["converged"], &report["stop"]),
            (&false.into(), &"iteration_limit".into())
        );
        folder
            .run(&format!("recover {files} --method iht --sparsity 5 --step 9"))
            .ends(1, "IHT diverged");
    }
}

#[test]
fn measurements_may_be_a_row_or_several_columns() {
    let folder = Folder::with(&[
        ("A.csv", "1,0,0\n0,0,2\n"),
        ("row.csv", "0,4"),
        ("two.csv", "3,0\n0,4"),
        ("long.csv", "1\n2\n3"),
        ("nan.csv", "1\nnan"),
    ]);
    let recover = |y: &str| {
        folder.run(&format!("recover --matrix A.csv --measurements {y} --method iht --sparsity 1"))
    };
    assert_eq!(
        [recover("row.csv").succeeds().stdout, recover("two.csv").succeeds().stdout],
        ["0\n0\n2\n", "3,0\n0,0\n0,2\n"]
    );
    recover("long.csv").ends(1, "the shape [3, 1], but the matrix has 2 rows");
    recover("nan.csv").ends(1, "the measurements nan.csv: there is NaN at index [1, 0]");
    recover("row.csv --damping 0.5").ends(2, "only for --method amp");
    folder.run("recover --matrix A.csv --measurements row.csv --method iht").ends(2, "--sparsity");
}

#[test]
fn thresholds_keep_the_shape() {
    let folder = Folder::with(&[("x.csv", "2,-2\n1,1e300")]);
    for device in DEVICES {
        let threshold =
            |rule: &str| folder.run(&format!("threshold x.csv {rule} --device {device}"));
        assert_eq!(threshold("--soft 1.5").succeeds().stdout, "0.5,-0.5\n0,1e300\n");
        assert_eq!(threshold("--hard 1").succeeds().stdout, "2,-2\n0,1e300\n");
        threshold("--keep 2 -o k.json").succeeds();
        assert_eq!(folder.json("k.json"), serde_json::json!([[2, 0], [0, 1e300]]));
        threshold("--soft -1").ends(1, "not negative");
        threshold("--soft 1 --precision f32").ends(1, "1e300 overflows f32 at index [1, 1]");
        threshold("--soft 1 --hard 1").ends(2, "cannot be used with");
    }
}

#[test]
fn lasso_takes_its_options_and_a_sparse_matrix() {
    let matrix = "%%MatrixMarket matrix coordinate real general\n2 3 2\n1 1 1\n2 3 2\n";
    let folder = Folder::with(&[("A.mtx", matrix), ("y.csv", "-3\n4\n")]);
    let recover = |options: &str| {
        folder.run(&format!("recover --matrix A.mtx --measurements y.csv --method {options} -o x.npy --report r.json"))
    };
    for (options, x) in [
        ("lasso --lambda 1", &[-2.0, 0.0, 1.75][..]),
        ("fista --lambda-ratio 0.125 --device sim --plot p.svg", &[-2.0, 0.0, 1.75]),
        ("lasso --lambda 1 --nonnegative", &[0.0, 0.0, 1.75]),
        ("lasso --lambda 2 --path 3", &[0.0, 0.0, -1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.5]),
    ] {
        recover(options).succeeds();
        assert_abs_diff_eq!(folder.array("x.npy").to_vec::<f64>()[..], x, epsilon = 1e-6);
        assert!(folder.json("r.json")["gap"].as_f64().unwrap() <= 1e-8);
    }
    let chart = String::from_utf8(folder.bytes("p.svg")).unwrap();
    assert!(
        chart.starts_with("<svg")
            && chart.contains("Recovered signal")
            && chart.contains("duality gap")
    );
    recover("bp --noise 1").succeeds();
    assert_abs_diff_eq!(folder.json("r.json")["residual"].as_f64().unwrap(), 0.2, epsilon = 1e-7);
    recover("fista --lambda 1 --step 9").ends(1, "FISTA diverged");
    recover("lasso").ends(2, "needs --lambda or --lambda-ratio");
    recover("amp --lambda 1").ends(2, "--lambda is only for --method lasso, fista");
    recover("bp --plot p.png").ends(2, "use .svg");
}

#[test]
fn empty_cells_are_filled_and_empty_rows_flagged() {
    let folder = Folder::with(&[
        ("m.csv", "1,,3\n2,4,6\n3,6,9\n"),
        ("gap.csv", "1,2\nnan,nan\n2,4\n"),
        ("inf.csv", "1,2\n,inf\n"),
    ]);
    for device in DEVICES {
        folder
            .run(&format!("complete m.csv --device {device} -o m.npy --report r.json"))
            .ends(0, "rank 1");
        let mut filled = folder.array("m.npy").to_vec::<f64>();
        assert_abs_diff_eq!(filled.remove(1), 2.0, epsilon = 1e-3);
        assert_eq!(
            (filled, &folder.json("r.json")["rank"]),
            (vec![1.0, 3.0, 2.0, 4.0, 6.0, 3.0, 6.0, 9.0], &1.into())
        );
    }
    folder.run("complete m.csv -o m.npz").succeeds();
    let factors = formats::read_npz(&folder.bytes("m.npz")[..]).unwrap();
    assert_abs_diff_eq!(factors["singular_values"].to_vec::<f64>()[..], [14.0], epsilon = 1e-3);
    assert_eq!(
        (factors["left"].shape(), factors["version"].to_indices()),
        (&[3, 1][..], Some(vec![1]))
    );

    folder.run("complete gap.csv --report r.json").ends(0, "rows with no observation");
    assert_eq!(folder.json("r.json")["unobserved_rows"], serde_json::json!([1]));
    let claim = "%%MatrixMarket matrix coordinate real general\n2000000000 9 1\n1 1 1\n";
    std::fs::write(folder.0.path().join("claim.mtx"), claim).unwrap();
    folder.run("complete claim.mtx -o m.npz").ends(1, "claims to be 2000000000×9, but has only 1");
    folder.run("complete inf.csv").ends(1, "there is inf at index [1, 1]");
}
