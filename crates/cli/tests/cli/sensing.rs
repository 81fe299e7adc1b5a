use approx::assert_abs_diff_eq;

use crate::{DEVICES, Folder};

#[test]
fn a_generated_problem_is_recovered_in_its_own_precision() {
    let folder = Folder::with(&[]);
    for precision in ["f32", "f64"] {
        let files = "--matrix A.npy --measurements y.npy";
        folder.run(&format!("generate sparse-problem --rows 80 --columns 200 --sparsity 5 {files} --signal x.csv --precision {precision}")).succeeds();
        for (device, method) in
            DEVICES.into_iter().flat_map(|device| [(device, "iht --sparsity 5"), (device, "amp")])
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
        assert_eq!(folder.json("r.json")["converged"], false);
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
