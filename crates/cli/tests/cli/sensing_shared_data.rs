//! Real signals, against solutions on which other libraries agree.

use std::path::PathBuf;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use compressed_sensing::{Basis, Composed, Device, Lasso, Subsampled, generate, measure};
use formats::Array;
use serde_json::Value;

use crate::sensing::error;
use crate::{DEVICES, Folder};

fn path(name: &str) -> PathBuf {
    let data =
        std::env::var("SPARSEWARP_TEST_DATA").expect("SPARSEWARP_TEST_DATA names the folder");
    std::path::absolute(data).unwrap().join("sensing").join(name)
}

fn values(name: &str) -> Vec<f64> {
    formats::ArrayReader::default()
        .read(std::fs::File::open(path(&format!("{name}.npy"))).unwrap())
        .unwrap()
        .to_vec()
}

fn positions(name: &str) -> Vec<usize> {
    values(name).into_iter().map(|value| value as usize).collect()
}

fn expected(key: &str) -> Value {
    serde_json::from_slice::<Value>(&std::fs::read(path("expected.json")).unwrap()).unwrap()[key]
        .take()
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|value| value.as_f64().unwrap()).collect()
}

#[test]
#[ignore = "needs SPARSEWARP_TEST_DATA"]
fn lasso_on_the_diabetes_data() {
    let (folder, expected) = (Folder::with(&[]), expected("diabetes"));
    let files = format!(
        "--matrix {} --measurements {}",
        path("diabetes_X.npy").display(),
        path("diabetes_y_centred.npy").display()
    );
    for (device, method) in [("cpu", "lasso"), ("cpu", "fista"), ("sim", "lasso")] {
        let recover = |options: String| {
            folder.run(&format!("recover {files} --method {method} {options} --device {device} -o x.npy --report r.json")).succeeds();
            folder.json("r.json")
        };
        for case in expected["cases"].as_array().unwrap() {
            assert_eq!(
                recover(format!("--lambda {} --tolerance 1e-12", case["lambda"]))["nonzeros"],
                case["nonzeros"]
            );
            assert_abs_diff_eq!(
                folder.array("x.npy").to_vec::<f64>()[..],
                numbers(&case["x"])[..],
                epsilon = 1e-4
            );
        }
        let lambda_max = recover("--lambda-ratio 1".to_owned())["lambda"].as_f64().unwrap();
        assert_relative_eq!(
            lambda_max,
            expected["lambda_max"].as_f64().unwrap(),
            max_relative = 1e-12
        );
    }
}

#[test]
#[ignore = "needs SPARSEWARP_TEST_DATA"]
fn total_variation_of_signals() {
    let (folder, tiny) = (Folder::with(&[]), expected("tv1d_tiny"));
    let cases = tiny["cases"]
        .as_array()
        .unwrap()
        .iter()
        .map(|case| (numbers(&tiny["f"]), case["lambda"].to_string(), numbers(&case["x"])));
    for (f, lambda, x) in cases.chain([(
        values("ecg")[..300].to_vec(),
        "20".to_owned(),
        values("ecg300_tv_lambda20"),
    )]) {
        folder.write_array("f.npy", &Array::new(&[f.len()], f).unwrap());
        for (device, accuracy) in DEVICES.into_iter().zip([1e-10, 1e-6]) {
            folder
                .run(&format!(
                    "denoise f.npy --lambda {lambda} --tolerance 1e-12 --device {device} -o x.npy"
                ))
                .succeeds();
            assert_abs_diff_eq!(
                folder.array("x.npy").to_vec::<f64>()[..],
                x[..],
                epsilon = accuracy
            );
        }
    }
}

#[test]
#[ignore = "needs SPARSEWARP_TEST_DATA"]
fn an_electrocardiogram_in_two_bases() {
    let (device, y) = (&Device::cpu(), values("ecg_measurements"));
    let sensor = Subsampled::dct(&[1024], &positions("ecg_rows"))
        .unwrap()
        .with_signs(&values("ecg_signs"))
        .unwrap();
    assert!(error(&measure(device, &sensor, &values("ecg")).unwrap(), &y) < 1e-13);
    for (name, basis) in
        [("dct", Basis::dct(&[1024]).unwrap()), ("haar", Basis::haar(&[1024], 10).unwrap())]
    {
        let found = Lasso::new(2.0)
            .tolerance(1e-11)
            .run(device, &Composed::new(&sensor, &basis).unwrap(), &y)
            .unwrap();
        let expected = &expected("ecg_cs")["priors"][name];
        let misfit = found.residual.powi(2) * y.iter().map(|y| y * y).sum::<f64>();
        let objective = misfit / 2.0 + 2.0 * found.signal.iter().map(|c| c.abs()).sum::<f64>();
        assert_relative_eq!(
            objective,
            expected["objective"].as_f64().unwrap(),
            max_relative = 1e-10
        );
        assert_eq!(found.signal.iter().filter(|&&c| c != 0.0).count(), expected["nonzeros"]);
        let recovered = measure(device, &basis, &found.signal).unwrap();
        assert_abs_diff_eq!(
            recovered[..],
            values(&format!("ecg_recovered_{name}"))[..],
            epsilon = 1e-5
        );
    }
}

#[test]
#[ignore = "needs SPARSEWARP_TEST_DATA"]
fn the_photograph_and_the_mask_are_sampled_as_elsewhere() {
    let whole = values("camera512");
    let means = (0..256 * 256).map(|i| {
        [0, 1, 512, 513]
            .map(|offset| whole[i / 256 * 1024 + i % 256 * 2 + offset])
            .iter()
            .sum::<f64>()
            / 1020.0
    });
    let (picture, signs) = (means.collect::<Vec<_>>(), values("camera256_signs"));
    let sensor = Subsampled::dct(&[256, 256], &positions("camera256_rows"))
        .unwrap()
        .with_signs(&signs)
        .unwrap();
    for device in DEVICES {
        assert!(
            error(
                &measure(&device.parse().unwrap(), &sensor, &picture).unwrap(),
                &values("camera256_measurements")
            ) < 1e-12
        );
    }
    let mask = values("radial22_mask256");
    let lines = generate::radial_positions(&[256, 256], 22).unwrap();
    assert_eq!(lines, Vec::from_iter((0..mask.len()).filter(|&i| mask[i] != 0.0)));
    let samples = measure(
        &Device::cpu(),
        &Subsampled::fourier(&[256, 256], &lines).unwrap(),
        &values("shepp_logan256"),
    )
    .unwrap();
    assert_eq!(samples.len(), expected("shepp_logan")["samples"]);
    assert_relative_eq!(
        samples[0] * 256.0,
        expected("shepp_logan")["sum"].as_f64().unwrap(),
        max_relative = 1e-12
    );
}
