//! `regress`, against small known cases and against scikit-learn 1.9 and skglm on the sample table.

use approx::assert_relative_eq;

use crate::sensing::SAMPLES;
use crate::{DEVICES, Folder, Run};

const LINE: &str = "x,y,count\n0,1,2\n1,2,1\n3,6,1\n";

fn diabetes() -> Folder {
    let table = std::fs::read_to_string(format!("{SAMPLES}/diabetes.csv")).unwrap();
    let groups = "person\nperson\nbody\nbody\n".to_owned() + &"blood\n".repeat(6);
    Folder::with(&[("d.csv", &table), ("groups.txt", &groups)])
}

/// The intercept comes first.
#[track_caller]
fn assert_terms(run: Run, expected: &[f64]) {
    let found: Vec<f64> = run.succeeds().column().into_iter().map(|row| row.1).collect();
    assert_relative_eq!(found[..], expected, epsilon = 6e-5, max_relative = 1e-5);
}

fn names(run: Run) -> String {
    Vec::from_iter(run.column().into_iter().map(|row| row.0)).join(" ")
}

#[test]
fn small_cases_have_their_known_answers() {
    let folder = Folder::with(&[
        ("line.csv", LINE),
        ("line.svm", "1 2:2\n2 1:1 2:1\n6 1:3 2:1\n"),
        ("two.csv", "a,b,y\n1,0,3\n0,1,3\n"),
        ("weights.csv", "feature,weight\nb,1\na,0\n"),
        ("three.csv", "a,b,c,y\n1,0,0,3\n0,1,0,0.5\n0,0,1,4\n"),
        ("groups.txt", "u\nv\nu\n"),
    ]);
    for device in DEVICES {
        let regress = |line: &str| folder.run(&format!("regress {line} --device {device}"));
        for line in ["line.csv --target y --sample-weights count", "line.svm --sample-weights 2"] {
            assert_terms(regress(&format!("{line} --alpha 0.5")), &[7.0 / 6.0, 4.0 / 3.0]);
            assert_terms(regress(&format!("{line} --alpha 1 --l1-ratio 0.5")), &[1.5, 1.0]);
        }
        let bare = |line: &str| regress(&format!("{line} --target y --no-intercept"));
        assert_terms(bare("two.csv --alpha 0.5 --penalty-weights weights.csv"), &[0.0, 3.0, 2.0]);
        let grouped = bare("three.csv --alpha 0.33333333 --groups groups.txt");
        assert_terms(grouped, &[0.0, 2.4, 0.0, 3.2]);
    }
}

#[test]
fn fits_to_the_sample_equal_the_peers() {
    let folder = diabetes();
    for (options, expected) in [
        (
            "--alpha 10",
            [-105.893, 0., 0., 5.9341, 1.0196, 1.1732, -1.2602, -2.0208, 0., 0., 0.3199],
        ),
        (
            "--alpha 2 --l1-ratio 0.5 --nonnegative --no-intercept",
            [0., 0., 0., 4.5986, 0.0846, 0., 0., 0., 6.4215, 0., 0.],
        ),
        (
            "--alpha 8 --standardize --groups groups.txt",
            [
                -205.559, 0.0016, -1.2904, 4.7342, 0.866, -0.0196, -0.1104, -0.5518, 3.8298,
                31.2549, 0.3938,
            ],
        ),
    ] {
        assert_terms(
            folder.run(&format!("regress d.csv --target progression {options}")),
            &expected,
        );
    }
}

#[test]
fn cross_validation_chooses_scikit_learns_alpha_and_plots_its_path() {
    let folder = diabetes();
    let command = "regress d.csv --target progression --cv 5 --report r.json --plot p.svg";
    for (options, chosen, expected) in [
        (
            "",
            [0.5644044, 3010.5765],
            [
                -249.748, -0.0254, -19.7716, 5.749, 1.1013, -0.2807, 0.0493, -0.6286, 2.6619,
                46.5287, 0.3088,
            ],
        ),
        (
            "--standardize",
            [0.07891844, 2991.8074],
            [
                -303.417, -0.0236, -22.4975, 5.6231, 1.1054, -0.7842, 0.4744, 0., 5.2943, 61.0902,
                0.2769,
            ],
        ),
    ] {
        assert_terms(folder.run(&format!("{command} {options}")), &expected);
        let report = folder.json("r.json");
        let number = |key: &str| report[key].as_f64().unwrap();
        assert_relative_eq!(["alpha", "cv_error"].map(number)[..], chosen[..], max_relative = 1e-6);
        assert_eq!(report["nonzeros"], expected[1..].iter().filter(|&&x| x != 0.0).count());
        assert!(number("gap") <= 1e-8 && report["path"].as_array().unwrap().len() == 100);
    }
    let plot = String::from_utf8(folder.bytes("p.svg")).unwrap();
    assert!(["Held-out error", "Coefficients", "bmi"].iter().all(|text| plot.contains(text)));
    let error = |seed: u64| {
        folder.run(&format!("{command} --seed {seed}")).succeeds();
        folder.json("r.json")["cv_error"].clone()
    };
    assert!(error(1) == error(1) && error(1) != error(2));
}

#[test]
fn every_other_column_of_numbers_is_a_feature_under_its_name() {
    let folder =
        Folder::with(&[("t.csv", ",id,town,y,weight\n0,5,Bath,1,3\n1,7,York,2,1\n2,6,Ely,6,2\n")]);
    let regress =
        |options: &str| folder.run(&format!("regress t.csv --target y --alpha 0.1 {options}"));
    assert_eq!(names(regress("").ends(0, "`town` is text")), "(intercept) id weight");
    assert_eq!(names(regress("--columns weight").succeeds()), "(intercept) weight");
}

#[test]
fn predictions_match_columns_by_name() {
    let folder = Folder::with(&[
        ("t.csv", "a,b,y\n0,0,1\n1,0,3\n0,1,4\n1,1,6\n"),
        ("new.csv", "b,note,a,y\n2,first,1,\n0,second,-1,\n"),
        ("short.csv", "a,c\n1,2\n"),
        ("t.svm", "1\n3 0:1\n4 1:1\n6 0:1 1:1\n"),
        ("new.svm", "0 1:2 5:9\n0\n"),
    ]);
    let predict = |line: &str| folder.run(&format!("regress {line} --alpha 0"));
    for (line, note, expected) in [
        ("t.csv --target y --predict new.csv", "", [9.0, -1.0]),
        ("t.svm --predict new.svm", "count as 0", [7.0, 1.0]),
    ] {
        let text = predict(line).ends(0, note).stdout;
        let rows = text.strip_prefix("prediction\n").unwrap().lines();
        let found: Vec<f64> = rows.map(|row| row.parse().unwrap()).collect();
        assert_relative_eq!(found[..], expected[..], epsilon = 1e-9);
    }
    predict("t.csv --target y --predict short.csv").ends(1, "no column is named `b`");
    predict("t.csv --target y --predict new.csv -o new.csv").ends(2, "the same file");
}

#[test]
fn what_cannot_be_fitted_is_named() {
    let folder = Folder::with(&[
        ("t.csv", LINE),
        ("hole.csv", "x,y\n1,2\n,3\n"),
        ("alone.csv", "y\n1\n2\n"),
        ("minus.csv", "x,y,w\n1,2,1\n2,3,-1\n"),
        ("vast.svm", "1 1:1\n2 4000000000:1\n"),
        ("three.txt", "1\n2\n3\n"),
    ]);
    for (line, status, complaint) in [
        ("t.csv --target y", 2, "--alpha"),
        ("t.csv --alpha 1", 2, "--target"),
        ("t.csv --target y --alpha 1 --cv 2", 2, "cannot be used with"),
        ("t.csv --target y --alpha 1 --sample-weights y", 2, "the same column"),
        ("t.csv --target z --alpha 1", 1, "no column is named `z`"),
        ("t.csv --target y --alpha -1", 1, "alpha is -1"),
        ("t.csv --target y --cv 4", 1, "only 3 rows"),
        ("t.csv --target y --alpha 1 --groups three.txt", 1, "3 values, but 2 are needed"),
        ("hole.csv --target y --alpha 1", 1, "line 3: column 1 (`x`)"),
        ("alone.csv --target y --alpha 1", 1, "no column of numbers"),
        ("minus.csv --target y --alpha 1 --sample-weights w", 1, "row 2"),
        ("vast.svm --alpha 1", 1, "4000000000"),
    ] {
        folder.run(&format!("regress {line}")).ends(status, complaint);
    }
}
