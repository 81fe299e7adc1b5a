//! `sense` and `reconstruct`, with noise.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use formats::{Array, Picture, read_npz, write_npz};

use crate::sensing::SAMPLES;
use crate::sensing_pictures::with_picture;
use crate::{DEVICES, Folder};

fn stored(folder: &Folder, file: &str, name: &str) -> Option<Vec<f64>> {
    read_npz(&folder.bytes(file)[..]).unwrap().get(name).map(Array::to_vec)
}

/// The report of a reconstruction of `s.npz`, which is written to `x.npy`.
#[track_caller]
fn reconstruct(folder: &Folder, options: &str) -> serde_json::Value {
    folder.run(&format!("reconstruct s.npz {options} -o x.npy --report r.json")).succeeds();
    folder.json("r.json")
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

#[test]
fn noise_is_seeded_and_only_it_needs_version_2() {
    let folder = with_picture(32, 32, 3);
    folder.run("generate radial-mask --rows 32 --columns 32 --lines 16 -o m.png").succeeds();
    for sampling in ["--ratio 0.5", "--fourier-mask m.png"] {
        let sense = |options: &str, version: f64, level: Option<f64>| {
            folder.run(&format!("sense in.png {sampling} {options} -o s.npz")).succeeds();
            assert_eq!(stored(&folder, "s.npz", "version"), Some(vec![version]));
            assert_eq!(stored(&folder, "s.npz", "noise_std"), level.map(|level| vec![level]));
            stored(&folder, "s.npz", "measurements").unwrap()
        };
        let (clean, noisy) = (sense("", 1.0, None), sense("--noise-std 0.1", 2.0, Some(0.1)));
        assert_eq!(sense("--noise-std 0", 1.0, None), clean);
        assert_eq!(sense("--noise-std 0.1 --seed 0", 2.0, Some(0.1)), noisy);
        assert_ne!(sense("--noise-std 0.1 --seed 1", 2.0, Some(0.1)), noisy);
        let deviation = distance(&clean, &noisy) / (clean.len() as f64).sqrt();
        assert_relative_eq!(deviation, 0.1, max_relative = 0.06);
    }
}

#[test]
fn a_bound_holds_over_all_colours_and_beats_an_exact_fit() {
    let folder = with_picture(23, 17, 3);
    folder.run("sense in.png --ratio 0.5 --noise-std 0.1 -o s.npz").ends(0, "deviation 0.1");
    folder.run("reconstruct s.npz -o x.npy").ends(0, "the file's noise, of deviation 0.1");
    let (y, bound) = (stored(&folder, "s.npz", "measurements").unwrap(), 0.1 * 588f64.sqrt());
    let psnr = |options: &str| {
        reconstruct(&folder, &format!("{options} --reference in.png"))["psnr"].as_f64().unwrap()
    };
    let residual = |options: &str| {
        let noise = reconstruct(&folder, options)["noise"].as_f64().unwrap();
        folder.run("sense x.npy --ratio 0.5 -o again.npz").succeeds();
        (noise, distance(&stored(&folder, "again.npz", "measurements").unwrap(), &y))
    };
    for prior in ["--prior tv", "--prior haar", "--prior wavelet --shifts 1"] {
        for (option, bound) in [("", bound), ("--noise-std 0.2", 2.0 * bound), ("--noise 3", 3.0)] {
            let (noise, residual) = residual(&format!("{prior} {option}"));
            assert_relative_eq!(noise, bound, max_relative = 1e-12);
            assert!((0.95 * bound..=bound).contains(&residual), "{prior} {option}: {residual}");
        }
        assert!(residual(&format!("{prior} --noise 0")).1 < 0.02);
    }
    let exact = psnr("--noise 0");
    assert!(psnr("") > exact + 3.0 && psnr("--lambda 0.1") > exact + 3.0);
    assert_eq!(folder.json("r.json")["lambda"], 0.1);
    assert!(psnr("--prior haar --shifts 4") > psnr("--prior haar") + 0.5);
}

/// Its many coefficients leave each LASSO solve's residual less certain than a drawing's do.
#[test]
fn wavelets_meet_the_bound_on_a_photograph() {
    let file = std::fs::File::open(format!("{SAMPLES}/camera.png")).unwrap();
    let (folder, whole) = (Folder::with(&[]), Picture::read(file).unwrap());
    let thinned = (0..128 * 128).map(|i| whole.planes()[0][i / 128 * 2048 + i % 128 * 4] as f32);
    folder.write_array("in.npy", &Array::new(&[128, 128], thinned.collect()).unwrap());
    folder.run("sense in.npy --ratio 0.25 --noise-std 0.05 -o s.npz").succeeds();
    let y = stored(&folder, "s.npz", "measurements").unwrap();
    for options in ["--prior haar", "--prior wavelet --shifts 1"] {
        let report = reconstruct(&folder, options);
        let [residual, bound] = ["residual", "noise"].map(|key| report[key].as_f64().unwrap());
        let share = residual * distance(&y, &vec![0.0; y.len()]) / bound;
        assert!((0.95..=1.0).contains(&share), "{options}: {share}");
    }
}

#[test]
fn every_prior_runs_on_every_device() {
    let folder = with_picture(7, 9, 1);
    folder.run("sense in.png --ratio 0.6 --noise-std 0.05 --precision f64 -o s.npz").succeeds();
    for options in ["", "--lambda 0.1", "--prior wavelet --wavelet db4 --shifts 2 --lambda 0.1"] {
        let [on_cpu, on_simulator] = DEVICES.map(|device| {
            let line = format!("reconstruct s.npz {options} --max-iterations 2 --device {device}");
            folder.run(&format!("{line} -o x.npy")).ends(3, "iteration limit");
            folder.array("x.npy").to_vec::<f64>()
        });
        assert_abs_diff_eq!(on_cpu[..], on_simulator[..], epsilon = 1e-9);
    }
}

#[test]
fn too_much_noise_gives_a_flat_picture_and_mistakes_are_named() {
    let folder = with_picture(8, 8, 1);
    folder.run("sense in.png --ratio 0.5 --noise-std 0.1 -o s.npz").succeeds();
    for (options, status, message) in [
        ("--noise 100", 0, "the picture is flat"),
        ("--lambda 100", 0, "the picture is flat"),
        ("--noise 100 --prior wavelet", 0, "the picture is flat"),
        ("--lambda 100 --prior haar", 0, "the picture is flat"),
        ("--prior none", 0, "missing coefficients"),
        ("--noise -1", 1, "--noise is -1"),
        ("--noise-std nan", 1, "--noise-std is NaN"),
        ("--lambda inf", 1, "--lambda is inf"),
        ("--prior haar --shifts 0", 1, "--shifts is 0"),
        ("--noise 1 --lambda 1", 2, "cannot be used with"),
        ("--prior none --noise 1", 2, "--noise is only for"),
        ("--wavelet db4", 2, "only for --prior wavelet"),
        ("--shifts 2", 2, "--shifts is only for"),
    ] {
        folder.run(&format!("reconstruct s.npz {options} -o x.npy")).ends(status, message);
    }
    folder.run("sense in.png --ratio 0.5 --noise-std -1 -o t.npz").ends(1, "--noise-std is -1");
    folder.run("sense in.png --ratio 0.5 --noise-std 1e60 -o t.npz").ends(1, "overflows f32");
    folder.run("sense in.png --fourier-mask in.png --seed 1 -o t.npz").ends(2, "--seed is only");

    let (mut arrays, mut file) = (read_npz(&folder.bytes("s.npz")[..]).unwrap(), Vec::new());
    arrays.insert("noise_std".to_owned(), Array::new(&[1], vec![f64::NAN]).unwrap());
    let arrays: Vec<_> = arrays.iter().map(|(name, array)| (&name[..], array)).collect();
    write_npz(&mut file, &arrays).unwrap();
    std::fs::write(folder.0.path().join("bad.npz"), file).unwrap();
    folder.run("reconstruct bad.npz -o x.npy").ends(1, "its `noise_std` is not");
}

/// The first file with a noise level, which every later release must open. It has all the
/// coefficients of four rows of 0, 0, 2, 2.
#[test]
fn version_2_opens() {
    let folder = Folder::with(&[]);
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/sensed-2.npz");
    std::fs::copy(file, folder.0.path().join("s.npz")).unwrap();
    assert_eq!(stored(&folder, "s.npz", "version"), Some(vec![2.0]));
    assert_eq!(reconstruct(&folder, "")["noise"], 0.2);
    let picture = [0.0, 0.0, 2.0, 2.0].repeat(4);
    assert_abs_diff_eq!(folder.array("x.npy").to_vec::<f64>()[..], picture[..], epsilon = 0.1);
}
