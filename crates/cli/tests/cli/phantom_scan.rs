//! `sparsewarp generate scan`, and the coil maps of whole scans.

use compressed_sensing::Device;
use compressed_sensing::complex::Complex;
use compressed_sensing::generate::ScanProblem;
use compressed_sensing::mri::{Espirit, Scan};
use formats::{Array, ArrayReader};

use crate::Folder;

fn read_npy(file: &[u8]) -> Array {
    ArrayReader::default().complex(true).read(file).unwrap()
}

#[test]
fn each_kind_of_file_has_its_own_axes() {
    let (folder, problem) =
        (Folder::with(&[]), ScanProblem::<f32>::new(40, 40, 3, 2.0, 7).unwrap());
    let generate = "generate scan --size 40 --coils 3 --acceleration 2 --seed 7";
    folder
        .run(&format!("{generate} -o k.npy --image x.cfl --report r.json"))
        .ends(0, "1 sample in 2.00");
    folder.run(&format!("{generate} -o k.hdr --image x.npy")).succeeds();
    assert_eq!(folder.json("r.json")["samples"], 800);

    let ([scan, image], samples) =
        (["k.npy", "x.npy"].map(|name| read_npy(&folder.bytes(name))), problem.scan.samples());
    assert_eq!((scan.shape(), &scan.to_complex()[..]), (&[3, 40, 40][..], samples));
    assert_eq!((image.shape(), &image.to_complex()), (&[40, 40][..], &problem.image));
    let (scan, image) = (folder.cfl("k"), folder.cfl("x"));
    let by_pixel: Vec<_> = (0..samples.len()).map(|i| samples[i % 3 * 1600 + i / 3]).collect();
    assert_eq!((scan.shape(), scan.to_complex()), (&[1, 40, 40, 3][..], by_pixel));
    assert_eq!((image.shape(), image.to_complex()), (&[1, 40, 40][..], problem.image));
}

#[test]
fn noise_of_the_given_deviation_is_added_to_the_samples_taken() {
    let folder = Folder::with(&[]);
    let [exact, noisy] = [0.0, 0.5].map(|sigma| {
        let options = format!("--noise-std {sigma} --precision f64");
        folder.run(&format!("generate scan --size 64 {options} -o k.npy")).succeeds();
        read_npy(&folder.bytes("k.npy"))
    });
    assert!(!noisy.is_f32());
    let (mut squares, taken) = (0.0, 8.0 * 64.0 * 64.0 / 4.0);
    for (exact, noisy) in exact.to_complex::<f64>().into_iter().zip(noisy.to_complex()) {
        assert_eq!(exact == Complex::ZERO, exact == noisy);
        squares += (noisy - exact).norm_sqr();
    }
    assert!(((squares / taken).sqrt() - 0.5).abs() < 0.01);
}

#[test]
fn faults_name_their_cause_and_leave_no_file() {
    let folder = Folder::with(&[]);
    for (options, status, message) in [
        ("--size 8 -o k.csv", 2, "use .npy or .cfl"),
        ("--size 8 -o k", 2, "must end in .npy or .cfl"),
        ("--size 8 -o k.cfl --image k.hdr", 2, "name the same file"),
        ("--size 8 -o k.cfl --image nowhere/x.cfl", 1, "cannot write nowhere/x.cfl"),
        ("--size 0 -o k.cfl", 1, "is empty"),
        ("--size 30000 --coils 9999 -o k.cfl", 1, "more memory"),
        ("--size 8 --acceleration 0 -o k.cfl", 1, "the acceleration is 0"),
        ("--size 8 --noise-std -1 -o k.cfl", 1, "deviation is -1"),
        ("--size 8 --noise-std 1e200 -o k.npy", 1, "overflows f32"),
        ("--size 8 --noise-std 1e200 --precision f64 -o k.cfl", 1, "overflows the f32 of a .cfl"),
    ] {
        folder.run(&format!("generate scan {options}")).ends(status, message);
    }
    assert_eq!(folder.file_count(), 0);
}

#[test]
#[cfg(unix)]
fn running_out_of_room_leaves_the_old_pair_and_nothing_else() {
    let folder = Folder::with(&[]);
    folder.write_cfl("k", &[1], &[Complex::I]);
    let script = "ulimit -f 8; sparsewarp generate scan --size 32 -o k.cfl";
    crate::Run::of(&mut folder.shell(script)).ends(1, "cannot write k.cfl");
    assert_eq!((folder.cfl("k").to_complex::<f32>(), folder.file_count()), (vec![Complex::I], 2));
}

mod shared_data {
    use std::f64::consts::{PI, TAU};

    use super::*;

    /// The region's own blurred picture in each coil should be the maps times one image.
    #[test]
    #[ignore = "needs SPARSEWARP_TEST_DATA"]
    fn the_maps_of_a_brain_explain_its_calibration_region() {
        let data = std::env::var("SPARSEWARP_TEST_DATA").expect("it names the folder");
        let file = std::fs::read(format!("{data}/mri/brain_kspace.npy")).unwrap();
        let scan = Scan::<f64>::new([1, 8, 230, 180], read_npy(&file).to_complex()).unwrap();
        let maps = Espirit::default().run(&Device::cpu(), &scan).unwrap();
        assert_eq!(maps.calibration, [24, 24]);

        let wave = |index: usize, position: usize, len: usize| {
            let window = (PI * (index as f64 + 0.5) / 24.0).sin().powi(2);
            let turns = (index as f64 - 12.0) * (position as f64 / len as f64 - 0.5);
            Complex::from_polar(window, TAU * turns)
        };
        let (mut whole, mut explained) = (0.0, 0.0);
        for (row, column) in (0..230 * 180).step_by(41).map(|pixel| (pixel / 180, pixel % 180)) {
            let mut along = Complex::<f64>::ZERO;
            for (coil, samples) in scan.samples().chunks(230 * 180).enumerate() {
                let term = |(i, j): (usize, usize)| {
                    samples[(103 + i) * 180 + 78 + j] * wave(i, row, 230) * wave(j, column, 180)
                };
                let seen: Complex<f64> = (0..24 * 24).map(|i| term((i / 24, i % 24))).sum();
                along += maps.values[(coil * 230 + row) * 180 + column].conj() * seen;
                whole += seen.norm_sqr();
            }
            explained += along.norm_sqr();
        }
        assert!((0.998..1.0).contains(&(explained / whole)), "{}", explained / whole);
    }
}
