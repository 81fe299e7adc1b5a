//! `recover` and `threshold` on complex arrays.

use compressed_sensing::complex::Complex;
use formats::{ArrayReader, read_cfl};

use crate::{DEVICES, Folder};

const SPARSE: &str = "%%MatrixMarket matrix coordinate real general\n2 3 2\n1 1 2\n2 3 4\n";

fn folder() -> Folder {
    Folder::with(&[
        ("A.csv", "1,1,1\n1,1i,-1i\n"),
        ("A.mtx", SPARSE),
        ("y.csv", "(0+1j)\n(-1+0j)\n"),
        ("real.csv", "3\n3\n"),
        ("two.csv", "1j,1+nanj\n-1,0\n"),
        ("x.csv", "3+4i,0.5i\n-4.5,1-1i\n"),
    ])
}

#[track_caller]
fn assert_holds(folder: &Folder, name: &str, parts: &[(f64, f64)]) {
    let array = match name.strip_suffix(".cfl") {
        Some(stem) => read_cfl(&folder.bytes(&format!("{stem}.hdr"))[..], &folder.bytes(name)[..]),
        None => ArrayReader::default().complex(true).read(&folder.bytes(name)[..]),
    };
    let (array, expected) = (array.unwrap(), parts.iter().map(|&(re, im)| Complex::new(re, im)));
    let values = array.to_complex::<f64>();
    assert!(array.is_complex() && values.len() == parts.len(), "{array:?}");
    assert!(values.iter().zip(expected).all(|(a, b)| (a - b).norm_sqr() < 1e-10), "{values:?}");
}

#[test]
fn each_method_recovers_a_complex_signal() {
    let (folder, zero) = (folder(), (0.0, 0.0));
    let recover = |files: &str, method: &str| {
        folder
            .run(&format!("recover --matrix {files} --method {method} -o out.npy --report r.json"))
    };
    for method in [
        "iht --sparsity 1",
        "htp --sparsity 1 --device sim",
        "omp --noise-std 0.1 --precision f32",
        "bp --plot p.svg",
        "lasso --lambda 1e-6",
    ] {
        recover("A.csv --measurements y.csv", method).ends(0, "1 nonzeros");
        assert_holds(&folder, "out.npy", &[zero, (0.0, 1.0), zero]);
    }
    recover("A.csv --measurements real.csv", "omp --sparsity 1").succeeds();
    assert_holds(&folder, "out.npy", &[(3.0, 0.0), zero, zero]);
    for device in DEVICES {
        recover("A.mtx --measurements y.csv", &format!("omp --noise 0 --device {device}"))
            .succeeds();
        assert_holds(&folder, "out.npy", &[(0.0, 0.5), zero, (-0.25, 0.0)]);
    }
    recover("A.csv --measurements y.csv", "vamp").ends(1, "is for real problems");
    recover("A.csv --measurements y.csv", "lasso --lambda 1 --path 3").ends(1, "is for real");
    recover("A.csv --measurements y.csv", "lasso --lambda 1 --nonnegative").ends(1, "nonnegative");
}

#[test]
fn one_unusable_signal_spares_the_other() {
    let run =
        folder().run("recover --matrix A.mtx --measurements two.csv --method iht --sparsity 2");
    let run = run.ends(1, "there is NaN at index [0, 1]");
    assert_eq!(run.stdout.lines().nth(1), Some("(0+0j),(NaN+NaNj)"));
}

#[test]
fn thresholds_go_by_modulus_in_every_format() {
    let (folder, zero) = (folder(), (0.0, 0.0));
    for device in DEVICES {
        let run = folder.run(&format!("threshold x.csv --keep 1 --device {device}"));
        assert_eq!(run.ends(0, "1 of 4 values").stdout, "(3+4j),(0+0j)\n(0+0j),(0+0j)\n");
    }
    folder.run("threshold x.csv --hard 1 -o x.cfl").succeeds();
    assert_holds(&folder, "x.cfl", &[(3.0, 4.0), zero, (-4.5, 0.0), (1.0, -1.0)]);
    folder.run("threshold x.cfl --soft 2.5 -o x.json").succeeds();
    let expected = serde_json::json!([["(1.5+2j)", "(0+0j)"], ["(-2+0j)", "(0+0j)"]]);
    assert_eq!(folder.json("x.json"), expected);

    folder.run("threshold real.csv --soft 0 -o y.cfl").succeeds();
    folder.run("threshold y.csv --soft 0 -o column.cfl").succeeds();
    folder
        .run("recover --matrix column --measurements y.cfl --method htp --sparsity 1 -o z.cfl")
        .succeeds();
    assert_holds(&folder, "z.cfl", &[(-1.5, -1.5)]);
    folder.run("denoise x.csv --lambda 1").ends(1, "is complex");
}
