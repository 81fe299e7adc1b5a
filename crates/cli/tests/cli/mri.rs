//! `sparsewarp mri`: its files' axes, its report, and its refusals.

use std::fs::File;

use compressed_sensing::Device;
use compressed_sensing::complex::Complex;
use compressed_sensing::generate::{ScanProblem, gaussian_matrix};
use compressed_sensing::mri::{Scan, Sense};
use formats::{ArrayReader, Picture};

use crate::{DEVICES, Folder};

type Value = Complex<f32>;

const ROWS: usize = 36;
const COLUMNS: usize = 41;
const COILS: usize = 4;

impl Folder {
    pub fn write_scan(&self, name: &str, shape: &[usize], values: &[Value]) {
        let file = File::create(self.0.path().join(name)).unwrap();
        formats::write_complex_npy(file, shape, values).unwrap();
    }

    pub fn image(&self, name: &str) -> (Vec<usize>, Vec<Value>) {
        let array = ArrayReader::default().complex(true).read(&self.bytes(name)[..]).unwrap();
        (array.shape().to_vec(), array.to_complex())
    }
}

fn coils_last(values: &[Value], coils: usize) -> Vec<Value> {
    let len = values.len() / coils;
    (0..values.len()).map(|i| values[i % coils * len + i / coils]).collect()
}

fn phantom() -> (Folder, ScanProblem<f32>) {
    let (folder, problem) =
        (Folder::with(&[]), ScanProblem::new(ROWS, COLUMNS, COILS, 2.0, 1).unwrap());
    folder.write_scan("k.npy", &[COILS, ROWS, COLUMNS], problem.scan.samples());
    folder.write_scan("maps.npy", &[COILS, ROWS, COLUMNS], &problem.maps);
    folder.write_scan("truth.npy", &[ROWS, COLUMNS], &problem.image);
    (folder, problem)
}

fn solved(scan: &Scan<f32>, maps: &[Value]) -> Vec<Value> {
    Sense::default().run(&Device::cpu(), scan, maps).unwrap().image
}

#[test]
fn each_prior_beats_zero_filling_and_reports_its_errors() {
    let (folder, problem) = phantom();
    let nrmse = |options: &str| {
        let line = format!("mri k.npy --reference truth.npy -o x.npy --report r.json {options}");
        folder.run(&line).ends(0, "36×41 from 4 coils");
        ["nrmse", "magnitude_nrmse", "lambda"]
            .map(|key| folder.json("r.json")[key].as_f64().unwrap())
    };
    let [zero_filled, ..] = nrmse("--maps maps.npy --prior none");
    for prior in ["l2", "tv", "wavelet"] {
        let [error, of_magnitude, lambda] = nrmse(&format!("--maps maps.npy --prior {prior}"));
        assert!(
            of_magnitude <= error && error < 0.7 * zero_filled && lambda > 0.0,
            "{prior}: {error}"
        );
    }
    assert_eq!(folder.image("x.npy"), (vec![ROWS, COLUMNS], solved(&problem.scan, &problem.maps)));

    let own = nrmse("--save-maps own.cfl --lambda 0.002");
    assert!(own[1] < 0.7 * zero_filled && own[2] == 0.002, "{own:?}");
    assert_eq!(folder.cfl("own").shape(), [1, ROWS, COLUMNS, COILS]);
    assert_eq!(nrmse("--maps own.cfl --lambda 0.002"), own);
}

#[test]
fn a_slice_may_lie_on_any_two_of_barts_axes() {
    let (folder, problem) = phantom();
    let expected = solved(&problem.scan, &problem.maps);
    let maps = coils_last(&problem.maps, COILS);
    let two_sets = Vec::from_iter(maps.into_iter().flat_map(|value| [value, Value::I]));
    for space in [&[1, ROWS, COLUMNS][..], &[ROWS, 1, COLUMNS], &[ROWS, COLUMNS]] {
        let shape = [space[0], space[1], *space.get(2).unwrap_or(&1), COILS, 2];
        folder.write_cfl("k", &shape[..4], &coils_last(problem.scan.samples(), COILS));
        folder.write_cfl("maps", &shape, &two_sets);
        folder.run("mri k --maps maps -o x.cfl").ends(0, "only the first of 2 sets");
        let found = folder.cfl("x");
        assert_eq!((found.shape(), found.to_complex()), (space, expected.clone()));
    }
}

#[test]
fn a_volume_is_a_stack_of_slices() {
    let (folder, shape) = (Folder::with(&[]), [2, 3, 5, 4]);
    let array = |step: f32| Vec::from_iter((0..120).map(|i| Value::cis(step * (i * i) as f32)));
    let (samples, maps) = (array(0.3), array(0.7));
    folder.write_cfl("k", &[3, 5, 4, 2], &coils_last(&samples, 2));
    folder.write_scan("maps.npy", &[3, 2, 5, 4], &maps);
    let scan = Scan::from_volume(shape, samples).unwrap();
    folder.write_scan("slices.npy", &scan.shape(), scan.samples());

    folder.run("mri k.cfl --maps maps.npy --save-maps m.cfl -o x.cfl").ends(0, "3 slices of 5×4");
    folder.run("mri slices.npy --maps m.cfl -o x.npy").succeeds();
    let (volume, expected) = (folder.cfl("x"), solved(&scan, &maps));
    assert_eq!((volume.shape(), volume.to_complex()), (&[3, 5, 4][..], expected.clone()));
    assert_eq!(folder.image("x.npy"), (vec![3, 5, 4], expected.clone()));

    folder.run("mri k.cfl --maps m.cfl -o x.png").succeeds();
    let montage = Picture::read(&folder.bytes("x.png")[..]).unwrap();
    assert_eq!((montage.rows(), montage.columns()), (10, 8));
    let white = expected.iter().map(|value| value.norm()).fold(0.0, f32::max);
    for (i, value) in expected.iter().enumerate() {
        let pixel = [0, 4, 40][i / 20] + i % 20 / 4 * 8 + i % 4;
        assert!((montage.planes()[0][pixel] - f64::from(value.norm() / white)).abs() < 0.003);
    }
}

#[test]
fn one_coil_needs_no_maps() {
    let folder = Folder::with(&[]);
    folder.write_scan("k.npy", &[1, 3], &[Value::I, 12f32.sqrt().into(), -Value::I]);
    for device in DEVICES {
        folder.run(&format!("mri k.npy --prior none -o x.npy --device {device}")).succeeds();
        let (shape, found) = folder.image("x.npy");
        assert_eq!(shape, [1, 3]);
        assert!(found.iter().zip([1.0, 2.0, 3.0]).all(|(a, b)| (a - b).norm() < 1e-6), "{found:?}");
    }
}

#[test]
fn unusable_files_are_named() {
    let (folder, problem) = phantom();
    let (samples, shape) = (problem.scan.samples(), [COILS, ROWS, COLUMNS]);
    let mut spoilt = samples.to_vec();
    spoilt[ROWS * COLUMNS + 2 * COLUMNS + 3].im = f32::NAN;
    folder.write_scan("nan.npy", &shape, &spoilt);
    folder.write_scan("zero.npy", &shape, &vec![Value::ZERO; samples.len()]);
    folder.write_scan("few.npy", &[2, ROWS, COLUMNS], &problem.maps[..2 * ROWS * COLUMNS]);
    folder.write_scan("turned.npy", &[COILS, COLUMNS, ROWS], &problem.maps);
    folder.write_scan("last.npy", &[ROWS, COLUMNS, COILS], &coils_last(samples, COILS));
    folder.write_scan("line.npy", &[samples.len()], samples);
    folder.write_cfl("third", &[ROWS, COLUMNS, COILS], &coils_last(samples, COILS));
    folder.write_cfl("echoes", &[1, ROWS, COLUMNS, 1, 1, COILS], samples);
    folder.write_cfl("short", &[1, ROWS, COLUMNS, COILS], samples);
    std::fs::write(folder.0.path().join("short.cfl"), [0; 80]).unwrap();
    let alternate = |(i, &value): (usize, &Value)| value * (i % COLUMNS % 2) as f32;
    folder.write_scan(
        "comb.npy",
        &shape,
        &Vec::from_iter(samples.iter().enumerate().map(alternate)),
    );
    folder.run("generate scan --size 32 --acceleration 1 --noise-std 1000 -o noise.npy").succeeds();
    std::fs::write(folder.0.path().join("real.csv"), "1,2\n3,4\n").unwrap();
    for (arguments, message) in [
        ("nan.npy", "NaN at index [1, 2, 3]"),
        ("k.npy --maps nan.npy", "the maps nan.npy: there is NaN"),
        ("zero.npy", "all zeros"),
        ("short.cfl", "needs 47232 bytes, but the file has 80"),
        ("comb.npy", "needs a fully sampled calibration region"),
        ("noise.npy", "shows only noise"),
        ("real.csv", "its values are real"),
        ("line.npy", "must be [slices ×] coils × rows × columns"),
        ("k.npy --maps few.npy", "the number of coils is 2, but the scan's is 4"),
        ("k.npy --maps turned.npy", "the size is 41×36, but the scan's is 36×41"),
        ("k.npy --reference maps.npy", "the size is 4 slices of 36×41"),
        ("last.npy", "the coils seem to be on the wrong axis"),
        ("third.cfl", "they belong on axis 3"),
        ("echoes.cfl", "its axis 5 has length 4"),
        ("k.npy --maps maps.npy --lambda -1", "λ is -1"),
    ] {
        folder.run(&format!("mri {arguments} -o x.npy")).ends(1, message);
    }
    folder.run("mri k.npy -o x.jpg").ends(2, "use .png, .npy or .cfl");
    folder.run("mri k.npy --prior none --lambda 1 -o x.npy").ends(2, "no --lambda");
    folder.run("mri k.npy --save-maps k.npy -o x.npy").ends(2, "destroy");
    folder.run("mri k.npy --maps maps.npy --max-iterations 2 -o x.npy").ends(3, "iteration limit");
}

#[test]
fn doubtful_results_get_a_note() {
    let (folder, problem) = phantom();
    let (samples, shape) = (problem.scan.samples(), [COILS, ROWS, COLUMNS]);
    let noise = gaussian_matrix::<f32>(2 * samples.len(), 1, 0.0, 1).unwrap();
    let noise = noise.column(0).unwrap().chunks(2).map(|pair| Value::new(pair[0], pair[1]));
    folder.write_scan("noise.npy", &shape, &Vec::from_iter(noise));
    let without_a_column = |(i, &value): (usize, &Value)| value * f32::from(i % COLUMNS != 21);
    folder.write_scan(
        "narrow.npy",
        &shape,
        &Vec::from_iter(samples.iter().enumerate().map(without_a_column)),
    );
    for (arguments, note) in [
        ("noise.npy", "explains little of the scan"),
        ("k.npy --maps noise.npy", "explains little of the scan"),
        ("narrow.npy", "so the maps may be poor"),
    ] {
        folder.run(&format!("mri {arguments} -o x.npy")).ends(0, note);
    }
    assert!(!folder.run("mri k.npy -o x.npy").succeeds().stderr.contains("note"));
}
